"""Read a column as categories: one spelling for each, and none for a missing mark."""

import re
from collections import defaultdict

from socium.errors import listed
from socium.tables.cells import narrow, quoted

# Letter case matters: Nan is a province and Na a surname. "None" is left out as a real answer.
MISSING = frozenset(
    {"", "NA", "N/A", "n/a", "N/a", "N.A.", "n.a.", "#N/A", "#NA", "<NA>", "(NA)", "NaN", "nan"}
    | {"NaT", "NULL", "null", "#NULL!", "\\N", ".", "..", "...", "-", "--", "\u2013", "\u2014"}
)
_ANY_CASE = {mark.casefold() for mark in MISSING} | {"none", "missing", ":", "?", "\u2026"}
_CODE = re.compile(r"[A-Z]{2}|EMEA|APAC|LATAM")
_SPACE = re.compile(r"(?<!\d) | (?!\d)")  # not between digits: "1 2" is not "12"
_MANY_IDS = 100


def is_missing(value: str) -> bool:
    """Whether a value is a missing mark, in a column known to hold numbers or dates."""
    return value.casefold() in _ANY_CASE


def note_missing(marks: list[str], notes: list[str]) -> None:
    if shown := [quoted(mark) for mark in marks if mark]:
        notes.append(f"read {listed(shown)} as missing.")


def to_labels(counts: dict[str, int], notes: list[str]) -> list[str | None]:
    """The label for each distinct value, given how often each occurs."""
    missing = set(MISSING)
    others = [value for value in counts if value not in MISSING]
    if "NA" in counts and len(others) > 1 and all(map(_CODE.fullmatch, others)):
        missing.remove("NA")
        notes.append(
            "kept 'NA' as a code like the other values (Namibia, North America). "
            "If it means missing, empty those cells."
        )
    if "+" in counts:
        missing -= {"-", "--"}
    note_missing([value for value in counts if value in missing], notes)
    kept = {value: count for value, count in counts.items() if value not in missing}
    # A long column with no repeats holds identifiers, where case can be the only difference.
    if len(kept) > _MANY_IDS and max(kept.values()) == 1:
        return [value if value in kept else None for value in counts]
    spelling = _merge_spellings(kept, notes)
    return [spelling.get(value) for value in counts]


def _merge_spellings(counts: dict[str, int], notes: list[str]) -> dict[str, str]:
    groups = defaultdict(list)
    for value in counts:
        groups[_SPACE.sub("", " ".join(narrow(value).casefold().split()))].append(value)
    spelling = {}
    for group in groups.values():
        commonest = max(group, key=lambda value: (counts[value], value.isascii()))
        spelling.update(dict.fromkeys(group, commonest))
    if merged := [f"{quoted(old)} as {quoted(new)}" for old, new in spelling.items() if old != new]:
        notes.append(f"merged spellings, reading {listed(merged, 5)}.")
    for key, group in groups.items():
        if key.endswith(".") and key[:-1] in groups:
            notes.append(
                f"kept {quoted(group[0])} and {quoted(groups[key[:-1]][0])} apart. "
                "If they mean the same, spell them alike."
            )
            break
    return spelling
