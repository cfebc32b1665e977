"""Targets as census offices lay them out, with made-up figures, all meaning the same."""

import pytest

import socium
from socium.errors import SociumError
from socium.population.levels import span
from socium.population.sources import open_sources
from socium.population.spec import Weighting
from socium.schema import parse

from support.studies import SHARED, needs_shared

BY_SEX = {("Ohio", "Male"): 10, ("Ohio", "Female"): 20, ("Iowa", "Male"): 3, ("Iowa", "Female"): 4}
BY_AGE = {("Male", "18-29"): 3, ("Male", "65+"): 4, ("Female", "18-29"): 11, ("Female", "65+"): 7}


@pytest.fixture
def read(home, pools, write):
    def read(text, **options):
        file = {"file": str(write("t.csv", text)), **options}
        return open_sources(home, parse(Weighting, {"pool": "voters", "targets": file})).targets

    return read


@pytest.mark.parametrize(
    "text",
    [
        "state,Male,Female\nOhio,10,20\nIowa,3,4\n",
        "state,Count,Male,Male %,Female\nOhio,30,10,33,20\nIowa,7,3,43,4\n",
        "state,sex,count\nOhio,Male,10\nOhio,Female,20\nIowa,Male,3\nIowa,Female,4\nTotal,,37\n",
        "Table 1. Adults\n\nArea,Total,Male,Female\nUnited States,37,13,24\n.Ohio,30,10,20\n"
        ".Iowa,7,3,4\n\nSource: made up\n",
        "Area;MALE;female;Margin of error\nOH;10,0;20,0;1\nIA;3,0;4,0;1\nTotal;13,0;24,0;1\n",
        "Sex,Ohio!!Estimate,Ohio!!Margin of Error,Iowa!!Estimate,Iowa!!Margin of Error\n"
        "Total:,30,*****,7,±2\n  Male,10,±1,3,±1\n  Female,20,±1,4,±1\n",
        "GEO_ID,NAME,B_001E,B_002E,B_002M,B_003E\n"
        "Geography,Geographic Area Name,Estimate!!Total:,Estimate!!Total:!!Male:,"
        "Margin of Error!!Total:!!Male:,Estimate!!Total:!!Female:\n"
        "0400000US39,Ohio,30,10,1,20\n0400000US19,Iowa,7,3,1,4\n",
        "state,Total,Male,Female\nOhio,30,(D),20\nIowa,7,3,-666666666\n",
        "state,Total,Male,Female\nOhio,30,10,x\nIowa,7,(S),(S)\nTotal,37,13,24\n",
        "fips,sex,count\n39,Male,10\n39,Female,20\n39,Total,30\n19,Male,3\n19,Female,:\n"
        "19,Total,7\n",
        "state,variable,level,target\nOhio,sex,Male,10\nOhio,sex,Female,20\nIowa,sex,Male,3\n"
        "Iowa,sex,Female,<5\nIowa,sex,Total,7\n",
    ],
)
def test_a_table_of_states_by_sex(read, text):
    [margin] = read(text).margins
    assert margin.summed_to(["state", "sex"]).cells == BY_SEX


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("sex,18-29,65+\nMale,3,4\nFemale,11,7\n", {}),
        (
            "sex,Under 18 years,18 and 19 years,20 to 29 years,65 years and over\nMale,9,1,2,4\n"
            "Female,9,11,-,7\n",
            {"skip": ["under 18"]},
        ),
        (
            "Label,Estimate\nTotal:,25\nMale:,7\n18 to 29 years,3\n65 years and over,4\n"
            "Female:,18\n18 to 29 years,11\n65 years and over,7\n",
            {},
        ),
        ("Area,Male,,Female,\n,18-29,65+,18-29,65+\nEverywhere,3,4,11,7\n", {}),
        (
            "Alter;männlich;weiblich\n18 bis unter 30 Jahre;3;11\n65 und mehr;4;7\n"
            "Insgesamt;7;18\n",
            {"levels": {"sex": {"Male": ["männlich"], "Female": ["weiblich"]}}},
        ),
        (
            "s,a,year,OBS_VALUE\nMale,Y18-29,1,1\nMale,Y18-29,2,2\nMale,Y_GE65,1,4\n"
            "Female,Y18-29,1,11\nFemale,Y_GE65,1,7\n",
            {"fields": {"year": None}},
        ),
    ],
)
def test_a_table_of_sex_by_age(read, text, options):
    [margin] = read(text, **options).margins
    assert margin.summed_to(["sex", "age_group"]).cells == BY_AGE


def test_several_variables_in_one_column_are_margins_of_their_own(read):
    found = read("Group,Ohio,Iowa\nSEX,,\nMale,10,3\nFemale,20,4\nPARTY,,\nLeft,12,2\nRight,18,5\n")
    assert [margin.fields for margin in found.margins] == [("state", "sex"), ("state", "party")]
    assert found.margins[0].cells == BY_SEX


def test_suppressed_cells_share_their_total_as_the_pool_does(read, pools):
    found = read("state,Total,Male,Female\nOhio,30,(D),(D)\n")
    pool = {r.level: r.pool for r in pools.draw("voters", 1, where={"state": "Ohio"})[1].fit.rows}
    assert found.margins[0].cells["Ohio", "Male"] == pytest.approx(30 * pool["Male"])
    assert (
        read("state,Male,Female\nOhio,(D),5\n", suppressed=2).margins[0].cells["Ohio", "Male"] == 2
    )


