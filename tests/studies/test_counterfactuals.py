import shutil
from contextlib import closing

import numpy as np
import pytest

from socium.errors import SociumError
from socium.llm.models import add_model
from socium.population.importing import import_file
from socium.scenarios.abm.schelling import Schelling
from socium.study_state import checkpoints, editing, runs
from socium.workflows.results import compare, results

from support.mind import lean
from support.studies import finish, made_up_people, poll, run_branch, run_new, town, whole_panel
from support.vllm import MODEL, FakeVllm

pytestmark = pytest.mark.usefixtures("people", "server")
NEWS = {"broadcast": "The fair is free.", "to": {"job": "Farmer", "age": {"min": 40}}}


def test_calls_grow_with_situations_and_match_the_checkpoint(home, server):
    run_new(home, poll())
    assert len(server.prompts) == len(set(server.prompts)) == 6 * 2 * 4
    shown = checkpoints.request(home, "study").review
    assert shown.estimate.requests == 48
    assert (
        shown.estimate.low.calls == runs.status(home, "study").usage.calls == 48 + server.canaries
    )
    assert shown.page("behavior").parts[-1].quoted in server.prompts


def test_rotating_options_cancels_a_taste_for_the_first_letter(home, server):
    server.jitter = 0
    trace = run_new(home, poll()).panel.traces(0, 0)["fair"]
    for situation in trace.situations:
        assert situation.chances[0] == pytest.approx(lean(situation.prompt))
        assert situation.order_gap == pytest.approx(0.2)


@pytest.mark.parametrize(
    ("ordered", "orders"), [(True, {"xyz", "zyx"}), (False, {"xyz", "yzx", "zxy"})]
)
def test_scales_are_reversed_and_other_options_rotated(home, server, ordered, orders):
    question = {"id": "q", "text": "Which?", "options": ["x", "y", "z"], "ordered": ordered}
    run_new(home, poll(scenario={"kind": "survey", "questions": [question]}))
    listed = {
        "".join(line[3] for line in p.splitlines() if line[1:3] == ". ") for p in server.prompts
    }
    assert listed == orders


def test_a_branch_that_changes_nothing_is_identical_despite_jitter_and_no_cache(home, server):
    parent = run_new(home, poll(run={"steps": 4, "replicates": 2}))
    shutil.rmtree(home.path / "cache")
    calls = len(server.prompts)
    for at in (0, 2):
        assert whole_panel(run_branch(home, "study@v1", at)) == whole_panel(parent)
    assert len(server.prompts) == calls

    # The jitter is real: a separate study, asking afresh, comes out differently.
    shutil.rmtree(home.path / "cache", ignore_errors=True)
    other = run_new(home, poll(run={"steps": 4, "replicates": 2}), "other")
    assert whole_panel(other) != whole_panel(parent)


def test_a_broadcast_touches_only_its_audience_and_only_from_the_fork(home, server):
    parent = run_new(home, poll())
    shutil.rmtree(home.path / "cache")
    server.prompts.clear()
    branch = run_branch(home, "study", 2, **NEWS)

    assert all("The fair is free." in prompt for prompt in server.prompts)
    assert not any("June" in prompt or "July" in prompt for prompt in server.prompts)
    status = runs.status(home, "study@v2")
    calls = {step: usage.calls for step, usage in status.usage_by_step.items()}
    assert (calls, status.requests_expected) == ({2: 1 + 6, 3: 6}, 12)

    agents = parent.roster.table.to_pydict()
    heard = np.tile((np.array(agents["job"]) == "Farmer") & (np.array(agents["age"]) >= 40), 4)
    after_fork = np.repeat(np.arange(4) >= 2, 3000)
    changed = np.array(whole_panel(parent)["fair"]) != np.array(whole_panel(branch)["fair"])
    assert changed[heard & after_fork].any()
    assert not changed[~(heard & after_fork)].any()


def test_the_paired_effect_recovers_the_models_true_reaction(home, server):
    server.jitter = 0
    run_new(home, poll())
    run_branch(home, "study", 2, **NEWS)
    found = compare(home, "study@v1", "study@v2")
    last = {e.group: e for e in found.effects if e.measure == "fair: Yes"}
    groups = {group.name: group for group in found.groups}
    assert found.exact and groups["not reached"].identical and not groups["reached"].identical
    # One 95% interval misses once in twenty, so allow 1.5 times its reach: three standard errors.
    reach = last["reached"].high - last["reached"].value
    assert reach < 0.05 and last["reached"].value == pytest.approx(0.3, abs=1.5 * reach)
    assert last["everyone"].value == pytest.approx(
        last["reached"].value * groups["reached"].agents / 3000
    )
    assert last["everyone"].value == pytest.approx(last["everyone"].b - last["everyone"].a)
    assert all(effect.value == 0 for effect in found.effects if effect.step < 2)


def test_sibling_branches_share_their_random_audience_and_their_answers(home):
    run_new(home, poll())
    first = run_branch(home, "study@v1", 1, broadcast="News.", share=0.3)
    shutil.rmtree(home.path / "cache")
    second = run_branch(home, "study@v1", 1, broadcast="News.", share=0.3, until=3)
    assert whole_panel(first) == whole_panel(second)
    assert compare(home, "study@v1", "study@v2").groups[1].agents == pytest.approx(900, abs=80)


def test_a_message_is_forgotten_after_the_memory_span(home):
    parent = run_new(home, poll(behavior={"kind": "llm", "model": "fake", "memory": 1}))
    branch = run_branch(home, "study", 1, broadcast="News.")
    same = [branch.panel.record(0, s).digest == parent.panel.record(0, s).digest for s in range(4)]
    assert same == [True, False, False, True]


