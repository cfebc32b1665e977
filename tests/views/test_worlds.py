import asyncio
import re
from collections import Counter

import numpy as np
import pytest

from socium.engine.panel import Panel
from socium.reports.drawing import AMBER, BLUE
from socium.reports.views import stylesheet, views_of
from socium.reports.views.worlds.networks import _laid_out
from socium.scenarios import CLASSICS
from socium.study_state import editing

from support.browsers import chromium, needs_chromium
from support.looking import HOSTILE, Page, is_drawable, looked_at, view_of
from support.studies import finish, run_branch, run_new, town


def cells_of(path):
    """Those that a path of strokes covers."""
    x, y, found = 0, 0, set()
    for right, down, run in re.findall(r"m(-?\d+) (\d+)h(\d+)", path):
        x, y = x + int(right), y + int(down)
        found |= {(x + n, y) for n in range(int(run))}
        x += int(run)
    return found


def custom(agents, size=40, **more):
    scenario = {"kind": "custom", "agents": agents, "measures": {"one": "1"}} | more
    return {"population": {"size": size}, "scenario": scenario, "run": {"steps": 2}}


def test_a_grid_has_every_household_where_the_panel_has_it_in_both_arms(home):
    arms = [run_new(home, town()), run_branch(home, "study", 3, set={"threshold": 0.7})]
    page, still = looked_at(view_of(home, "world"))
    paths, side = iter(page.all("path")), arms[0].run.simulation.scenario_at(0).grid.side
    for step in range(6):
        for rows in (arm.panel.rows(0, step).to_pylist() for arm in arms):
            for group, colour in enumerate([BLUE, AMBER]):
                path = next(paths)
                homes = {(r["x"], side - 1 - r["y"]) for r in rows if r["group"] == group}
                assert (path["stroke"], cells_of(path["d"])) == (colour, homes)
    assert [own["title"] for own in page.all("input") if "fork" in own.get("class", "")] == [
        "Step 3"
    ]
    assert is_drawable(still.figures[0].svg)


@pytest.mark.parametrize("kind", CLASSICS)
def test_every_classic_model_is_played_and_counts_its_agents(home, kind):
    version = run_new(
        home, town(population={"size": 31}, scenario={"kind": kind}, run={"steps": 2})
    )
    page, still = looked_at(view_of(home, "world"))
    last = [own["aria-label"] for own in page.all("svg") if "step 1." in own.get("aria-label", "")]
    rows = version.panel.rows(0, 1).to_pylist()
    assert sum(map(int, re.findall(r": (\d+)", last[0]))) == sum(r.get("alive", 1) for r in rows)
    assert len(still.figures) == 1 and "nan" not in still.figures[0].svg


@pytest.mark.slow
def test_a_long_run_of_many_agents_is_bounded_and_is_read_only_once(home, monkeypatch):
    run_new(home, town(population={"size": 1000}, run={"steps": 33}), "small")
    run_new(home, town(population={"size": 8100}, run={"steps": 33}), "large")
    small, large = (view_of(home, "world", name).html() for name in ("small", "large"))
    assert len(large) < 3 * len(small)
    assert "60 by 60 cells is drawn, of 95 by 95" in large and "17 of the 33 steps" in large
    for file in (home.path / "cache" / "figures").iterdir():
        file.write_bytes(file.read_bytes()[:-9])
    assert view_of(home, "world", "small").html() == small
    monkeypatch.setattr(Panel, "read", None)
    assert view_of(home, "world", "small").html() == small


def test_a_branch_that_outlasts_its_parent_plays_alone(home):
    run_new(home, town())
    finish(home, editing.branch(home, "study", 6, {}, "person", steps=8).ref)
    page, _ = looked_at(view_of(home, "world"))
    assert "Step 7" in page.text and "(branch)" not in page.text


