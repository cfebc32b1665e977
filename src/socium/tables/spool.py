"""A table's parts, in memory while they are few and then in a temporary file."""

import tempfile
import weakref
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO

import pyarrow as pa

from socium.tables.parts import Part

HELD_BYTES = 2**26
_OPTIONS = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)


class Spool:
    def __init__(self, folder: Path | None) -> None:
        """Without a `folder` for its file, it holds everything."""
        self._folder, self._size = folder, 0
        self._file: IO[bytes] | None = None
        self._kept: list[pa.RecordBatch | tuple[int, int]] = []

    def add(self, part: Part) -> None:
        columns = [*part.columns, pa.array(part.places)]
        batch = pa.record_batch(columns, names=list(map(str, range(len(columns)))))
        self._size += batch.nbytes
        if self._size <= HELD_BYTES or not self._folder:
            self._kept.append(batch)
            return
        if not self._file:
            self._folder.mkdir(parents=True, exist_ok=True)
            self._file = tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115
            weakref.finalize(self, self._file.close)
        with pa.ipc.new_stream(
            sink := pa.BufferOutputStream(), batch.schema, options=_OPTIONS
        ) as w:
            w.write(batch)
        self._kept.append((self._file.seek(0, 2), self._file.write(sink.getvalue())))

    def read(self, positions: Sequence[int]) -> Iterator[list[pa.Array]]:
        """Some columns of each part. The one after the last holds the places."""
        for kept in self._kept:
            if isinstance(kept, tuple):
                assert self._file
                self._file.seek(kept[0])
                options = pa.ipc.IpcReadOptions(included_fields=list(positions), use_threads=False)
                kept = pa.ipc.open_stream(
                    self._file.read(kept[1]), options=options
                ).read_next_batch()
            yield [kept.column(str(position)) for position in positions]