def test_another_study_is_answered_from_the_cache(home, server):
    first = run_new(home, poll())
    assert whole_panel(run_new(home, poll(), "again")) == whole_panel(first)
    usage = runs.status(home, "again").usage
    assert (usage.calls, usage.cache_hits, len(server.prompts)) == (1, 48, 48)


@pytest.mark.parametrize(("sign", "value"), [("root", "made-up/fine-tuned"), ("favourite", "K")])
def test_other_weights_behind_the_same_name_cannot_enter_a_branch(home, server, sign, value):
    run_new(home, poll())
    setattr(server, sign, value)
    with pytest.raises(SociumError, match="would spoil the comparison"):
        run_branch(home, "study", 2, **NEWS)
    run_new(home, poll(), "afresh")
    usage = runs.status(home, "afresh").usage
    assert (usage.calls, usage.cache_hits) == (1 + 48, 0)


def test_a_repointed_alias_needs_a_new_version(home, server):
    editing.create(home, "study", poll(), "person")
    add_model(home, "fake", backend="vllm", model="another", url=server.url)
    with pytest.raises(SociumError, match="now means another"):
        finish(home, "study")
    edited = editing.edit(home, "study", "person", changes={"behavior.model": "fake"})
    assert [change.path for change in edited.changes] == ["model"]


def test_a_changed_scenario_cannot_pass_for_an_effect(home, monkeypatch):
    parent = run_new(home, town())
    monkeypatch.setattr(Schelling, "revision", 2)
    assert whole_panel(run_branch(home, "study@v1", 2)) == whole_panel(parent)
    monkeypatch.setattr(Schelling, "apply", lambda self, state, actions, draws: state)
    with pytest.raises(SociumError, match="fresh control run"):
        run_branch(home, "study@v1", 1)


def test_a_model_that_knows_the_people_scores_beside_the_lookup_baseline(home, server):
    server.jitter = 0  # It then states the very chances that the made-up people answered by.
    version = run_new(home, poll())
    [score] = results(home, "study").realism
    agents = version.roster.table.to_pydict()
    said = np.array(agents["said"]) == "Yes"
    stated = np.where(np.array(agents["town"]) == "North", 0.5, 0.2)
    assert score.errors["model"].value == pytest.approx(((stated - said) ** 2).mean())
    assert score.shares[0].real.value == pytest.approx(said.mean())
    assert score.shares[0].model.value == pytest.approx(
        version.panel.record(0, 3).metrics["fair: Yes"]
    )
    assert score.model_minus["overall shares"].high < 0
    assert abs(score.model_minus["same persona"].value) < 0.01
    assert (score.agents, score.people) == (3000, 600)


def test_a_model_that_ignores_the_letters_is_flagged(home, server):
    server.coverage = 0.2
    run_new(home, poll())
    assert "only 20% of its probability" in " ".join(results(home, "study").warnings)


def test_versions_with_other_agents_are_compared_without_an_interval(home):
    run_new(home, poll())
    finish(home, editing.edit(home, "study", "person", changes={"population.size": 500}).ref)
    found = compare(home, "study@v1", "study@v2")
    assert not found.exact and "cannot be paired" in found.interval
    assert all(e.low is None and e.value == pytest.approx(e.b - e.a) for e in found.effects)


def test_a_broadcast_that_names_an_option_is_flagged(home):
    question = {"id": "q", "text": "Where?", "options": ["Harbour", "Saint Anne square"]}
    editing.create(
        home, "study", poll(scenario={"kind": "survey", "questions": [question]}), "person"
    )
    for text, flagged in (
        ("The Harbour is lovely.", True),
        ("Anne is back.", True),
        ("It will rain.", False),
    ):
        ref = editing.branch(home, "study@v1", 1, {"broadcast": text}, "person").ref
        assert ("echo" in checkpoints.request(home, ref).review.in_words()) == flagged


@pytest.mark.parametrize(("weights", "calls"), [("spring", 0), (None, 48)])
def test_two_servers_share_answers_only_if_the_person_names_their_weights(
    home, server, weights, calls
):
    add_model(home, "fake", backend="vllm", model=MODEL, url=server.url, weights=weights)
    run_new(home, poll())
    with closing(FakeVllm()) as other:
        add_model(home, "other", backend="vllm", model=MODEL, url=other.url, weights=weights)
        finish(home, editing.edit(home, "study", "person", changes={"behavior.model": "other"}).ref)
        assert len(other.prompts) == calls


def test_realism_is_scored_before_any_intervention_and_on_the_options_offered(home, write):
    text = made_up_people() + "extra,North,Farmer,40,Did not say\n"
    import_file(home, write("more.csv", text), "people", id_column="id")
    run_new(home, poll(interventions=[{"at": 2, "broadcast": "News."}]))
    [score] = results(home, "study").realism
    assert (score.step, score.people) == (1, 600)


def test_too_few_people_get_no_interval_and_no_change_is_not_certainty(home, server):
    server.jitter = 0
    question = {"id": "q", "text": "Which?", "options": ["x", "y"]}  # News moves only a Yes.
    run_new(home, poll(scenario={"kind": "survey", "questions": [question]}))
    run_branch(home, "study@v1", 1, broadcast="News.", to={"age": 40})
    run_branch(home, "study@v1", 1, broadcast="News.", to={"job": "Farmer"})
    few, many = ({e.group: e for e in compare(home, "study@v1", v).effects} for v in ("v2", "v3"))
    assert few["reached"].low is None
    assert many["reached"].low < many["reached"].value == 0 < many["reached"].high < 0.02
    assert many["not reached"].low == many["not reached"].high == 0
