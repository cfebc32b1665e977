"""Presets, on made-up files in the publishers' layouts and on real ones; and recoding."""

import json
import zipfile
from collections import Counter

import pandas as pd
import pyreadstat
import pytest

import socium
from socium.errors import SociumError
from socium.examples import data_file
from socium.population.pools import Pools
from socium.tables import parts, spool, tally

from support.people import voters
from support.studies import SHARED, needs_shared


def rows(home, *fields, pool="p"):
    return [tuple(row.values()) for row in Pools(home).open(pool).read(fields).to_pylist()]


def test_acs_pums_in_its_zip(home, pools, tmp_path):
    header = (
        "RT,SERIALNO,SPORDER,PUMA,ST,PWGTP,AGEP,SEX,RAC1P,HISP,SCHL,MAR,PINCP,FAGEP,FER,PWGTP1\n"
    )
    with zipfile.ZipFile(tmp_path / "csv_pus.zip", "w") as archive:
        archive.writestr(
            "psam_pusa.csv",
            header + "P,2019HU01,01,00100,01,79,34,2,1,02,21,1,5000,0,2,70\n"
            "P,2019HU01,02,00100,01,50,2,1,2,01,,5,,0,,70\n",
        )
        archive.writestr(
            "psam_pusb.csv", header + "P,2019HU02,01,01300,39,12,70,1,6,01,20,2,-90,0,,70\n"
        )
        archive.writestr("ACS2019_PUMS_README.pdf", "%PDF-")
    done = pools.import_file(tmp_path / "csv_pus.zip", "p", preset="acs-pums")
    assert rows(
        home, "source_id", "weight", "state", "age_group", "sex", "race", "education", "PUMA"
    ) == [
        ("2019HU01-01", 79, "Alabama", "30-44", "Female", "Hispanic", "College degree", "00100"),
        ("2019HU01-02", 50, "Alabama", None, "Male", "Black", None, "00100"),
        ("2019HU02-01", 12, "Ohio", "65+", "Male", "Asian", "No college degree", "01300"),
    ]
    assert "FER" in done.fields and not {"FAGEP", "PWGTP1"} & {*done.fields}
    with pytest.raises(SociumError, match="no column SERIALNO"):
        pools.import_file(tmp_path / "voters.csv", "p", preset="acs-pums")


def test_a_pew_wave_in_spss(home, pools, tmp_path):
    frame = pd.DataFrame(
        {
            "QKEY": [100197, 201801],
            "F_AGECAT": [2, 99],
            "F_GENDER": [2, 3],
            "F_RACETHNMOD": [5, 1],
            "F_EDUCCAT": [1, 3],
            "SATIS_W92": [99, 1],
            "WEIGHT_W92": [0.25, 1.5],
        }
    )
    labels = {"SATIS_W92": {1: "Satisfied", 2: "Dissatisfied", 99: "Refused"}}
    pyreadstat.write_sav(frame, tmp_path / "ATP W92.sav", variable_value_labels=labels)
    assert "Pew" in pools.import_file(tmp_path / "ATP W92.sav", "p", preset="pew").pool.licence
    assert rows(
        home, "source_id", "weight", "age_group", "sex", "race", "education", "SATIS_W92"
    ) == [
        ("100197", 0.25, "30-49", "Female", "Asian", "College degree", None),
        ("201801", 1.5, None, None, "White", "No college degree", "Satisfied"),
    ]


def test_nemotron_shards_are_labelled_synthetic(home, pools, tmp_path):
    shards = [tmp_path / f"train-{n}.parquet" for n in range(2)]
    for n, path in enumerate(shards):
        own = {
            "uuid": f"u{n}",
            "persona": "A made-up baker.",
            "age": 40,
            "state": "WI",
            "zipcode": "01001",
        }
        pd.DataFrame([own | {"education_level": ["graduate", "associates"][n]}]).to_parquet(path)
    pools.import_file(shards, "p", preset="nemotron")
    assert rows(home, "state", "education", "zipcode")[1] == (
        "Wisconsin",
        "No college degree",
        "01001",
    )
    assert pools.draw("p", 4)[1].synthetic == 4 and len(pools.search("p", "baker")) == 2


