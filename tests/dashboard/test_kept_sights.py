"""What a large run keeps of what agents saw must be just what a replay shows."""

import shutil
from types import SimpleNamespace

import pytest

from socium.engine import step_files
from socium.engine.run import Run
from socium.population.restricting import restrict_pool
from socium.scenarios import CLASSICS
from socium.study_state import editing, timing
from socium.study_state.sights import files, keeping
from socium.study_state.tree import Tree
from socium.workflows import cleaning
from socium.workflows.dashboard import agents
from socium.workflows.examples import create_from_example

from support.custom import ADOPTION
from support.studies import approve, digests, finish, run_branch, run_new, run_with_stops, town

SIZE = 30
WORDS = [
    {"at": 0, "broadcast": "For all."},
    {"at": 1, "message": "For some.", "share": 0.5},
    {"at": 1, "broadcast": "For all again."},
]
SCENARIOS = {kind: {"kind": kind} for kind in CLASSICS if kind != "schelling"} | {
    "sir": {"kind": "sir", "spreaders": 5},
    "boids": {"kind": "boids", "area": 1500},
    "sugarscape": {"kind": "sugarscape", "replacement": True, "metabolism": 9},
    "axelrod": {"kind": "axelrod", "opponents": 3},
    "media": {"kind": "media", "core": {"count": 8}},
    "custom": {"kind": "custom", **ADOPTION},
}
OWN = """
import numpy as np
from socium import Choice, Measure, Message, Scenario


class Odd(Scenario):
    def items(self):
        return [Choice("go", "Go?", ("Yes", "No"))]

    def measures(self):
        return [Measure("went", "Went", share=True)]

    def observe(self, state, draws):
        self.last = draws.step
        ids = state.ids
        return {
            "agent_id": ids / 7,
            "heard": np.array(["", "=1+1", "<b>é"], object)[ids % 3],
            "gap": float("nan"),
            "0": (ids / 3).astype(np.float32),
            "word": np.array(["a", "bc"])[ids % 2],
            "large": 2**62 + 1,
        }

    def describe(self, view, say):
        return [repr(view)]

    def tell(self, state, draws):
        return [Message(f"From {n}", np.array([n, n + 1, 999])) for n in state.ids] + [Message("!")]

    def rule(self, view, draws):
        return {"go": draws.integers("go", 0, 1)}

    def outcomes(self, state, actions):
        return {"went": actions["go"] == 0}
"""


@pytest.fixture(autouse=True)
def lowered(monkeypatch):
    monkeypatch.setattr(keeping, "FROM_AGENTS", 1)
    monkeypatch.setattr(keeping, "SPARE_BYTES", 0)
    monkeypatch.setattr(agents, "MANY_AGENTS", 1)
    monkeypatch.setattr(step_files, "GROUP_ROWS", 8)


def spec_of(scenario, **sections):
    run = {"steps": 3, "replicates": 2}
    return (
        town(scenario=scenario, population={"size": SIZE}, run=run, interventions=WORDS) | sections
    )


def own_spec(home, write, code):
    approve(home, file := str(write("odd.py", code)))
    return spec_of({"kind": "python", "file": file})


def moments(home, ref, waits, replicate=1, who=range(0, 2 * SIZE, 4)):
    arm = agents.Arm(home, ref, replicate)
    steps = range(arm.version.spec.run.steps)
    return [arm.moment(agent, step, waits) for step in steps for agent in who]


def check_kept_as_replayed(home, ref="study", **which):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Run, "sights", None)
        kept = moments(home, ref, False, **which)
    shutil.rmtree(home.path / "cache" / "sights")
    assert not moments(home, ref, False, **which)[0].is_whole
    assert kept == moments(home, ref, True, **which)
    assert any(turn.seen for own in kept for turn in own.turns)
    return kept


@pytest.mark.parametrize("kind", SCENARIOS)
def test_a_branch_shows_what_a_replay_does(home, kind):
    run_new(home, spec_of(SCENARIOS[kind]))
    run_branch(home, "study", 2, message="For the branch.", share=0.5)
    heard = {line for m in check_kept_as_replayed(home) for turn in m.turns for line in turn.heard}
    assert "For all." in heard


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["cars", "groups", "pmi", "procurement", "confidence:small", "segregation"]
)
def test_so_does_an_applied_example(home, name, monkeypatch):
    monkeypatch.setattr(step_files, "GROUP_ROWS", 2**15)
    create_from_example(home, "study", name, "person")
    finish(home, editing.edit(home, "study", "person", changes={"run.replicates": 1}).ref)
    check_kept_as_replayed(home, replicate=0, who=range(12))


