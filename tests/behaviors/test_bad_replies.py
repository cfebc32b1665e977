"""A bad reply is retried, then missing or given to a declared fallback. It is never an answer."""

import shutil
from contextlib import closing

import numpy as np
import pyarrow.parquet as pq
import pytest

from socium.errors import Paused, SociumError
from socium.llm.models import add_model
from socium.reports.report import write_report
from socium.study_state import runs
from socium.study_state.tree import Tree
from socium.workflows.exports import export
from socium.workflows.results import results
from socium.workflows.tracing import trace

from support.studies import asking, run_branch, run_new, town, whole_panel
from support.vllm import MODEL, FakeVllm

pytestmark = pytest.mark.usefixtures("people", "server")
RATING = {"id": "rating", "text": "Rate it.", "kind": "number", "min": 0, "max": 1}


def in_the_west(reply, otherwise=None):
    return lambda prompt, seed: reply if "West" in prompt else otherwise


def westerners(version):
    return np.array(version.roster.table["town"].to_pylist()) == "West"


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        ("I cannot rate this on a 0 to 1 scale", "invalid"),
        ("-0.8", "invalid"),
        ("70", "invalid"),
        ("0." + "3" * 500, "truncated"),
    ],
    ids=lambda value: value[:12],
)
def test_a_bad_number_is_missing_and_can_be_traced(home, server, reply, status):
    server.says = in_the_west(reply, "0.25")
    version = run_new(home, asking(RATING, samples=2, max_failures=0.5))
    panel, west = whole_panel(version), westerners(version)
    assert panel["rating"] == [None if gone else 0.25 for gone in west]
    assert panel["source"] == ["missing" if gone else "llm" for gone in west]
    assert version.panel.record(0, 0).metrics == {"rating": 0.25}
    assert sum("West" in prompt for prompt in server.prompts) == 2 * 2 * 3

    [decision] = trace(home, "study", int(west.argmax()), 0).decisions
    assert (decision.status, decision.action) == (status, {"rating": None})
    assert [exchange.final for exchange in decision.exchanges] == [False, False, True] * 2
    for exchange in decision.exchanges:
        assert reply.startswith(exchange.reply) and exchange.prompt in server.prompts
        assert MODEL in exchange.model and exchange.tokens_in == len(exchange.prompt) + 2


def test_an_answer_off_the_list_is_missing_and_is_reported(home, server):
    server.says = in_the_west("Perhaps")
    version = run_new(home, asking(size=90, ask="generate", max_failures=0.5))
    lost, found = int(westerners(version).sum()), results(home, "study")
    assert found.steadiness.statuses == {"ok": 90 - lost, "invalid": lost}
    assert f"{lost / 90:.1%} of those on fair. Of them, {lost} ended up missing" in " ".join(
        write_report(home, "study").warnings
    )
    shares = version.panel.record(0, 0).metrics
    assert shares["fair: Yes"] + shares["fair: No"] == pytest.approx(1)
    assert found.realism[0].agents == 90 - lost


def test_a_run_of_nothing_but_bad_replies_is_no_success_and_stops_early(home, server):
    server.says = lambda prompt, seed: "Perhaps"
    with pytest.raises(Paused, match=r"no usable reply.*'Perhaps'"):
        run_new(home, asking(size=2000, ask="generate"))
    assert runs.status(home, "study").steps_done == 0 and len(server.prompts) < 2000
    assert 300 < export(home, "study", "failures").rows == len(server.prompts)
    with pytest.raises(SociumError, match=r"not finished \(paused"):
        results(home, "study")


def test_one_bad_reply_does_not_end_the_run_and_its_retry_has_a_new_seed(home, server):
    seeds = []
    server.says = lambda prompt, seed: seeds.append(seed) or ("70" if seed == seeds[0] else "1")
    panel = whole_panel(run_new(home, asking(RATING, size=30, ask="generate", max_failures=0)))
    assert panel["rating"] == [1] * 30 and len(set(seeds)) == len(seeds) == 31


def test_too_many_failures_pause_before_the_step_and_resuming_retries_only_those(home, server):
    server.says = lambda prompt, seed: "No idea." if "July" in prompt and "West" in prompt else None
    with pytest.raises(Paused, match="Step 1 is paused before it is stored"):
        run_new(home, asking(steps=3, ask="stated"))
    paused = runs.status(home, "study")
    assert (paused.state, paused.steps_done, paused.approval) == ("paused", 1, "approved")
    answered = {prompt for prompt in server.prompts if server.says(prompt, 0) is None}
    server.says, server.prompts = lambda prompt, seed: None, []
    assert runs.run(home, "study").state == "done" and answered.isdisjoint(server.prompts)
    assert set(whole_panel(Tree(home).open("study")[1])["source"]) == {"llm"}


