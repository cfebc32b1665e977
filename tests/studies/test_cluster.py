"""Runs on a real Dask scheduler with two worker processes, which share no disk with the home."""

import subprocess

import pytest

from socium.errors import Paused, SociumError, Withheld
from socium.home.allowances import AllowanceSpent
from socium.home.jobs import AlreadyRunning, Cancelled, Job
from socium.population.restricting import restrict_pool
from socium.study_state import editing, runs
from socium.study_state.cluster.connection import Connection
from socium.study_state.cluster.desk import Desk, check_portable
from socium.study_state.cluster.post import Letter
from socium.study_state.listening import Listener
from socium.study_state.tree import Tree
from socium.workflows.audit import verify
from socium.workflows.sweeps import plan_sweep
from socium.workflows.tables import parts_of

from support.cluster import Cluster
from support.studies import (
    SOCIUM,
    approve,
    asking,
    digests,
    finish,
    poll,
    run_branch,
    run_new,
    socium,
    town,
    wait_until,
    whole_panel,
)


@pytest.fixture(scope="module")
def _cluster(tmp_path_factory):
    yield (made := Cluster(tmp_path_factory.mktemp("cluster")))
    made.close()


@pytest.fixture
def cluster(_cluster):
    _cluster.grow_to(2)
    return _cluster


def spread(home, cluster, ref, listener=None):
    approve(home, ref)
    runs.run(home, ref, listener, cluster=cluster.address)
    return None if "@s" in ref else Tree(home).open(ref)[1]


def spread_new(home, cluster, spec, listener=None, name="far"):
    return spread(home, cluster, editing.create(home, name, spec, "person").ref, listener)


def killing(cluster, after):
    heard = []

    def hear(*_):
        heard.append(1)
        if len(heard) == after:
            cluster.kill_one()

    return hear


@pytest.mark.slow
def test_replicates_and_branches_equal_a_local_run_when_a_worker_is_killed(home, cluster):
    spec = town(population={"size": 20_000}, run={"steps": 50, "replicates": 3})
    near = run_new(home, spec)
    far = spread_new(home, cluster, spec, Listener(on_step=killing(cluster, 5)))
    assert len(cluster.alive()) == 1 and digests(far) == digests(near)
    assert far.panel.rows(2, 49) == near.panel.rows(2, 49)

    change = {"set": {"threshold": 0.6}}
    branch = spread(home, cluster, editing.branch(home, "far", 47, change, "person").ref)
    assert digests(branch) == digests(run_branch(home, "study", 47, **change))
    assert verify(home, "far").passed
    assert not [*cluster.folder.rglob("*.parquet"), *cluster.folder.rglob("blobs")]


@pytest.mark.slow
@pytest.mark.parametrize("behavior", [{}, {"ask": "sample", "samples": 4, "history": 1}])
def test_shards_pay_once_and_equal_a_local_run(home, people, server, cluster, behavior):
    spec = poll(interventions=[{"at": 1, "broadcast": "A fair is planned.", "count": 700}])
    spec["behavior"] |= behavior
    far = spread_new(home, cluster, spec, Listener(on_step=killing(cluster, 2)))
    asked = len(server.prompts)
    near = run_new(home, spec)  # The server jitters, so only the shared cache makes them agree.
    assert whole_panel(far) == whole_panel(near) and len(server.prompts) == asked
    assert runs.status(home, "far").usage.calls >= asked > 0
    assert behavior or len(set(server.prompts)) == asked

    def situations(version):
        trace = version.panel.traces(0, 3)["fair"]
        return len(trace.situations), [trace.situations[own] for own in trace.of_agent]

    assert situations(far) == situations(near) and verify(home, "far").passed
    assert sum(map(len, parts_of(far, "decisions"))) == 4 * 3000


@pytest.mark.slow
def test_workers_may_die_before_their_finished_tasks_are_heard_of(
    home, people, server, cluster, monkeypatch
):
    news = Connection.news

    def late(connection):
        found = news(connection)
        if not all(isinstance(own, Letter) for own in found):
            monkeypatch.setattr(Connection, "news", news)
            while cluster.alive():
                cluster.kill_one()
            cluster.grow_to(1)
        return found

    monkeypatch.setattr(Connection, "news", late)
    far = spread_new(home, cluster, spec := poll(run={"steps": 2}))
    assert digests(far) == digests(run_new(home, spec))


@pytest.mark.slow
def test_workers_share_one_cap_and_the_run_resumes(home, people, server, cluster):
    spec = poll(run={"steps": 3, "replicates": 4}, budget={"calls": 20})
    ref = editing.create(home, "far", spec, "person").ref
    with pytest.raises(AllowanceSpent):
        spread(home, cluster, ref)
    assert 0 < len(server.prompts) <= 20 and runs.status(home, ref).state == "paused"
    far = spread(home, cluster, ref)
    assert len(server.prompts) == len(set(server.prompts)) == 36
    assert digests(far) == digests(run_new(home, spec))


