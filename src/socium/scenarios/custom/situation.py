"""Sentences with an agent's own figures in them."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

from socium.expressions.syntax import Mistake, read

_BLANK = re.compile(r"(\{\{|\}\}|\{[^{}]*\})")
_FORMAT = re.compile(r",?(\.\d)?[f%]|,?d|,")
FIGURES = 3
"""Significant ones, unless a format says otherwise. Agents who read alike share a prompt."""


@dataclass(frozen=True)
class Blank:
    expression: str
    format: str = ""

    def filled(self, value: float | bool | str | None) -> str:
        if value is None or (isinstance(value, float) and not math.isfinite(value)):
            return "unknown"
        if isinstance(value, str):
            return value
        if isinstance(value, bool) and not self.format:
            return "yes" if value else "no"
        decimals = re.search(r"\.(\d)", self.format)
        if self.format:
            places, sign = decimals[1] if decimals else 0, "%" if "%" in self.format else "f"
            return f"{value:z{',' * (',' in self.format)}.{places}{sign}}"
        places = max(0, FIGURES - 1 - math.floor(math.log10(abs(value) or 1)))
        said = f"{value:z,.{min(places, 12)}f}"
        return said.rstrip("0").rstrip(".") if "." in said else said


@lru_cache(1024)
def pieces(sentence: str) -> tuple[str | Blank, ...]:
    found: list[str | Blank] = []
    for index, piece in enumerate(_BLANK.split(sentence)):
        if not index % 2 and ("{" in piece or "}" in piece):
            raise Mistake("a brace is not matched. Write {name} for a value, and {{ for a brace.")
        if not index % 2 or piece in ("{{", "}}"):
            found.append(piece[:1] if index % 2 else piece)
            continue
        text, colon, form = piece[1:-1].rpartition(":")
        if not colon or "'" in form or '"' in form:
            text, form = piece[1:-1], ""
        elif not _FORMAT.fullmatch(form := form.strip()):
            raise Mistake(f"{form!r} is no format. Use one such as .0%, .2f or ,.0f.")
        read(text)
        found.append(Blank(text.strip(), form))
    return tuple(found)


def filled(sentence: str, fill: Callable[[Blank], str]) -> str:
    return "".join(own if isinstance(own, str) else fill(own) for own in pieces(sentence))
