import hashlib
import re
from pathlib import Path

import numpy as np
import pytest

from socium.errors import SociumError
from socium.study_state import checkpoints, decisions, editing, runs
from socium.study_state.review import review
from socium.study_state.tree import Tree
from socium.workflows.checking import check
from socium.workflows.results import compare

from support.looking import looked_at, view_of
from support.studies import finish, run_branch, run_new, socium, town, whole_panel

MANUAL = (Path(__file__).parents[2] / "docs/own-code.md").read_text("utf-8")
ADOPTION, ROOTED = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)
RELAY = """
import numpy as np
import socium

class Relay(socium.Scenario):
    def rounds(self):
        return 3

    def items(self):
        return [socium.Number("says", "What number do you pass on?", 0, 10_000, whole=True)]

    def measures(self):
        return [socium.Measure("said", "Mean number said")]

    def setup(self, draws):
        return socium.State({"said": draws.ids * 1.0}).with_world(bell=0)

    def observe(self, state, draws):
        return {"seat": state.ids, "bell": state.world["bell"]}

    def tell(self, state, draws):
        pairs = zip(state.ids, state["said"])
        notes = [socium.Message(f"<{n:g}>", [(i + 1) % self.size], private=True) for i, n in pairs]
        return [socium.Message("The game is on."), *notes]

    def apply(self, state, actions, draws):
        said = np.where(np.isnan(actions["says"]), state["said"], actions["says"])
        return state.updated(said=said).with_world(bell=state.world["bell"] + 1)

    def outcomes(self, state, actions):
        return {"said": state["said"]}
"""


def checked(home, file, scenario=None, **changes):
    return check(
        home,
        file,
        scenario,
        changes,
        lambda code: decisions.decide(home, code.checkpoint(), True, "terminal"),
    )


def own(file, **sections):
    return town(scenario={"kind": "python", "file": str(file)}) | sections


@pytest.mark.slow
def test_the_manuals_scenario_is_checked_run_and_branched_from_the_command_line(home, write):
    file = write("adoption.py", ADOPTION)
    assert "not approved" in socium(home, "check", file, code=1)["error"]
    assert [c["passed"] for c in socium(home, "check", file, "--yes")["checks"]] == [True] * 10
    text = "population: {size: 300}\nscenario: {kind: python, file: adoption.py}\n"
    text += "run: {steps: 5, replicates: 6}"
    socium(home, "study", "new", "bikes", "--spec", write("bikes.yaml", text))
    shown = checkpoints.request(home, "bikes").review.in_words()
    assert (
        hashlib.sha256(file.read_bytes()).hexdigest() in shown and "def give_bicycle" not in shown
    )
    file.unlink()
    finish(home, "bikes")
    socium(
        home, "study", "branch", "bikes", "--at", 1, "--do", "give_bicycle", "--arg", "uptake=0.5"
    )
    socium(home, "run", "bikes", "--yes")
    assert compare(home, "bikes@v1", "bikes@v2").endpoints[0].low > 0
    page, still = looked_at(view_of(home, "world", "bikes@v2"))
    assert still.figures and "cycles" in page.text


@pytest.mark.slow
def test_the_manuals_behaviour_keeps_some_households_in_place(home, write):
    file = write("rooted.py", ROOTED)
    assert checked(home, file, "schelling").passed
    behavior = {"kind": "python", "file": str(file), "args": {"rooted": 0.5}}
    mine, ruled = run_new(home, town(behavior=behavior)), run_new(home, town(), "ruled")
    moved = [version.panel.record(0, 0).metrics["moved"] for version in (mine, ruled)]
    assert moved[0] == pytest.approx(moved[1] / 2, abs=0.05)
    assert set(whole_panel(mine)["source"]) == {"python"}
    with pytest.raises(SociumError, match="Did you mean 'rooted'"):
        editing.edit(home, "study", "person", changes={"behavior.args.rotted": 1})


def test_code_is_not_imported_until_its_exact_bytes_are_approved(home, write, tmp_path):
    mark = tmp_path / "imported"
    file = write("adoption.py", ADOPTION)
    checked(home, file)
    editing.create(home, "study", own(file), "assistant")
    write("adoption.py", f"{ADOPTION}\nopen({str(mark)!r}, 'w').close()\n")
    with pytest.raises(SociumError, match="has not approved adoption"):
        editing.edit(home, "study", "assistant", spec=own(file))
    kept = editing.edit(home, "study", "assistant", changes={"run.steps": 2})
    assert "keeps the adoption.py" in kept.notes[0] and not mark.exists()
    checked(home, file)
    changes = editing.edit(home, "study@v1", "assistant", spec=own(file)).changes
    assert [change.path for change in changes] == ["contents of.adoption.py"] and mark.exists()


