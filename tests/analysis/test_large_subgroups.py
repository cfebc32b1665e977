"""A large run's subgroups take short cuts, which must change no figure."""

from itertools import product

import numpy as np
import pytest

from socium.analysis import group_measures
from socium.analysis.effects import paired_effects, with_subgroups
from socium.analysis.subgroups import Subgroups
from socium.engine import step_files
from socium.engine.glances import glance
from socium.engine.state import subgroup
from socium.errors import Damaged
from socium.population.restricting import restrict_pool
from socium.study_state.tree import Tree

from support.custom import SIR
from support.studies import poll, run_branch, run_new, town

DYING = {"kind": "sugarscape", "replacement": True, "metabolism": 9}
CASES = [
    ({"kind": "schelling"}, {"set": {"threshold": 0.6}}, "job"),
    ({"kind": "boids", "area": 10**7}, {"do": "startle", "to": {"town": "North"}}, "town"),
    ({"kind": "sir", "spreaders": 9}, {"do": "immunise", "share": 0.3}, "status"),
    ({"kind": "custom", **SIR}, {"set": {"beta": 0.05}}, "health"),
    ({"kind": "nasch"}, {"set": {"dawdle": 0.6}}, "speed"),
    (DYING, {"do": "grant", "args": {"sugar": 20}, "to": {"town": "North"}}, "town"),
]


def arms(home, scenario, change):
    run = {"steps": 7, "replicates": 3}
    spec = town(scenario=scenario, population={"pool": "people", "size": 90}, run=run)
    return run_new(home, spec).run, run_branch(home, "study", 2, **change).run


def check_short_cuts(a, b, by):
    wanted, plain = paired_effects(a, b, True, by), paired_effects(a, b, True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(group_measures, "THREADED_FROM", 1)
        assert with_subgroups(plain, Subgroups(a, b, True, by)) == wanted
        brief = with_subgroups(plain, Subgroups(a, b, True, by), each_step=False)
    assert brief == wanted.model_copy(update={"effects": plain.effects})
    assert len(wanted.groups) > len(plain.groups)
    return wanted


@pytest.mark.parametrize(("scenario", "change", "by"), CASES, ids=[c[0]["kind"] for c in CASES])
def test_they_agree_with_whole_rows_taken_group_by_group(
    home, people, monkeypatch, scenario, change, by
):
    monkeypatch.setattr(step_files, "GROUP_ROWS", 8)
    a, b = arms(home, scenario, change)
    found, subgroups = check_short_cuts(a, b, by), Subgroups(a, b, True, by)
    for group in found.groups[1:]:
        alike, last = True, []
        for replicate, step in product(range(3), range(7)):
            if not (member := subgroups.of(replicate).get(group.name)):
                continue
            both = [run.after(replicate, step) for run in (a, b)]
            x, y = (subgroup(state, actions, member(state.ids)) for state, actions in both)
            rows = (
                repr([v.tolist() for v in (s.ids, *s.agents.values(), *did.values())])
                for s, did in (x, y)
            )
            alike &= len({*rows}) == 1
            last += [b.simulation.scenario_at(step).metrics(*y)] * (step == 6)
        assert group.identical == alike
        effect = next(e for e in found.effects if (e.group, e.step) == (group.name, 6))
        known = [own[effect.measure] for own in last if own[effect.measure] is not None]
        assert effect.b == (pytest.approx(np.mean(known)) if known else None)


@pytest.mark.parametrize("min_cell", [0, 10])
def test_a_survey_group_that_ends_alike_but_differed_is_not_identical(
    home, people, server, min_cell
):
    spec = poll(run={"steps": 5, "replicates": 2})
    spec["behavior"]["memory"] = 1
    run_new(home, spec)
    run_branch(home, "study", 1, broadcast="Made-up news.", to={"town": "North"})
    if min_cell:
        restrict_pool(home, "people", min_cell)
    a, b = (Tree(home).open(f"study@v{n}")[1].run for n in (1, 2))
    found = check_short_cuts(a, b, "town")
    assert {effect.value for effect in found.endpoints} == {0}
    assert [g.name for g in found.groups if not g.identical] == [
        "everyone",
        "reached",
        "town: North",
    ]


def test_only_what_is_read_is_decoded_but_the_whole_file_is_checked(home, people, monkeypatch):
    a, b = arms(home, *CASES[1][:2])
    decoded, decode = [], step_files.column_in
    monkeypatch.setattr(
        step_files, "column_in", lambda *own: decoded.append(own[1]) or decode(*own)
    )
    b.simulation.scenario_at(6).metrics(*glance(b, 0, 6))
    assert decoded == ["agent_id", "vx", "vy"]
    data = bytearray((path := a.panel.path(0, 6, "panel.parquet")).read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)
    with pytest.raises(Damaged, match="was altered or cut short"):
        paired_effects(a, b, True, "town")