@needs_shared
@pytest.mark.parametrize(
    ("file", "options", "collected"),
    [
        ("ces/ces2018_all_items_1000", {"preset": "ces"}, "2018-12"),
        (
            "ces/ces2022",
            {"preset": "ces", "collected": "2022-12", "weight_column": "vvweight"},
            "2022-12",
        ),
        ("anes/anes2020", {"preset": "anes", "columns": ["V201151"]}, "2021-01"),
        ("gss/gss_1972_2024", {"preset": "gss"}, "2024-12"),
    ],
)
@pytest.mark.slow
def test_real_surveys_rake_to_the_built_in_margins(home, file, options, collected):
    pools = socium.Pools(home.path)
    done = pools.import_file(
        SHARED / f"{file}.csv.gz", "p", codebook=SHARED / f"{file}.codebook.json", **options
    )
    report = pools.rake(
        "p", {"file": "us-adults", "margins": [["age_group"], ["sex"], ["education"]]}
    )[1]
    assert done.pool.collected == collected and done.pool.weighted
    assert max(abs(row.pool - row.target) for row in report.fit.rows) < 0.14  # The codes are right.
    if options["preset"] == "anes":
        assert pools.describe("p", ["V201151"]).fields[0].range == [0, 100]


@needs_shared
@pytest.mark.slow
def test_every_table_of_the_shared_data_imports(home):
    pools = socium.Pools(home.path)
    endings = (".csv", ".csv.gz", ".xlsx", ".sav")
    files = sorted(path for path in SHARED.rglob("*") if path.name.endswith(endings))
    for number, path in enumerate(files):
        books = [*path.parent.glob(path.name.partition(".")[0] + ".*.json")]
        done = pools.import_file(path, f"p{number}", codebook=books[0] if books else None)
        if ".csv" in path.name and "qualtrics" not in path.name:
            assert done.pool.rows == len(pd.read_csv(path, usecols=[0], dtype=str)), path
    assert len(files) > 30


@needs_shared
def test_state_codes_agree_with_another_list():
    ours, theirs = (
        pd.read_csv(data_file("us-states.csv")),
        pd.read_csv(SHARED / "us_elections/states.csv"),
    )
    assert set(zip(theirs.fips, theirs.state, theirs.name, strict=True)) < set(
        ours.itertuples(index=False, name=None)
    )


def test_missing_codes_partial_labels_and_stripped_zeros(home, pools, write):
    ages = "".join(f"{n},{age},{n % 2 + 1},1001\n" for n, age in enumerate(range(20, 40), 3))
    book = {
        "age": {"values": {"99": "99. Refused", "89": "89 or older"}},
        "sex": {"1": "Male", "2": "Female"},
    }
    text = "n,age,sex,ZIP\n0,99,-9,99501\n1,89,1.0,\n-1,-1,1,601\n" + ages
    done = pools.import_file(
        write("p.csv", text),
        "p",
        id_column="n",
        missing=["negative"],
        codebook=write("c.json", json.dumps(book)),
    )
    assert rows(home, "source_id", "age", "sex", "ZIP")[:3] == [
        ("0", None, None, "99501"),
        ("1", 89, "Male", None),
        ("-1", None, "Male", "00601"),
    ]
    assert "got back their leading zeros: ZIP" in " ".join(done.notes)


def test_a_pool_read_in_many_parts_is_the_same_and_a_late_fault_leaves_it_whole(
    home, pools, write, monkeypatch
):
    monkeypatch.setattr(parts, "PART_CELLS", 1)
    monkeypatch.setattr(spool, "HELD_BYTES", 0)
    monkeypatch.setattr(tally, "MOST_EACH", 100)
    options, fields = (
        {"id_column": "id", "weight_column": "w"},
        ["source_id", "weight", "state", "age"],
    )
    pools.import_file(write("p.csv", voters()), "p", **options)
    for last, message in (
        ("v3,1", "line 2002 repeats the id 'v3' of p.csv, line 5"),
        ("z,heavy", "line 2002, column 'w'"),
    ):
        with pytest.raises(SociumError, match=message):
            pools.import_file(
                write("p.csv", voters() + last + ",Ohio,Male,20,18-29,Left\n"), "p", **options
            )
    assert rows(home, *fields) == rows(home, *fields, pool="voters")


