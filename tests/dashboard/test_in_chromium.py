"""The real command and the real MCP server, with a person in headless Chromium."""

import asyncio
import re
import shutil

import pytest

from socium.study_state import checkpoints, editing, runs
from socium.study_state.tree import Tree

from support.assistant import converse
from support.browsers import Desktop, chromium, needs_chromium
from support.dashboard import running
from support.studies import asking, run_branch, run_new, town

pytestmark = [pytest.mark.slow, needs_chromium]


def link_in(result):
    return re.search("<(http.*?)>", result["next_step"])[1]


async def by_keyboard(page, name):
    for _ in range(60):
        await page.keyboard.press("Tab")
        if await page.evaluate("document.activeElement.textContent.trim()") == name:
            return await page.keyboard.press("Enter")
    raise AssertionError(f"Tab does not reach {name}")


def test_approve_watch_compare_and_roll_back(home, people, server, tmp_path, monkeypatch):
    from playwright.async_api import expect

    expect.set_options(timeout=90_000)
    desktop, server.delay, results, faults = Desktop(tmp_path, monkeypatch), 0.2, [], []
    fetched = []

    async def conversation(ai):
        async def call(tool, **arguments):
            results.append(await ai.call(tool, **arguments))
            return results[-1]

        async with chromium() as page:
            page.set_default_timeout(90_000)
            page.on("pageerror", faults.append)
            page.on("request", lambda request: fetched.append(request.url))
            page.on("console", lambda said: "Policy" in said.text and faults.append(said.text))
            heading, state = page.locator("h1:visible"), page.locator("#state")
            await call("create_study", name="fair", spec=asking(size=300, steps=3))
            link = link_in(await call("request_approval", study="fair"))

            await page.goto(link)
            await expect(heading).to_have_text("This browser has not been let in")
            async with page.context.expect_page() as opening:
                await page.evaluate("url => { open(url) }", await desktop.tab())
            await expect((tab := await opening.value).locator("h1:visible")).to_have_text("Studies")
            assert tab.url == ui["address"] and not await page.context.cookies()
            await tab.close()

            await expect(heading).to_have_text("Approve fair@v1?")
            await by_keyboard(page, "Approve")
            await expect(state).to_have_text("approved")
            assert (await call("request_approval", study="fair"))["status"] == "approved"
            await call("start_run", study="fair")
            await expect(state).to_have_text("done")
            await expect(page.locator("main figure svg").first).to_be_visible()
            while not any(url.endswith("/v1/views") for url in fetched):  # With no click.
                await page.wait_for_event("request")

            change = {"broadcast": "The fair is free.", "to": {"town": "South"}}
            await call("branch_study", study="fair@v1", at=1, **change)
            await call("request_approval", study="fair")
            await page.get_by_role("link", name="Checkpoints 1 waiting").click()
            await page.get_by_role("link", name="Review fair@v2").click()
            await page.get_by_label("Comment").fill("Go on.")
            checkpoints.reject(home, "fair", "terminal", "Wait.")
            await page.get_by_role("link", name="Reload it").wait_for()
            await page.get_by_role("button", name="Approve").click()
            await expect(page.locator("#said")).to_contain_text("nothing was decided")
            await expect(page.get_by_label("Comment")).to_have_value("Go on.")
            await page.get_by_role("link", name="Reload it").click()
            await expect(heading).to_contain_text("rejected")
            await page.get_by_role("button", name="Approve").click()
            await page.get_by_role("button", name="Start").click()
            await page.get_by_role("link", name="See the results").click()

            await expect(page.locator(".finding")).to_contain_text("who heard the broadcast")
            await page.get_by_label("Subgroups by").select_option("job")
            await page.get_by_role("button", name="Show").click()
            await expect(page.get_by_role("cell", name="job: Farmer").first).to_be_visible()
            async with page.expect_download() as saving:
                await page.get_by_role("button", name="Save the report").click()
            assert "job: Farmer" in (await (await saving.value).path()).read_text("utf-8")

            await page.set_viewport_size({"width": 360, "height": 700})
            assert await page.evaluate("document.documentElement.scrollWidth") == 360
            await page.get_by_role("link", name="fair", exact=True).click()
            await page.locator("svg [data-version=v1]").click()
            await page.get_by_role("button", name="Roll back to v1").click()
            await expect(page.locator("svg [aria-current]")).to_have_attribute("data-version", "v1")
            assert Tree(home).find("fair").version == "v1"
            editing.edit(home, "fair", "assistant", changes={"run.seed": 2})
            await expect(page.locator("svg [aria-current]")).to_have_attribute("data-version", "v3")

            await page.get_by_role("link", name="Set-up").click()
            file = {"name": "more.csv", "mimeType": "text/csv", "buffer": b"id\n1\n"}
            await page.get_by_label("choose them").set_input_files(file)
            await expect(page.get_by_role("listitem").last).to_have_text("more.csv")
            assert (home.inbox / "more.csv").read_text() == "id\n1\n"

    with running(home) as ui:
        converse(home, conversation)
    assert faults == [] and len(desktop.opened) == 1
    assert runs.status(home, "fair@v2").state == "done"
    stored = [path.read_bytes() for path in home.path.rglob("*") if path.is_file()]
    for secret in (own.partition("=")[2] for own in (ui["link"], *desktop.opened)):
        assert secret not in str(results) and not any(secret.encode() in own for own in stored)


def test_a_large_runs_slow_parts_follow_their_pages(home):
    from playwright.async_api import expect

    rumour = {"kind": "sir", "spreaders": 250_000}
    run_new(home, town(scenario=rumour, population={"size": 250_000}, run={"steps": 2}))
    run_branch(home, "study", 1, set={"gamma": 0.5})
    shutil.rmtree(home.path / "cache" / "sights")  # So that what an agent saw takes a replay.

    async def look(ui):
        async with chromium() as page:
            await page.route("**/*whole=1", lambda route: held.put_nowait(route))
            # With nothing to tell of changes, only the gap makes the page ask again.
            await page.route("**/pulse", lambda route: None)
            await page.goto(ui["link"])
            await page.locator("h1:visible", has_text="Studies").wait_for()
            for tab, said in said_by_tab.items():
                await page.goto(f"{ui['address']}studies/study/v2/{tab}")
                await expect(page.locator("[data-gap]").first).to_be_visible(timeout=90_000)
                await expect(page.locator("#main")).not_to_contain_text(said)
                await (await held.get()).continue_()
                await expect(page.locator("#main")).to_contain_text(said, timeout=90_000)
                await expect(page.locator("[data-gap]")).to_have_count(0)

    held = asyncio.Queue()
    said_by_tab = {"agents?step=0": "contacts", "results?by=status": "status: recovered"}
    with running(home, "--no-browser") as ui:
        asyncio.run(look(ui))
