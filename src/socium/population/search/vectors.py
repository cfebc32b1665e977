"""The embeddings of a pool's texts. Each is worked out once, and stored as the work goes on."""

import time
from collections.abc import Callable
from datetime import timedelta
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from filelock import FileLock
from numpy.typing import NDArray

from socium.errors import Paused
from socium.llm.embedding import Encoder
from socium.population.search.texts import Texts, narrowed
from socium.stats.raking import Floats
from socium.tables.columns import Codes

# With fewer vectors than this, comparing them all is exact and about as fast.
INDEXED_FROM = 50_000
BATCH, _PARTITION, _FEWEST_PROBES = 512, 4096, 24
Progress = Callable[[int, int], None]
"""Hears how many texts are embedded, and how many there are."""


class Vectors:
    def __init__(self, texts: Texts, encoder: Encoder) -> None:
        self._texts, self._encoder, self._name = texts, encoder, f"vectors-{encoder.identity}"
        self._table: Any = None

    def complete(self, seconds: float | None = None, progress: Progress | None = None) -> int:
        """Embeds what is left, and gives how many texts that was. Raises Paused after `seconds`."""
        texts, started = self._texts.table, time.monotonic()
        with FileLock(self._texts.folder / f"{self._name}.lock"):
            self._table = self._opened()
            known = _keys(self._table) if self._table is not None else pa.array([], pa.int64())
            left = np.flatnonzero(~np.asarray(pc.is_in(keys := _keys(texts), known)))
            for done in range(0, len(left), BATCH):
                if done and seconds is not None and time.monotonic() - started > seconds:
                    raise Paused(
                        f"{len(keys) - len(left) + done:,} of {len(keys):,} texts are embedded, "
                        "and that work is kept. Call this again to go on, or finish it in a "
                        f"terminal: socium pool index {self._texts.pool.info.name}"
                    )
                self._add(texts.take_offsets(left[done : done + BATCH].tolist()).to_arrow())
                if progress:
                    progress(len(keys) - max(0, len(left) - done - BATCH), len(keys))
            self._tidy(bool(len(left)))
        return len(left)

    def nearest(self, query: str, keys: Codes | None, most: int) -> pa.Table:
        """`key` and `score`, a cosine, best first."""
        search = self._table.search(self._encoder.query(query)).distance_type("cosine")
        if keys is None:
            search = search.nprobes(max(_FEWEST_PROBES, 4 * most // _PARTITION)).refine_factor(2)
        else:
            search = narrowed(search, keys).bypass_vector_index()
        found = search.select(["key", "_distance"]).limit(most).to_arrow()
        return pa.table({"key": found["key"], "score": pc.subtract(1, found["_distance"])})

    def means(
        self, among: NDArray[np.bool_], project: Callable[[Floats], Floats]
    ) -> tuple[Codes, Floats]:
        """The rows that have text, and the mean of their texts' vectors under a linear map."""
        key, row = map(np.concatenate, zip(*self._texts.owners(among=among), strict=True))
        rows, person, counts = np.unique(row, return_inverse=True, return_counts=True)
        sums = None
        for batch in self._table.search().limit(None).to_batches(20_000):
            own = batch["key"].to_numpy()
            # Owners are sorted by key, so those of one text stand together.
            first, last = (np.searchsorted(key, own, side) for side in ("left", "right"))
            text = np.repeat(np.arange(len(own)), last - first)
            owner = np.arange(len(text)) - np.repeat(np.cumsum(last - first) - last, last - first)
            found = project(batch["vector"].flatten().to_numpy().reshape(len(own), -1))
            sums = np.zeros((len(rows), found.shape[1])) if sums is None else sums
            np.add.at(sums, person[owner], found[text])
        assert sums is not None
        return rows, sums / counts[:, None]

    def _opened(self) -> Any:
        is_there = any((self._texts.folder / f"{self._name}.lance").glob("_versions/*.manifest"))
        return self._texts.db.open_table(self._name) if is_there else None

    def _add(self, texts: pa.Table) -> None:
        found = self._encoder.documents(texts["text"].to_pylist())
        vectors = pa.FixedSizeListArray.from_arrays(found.ravel(), found.shape[1])
        rows = pa.table({"key": texts["key"], "vector": vectors})
        if self._table is None:
            self._table = self._texts.db.create_table(self._name, rows, mode="overwrite")
        else:
            self._table.add(rows)

    def _tidy(self, grew: bool) -> None:
        from lancedb.index import IvfSq

        if grew:  # Joins the many small files, and brings any index up to date.
            self._table.optimize(cleanup_older_than=timedelta(minutes=10))
        if self._table.count_rows() >= INDEXED_FROM and not self._table.list_indices():
            config = IvfSq(distance_type="cosine", target_partition_size=_PARTITION)
            self._table.create_index("vector", config=config)


def _keys(table: Any) -> pa.Array:
    return table.search().select(["key"]).limit(None).to_arrow()["key"].combine_chunks()
