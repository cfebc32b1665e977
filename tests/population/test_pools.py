import csv
import gzip
import json
from collections import Counter

import pytest

from socium import examples
from socium.errors import SociumError
from socium.population.describing import describe
from socium.population.importing import import_file
from socium.population.pools import Pools
from socium.population.samples import import_sample

from support.studies import SHARED, needs_shared


def test_a_pool_gives_back_what_was_imported(home, write):
    text = "ID,Wt,zip,sex,a.b `c`,bio,weight\nx,2,01001,1,1.5,likes tea,70\ny,0.5,99501,9,,,82\n"
    codebook = {"sex": {"question": "Sex", "values": {"2": "Female", "1": "Male"}}}
    done = import_file(
        home,
        write("p.csv", text),
        "p",
        id_column="id",
        weight_column="wt",
        text_columns=["bio"],
        codebook=write("c.json", json.dumps(codebook)),
    )
    pool = Pools(home).open("p")
    assert pool.take([1, 0, 1]).to_pydict() == {
        "source_id": ["y", "x", "y"],
        "zip": ["99501", "01001", "99501"],
        "sex": ["9", "Male", "9"],
        "a.b `c`": [None, 1.5, None],
        "bio": [None, "likes tea", None],
        "weight_": [82, 70, 82],
    }
    assert pool.weights().tolist() == [2, 0.5]
    fields = {field.name: field for field in describe(pool).fields}
    assert fields["sex"].counts == {"Female": 0, "Male": 1, "9": 1}
    assert (fields["bio"].kind, fields["a.b `c`"].missing) == ("text", 1)
    assert "without a label" in " ".join(done.notes) and "'weight_'" in " ".join(done.notes)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,w\na,1\na,1\n", "line 3 repeats the id 'a'"),
        ("id,w\na,1\n,1\n", "line 3 has no id"),
        ("id,w\na,1\nb,-1\n", "line 3: w is negative"),
        ("id,w\na,0\n", "nobody could be drawn"),
    ],
)
def test_a_failed_import_leaves_the_old_pool(home, write, people, text, message):
    with pytest.raises(SociumError, match=message):
        import_file(home, write("bad.csv", text), "people", id_column="id", weight_column="w")
    assert Pools(home).open("people").info == people.pool


def test_importing_again_makes_a_version_with_its_own_schema(home, write, people):
    import_file(home, write("new.csv", "city,size\nRome,1\nOslo,2\n"), "people")
    pool = Pools(home).open("people")
    assert (pool.info.version, pool.info.rows) == (2, 2)
    assert pool.read(["city"]).to_pydict() == {"city": ["Rome", "Oslo"]}


def test_a_name_cannot_leave_the_home(home, write):
    with pytest.raises(SociumError, match="cannot name a pool"):
        import_file(home, write("p.csv", "a,b\n1,2\n"), "../outside")


@needs_shared
def test_sample_labels_agree_with_another_copy_of_the_survey(home):
    import_sample(home, "ces2016")
    ours = Pools(home).open("ces2016").read(["sex", "education", "age", "vote"]).to_pylist()
    with gzip.open(SHARED / "ces" / "ces2016.csv.gz", "rt") as file:
        theirs = list(csv.DictReader(file))
    votes = {"1": "Donald Trump", "0": "Hillary Clinton or another candidate", "": None}
    assert len(ours) == 64_600
    assert ours == [
        {
            "sex": {"1": "Male", "2": "Female"}[row["gender"]],
            "education": "College degree" if int(row["educ"]) >= 5 else "No college degree",
            "age": 2016 - int(row["birthyr"]),
            "vote": votes[row["votetrump"][:1]],
        }
        for row in theirs
    ]


@needs_shared
def test_built_in_margins_are_the_census_tables_sums():
    def rows(path):
        return list(csv.DictReader(path.read_text().splitlines()))

    states = {int(row["fips"]): row["name"] for row in rows(SHARED / "us_elections/states.csv")}
    sums = Counter()
    for row in rows(SHARED / "us_census/acs2020_poststrat.csv"):
        degree = row["educ_bin"] in ("College degree", "Postgraduate")
        education = "College degree" if degree else "No college degree"
        for level in (row["age_bin"], row["gender_bin"], row["race_bin"], education):
            sums[states[int(row["fips"])], level] += int(row["count"])
    ours = rows(examples.data_file("us-adults.csv"))
    assert {(row["state"], row["level"]): int(row["target"]) for row in ours} == sums
