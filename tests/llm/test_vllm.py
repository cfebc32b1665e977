import os

import pytest

from socium.errors import SociumError
from socium.llm.embedded import Embedded
from socium.llm.models import add_model
from socium.llm.requests import Request
from socium.llm.vllm import Vllm
from socium.study_state import runs

from support.studies import poll, run_new
from support.vllm import MODEL

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"
REQUESTS = [
    Request("Town: North.\nHold a fair?\nA. Yes\nB. No", 2),
    Request("Which would you do?\nA. Maybe\nB. Never\nC. Yes", 3),
]


def test_chances_are_read_by_token_and_matched_to_their_prompts(server):
    server.jitter = server.first_letter_bonus = 0
    first, second = Vllm(MODEL, server.url + "/v1/").score(REQUESTS)
    assert first.chances == pytest.approx([0.5, 0.5])
    assert second.chances == pytest.approx([0.4, 0.4, 0.2])
    assert (first.coverage, first.tokens) == (pytest.approx(0.9), len(REQUESTS[0].prompt))


@pytest.mark.parametrize(
    "fault",
    [
        (500, {"error": "engine died"}),
        (429, {"error": "slow down"}),
        (200, b"<html>a proxy's page</html>"),
        (200, {"choices": []}),
        (200, {"choices": [{"index": 0, "logprobs": {"top_logprobs": [{"token_id:1": -1}]}}]}),
    ],
)
def test_a_bad_reply_is_retried_and_never_becomes_an_answer(home, people, server, fault):
    server.faults = [fault] * 3
    with pytest.raises(SociumError, match="Gave up after 3 tries"):
        run_new(home, poll())
    failed = runs.status(home, "study")
    assert (failed.state, failed.steps_done, failed.calls) == ("failed", 0, 36)
    server.faults = [fault] * 2
    assert runs.run(home, "study").state == "done"


def test_a_wrong_model_name_lists_what_is_served(server):
    with pytest.raises(SociumError, match=f"Did you mean '{MODEL}'"):
        Vllm("made-up/modle", server.url).fingerprint()


def test_a_stopped_server_costs_nothing(home, people, server):
    server.close()
    with pytest.raises(SociumError, match="Is the vLLM server running"):
        run_new(home, poll())
    assert runs.status(home, "study").calls == 0


def test_a_key_comes_from_the_environment_and_is_never_shown(server, monkeypatch):
    server.key = "right"
    with pytest.raises(SociumError, match="Set the variable MADE_UP_KEY"):
        Vllm(MODEL, server.url, "MADE_UP_KEY")
    monkeypatch.setenv("MADE_UP_KEY", "secret-but-wrong")
    with pytest.raises(SociumError, match="401") as refusal:
        Vllm(MODEL, server.url, "MADE_UP_KEY").fingerprint()
    assert "secret-but-wrong" not in str(refusal.value)
    monkeypatch.setenv("MADE_UP_KEY", "right")
    assert MODEL in Vllm(MODEL, server.url, "MADE_UP_KEY").fingerprint()


def test_registering_keeps_the_persons_comments_and_refuses_bad_addresses(home):
    (home.path / "config.toml").write_text("# my notes\n")
    add_model(home, "gpu", backend="vllm", model="m", url="http://127.0.0.1:8000")
    for url in (None, "127.0.0.1:8000", "http://me:pw@127.0.0.1"):
        with pytest.raises(SociumError, match="url"):
            add_model(home, "bad", backend="vllm", model="m", url=url)
    config = (home.path / "config.toml").read_text()
    assert "# my notes" in config and "[models.gpu]" in config and "bad" not in config


@pytest.mark.skipif(
    "SOCIUM_TEST_VLLM" not in os.environ, reason=f"SOCIUM_TEST_VLLM names no server of {SMALL}"
)
def test_a_real_server_agrees_with_the_embedded_backend():
    served = Vllm(SMALL, os.environ["SOCIUM_TEST_VLLM"]).score(REQUESTS)
    for ours, theirs in zip(Embedded(SMALL).score(REQUESTS), served, strict=True):
        assert theirs.chances == pytest.approx(ours.chances, abs=0.001)
        assert (theirs.coverage, theirs.tokens) == (
            pytest.approx(ours.coverage, abs=0.001),
            ours.tokens,
        )
