import re

import numpy as np
import pytest

from socium.home.folder import Home
from socium.population.importing import import_file
from socium.population.restricting import restrict_pool
from socium.reports.views import views_of
from socium.scenarios.interview.scenario import InDepth
from socium.workflows import examples
from socium.workflows.archives.packing import pack
from socium.workflows.archives.unpacking import unpack
from socium.workflows.post_table import post_parts
from socium.workflows.withdrawing.withdrawal import withdraw

from support.looking import HOSTILE, is_drawable, looked_at, view_of
from support.restricted import CELL, import_members, of_members, secrets_in
from support.studies import asking, run_new, town

MODEL = {"kind": "llm", "model": "fake", "persona": ["town", "job"]}


def interview(size, pool="people"):
    script = [{"id": "work", "text": "What do you do?", "follow_ups": 0}]
    return {
        "population": {"pool": pool, "size": size, "replace": False},
        "scenario": {"kind": "interview", "script": script},
        "behavior": MODEL,
        "run": {"steps": 1},
    }


def platform(**sections):
    scenario = {"kind": "media", "topic": "a fair", "core": {"count": 8}}
    people = {"pool": "people", "size": 30, "replace": False}
    return {"population": people, "scenario": scenario, "run": {"steps": 5}} | sections


@pytest.fixture
def voters(home, write):
    """Ohio has 60 people, Texas 36 and Utah 4."""
    states = ["OH"] * 60 + ["Texas"] * 36 + ["UT"] * 4
    rows = [
        f"p{n},{state},{['North', 'South'][n % 2]},Farmer,Yes" for n, state in enumerate(states)
    ]
    file = write("voters.csv", "\n".join(["id,home_state,town,job,said", *rows]))
    import_file(home, file, "people", id_column="id")
    return {"pool": "people", "size": 100, "replace": False}


def test_toplines_and_crosstabs_are_the_panels_own_shares(home, people, server):
    question = {"id": "fair", "text": HOSTILE, "options": ["Yes", HOSTILE]}
    version = run_new(home, asking(question, size=400))
    said = np.array(version.panel.rows(0, 0)["fair"].to_pylist()) == "Yes"
    north = np.array(version.roster.field("town").to_pylist()) == "North"
    assert [view.name for view in views_of(home, "study")] == ["toplines", "crosstabs"]
    page, still = looked_at(view_of(home, "toplines"))
    assert still.tables[0].rows[0][:3] == [HOSTILE, "Yes", f"{said.mean():.1%}"]
    assert float(page.all("rect")[1]["width"]) == pytest.approx(420 * said.mean(), abs=0.01)
    assert HOSTILE in page.text and is_drawable(still.figures[0].svg)
    page, still = looked_at(view_of(home, "crosstabs"))
    rows = {row[0]: row for row in still.tables[0].rows}
    assert rows["North"][2].startswith(f"{said[north].mean():.1%} (")
    assert "Teacher" in page.text


@pytest.mark.parametrize("interacts", [False, True])
def test_a_state_map_marks_thin_states_and_hides_them_once_restricted(
    home, voters, server, interacts
):
    version = run_new(home, (town() if interacts else asking()) | {"population": voters})
    page, still = looked_at(view_of(home, "states"))
    rows = {row[0]: row for row in still.tables[0].rows}
    assert {name: row[2] for name, row in rows.items()} == {
        "Ohio": "60",
        "Texas": "36",
        "Utah": "4",
    }
    assert (rows["Ohio"][4] == "no interval") == interacts
    assert still.figures[0].svg.count("stroke-dasharray") == 1
    if not interacts:
        said = np.array(version.panel.rows(0, 0)["fair"].to_pylist()) == "Yes"
        ohio = np.isin(version.roster.field("home_state").to_pylist(), ["OH", "Ohio"])
        assert rows["Ohio"][3] == f"{said[ohio].mean():.1%}"
    restrict_pool(home, "people", 10)
    page, still = looked_at(view_of(home, "states"))
    assert [row[0] for row in still.tables[0].rows] == ["Ohio"]
    assert "Utah" not in page.text and "Texas" not in page.text


def test_a_field_of_other_states_gets_no_map(home, write):
    rows = [f"{['Bayern', 'Hessen'][n % 2]},{n % 16 + 1}" for n in range(40)]
    import_file(home, write("people.csv", "\n".join(["state,state_code", *rows])), "people")
    run_new(home, town(population={"pool": "people", "size": 40}))
    assert [view.name for view in views_of(home, "study")] == ["world"]