def test_a_models_run_and_one_that_was_stopped_keep_theirs(home, server):
    model = {"kind": "llm", "model": "fake", "orders": 1, "observations": "narrative"}
    run_with_stops(home, spec_of(SCENARIOS["sir"], behavior=model), "study")
    assert any(own.decisions for own in check_kept_as_replayed(home))


def test_any_names_and_values_and_a_message_for_each_agent_come_back(home, write):
    run_new(home, own_spec(home, write, OWN))
    [turn] = check_kept_as_replayed(home)[1].turns
    assert turn.heard == ["For all.", "From 3", "From 4", "!"]
    assert "'=1+1'" in turn.seen[0] and "nan" in turn.seen[0] and str(2**62 + 1) in turn.seen[0]


def test_code_that_leans_on_what_it_left_behind_is_replayed(home, write):
    run_new(home, own_spec(home, write, OWN.replace("repr(view)", "f'Step {self.last}'")))
    assert agents.Arm(home, "study", 0).moment(3, 2).turns[0].seen == ["Step 2"]


def test_trouble_is_told_once_and_never_stops_the_run(home, monkeypatch, caplog):
    wanted = digests(run_new(home, spec_of(SCENARIOS["boids"]), "roomy"))
    with monkeypatch.context() as patch:
        patch.setattr(files, "encoded", lambda *_: 1 / 0)
        assert digests(run_new(home, spec_of(SCENARIOS["boids"]), "broken")) == wanted
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=100))
    cramped = run_new(home, spec_of(SCENARIOS["boids"]))
    assert digests(cramped) == wanted and not home.sights_folder(cramped.key).exists()
    said = [own.message for own in caplog.records if "will replay" in own.message]
    assert len(said) == 2 and "division by zero" in said[0] and "room" in said[1]


@pytest.mark.parametrize("fault", ["flipped", "cut", "gone", "moved", "revised"])
def test_what_is_damaged_or_stale_is_replayed(home, monkeypatch, fault):
    version = run_new(home, spec_of(SCENARIOS["boids"]))
    wanted, where = agents.Arm(home, "study", 0).moment(0, 1), files.folder(version, 0, 1)
    data = bytearray((path := where / "seen-0.parquet").read_bytes())
    if fault == "flipped":
        data[data.index(b"\x28\xb5\x2f\xfd") + 10] ^= 1  # Within the first compressed page.
    path.write_bytes(data[:-9] if fault == "cut" else data)
    if fault == "gone":
        (where / "heard-0.parquet").unlink()
    if fault == "moved":
        shutil.copytree(files.folder(version, 0, 2), where, dirs_exist_ok=True)
    if fault == "revised":
        monkeypatch.setattr(version.scenario, "revision", 99)
    arm = agents.Arm(home, "study", 0)
    assert not arm.moment(0, 1, waits=False).is_whole and arm.moment(0, 1) == wanted


def test_it_is_in_the_estimate_of_disk_and_goes_with_its_study(home, monkeypatch):
    monkeypatch.setattr(step_files, "GROUP_ROWS", 2**15)
    spec = spec_of(SCENARIOS["boids"], population={"size": 3000}, interventions=[])
    editing.create(home, "unrun", spec, "person")
    estimate = timing.timing(Tree(home).open("unrun")[1], None, False).bytes
    key = run_new(home, spec).key
    run, sights = (
        sum(path.stat().st_size for path in folder.rglob("*.*"))
        for folder in (home.run_folder(key), home.sights_folder(key))
    )
    assert sights > run / 3 and estimate == pytest.approx(run + sights, rel=0.15)
    cleaning.remove(home, cleaning.survey(home, "study"))
    assert not home.sights_folder(key).exists()


def test_nothing_is_kept_where_no_page_would_read_it(home, people):
    run_new(home, town(), "quick")
    restrict_pool(home, "people", 10)
    run_new(home, spec_of(SCENARIOS["boids"], population={"pool": "people", "size": SIZE}))
    assert not (home.path / "cache" / "sights").exists()
