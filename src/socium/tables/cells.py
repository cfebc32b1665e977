"""Tidying one cell or one column name, and showing it in a message."""

import re
import unicodedata

_SPACES = dict.fromkeys(map(ord, "\u00a0\u2007\u2009\u202f\u3000"), " ")
_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200e\u200f\u2060\ufeff"))
_TIDY: dict[int, str | None] = {**_SPACES, **_INVISIBLE}
# Only full-width ASCII: NFKC would also turn 10² into 102.
_NARROW = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)}


class BadValue(Exception):
    """A value that cannot be converted. The sheet adds the file, line and column."""

    def __init__(self, value: str, problem: str) -> None:
        super().__init__(f"{quoted(value)} {problem}")
        self.value = value


def clean(cell: str) -> str:
    """Remove what a person looking at the cell cannot see."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFC", cell.translate(_TIDY))
    # NUL pads fixed-width exports, and Ctrl-Z ends DOS files.
    cell = cell.strip().strip("\x00\x1a").strip()
    if cell.startswith('="') and cell.endswith('"') and cell.count('"') == 2:
        return cell[2:-1].strip()  # ="007" is how exports keep Excel off leading zeros
    return cell


def narrow(text: str) -> str:
    """Replace full-width letters, digits and signs by the usual ones."""
    return text if text.isascii() else text.translate(_NARROW)


def name_key(name: str) -> str:
    """What is left of a column name without letter case, spaces, '_' and '-'."""
    return re.sub(r"[\s_-]+", "", narrow(clean(name)).casefold())


def quoted(value: str) -> str:
    """Show a value in a message, cut short and with control characters escaped."""
    return repr(value if len(value) <= 60 else value[:57] + "...")
