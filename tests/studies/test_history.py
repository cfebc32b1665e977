"""Names, undo, copies, stale edits, longer runs and the log."""

import tempfile
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from socium.errors import SociumError
from socium.home.folder import Home
from socium.signals.importing import import_sample
from socium.study_state import checkpoints, decisions, editing, runs
from socium.study_state.tree import Tree
from socium.workflows import audit, history
from socium.workflows.results import compare, control_for
from socium.workflows.series_results import series_results
from socium.workflows.sweeps import plan_sweep

from support.studies import approve, finish, poll, run_branch, run_new, town, whole_panel


def seeded(home, seed, ref="study", **options):
    return editing.edit(home, ref, "person", changes={"run.seed": seed}, **options)


def test_undo_walks_back_through_every_kind_of_operation_and_can_itself_be_undone(home):
    tree = Tree(home)
    editing.create(home, "study", town(), "person")
    seeded(home, 2)
    tree.name("study", "best", "person")
    editing.branch(home, "study", 1, {}, "assistant")
    tree.name("study", "best", "person")
    tree.roll_back("study", "v1", "assistant")

    def state():
        named = [node.version for node in tree.nodes("study") if node.names]
        return tree.find("study").version, *named

    walked = [(tree.undo("study", "person").undone.kind, *state()) for _ in range(5)]
    assert walked == [
        ("rollback", "v3", "v3"),
        ("name", "v3", "v2"),
        ("branch", "v2", "v2"),
        ("name", "v2"),
        ("edit", "v1"),
    ]
    with pytest.raises(SociumError, match="Nothing is left to undo"):
        tree.undo("study", "person")
    with pytest.raises(SociumError, match="undone already"):
        tree.undo("study", "person", 2)
    assert tree.undo("study", "person", 11).version == "v2"
    assert tree.undo("study", "person").undone.number == 2
    assert len(tree.nodes("study")) == 3


def test_a_name_stands_wherever_a_version_does(home):
    tree = Tree(home)
    run_new(home, town())
    tree.name("study", "baseline", "person")
    run_branch(home, "study@baseline", 1, set={"threshold": 0.6})
    assert compare(home, "study", "baseline").b == "study@v1"
    assert tree.roll_back("study", "baseline", "person").names == ["baseline"]
    for bad in ("v7", "s1", "12", "two words"):
        with pytest.raises(SociumError, match=r"reads as a number|cannot name"):
            tree.name("study", bad, "person")
    tree.name("study@v2", "baseline", "person", remove=True)
    with pytest.raises(SociumError, match="no version 'baseline'"):
        tree.find("study@baseline")


def test_a_stale_edit_or_branch_is_refused_and_says_who_moved_the_study(home):
    editing.create(home, "study", town(), "assistant")
    seeded(home, 2, reason="Mine", current="v1")
    with pytest.raises(SociumError, match=r'is at v2 \("Mine"\), not v1.*the person'):
        editing.edit(home, "study", "assistant", changes={"run.steps": 3}, current="v1")
    with pytest.raises(SociumError, match="stale"):
        editing.branch(home, "study@v1", 1, {}, "assistant", current="v1")
    assert seeded(home, 3, "study@v1", current="v2").parent == "v1"
    assert len(Tree(home).nodes("study")) == 3


def test_a_copy_has_every_result_takes_no_space_and_goes_its_own_way(home, people, server):
    panel = whole_panel(run_new(home, poll()))
    sweep = plan_sweep(home, "study", {"run.steps": [2, 3]}, "person")
    approve(home, sweep.ref)
    runs.run(home, sweep.ref)
    stored, asked = {*home.path.glob("blobs/*/*"), *home.path.glob("runs/*")}, len(server.prompts)
    assert editing.copy(home, "study", "twin", "person").ref == "twin@v1"
    assert {*home.path.glob("blobs/*/*"), *home.path.glob("runs/*")} == stored
    assert runs.status(home, "twin@s1").state == "done"
    assert whole_panel(run_branch(home, "twin", 1)) == panel and len(server.prompts) == asked
    editing.branch(home, "study", 1, {}, "person")
    assert runs.status(home, "study").approval is None
    assert [len(Tree(home).nodes(name)) for name in ("study", "twin")] == [4, 4]
    with pytest.raises(SociumError, match="exists"):
        editing.copy(home, "study", "twin", "person")


