"""The real SDK, against a server on loopback."""

import subprocess
import time
from contextlib import closing

import pytest

from socium.errors import Paused, SociumError
from socium.llm.checks import register
from socium.study_state import decisions, editing, runs
from socium.workflows.results import results

from support.hosted import FakeAnthropic
from support.loopback import DROP
from support.mind import lean
from support.studies import SOCIUM, approve, asking, finish, poll, run_branch, run_new

pytestmark = pytest.mark.usefixtures("people")


@pytest.fixture
def claude(monkeypatch):
    with closing(FakeAnthropic()) as fake:
        monkeypatch.setenv("MADE_UP_KEY", fake.key)
        yield fake


def add(home, claude, **settings):
    where = {"backend": "anthropic", "model": "made-up-claude", "url": claude.url}
    prices = {"input": 3, "output": 15}
    added = register(
        home, "fake", None, {}, key_env="MADE_UP_KEY", prices=prices, **where, **settings
    )
    for seen in (claude.bodies, claude.usages, claude.prompts):
        seen.clear()
    return added


def bill(claude):
    rates = {"input": 3, "cache_creation_input": 3.75, "cache_read_input": 0.3, "output": 15}
    return sum(u.get(f"{k}_tokens", 0) * r for u in claude.usages for k, r in rates.items()) / 1e6


def assert_stated_its_lean(version):
    situations = version.panel.traces(0, 0)["fair"].situations
    assert [s.chances[0] for s in situations] == pytest.approx([lean(s.prompt) for s in situations])


def test_it_states_distributions_under_a_schema(home, claude):
    assert add(home, claude).abilities.replies == "schema"
    assert_stated_its_lean(run_new(home, asking()))
    schema = claude.bodies[0]["output_config"]["format"]["schema"]
    assert schema["required"] == ["A", "B"] and schema["additionalProperties"] is False
    assert claude.bodies[0]["thinking"] == {"type": "disabled"}
    assert runs.status(home, "study").usage.cost == pytest.approx(bill(claude))


def test_a_model_that_always_thinks_gets_room_for_it(home, claude):
    claude.can_stop_thinking = False
    add(home, claude)
    run_new(home, asking())
    assert "thinking" not in claude.bodies[0] and claude.bodies[0]["max_tokens"] > 2048


def test_a_long_shared_opening_is_stored_once_and_then_read(home, claude):
    add(home, claude)
    spec = asking() | {"interventions": [{"at": 0, "broadcast": "A long story. " * 400}]}
    run_new(home, spec)
    stored = [usage for usage in claude.usages if usage.get("cache_creation_input_tokens")]
    assert (len(stored), len(claude.usages)) == (6, 12)
    assert runs.status(home, "study").usage.cost == pytest.approx(bill(claude))


def test_short_prompts_are_not_marked_for_caching(home, claude):
    add(home, claude)
    run_new(home, asking())
    assert "cache_control" not in str(claude.bodies)


@pytest.mark.parametrize(
    ("ending", "status"),
    [("refusal", "refused"), ("max_tokens", "truncated"), ("schema_enforcement_failed", "invalid")],
)
def test_a_reply_that_did_not_end_well_is_not_read_even_if_it_could_be(
    home, claude, ending, status
):
    add(home, claude)
    claude.ends = lambda prompt: ending if "West" in prompt else "end_turn"
    run_new(home, asking(max_failures=0.5))
    assert set(results(home, "study").steadiness.statuses) == {"ok", status}


def test_overload_and_lost_connections_are_ridden_out(home, claude):
    add(home, claude)
    faults = [(529, {}), DROP, (500, {}), (200, b"garbage"), (429, {}, {"retry-after": "0"})]
    claude.interfere = lambda path, body: path == "/v1/messages" and faults and faults.pop()
    assert_stated_its_lean(run_new(home, asking()))


