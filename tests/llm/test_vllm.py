import pytest

from socium.errors import SociumError
from socium.llm.checks import register
from socium.llm.requests import Score
from socium.study_state import runs

from support.models import backend, send
from support.studies import asking, run_new
from support.vllm import MODEL

REQUESTS = [
    Score("Town: North.\nHold a fair?\nA. Yes\nB. No", 2),
    Score("Which would you do?\nA. Maybe\nB. Never\nC. Yes", 3),
]


def test_chances_are_read_by_token_and_matched_to_their_prompts(server):
    server.jitter = server.first_letter_bonus = 0
    first, second = send(backend("vllm", MODEL, server.url + "/v1/"), *REQUESTS)
    assert first.value == pytest.approx([0.5, 0.5])
    assert second.value == pytest.approx([0.4, 0.4, 0.2])
    assert (first.coverage, first.tokens_in) == (pytest.approx(0.9), len(REQUESTS[0].prompt) + 2)


def test_prompts_go_in_lists_with_each_personas_side_by_side(home, people, server):
    questions = [{"id": f"q{n}", "text": f"Fair {n}?", "options": ["Yes", "No"]} for n in range(9)]
    run_new(home, asking(*questions))
    lists = [body["prompt"] for body in server.bodies]
    everything = sorted(prompt for prompts in lists for prompt in prompts)
    assert len(everything) == 108 and len(lists) < 15
    for prompts in lists:
        start = everything.index(prompts[0])
        assert prompts == everything[start : start + len(prompts)]


def test_a_template_that_text_cannot_reproduce_is_applied_by_the_server(server):
    server.interfere = lambda path, body: path == "/detokenize" and (200, {"prompt": "other"})
    send(backend("vllm", MODEL, server.url), REQUESTS[0])
    assert server.bodies[0]["prompt"] == [[ord(c) for c in f"«{REQUESTS[0].prompt}»"]]


def test_a_base_model_reads_the_bare_prompt(server):
    server.interfere = lambda path, body: "messages" in body and (400, {"e": "no chat template"})
    send(backend("vllm", MODEL, server.url), REQUESTS[0])
    [body] = server.bodies
    assert (body["prompt"], body["add_special_tokens"]) == ([REQUESTS[0].prompt], True)


def test_a_lora_adapter_is_asked_by_name_and_shares_no_answer_with_its_base(home, people, server):
    server.adapters = {"tuned": "made-up/adapter"}
    added = register(home, "tuned", None, {}, backend="vllm", model="tuned", url=server.url)
    assert added.abilities.context == server.context
    run_new(home, asking())
    server.bodies.clear()
    run_new(home, asking(model="tuned"), "tuned")
    assert {body["model"] for body in server.bodies} == {"tuned"}
    assert runs.status(home, "tuned").usage.cache_hits == 0


def test_a_prompt_that_is_too_long_is_found_before_any_is_sent(home, people, server):
    server.context = 100
    with pytest.raises(SociumError, match="holds at most 100"):
        run_new(home, asking())
    assert server.prompts == []


def test_a_wrong_model_name_lists_what_is_served(server):
    with pytest.raises(SociumError, match=f"Did you mean '{MODEL}'"):
        backend("vllm", "made-up/modle", server.url).describe()
