"""A hundred kills at random moments, a full disk, and eight writers at once."""

import os
import random
import shutil
import signal
import subprocess
from contextlib import closing

import pytest

from socium.home.folder import Home
from socium.llm.models import add_model
from socium.population.importing import import_file
from socium.population.pools import Pools
from socium.signals.store import SignalStore
from socium.study_state import editing, runs
from socium.study_state.tree import Tree
from socium.workflows.archives.packing import pack
from socium.workflows.audit import verify

from support import victims
from support.studies import approve, made_up_people, poll, run_new, socium, town, whole_panel
from support.vllm import MODEL

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL and fork")
KILLS = {"rule runs": 30, "model runs": 30, "edits": 25, "imports": 15}
WINDOW = 4


def under_fire(what, start, work, *arguments, outcome, after_kill=lambda home: None, reach=0.5):
    """Copies of the home `start` do `work`: one in peace, and others killed until they finish."""
    luck, kills, copies = random.Random(what), 0, (start.path.with_name(f"c{n}") for n in range(99))
    calm = Home(shutil.copytree(start.path, next(copies)))
    seconds = victims.timed(work, calm.path, *arguments)
    expected = outcome(calm)
    while kills < KILLS[what]:
        home = Home(shutil.copytree(start.path, next(copies)))
        while True:
            process = victims.begun(work, home.path, *arguments)
            process.join(luck.uniform(0, reach * seconds) if kills < KILLS[what] else None)
            process.kill()
            process.join()
            if process.exitcode != -signal.SIGKILL:
                break
            kills += 1
            after_kill(Home(home.path))
        assert process.exitcode == 0
        assert outcome(home) == expected and verify(home, None).passed


def panels(home):
    return [whole_panel(Tree(home).open(node.ref)[1]) for node in Tree(home).nodes("study")]


@pytest.mark.slow
def test_killed_rule_runs_resume_to_the_same_panels(home):
    scenario, run = {"kind": "sugarscape", "replacement": True}, {"steps": 25, "replicates": 2}
    editing.create(
        home, "study", town(population={"size": 60}, scenario=scenario, run=run), "person"
    )
    editing.branch(
        home,
        "study",
        9,
        {"do": "grant", "args": {"sugar": 9}, "share": 0.5, "until": 14},
        "person",
        steps=30,
    )

    def none_seems_to_run(home):
        assert "running" not in {runs.status(home, f"study@v{n}").state for n in (1, 2)}

    under_fire("rule runs", home, victims.run_all, outcome=panels, after_kill=none_seems_to_run)


@pytest.mark.slow
def test_killed_model_runs_repeat_only_the_calls_in_flight(home, people, server):
    server.jitter, server.delay = 0, 0.02
    add_model(home, "fake", backend="vllm", model=MODEL, url=server.url, concurrency=WINDOW)
    editing.create(home, "study", poll(run={"steps": 8}), "person")
    editing.branch(home, "study", 3, {"broadcast": "News.", "share": 0.5}, "person")
    kept = set()

    def account_for(home):
        asked = server.prompts[:]
        del server.prompts[: len(asked)]
        assert kept.isdisjoint(asked)
        with closing(Tree(home).open("study")[1].records()) as records:
            kept.update(entry.prompt for entry in records.entries())
        # The next requests go out while the replies to the last ones are stored.
        assert len(set(asked) - kept) <= 2 * WINDOW

    def outcome(home):
        account_for(home)
        kept.clear()
        return panels(home)

    under_fire("model runs", home, victims.run_all, outcome=outcome, after_kill=account_for)


@pytest.mark.slow
def test_killed_edits_leave_whole_versions_or_none(home):
    def versions(home):
        nodes = Tree(home).nodes("study")
        manifests = (Tree(home).open(node.ref)[1].manifest for node in nodes)
        kinds = [operation.kind for operation in Tree(home).operations("study", -1)]
        return kinds, [node.parent for node in nodes], [(m.spec, m.assets) for m in manifests]

    def is_whole(home):
        assert verify(home, None).passed

    under_fire("edits", home, victims.edit_all, town(), outcome=versions, after_kill=is_whole)


