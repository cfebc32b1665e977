"""Every format gives the same table, and a long one reads as a short one does."""

import gzip
import json
import zipfile
from datetime import date

import openpyxl
import pandas as pd
import pyarrow as pa
import pyreadstat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from socium.errors import SociumError
from socium.tables import parts, spool, tally
from socium.tables.formats import statistical
from socium.tables.reading import read_table

from support.studies import SHARED, needs_shared

ROWS = [
    {"zip": "01001", "name": "Zoë", "age": 34, "share": 1.234},
    {"zip": "99501", "name": "=SUM(A1)", "age": None, "share": 0.5},
]
FRAME = pd.DataFrame(ROWS)


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        for cell in (cell for row in sheet for cell in row if cell.data_type == "f"):
            cell.data_type = "s"
    book.save(path)
    return book


def in_zip(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(
            "data/../../part b.csv", FRAME[1:][["age", "zip", "name", "share"]].to_csv(index=False)
        )
        archive.writestr("a.csv", FRAME[:1].to_csv(index=False))
        archive.writestr("README.pdf", "%PDF-")
        archive.writestr("__MACOSX/._a.csv", "\0\5")


LINES = "".join(json.dumps({k: v for k, v in row.items() if v is not None}) + "\n" for row in ROWS)
WRITERS = {
    "csv": lambda path: FRAME.to_csv(path, index=False),
    "parquet": FRAME.to_parquet,
    "spss": lambda path: pyreadstat.write_sav(FRAME, path),
    "stata": lambda path: FRAME.to_stata(path, write_index=False, version=118),
    "old stata": lambda path: FRAME.to_stata(path, write_index=False, version=114),
    "excel": lambda path: workbook(
        path, Data=[["Made up"], [], list(FRAME), *([*r.values()] for r in ROWS)]
    ),
    "json lines": lambda path: path.write_text(LINES),
    "gzipped json lines": lambda path: path.write_bytes(gzip.compress(LINES.encode())),
    "json list": lambda path: path.write_text(json.dumps(ROWS, indent=1)),
    "zip": in_zip,
}


@pytest.mark.parametrize("form", WRITERS)
def test_every_format_gives_the_same_table_and_is_named_when_cut_short(tmp_path, form):
    WRITERS[form](path := tmp_path / "table")
    sheet = read_table(path)
    assert pa.table({name: sheet.typed(name) for name in sheet.columns}).to_pylist() == ROWS
    if form != "csv":
        path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
        with pytest.raises(SociumError, match="table"):
            read_table(path)


def test_a_workbook_is_read_as_it_is_shown(tmp_path):
    rows = [["zip", "share", "day"], [1001, 0.07, date(2016, 5, 6)], [99501, 0.5, None]]
    book = workbook(
        path := tmp_path / "t.xlsx", Cover=[["Read me"]], Data=rows, Other=[["a", "b"], [1, 2]]
    )
    for code, share, _ in list(book["Data"])[1:]:
        code.number_format, share.number_format = "00000", "0.0%"
    book.save(path)
    sheet = read_table(path)
    assert "read the sheet 'Data', and not 'Cover', 'Other'" in sheet.notes[0]
    assert (sheet.text("zip"), sheet.numbers("share").tolist()) == (["01001", "99501"], [7, 50])
    assert (sheet.dates("day"), sheet.where(1)) == (["2016-05-06", None], "t.xlsx, row 3")
    assert read_table(path, sheet="other").columns == read_table(path, expected=["a"]).columns
    with pytest.raises(SociumError, match=r"no sheet 'Dta'\. Did you mean 'Data'"):
        read_table(path, sheet="Dta")


@pytest.mark.parametrize(
    "header",
    ["State,Male,,Female,\n,18-29,30+,18-29,30+\n", ",Male,,Female,\nState,18-29,30+,18-29,30+\n"],
)
def test_a_header_of_two_rows_is_joined(write, header):
    sheet = read_table(write("t.csv", f"Table 1,,,,\n{header}Ohio,1,2,3,4\nIowa,5,6,7,8\n"))
    assert sheet.columns == ["State", "Male, 18-29", "Male, 30+", "Female, 18-29", "Female, 30+"]
    assert sheet.numbers("Female, 30+").tolist() == [4, 8]


def test_labels_and_missing_codes_come_from_the_file(tmp_path, monkeypatch):
    monkeypatch.setattr(statistical, "_CELLS", 2)
    labels = {"sex": {1: "Male", 2: "Female", 9: "Refused"}}
    frame = pd.DataFrame({"sex": [1, 2, 9, 2]})
    pyreadstat.write_sav(
        frame,
        tmp_path / "t.sav",
        column_labels=["Your sex?"],
        variable_value_labels=labels,
        missing_ranges={"sex": [9]},
    )
    tagged = pd.DataFrame({"sex": [1, 2, "d", 2]})
    labels = {"sex": {1: "Male", 2: "Female", "d": "Don't know"}}
    pyreadstat.write_dta(
        tagged,
        tmp_path / "t.dta",
        column_labels=["Your sex?"],
        variable_value_labels=labels,
        missing_user_values={"sex": ["d"]},
    )
    for name in ("t.sav", "t.dta"):
        sheet = read_table(tmp_path / name)
        assert sheet.labels("sex") == ["Male", "Female", None, "Female"]
        assert sheet.described["sex"] == parts.Described("Your sex?", {"1": "Male", "2": "Female"})


def test_nested_and_late_keys_become_columns(write):
    text = '{"user": {"id": 1}, "tags": ["a", "b"]}\n\n{"user": {"id": 2}, "late": "x\\ud83d"}\n'
    sheet = read_table(write("t.jsonl", text))
    assert [sheet.text(c) for c in ("user.id", "tags", "late")] == [
        ["1", "2"],
        ["a\nb", None],
        [None, "x?"],
    ]
    assert sheet.where(1) == "t.jsonl, line 3"


def test_several_files_need_the_same_columns_and_errors_name_the_right_one(write):
    a, b = write("a.csv", "x,y\n1,2\n"), write("b.csv", "y,x\n3,4\nfive,6\n")
    with pytest.raises(SociumError, match=r"b\.csv, line 3, column 'y'"):
        read_table([a, b]).numbers("y")
    with pytest.raises(SociumError, match="only one of them has z, y"):
        read_table([a, write("c.csv", "x,z\n1,2\n")])


@settings(max_examples=40)
@given(
    style=st.sampled_from(["{}", "{}.5", "{},5", "p{}", "1.{:03},25"]),
    late=st.sampled_from(["7", "007", "2.5", "2,5", "NA", "", "about 5", "1" * 25, "-3", "(4)"]),
)
def test_a_streamed_column_is_read_as_a_held_one(tmp_path_factory, style, late):
    folder = tmp_path_factory.getbasetemp()
    cells = [*(style.format(n + 1) for n in range(900)), late]
    (path := folder / "long.csv").write_text(
        "x;y\n" + "".join(f"{cell};a\n" for cell in cells) + "\nSource: made up\n"
    )
    held = read_table(path).typed("x")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(parts, "PART_CELLS", 1)
        patch.setattr(spool, "HELD_BYTES", 0)
        patch.setattr(tally, "MOST_EACH", 20)
        sheet = read_table(path, scratch=folder)
    convert = sheet.as_typed("x")
    found = [convert(part["x"]) for part in sheet.parts(["x"])]
    assert sheet.is_open("x") and len(found) > 1 and pa.concat_arrays(found).equals(held)
    assert sheet.where(900) == "long.csv, line 902"


@needs_shared
def test_real_workbooks_and_spss_files():
    census = read_table(SHARED / "us_census/cps2024_voting_by_state_table4a.xlsx")
    assert len(census) == 52 and census.numbers("Total population")[1] == 3931
    ours = read_table(path := SHARED / "format_samples/adelaide_student_survey.sav")
    assert ours.labels("Smoke") == [None if pd.isna(x) else x for x in pd.read_spss(path)["Smoke"]]