@pytest.mark.slow
def test_bad_replies_pause_it_early_and_are_tried_again(home, people, server, cluster):
    server.says = lambda prompt, seed: "Pardon?"
    spec = asking(size=2000, ask="generate", retries=0)
    ref = editing.create(home, "far", spec, "person").ref
    with pytest.raises(Paused, match="no usable reply"):
        spread(home, cluster, ref)
    assert len(server.prompts) <= 512
    server.says = lambda prompt, seed: "Pardon?" if seed % 100 == 0 else None
    with pytest.raises(AllowanceSpent):  # The bad replies were paid for.
        spread(home, cluster, ref)
    sources = whole_panel(spread(home, cluster, ref))["source"]
    assert 0 < sources.count("missing") < 60 and verify(home, "far").passed


@pytest.mark.slow
def test_a_sweep_of_branches_is_spread_and_can_be_cancelled(home, cluster):
    for name in ("near", "far"):
        editing.create(home, name, town(run={"steps": 6, "replicates": 2}), "person")
        editing.branch(home, name, 3, {"set": {"threshold": 0.6}}, "person")
    varied = {"scenario.threshold": [0.2, 0.3, 0.5]}
    near, far = (plan_sweep(home, name, varied, "person") for name in ("near", "far"))
    approve(home, near.ref)
    runs.run(home, near.ref)
    with pytest.raises(Cancelled):
        spread(home, cluster, far.ref, Listener(on_step=lambda: runs.cancel(home, far.ref)))
    assert runs.status(home, far.ref).state == "cancelled"
    socium(home, "run", far.ref, "--cluster", cluster.file)
    ours, theirs = ([digests(v) for _, v in own.members(home)] for own in (far, near))
    assert ours == theirs and len(ours) == 6


@pytest.mark.slow
def test_a_version_that_cannot_begin_does_not_fail_the_others_of_its_series(home, cluster):
    editing.create(home, "far", town(run={"steps": 6, "replicates": 1}), "person")
    series = plan_sweep(home, "far", {"scenario.threshold": [0.2, 0.5]}, "person")
    first, busy = (node for node, _ in series.members(home))
    with Job(home.run_folder(busy.key)).barred(""), pytest.raises(AlreadyRunning):
        spread(home, cluster, series.ref)
    assert "stopped with its series" in runs.status(home, first.ref).message


@pytest.mark.slow
def test_workers_are_freed_when_the_coordinator_is_killed(home, cluster):
    ref = editing.create(home, "long", town(run={"steps": 50_000, "replicates": 2}), "person").ref
    words = ["run", ref, "--yes", "--cluster", cluster.address, "--home", str(home.path)]
    with subprocess.Popen([*SOCIUM, *words], stderr=subprocess.DEVNULL) as coordinator:
        wait_until(lambda: all(Tree(home).open(ref)[1].panel.own_steps(r) for r in (0, 1)))
        coordinator.kill()
    assert runs.status(home, ref).state == "interrupted"
    editing.create(home, "far", town(), "person")
    socium(home, "run", "far", "--yes", "--detach", "--cluster", cluster.address)
    assert runs.wait(home, "far", 60).state == "done"


@pytest.mark.slow
def test_a_lost_scheduler_pauses_the_run(home, tmp_path):
    (folder := tmp_path / "cluster").mkdir()
    own = Cluster(folder)
    try:
        own.grow_to(1)
        # Far more steps than a worker sends in its first lot, or the run would end regardless.
        spec = town(population={"size": 20_000}, run={"steps": 1000})
        with pytest.raises(Paused, match="scheduler was lost"):
            spread_new(home, own, spec, Listener(on_step=own.scheduler.kill))
    finally:
        own.close()
    assert runs.status(home, "far").state == "paused" and finish(home, "far").finished()


@pytest.mark.parametrize("address", ["local", "inproc://127.0.0.1/1/1", "tcp://:8786"])
def test_what_is_no_schedulers_address_is_refused(home, address):
    approve(home, editing.create(home, "far", town(), "person").ref)
    with pytest.raises(SociumError, match="is no scheduler"):
        runs.run(home, "far", cluster=address)
    assert runs.status(home, "far").state == "not started"


def test_no_row_goes_to_a_worker_once_its_pool_is_restricted(home, people):
    version = run_new(home, town(population={"pool": "people", "size": 400}))
    desk, roster = Desk(version, None, Listener()), version.manifest.assets["roster"]
    step = home.run_folder(version.key).name, 0, 0, "panel.parquet"
    assert desk.blob(roster) and desk.read(*step)
    restrict_pool(home, "people", 10)
    for hand_over in (
        lambda: desk.blob(roster),
        lambda: desk.read(*step),
        lambda: check_portable(Tree(home).open("study")[1]),
    ):
        with pytest.raises(Withheld, match="stay on this computer"):
            hand_over()
