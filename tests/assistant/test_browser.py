"""Approving on a page, where the client's forms are missing, decline or hang."""

import asyncio
import time
from pathlib import Path

import httpx2
import pytest
from mcp.types import ElicitResult

from socium.servers.routes import Routes
from socium.study_state import editing, runs
from socium.web import approval

from support.assistant import converse, converse_in_memory, person, yes
from support.browsers import Desktop, chromium, needs_chromium
from support.studies import approve, town

MARKUP = "<script>document.title='x'</script><b>bold</b>\u202e"
ASK = {"study": "study", "wait_seconds": 0}


@pytest.fixture
def desktop(home, tmp_path, monkeypatch):
    editing.create(home, "study", town(question=MARKUP), "assistant")
    return Desktop(tmp_path, monkeypatch)


def load(url):
    return httpx2.get(url, follow_redirects=True, trust_env=False)


def send(page, verdict, comment="", **headers):
    headers = {"Origin": f"http://{page.url.netloc.decode()}"} | headers
    data = {"verdict": verdict, "comment": comment}
    return httpx2.post(page.url, data=data, headers=headers, trust_env=False)


async def hang(context, params):
    await asyncio.Event().wait()


def test_the_secret_works_once_from_its_own_page_and_is_in_no_result(home, desktop):
    async def conversation(ai):
        results = [await ai.call("request_approval", **ASK) for _ in range(2)]
        assert "open in the person's browser" in results[0]["next_step"]
        [url] = desktop.opened
        page = load(url)
        assert page.status_code == 200 and load(url).status_code == 410
        assert "&lt;script&gt;" in page.text and "<b>bold" not in page.text
        assert "\u202e" not in page.text
        assert send(page, "approve", Origin="http://localhost:1").status_code == 403
        assert send(page, "approve", Host="localhost").status_code == 403
        assert send(load(url), "approve").status_code == 410
        assert send(page, "maybe").status_code == 400
        assert runs.status(home, "study").approval == "pending"
        assert "Approved" in send(page, "approve").text
        assert send(page, "reject").status_code == 410
        results.append(done := await ai.call("request_approval", **ASK))
        assert (done["status"], done["checkpoints"]["dispatch"]["route"]) == ("approved", "browser")
        for hidden in (url.rpartition("/")[2], page.url.path[1:], page.url.netloc.decode()):
            assert hidden not in str(results)

    converse_in_memory(home, conversation)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_client_that_declines_by_itself_is_not_asked_again(home, desktop, mode):
    declines = [ElicitResult(action="decline")]

    async def conversation(ai):
        waiting = asyncio.create_task(ai.call("request_approval", study="study"))
        page = load(await desktop.tab())
        await asyncio.to_thread(send, page, "reject", "More people.")
        assert [(await waiting)[key] for key in ("status", "comment")] == [
            "rejected",
            "More people.",
        ]
        await ai.call("edit_study", study="study", current="v1", changes={"population.size": 500})
        await ai.call("request_approval", **ASK)
        page = load(await desktop.tab(1))
        assert "More people." in page.text and "400 -&gt; 500" in page.text
        send(page, "reject", "Still more.")
        assert (await ai.call("request_approval", **ASK))["comment"] == "Still more."
        assert len(desktop.opened) == 2

    converse_in_memory(home, conversation, mode=mode, elicitation_callback=person(declines, []))
    assert declines == []


def test_a_decision_that_is_slow_to_store_is_waited_for(home, desktop, monkeypatch):
    decide = approval.decisions.decide

    def slowly(*arguments):
        time.sleep(0.5)
        return decide(*arguments)

    async def conversation(ai):
        waiting = asyncio.create_task(ai.call("request_approval", study="study"))
        page = load(await desktop.tab())
        sent = [asyncio.to_thread(send, page, "reject", "More people.") for _ in range(2)]
        assert sorted(own.status_code for own in await asyncio.gather(*sent)) == [200, 410]
        assert (await waiting)["status"] == "rejected"

    monkeypatch.setattr(approval.decisions, "decide", slowly)
    converse_in_memory(home, conversation)


def test_where_forms_work_a_dismissed_one_opens_no_page_unless_that_is_asked_for(home, desktop):
    async def conversation(ai):
        await ai.call("request_approval", **ASK, only=["design"])
        assert "dismissed" in (await ai.call("request_approval", **ASK))["next_step"]
        assert desktop.opened == []
        for _ in range(3):
            await ai.call("request_approval", **ASK, via="browser")
        assert len(desktop.opened) == 1

    answers = person([yes(), ElicitResult(action="cancel")], [])
    converse_in_memory(home, conversation, elicitation_callback=answers)


