"""Through a real client: staying in charge, going back, and the tools for series and audits."""

import asyncio
import shutil

import pytest
from mcp.types import ElicitResult

from socium.home.folder import Home
from socium.study_state import auto, checkpoints, decisions, editing, runs
from socium.study_state.spec import Budget

from support.assistant import converse, converse_in_memory, person, yes
from support.studies import socium, town

MODES = pytest.mark.parametrize("mode", ["auto", "legacy"])


@pytest.mark.slow
@MODES
def test_code_and_then_pages_are_approved_in_stages_and_a_comment_comes_back(home, mode):
    source = "def decide(scenario, seen, draws):\n    return scenario.rule(seen.view, draws)\n"
    (home.inbox / "mine.py").write_text(source)
    spec, shown = town(behavior={"kind": "python", "file": "mine.py"}), []
    no = ElicitResult(action="accept", content={"approve": False, "comment": "More people."})

    async def conversation(ai):
        assert "not imported" in await ai.refused("create_study", name="study", spec=spec)
        assert "Repeat" in (await ai.call("request_approval", study="mine.py"))["next_step"]
        await ai.call("create_study", name="study", spec=spec)
        assert "Dispatch comes last" in await ai.refused(
            "request_approval", study="study", only=["dispatch"]
        )
        staged = await ai.call("request_approval", study="study", only=["design", "behavior"])
        assert (staged["status"], staged["checkpoints"]["design"]["route"]) == (
            "pending",
            "elicitation",
        )
        refused = await ai.call("request_approval", study="study", only=["population"])
        assert refused["checkpoints"]["population"]["comment"] == "More people."
        await ai.call("edit_study", study="study", current="v1", changes={"population.size": 900})
        assert (await ai.call("request_approval", study="study"))["status"] == "approved"
        await ai.run("study")

    answers = person([yes(), yes(), no, yes()], shown)
    converse(home, conversation, mode=mode, elicitation_callback=answers)
    assert "scenario.rule(seen.view, draws)" in shown[0] and "[population]" not in shown[1]
    assert "400 -> 900" in shown[3] and "[design]" not in shown[3]


def test_a_form_that_hangs_gives_the_other_route_and_a_late_answer_still_counts(home):
    editing.create(home, "study", town(), "assistant")
    shown, read = [], asyncio.Event()

    async def slowly(context, params):
        shown.append(params.message)
        await read.wait()
        return yes()

    async def conversation(ai):
        for _ in range(2):
            found = await ai.call("request_approval", study="study", wait_seconds=0.2)
            assert found["status"] == "pending" and "socium approve" in found["next_step"]
        assert "not approved" in await ai.refused("start_run", study="study")
        read.set()
        assert (await ai.call("request_approval", study="study"))["status"] == "approved"

    converse_in_memory(home, conversation, mode="legacy", elicitation_callback=slowly)
    assert len(shown) == 1 and "socium approve" in shown[0]


def test_a_question_that_never_comes_back_gives_the_other_route_on_the_next_call(home):
    editing.create(home, "study", town(), "assistant")
    asked = asyncio.Event()

    async def never(context, params):
        asked.set()
        await asyncio.Event().wait()

    async def conversation(ai):
        hung = asyncio.create_task(ai.call("request_approval", study="study"))
        await asked.wait()
        hung.cancel()
        found = await ai.call("request_approval", study="study", wait_seconds=0.2)
        assert found["status"] == "pending" and "socium approve" in found["next_step"]
        socium(home, "approve")
        await ai.run("study")

    converse_in_memory(home, conversation, elicitation_callback=never)


@MODES
def test_two_chats_that_ask_at_once_share_one_form_and_its_answer(home, mode):
    editing.create(home, "study", town(), "assistant")
    shown, asked = [], asyncio.Event()

    async def slowly(context, params):
        shown.append(params.message)
        asked.set()
        await asyncio.sleep(0.5)
        return yes()

    async def conversation(ai):
        first = asyncio.create_task(ai.call("request_approval", study="study"))
        await asked.wait()
        second = await ai.call("request_approval", study="study")
        assert [(await first)["status"], second["status"]] == ["approved"] * 2

    converse_in_memory(home, conversation, mode=mode, elicitation_callback=slowly)
    assert len(shown) == 1


