"""Files as people save them read like clean ones, or are refused with the line and the fix."""

import csv
import gzip
import io
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from socium.errors import SociumError
from socium.tables import limits
from socium.tables.reading import read_table

DATA = Path(__file__).parents[3] / "shared" / "data"
HEADER = "variable,level,target\n"
ROWS = "sex,Femme mariée,0.52\nsex,Male,0.48\nage,65+,1\n"
CLEAN = HEADER + ROWS


def read(folder, content, expected=()):
    path = folder / "t.csv"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_table(path, expected=expected)


# Each entry: the file, and a word from the note that it must give, if any.
SAME = {
    "clean": (CLEAN, None),
    "bom": (CLEAN.encode("utf-8-sig"), None),
    "utf-16": (CLEAN.replace(",", "\t").encode("utf-16"), None),
    "utf-16 without bom": (CLEAN.encode("utf-16-be"), None),
    "cp1252": (CLEAN.encode("cp1252"), "Windows-1252"),
    "gzip": (gzip.compress(CLEAN.encode()), None),
    "crlf": (CLEAN.replace("\n", "\r\n"), None),
    "cr": (CLEAN.replace("\n", "\r"), None),
    "decomposed": (CLEAN.replace("é", "e\u0301"), None),
    "pipes": (CLEAN.replace(",", "|"), None),
    "sep line": ("sep=^\n" + CLEAN.replace(",", "^"), None),
    "european": (CLEAN.replace(",", ";").replace(".", ","), "decimal commas"),
    "spaces": (CLEAN.replace(",", "\u00a0, ").replace("Male", '"Male" '), None),
    "blank rows": ("\n" + CLEAN.replace("\n", "\n\n  \n,,\n"), None),
    "empty columns": (CLEAN.replace("\n", ",,\n"), None),
    "trailing separator": (HEADER + ROWS.replace("\n", ",\n"), None),
    "title": ("Targets\n" + CLEAN, "'Targets'"),
    "padded title": ("Targets,,\n,,\n" + CLEAN, "'Targets'"),
    "title with commas": ("Targets, adults, by sex and age, final\n\n" + CLEAN, "line 3"),
    "title as wide as the table": ("Targets, adults, final\n\n" + CLEAN, "line 3"),
    "details": ("Source,ACS\nYear,2020\n" + CLEAN, "line 3"),
    "comment": ("# one, two, three\n" + CLEAN, "line 2"),
    "inner comments": (HEADER + "# a\n# b,,\n" + ROWS, "lines 2, 3"),
    "groups": ("What,,How much\n" + CLEAN, "line 2"),
    "units": (HEADER + ",,(share)\n" + ROWS, "units"),
    "footer": (CLEAN + "\nSource: ACS, 2020,\nAll shares are rounded.,,\n", "footer"),
    "total": (CLEAN + "Total,,2\n", "totals"),
    "joined": (CLEAN.replace("age", "\ufeff" + HEADER + "age"), "repeat"),
    "index": (
        "," + HEADER + "".join(f"{i},{r}\n" for i, r in enumerate(ROWS.splitlines())),
        "rows",
    ),
}


@pytest.mark.parametrize("expected", [(), ("variable", "level", "target", "count")])
@pytest.mark.parametrize("form", SAME)
def test_reads_like_the_clean_file(tmp_path, form, expected):
    content, note = SAME[form]
    sheet = read(tmp_path, content, expected)
    assert sheet.columns == ["variable", "level", "target"]
    assert sheet.text("level") == ["Femme mariée", "Male", "65+"]
    assert sheet.numbers("target").tolist() == [0.52, 0.48, 1]
    assert note in " ".join(sheet.notes) if note else not sheet.notes


REFUSED = {
    "empty": (" \n\n", "is empty"),
    "header only": (HEADER, "no rows"),
    "no header": ("1,2\n3,4\n", "line 1.*names the columns"),
    "same name": ("age,sex,Age\n1,f,2\n", "line 1: columns 1 and 3"),
    "long row": (CLEAN + "age,1,000,5\n", "line 5 has 4 cells.*quotes"),
    "long rows": ("name,city\nAnn,Paris,France\nBob,Rome,Italy\n", "line 2 has 3 cells"),
    "bare decimal commas": ("weight\n1,5\n2,5\n", "line 2 has 2 cells"),
    "short row": (HEADER + "sex,0.5\n" + ROWS, "line 2 has 2 cells"),
    "cut short": (CLEAN + "ag", "line 5 has 1 cell .*cut short"),
    "open quote": (CLEAN.replace("Male", '"Male'), "line 3.*not closed"),
    "two open quotes": (CLEAN.replace("sex,", 'sex,"'), "line 2.*not closed"),
    "open quote at the end": (CLEAN + 'age,x,"1', "line 5.*not closed"),
    "long cell": ("a,b\n1," + "x" * 200_000, "line 2.*limit"),
    "cut gzip": (gzip.compress(CLEAN.encode())[:-9], "cut short"),
    "cut utf-16": (CLEAN.encode("utf-16")[:-1], "cut short"),
    "gbk": ("id,sex\n1,男\n".encode("gbk"), "line 2.*UTF-8"),
    "cyrillic": ("id,city\n1,Москва\n".encode("cp1251"), "line 2.*UTF-8"),
    "mixed encodings": (CLEAN.encode() + ROWS.encode("cp1252"), "line 5.*UTF-8"),
    "excel": (b"PK\x03\x04\x14\x00[Content_Types].xml", "Excel.*cut short"),
    "spss": (b"$FL2@(#) SPSS", "SPSS.*cannot be read"),
    "stata": (b"<stata_dta><header>", "Stata.*cannot be read"),
    "json": ('{\n"a": [1]\n}', "line 1.*no whole JSON record"),
    "html": ("<!DOCTYPE html>", "web page"),
    "binary": (bytes(range(200, -1, -1)), "binary.*CSV, Parquet"),
    "wide": (",".join(f"c{i}" for i in range(10_001)) + "\n", "10,000 columns"),
}