@pytest.mark.parametrize(
    ("old", "new", "failed", "said"),
    [
        ('draws.uniform("need")', "np.random.rand(self.size)", "determinism", "from `draws`"),
        ('draws.uniform("need")', "np.linspace(0, 1, self.size)", "any order of agents", "need"),
        ('view["peers"] > view', '3 + (view["peers"] > 0) + 0 * view', "valid actions", "position"),
        ('view["peers"] > view', 'view["pears"] > view', "valid actions", "line 35: KeyError"),
        ('{"adopted": state', '{"adoptd": state', "valid actions", "keys adopted"),
        (
            'cycles=state["cycles"] | (actions["choice"] == 1)',
            'cycles=actions["choice"] * 0.5',
            "valid actions",
            "one type",
        ),
        (
            '        return state.updated(cycles=state["cycles"] | (actions',
            '        state["need"][0] = 1\n'
            '        return state.updated(cycles=state["cycles"] | (actions',
            "valid actions",
            "Change a copy",
        ),
        ('{"adopted": state["cycles"]}', '{"adopted": state["cycles"].sum()}', "valid", "a share"),
        ('return ~state["cycles"]', 'return 1 - state["cycles"]', "valid actions", "truth value"),
        ('"need": state["need"]}', '"need": np.ones(3)}', "valid actions", "of shape (3,)"),
        ("def apply(", "def step(", "actions that matter", "named apply"),
        ('actions["choice"] == 1', 'actions["choice"] == "Yes"', "actions that matter", "position"),
        ('uniform("need")', 'uniform(str(hash("need")))', "determinism in a fresh", "hash()"),
        (
            'draws.uniform("gift") < uptake',
            "np.random.random(len(state)) < 0.5",
            "operations",
            "give_bicycle",
        ),
        ("view['peers']:.0%", "view['friends']", "observations in words", "KeyError"),
    ],
)
@pytest.mark.slow
def test_the_check_names_each_kind_of_mistake(home, write, old, new, failed, said):
    assert old in ADOPTION
    first = next(
        c
        for c in checked(home, write("mine.py", ADOPTION.replace(old, new))).checks
        if not c.passed
    )
    assert first.name.startswith(failed) and said in first.problem


@pytest.mark.slow
def test_luck_drawn_at_import_cannot_pass_for_an_effect(home, write):
    text = ADOPTION.replace("import socium\n", "import socium\nLUCK = str(np.random.random())\n")
    file = write(
        "mine.py",
        text.replace('state["cycles"] | (actions', "draws.uniform(LUCK) < 0.5 * (actions"),
    )
    assert [c.name for c in checked(home, file).checks if not c.passed] == [
        "determinism in a fresh process"
    ]
    editing.create(home, "study", own(file), "person")
    assert "cannot be approved" in socium(home, "run", "study", "--yes", code=1)["error"]

    def approve_untried():
        shown = decisions.ask(home, review(*Tree(home).open("study")))
        decisions.decide(home, shown, True, "terminal")

    # Luck that a trial does not meet is still caught where a branch begins.
    approve_untried()
    runs.run(home, "study")
    editing.branch(home, "study", 1, {}, "person")
    approve_untried()
    assert "not deterministic" in socium(home, "run", "study", "--yes", code=1)["error"]


def test_the_check_catches_what_is_remembered_outside_the_state(home, write):
    text = ADOPTION.replace("import socium\n", "import socium\nLEFT = {}\n")
    text = text.replace(
        '        return socium.State({"need"',
        '        LEFT["n"] = 0\n        return socium.State({"need"',
    )
    text = text.replace(
        '        return {"choice"',
        '        LEFT["n"] += 1\n        if LEFT["n"] > 3:\n'
        '            view["peers"] = 0 * view["peers"]\n        return {"choice"',
    )
    found = {c.name for c in checked(home, write("mine.py", text)).checks if not c.passed}
    assert found == {"resuming from any step"}


def test_the_check_catches_an_apply_that_leans_on_the_rule(home, write):
    text = ADOPTION.replace(
        '        return {"choice"', '        self.asked = True\n        return {"choice"'
    )
    text = text.replace(
        '(actions["choice"] == 1))', '(actions["choice"] == 1) & hasattr(self, "asked"))'
    )
    assert {c.name for c in checked(home, write("mine.py", text)).checks if not c.passed} == {
        "exact replay"
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("def decide(:\n", "SyntaxError.*line 1"),
        ("import socium\nclass A(socium.Scenario): ...\n", "must define items, measures, outcomes"),
        ("x = 1\n", "Say what to try it in"),
        ("import sys\nsys.exit(0)\n", "line 2: SystemExit"),
        (ADOPTION.replace('"choice", "Do', '"need", "Do'), "two columns named 'need'"),
    ],
)
def test_a_file_that_is_no_scenario_is_refused_with_its_cause(home, write, text, message):
    with pytest.raises(SociumError, match=message):
        checked(home, write("mine.py", text))


@pytest.mark.slow
def test_all_four_kinds_of_observation_reach_a_prompt_and_messages_cross_rounds(
    home, write, server
):
    file = write("relay.py", RELAY)
    assert checked(home, file).passed
    server.says = lambda prompt, seed: str(10 + int(re.findall(r"< ?(\d+)>", prompt)[-1]))
    behavior = {"kind": "llm", "model": "fake", "samples": 1, "history": 1}
    version = run_new(home, own(file, behavior=behavior, population={"size": 5}, run={"steps": 3}))
    said = version.panel.rows(0, 2)["said"].to_pylist()
    assert said == (np.roll(np.arange(5), 9) + 90).tolist()
    trace = version.panel.traced(0, 2)[1]["says"]
    past, now = trace.situations[trace.of_agent[2]].prompt.split("Now:\n")
    assert now.startswith(
        "seat: 2\nbell: 7\nYou have heard: The game is on.\nYou are told in private:"
    )
    assert re.findall(r"from (\d) step.*bell: (\d).*answered: (\d+)", past) == [
        ("1", "3", "43"),
        ("1", "4", "52"),
        ("1", "5", "61"),
        ("0", "6", "70"),
    ]
    calls = len(server.prompts)
    assert whole_panel(run_branch(home, "study", 2)) == whole_panel(version)
    assert len(server.prompts) == calls