def test_a_wrong_key_is_explained_and_never_shown(home, claude, monkeypatch):
    monkeypatch.setenv("MADE_UP_KEY", "secret-but-wrong")
    note = add(home, claude).notes[0]
    assert "401" in note and "--key-env" in note and "secret-but-wrong" not in note


def test_the_usual_key_goes_to_no_other_address(home, claude, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", claude.key)
    added = register(home, "other", None, {}, backend="anthropic", model="m", url=claude.url)
    assert not added.checked and not claude.bodies


def test_an_alias_that_moves_to_another_snapshot_is_noticed(home, claude):
    add(home, claude)
    run_new(home, poll())
    claude.snapshot = "made-up-claude-0202"
    with pytest.raises(SociumError, match="would spoil the comparison"):
        run_branch(home, "study", 1, broadcast="News.")


def test_batches_cost_half_and_expired_requests_are_sent_again(home, claude):
    add(home, claude, batches=True)
    claude.expires = lambda params: not claude.batches and "West" in str(params)
    assert_stated_its_lean(run_new(home, asking()))
    usage = runs.status(home, "study").usage
    assert (len(claude.batches), len(claude.prompts), usage.calls) == (2, 12, 12)
    assert usage.cost == pytest.approx(bill(claude) / 2)


def test_a_batch_outlives_a_killed_run_and_is_collected_not_sent_again(home, claude):
    add(home, claude, batches=True)
    approve(home, editing.create(home, "study", asking(), "person").ref)
    claude.batches_end, polls = False, []
    claude.interfere = lambda path, body: polls.append(path) if "msgbatch" in path else None
    with subprocess.Popen([*SOCIUM, "run", "study", "--home", str(home.path)]) as process:
        while not polls and process.poll() is None:
            time.sleep(0.02)
        process.kill()
    in_flight = runs.status(home, "study")
    assert (in_flight.state, in_flight.usage.calls) == ("interrupted", 12)
    claude.batches_end = True
    assert_stated_its_lean(finish(home, "study"))
    assert len(claude.batches) == 1
    assert runs.status(home, "study").usage.cost == pytest.approx(bill(claude) / 2)


def test_a_batch_never_holds_more_than_the_cap_allows(home, claude):
    add(home, claude, batches=True)
    with pytest.raises(Paused, match="cap on calls"):
        run_new(home, asking() | {"budget": {"calls": 7}})
    assert len(claude.prompts) == 7 and decisions.pending(home)
    assert_stated_its_lean(finish(home, "study"))
    assert len(claude.prompts) == 12


def test_a_batch_is_collected_even_if_batches_were_switched_off_or_a_line_is_odd(home, claude):
    add(home, claude, batches=True)
    claude.batches_end = False
    claude.ends = lambda prompt: "unheard_of" if len(claude.prompts) == 1 else "end_turn"
    stop = runs.Listener(on_answers=lambda count: claude.batches and runs.cancel(home, "study"))
    with pytest.raises(SociumError, match="cancelled"):
        run_new(home, asking(), listener=stop)
    claude.batches_end, claude.ends = True, lambda prompt: "end_turn"
    add(home, claude)
    assert_stated_its_lean(finish(home, "study"))
    assert (len(claude.batches), len(claude.prompts)) == (1, 1)


def test_a_branch_is_asked_with_its_parents_settings(home, claude):
    add(home, claude)
    run_new(home, poll())
    claude.can_stop_thinking = False
    add(home, claude)
    claude.can_stop_thinking = True
    run_branch(home, "study", 1, broadcast="News.")
    assert all(body["thinking"] == {"type": "disabled"} for body in claude.bodies)


def test_headers_that_the_environment_holds_for_the_sdk_go_to_no_other_address(
    home, claude, monkeypatch
):
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Gateway-Key: made-up-secret")
    seen, reply = [], claude.reply
    claude.reply = lambda path, body, headers: (
        seen.append(str(headers)) or reply(path, body, headers)
    )
    assert add(home, claude).checked and "made-up-secret" not in "".join(seen)
