from contextlib import closing

import pytest

from socium.errors import SociumError
from socium.llm.checks import register
from socium.llm.requests import Generate
from socium.llm.shapes import Words
from socium.study_state import checkpoints, runs

from support.hosted import FakeOpenAi
from support.mind import lean
from support.models import backend, send
from support.studies import asking, poll, run_branch, run_new
from support.vllm import MODEL


@pytest.fixture
def hosted():
    with closing(FakeOpenAi()) as fake:
        fake.jitter = 0
        yield fake


def add(home, hosted, **settings):
    return register(
        home, "fake", None, {}, backend="openai", model=MODEL, url=hosted.url, **settings
    )


@pytest.mark.parametrize(
    ("quirks", "found", "said"),
    [
        ({}, {"logprobs": True, "replies": "schema"}, "read from its own probabilities"),
        ({"ignores": {"logprobs"}}, {"logprobs": False}, "state percentages"),
        ({"refuses": {"logprobs"}}, {"logprobs": False}, "state percentages"),
        ({"formats": {"json_object"}, "refuses": {"logprobs"}}, {"replies": "json"}, "no schema"),
        ({"ignores": {"response_format", "logprobs"}}, {"replies": "text"}, "no format"),
        ({"formats": set(), "refuses": {"logprobs"}}, {"replies": "text"}, "no format"),
        (
            {"refuses": {"max_tokens", "temperature", "seed"}, "hidden_tokens": 300},
            {"length_field": "max_completion_tokens", "seed": False, "thinking": 2048},
            "It reasons before it replies",
        ),
    ],
)
def test_whatever_an_endpoint_supports_is_found_said_and_enough_for_a_study(
    home, people, hosted, quirks, found, said
):
    vars(hosted).update(quirks)
    added = add(home, hosted)
    assert added.checked and found.items() <= dict(added.abilities).items()
    assert said in " ".join(added.notes)
    situations = run_new(home, asking()).panel.traces(0, 0)["fair"].situations
    assert [s.chances[0] for s in situations] == pytest.approx([lean(s.prompt) for s in situations])
    chosen = "probabilities for the option" if added.abilities.logprobs else "states a percentage"
    assert chosen in checkpoints.request(home, "study").review.in_words()


def test_logprobs_are_refused_at_once_for_a_model_without_them(home, people, hosted):
    hosted.refuses = {"logprobs"}
    add(home, hosted)
    with pytest.raises(SociumError, match="gives no logprobs"):
        run_new(home, asking(ask="logprobs"))


@pytest.mark.parametrize("counts", [True, False], ids=["usage given", "no usage"])
def test_hidden_reasoning_is_in_the_estimate_and_in_the_bill(home, people, hosted, counts):
    hosted.hidden_tokens = 1500
    add(home, hosted, prices={"input": 2, "output": 10})
    hosted.billed, hosted.counts = [], counts
    run_new(home, poll())
    bill = sum(2 * read + 10 * written for read, written in hosted.billed) / 1e6
    estimate, usage = (
        checkpoints.request(home, "study").review.estimate,
        runs.status(home, "study").usage,
    )
    assert estimate.low.cost <= bill <= estimate.high.cost
    assert usage.cost == pytest.approx(bill) if counts else usage.cost >= bill


def test_a_new_snapshot_behind_one_name_is_noticed(home, people, hosted):
    hosted.refuses = {"logprobs"}
    add(home, hosted)
    run_new(home, poll())
    hosted.snapshot = f"{MODEL}-0202"
    with pytest.raises(SociumError, match="would spoil the comparison"):
        run_branch(home, "study", 1, broadcast="News.")

    def change():
        hosted.snapshot = f"{MODEL}-0303"

    with pytest.raises(SociumError, match="began to answer as"):
        run_new(home, poll(), "second", runs.Listener(on_step=change))


def test_the_persons_name_for_the_weights_replaces_the_check(home, people, hosted):
    add(home, hosted, weights="spring")
    run_new(home, poll())
    hosted.snapshot, hosted.favourite = "another", "K"
    assert run_branch(home, "study", 1, broadcast="News.").finished() and not hosted.canaries


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        ((200, {"choices": [{"message": {"refusal": "No."}, "finish_reason": "stop"}]}), "refused"),
        ((200, {"choices": [{"message": {}, "finish_reason": "content_filter"}]}), "refused"),
        ((200, {"choices": [{"message": {"content": "4"}, "finish_reason": "odd"}]}), "invalid"),
        (
            (200, {"choices": [{"message": {"content": "7"}, "finish_reason": "length"}]}),
            "truncated",
        ),
    ],
)
def test_refusals_and_cut_replies_get_their_status(hosted, reply, status):
    hosted.interfere = lambda path, body: reply
    [found] = send(backend("openai", MODEL, hosted.url), Generate("Hi", Words(3), "", 1, 9))
    assert found.status == status