@pytest.mark.parametrize("form", REFUSED)
def test_refuses(tmp_path, form):
    content, message = REFUSED[form]
    with pytest.raises(SociumError, match=f"t.csv.*{message}"):
        read(tmp_path, content)


@pytest.mark.parametrize(
    "last", ["Total,2016-05,3", "Exported goods,,3", "Consumer price index,,", "#2,2016-05,3"]
)
def test_keeps_a_last_row_that_may_be_data(tmp_path, last):
    assert len(read(tmp_path, f"series,period,value\ngdp,2016-04,1\n{last}\n")) == 2


def test_finds_the_header_of_narrow_and_text_tables(tmp_path):
    details = "Series,UNRATE\nUnit,Percent\n\ndate,value\n2016-01,4.9\n2016-02,5\n"
    assert read(tmp_path, details).columns == ["date", "value"]
    assert read(tmp_path, "name,city\nAnn,Rome\n\nBob,Oslo\n").text("name") == ["Ann", "Bob"]
    assert read(tmp_path, "name\nAnn\nBob\n").text("name") == ["Ann", "Bob"]
    assert read(tmp_path, "a,,c\nx,y,z\nu,v,w\n").columns == ["a", "column_2", "c"]
    assert read(tmp_path, "#,name\n1,Ann\n2,Bob\n").columns == ["#", "name"]


def test_skips_the_extra_header_rows_of_qualtrics(tmp_path):
    ids = '"{""ImportId"":""Q1""}","{""ImportId"":""Q2""}"'
    sheet = read(tmp_path, f'Q1,Q2\n"Your age?\n",Your town?\n{ids}\n34,Rome\n')
    assert sheet.numbers("Q1").tolist() == [34]


def test_where_is_the_line_in_the_file(tmp_path):
    sheet = read(tmp_path, 'sep=,\r\nTitle\r\nid,bio\r\n1,"two\r\nlines"\r\n\r\n2,x\r\n')
    assert sheet.text("bio") == ["two\nlines", "x"]
    assert [sheet.where(0), sheet.where(1)] == ["t.csv, line 4", "t.csv, line 7"]


def test_finds_columns(tmp_path):
    sheet = read(tmp_path, " Published At ,q1_1,q11\nx,y,z\n")
    assert sheet.find("published_at") == "Published At"
    assert sheet.find("Q11") == "q11"
    assert sheet.find("value") is None
    with pytest.raises(SociumError, match="Did you mean 'Published At'"):
        sheet.column("publishd at")
    with pytest.raises(SociumError, match="several columns"):
        sheet.find("q-11")


def test_bad_paths(tmp_path):
    (tmp_path / "people.csv").touch()
    with pytest.raises(SociumError, match="is a folder"):
        read_table(tmp_path)
    with pytest.raises(SociumError, match=r"no file.*Did you mean 'people\.csv'"):
        read_table(tmp_path / "peple.csv")
    with pytest.raises(SociumError, match="no file"):
        read_table(tmp_path / "nowhere" / "people.csv")


@pytest.mark.parametrize("limit", ["bytes", "line", "rows", "cells"])
def test_limits(tmp_path, monkeypatch, limit):
    if limit == "line":
        monkeypatch.setattr(limits, "MAX_LINE", 10)
    else:
        monkeypatch.setattr(limits, "HELD", replace(limits.HELD, **{limit: 10}))
    with pytest.raises(SociumError, match="limit"):
        read(tmp_path, gzip.compress((HEADER + ROWS * 100).encode()))


@settings(derandomize=True, database=None, deadline=None, max_examples=150)
@given(
    rows=st.lists(
        st.tuples(
            st.text("ab é中,;|\t\n\"'#1.", max_size=12),
            st.floats(allow_nan=False, allow_infinity=False),
            st.dates().filter(lambda day: 1000 <= day.year < 3000),
        ),
        min_size=1,
        max_size=8,
    ),
    separator=st.sampled_from(",;\t|"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    ending=st.sampled_from(["\n", "\r\n"]),
)
def test_round_trip(tmp_path_factory, rows, separator, encoding, ending):
    rows = [*rows, ("last", 0.5, rows[0][2])]  # 0.5 settles the decimal mark
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator=ending)
    writer.writerows([("name", "value", "day"), *rows])
    sheet = read(tmp_path_factory.getbasetemp(), text.getvalue().encode(encoding))
    assert sheet.text("name") == [row[0].strip() or None for row in rows]
    assert sheet.numbers("value").tolist() == [row[1] for row in rows]
    assert sheet.dates("day") == [row[2].isoformat() for row in rows]


@pytest.mark.skipif(not DATA.is_dir(), reason="shared/data is not beside the checkout")
def test_real_files():
    ces = read_table(DATA / "ces" / "ces2016.csv.gz")
    assert (len(ces), len(ces.columns), ces.notes) == (64_600, 36, [])
    assert ces.typed("birthyr")[:2].to_pylist() == [1969, 1994]
    assert read_table(DATA / "us_census" / "acs2020_poststrat.csv").typed("fips")[0].as_py() == "01"
    assert read_table(DATA / "us_macro" / "latest" / "GASREGW.csv").numbers("value")[0] == 1.191
    qualtrics = read_table(DATA / "format_samples" / "qualtrics_redistribution_responses.csv")
    assert (len(qualtrics), len(qualtrics.notes)) == (1198, 1)
    assert qualtrics.dates("StartDate")[0] == "2025-06-27T12:03:00"