def test_a_row_as_large_as_all_others_is_their_total_and_a_wrong_total_is_named(read):
    found = read("state,count\nFreedonia,100\nOhio,50\nIowa,30\nUtah,20\n")
    assert len(found.margins[0].cells) == 3 and "took Freedonia as totals" in found.notes[0]
    assert (
        "is 50, but its parts by sex add up to 30"
        in read("state,Total,Male,Female\nOhio,50,10,20\n").notes[1]
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("state,Male,Female\nOhio,(D),5\n", r"suppresses \(state Ohio, sex Male\)"),
        ("state,Male,Female\nOhio,,5\nIowa,1,1\n", "line 2 has an empty cell"),
        ("state,Male,Female\nOhio,1,5\nOhio,1,5\n", "line 3 repeats state Ohio"),
        ("state,2019,2020\nOhio,1,5\n", "count: 2019"),
        ("sex,18 to 24,21 to 29,65+\nMale,1,2,3\n", "overlap"),
        ("kind,sex,count\na,Male,1\nb,Male,2\n", "no field 'kind'.*null to sum over it"),
        ("state,count\nOhio,60\nOH,60\nIowa,2\n", "'Ohio' and 'OH' both mean Ohio"),
        ("state,Male,Female\nTotal,999,999\nOhio,(D),50\nIowa,20,10\n", "no total that holds it"),
        ("state,Total,Male,Female\nOhio,100,<5,<5\n", "as under 5, but it would get"),
        ("state,Male 18-29,Male pets\nOhio,1,2\n", "'Male pets' name no levels"),
    ],
)
def test_what_cannot_be_settled_is_named(read, text, message):
    with pytest.raises(SociumError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        (
            "age,count\n18 to 39,5\n40 and over,5\n",
            "pool recode voters age_group --of age --bands 18,40",
        ),
        (
            "party,count\nLeftist,5\nRight,5\n",
            "Only the pool has 'Left', and only the targets have 'Leftist'",
        ),
        ("state,Male,Female,Diverse\nOhio,1,1,1\n", "'Diverse', and the pool has no such level"),
    ],
)
def test_levels_that_do_not_match_bring_a_suggestion(pools, write, text, advice):
    with pytest.raises(SociumError, match=advice):
        pools.rake("voters", write("t.csv", text))


def test_bands_are_read_in_several_languages():
    assert {
        span(x)
        for x in (
            "18-24",
            "18 to 24 years",
            "Aged 18 to 24",
            "18 bis unter 25 Jahre",
            "18-24岁",
            "Y18-24",
        )
    } == {(18, 25)}
    assert span("$10,000 to $19,999") == (10_000, 20_000) and span("2-year") is None


@needs_shared
def test_the_census_bureaus_own_workbook(home):
    (pools := socium.Pools(home.path)).import_sample("ces2016")
    table = {
        "file": SHARED / "us_census/cps2024_voting_by_state_table4a.xlsx",
        "count": "Total population",
    }
    weights, report = pools.rake("ces2016", table)
    assert weights["weight"].to_numpy().sum() == pytest.approx(260_363, abs=5)
    assert {r.level: r.achieved for r in report.fit.rows}["Alabama"] == pytest.approx(
        3931 / 260_363, rel=1e-4
    )


def test_a_suppressed_cell_uses_its_own_variables_total_and_counts_what_is_skipped(read):
    text = "variable,level,target\nparty,Left,80\nparty,Total,80\n"
    text += "sex,Male,(D)\nsex,Female,60\nsex,Total,100\n"
    with pytest.raises(SociumError, match="sex total 100, and those for party total 80"):
        read(text)
    [margin] = read("sex,Total,Under 18,18-29,65+\nMale,120,20,(D),70\n", skip=["Under 18"]).margins
    assert margin.cells == {("Male", "18-29"): 30, ("Male", "65+"): 70}


def test_variables_can_be_listed_within_each_state_and_a_long_column_summed_over(read):
    rows = (f"{s},{x},5\n" for s in ("Ohio", "Iowa") for x in ("Male", "Female", "Left", "Right"))
    found = read("state,group,count\n" + "".join(rows))
    assert [margin.fields for margin in found.margins] == [("state", "sex"), ("state", "party")]
    text = "county,variable,level,target\nA,sex,Male,1\nB,sex,Male,2\n"
    assert read(text, fields={"county": None}).margins[0].cells == {("Male",): 3}


def test_ages_and_codes_are_not_taken_for_incomes_nor_a_large_group_for_a_total(pools, write):
    rows = "Ohio,18-29,Under $500,a\nIowa,65+,$500+,b\nIowa,65+,$500+,c\n"
    pools.import_file(write("p.csv", "state,age,income,kind\n" + rows), "p")
    report = pools.rake("p", write("t.csv", "fips,Band,count\n39,18 to 29 years,1\n19,65+,2\n"))[1]
    assert {row.variable for row in report.fit.rows} == {"state", "age"}
    with pytest.raises(SociumError, match="'d', and the pool has no such level"):
        pools.rake("p", write("t.csv", "kind,count\nd,6\na,1\nb,2\nc,3\n"))


def test_with_no_pool_only_columns_of_labels_become_fields(pools, write):
    def fields(text, **options):
        return pools.draw(None, 5, targets={"file": write("t.csv", text), **options})[
            0
        ].column_names[4:]

    assert fields("state,variable,level,target,note\nOhio,sex,Male,1,x\n") == ["state", "sex"]
    assert fields("sex,count,percent\nMale,3,60\nFemale,2,40\n") == ["sex"]
    assert fields("province,2023,2024\nA,1,2\nB,3,4\n", count="2023") == ["province"]
