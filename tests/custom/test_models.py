"""How a model's parts fit together in a step, and what is said of its mistakes."""

import re

import numpy as np
import pytest

from socium.engine.state import subgroup
from socium.errors import SociumError

from support.custom import modelled
from support.engine import roster, series, steps_of

PEOPLE = roster(6, age=[20, 30, None, 50, 60, 70], town=["North"] * 3 + ["South"] * 3)
ASK = {"question": "Well?"}


def last(model, people=PEOPLE, steps=1, interventions=()):
    return steps_of(modelled(model, people, steps, interventions))[-1]


def test_updates_run_in_order_and_each_sets_its_values_together():
    model = {
        "agents": {"b": "a + 1", "a": 1, "now": 0, "seen": 0, "earlier": 0},
        "formulas": {"double": "2 * a"},
        "observes": {"noticed": "2 * a"},
        "updates": [
            {"set": {"a": "b + 0 * double", "b": "a"}},
            {"set": {"now": "double", "seen": "noticed", "earlier": "before(double)"}},
        ],
    }
    assert {n: v[0] for n, v in last(model).state.agents.items()} == {
        "b": 1,
        "a": 2,
        "now": 4,
        "seen": 2,
        "earlier": 2,
    }


def test_values_are_kept_to_their_types_and_bounds():
    model = {
        "agents": {"n": {"start": 0.5, "type": "whole", "max": 4}, "since": "none"},
        "world": {"mood": {"options": ["calm", "in a panic"], "start": "calm"}},
        "actions": {"bid": ASK | {"min": 0, "max": 2, "type": "whole", "rule": "n + 0.4"}},
        "updates": [
            {"set": {"n": "n + bid"}},
            {"when": "n == 4 and missing(since)", "set": {"since": "step"}},
            {"when": "all(n == 4)", "set": {"mood": "'In a panic'"}},
        ],
        "measures": {"panic": "mood == 'in a panic'", "bid": "bid"},
    }
    steps = steps_of(modelled(model, 3, 3))
    assert [tuple(step.metrics.values()) for step in steps] == [(0, 1), (1, 2), (1, 2)]
    assert steps[-1].rows.select(["n", "since"]).to_pylist()[0] == {"n": 4, "since": 1}


def test_no_decision_changes_nothing_and_a_later_rule_reads_an_earlier_action():
    model = {
        "agents": {"going": True, "cash": 10, "by": {"options": ["car", "bus"], "start": "bus"}},
        "acting": "persona.age < 55",
        "actions": {
            "go": ASK | {"rule": "persona.age < 25"},
            "mode": ASK | {"options": ["car", "bus"], "rule": "car if go else bus"},
            "tip": ASK | {"min": 0, "rule": "1 + go * (mode == car)"},
        },
        "updates": [{"set": {"going": "go", "cash": "cash - tip", "by": "mode"}}],
        "measures": {"all": "go", "deciders": {"of": "go", "where": "acted"}},
    }
    step = last(model)
    assert step.rows["going"].to_pylist() == [True, False, True, False, True, True]
    assert step.rows["cash"].to_pylist() == [8, 9, 10, 9, 10, 10]
    assert step.rows["by"].to_pylist() == ["car", *["bus"] * 5]
    assert step.metrics == pytest.approx({"all": 1 / 6, "deciders": 1 / 3})


def test_agents_leave_and_their_neighbours_no_longer_count_them():
    model = {
        "agents": {"alive": True, "friends": 0},
        "network": {"degree": 2, "rewire": 0},
        "updates": [
            {"set": {"friends": "count(among=neighbours)", "alive": "persona.agent_id > 2 * step"}}
        ],
        "measures": {"left": "count(alive)", "friends": "mean(friends)"},
    }
    steps = steps_of(modelled(model, PEOPLE, 6))
    assert [step.metrics["left"] for step in steps] == [5, 3, 1, 0, 0, 0]
    assert steps[1].state["friends"].tolist() == [1, 2, 2, 2, 1]
    assert steps[-1].metrics["friends"] is None


