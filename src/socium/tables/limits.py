"""How large a table may be. Tables are held in memory."""

from socium.errors import SociumError

MAX_BYTES = 512 * 2**20
MAX_LINE = 2**24
MAX_COLUMNS = 10_000
MAX_ROWS = 10_000_000
MAX_CELLS = 100_000_000


def check_bytes(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise _too_large(name, f"{MAX_BYTES // 2**20:,} MB of data when unpacked")


def check_shape(name: str, rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise _too_large(name, f"{MAX_COLUMNS:,} columns")
    if rows > MAX_ROWS:
        raise _too_large(name, f"{MAX_ROWS:,} rows")
    if rows * columns > MAX_CELLS:
        raise _too_large(name, f"{MAX_CELLS:,} cells")


def _too_large(name: str, limit: str) -> SociumError:
    return SociumError(
        f"{name} has more than {limit}, which is the limit. "
        "Save a copy with only the rows and columns that you need."
    )
