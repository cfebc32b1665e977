"""Numbers, dates and labels, from text files and from Parquet."""

import csv
import math
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from socium.errors import SociumError
from socium.tables.reading import read_table


@pytest.fixture
def sheet_of(tmp_path):
    """Build a sheet whose column x holds the values, beside a column that holds `other`."""

    def build(values, separator=",", other="k"):
        with (tmp_path / "t.csv").open("w", encoding="utf-8", newline="") as file:
            rows = [("other", "x"), *((other, value) for value in values)]
            csv.writer(file, delimiter=separator).writerows(rows)
        return read_table(tmp_path / "t.csv", expected=["other", "x"])

    return build


@pytest.mark.parametrize(
    ("values", "separator", "want"),
    [
        (["1.234", "2.345"], ",", [1.234, 2.345]),
        (["1,234", "5.5"], ",", [1234, 5.5]),
        (["1,234", "5,5"], ";", [1.234, 5.5]),
        (["1.234", "1.234.567"], ";", [1234, 1234567]),
        (["1.234", "0.125"], ";", [1.234, 0.125]),
        (["1,622", "872"], ",", [1622, 872]),
        (["1.622", "872"], ";", [1622, 872]),
        (["1\u202f234,5", "1.234,5"], ";", [1234.5, 1234.5]),
        (["1'234.5", "12,34,567"], ",", [1234.5, 1234567]),
        (["\u22121.5", "(2)", "3-", "+4", "\uff15"], ",", [-1.5, -2, -3, 4, 5]),
        (["1.234e3", ".5"], "\t", [1234, 0.5]),
        (["45%", "5.5 %", "0"], ",", [45, 5.5, 0]),
        (["$1,200.50", "-$3", "($4)", "7"], ",", [1200.5, -3, -4, 7]),
    ],
)
def test_numbers(sheet_of, values, separator, want):
    assert sheet_of(values, separator).numbers("x").tolist() == want


@pytest.mark.parametrize(
    ("values", "separator", "message"),
    [
        (["2", "1,234"], ",", "could be 1234 or 1.234"),
        (["2", "1.234"], ";", "could be 1.234 or 1234"),
        (["150", "1.234"], "\t", "could be 1.234 or 1234"),
        (["1.5", "2,5"], ";", "does not fit '1.5'"),
        (["45%", "0.55"], ",", "same unit"),
        (["$5", "€5"], ",", "same unit"),
        *[
            (["1", bad], ",", "not a number")
            for bad in [
                "inf",
                "1e999",
                "#DIV/0!",
                "1_000",
                "10²",
                "1 2",
                "--1",
                "(1",
                "<5",
                "1.2.3",
            ]
        ],
    ],
)
def test_refused_numbers(sheet_of, values, separator, message):
    with pytest.raises(SociumError, match=f"t.csv, line 3, column 'x': .*{message}"):
        sheet_of(values, separator).numbers("x")


def test_missing_numbers(sheet_of):
    sheet = sheet_of(["1", "", "NA", ".", "#N/A", "None"])
    assert [math.isnan(each) for each in sheet.numbers("x")] == [False] + [True] * 5
    sheet.numbers("x")
    assert sheet.notes == ["t.csv, column 'x': read 'NA', '.', '#N/A', 'None' as missing."]


def test_other_columns_settle_ambiguity_with_a_note(sheet_of):
    sheet = sheet_of(["1.234"], ";", other="0,5")
    assert sheet.numbers("x").tolist() == [1234]
    assert "other columns" in sheet.notes[0]
    sheet = sheet_of(["01/02/2016"], other="01/13/2016")
    assert sheet.dates("x") == ["2016-01-02"]
    assert "other columns" in sheet.notes[0]


DATES = {
    "2016": ["2016", "2016.0", "2016年"],
    "2016-Q2": ["2016-Q2", "2016Q2", "q2 2016"],
    "2016-05": ["2016-05", "2016/5", "2016M05", "201605", "05/2016", "May 2016", "2016年5月"],
    "2016-05-06": ["20160506", "2016/5/6", "6 May 2016", "Friday, May 6th, 2016", "06.05.2016"],
    "2016-09-06": ["06-Sep-2016", "Sept. 6, 2016", "2016年9月6日"],
    "2016-05-06T08:30:00": ["2016-05-06 8:30", "2016-05-06T08:30:00.000", "20160506T083000"],
    "2016-05-06T00:05:00": ["May 6, 2016 12:05 AM"],
    "2016-05-06T20:30:00+00:00": ["2016-05-06T20:30Z", "2016-05-06 8:30 pm UTC"],
    "2016-05-06T08:30:00-04:00": ["2016-05-06T08:30:00-04:00", "Fri, 06 May 2016 08:30:00 -0400"],
    None: ["", "NA"],
}


