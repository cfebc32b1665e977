import re
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest

import socium
from socium.analysis.estimates import Estimate, Point
from socium.reports import bars, charts, drawing
from socium.reports.validation import traffic
from socium.reports.views import stylesheet

from support.looking import HOSTILE, Page, is_drawable
from support.studies import run_branch, run_new, town


def texts(svg):
    return [own.text for own in ElementTree.fromstring(svg).iterfind(".//{*}text")]


def contrast(one, other):
    """As WCAG 2 defines it."""

    def luminance(colour):
        parts = [int(colour[n : n + 2], 16) / 255 for n in (1, 3, 5)]
        r, g, b = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in parts)
        return 0.2126 * r + 0.7152 * g + 0.0722 * b

    dark, light = sorted(map(luminance, (one, other)))
    return (light + 0.05) / (dark + 0.05)


def shown(record):
    return Page(re.sub("<style>.*?</style>", "", record._repr_html_(), count=1, flags=re.S))


def test_a_chart_tells_its_figures_and_has_only_colours_that_a_dark_page_swaps():
    points = [
        Point(measure="m", step=step, value=value, low=value - 0.1, high=value + 0.1)
        for step, value in enumerate([0.2, 0.3, 0.5])
    ]
    svg = charts.trajectories({"a": points, "b": points}, "Support", [], [1])
    assert (
        ElementTree.fromstring(svg)
        .get("aria-label")
        .startswith(
            "Support. a, step 0: 20.0% (10.0% to 30.0%); a, step 2: 50.0% (40.0% to 60.0%); b,"
        )
    )
    used = {*re.findall(r'(?:fill|stroke)="([^"]+)"', svg)} - {"none", "transparent"}
    assert len(used) > 4 and all(f'[fill="{colour}"]' in stylesheet() for colour in used)
    Page(svg)


def test_text_and_marks_stand_out_from_light_and_dark_pages():
    pairs = {
        n: own for n, *own in re.findall(r"--v-(\w+): light-dark\((#\w+), (#\w+)", stylesheet())
    }
    assert all(getattr(drawing, name.upper()) == light for name, (light, _) in pairs.items())
    for name, least in {"ink": 7, "soft": 4.5, "blue": 4.5, "orange": 3, "green": 3}.items():
        assert min(map(contrast, pairs[name], pairs["paper"])) >= least


@pytest.mark.parametrize(
    "name", [HOSTILE[:30], "a\x00b\x0b", "'] + alert(1) + ['", "a" + "字😀" * 300]
)
def test_any_name_gives_a_figure_that_can_be_read_and_drawn(name):
    figures = [
        charts.estimates({"": {name: Estimate(value=0.5, low=None, high=None)}}, name, True),
        bars.bars([bars.Bar(name, "50%", 0.5)], name),
        bars.stacked({name: [0.5, 0.5]}, [name, "No"], name),
    ]
    for svg in figures:
        assert drawing.legible(name)[:2] in Page(svg).text and is_drawable(svg)


def test_a_count_of_zero_has_no_suffix(monkeypatch):
    monkeypatch.setattr(traffic, "_finding", lambda *_: "")
    score = SimpleNamespace(method="simulation", values=[2e9, 1e6])
    curve = SimpleNamespace(action="views", steps=[0, 1], real=[1.5e9, 0], scores=[score])
    assert {"0", "500M", "1.5B"} <= {*texts(traffic._chart(curve, "observed"))}


def test_a_notebook_shows_a_studys_findings_with_the_reports_charts_and_views(home):
    run_new(home, town())
    run_branch(home, "study", 3, set={"threshold": 0.2})
    found = socium.Study("study", home.path).results()
    page = shown(found)
    assert found.against == "study@v1" and found.findings[0] in page.text
    assert "v2 minus v1" in page.text and "The town over time" in page.text
    assert "<svg" not in repr(found) + found.model_dump_json()
    with pytest.raises(socium.SociumError, match="no study 'other'"):
        socium.Study("other", home.path)


@pytest.mark.slow
def test_a_notebook_shows_pools_draws_and_signals(home, people, write):
    pools, signals = socium.Pools(home.path), socium.Signals(home.path)
    counts = pools.describe("people").fields[0].counts
    assert f"North{counts['North']}" in shown(pools.describe("people")).text
    targets = write("t.csv", "variable,level,target\njob,Farmer,30\njob,Teacher,70\n")
    for _, report in (pools.draw("people", 100, targets=targets), pools.rake("people", targets)):
        assert "70.00%70.00%" in (page := shown(report)).text and len(page.all("svg")) == 1
    signals.import_sample("bls-2016")
    readings = signals.get("bls-2016", "unemployment", as_of="2016-10-01")
    assert readings.values[-1].period in shown(readings).all("svg")[0]["aria-label"]
    assert people._repr_html_() is None


def test_a_flat_line_is_read_at_its_own_level():
    points = [
        Point(measure="m", step=n, share=False, value=0.75, low=None, high=None) for n in (0, 1)
    ]
    assert {"0.6", "0.8"} <= {*texts(charts.trajectories({"v1": points}, "Flat", [], []))}