@MODES
def test_a_form_is_waited_for_although_some_of_its_pages_are_approved_elsewhere(home, mode):
    editing.create(home, "study", town(), "assistant")

    async def slowly(context, params):
        decisions.decide(home, checkpoints.request(home, "study"), True, "command", "", ["design"])
        await asyncio.sleep(0.3)
        return yes()

    async def conversation(ai):
        assert (await ai.call("request_approval", study="study"))["status"] == "approved"

    converse_in_memory(home, conversation, mode=mode, elicitation_callback=slowly)


def test_a_checkpoint_that_changes_under_a_form_is_said_to_have_changed(home):
    editing.create(home, "study", town(), "assistant")

    async def too_late(context, params):
        review = checkpoints.request(home, "study").review
        decisions.ask(home, review.model_copy(update={"prices": "Other prices."}))
        return yes()

    async def conversation(ai):
        found = await ai.call("request_approval", study="study")
        assert found["status"] == "pending" and "changed while" in found["next_step"]

    converse_in_memory(home, conversation, mode="legacy", elicitation_callback=too_late)


def test_no_tool_takes_an_approval_deletes_or_switches_auto_mode_on(home):
    async def conversation(ai):
        return (await ai.client.list_tools()).tools

    tools = converse_in_memory(home, conversation)
    words = {
        word for tool in tools for word in (*tool.name.split("_"), *tool.input_schema["properties"])
    }
    assert len(tools) <= 35 and not words & {"approve", "yes", "auto", "clean", "answer", "asking"}


@pytest.mark.slow
def test_in_auto_mode_from_a_sweep_to_an_archive_in_another_home(home, tmp_path):
    auto.switch_on(home, Budget(calls=1), None, "terminal")
    other = Home(tmp_path / "other")

    async def conversation(ai):
        await ai.call("create_study", name="study", spec=town(run={"steps": 3, "replicates": 2}))
        await ai.call("name_study", study="study", name="rule")
        trained = await ai.call("edit_study", study="study", current="v1", train={"episodes": 1})
        assert trained["version"] == "v2" and len(trained["rewards"]) > 1
        assert (await ai.call("rollback_study", study="study", undo=True))["names"] == ["rule"]
        later = [{"at": 1, "do": "relocate"}]
        await ai.call("branch_study", study="study@rule", interventions=later, steps=4)
        sweep = await ai.call("plan_series", study="study", sweep={"run.seed": [1, 2]})
        assert (await ai.call("request_approval", study=sweep["ref"], via="nobody"))[
            "status"
        ] == "pending"
        assert "Auto mode" in (await ai.call("request_approval", study=sweep["ref"]))["warnings"][0]
        await ai.run(sweep["ref"])
        sql = "SELECT count(DISTINCT version) FROM endpoints"
        assert (await ai.call("query_tables", study=sweep["ref"], sql=sql))["rows"] == [[4]]
        await ai.call("name_study", study="study", name="twin", what="copy")
        shutil.copy((await ai.call("archive_study", study="twin"))["path"], other.inbox)
        return await ai.call("get_results", study="twin@s1")

    async def elsewhere(ai):
        assert "outside" in await ai.refused(
            "archive_study", unpack_file=str(home.path / "exports/twin.zip")
        )
        await ai.call("archive_study", unpack_file="twin.zip")
        assert (await ai.call("show_study", study="twin", verify=True))["verified"]["replay"][
            "status"
        ] == "passed"
        return await ai.call("get_results", study="twin@s1")

    assert converse(home, conversation)["cells"] == converse(other, elsewhere)["cells"] != []
    assert runs.status(other, "twin").approval is None
