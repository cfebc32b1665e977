import csv
import gzip
import tempfile
from datetime import date, timedelta
from pathlib import Path

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from socium.errors import SociumError
from socium.home.folder import Home
from socium.signals import moments
from socium.signals.bundle import DataSpec, freeze
from socium.signals.importing import import_file, import_sample
from socium.signals.store import RECORDS, SignalStore

from support.studies import SHARED, needs_shared

HEADER = "series,period,published_at,value\n"


def known(home, when, source="bls-2016", series="unemployment"):
    found = SignalStore(home).known(source, series, moments.as_of(when))
    return {reading.period: reading.value for reading in found.values}


def test_a_release_and_its_revision_appear_on_their_own_days(home):
    import_sample(home, "bls-2016")
    assert known(home, "2016-01-07") == {}
    assert "2016-09" not in known(home, "2016-10-06")
    assert known(home, "2016-10-07")["2016-09"] == known(home, "2017-01-05")["2016-09"] == 5.0
    assert known(home, "2017-01-06")["2016-09"] == 4.9


@pytest.mark.parametrize(
    ("published", "too_early", "in_time"),
    [
        ("2016-03-04", "2016-03-04T23:59:59", "2016-03-04"),
        ("2016-02", "2016-02-29", "2016-03-01T00:00"),
        ("2016-Q4", "2016-12-31", "2017-01-01"),
        ("2016-03-04T22:30-05:00", "2016-03-04", "2016-03-05T03:30Z"),
    ],
)
def test_a_vague_publication_date_counts_as_late(home, write, published, too_early, in_time):
    import_file(home, write("s.csv", f"{HEADER}x,2016-01,{published},1\n"), "s", "vintage")
    assert known(home, too_early, "s", "x") == {}
    assert known(home, in_time, "s", "x") == {"2016-01": 1}


@pytest.mark.parametrize("text", ["", "today", "2016-06", "06/01/2016", "2016-13-01"])
def test_an_unclear_as_of_is_an_error(text):
    with pytest.raises(SociumError, match="Write a day"):
        moments.as_of(text)


def test_importing_again_never_rewrites_what_was_known(home, write):
    first = write("a.csv", HEADER + "x,2016-01,2016-02-05,1\n")
    assert [import_file(home, first, "s", "vintage").added for _ in range(2)] == [1, 0]
    clash = write("b.csv", HEADER + "x,2016-02,2016-03-04,5\nx,2016-01,2016-02-05,2\n")
    with pytest.raises(SociumError, match="A revision needs its own published_at"):
        import_file(home, clash, "s", "vintage")
    assert known(home, "2020-01-01", "s", "x") == {"2016-01": 1}


def test_a_value_without_a_publication_date_is_refused(home, write):
    with pytest.raises(SociumError, match="line 3 has a value"):
        import_file(home, write("s.csv", HEADER + "x,2016,2017,1\nx,2017,,2\n"), "s", "vintage")


@settings(max_examples=40)
@given(
    st.dictionaries(
        st.tuples(st.integers(2000, 2003), st.integers(0, 9)), st.integers(0, 99), min_size=1
    ),
    st.integers(0, 9),
)
def test_a_read_gives_the_last_value_published_by_then_and_nothing_later(releases, today):
    def day(number):
        return str(date(2010, 1, 1) + timedelta(number))

    rows = [("x", str(p), moments.published(day(d)), float(v)) for (p, d), v in releases.items()]
    expected = {str(p): v for (p, d), v in sorted(releases.items()) if d <= today}
    with tempfile.TemporaryDirectory() as folder:
        home = Home(Path(folder))
        table = pa.table([list(part) for part in zip(*rows, strict=True)], schema=RECORDS)
        SignalStore(home).add("s", table, "vintage", "made up")
        assert known(home, day(today), "s", "x") == expected


def test_each_step_of_a_bundle_sees_only_what_was_out(home):
    import_sample(home, "bls-2016")
    signal = {"source": "bls-2016", "series": "unemployment", "label": "Jobless", "unit": "%"}
    bundle = freeze(home, DataSpec(start=date(2015, 12, 31), signals=[signal]), 60)
    assert bundle.at(0).in_words() == ["Today is 31 December 2015.", "Jobless: not yet published."]
    assert bundle.at(2).in_words() == [
        "Today is 29 February 2016.",
        "Jobless: 4.9% (January 2016).",
    ]
    assert bundle.at(59).day == date(2020, 11, 30)
    assert "not yet published" in bundle.warnings()[0]


@needs_shared
def test_the_sample_agrees_with_the_vintages_and_the_release_calendar(home):
    import_sample(home, "bls-2016")
    with gzip.open(SHARED / "us_macro/fred_md_vintages.csv.gz", "rt") as file:
        log = [
            r for r in csv.DictReader(file) if r["series"] == "UNRATE" and r["period"] >= "2015-12"
        ]
    calendar = (SHARED / "us_macro/employment_situation_release_dates.csv").read_text()
    releases = [
        r for r in csv.DictReader(calendar.splitlines()) if "2015-12" <= r["period"] < "2017"
    ]
    assert len(releases) == 13
    for release in releases:
        day = date.fromisoformat(release["release_date"])
        vintage = {r["period"]: float(r["value"]) for r in log if r["vintage"] <= f"{day:%Y-%m}"}
        assert known(home, day) == vintage
        assert release["period"] not in known(home, day - timedelta(1))
