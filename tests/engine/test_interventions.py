import numpy as np
import pytest

from socium.errors import SociumError
from socium.signals.importing import import_sample
from socium.study_state import checkpoints, editing
from socium.workflows.results import compare

from support.studies import poll, run_branch, run_new, town, whole_panel

JOBS = {"source": "bls-2016", "series": "unemployment", "periods": 3}


def rumour(**sections):
    return town(scenario={"kind": "sir", "spreaders": 4}) | sections


def status(version, step):
    return np.array(version.panel.rows(0, step)["status"].to_pylist())


def test_an_operation_acts_on_those_whose_state_matches_when_it_begins(home):
    parent = run_new(home, rumour())
    branch = run_branch(home, "study", 2, do="immunise", to={"status": "susceptible"}, count=100)
    reached = branch.run.audience(0, 0)
    assert len(reached) == 100 and set(status(parent, 1)[reached]) == {"susceptible"}
    assert set(status(branch, 2)[reached]) == set(status(branch, 5)[reached]) == {"recovered"}
    groups = {g.label: g.agents for g in compare(home, "study@v1", "study@v2").groups}
    assert groups == {"All agents": 400, "Acted on": 100, "Not acted on": 300}
    fresh = run_new(
        home, rumour(interventions=[branch.spec.interventions[0].model_dump()]), "fresh"
    )
    assert whole_panel(fresh) == whole_panel(branch)


@pytest.mark.parametrize(("until", "gifts"), [(None, [1, 1, 1, 1]), (2, [1, 2, 3, 3])])
def test_an_operation_fires_from_step_0_once_or_at_every_step_of_its_period(home, until, gifts):
    spec = town(scenario={"kind": "sugarscape", "metabolism": 1}, run={"steps": 4})
    parent = run_new(home, spec)
    branch = run_branch(home, "study", 0, do="grant", args={"sugar": 7}, until=until)
    gained = [
        branch.panel.record(0, s).metrics["wealth"] - parent.panel.record(0, s).metrics["wealth"]
        for s in range(4)
    ]
    assert gained == pytest.approx(7 * np.array(gifts))


def test_agents_die_and_newcomers_get_new_ids_and_a_founders_persona(home, people, server):
    spec = town(
        population={"pool": "people", "size": 12},
        scenario={"kind": "sugarscape", "metabolism": 30},
        behavior={"kind": "llm", "model": "fake", "persona": ["town"], "orders": 1},
        interventions=[{"at": 0, "until": 1, "do": "immigrate"}],
    )
    version, gone = run_new(home, spec), set()
    assert version.panel.rows(0, 0)["agent_id"].to_pylist() == list(range(24))
    for step in range(6):
        rows = version.panel.rows(0, step).to_pylist()
        ids = [row["agent_id"] for row in rows]
        assert len(set(ids)) == len(ids) and not gone & set(ids)
        assert all(row["alive"] == (row["wealth"] > 0) for row in rows)
        gone |= {row["agent_id"] for row in rows if not row["alive"]}
    assert len(gone) > 12
    trace, towns = version.panel.traces(0, 1)["go"], version.roster.table["town"].to_pylist()
    assert trace.ids.max() >= 24
    for agent, situation in zip(trace.ids, trace.of_agent, strict=True):
        assert f"Town: {towns[agent % 12]}" in trace.situations[situation].prompt


def test_a_run_goes_on_after_everyone_has_died(home):
    change = {"at": 1, "do": "grant", "args": {"sugar": -1000}}
    version = run_new(home, town(scenario={"kind": "sugarscape"}, interventions=[change]))
    assert [version.panel.rows(0, step).num_rows for step in (1, 2, 5)] == [400, 0, 0]
    assert version.panel.record(0, 5).metrics["survivors"] == 0
    assert whole_panel(run_branch(home, "study", 4)) == whole_panel(version)


def test_a_message_is_private_and_reaches_only_its_audience(home, people, server):
    run_new(home, poll())
    branch = run_branch(
        home, "study", 1, message="Your $rent is due.", to={"job": "Farmer"}, count=5
    )
    trace = branch.panel.traces(0, 2)["fair"]
    told = ["You are told in private: Your $rent is due." in s.prompt for s in trace.situations]
    assert trace.ids[np.array(told)[trace.of_agent]].tolist() == sorted(branch.run.audience(0, 0))
    assert "(5 agents)" in checkpoints.request(home, "study").review.in_words()


def test_a_replaced_signal_holds_for_its_period_and_leaves_older_figures(home, people, server):
    import_sample(home, "bls-2016")
    parent = run_new(home, poll(data={"start": "2016-07-01", "signals": [JOBS]}))
    branch = run_branch(home, "study", 1, signals={"unemployment": 12.5}, until=2)
    prompts = [
        [v.panel.traces(0, s)["fair"].situations[0].prompt for s in range(4)]
        for v in (parent, branch)
    ]
    assert [prompt.count("12.5") for prompt in prompts[1]] == [0, 1, 2, 0]
    assert "(May 2016), 12.5 (June 2016)" in prompts[1][1] and prompts[1][3] == prompts[0][3]
    assert branch.run.simulation.scenario_at(1).signals == {"unemployment": 12.5}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"do": "immunize"}, "Did you mean 'immunise'"),
        ({"do": "seed", "args": {"many": 1}}, "unknown key 'many'"),
        ({"args": {"many": 1}, "set": {"beta": 0}}, "args belong to an operation"),
        ({"do": "seed", "share": 0.5, "count": 3}, "either share or count"),
        ({"do": "seed", "to": {"status": "infected"}}, "no level 'infected'"),
        ({"do": "seed", "to": {"staus": "spreading"}}, "Did you mean 'status'"),
        ({"do": "seed", "to": {"agent_id": 999}}, "reaches no agent"),
        ({"signals": {"jobs": 1}}, "no signal 'jobs'"),
        ({"set": {"network": {"degree": 2}}}, "not a parameter that can be set"),
        ({"set": {"beta": 0}, "count": 2}, "is for all"),
    ],
)
def test_a_bad_intervention_is_refused_with_its_cause(home, change, message):
    editing.create(home, "study", rumour(), "person")
    with pytest.raises(SociumError, match=message):
        editing.branch(home, "study", 1, change, "person")
