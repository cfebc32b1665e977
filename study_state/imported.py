"""What a home knows of a version that was unpacked from an archive."""

from socium.errors import RESTORE, Damaged
from socium.home.folder import Home
from socium.home.sealed import read_sealed
from socium.schema import Record
from socium.study_state import marks
from socium.study_state.decisions import Decision

FILE = "imported.json"


class Imported(Record):
    archive: str
    steps: int
    """How many of its own steps came with it."""
    replies: bool
    """Whether a model's replies came with it."""
    approvals: list[Decision]
    """By the archive's own account. They approve nothing here."""
    stand_ins: dict[str, str | None]
    """For each file that a public archive left out, by hash: what it has instead, if anything."""


def read_imported(home: Home, key: str) -> Imported | None:
    if (path := home.run_folder(key) / FILE).exists():
        return read_sealed(Imported, path)
    if marks.has(home, key, "imported"):
        raise Damaged(f"{path} is missing. {RESTORE}")
    return None
