"""What a public archive holds in place of licensed rows and personal text."""

import hashlib
import io
import secrets

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from socium.engine import step_files
from socium.memories.lives import Lives
from socium.population.fit import Fit
from socium.study_state.versions import Version
from socium.tables.parquet import from_parquet, to_parquet

LEFT_OUT = "(left out)"


class Redactor:
    """Each method gives what stands in for a file, or the file itself if nothing need go."""

    def __init__(self) -> None:
        self.left_out: dict[str, None] = {}
        # A request's key is a hash of its prompt, and few personas are few guesses.
        self._salt = secrets.token_bytes(32)

    def asset(self, version: Version, name: str, data: bytes) -> bytes | None:
        if name == "roster" and (pool := version.draw.pool):
            licence = pool.licence or "no licence is recorded"
            self._note(
                f"The personas and ids of people from the pool {pool.name} ({pool.origin}; "
                f"{licence}). Agents keep their weights, and which of them are one person."
            )
            return to_parquet(version.roster.anonymous())
        has_margins = version.spec.population.targets or version.spec.population.tracts
        if name == "draw" and version.draw.fit.rows and not has_margins:
            # Nobody chose these fields for showing, and in a small pool a name is a category.
            self._note("The agents' margins, since no published targets name their levels.")
            return version.draw.model_copy(update={"fit": Fit()}).model_dump_json().encode()
        if name == "prior" and version.prior:
            self._note("The prior's tables, whose small cells are people's own answers.")
            return version.prior.anonymous().to_bytes()
        if name == "lives" and version.lives.streams:
            self._note("Interview transcripts, and the reflections on them.")
            return Lives({}, version.lives.questions).to_bytes()
        if version.spec.edge_list() and name == f"file {version.spec.edge_list()}":
            self._note("The edge list.")
            return None
        return data

    def step_file(self, version: Version, name: step_files.Name, data: bytes) -> bytes:
        if not version.draw.pool or name == step_files.DECISIONS:
            return data
        if name in step_files.WORLDS:
            return self._world(data)
        table = from_parquet(data)
        return self._situations(table) if name == step_files.SITUATIONS else self._rows(table, data)

    def _situations(self, table: pa.Table) -> bytes:
        self._note("Prompts and raw replies, which hold personas. The chances of options are kept.")
        rows = [
            row
            | {"prompt": LEFT_OUT}
            | {name: [*map(self._opaque, row[name])] for name in ("requests", "ratings")}
            for row in table.to_pylist()
        ]
        return to_parquet(pa.Table.from_pylist(rows, table.schema))

    def _rows(self, table: pa.Table, data: bytes) -> bytes:
        texts = [place for place, own in enumerate(table.schema) if own.type == pa.string()]
        for place in texts:
            self._note("Free-text answers. Whether each was given is kept.")
            blanked = pc.if_else(table[place].is_valid(), LEFT_OUT, table[place])
            table = table.set_column(place, table.schema[place], blanked)
        return to_parquet(table) if texts else data

    def _world(self, data: bytes) -> bytes:
        world = dict(np.load(io.BytesIO(data)))
        if not (texts := {n: np.zeros_like(a) for n, a in world.items() if a.dtype.kind in "SU"}):
            return data
        self._note("Text in the world's state.")
        np.savez_compressed(buffer := io.BytesIO(), allow_pickle=False, **world | texts)
        return buffer.getvalue()

    def _opaque(self, key: str) -> str:
        return hashlib.blake2b(key.encode(), key=self._salt, digest_size=16).hexdigest()

    def _note(self, line: str) -> None:
        self.left_out[line] = None
