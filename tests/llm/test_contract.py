"""What every backend must do, on SmolLM2-135M-Instruct in 32-bit floats.

The servers are replayed from recordings of vLLM 0.32 and llama.cpp. SOCIUM_TEST_VLLM and
SOCIUM_TEST_OPENAI name live ones, and with SOCIUM_TEST_RECORD=1 those renew the recordings.
"""

import os
from pathlib import Path

import pytest

from socium.errors import SociumError
from socium.home.config import ModelEntry
from socium.llm.identity import Identity, canary
from socium.llm.requests import Generate, Score
from socium.llm.shapes import Fields, Invalid, Letter, Letters, Malformed, Quantity, Words

from support.models import SMALL, backend, downloaded, send
from support.recording import Recorder, Replayer

PERSONA = "You are a retired farmer from Ohio, and you go to church every week.\n\n"
CHOOSE = "\n\nAnswer with the letter of one option."
FRUIT = "Which of these is a fruit?\nA. Iron\nB. Sand\nC. Apple"
SCORES = [
    Score(PERSONA + "Is snow cold?\nA. Yes\nB. No" + CHOOSE, 2),
    Score(PERSONA + "Is snow cold?\nA. No\nB. Yes" + CHOOSE, 2),
    Score(PERSONA + FRUIT + CHOOSE, 3),
    Score("你喜欢下雪吗?\nA. 喜欢\nB. 不喜欢" + CHOOSE, 2),
]
OPTIONS = ("Iron", "Sand", "Apple")


@pytest.fixture(
    scope="module",
    params=["embedded", "vllm recorded", "vllm live", "openai recorded", "openai live"],
)
def model(request):
    kind, _, source = request.param.partition(" ")
    if kind == "embedded":
        yield _probed(downloaded(SMALL))
        return
    file, variable = (
        Path(__file__).with_name("recorded") / f"{kind}.jsonl",
        f"SOCIUM_TEST_{kind.upper()}",
    )
    if source == "live" and variable not in os.environ:
        pytest.skip(f"{variable} names no server of {SMALL}")
    server = Recorder(os.environ[variable]) if source == "live" else Replayer(file)
    yield _probed(backend(kind, SMALL, server.url))
    server.close()
    if source == "live" and os.environ.get("SOCIUM_TEST_RECORD"):
        server.save(file)


def _probed(found):
    found.abilities = found.probe(lambda request, to: send(to, request)[0])
    return found


def _is(model, kind):
    return type(model).__name__.lower() == kind


def test_it_is_found_to_have_logprobs_schemas_and_a_context(model):
    can = model.abilities
    assert (can.logprobs, can.replies, can.thinking) == (True, "schema", 0)
    assert can.context >= 2048 and 30 <= can.overhead <= 64


def test_option_probabilities_agree_with_the_embedded_backend(model):
    # One at a time, the embedded backend shares no prefix.
    for request, reply in zip(SCORES, send(model, *SCORES), strict=True):
        [alone] = send(downloaded(SMALL), request)
        if _is(model, "openai") and alone.coverage * min(alone.value) < 0.005:
            continue  # That letter is not among the 20 likeliest tokens.
        assert reply.value == pytest.approx(alone.value, abs=0.01)
        assert reply.coverage == pytest.approx(alone.coverage, abs=0.01)
        assert (reply.text, reply.tokens_in, reply.tokens_out) == (alone.text, alone.tokens_in, 1)


def test_its_answer_to_the_canary_is_steady(model):
    entry = ModelEntry(backend="vllm", model=SMALL, url="http://127.0.0.1")
    [asked] = canary(entry, model.abilities)
    first, second = (Identity.of(model.describe(), None, *send(model, asked)) for _ in range(2))
    assert first.chances and first.matches(second)


@pytest.mark.parametrize(
    "shape",
    [
        Letter(OPTIONS),
        Letters(OPTIONS, 0, 3),
        Quantity(),
        Fields((("fruit", Letter(OPTIONS)), ("count", Quantity()))),
    ],
    ids=lambda shape: type(shape).__name__,
)
@pytest.mark.slow
def test_a_written_reply_follows_its_schema(model, shape):
    request = Generate(f"{FRUIT}\n\nReply as: {shape.sketch()}", shape, "", 0.7, 60)
    replies = [send(model, request, seed=seed)[0] for seed in (1, 2, 3)]
    for reply in replies:
        assert 0 < reply.tokens_out <= 60 and reply.tokens_in > 40
        if reply.status == "truncated":  # So small a model can repeat itself without end.
            assert reply.tokens_out == 60 and reply.text.lstrip()[0] in "[{0123456789"
            continue
        try:
            shape.read(reply.text)
        except Invalid as error:  # It may name an option twice, which no schema here forbids.
            assert not isinstance(error, Malformed), reply.text


def test_a_seed_repeats_a_reply_and_another_changes_it(model):
    request = Generate("Name a colour.", Words(5), "", 1.5, 8)
    first, again, other = (send(model, request, seed=seed)[0].text for seed in (1, 1, 2))
    assert first == again != other


def test_without_temperature_it_writes_what_the_embedded_backend_does(model):
    request = Generate("What is the capital of France?", Words(10), "", 0, 30)
    [reply] = send(model, request)
    assert (reply.status, reply.text) == ("ok", "The capital of France is Paris.")


def test_a_reply_that_is_cut_short_says_so(model):
    [reply] = send(model, Generate("Tell a long story.", Words(1), "", 0, 4))
    assert (reply.status, reply.tokens_out) == ("truncated", 4)


def test_a_prompt_past_the_context_is_refused_not_cut(model):
    request = Score("~ " * model.abilities.context, 2)
    with pytest.raises(SociumError, match=r"holds at most|exceeds the available context"):
        model.prepare([request])
        send(model, request)
