"""How large a table may be."""

from dataclasses import dataclass

from socium.errors import SociumError

MAX_LINE = 2**24
MAX_COLUMNS = 10_000


@dataclass(frozen=True)
class Limits:
    bytes: int
    rows: int
    cells: int

    def check_bytes(self, name: str, size: int) -> None:
        if size > self.bytes:
            raise _too_large(name, f"{self.bytes // 2**20:,} MB of data when unpacked")

    def check_shape(self, name: str, rows: int, columns: int) -> None:
        check_width(name, columns)
        if rows > self.rows:
            raise _too_large(name, f"{self.rows:,} rows")
        if rows * columns > self.cells:
            raise _too_large(name, f"{self.cells:,} cells")


HELD = Limits(bytes=512 * 2**20, rows=10_000_000, cells=100_000_000)
"""For a table that is used whole."""
STREAMED = Limits(bytes=100 * 2**30, rows=200_000_000, cells=10_000_000_000)


def check_width(name: str, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise _too_large(name, f"{MAX_COLUMNS:,} columns")


def _too_large(name: str, limit: str) -> SociumError:
    return SociumError(
        f"{name} has more than {limit}, which is the limit. "
        "Save a copy with only the rows and columns that you need."
    )