def test_an_error_while_writing_leaves_the_old_version_and_no_file(home, pools, monkeypatch):
    monkeypatch.setattr(parts, "PART_CELLS", 1)
    pool, files = Pools(home).open("voters"), set(home.path.rglob("*.lance"))

    def compute(start, part):
        if start:
            raise SociumError("Not now.")
        return {}

    with pytest.raises(SociumError, match=r"^Not now\.$"):
        Pools(home).extend(pool, [], compute)
    assert pools.all()[0] == pool.info and set(home.path.rglob("*.lance")) == files


def test_recoding_bands_merges_and_keeps_the_original(home, pools):
    pools.recode("voters", "band", of="age", bands=[18, 30, 45, 65])
    assert all(a == b for a, b in rows(home, "band", "age_group", pool="voters"))
    done = pools.recode("voters", "state", levels={"Midwest": ["ohio", "IOWA"]})
    assert set(rows(home, "state", "state_original", pool="voters")) == {
        ("Midwest", "Ohio"),
        ("Midwest", "Iowa"),
        ("Utah", "Utah"),
    }
    assert (
        done.pool.version == 3
        and "Midwest is ohio or IOWA" in pools.describe("voters", ["state"]).fields[0].method
    )
    assert "so that old is missing" in pools.recode("voters", "old", of="age", bands=[65]).notes[0]
    with pytest.raises(SociumError, match=r"no level 'Lft'\. Did you mean 'Left'"):
        pools.recode("voters", "party", levels={"L": ["Lft"]})
    with pytest.raises(SociumError, match="holds no numbers"):
        pools.recode("voters", "party", bands=[1])


def test_codes_become_states_and_births_ages(home, pools, write):
    pools.import_file(write("p.csv", "st,born\n39,1990\n1,2000\n99,\n"), "p")
    pools.recode("p", "state", of="st", states=True)
    pools.recode("p", "age", of="born", subtract_from=2020)
    assert rows(home, "state", "age") == [("Ohio", 30), ("Alabama", 20), (None, None)]


def test_quotes_sql_and_markup_stay_text(home, pools, write):
    name, levels = "x'); DROP TABLE p; --`", ['O\'Brien "Jr"', "1=1 OR <b>x</b>", "%_\\"]
    frame = pd.DataFrame({name: levels * 2, "id": [f"'; -- {n}" for n in range(6)]})
    pools.import_file(write("p.csv", frame.to_csv(index=False)), "p", id_column="id")
    pools.recode("p", "`b`", of=name, levels={"' OR ''='": levels[:2]})
    targets = write("t.csv", pd.DataFrame({name: levels, "count": [1, 2, 3]}).to_csv(index=False))
    agents = pools.draw("p", 6, targets=targets, where={"`b`": "' OR ''='"})[0]
    assert Counter(agents[name].to_pylist()) == {levels[0]: 2, levels[1]: 4}
    assert len(pools.search("p", where={name: levels[2]})) == 2
    with pytest.raises(SociumError, match="has no level"):
        pools.search("p", where={name: "' OR 1=1 --"})


def test_a_preset_turns_no_missing_mark_into_an_answer(home, pools, write):
    text = "year,id,age,degree,race,hispanic\n2022,1,NA,NA,NA,NA\n"
    text += "2022,2,89 or older,3,1,12\n2022,3,20,0,1,1\n"
    pools.import_file(write("p.csv", text), "p", preset="gss", inferred=["degree"])
    assert rows(home, "age_group", "education", "race") == [
        (None, None, None),
        ("65+", "College degree", "Hispanic"),
        ("18-29", "No college degree", "White"),
    ]
    pools.recode("p", "copy", of="degree")
    assert pools.describe("p", ["copy"]).fields[0].source == "model-inferred"