def test_an_edit_stores_only_what_it_changed(home, people, server):
    editing.create(home, "study", poll(), "person")
    before = {*home.path.glob("blobs/*/*")}
    node = seeded(home, 2)
    assert {*home.path.glob("blobs/*/*")} - before == {home.blobs.path(node.key)}


def test_a_longer_branch_equals_a_longer_run_and_stores_only_its_own_steps(home):
    spec = town(scenario={"kind": "sugarscape", "replacement": True}, run={"steps": 4})
    grant = {"at": 5, "do": "grant", "args": {"sugar": 9}, "share": 0.5}
    run_new(home, spec)
    longer = finish(home, editing.branch(home, "study", None, {}, "person", steps=9).ref)
    assert [p.name for p in sorted(home.run_folder(longer.key).glob("*/step-*"))] == [
        f"step-00000{n}" for n in range(4, 9)
    ]
    assert control_for(home, Tree(home).find("study"), None) is None
    treated = finish(home, editing.branch(home, "study", None, {}, "person", later=[grant]).ref)
    spec["run"] = {"steps": 9}
    assert whole_panel(longer) == whole_panel(run_new(home, spec, "whole"))
    assert whole_panel(treated) == whole_panel(
        run_new(home, spec | {"interventions": [grant]}, "b")
    )
    sweep = plan_sweep(home, "study", {"run.seed": [1, 2]}, "person")
    approve(home, sweep.ref)
    runs.run(home, sweep.ref)
    assert {cell.step for cell in series_results(home, sweep).cells} == {8}
    assert audit.verify(home, "study").passed


def test_a_longer_poll_asks_only_about_its_new_dates(home, people, server):
    import_sample(home, "bls-2016")
    data = {"start": "2016-06-01", "signals": [{"source": "bls-2016", "series": "unemployment"}]}
    run_new(home, poll(data=data))
    server.prompts.clear()
    ref = editing.branch(home, "study", None, {}, "person", steps=5).ref
    shown = checkpoints.request(home, ref)
    assert shown.open() == ["design", "data", "dispatch"] and shown.review.estimate.requests == 12
    finish(home, ref)
    assert len(server.prompts) == 12 and all("1 October 2016" in p for p in server.prompts)


@pytest.mark.parametrize(
    ("at", "options", "message"),
    [
        (7, {"steps": 9}, "steps 0 to 5. Extend it first"),
        (6, {}, "steps 0 to 5"),
        (1, {"steps": 3}, "fewer steps than its parent's 6"),
        (3, {"later": [{"at": 2, "do": "relocate"}]}, "step 2 comes before the fork at 3"),
        (1, {"later": [{"at": 1, "set": {"run.seed": 2}}]}, "another seed.* takes an edit"),
        (1, {"steps": 10**6}, "run.steps"),
        (None, {}, "needs `at`"),
    ],
)
def test_a_branch_that_could_not_share_its_parents_history_is_refused(home, at, options, message):
    editing.create(home, "study", town(), "person")
    with pytest.raises(SociumError, match=message):
        editing.branch(home, "study", at, {}, "person", **options)


def test_the_log_is_paged_and_always_has_the_current_version(home):
    editing.create(home, "study", town(population={"size": 20}), "person")
    for seed in range(2, 46):
        seeded(home, seed)
    Tree(home).roll_back("study", "v2", "person")
    pages = [history.log(home, "study")]
    while pages[-1].more_before:
        pages.append(history.log(home, "study", pages[-1].more_before))
    assert [len(page.versions) for page in pages] == [21, 21, 5]
    whole = history.log(home, "study", whole=True)
    assert {v.version for p in pages for v in p.versions} == {v.version for v in whole.versions}
    assert (len(whole.versions), len(whole.operations)) == (45, 46)


