"""SPSS and Stata files, with their labels and their codes for missing values."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import pyarrow as pa

from socium.errors import SociumError, listed, require
from socium.tables.cells import clean
from socium.tables.columns import as_text
from socium.tables.header import check_distinct
from socium.tables.limits import Limits
from socium.tables.parts import Described, Part, Source, as_cells, numbered

# SPSS files cannot be entered in the middle, so each part costs a pass over those before it.
_CELLS = 2**23


def open_statistical(
    path: Path, program: Literal["SPSS", "Stata"], limits: Limits, notes: list[str]
) -> Source:
    library = require("pyreadstat", program.lower())

    def read(**options: Any) -> tuple[dict[str, Any], Any]:
        reader = library.read_sav if program == "SPSS" else library.read_dta
        try:
            return reader(path, output_format="dict", **options)  # type: ignore[no-any-return]
        except (library.ReadstatError, library.PyreadstatError, ValueError, OverflowError) as error:
            raise SociumError(
                f"{path.name} starts as a file of {program}, but cannot be read ({error}). "
                "Save or download it again."
            ) from None

    about = read(metadataonly=True, user_missing=True)[1]
    names = list(about.column_names)
    limits.check_shape(path.name, max(about.number_rows or 0, 0), len(names))
    check_distinct(path.name, names)
    if declared := about.missing_ranges:
        notes.append(f"{path.name}: its own missing-value codes hold for {listed(declared, 5)}.")

    def parts() -> Iterator[Part]:
        before, rows = 0, _CELLS // max(len(names), 1)
        while names:
            found = read(row_offset=before, row_limit=rows)[0]
            if count := len(found[names[0]]):
                columns = (pa.array(found.pop(name), from_pandas=True) for name in names)
                yield numbered([as_cells(column) for column in columns], before)
            if count < rows:
                return
            before += count

    described = {name: _described(about, name) for name in names}
    return Source(path.name, names, parts(), stored_numbers=set(names), described=described)


def _described(about: Any, name: str) -> Described:
    """Without the labels of missing values, which Stata gives letters and SPSS ranges."""
    ranges = about.missing_ranges.get(name, [])
    is_text = about.readstat_variable_types.get(name) == "string"
    values = {
        as_text(code): clean(label)
        for code, label in about.variable_value_labels.get(name, {}).items()
        if isinstance(code, str) == is_text and not any(r["lo"] <= code <= r["hi"] for r in ranges)
    }
    return Described(about.column_names_to_labels.get(name) or "", values)
