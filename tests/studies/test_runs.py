import subprocess

import pytest

from socium.errors import SociumError
from socium.home.jobs import Job
from socium.llm.models import add_model
from socium.study_state import checkpoints, decisions, editing, runs
from socium.study_state.tree import Tree

from support.studies import SOCIUM, approve, finish, poll, run_new, town, wait_until, whole_panel
from support.vllm import MODEL


@pytest.mark.parametrize("begin", [runs.run, runs.start])
def test_only_the_exact_version_that_was_approved_runs(home, people, server, begin):
    def refused(ref, message="not approved"):
        with pytest.raises(SociumError, match=message):
            begin(home, ref)

    editing.create(home, "study", poll(), "assistant")
    refused("study")
    shown = checkpoints.request(home, "study")
    refused("study")
    editing.edit(home, "study", "assistant", changes={"run.steps": 50})
    decisions.decide(home, shown, True, "terminal")
    refused("study")
    editing.create(home, "twin", poll(), "assistant")
    refused("twin")
    editing.branch(home, "study@v1", 1, {}, "assistant")
    refused("study@v3")
    approve(home, "study@v3")
    refused("study@v3", "run study@v1 first")
    decisions.decide(home, shown, False, "terminal", "Too dear.")
    refused("study@v1", "Too dear.")
    assert server.prompts == []


def test_an_approval_is_bound_to_what_was_shown(home, people, server):
    editing.create(home, "study", poll(), "assistant")
    shown = checkpoints.request(home, "study")
    assert checkpoints.request(home, "study") == shown and decisions.pending(home) == [shown]
    add_model(home, "fake", backend="vllm", model=MODEL, url=server.url + "/elsewhere")
    checkpoints.request(home, "study")
    with pytest.raises(SociumError, match="changed meanwhile"):
        decisions.decide(home, shown, True, "terminal")


def test_approving_twice_grants_once(home, people, server):
    editing.create(home, "study", poll(), "assistant")
    assert approve(home, "study") == approve(home, "study")
    granted = checkpoints.request(home, "study").review.cap
    assert runs.status(home, "study").allowance_left == granted


def test_a_detached_run_starts_once_and_can_be_cancelled_and_resumed(home, people, server):
    server.delay = 0.4
    approve(home, editing.create(home, "study", poll(run={"steps": 12}), "person").ref)
    assert runs.start(home, "study").state == runs.start(home, "study").state == "running"
    wait_until(lambda: runs.status(home, "study").steps_done)
    runs.cancel(home, "study")
    stopped = runs.wait(home, "study", 30)
    assert stopped.state == "cancelled" and 0 < stopped.steps_done < 12
    server.delay = 0
    runs.start(home, "study")
    assert runs.wait(home, "study", 60).state == "done"
    assert len(server.prompts) == len(set(server.prompts)) == 12 * 12


def killed_once(home, ref, ready):
    command = [*SOCIUM, "run", ref, "--home", str(home.path)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            wait_until(ready)
        finally:
            process.kill()
    assert runs.status(home, ref).state == "interrupted"


@pytest.mark.slow
def test_a_killed_rule_run_resumes_to_the_same_panel(home):
    spec = town(
        scenario={"kind": "schelling", "threshold": 0.8}, run={"steps": 300, "replicates": 2}
    )
    approve(home, editing.create(home, "study", spec, "person").ref)
    version = Tree(home).open("study")[1]
    for steps in (5, 290):
        killed_once(home, "study", lambda steps=steps: version.progress()[0] >= steps)
    assert whole_panel(finish(home, "study")) == whole_panel(run_new(home, spec, "whole"))


def test_a_killed_model_run_repeats_only_the_calls_in_flight(home, people, server):
    server.delay = 0.5
    approve(home, editing.create(home, "study", poll(), "person").ref)
    killed_once(home, "study", lambda: len(server.prompts) >= 24)
    server.delay = 0
    finish(home, "study")
    assert len(set(server.prompts)) == 48
    calls = runs.status(home, "study").usage.calls
    assert calls - server.canaries == len(server.prompts) == 48 + 12


def test_rejecting_stops_the_run_and_grants_never_pile_up(home, people, server):
    allowance = approve(home, editing.create(home, "study", poll(), "person").ref).review.cap
    with pytest.raises(SociumError, match="cancelled"):
        runs.run(
            home, "study", runs.Listener(lambda: checkpoints.reject(home, "study", "terminal", ""))
        )
    stopped = runs.status(home, "study")
    assert (stopped.approval, len(server.prompts)) == ("rejected", 12)
    assert (stopped.usage.calls, stopped.allowance_left.calls) == (1 + 12, 0)
    approve(home, "study")
    assert runs.status(home, "study").allowance_left == allowance


def test_starting_a_run_that_another_finishes_meanwhile_is_no_error(home, monkeypatch):
    approve(home, editing.create(home, "study", town(), "person").ref)
    detach = Job.detach

    def too_late(job, *arguments):
        runs.run(home, "study")
        detach(job, *arguments)

    monkeypatch.setattr(Job, "detach", too_late)
    assert runs.start(home, "study").state == "done"
