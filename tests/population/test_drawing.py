from collections import Counter

import pytest

from socium.errors import SociumError
from socium.population.drawing import draw
from socium.population.importing import import_file
from socium.population.samples import import_sample
from socium.population.spec import PopulationSpec, Weighting
from socium.population.weighting import rake_pool

HEADER = "variable,level,target\n"
TOWNS = "town,North,600\ntown,South,300\ntown,West,100\n"
JOBS = "job,Farmer,250\njob,Teacher,750\n"
# Nobody in the West is a teacher.
SPARSE = "town,job,w\nEast,Farmer,1\nEast,Farmer,3\nEast,Teacher,1\nWest,Farmer,1\n"
BY_TOWN = (
    "town,variable,level,target\n"
    "East,job,Farmer,40\nEast,job,Teacher,30\nWest,job,Farmer,20\nWest,job,Teacher,10\n"
)


@pytest.fixture
def drawn(home, write):
    def drawn(targets=None, pool="people", size=1000, **options):
        path = str(write("targets.csv", targets)) if targets else None
        roster, report = draw(home, PopulationSpec(pool=pool, size=size, targets=path, **options))
        return roster.table.to_pydict(), report

    return drawn


@pytest.fixture
def sparse(home, write):
    import_file(home, write("sparse.csv", SPARSE), "sparse", weight_column="w")


def test_a_draw_meets_its_margins_and_reports_them(people, drawn):
    agents, report = drawn(HEADER + TOWNS + JOBS)
    assert Counter(agents["town"]) == {"North": 600, "South": 300, "West": 100}
    assert Counter(agents["job"])["Farmer"] == pytest.approx(250, abs=3)
    assert sum(agents["weight"]) == pytest.approx(1000)
    for row in report.fit.rows:
        assert row.achieved == pytest.approx(agents[row.variable].count(row.level) / 1000)
    copies = Counter(agents["source_id"])
    assert (report.source_people, report.most_copies) == (len(copies), max(copies.values()))


def test_the_seed_alone_decides_who_is_drawn(people, drawn):
    assert drawn(size=100)[0] == drawn(size=100)[0] != drawn(size=100, seed=2)[0]
    assert len(set(drawn(size=600)[0]["source_id"])) == 600


def test_where_narrows_the_population_after_raking(people, drawn):
    agents, report = drawn(HEADER + TOWNS + JOBS, size=900, where={"town": {"not": "West"}})
    assert Counter(agents["town"]) == {"North": 600, "South": 300}
    assert report.fit.worst_gap < 0.003


def test_spelling_in_targets_does_not_matter(people, drawn):
    assert drawn((HEADER + TOWNS + JOBS).upper())[0] == drawn(HEADER + TOWNS + JOBS)[0]


def test_a_column_of_remarks_is_ignored_but_a_misspelt_group_is_not(people, sparse, drawn):
    agents, report = drawn((HEADER + TOWNS).replace("\n", ",remark\n"))
    assert agents == drawn(HEADER + TOWNS)[0] and "ignored: remark" in " ".join(report.notes)
    with pytest.raises(SociumError, match="no field 'twon'"):
        drawn(BY_TOWN.replace("town", "twon"), "sparse")


def test_a_joint_table_is_met_cell_by_cell(people, drawn):
    joint = "town,job,count\nNorth,Farmer,5\nNorth,Teacher,1\nSouth,Farmer,1\nWest,Teacher,3\n"
    agents, report = drawn(joint)
    assert Counter(zip(agents["town"], agents["job"], strict=True)) == {
        ("North", "Farmer"): 500,
        ("North", "Teacher"): 100,
        ("South", "Farmer"): 100,
        ("West", "Teacher"): 300,
    }
    assert "People left out" in report.notes[0]


@pytest.mark.parametrize(
    ("targets", "message"),
    [
        (TOWNS + "job,Farmer,1\njob,Teacher,1\n", "job total 2, and those for town total 1,000"),
        (TOWNS + "town,Moon,5\n", "'Moon', and the pool has no such level"),
        (TOWNS.replace("West", "Wset"), "town is 'West'.*only the targets have 'Wset'"),
        (TOWNS.replace("town", "twon"), "no field 'twon'. Did you mean 'town'"),
        (TOWNS + "town,North,1\n", "line 5 repeats town North"),
        (TOWNS.replace("100", "-100"), "line 4 has an empty cell or a negative"),
    ],
)
def test_targets_that_cannot_be_met_are_named(people, drawn, targets, message):
    with pytest.raises(SociumError, match=message):
        drawn(HEADER + targets)


def test_unequal_totals_are_rescaled_on_request(people, drawn):
    agents, report = drawn(HEADER + TOWNS + "job,Farmer,1\njob,Teacher,3\n", rescale=True)
    assert agents == drawn(HEADER + TOWNS + JOBS)[0]
    assert "rescaled" in report.notes[0]


def test_margins_that_contradict_each_other_are_refused(sparse, drawn):
    with pytest.raises(SociumError, match="No weights meet all the targets"):
        drawn(HEADER + "town,East,10\ntown,West,90\njob,Farmer,10\njob,Teacher,90\n", "sparse")


def test_an_uncovered_cell_is_refused_unless_a_rule_is_declared(sparse, drawn):
    with pytest.raises(SociumError, match=r"nobody of these kinds: \(town West, job Teacher\)"):
        drawn(BY_TOWN, "sparse")


def test_dropping_keeps_group_totals_and_design_weights_and_shows_the_gap(home, write, sparse):
    weights, report = rake_pool(
        home, Weighting(pool="sparse", targets=str(write("t.csv", BY_TOWN)), uncovered="drop")
    )
    assert weights["weight"].to_pylist() == pytest.approx([10, 30, 30, 30])
    assert [(gap.cell, gap.share) for gap in report.gaps] == [("town West, job Teacher", 0.1)]
    assert report.fit.worst_gap == pytest.approx(0.1)


def test_synthesized_people_fill_the_cell_and_are_labelled(sparse, drawn):
    agents, report = drawn(BY_TOWN, "sparse", size=100, uncovered="synthesize")
    rows = Counter(
        zip(*(agents[c] for c in ("town", "job", "source_id", "synthetic")), strict=True)
    )
    assert rows["West", "Teacher", "3", True] == report.synthetic == 10
    assert rows["East", "Teacher", "3", False] == 30


def test_real_respondents_rake_to_the_census(home):
    import_sample(home, "ces2016")
    spec = PopulationSpec(pool="ces2016", size=20_000, targets="us-adults", uncovered="synthesize")
    roster, report = draw(home, spec)
    assert [gap.cell for gap in report.gaps] == [
        "state Montana, race Asian",
        "state South Dakota, race Black",
        "state Vermont, race Asian",
        "state Wyoming, race Black",
    ]
    assert max(abs(row.achieved - row.target) for row in report.fit.rows) < 0.003
    assert roster.weights.sum() == pytest.approx(253.3e6, rel=1e-3)


def test_choosing_a_group_ignores_the_others_gaps_and_shows_its_own(sparse, drawn):
    agents, report = drawn(BY_TOWN, "sparse", size=70, where={"town": "East"})
    assert Counter(agents["job"]) == {"Farmer": 40, "Teacher": 30} and not report.gaps
    report = drawn(BY_TOWN, "sparse", uncovered="drop", where={"town": "West"})[1]
    assert report.fit.worst_gap == pytest.approx(1 / 3)
    where = {"town": "West", "job": "Teacher"}
    assert all(drawn(BY_TOWN, "sparse", uncovered="synthesize", where=where)[0]["synthetic"])
