"""Surveying the agents of another study."""

import pytest

from socium.errors import SociumError
from socium.study_state import editing
from socium.study_state.tree import Tree
from socium.workflows.audit import verify

from support.custom import study
from support.studies import asking, digests, run_new

QUESTION = {"id": "glad", "text": "Glad?", "options": ["Yes", "No"]}
MOVING = {
    "agents": {"town": {"options": ["North", "South"], "start": "South"}, "alive": True},
    "updates": [{"set": {"town": "North if chance(0.3) else town", "alive": "chance(0.9)"}}],
    "measures": {"north": "town == North"},
}


def follow_up(**population):
    return asking(QUESTION, persona=["simulated_town"]) | {"population": population}


@pytest.fixture
def world(home, people, server):
    return run_new(
        home,
        study(MOVING, steps=3, replicates=2, population={"pool": "people", "size": 400}),
        "world",
    )


def test_they_are_asked_as_they_stood_and_the_study_is_untouched(home, server, world):
    before = digests(world)
    survey = run_new(home, follow_up(of="world", step=1, replicate=1))
    living = [row for row in world.panel.rows(1, 1).to_pylist() if row["alive"]]
    asked, founders = survey.roster.table.to_pylist(), world.roster.table.to_pylist()
    assert [(a["former_id"], a["simulated_town"]) for a in asked] == [
        (r["agent_id"], r["town"]) for r in living
    ]
    assert all(own["town"] == founders[own["former_id"]]["town"] for own in asked)
    assert (survey.spec.population.of, survey.draw.size) == ("world@v1", len(living))
    assert any("Simulated town: North." in prompt for prompt in server.prompts)
    assert "came out of that simulation" in survey.draw.notes[-1]
    assert (
        digests(world) == before
        and len(Tree(home).nodes("world")) == 1
        and verify(home, None).passed
    )


def test_by_default_it_is_the_last_step_and_a_size_is_a_sample(home, world):
    made = editing.create(home, "study", follow_up(of="world", size=50), "person")
    version = Tree(home).open(made.ref)[1]
    assert (version.spec.population.step, len(version.roster)) == (2, 50)
    assert version.roster.table["former_id"].to_numpy().max() > 300
    editing.edit(home, "study", "person", changes={"population.size": None, "population.step": 0})
    assert len(Tree(home).open("study")[1].roster) == sum(
        world.panel.rows(0, 0)["alive"].to_pylist()
    )


@pytest.mark.parametrize(
    ("population", "said"),
    [
        ({"of": "world", "step": 3}, "it has steps 0 to 2"),
        ({"of": "world", "replicate": 2}, "replicates 0 to 1"),
        ({"of": "world", "size": 400}, "leave it out for all of them"),
        ({"of": "world", "pool": "people"}, "so it takes no pool"),
        ({"size": 5, "step": 1}, "belong to `of`"),
    ],
)
def test_agents_that_are_not_there_are_refused(home, world, population, said):
    with pytest.raises(SociumError, match=said):
        editing.create(home, "study", follow_up(**population), "person")
