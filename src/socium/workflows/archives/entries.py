"""Reading a stranger's ZIP file. Entries are asked for by name, so none chooses where it goes."""

import hashlib
import io
import shutil
from collections.abc import Iterator
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

from socium.errors import SociumError
from socium.tables.parquet import parquet_file
from socium.workflows.archives.index import INDEX

MB = 2**20
MOST_ENTRY, MOST_JSON, MOST_LINE = 4096 * MB, 256 * MB, 16 * MB
MOST_ENTRIES, MOST_CELLS = 5_000_000, 2_000_000_000
# Past this size, an archive may grow only this many times. Prompts shrink about 50 times.
SMALL, MOST_GROWTH = 256 * MB, 200


class Entries:
    def __init__(self, archive: ZipFile, size: int, destination: Path) -> None:
        files = [info for info in archive.infolist() if not info.is_dir()]
        indexes = [info.filename for info in files if info.filename.rpartition("/")[2] == INDEX]
        if not indexes:
            raise SociumError(f"it has no {INDEX}, so it is not from `socium study pack`.")
        # Unzipping it and zipping it again puts everything in a folder.
        folder, total = min(indexes, key=len).removesuffix(INDEX), sum(i.file_size for i in files)
        if len(files) > MOST_ENTRIES or total > max(SMALL, MOST_GROWTH * size):
            raise SociumError(
                f"its {len(files):,} entries would grow to {total / MB:,.0f} MB. The limits are "
                f"{MOST_ENTRIES:,} entries, and {MOST_GROWTH} times its own size."
            )
        if total > (free := shutil.disk_usage(destination).free):
            raise SociumError(f"it needs {total / MB:,.0f} MB, and {free / MB:,.0f} MB are free.")
        self._archive = archive
        self._infos = {info.filename.removeprefix(folder): info for info in files}
        self.unread = set(self._infos) - {"README.txt"}

    def read(self, name: str, sha256: str | None = None, most: int = MOST_ENTRY) -> bytes:
        if (info := self._info(name)).file_size > most:
            raise SociumError(f"{name} is over {most // MB:,} MB, the limit for its kind.")
        with self._archive.open(info) as file:
            data = file.read(info.file_size)  # Without a size, it would inflate all that is there.
        _check_hash(name, hashlib.sha256(data).hexdigest(), sha256)
        _check_growth(name, data)
        return data

    def lines(self, name: str, sha256: str) -> Iterator[bytes]:
        hashed = hashlib.sha256()
        with self._archive.open(self._info(name)) as file:
            while line := file.readline(MOST_LINE):
                hashed.update(line)
                yield line
        _check_hash(name, hashed.hexdigest(), sha256)

    def _info(self, name: str) -> ZipInfo:
        if not (info := self._infos.get(name)):
            raise SociumError(f"{name} is missing from it.")
        if info.compress_type not in (ZIP_STORED, ZIP_DEFLATED) or info.flag_bits & 1:
            raise SociumError(f"{name} is encrypted or oddly compressed. Use plain ZIP.")
        self.unread.discard(name)
        return info


def _check_hash(name: str, found: str, expected: str | None) -> None:
    if expected and found != expected:
        raise SociumError(f"{name} was altered or cut short.")


def _check_growth(name: str, data: bytes) -> None:
    """Tables and arrays are compressed in their turn."""
    cells = size = 0
    if data.startswith(b"PAR1\x15") or data.endswith(b"PAR1"):
        about = (file := parquet_file(data, pre_buffer=True)).metadata
        groups = [about.row_group(n) for n in range(about.num_row_groups)]
        if (size := sum(group.total_byte_size for group in groups)) <= 2 * MOST_ENTRY:
            # A damaged column raises an error here. On being asked about, it ends the process.
            next(file.iter_batches(1, use_threads=False), None)
            cells = sum(g.column(n).num_values for g in groups for n in range(g.num_columns))
    elif name.endswith(".npz") or data.startswith(b"PK\x03\x04"):
        size = sum(info.file_size for info in ZipFile(io.BytesIO(data)).infolist())
    if cells > MOST_CELLS or size > 2 * MOST_ENTRY:
        raise SociumError(f"{name} is over {MOST_CELLS:,} cells or {2 * MOST_ENTRY // MB:,} MB.")
