import numpy as np
import pytest

from socium.behaviors.guessing import Guessing
from socium.errors import SociumError
from socium.study_state import checkpoints, editing, policies
from socium.study_state.tree import Tree
from socium.workflows.results import results
from socium.workflows.tracing import trace

from support.engine import steps_of
from support.studies import finish, run_branch, run_new, town, whole_panel

MODEL = {"kind": "llm", "model": "fake"}


def mix(*parts, **sections):
    return town(behavior={"kind": "mix", "parts": list(parts)}) | sections


def sources(version, step=0):
    return np.array(version.panel.rows(0, step)["source"].to_pylist())


def trained(home, spec, **settings):
    editing.create(home, "study", spec, "person")
    return policies.train_study(home, "study", "person", settings)


def test_a_share_is_exact_lasts_and_grows_by_adding_agents(home, server):
    few = run_new(home, mix({"share": 0.1, "behavior": MODEL}))
    many = run_new(home, mix({"share": 0.3, "behavior": MODEL}), "many")
    assert (sources(few) == "llm").sum() == 40 and (sources(many) == "llm").sum() == 120
    assert (sources(few) == sources(few, 5)).all() and set(
        sources(many)[sources(few) == "llm"]
    ) == {"llm"}
    assert whole_panel(run_branch(home, "study", 2)) == whole_panel(few)
    assert results(home, "study@v1").steadiness.decisions == 40 * 6
    shown = checkpoints.request(home, "study@v1").review.in_words()
    assert "10% of all agents (40), a language model decides" in shown and "the rest (360)" in shown
    assert (
        trace(home, "study", int((sources(few) == "llm").argmax()), 0).decisions[0].source == "llm"
    )
    with pytest.raises(SociumError, match="another behaviour decided"):
        trace(home, "study", int((sources(few) == "rule").argmax()), 0)


def test_a_filter_picks_by_persona_and_starting_state_and_the_rest_keep_the_rule(
    home, people, server
):
    population = {"pool": "people", "size": 400}
    version = run_new(
        home,
        mix({"where": {"job": "Farmer", "group": 1}, "behavior": MODEL}, population=population),
    )
    rows = version.panel.rows(0, 0)
    asked = (np.array(version.roster.table["job"].to_pylist()) == "Farmer") & (
        rows["group"].to_numpy() == 1
    )
    assert ((sources(version) == "llm") == asked).all()
    ruled = run_new(home, town(population=population), "ruled").panel.rows(0, 0)
    assert (
        rows["decision"].filter(~asked).to_pylist() == ruled["decision"].filter(~asked).to_pylist()
    )


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ([{"share": 0.6, "behavior": {"kind": "rule"}}] * 2, "parts.1 wants 240 agents"),
        ([{"behavior": {"kind": "rule"}}] * 2, "parts.1 has no agent"),
        ([{"share": 0.1, "behavior": MODEL}] * 2, "only one behaviour of kind llm"),
        ([{"behavior": {"kind": "lm"}}], "parts.0.behavior: kind: there is no 'lm'"),
        ([{"behavior": MODEL | {"persona": ["age"]}}], "parts.0.behavior.persona: agents have no"),
    ],
)
def test_a_bad_mix_is_refused_with_its_place(home, server, parts, message):
    with pytest.raises(SociumError, match=message):
        editing.create(home, "study", mix(*parts), "person")


def test_households_learn_schellings_rule_from_their_reward_alone(home):
    made = trained(home, town(run={"steps": 10}))
    version = finish(home, made.ref)
    assert made.rewards[-1] > made.rewards[0] + 0.2 and set(sources(version)) == {"learned"}
    assert version.panel.record(0, 9).metrics["content"] > 0.95
    random = steps_of(version.run.simulation, behavior=Guessing())[-1]
    assert random.metrics["content"] < 0.75
    assert whole_panel(run_branch(home, "study", 3)) == whole_panel(version)


@pytest.mark.parametrize(
    ("opponent", "discount", "defects"),
    [("cooperator", 0.9, True), ("tit_for_tat", 0, True), ("tit_for_tat", 0.9, False)],
)
@pytest.mark.slow
def test_learners_find_the_best_reply_in_the_prisoners_dilemma(home, opponent, discount, defects):
    # Against tit-for-tat, cooperating is best once the discount is above 2/3.
    learner = {
        "where": {"agent_id": 0},
        "behavior": {"kind": "learned", "discount": discount, "episodes": 30},
    }
    scenario = {"kind": "axelrod", "strategies": [opponent]}
    spec = mix(learner, population={"size": 8}, scenario=scenario, run={"steps": 20})
    state = finish(home, trained(home, spec).ref).run.after(0, 10)[0]
    assert (state["cooperated"][0] < 3.5) == defects


def test_a_policy_is_frozen_kept_by_edits_and_needed_before_approval(home):
    made = editing.create(
        home, "study", town(behavior={"kind": "learned", "episodes": 2}), "person"
    )
    assert "no policy yet" in made.notes[-1]
    with pytest.raises(SociumError, match="socium study train"):
        checkpoints.request(home, "study")
    first, again = (policies.train_study(home, "study@v1", "person", {}) for _ in range(2))
    assert first.ref == again.ref == "study@v2"

    def policy_after(changes):
        ref = editing.edit(home, "study@v2", "person", changes=changes).ref
        return Tree(home).open(ref)[1].manifest.assets.get("policy")

    assert (
        policy_after({"population.size": 900})
        == policy_after({"scenario.threshold": 0.5})
        is not None
    )
    assert (
        policy_after({"behavior.discount": 0.1}) is policy_after({"scenario.kind": "sir"}) is None
    )


def test_a_policy_for_other_actions_is_refused_at_the_edit(home):
    trained(home, town(scenario={"kind": "nasch"}), episodes=1)
    with pytest.raises(SociumError, match="Train it again"):
        editing.edit(home, "study", "person", changes={"scenario.top_speed": 3})