def test_a_restricted_pool_shows_no_small_group_and_no_single_agent(home, write, server):
    import_members(home, write)
    members = {"pool": "members", "size": 240, "replace": False}
    specs = {"poll": of_members(), "talks": interview(20, "members")}
    specs |= {"town": town(population=members), "media": platform(population=members)}
    for name, spec in specs.items():
        run_new(home, spec, name)
    assert secrets_in("".join(view.html() for view in views_of(home, "poll")))
    assert "<svg" in view_of(home, "world", "town").html()
    restrict_pool(home, "members", CELL)
    for name in specs:
        for view in views_of(home, name):
            shown = view.html() + view.still().model_dump_json()
            assert not secrets_in(shown)
            assert ("no single agent is shown" in shown) == (name != "poll")
            assert ("<svg" in shown) == (name == "poll")


def test_only_the_interviews_that_are_shown_are_put_together(home, people, server, monkeypatch):
    server.says = lambda prompt, seed: HOSTILE
    run_new(home, interview(12))
    counts, sittings = [], InDepth.sittings
    monkeypatch.setattr(
        InDepth, "sittings", lambda *given: counts.append(len(own := sittings(*given))) or own
    )
    page, still = looked_at(view_of(home, "transcripts"))
    assert counts == [8, 8] and page.text.count(HOSTILE) == 8
    assert still.tables[0].rows == [["Interviewer", "What do you do?"], ["Agent", HOSTILE]]
    assert "A random 8 of 12 interviews" in page.text


def test_a_feed_leads_with_the_posts_that_the_table_says_drew_most(home, people, server):
    server.says = lambda prompt, seed: None if "\nA. " in prompt else HOSTILE
    version = run_new(home, platform(behavior=MODEL | {"orders": 1}))
    posts = [row for row in next(post_parts(version)).to_pylist() if row["parent"] is None]
    posts.sort(key=lambda row: (-row["likes"] - row["reposts"] - row["replies"], row["id"]))
    page, still = looked_at(view_of(home, "feed"))
    assert [(row[0], row[4]) for row in still.tables[0].rows] == [
        (f"Agent {row['author']}", str(row["likes"])) for row in posts if row["kind"] == "post"
    ][:10]
    assert HOSTILE in page.text


def test_someone_who_withdraws_leaves_every_view(home, people, server):
    version = run_new(home, interview(4), "talks")
    run_new(home, town(population=interview(4)["population"]), "town")
    before = view_of(home, "world", "town").html()
    assert (home.path / "cache" / "figures").exists()
    [row] = version.roster.table.slice(2, 1).to_pylist()
    withdraw(home, "people", [row["source_id"]])
    assert not (home.path / "cache" / "figures").exists()
    shown = view_of(home, "transcripts", "talks").html()
    assert {*re.findall(r"Agent (\d)", shown)} == {"0", "1", "3"} and "(withdrawn)" not in shown
    after = view_of(home, "world", "town").html()
    counts = [re.findall(r"<strong>(\d)</strong>", own)[:2] for own in (before, after)]
    assert [sum(map(int, own)) for own in counts] == [4, 3]


def test_a_public_archive_shows_what_needs_no_persona_and_says_why_not_the_rest(
    home, people, server, tmp_path
):
    run_new(home, asking(size=100))
    other = Home(tmp_path / "other")
    unpack(other, pack(home, "study", public=True).path, "person", None)
    assert view_of(other, "toplines").still() == view_of(home, "toplines").still()
    assert "a public archive leaves out" in view_of(other, "crosstabs").html()


def test_groups_sum_to_their_parents_and_to_the_runs_own_views(home):
    spec = examples.example("groups").study | {"run": {"steps": 4, "replicates": 2}}
    version = run_new(home, spec | {"validation": None})
    _, still = looked_at(view_of(home, "groups"))
    views = [float(row[3].replace(",", "")) for row in still.tables[0].rows]
    stored = sum(step["views"] for r in range(2) for step in version.panel.series(r, 4)) / 2
    assert views[0] == pytest.approx(views[1] + views[2], abs=1)
    assert sum(views[::3]) == pytest.approx(stored, abs=4)


@pytest.mark.slow
def test_an_election_is_mapped_beside_the_real_result(home):
    spec = examples.example("election:no-model").study
    examples.install_samples(home, examples.read_spec(spec))
    run_new(home, spec)
    page, still = looked_at(view_of(home, "election"))
    assert "Real, 2020: Democrat 306, Republican 232" in page.text
    assert "GA: D+0.2, 16 of the electors" in page.text
    assert all(is_drawable(figure.svg) for figure in still.figures)