@pytest.mark.parametrize("want", DATES)
def test_dates_keep_their_precision(sheet_of, want):
    assert sheet_of(DATES[want]).dates("x") == [want] * len(DATES[want])


def test_day_order_comes_from_the_column(sheet_of):
    assert sheet_of(["1/2/2016", "13/2/2016"]).dates("x") == ["2016-02-01", "2016-02-13"]
    assert sheet_of(["1/2/2016", "2/13/2016"]).dates("x") == ["2016-01-02", "2016-02-13"]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (["1/1/2016", "1/2/2016"], "could be 2016-02-01 or 2016-01-02"),
        (["13/1/2016", "1/13/2016"], "does not fit"),
        (["2016", "42461"], "spreadsheet"),
        (["2016", "5/26/16"], "four-digit year"),
        (["2016", "May-16"], "four-digit year"),
        (["2016", "2016-05-06 08:30 EST"], "time zone"),
        *[(["2016", bad], "not a date") for bad in ["2016-02-30", "2016-13", "2016.1", "soon"]],
    ],
)
def test_refused_dates(sheet_of, values, message):
    with pytest.raises(SociumError, match=f"t.csv, line 3, column 'x': .*{message}"):
        sheet_of(values).dates("x")


@pytest.mark.parametrize(
    ("values", "want"),
    [
        (["male", "Male", "Male", "18 - 29", "18-29"], ["Male"] * 3 + ["18 - 29"] * 2),
        (["Yes", "No", "NA", "None", ""], ["Yes", "No", None, "None", None]),
        (["DE", "NA", "ZA"], ["DE", "NA", "ZA"]),
        (["+", "-", "1 2", "12"], ["+", "-", "1 2", "12"]),
    ],
)
def test_labels(sheet_of, values, want):
    assert sheet_of(values).labels("x") == want


def test_identifiers_keep_their_case(sheet_of):
    ids = [f"{letter}{i}" for i in range(60) for letter in "rR"]
    assert sheet_of(ids).labels("x") == ids


@pytest.mark.parametrize(
    ("values", "want"),
    [
        (["1", "NA", "2.0", str(2**63 - 1)], pa.array([1, None, 2, 2**63 - 1])),
        (["1", "", "2.5"], pa.array([1, None, 2.5])),
        (["01", "36"], pa.array(["01", "36"])),
        (['="007"', "36"], pa.array(["007", "36"])),
        (["1", str(2**63)], pa.array(["1", str(2**63)])),
        (["1", "2", "None"], pa.array(["1", "2", "None"])),
        (["", "NA"], pa.array([None, None], pa.string())),
    ],
)
def test_typed(sheet_of, values, want):
    assert sheet_of(values).typed("x").equals(want)


@pytest.mark.parametrize("stray", ["4+", "1,234"])
def test_typed_says_why_a_column_stays_text(sheet_of, stray):
    sheet = sheet_of(["1", "2", stray, "3"])
    assert sheet.typed("x").to_pylist() == ["1", "2", stray, "3"]
    assert f"line 4, '{stray}'" in sheet.notes[0]


def test_parquet(tmp_path):
    eastern = timezone(timedelta(hours=-4))
    columns = {
        "whole": [1.0, math.nan],
        "single": pa.array([1.234, None], pa.float32()),
        "money": [Decimal("1.50"), Decimal("2.00")],
        "fips": pa.array([" 01", None]).dictionary_encode(),
        "flag": [True, False],
        "day": [date(2016, 5, 6), None],
        "midnight": pa.array([datetime(2016, 5, 6), None], pa.timestamp("ns")),
        "moment": [datetime(2016, 5, 6, 8, 30, 0, 5, eastern), None],
        "nothing": [None, None],
        "nested": [["a"], []],
        "__index_level_0__": [0, 1],
    }
    path = tmp_path / "t.parquet"
    pq.write_table(pa.table(columns), path, row_group_size=1)
    sheet = read_table(path)
    assert sheet.columns == list(columns)[:-2]
    assert len(sheet.notes) == 2
    assert sheet.where(1) == "t.parquet, row 2"
    assert sheet.text("whole") == ["1", None]
    assert sheet.typed("single").to_pylist() == [1.234, None]
    assert sheet.numbers("money").tolist() == [1.5, 2]
    assert sheet.typed("fips").to_pylist() == ["01", None]
    assert sheet.labels("flag") == ["true", "false"]
    assert sheet.dates("day") == sheet.dates("midnight") == ["2016-05-06", None]
    assert sheet.dates("moment") == ["2016-05-06T08:30:00-04:00", None]
    assert sheet.text("nothing") == [None, None]

    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(SociumError, match="cut short"):
        read_table(path)
    pq.write_table(pa.table(columns).slice(0, 0), path)
    with pytest.raises(SociumError, match="no rows"):
        read_table(path)