@pytest.mark.slow
def test_killed_imports_leave_the_old_data_or_the_new(home, people, write, tmp_path):
    run_new(theirs := Home(tmp_path / "theirs"), town(run={"steps": 20}))
    rows = "".join(f"rain,{1900 + n}-04,{1900 + n}-05-01,{n}\n" for n in range(100))
    files = (
        write("more.csv", made_up_people(3000)),
        write("s.csv", "series,period,published_at,value\n" + rows),
        pack(theirs, "study").path,
    )

    def contents(home):
        pool = Pools(home).open("people")
        return (
            pool.take(range(pool.info.rows)).to_pydict(),
            SignalStore(home).sources(),
            panels(home),
        )

    def is_whole(home):
        assert verify(home, None).passed
        assert len(Pools(home).open("people").read(["age"])) in (600, 3000)
        assert [source.records for source in SignalStore(home).sources()] in ([], [100])
        assert [runs.status(home, name).state for name in Tree(home).names()] in ([], ["done"])

    options = {"outcome": contents, "after_kill": is_whole, "reach": 1}
    under_fire("imports", home, victims.import_all, *files, **options)


def test_eight_processes_editing_one_study_lose_no_edit(home, people, server):
    editing.create(home, "study", poll(population={"pool": "people", "size": 20}), "person")
    writers = [victims.begun(victims.add_metrics, home.path, writer, 5) for writer in range(8)]
    for writer in writers:
        writer.join()
    assert [writer.exitcode for writer in writers] == [0] * 8
    spec = Tree(home).open("study")[1].spec
    kept = [*spec.behavior["glossary"], *(metric.name for metric in spec.metrics)]
    assert sorted(kept) == [f"{writer} {n}" for writer in range(8) for n in range(5)]
    assert [node.parent for node in Tree(home).nodes("study")[1:]] == [
        f"v{n + 1}" for n in range(40)
    ]


@pytest.fixture
def small_disk(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", str(disk)]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("needs the right to mount a small disk")
    yield disk
    subprocess.run(["umount", "--lazy", str(disk)], check=True)


@pytest.mark.slow
def test_a_full_disk_gives_a_clear_error_and_loses_nothing(small_disk, tmp_path, write, server):
    server.jitter = 0
    crowd = town(population={"size": 20_000}, run={"steps": 12})
    small, roomy = Home(small_disk / "home"), Home(tmp_path / "roomy")
    for home in (small, roomy):
        add_model(home, "fake", backend="vllm", model=MODEL, url=server.url)
        import_file(home, write("people.csv", made_up_people()), "people", id_column="id")
        for name, spec in (("crowd", crowd), ("study", poll(run={"steps": 12}))):
            approve(home, editing.create(home, name, spec, "person").ref)
    for free, command in [
        (0, ["study", "edit", "crowd", "--set", "run.seed=2"]),
        (0, ["run", "crowd"]),
        (300, ["run", "crowd"]),
        (150, ["run", "study"]),
        (900, ["run", "study"]),
        (100, ["study", "edit", "crowd", "--set", "population.size=900000"]),
        (100, ["study", "pack", "crowd"]),
        (40, ["pool", "import", write("more.csv", made_up_people(20_000)), "--name", "people"]),
    ]:
        (filler := small_disk / "filler").write_bytes(
            bytes(shutil.disk_usage(small_disk).free - 1024 * free)
        )
        assert "The disk is full" in socium(small, *command, code=1)["error"], command
        filler.unlink()
        assert verify(small, None).passed
    assert 0 < runs.status(small, "crowd").steps_done < 12 and server.prompts
    assert Pools(small).open("people").info.rows == 600
    for name in ("crowd", "study"):
        found = [runs.run(home, name).ref for home in (small, roomy)]
        assert found == [f"{name}@v1"] * 2
        assert whole_panel(Tree(small).open(name)[1]) == whole_panel(Tree(roomy).open(name)[1])
