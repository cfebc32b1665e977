"""Read a column of numbers, however they are written."""

import math
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from socium.tables.cells import BadValue, narrow, quoted
from socium.tables.labels import is_missing, note_missing

_CURRENCY = r"(?:US|[ACR])?\$|[€£¥₹₩₽\uffe5]|USD|EUR|GBP|CHF|CNY|JPY"
_NUMBER = re.compile(
    rf"(?P<lead>[-+(]?) ?(?P<before>{_CURRENCY})? ?(?P<sign>[-+(]?)"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9])?\.?)(?P<power>[eE][-+]?[0-9]+)?"
    rf"(?P<inner>\)?) ?(?P<after>%|{_CURRENCY})?(?P<trail>[-)]?)"
)
_DECIMAL = re.compile(r"[0-9]+\.([0-9]{1,2}|[0-9]{4,})")  # Three digits could be thousands.
_HUNDREDS = re.compile(r"\D*[1-9]\d\d\D*")
_SIGNS = {"": "", "+": "", "-": "-", "()": "-"}
_TYPOGRAPHY = str.maketrans("\u2212\u2013\u2010\u2011\u2019", "----'")
_MARK_NAMES = {".": "point", ",": "comma"}


def _layout(mark: str, group: str) -> re.Pattern[str]:
    thousands = rf"[1-9]\d{{0,2}}([{group} '])\d{{3}}(?:\1\d{{3}})*"
    lakhs = rf"[1-9]\d?(?:[{group}]\d\d)+[{group}]\d{{3}}" if group == "," else thousands
    return re.compile(rf"(?:\d*|{thousands}|{lakhs})(?:[{mark}]\d*)?")


_LAYOUTS = {".": _layout(".", ","), ",": _layout(",", ".")}


class Numeral(NamedTuple):
    readings: dict[str, str]  # for each decimal mark that fits, the number in Python's spelling
    unit: str = ""

    @property
    def ambiguous(self) -> bool:
        return len(set(self.readings.values())) > 1


def parse(value: str) -> Numeral | None:
    """The ways to read a value as a finite number, or None if there is none."""
    if len(value) > 400:
        return None
    if value.isascii() and value.isdigit():
        readings, unit = {".": value, ",": value}, ""
    elif _DECIMAL.fullmatch(value):
        readings, unit = {".": value}, ""
    else:
        match = _NUMBER.fullmatch(narrow(value).translate(_TYPOGRAPHY))
        if not match or (match["before"] and match["after"]):
            return None
        sign = _SIGNS.get(match["lead"] + match["sign"] + match["inner"] + match["trail"])
        if sign is None:
            return None
        digits, power = match["digits"], match["power"] or ""
        readings = {
            mark: sign + re.sub(rf"[^\d{mark}]", "", digits).replace(",", ".") + power
            for mark, layout in _LAYOUTS.items()
            if layout.fullmatch(digits)
        }
        if power and len(readings) > 1 and (written := re.search("[.,]", digits)):
            readings = {written[0]: readings[written[0]]}  # 1.234e5 has no thousands
        unit = match["before"] or match["after"] or ""
    if readings and all(math.isfinite(float(text)) for text in readings.values()):
        return Numeral(readings, unit)
    return None


def shown_marks(values: Sequence[str]) -> set[str]:
    """The decimal marks that a column proves. A column that is not all numbers proves none."""
    marks: set[str] = set()
    for value in values:
        if not is_missing(value):
            if (numeral := parse(value)) is None:
                return set()
            if len(numeral.readings) == 1:
                marks.update(numeral.readings)
    return marks


def decimal_mark(
    values: Sequence[str], usual_mark: str, file_marks: Callable[[], set[str]], notes: list[str]
) -> str:
    """The mark with which all the values read as numbers or as missing.

    `usual_mark` is the decimal mark that goes with the file's format, or "" if neither does.
    """
    numerals = {}
    for value in values:
        if numeral := parse(value):
            numerals[value] = numeral
        elif not is_missing(value):
            raise BadValue(
                value, "is not a number. Correct it, or empty the cell if it is missing."
            )
    _check_units(numerals, notes)
    mark = _own_mark(numerals) or _outside_mark(numerals, usual_mark, file_marks, notes)
    if mark == "," and (example := next((value for value in numerals if "," in value), None)):
        notes.append(
            f"read decimal commas: {quoted(example)} is {numerals[example].readings[mark]}."
        )
    if example := next((value for value in numerals if value[-1] in ")-"), None):
        notes.append(f"read values like {quoted(example)} as negative.")
    note_missing([value for value in values if value not in numerals], notes)
    return mark


def spelt(value: str, mark: str) -> str | None:
    """In Python's spelling, which keeps long integers exact. None is missing."""
    return numeral.readings[mark] if (numeral := parse(value)) else None


def _check_units(numerals: dict[str, Numeral], notes: list[str]) -> None:
    marked = next((value for value, numeral in numerals.items() if numeral.unit), None)
    if marked is None:
        return
    unit = numerals[marked].unit
    for value, numeral in numerals.items():
        # Beside 45%, a bare 0.5 could be 50% or 0.5%. A bare amount beside $5 is harmless.
        bare = not numeral.unit and (unit != "%" or not re.search("[1-9]", value))
        if numeral.unit != unit and not bare:
            raise BadValue(
                value,
                f"is not in the same unit as {quoted(marked)}. Write all of them in one unit.",
            )
    notes.append(f"dropped the {unit!r} from values like {quoted(marked)}, without rescaling.")


def _own_mark(numerals: dict[str, Numeral]) -> str | None:
    """The decimal mark, if some value can be read only one way."""
    mark, witness = None, ""
    for value, numeral in numerals.items():
        if mark and mark not in numeral.readings:
            raise BadValue(
                value,
                f"does not fit {quoted(witness)}, which needs a decimal {_MARK_NAMES[mark]}. "
                "Use one decimal mark in the whole column.",
            )
        if not mark and len(numeral.readings) == 1:
            mark, witness = next(iter(numeral.readings)), value
    return mark


def _outside_mark(
    numerals: dict[str, Numeral],
    usual_mark: str,
    file_marks: Callable[[], set[str]],
    notes: list[str],
) -> str:
    """Settle values like 1.234 and 1,234 when nothing else in their column does."""
    unsure = [value for value, numeral in numerals.items() if numeral.ambiguous]
    if not unsure:
        return "."
    value, readings = unsure[0], numerals[unsure[0]].readings
    written = {mark for each in unsure for mark in ".," if mark in narrow(each)}
    marks = file_marks()
    if usual_mark == "." and written == {"."} and marks != {","}:
        return "."
    mark = reason = None
    if len(marks) == 1 and not (usual_mark == "." and marks == {","}):
        (mark,) = marks
        reason = f"other columns have a decimal {_MARK_NAMES[mark]}"
    elif usual_mark and usual_mark not in written and any(map(_HUNDREDS.fullmatch, numerals)):
        mark, reason = usual_mark, "the numbers under 1000 have no decimals"
    if mark is None:
        raise BadValue(
            value,
            f"could be {readings['.']} or {readings[',']}. Save the file separated by commas, "
            "with a point for decimals and no thousands separators.",
        )
    notes.append(f"read {quoted(value)} as {readings[mark]}, because {reason}.")
    return mark