class Researcher(RuleBasedStateMachine):
    """The product, beside a plain account of what it should hold."""

    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.home = Home(Path(self.folder.name))
        self.tree = Tree(self.home)
        self.known, self.panels, self.approved, self.trail = {}, {}, set(), []
        spec = town(population={"size": 30}, run={"steps": 3})
        self.made(editing.create(self.home, "study", spec, "person"))

    def teardown(self):
        assert audit.verify(self.home, None).passed
        self.folder.cleanup()

    def made(self, node):
        self.known.setdefault(node.ref, (self.tree.find(node.ref), self.open(node.ref).manifest))
        self.trail += [node.ref] * (self.trail[-1:] != [node.ref])

    def open(self, ref):
        return self.tree.open(ref)[1]

    def pick(self, index):
        return list(self.known)[-1 - index % len(self.known)]

    @rule(index=st.integers(0, 3), path=st.sampled_from(["run.seed", "population.size"]))
    def edit(self, index, path):
        spec = self.open(ref := self.pick(index)).spec
        value = 1 + (spec.run.seed if path == "run.seed" else spec.population.size)
        self.made(editing.edit(self.home, ref, "assistant", changes={path: value}))

    @rule(index=st.integers(0, 3), at=st.integers(0, 2), more=st.integers(0, 1), do=st.booleans())
    def branch(self, index, at, more, do):
        steps = self.open(ref := self.pick(index)).spec.run.steps + more
        change = {"do": "relocate"} if do else {}
        self.made(editing.branch(self.home, ref, at, change, "assistant", steps=steps))

    @rule(index=st.integers(0, 3), only=st.sampled_from([(), (), (), ("design", "data")]))
    def approve(self, index, only):
        shown = checkpoints.request(self.home, ref := self.pick(index))
        decisions.decide(self.home, shown, True, "terminal", only=only)
        self.approved |= set() if only else {ref}

    @rule(index=st.integers(0, 3), population=st.booleans())
    def reject(self, index, population):
        only = ["population"] * population
        checkpoints.reject(self.home, ref := self.pick(index), "terminal", "No.", only=only)
        people = self.open(ref).spec.population
        alike = {r for r in self.known if population and self.open(r).spec.population == people}
        self.approved -= {ref, *alike}

    @rule(index=st.integers(0, 3))
    def run(self, index):
        node = self.tree.find(ref := self.pick(index))
        ready = node.fork is None or node.parent_ref in self.panels
        if ref in self.panels or (ref in self.approved and ready):
            runs.run(self.home, ref)
            self.panels.setdefault(ref, whole_panel(self.open(ref)))
        else:
            with pytest.raises(SociumError, match=r"not approved|first"):
                runs.run(self.home, ref)

    @rule(index=st.integers(0, 3))
    def approve_and_run(self, index):
        self.approve(index, ())
        self.run(index)

    @rule(index=st.integers(0, 9))
    def roll_back(self, index):
        self.made(self.tree.roll_back("study", self.pick(index), "assistant"))

    @rule()
    def undo(self):
        if self.trail[1:]:
            self.tree.undo("study", "assistant")
            self.trail.pop()
        else:
            with pytest.raises(SociumError, match="Nothing is left"):
                self.tree.undo("study", "assistant")

    @invariant()
    def every_version_is_intact_and_only_approved_ones_have_steps(self):
        assert self.tree.find("study").ref == self.trail[-1]
        assert self.tree.nodes("study") == [node for node, _ in self.known.values()]
        for ref, (_, manifest) in self.known.items():
            assert (version := self.open(ref)).manifest == manifest
            if ref in self.panels:
                assert whole_panel(version) == self.panels[ref]
            else:
                assert version.progress()[0] == 0


TestResearcher = pytest.mark.slow(Researcher.TestCase)
TestResearcher.settings = settings(max_examples=20, stateful_step_count=25)