def test_listing_reads_no_rows_and_waits_for_the_run(home, monkeypatch):
    run_new(home, town())
    editing.branch(home, "study", 2, {}, "person")
    monkeypatch.setattr(Panel, "read", None)
    monkeypatch.setattr("socium.study_state.versions.from_parquet", None)
    assert [view.name for view in views_of(home, "study@v1")] == ["world"]
    assert views_of(home, "study@v2") == []


@pytest.mark.parametrize(
    ("spec", "title"),
    [
        (custom({"x": "uniform()", "y": "normal()"}), "The plane"),
        (custom({"wealth": "normal()"}, network={"kind": "random", "degree": 2}), "The network"),
        (custom({"wealth": "1"}, size=1, network={"kind": "random", "degree": 2}), "The network"),
        (custom({"wealth": "1e12 * normal()"}), "The agents"),
        (custom({}), "The agents"),
    ],
)
def test_a_custom_model_is_shown_in_the_space_that_it_has(home, spec, title):
    run_new(home, spec)
    page, _ = looked_at(view := view_of(home, "world"))
    assert view.title == f"{title} over time"
    dots = sum(path["d"].count("h0") for path in page.all("path"))
    assert dots == 2 * spec["population"]["size"]


def test_a_categorys_options_stay_text_and_are_counted(home):
    mood = {"options": ["calm", HOSTILE], "start": f"calm if chance(0.3) else '{HOSTILE}'"}
    version = run_new(home, custom({"mood": mood}))
    page, _ = looked_at(view_of(home, "world"))
    counts = Counter(version.panel.rows(0, 1)["mood"].to_pylist())
    assert f"{HOSTILE} {counts[HOSTILE]}" in page.text


def test_a_ring_of_links_is_laid_out_as_a_circle():
    links = np.array([(n, (n + 1) % 24) for n in range(24)])
    at = _laid_out(24, links, np.random.default_rng(0).random(48))
    radii = np.hypot(*(at - at.mean(0)).T)
    assert radii.std() < 0.02 * radii.mean()


@pytest.mark.slow
@needs_chromium
def test_the_keyboard_scrubs_plays_and_pauses_with_no_script(home):
    from playwright.async_api import expect

    run_new(home, town())
    Page(markup := view_of(home, "world").html())
    visible = """() => [...document.querySelectorAll('.film-frame')]
        .filter((f) => f.offsetHeight && getComputedStyle(f).opacity > 0)
        .map((f) => f.querySelector('p').textContent)"""

    async def main():
        async with chromium() as page:
            await page.set_viewport_size({"width": 340, "height": 700})
            await page.set_content(f"<!doctype html><style>{stylesheet()}</style>{markup}")
            assert await page.evaluate("document.documentElement.scrollWidth") == 340
            for key, shown in [("Tab", 5), ("ArrowLeft", 4), ("ArrowRight", 5)]:
                await page.keyboard.press(key)
                assert await page.evaluate(visible) == [f"Step {shown}"]
            await page.keyboard.press("ArrowRight")
            await expect(page.get_by_label("Play")).to_be_checked()
            await page.keyboard.press("ArrowRight")
            await expect(page.get_by_label("Pause")).to_be_checked()
            assert await page.evaluate("document.getAnimations()[0].playState") == "paused"
            for step in range(7):
                await page.evaluate(f"document.getAnimations()[0].currentTime = {300 * step + 150}")
                assert await page.evaluate(visible) == [f"Step {step % 6}"]
            await page.keyboard.press("ArrowLeft")
            assert await page.evaluate("document.getAnimations()[0].playState") == "running"

    asyncio.run(main())


def test_a_hall_is_drawn_with_its_exit_as_wide_as_it_then_is(home):
    run_new(home, town(scenario={"kind": "social_force"}, population={"size": 30}))
    run_branch(home, "study", 3, set={"exit_width": 1})
    paths = (own["d"] for own in looked_at(view_of(home, "world"))[0].all("path"))
    doors = [
        int(ends[2]) - int(ends[1]) for d in paths if (ends := re.match(r"M\d+ (\d+)V.*V(\d+)$", d))
    ]
    assert doors == [32] * 6 + [32, 16] * 3