def test_groups_have_their_sizes_within_what_their_members_share():
    many = roster(30_000, town=["North", "South", "West"] * 10_000)
    groups = {
        "house": {"sizes": {1: 3, 2: 5, 6: 2}, "by": "persona.town"},
        "bank": {"count": 7},
        "table": {"size": 4, "renewed": True},
    }
    model = {
        "groups": groups,
        "agents": {"mates": 0, "mixed": "sd(position(persona.town), among=house)"},
        "updates": [{"set": {"mates": "sum(persona.agent_id, among=table, others=true)"}}],
    }
    first, second = (step.state for step in steps_of(modelled(model, many, 2)))
    sizes = np.bincount(np.bincount(first["house"]))
    assert sizes[[1, 2, 6]] / sizes.sum() == pytest.approx([0.3, 0.5, 0.2], abs=0.015)
    assert not first["mixed"].any() and set(np.bincount(first["bank"])) == {4285, 4286}
    assert (first["house"] == second["house"]).all()
    assert (first["mates"] == second["mates"]).mean() < 0.001


BANKS = {
    "agents": {"balance": "persona.agent_id + 1"},
    "groups": {
        "bank": {
            "count": 2,
            "by": "persona.town",
            "variables": {"cash": "sum(balance, among=bank)", "luck": "uniform()", "open": True},
        }
    },
    "measures": {"open": "count(open, each=bank)", "cash": "sum(cash, each=bank)"},
}


def test_a_group_has_variables_of_its_own_and_its_members_can_move():
    updates = [
        {"when": "balance == 1", "set": {"open": False, "cash": 0}},
        {"when": "not open", "set": {"bank": "someone(bank, where=balance == 6)"}},
    ]
    start, step = modelled(BANKS, PEOPLE).setup(0), last(BANKS | {"updates": updates[:1]})
    assert (
        len(set(start["luck"])) == 4
        and start["cash"].tolist()
        == np.bincount(start["bank"], start["balance"])[start["bank"]].tolist()
    )
    assert step.state["open"].tolist() == (start["bank"] != start["bank"][0]).tolist()
    assert step.metrics == {"open": 3, "cash": 21 - start["cash"][0]}
    moved = last(BANKS | {"updates": updates}).state
    assert moved["open"].all() and all(moved[n][0] == start[n][5] for n in ("bank", "cash", "luck"))


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"updates": [{"set": {"cash": "cash - balance"}}]}, "differs between its members"),
        ({"updates": [{"set": {"bank": 4}}]}, "each bank has a number from 0 to 3"),
        ({"measures": {"m": "sum(balance, each=bank)"}}, "its members differ"),
    ],
)
def test_a_groups_variable_has_one_value(change, said):
    with pytest.raises(SociumError, match=said):
        last(BANKS | change)


def test_the_past_means_the_same_wherever_it_is_read():
    model = {
        "agents": {"use": "persona.agent_id", "seen": 0, "alive": True},
        "world": {"n": {"start": 0, "type": "whole"}},
        "updates": [
            {"set": {"use": "use + 6", "n": "n + 1", "alive": "persona.agent_id > step"}},
            {"set": {"seen": "recent(use, 3)"}},
        ],
        "measures": {
            "seen": "highest(seen)",
            "recent": "highest(recent(use, 3))",
            "lag": "lag(n, 2)",
            "window": {"of": "n", "where": "1 <= step <= 2"},
        },
    }
    found = [tuple(step.metrics.values()) for step in steps_of(modelled(model, PEOPLE, 5))]
    assert found == [
        (5, 5, 0, None),
        (11, 11, 0, 2),
        (14, 14, 1, 3),
        (17, 17, 2, None),
        (23, 23, 3, None),
    ]


def test_a_measure_reads_what_was_observed_though_that_was_a_draw():
    model = {
        "agents": {"kept": 0, "table": 0},
        "groups": {"pair": {"size": 2, "renewed": True}},
        "observes": {"luck": "normal() + kept", "weather": "normal(among=everyone)"},
        "updates": [{"set": {"kept": "luck + weather", "table": "pair"}}],
        "measures": {"same": "kept == luck + weather and table == pair"},
    }
    assert series(modelled(model, PEOPLE, 3), "same").tolist() == [1, 1, 1]


