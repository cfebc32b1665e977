"""Each way of asking, and each kind of item, against a model whose mind is known."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from socium.errors import SociumError
from socium.llm.checks import register
from socium.llm.models import add_model
from socium.reports.report import write_report
from socium.study_state import checkpoints, editing
from socium.workflows.results import compare, results
from socium.workflows.tracing import trace

from support.mind import options_in
from support.models import T5, downloaded
from support.studies import asking, run_branch, run_new, town, whole_panel

pytestmark = pytest.mark.usefixtures("people", "server")
WAYS = [
    {"ask": "stated"},
    {"ask": "stated", "reasoning": 30},
    {"ask": "sample", "samples": 100},
    {"ask": "generate"},
    {"ask": "generate", "reasoning": True},
]
AMOUNT = {"id": "gift", "text": "How much would you give?", "kind": "number", "min": 0, "max": 20}
SEVERAL = {"id": "do", "text": "Which?", "kind": "several", "options": ["a", "Yes b", "c", "Yes d"]}
WHY = {"id": "why", "text": "Why?", "kind": "text"}
VOTE = {"id": "vote", "text": "A fair?", "options": ["No", "Maybe", "Yes"]}


def northerners(version):
    return np.array(version.roster.table["town"].to_pylist()) == "North"


@pytest.mark.parametrize("way", WAYS, ids=str)
def test_every_way_recovers_the_models_mind_in_the_calls_that_were_foretold(home, server, way):
    version = run_new(home, asking(size=600, **way))
    yes, north = np.array(whole_panel(version)["fair"]) == "Yes", northerners(version)
    assert (yes[north].mean(), yes[~north].mean()) == pytest.approx((0.5, 0.2), abs=0.09)
    estimate = checkpoints.request(home, "study").review.estimate
    assert len(server.prompts) == estimate.requests == {"stated": 12}.get(way["ask"], 600)
    assert np.mean(["A. Yes" in prompt for prompt in server.prompts]) == pytest.approx(
        0.5, abs=0.05
    )
    if way.get("reasoning"):
        schema = server.bodies[0]["structured_outputs"]["json"]
        assert list(schema["properties"]) == ["reasoning", "answer"]


@pytest.mark.parametrize("way", [WAYS[0], {"ask": "sample", "samples": 4}, WAYS[3]], ids=str)
def test_under_every_way_a_branch_touches_only_its_audience(home, server, way):
    parent = run_new(home, asking(VOTE, AMOUNT, SEVERAL, WHY, size=20, steps=2, **way))
    shutil.rmtree(home.path / "cache")
    server.prompts.clear()
    assert whole_panel(run_branch(home, "study@v1", 0)) == whole_panel(parent)
    assert server.prompts == []
    run_branch(home, "study@v1", 1, broadcast="News.", to={"job": "Farmer"})
    assert all("News." in prompt for prompt in server.prompts)
    found = compare(home, "study@v1", "study@v3")
    assert {group.name: group.identical for group in found.groups}["not reached"]
    # The news adds 3 to every amount, and both arms sample with the same seeds.
    gift = [e for e in found.effects if (e.measure, e.group, e.step) == ("gift", "reached", 1)]
    assert gift[0].value == pytest.approx(3)


def test_written_replies_show_a_taste_for_the_first_letter(home, server):
    server.says = lambda prompt, seed: "A"
    run_new(home, asking(size=300, ask="generate"))
    found = results(home, "study")
    assert found.steadiness.order_gap == 1 and "Reordering the options" in " ".join(found.warnings)


@pytest.mark.parametrize("ordered", [False, True])
@pytest.mark.parametrize("ask", ["logprobs", "stated"])
def test_more_options_than_letters_get_their_true_chances(home, server, ask, ordered):
    server.jitter = server.first_letter_bonus = 0
    server.weigh = int
    question = {"id": "q", "text": "Which?", "options": list(range(1, 52)), "ordered": ordered}
    version = run_new(home, asking(question, persona=[], ask=ask))
    [situation] = version.panel.traces(0, 0)["q"].situations
    assert situation.chances == pytest.approx(np.arange(1, 52) / 1326)
    assert max(len(options_in(prompt)) for prompt in server.prompts) == 8
    assert len(server.prompts) == (18 if ordered else 8 + 51)


def test_a_written_reply_picks_among_more_options_than_letters(home, server):
    server.weigh = lambda text: text == "40"
    question = {"id": "q", "text": "Which?", "options": list(range(60))}
    assert set(whole_panel(run_new(home, asking(question, size=40, ask="generate")))["q"]) == {"40"}


def test_orders_limits_the_rotations_and_spaces_them_evenly(home, server):
    question = {"id": "q", "text": "Which?", "options": list("uvwxyz")}
    run_new(home, asking(question, persona=[], orders=3))
    assert sorted(options_in(prompt)["A"] for prompt in server.prompts) == ["u", "w", "y"]


def test_numbers_several_choices_and_text_reach_the_panel_and_the_report(home, server):
    version = run_new(home, asking(AMOUNT, SEVERAL, WHY, size=120, samples=8))
    panel, north = whole_panel(version), northerners(version)
    assert set(np.array(panel["gift"])[north]) <= {5, 6, 7, 8, 9} and len(set(panel["gift"])) > 4
    picked = [set(panel[f"do: {option}"]) for option in SEVERAL["options"]]
    assert picked == [{False}, {True}, {False}, {True}]
    assert len(set(panel["why"])) == 120
    assert len(server.prompts) == 2 * 6 * 8 + 120
    [mean] = [point for point in results(home, "study").points if point.measure == "gift"]
    assert 1 < mean.low < mean.value == pytest.approx(np.mean(panel["gift"]))
    written = write_report(home, "study")
    assert f"mean answer was {mean.value:.1f} " in written.findings[0]
    assert "I think 0." in Path(written.path).read_text("utf-8")


def test_a_form_is_filled_by_one_reply(home, server):
    server.says = lambda prompt, seed: (
        f'{{"vote": "{"ABC"[seed % 3]}", "gift": {len(options_in(prompt)["ABC"[seed % 3]])}}}'
    )
    form = {"id": "act", "text": "What now?", "kind": "form", "fields": [VOTE, AMOUNT]}
    panel = whole_panel(run_new(home, asking(form, samples=12)))
    pairs = set(zip(panel["act.vote"], panel["act.gift"], strict=True))
    assert pairs == {("No", 2), ("Maybe", 5), ("Yes", 3)}


def test_free_text_is_placed_on_a_scale_by_a_real_embedding_model(home, server):
    downloaded(encoder := "sentence-transformers/all-MiniLM-L6-v2")
    add_model(home, "embeddings", backend="embedded", model=encoder)
    server.says = lambda prompt, seed: (
        "I love it and am eager to go." if "North" in prompt else "Awful, I hate it. Never."
    )
    anchors = ["I dislike it and will stay away.", "I have no opinion.", "I like it and will come."]
    question = {**VOTE, "ordered": True, "anchors": anchors}
    version = run_new(home, asking(question, ask="similarity", samples=2))
    vote, north = np.array(whole_panel(version)["vote"]), northerners(version)
    assert (vote[north] == "Yes").mean() > 0.5 > (vote[~north] == "Yes").mean()
    assert (vote[~north] == "No").mean() > 0.5 and not options_in(server.prompts[0])
    [decision] = trace(home, "study", 0, 0).decisions
    assert [encoder in exchange.model for exchange in decision.exchanges] == [0, 0, 1, 1]


def test_an_encoder_decoder_model_samples_but_is_refused_json_at_once(home):
    downloaded(T5)
    register(home, "t5", None, {}, backend="embedded", model=T5)
    version = run_new(home, asking(size=12, model="t5", ask="generate"))
    assert set(whole_panel(version)["source"]) == {"llm"}
    with pytest.raises(SociumError, match="cannot write JSON"):
        editing.create(home, "other", asking(model="t5", ask="stated"), "person")


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        (asking(ask="logprobs", reasoning=50), "no room for reasoning"),
        (asking(ask="similarity"), "needs a question with anchors"),
        (asking(fallback={"kind": "rule"}), "has no rule"),
        (asking(fallback={"kind": "llm"}), "model: ALIAS"),
        (asking({**AMOUNT, "options": ["a", "b"]}), "takes no options"),
        (asking({**AMOUNT, "min": 30}), "is above max"),
        (asking({**SEVERAL, "max": 5}), "there are 4"),
        (asking({"id": "q", "text": "?"}), "at least 2 options"),
        (asking({**VOTE, "anchors": ["one"]}), "anchor for each option"),
        (asking({"id": "q", "text": "?", "options": list(range(401))}), "at most 400"),
        (town(behavior={"kind": "llm", "ask": "guess"}), "behavior.ask"),
    ],
)
def test_settings_that_cannot_work_are_refused_with_the_reason(home, spec, message):
    with pytest.raises(SociumError, match=message):
        editing.create(home, "study", spec, "person")


def test_intervals_cover_the_truth_although_many_agents_share_few_samples(home, server):
    questions = [{"id": f"q{n}", "text": f"{n}?", "options": ["Yes", "No"]} for n in range(60)]
    run_new(home, asking(*questions, persona=[], ask="sample", samples=20))
    points = [point for point in results(home, "study").points if "Yes" in point.measure]
    assert np.mean([point.low < 0.2 < point.high for point in points]) > 0.85
    assert np.mean([point.high - point.low for point in points]) < 0.4
