"""What a home knows of a version that was unpacked from an archive."""

from pathlib import Path

from socium.home.sealed import read_sealed
from socium.schema import Record
from socium.study_state.decisions import Decision

FILE = "imported.json"


class Imported(Record):
    archive: str
    steps: int
    """How many of its own steps came with it."""
    approvals: list[Decision]
    """By the archive's own account. They approve nothing here."""
    stand_ins: dict[str, str | None]
    """For each file that a public archive left out, by hash: what it has instead, if anything."""


def read_imported(run_folder: Path) -> Imported | None:
    return read_sealed(Imported, run_folder / FILE) if (run_folder / FILE).exists() else None
