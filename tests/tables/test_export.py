import csv
import sys
from datetime import date, datetime
from itertools import repeat

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest

from socium.errors import SociumError
from socium.tables import gathering
from socium.tables.export import write_table

TEXTS = ["=1+1", "@cmd", "-2", 'a,"b"\nc', "Zoë"]
WHOLE = ["xlsx", "dta", "sav"]
KINDS = ["csv", "parquet", *WHOLE]


def test_formulas_stay_text_in_spreadsheets_and_whole_in_parquet(tmp_path):
    table = pa.table({"=name": pa.array(TEXTS).dictionary_encode(), "n": [-1, 2, 3, 4, 5]})
    assert write_table([table, table], tmp_path / "out.csv").rows == 10
    with (tmp_path / "out.csv").open(newline="", encoding="utf-8-sig") as file:
        rows = list(csv.reader(file))
    assert [row[0] for row in rows[:6]] == ["'=name", "'=1+1", "'@cmd", *TEXTS[2:]]
    assert rows[1][1] == "-1"
    write_table([table], tmp_path / "out.parquet")
    assert pq.read_table(tmp_path / "out.parquet")["=name"].to_pylist() == TEXTS


@pytest.mark.parametrize("kind", KINDS)
def test_a_failed_export_leaves_the_earlier_file(tmp_path, kind):
    def parts():
        yield pa.table({"n": [1]})
        raise SociumError("damaged")

    (tmp_path / f"out.{kind}").write_text("earlier")
    with pytest.raises(SociumError, match="damaged"):
        write_table(parts(), tmp_path / f"out.{kind}")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def coded(codes, levels, width="int8"):
    return pa.DictionaryArray.from_arrays(pa.array(codes, width), pa.array(levels, "string"))


def read(path):
    """The columns with None for missing, and the labels. pandas writes Stata's files."""
    if path.suffix == ".xlsx":
        names, *rows = openpyxl.load_workbook(path).active.values
        return {name: [row[n] for row in rows] for n, name in enumerate(names)}, None
    frame, meta = (pyreadstat.read_dta if path.suffix == ".dta" else pyreadstat.read_sav)(path)
    return {name: [None if pd.isna(v) else v for v in frame[name]] for name in frame}, meta


@pytest.mark.parametrize("kind", WHOLE)
def test_values_survive(tmp_path, kind):
    columns = {
        "id": [2**63 - 1, 2**53 + 1, -5],
        "big": [2**31 - 1, -(10**15) + 1, None],
        "count": [101, None, -3],
        "share": [0.125, None, 1e300],
        "voted": [True, None, False],
        "nothing": [None] * 3,
        "no_count": pa.nulls(3, "int64"),
        "no_day": pa.nulls(3, "date32"),
        "no_level": coded([None] * 3, []),
        "text": ["长🙂" * 3000, "Zoë", " a\nb"],
        "day": [date(2016, 11, 8), None, date(1950, 1, 1)],
    }
    table = pa.table(columns)
    done = write_table([table[:1], table[:0], table[1:]], tmp_path / f"out.{kind}")
    found = read(tmp_path / f"out.{kind}")[0]
    found["day"] = [day.date() if isinstance(day, datetime) else day for day in found["day"]]
    assert found == table.to_pydict() | {"id": [str(n) for n in columns["id"]]}
    assert (done.rows, done.columns) == (3, list(columns))
    assert [note.split(": ")[1] for note in done.notes] == ["id."]


@pytest.mark.parametrize("kind", KINDS)
def test_no_rows_and_late_types(tmp_path, kind):
    late = pa.table({"n": [1], "text": ["a"], "level": coded([0], ["x"])})
    early = pa.table(dict.fromkeys(late.column_names, pa.nulls(1)))
    path = tmp_path / f"out.{kind}"
    assert write_table([early, late, early], path).rows == 3
    assert write_table([late.schema.empty_table()], path).rows == 0
    if kind in WHOLE:
        assert read(path)[0] == {"n": [], "text": [], "level": []}
    with pytest.raises(SociumError, match="no table"):
        write_table([], path)


@pytest.mark.parametrize("kind", ["dta", "sav"])
def test_levels_are_labelled_in_their_own_order(tmp_path, kind):
    many = [f"级{n}" for n in range(200)]
    first, second = (
        coded([1, None], ["low", "high"]),
        coded([1], ["low", "mid", "high", *many], "i2"),
    )
    write_table([pa.table({"v": first}), pa.table({"v": second})], tmp_path / f"out.{kind}")
    found, meta = read(tmp_path / f"out.{kind}")
    assert found["v"] == [3, None, 2]
    assert meta.variable_value_labels["v"] == dict(enumerate(["low", "mid", "high", *many], 1))