def test_a_rule_hears_the_messages_that_reached_it():
    model = {
        "agents": {"ever": False, "lately": False},
        "updates": [{"set": {"ever": "heard('free JAB')", "lately": "heard(within=2)"}}],
        "measures": {"ever": "count(ever)", "lately": "count(lately)"},
    }
    told = [
        {"at": 1, "message": "A free  jab!", "to": {"town": "North"}},
        {"at": 4, "broadcast": "Rain."},
    ]
    simulation = modelled(model, PEOPLE, 5, told)
    assert series(simulation, "ever").tolist() == [0, 3, 3, 3, 3]
    assert series(simulation, "lately").tolist() == [0, 3, 3, 0, 6]


def test_interventions_set_parameters_and_change_variables():
    model = {
        "parameters": {"pay": "1e0", "doubled": False},
        "agents": {"cash": 0},
        "world": {"fund": 0},
        "updates": [{"set": {"cash": "cash + pay * (2 if doubled else 1)"}}],
        "measures": {"cash": "sum(cash)", "fund": "fund"},
    }
    changes = [
        {"at": 1, "until": 1, "set": {"pay": 5, "doubled": True}},
        {
            "at": 2,
            "do": "change",
            "args": {"cash": 0, "fund": "sum(cash)"},
            "to": {"town": "South"},
        },
    ]
    steps = steps_of(modelled(model, PEOPLE, 3, changes))
    assert [tuple(step.metrics.values()) for step in steps] == [(6, 0), (66, 0), (39, 66)]


def test_a_subgroups_measures_still_see_the_whole_world():
    model = {
        "agents": {"age": "otherwise(persona.age, 40)"},
        "formulas": {"usual": "mean(age)"},
        "measures": {
            "total": "sum(age)",
            "old": "age > mean(age)",
            "excess": "mean(age - usual)",
            "spread": {"of": "highest(age) - lowest(age)", "where": "age > 25"},
        },
    }
    step = last(model)
    north = subgroup(step.state, {}, np.arange(6) < 3)
    assert step.metrics == {"total": 270, "old": 0.5, "excess": 0, "spread": 40}
    assert step.scenario.metrics(*north) == {"total": 90, "old": 0, "excess": -15, "spread": 10}


def test_draws_outlast_an_edit_elsewhere():
    model = {
        "agents": {"a": "normal()"},
        "updates": [{"when": "chance(0.5)", "set": {"a": "a + normal()"}}],
    }
    other = {
        "agents": {"b": "normal()"} | model["agents"],
        "updates": [{"when": "chance(0.5)", "set": {"b": "normal()"}}, *model["updates"]],
    }
    a, b = (last(own, 50, 3).state for own in (model, other))
    assert (a["a"] == b["a"]).all() and (b["a"] != b["b"]).all()


BASE = {
    "parameters": {"rate": 0.1},
    "agents": {
        "cash": 1,
        "ill": False,
        "job": {"options": ["none yet", "clerk"], "start": "clerk"},
    },
    "world": {"price": 1},
    "observes": {"seen": "mean(cash)"},
    "actions": {"buy": ASK | {"rule": "true"}},
}


