"""With the sizes lowered from which a run counts as large."""

import pyarrow.parquet as pq
import pytest

from socium.engine import networks
from socium.engine.panel import Panel
from socium.engine.simulation import Simulation
from socium.runner import running
from socium.study_state import editing
from socium.study_state.tree import Tree
from socium.workflows import keeping
from socium.workflows.dashboard import agents
from socium.workflows.dashboard.kept import Held
from socium.workflows.results import compare

from support.studies import approve, run_new, town

BRANCH = "/studies/study/v2"


def lower_sizes(patch):
    patch.setattr(keeping, "WORTH_KEEPING", 100)
    patch.setattr(running, "SLOW_TO_DRAW", 10)
    patch.setattr(agents, "MANY_AGENTS", 10)
    patch.setattr(agents, "_latest", Held())


def has_gap(page):
    return any("data-gap" in own for _, own in page.elements)


@pytest.fixture
def rumour(home, monkeypatch):
    lower_sizes(monkeypatch)
    spec = town(scenario={"kind": "sir", "spreaders": 200}, plan={"by": ["spread"]})
    editing.create(home, "study", spec, "person")
    change = {"do": "immunise", "to": {"status": "susceptible"}, "share": 0.5}
    editing.branch(home, "study", 1, change, "person")
    for ref in ("study@v1", "study@v2"):
        approve(home, ref)
        running.run(home, ref)


def test_no_page_waits_for_a_pass_over_the_agents(rumour, visitor, monkeypatch):
    monkeypatch.setattr(Panel, "file", None)
    monkeypatch.setattr(Panel, "open", None)
    monkeypatch.setattr(Simulation, "setup", None)
    for tab, said in {
        "results": "The effect",
        "results?by=status": "Working out the subgroups by status",
        "results?by=spread": "spread: true",
        "views": "Colours show status",
        "agents?agent=7": "Replaying this step",
        "design": "apply immunise",
    }.items():
        assert said in visitor.get(f"{BRANCH}/{tab}").text


@pytest.mark.parametrize("tab", ["results?by=status", "agents?agent=7&step=0"])
def test_a_gap_is_filled_with_what_a_small_run_shows_at_once(rumour, visitor, monkeypatch, tab):
    path = f"{BRANCH}/{tab}"
    assert has_gap(visitor.get(path))
    whole = visitor.get(path + "&whole=1")
    assert not has_gap(whole) and visitor.get(path).source == whole.source
    monkeypatch.setattr(keeping, "WORTH_KEEPING", 10**9)
    monkeypatch.setattr(agents, "MANY_AGENTS", 10**9)
    monkeypatch.setattr(agents, "_latest", Held())
    assert visitor.get(path).source == whole.source


def test_subgroups_that_need_no_links_make_none(rumour, home, monkeypatch):
    monkeypatch.setitem(networks._MAKERS, "small_world", None)
    assert len(compare(home, "study@v1", "v2", by="status").groups) > 4


def test_a_step_of_many_rounds_is_not_held_for_everyone(home, monkeypatch):
    run_new(home, town(scenario={"kind": "axelrod"}, population={"size": 12}, run={"steps": 2}))
    wanted = agents.Arm(home, "study", 0).moment(3, 1)
    lower_sizes(monkeypatch)
    monkeypatch.setattr(agents, "MOST_HELD", 100)
    arm = agents.Arm(home, "study", 0)
    assert len(wanted.turns) == 11 and arm.moment(3, 1) == wanted == arm.moment(3, 1, waits=False)
    assert not arm.moment(4, 1, waits=False).is_whole


def test_damage_to_an_agents_rows_is_told(rumour, home, visitor):
    path = Tree(home).open("study@v2")[1].panel.path(0, 2, "panel.parquet")
    data = bytearray(path.read_bytes())
    ids = pq.read_metadata(path).row_group(0).column(0)
    data[ids.data_page_offset + ids.total_compressed_size - 1] ^= 1
    path.write_bytes(data)
    assert "was altered or cut short" in visitor.get(f"{BRANCH}/agents").text