@pytest.mark.parametrize("kind", ["dta", "sav"])
def test_names_become_legal_and_keep_the_original_as_label(tmp_path, kind):
    names = ["intention: Donald Trump", "form.field", "form_field", "年龄", "2016", "with", "?"]
    names += ["Age", "age", "age", "_n", "str5", "class", "µ²", "问" * 100 + "a", "问" * 100 + "b"]
    table = pa.table([coded([0], [str(n)]) for n in range(len(names))], names=names)
    done = write_table([table], tmp_path / f"out.{kind}")
    found, meta = read(tmp_path / f"out.{kind}")
    assert list(found) == done.columns and len(found) == len(names)
    assert done.columns[:4] == ["intention_Donald_Trump", "form_field_2", "form_field", "年龄"]
    assert meta.column_labels[:-2] == names[:-2]
    assert [meta.variable_value_labels[n][1] for n in found] == list(map(str, range(len(names))))
    assert "'form.field' is form_field_2" in done.notes[0]
    assert names[-1] in done.notes[-1]


def test_spss_says_what_it_changes(tmp_path):
    long = "长" * 41
    columns = {
        "v": coded([0, 0], [long]),
        "t": ["a ", None],
        "x": [float("nan"), 1],
        "l": [[1], []],
    }
    done = write_table([pa.table(columns)], tmp_path / "out.sav")
    expected = {"v": [long, long], "t": ["a", ""], "x": [None, 1], "l": ["[1]", "[]"]}
    assert read(tmp_path / "out.sav")[0] == expected
    assert [note.split(": ")[1] for note in done.notes] == ["l.", "x.", "v.", "t.", "t."]


def test_text_stays_text_in_excel(tmp_path):
    texts = [*TEXTS, "{=1+1}", "007", "https://example.invalid", "<r>a</r>", "#N/A", "x" * 32_767]
    table = pa.table({"=name": texts, "level": pa.array(texts).dictionary_encode()})
    write_table([table], tmp_path / "out.xlsx")
    for cells in openpyxl.load_workbook(tmp_path / "out.xlsx").active.columns:
        assert [cell.value for cell in cells[1:]] == texts
        assert {(cell.data_type, cell.hyperlink) for cell in cells} == {("s", None)}


def test_days_before_excels_calendar_are_text(tmp_path):
    assert write_table([pa.table({"d": [date(1850, 1, 2)]})], tmp_path / "out.xlsx").notes
    assert read(tmp_path / "out.xlsx")[0] == {"d": ["1850-01-02"]}


@pytest.mark.parametrize(
    ("kind", "columns", "message"),
    [
        ("xlsx", {"n": pa.repeat(1, 1_048_576)}, "1,048,575 rows"),
        ("xlsx", {str(n): pa.nulls(0) for n in range(16_385)}, "16,384 columns"),
        ("xlsx", {"t": ["🙂" * 16_384]}, "32,767 characters in a cell of 't'"),
        ("xlsx", {"t": coded([0], ["x" * 32_768])}, "32,767 characters"),
        ("sav", {"t": ["长" * 11_000]}, "32,767 bytes"),
        ("sav", {"t": ["x" * 30_000] + [""] * 40_000}, "1,024 MB"),
        ("sav", {"t": ["a\0b"]}, "NUL"),
        ("dta", {"x": [float("inf")]}, "infinite"),
        ("dta", {"x": [1e308]}, "in a value of 'x'"),
    ],
)
def test_what_does_not_fit_is_refused(tmp_path, kind, columns, message):
    with pytest.raises(SociumError, match=f"{message}.*parquet"):
        write_table([pa.table(columns)], tmp_path / f"out.{kind}")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("kind", WHOLE)
def test_an_endless_table_is_refused_at_the_limit(tmp_path, kind):
    part = pa.table(dict.fromkeys(map(str, range(100)), pa.repeat(True, 100_000)))
    with pytest.raises(SociumError, match=f"{gathering.MAX_CELLS:,} cells"):
        write_table(repeat(part), tmp_path / f"out.{kind}")


def test_a_missing_library_names_its_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(SociumError, match="extra 'spss'"):
        write_table([pa.table({"n": [1]})], tmp_path / "out.sav")