def setting(**values):
    return {"updates": [{"set": values}]}


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (
            setting(cash="csah + 1"),
            "updates.0.set.cash: at `csah`, there is no 'csah'. Did you mean 'cash'?",
        ),
        (
            setting(csh=1),
            "updates.0.set: 'csh' is no variable. Did you mean 'cash'?",
        ),
        (setting(rate=1), "It is declared in parameters."),
        (setting(cash="age"), "write persona.age"),
        (setting(cash="persona.aeg"), "no persona field 'aeg'. Did you mean 'age'?"),
        (setting(cash="signal.cpi"), "Add it to data.signals"),
        (setting(cash="cash ^ 2"), "x ** 2"),
        (setting(cash="5% * cash"), "as a fraction"),
        (setting(cash="2cash"), "Write a product with *"),
        (setting(cash="max(cash"), "put the whole expression in double quotes"),
        (setting(cash="max(cash)"), "use highest(x)"),
        (setting(cash="1 if ill"), "needs an `else`"),
        (setting(cash="avg(cash)"), "Use mean(x"),
        (setting(cash="mean(cash, amng=job)"), "Did you mean 'among'?"),
        (setting(cash="mean(cash, among=ill == true)"), "A condition goes in where=."),
        (setting(cash="mean(cash, among=neighbours)"), "Add scenario.network"),
        (setting(cash="world.price"), "by its bare name"),
        (setting(cash="persona.town * 2"), "lookup("),
        (setting(cash="lookup(persona.town, {North: 1})"), "the table lacks 'South'"),
        (setting(cash="persona.age"), "missing or endless for 1 agents at step 0"),
        (setting(cash="cash / 0"), "otherwise(x, VALUE)"),
        (setting(ill="cash > 1 && ill"), "Write `and`"),
        (setting(ill="cash = 1"), "Compare with =="),
        (setting(ill="rate"), "as in chance(x)"),
        (setting(ill="persona.town == 'Nort'"), "'Nort' is no option here. Did you mean 'North'?"),
        (setting(ill="persona.town > 'North'"), "has no order"),
        (setting(ill="cash == none"), "Write missing(x)"),
        (setting(job="clark"), "Did you mean 'clerk'?"),
        (setting(cash="lag(seen, 1)"), "only a variable has a past"),
        (setting(cash="recent(cash, rate)"), "a plain whole number, from 1 to 60"),
        ({"network": {"kind": "homophilous", "by": "job"}}, "network.by takes a persona field"),
        (setting(price="cash"), "gives one for each agent"),
        ({"formulas": {"a": "b", "b": "a + 1"}}, "defined by itself (a reads b reads a)"),
        ({"world": {"a": "b", "b": "a"}}, "its start depends on itself"),
        ({"world": {"a": "'calm'"}}, "world.a: a category needs its options"),
        ({"world": {"a": "seen"}}, "Move it to formulas"),
        ({"actions": BASE["actions"] | {"tip": ASK | {"rule": "any(buy)"}}}, "others' actions"),
        (
            {"updates": [{"when": "chance(rate)", "set": {"ill": True, "price": 2}}]},
            "whose draw it is",
        ),
        ({"measures": {"m": {"of": "seen", "where": "ill"}}}, "this cannot narrow it"),
        ({"world": {"a": {"start": "none", "type": "whole"}}}, "cannot be missing"),
        ({"acting": "buy"}, "acting: this reads the action 'buy' before it is decided"),
        (
            {"formulas": {"f": "normal()"}, "measures": {"m": "cash + f"}},
            "at `f`, a measure makes no draw",
        ),
        ({"formulas": {"cash": 1}}, "declared in both agents and formulas"),
        ({"formulas": {"step": 1}}, "has a meaning already"),
        ({"parameters": {"rate": "1 / 3"}}, "belongs in formulas"),
        ({"situation": ["You have {cash"]}, "situation.0.say: a brace is not matched"),
        ({"situation": ["You have {csh}"]}, "situation.0.say: at `csh`"),
        ({"groups": {"g": {"size": 2, "count": 2}}}, "give one of size, sizes and count"),
    ],
)
def test_a_mistake_is_given_with_its_place_and_a_way_out(change, said):
    with pytest.raises(SociumError, match=re.escape(said)) as refusal:
        last(BASE | change)
    assert str(refusal.value).startswith("scenario")


def test_several_mistakes_are_given_at_once_and_a_formulas_only_once():
    change = {"formulas": {"f": "oops"}, "measures": {"a": "f", "b": "f + 1", "c": "mean()"}}
    with pytest.raises(SociumError) as refusal:
        last(BASE | change)
    places = [line.partition(":")[0] for line in str(refusal.value).splitlines()]
    assert places == ["scenario.formulas.f", "scenario.measures.c.of"]
