"""What must hold for each of the ten classic models, under each kind of behaviour."""

import re
import shutil
from dataclasses import replace
from string import Template

import numpy as np
import pytest

from socium.behaviors.guessing import Guessing
from socium.behaviors.llm import LlmSpec
from socium.behaviors.perception import seeing
from socium.engine import step_files
from socium.engine.items import parts
from socium.engine.step import Course
from socium.population.roster import Roster
from socium.scenarios import CLASSICS
from socium.study_state import editing
from socium.workflows.examples import example
from socium.workflows.results import compare

from support.engine import simulation, steps_of
from support.studies import (
    digests,
    finish,
    run_branch,
    run_new,
    run_with_stops,
    whole_panel,
)

pytestmark = pytest.mark.parametrize("kind", CLASSICS)
LIVELY = {
    "boids": {"area": 1500},
    "social_force": {"area": 2, "seconds": 0.5},
    "sugarscape": {"replacement": True, "metabolism": 9},
    "axelrod": {"opponents": 3, "noise": 0.1},
    "civil_violence": {"legitimacy": 0.5, "vision": 2},
    "schelling": {"patience": 1, "moving_cost": 0.1, "threshold": 0.7},
    "sir": {"spreaders": 3},
}
MODEL = {"kind": "llm", "model": "fake", "samples": 2, "orders": 2}


def small(kind, size=41, replicates=2, **sections):
    run = {"steps": 6, "replicates": replicates}
    scenario = {"kind": kind, **LIVELY.get(kind, {})}
    return {"population": {"size": size}, "scenario": scenario, "run": run} | sections


def operations(kind):
    args = {"grant": {"sugar": 5}, "convert": {"strategy": "defector"}, "persuade": {"opinion": 1}}
    return [
        {"at": 1, "until": 3, "do": name, "args": args.get(name, {}), "share": 0.3}
        for name in CLASSICS[kind].operations()
    ]


def test_a_no_op_branch_a_resume_and_a_shuffle_give_the_same_panel(home, kind):
    spec = small(kind, interventions=operations(kind))
    parent = run_new(home, spec)
    panel = whole_panel(parent)
    assert len(set(digests(parent))) > 6
    for at in (0, 3):
        assert whole_panel(run_branch(home, "study@v1", at)) == panel
    assert whole_panel(run_with_stops(home, spec, "stopped")) == panel
    order = np.random.default_rng(0).permutation(41)
    shuffled = replace(parent.run.simulation, roster=Roster(parent.roster.table.take(order)))
    for step in steps_of(shuffled, replicate=1):
        stored = parent.panel.rows(1, step.number)
        assert step.rows.sort_by("agent_id").to_pydict() == stored.sort_by("agent_id").to_pydict()
    assert [step.digest() for step in parent.run.replay(1)] == digests(parent)[6:]


def test_a_stored_step_shows_what_was_seen_when_it_was_played(home, kind, monkeypatch):
    monkeypatch.setattr(step_files, "LARGE_START", 41)
    monkeypatch.setattr(step_files, "GROUP_ROWS", 8)
    changes = [own | {"at": 0} for own in operations(kind)]
    run, played = run_new(home, small(kind, interventions=changes)).run, []
    steps = [*run.replay(1, lambda own, *_: played.append(own))]
    monkeypatch.setattr(type(run.simulation), "setup", None)
    sights = [sight for step in steps for sight in run.sights(1, step.number)]
    for sight, own in zip(sights, played, strict=True):
        np.testing.assert_equal((sight.seen.ids, sight.seen.view), (own.seen.ids, own.seen.view))
        assert [m.text for m in sight.seen.told()] == [m.text for m in own.seen.told()]
    for row in steps[-1].rows.to_pylist():
        assert repr(run.panel.rows(1, 5, row["agent_id"]).to_pylist()) == repr([row])


@pytest.mark.slow
def test_a_model_with_memory_fills_the_same_actions_and_stays_exact(home, server, kind):
    server.says = lambda prompt, seed: str(seed % 100 / 100) if "one number" in prompt else None
    news = [{"at": 1, "message": "Take care.", "share": 0.5}]
    spec = small(kind, 7, 1, behavior=MODEL | {"history": 2}, interventions=news)
    parent = run_new(home, spec)
    panel, calls = whole_panel(parent), len(server.prompts)
    assert "llm" in panel["source"]
    assert list(panel) == list(whole_panel(run_new(home, small(kind, 7, 1), "ruled")))
    assert any("You remember, from 2 step(s) ago" in prompt for prompt in server.prompts)
    assert not any(
        re.search(r"from 3 step|Follow this rule|\$", prompt) for prompt in server.prompts
    )
    assert digests(run_with_stops(home, spec, "stopped")) == digests(parent)
    shutil.rmtree(home.path / "cache")
    assert whole_panel(run_branch(home, "study@v1", 3)) == panel
    assert len(server.prompts) == calls
    assert [step.digest() for step in parent.run.replay(0)] == digests(parent)


def test_every_observation_reads_in_both_styles_and_languages(kind):
    world, rounds = simulation(kind, 60, 4, **LIVELY.get(kind, {})), []
    course = Course.begin(world, 0)
    for _ in range(world.steps):
        course.advance(Guessing(missing=0.2), lambda played, *_: rounds.append(played))

    def said(rule=False, **settings):
        spec = LlmSpec(**settings)
        found = (
            seeing(r.scenario, r.seen, spec, spec.wording(world.scenario), rule) for r in rounds
        )
        return {line for worded in found for lines in worded.distinct for line in lines}

    numeric, narrative = said(), said(observations="narrative")
    assert sum(map(str.isdigit, "".join(narrative))) < sum(map(str.isdigit, "".join(numeric)))
    assert all(line.startswith("Follow this rule. ") for line in said(rule=True) - numeric or [""])
    chinese = said(True, language="zh") | said(language="zh", observations="narrative")
    assert not re.findall(r"\$|[a-z]{2,}", " ".join(chinese))
    words = LlmSpec(language="zh").wording(world.scenario)
    for name, english in world.scenario.sentences.items():
        names = [set(Template(text).get_identifiers()) for text in (english, words.sentences[name])]
        assert words.sentences[name] != english and names[0] == names[1]
    for part in parts(*world.scenario_at(0).items()):
        texts = [part.question, *getattr(part, "options", ())]
        assert not re.findall("[a-z]", "".join(map(words.term, texts)))


@pytest.mark.parametrize("size", [1, 2])
def test_the_smallest_populations_run(kind, size):
    world = simulation(kind, size, 30)
    names = [measure.name for measure in world.scenario_at(0).measures()]
    with np.errstate(all="raise", under="ignore"):
        assert [list(step.metrics) for step in steps_of(world)] == [names] * 30


@pytest.mark.slow
def test_the_example_and_its_branch_show_an_effect(home, kind):
    chosen = example(kind)
    spec, change = chosen.study, dict(chosen.branch)
    spec["run"]["replicates"] = 1
    run_new(home, spec)
    at, reason = change.pop("at"), change.pop("reason")
    finish(home, editing.branch(home, "study", at, change, "person", reason).ref)
    found = compare(home, "study@v1", "study@v2")
    assert not any(effect.value for effect in found.effects if effect.step < at)
    assert any(effect.value for effect in found.endpoints)
