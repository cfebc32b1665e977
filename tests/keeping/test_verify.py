import shutil
import sqlite3
from contextlib import closing

import pyarrow as pa
import pytest

from socium.errors import SociumError
from socium.home.folder import Home
from socium.scenarios import CLASSICS
from socium.scenarios.abm.schelling import Schelling
from socium.signals.importing import import_sample
from socium.study_state import editing, runs
from socium.study_state.tree import Tree
from socium.workflows.audit import verify

from support.forging import forge_step
from support.studies import approve, poll, run_branch, run_new, socium, town


def statuses(found):
    return found.integrity.status, found.metrics.status, found.replay.status


@pytest.mark.parametrize("kind", CLASSICS)
def test_every_classic_model_verifies(home, kind):
    spec = town(population={"size": 12}, scenario={"kind": kind}, run={"steps": 4, "replicates": 2})
    run_new(home, spec)
    run_branch(home, "study", 3)
    found = verify(home, "study")
    assert statuses(found) == ("passed",) * 3 and found.replay.checked == 2 * (4 + 1)


@pytest.mark.parametrize("damage", ["truncated", "altered", "deleted"])
def test_any_damaged_file_is_named(home, people, server, damage):
    import_sample(home, "bls-2016")
    run_new(home, poll(run={"steps": 2}))
    run_branch(home, "study", 1, broadcast="News.")
    run_new(home, town(scenario={"kind": "sugarscape"}, run={"steps": 1}), "sugar")
    patterns = ["blobs/*/*", "runs/*/replicate-*/*/*", "pools/*/data/*"]
    patterns += ["runs/*/job.json", "signals/*.parquet", "pools/*/*/*.manifest"] * (
        damage != "deleted"
    )
    files = [path for pattern in patterns for path in home.path.glob(pattern)]
    files += [Tree(home).open("study")[1].answers_path, home.database] * (damage != "altered")
    assert len(files) > 25
    for path in files:
        data = path.read_bytes()
        path.unlink()
        if damage != "deleted":
            middle = 40 if path.parent.name == "signals" else len(data) // 2
            rest = bytes([data[middle] ^ 1]) + data[middle + 1 :]
            path.write_bytes(data[:middle] + rest * (damage == "altered"))
        try:
            said = verify(Home(home.path), None).integrity.problems
        except SociumError as error:
            said = [str(error)]
        assert any(str(path) in problem for problem in said), (path, said)
        path.write_bytes(data)
    assert verify(home, None).passed


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE answers SET reply = replace(reply, '0.', '1.') WHERE rowid = 30",
        "UPDATE answers SET prompt = prompt || '!' WHERE rowid = 30",
        "DELETE FROM answers WHERE rowid = 30",
    ],
)
def test_an_altered_reply_is_named(home, people, server, statement):
    path = run_new(home, poll()).answers_path
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(statement)
    assert str(path) in verify(home, "study").integrity.problems[0]
    if statement.startswith("UPDATE"):
        with pytest.raises(SociumError, match=r"answers\.db was altered"):
            run_branch(home, "study", 1)


def test_a_branch_does_not_ask_afresh_when_its_parents_replies_are_lost(home, people, server):
    run_new(home, poll()).answers_path.unlink()
    with pytest.raises(SociumError, match=r"answers\.db is missing"):
        run_branch(home, "study", 1)


def test_a_missing_or_misplaced_step_is_named(home):
    version = run_new(home, town())
    first, second, last = (version.panel.path(0, step, "") for step in (0, 1, 5))
    shutil.rmtree(last)
    assert "step-000005 is missing" in verify(home, "study").integrity.problems[0]
    assert runs.status(home, "study").state == "interrupted"
    runs.run(home, "study")
    assert verify(home, "study").passed
    shutil.rmtree(second)
    with pytest.raises(SociumError, match="step-000001 is missing"):
        runs.status(home, "study")
    shutil.copytree(first, second)
    assert "belongs to another run or step" in verify(home, "study").integrity.problems[0]


def test_forged_metrics_and_forged_rows_are_told_apart(home):
    version = run_new(home, town())
    forge_step(version, 2, metrics={"content": 0.123})
    found = socium(home, "verify", "study", code=1)
    assert [found[n]["status"] for n in ("integrity", "metrics", "replay")] == [
        "passed",
        "failed",
        "passed",
    ]
    assert "step 2 of replicate 0, 'content' is stored as 0.123" in found["metrics"]["problems"][0]
    version = run_new(home, town(), "other")
    rows = version.panel.rows(0, 5)
    moved = pa.array(rows["x"].to_numpy()[::-1])
    forge_step(version, 5, rows=rows.set_column(rows.column_names.index("x"), "x", moved))
    assert statuses(verify(home, "other")) == ("passed", "passed", "failed")


def test_a_changed_scenario_fails_only_the_replay_and_says_why(home, monkeypatch):
    run_new(home, town())
    monkeypatch.setattr(Schelling, "revision", 99)
    monkeypatch.setattr(Schelling, "apply", lambda self, state, actions, draws: state)
    found = verify(home, "study")
    assert statuses(found) == ("passed", "passed", "failed")
    assert "this is scenario revision 99" in found.replay.problems[0]


def test_an_unfinished_run_verifies_as_far_as_it_goes(home):
    approve(home, editing.create(home, "study", town(), "person").ref)
    assert statuses(verify(home, "study")) == ("passed", "not checked", "not checked")
    with pytest.raises(SociumError, match="cancelled"):
        runs.run(home, "study", runs.Listener(lambda: runs.cancel(home, "study")))
    found = verify(home, "study@v1")
    assert found.passed and 0 < found.replay.checked == runs.status(home, "study").steps_done < 6


@pytest.mark.parametrize("branched", [False, True])
def test_the_loss_of_a_whole_run_is_named(home, branched):
    version = run_new(home, town())
    if branched:
        run_branch(home, "study", 3)
    shutil.rmtree(folder := home.run_folder(version.key))
    found = verify(home, "study")
    assert not found.passed and str(folder) in found.integrity.problems[0]
    runs.run(home, "study@v1")
    assert verify(home, "study").passed


def test_a_gap_hides_no_other_damage(home):
    panel = run_new(home, town()).panel
    shutil.rmtree(panel.path(0, 4, ""))
    panel.path(0, 1, "panel.parquet").write_bytes(b"")
    found = verify(home, "study")
    assert (found.integrity.failures, found.metrics.status) == (2, "partly checked")