def test_a_page_that_is_stale_or_old_decides_nothing(home, desktop, monkeypatch):
    async def conversation(ai):
        await ai.call("request_approval", **ASK)
        page = load(await desktop.tab())
        monkeypatch.setattr(approval, "LASTS", 0)
        assert send(page, "approve").status_code == 410
        monkeypatch.setattr(approval, "LASTS", 3600)
        approve(home, "study")
        assert "decided or changed since" in load(page.url).text

    converse_in_memory(home, conversation)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_no_in_the_form_counts_after_a_yes_on_the_page(home, desktop, mode):
    async def second_thoughts(context, params):
        await asyncio.to_thread(send, load(await desktop.tab()), "approve")
        return ElicitResult(action="accept", content={"approve": False, "comment": "Stop."})

    async def conversation(ai):
        await ai.call("request_approval", **ASK)
        async with asyncio.timeout(20):
            while runs.status(home, "study").comment != "Stop.":
                await asyncio.sleep(0.05)
        assert "Stop." in await ai.refused("start_run", study="study")

    converse_in_memory(home, conversation, mode=mode, elicitation_callback=second_thoughts)


def test_a_no_is_kept_although_the_study_was_edited_meanwhile(home, desktop):
    async def editing_first(context, params):
        editing.edit(home, "study", "person", changes={"run.seed": 2})
        return ElicitResult(action="accept", content={"approve": False, "comment": "Too few."})

    async def conversation(ai):
        return await ai.call("request_approval", **ASK)

    found = converse_in_memory(home, conversation, elicitation_callback=editing_first)
    assert found["warnings"][0] == "The person rejected study@v1. Too few."
    assert runs.status(home, "study@v1").approval == "rejected"


def test_a_half_filled_form_leads_to_the_page(home, desktop):
    async def conversation(ai):
        return await ai.call("request_approval", **ASK)

    half = person([ElicitResult(action="accept", content={"comment": "Hm."})], [])
    assert (
        "browser" in converse_in_memory(home, conversation, elicitation_callback=half)["next_step"]
    )
    assert len(desktop.opened) == 1


def test_routes_can_be_switched_off(home, desktop):
    async def conversation(ai):
        return await ai.call("request_approval", **ASK)

    options = {"elicitation_callback": person([yes()], shown := [])}
    found = converse_in_memory(home, conversation, Routes(forms=False, browser=False), **options)
    assert (found["status"], shown, desktop.opened) == ("pending", [], [])
    assert "socium approve" in found["next_step"]


@pytest.mark.slow
@needs_chromium
@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_whole_flow_with_a_client_that_hangs_and_a_real_browser(home, desktop, mode):
    async def conversation(ai):
        async with chromium() as page:

            async def click_approve(number):
                await page.goto(await desktop.tab(number))
                assert MARKUP[:-1] in await page.inner_text("main")
                assert (await page.title()).startswith("Socium: study@v")
                await page.get_by_role("button", name="Approve").click()
                assert await page.inner_text("h1") == "Approved"

            hung = asyncio.create_task(ai.call("request_approval", study="study", wait_seconds=1))
            await click_approve(0)
            hung.cancel()  # As a client does when its time is up.
            assert (await ai.call("request_approval", study="study"))["status"] == "approved"
            await ai.run("study")
            await ai.call("branch_study", study="study@v1", at=2, set={"threshold": 0.2})
            # This one goes straight to the browser, and ends with the click.
            asked = asyncio.create_task(ai.call("request_approval", study="study"))
            await click_approve(1)
            assert (await asked)["status"] == "approved"
        await ai.run("study")
        report = Path((await ai.call("write_report", study="study"))["path"])
        assert "page in a browser" in report.read_text("utf-8")
        assert (await ai.call("rollback_study", study="study", version="v1"))["version"] == "v1"

    converse(home, conversation, mode=mode, elicitation_callback=hang)


def test_the_page_warns_of_a_long_run_as_the_form_does(home, desktop):
    async def conversation(ai):
        changes = {"run.steps": 10**5, "run.replicates": 10**4}
        await ai.call("edit_study", study="study", current="v1", changes=changes)
        await ai.call("request_approval", **ASK)
        page = load(await desktop.tab()).text
        assert page.count("<li>Time: ") == 1 and "<li>It takes more than a day.</li>" in page

    converse_in_memory(home, conversation)