def test_a_branch_inherits_failures_even_once_the_model_would_do_better(home, server):
    server.says = in_the_west("No idea.")
    parent = run_new(home, asking(steps=2, ask="stated", max_failures=0.5))
    server.says = lambda prompt, seed: None
    shutil.rmtree(home.path / "cache")
    assert whole_panel(run_branch(home, "study", 0)) == whole_panel(parent)
    assert "missing" in whole_panel(parent)["source"]


def test_a_failure_is_not_cached_for_other_studies(home, server):
    server.says = in_the_west("No idea.")
    run_new(home, spec := asking(ask="stated", max_failures=0.5))
    server.says = lambda prompt, seed: None
    assert set(whole_panel(run_new(home, spec, "again"))["source"]) == {"llm"}
    assert runs.status(home, "again").usage.cache_hits == 8


def test_a_declared_rule_stands_in_and_the_source_says_so(home, server):
    server.says = lambda prompt, seed: "?"
    behavior = {"kind": "llm", "model": "fake", "ask": "stated", "max_failures": 1, "retries": 0}
    ruled = whole_panel(run_new(home, town(), "ruled"))
    panel = whole_panel(run_new(home, town(behavior=behavior | {"fallback": {"kind": "rule"}})))
    assert panel | {"source": 0} == ruled | {"source": 0} and set(panel["source"]) == {
        "fallback:rule"
    }
    idle = whole_panel(run_new(home, town(behavior=behavior), "idle"))
    assert set(idle["decision"]) == {None} and idle["x"][:400] == idle["x"][-400:]


def test_a_declared_model_stands_in_only_where_needed(home, server, tmp_path):
    server.says = lambda prompt, seed: "0.5" if "Rate" in prompt else in_the_west("?")(prompt, seed)
    fair = asking()["scenario"]["questions"][0]
    with closing(FakeVllm()) as spare:
        add_model(home, "spare", backend="vllm", model=MODEL, url=spare.url)
        fallback = {"kind": "llm", "model": "spare"}
        spec = asking(fair, RATING, ask="stated", samples=1, max_failures=0.5, fallback=fallback)
        version = run_new(home, spec)
    west, panel = westerners(version), whole_panel(version)
    assert panel["source"] == ["llm+fallback:llm" if w else "llm" for w in west]
    assert f"went to {MODEL}" in " ".join(results(home, "study").warnings)
    assert None not in panel["fair"] and ["West" in p for p in spare.prompts] == [True] * 4
    decision = trace(home, "study", int(west.argmax()), 0, item="fair").decisions[0]
    assert (decision.source, decision.status) == ("fallback:llm", "invalid")
    assert [exchange.status for exchange in decision.exchanges] == ["invalid"] * 6 + ["ok"] * 2

    decisions, replies = (
        pq.read_table(export(home, "study", name, tmp_path / f"{name}.parquet").path)
        for name in ("decisions", "replies")
    )
    assert decisions.num_rows == 6000 and replies.num_rows == len(server.prompts + spare.prompts)
    final = replies.filter(replies["final"]).select(["item", "situation", "status"])
    joined = decisions.join(final.rename_columns({"status": "reply"}), ["item", "situation"])
    assert joined["status"].to_pylist() == joined["reply"].to_pylist()


def test_a_refusal_is_not_read_as_an_option_from_logprobs(home, server):
    letters = server.letters
    server.letters = lambda p: letters(p) if "at random" in p else {"I": 0.97, "B": 0.001}
    scale = {"id": "q", "text": "Rate it.", "options": list(range(11)), "ordered": True}
    with pytest.raises(Paused, match=r"Only 0\.1% of its probability"):
        run_new(home, asking(scale))


def test_one_question_without_answers_is_not_hidden_by_the_others(home, server):
    server.says = lambda prompt, seed: "No idea."
    others = [{"id": f"q{n}", "text": f"{n}?", "options": ["Yes", "No"]} for n in range(30)]
    with pytest.raises(Paused, match="decisions on 'rating'"):
        run_new(home, asking(RATING, *others, samples=2))
