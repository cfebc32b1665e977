"""The charts of the dashboard, reports, MCP results and notebooks, as SVG.

Text from a study enters only as data or titles, never as a Vega expression. `bars`, `tile_map` and
`tree_chart` are drawn by hand, in the same colours.
"""

import json
import math
import re
import textwrap
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import altair as alt
import vl_convert
from markupsafe import escape

from socium.analysis.effects import Effect
from socium.analysis.estimates import Estimate, Point
from socium.analysis.realism import Share
from socium.population.fit import FitRow
from socium.reports import drawing
from socium.reports.alternatives import courses, told
from socium.reports.drawing import FONT, LINE, SOFT, legible
from socium.reports.series_wording import key_name
from socium.workflows.series_results import CellResult

BLUE, ORANGE, GREEN, GREY = drawing.BLUE, drawing.ORANGE, drawing.GREEN, drawing.GREY
INK, PALETTE = drawing.INK, drawing.PALETTE
WIDTH, HEIGHT, ROW = 360, 210, 19
MOST_POINTS, _LEGEND_LETTERS = 24, 70
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")


def trajectories(
    arms: Mapping[str, Sequence[Point]], title: str, days: Sequence[str], starts: Sequence[int]
) -> str:
    rows = [{"arm": arm, **p.model_dump()} for arm, points in arms.items() for p in points]
    for row in (row for row in rows if row["share"] and row["low"] is not None):
        row |= {"low": max(row["low"], 0), "high": min(row["high"], 1)}
    steps = max(row["step"] for row in rows) + 1
    base = chart_of(rows).encode(step_axis(steps, days), colour_by("arm", arms, [BLUE, ORANGE]))
    axis = percent_axis() if rows[0]["share"] else alt.Axis(tickCount=5)
    scale = _around([row[key] for row in rows for key in ("value", "low", "high")])
    y, low = (alt.Y(field, title=None, scale=scale, axis=axis) for field in ("value:Q", "low:Q"))
    band = base.mark_area(opacity=0.14).encode(low, y2="high:Q")
    # The first arm is drawn last, so that it shows where the arms coincide.
    lines = [
        only(base, "arm", arm).mark_line(point=steps <= MOST_POINTS, strokeWidth=2).encode(y)
        for arm in reversed(list(arms))
    ]
    about = courses(rows, "arm", rows[0]["share"])
    return svg_of(alt.layer(band, *lines, *_marks(starts)), title, HEIGHT, about=about)


def effects(
    found: Sequence[Effect],
    groups: Mapping[str, str],
    title: str,
    days: Sequence[str],
    starts: Sequence[int],
) -> str:
    """`groups` has each one's label."""
    few, places = found[-1].step < MOST_POINTS, {name: n for n, name in enumerate(groups)}
    rows = [
        {
            "group": groups[e.group],
            "step": e.step + 0.13 * few * (places[e.group] - (len(groups) - 1) / 2),
            **_scaled(e, 100 if e.share else 1),
        }
        for e in found
    ]
    base = chart_of(rows).encode(
        step_axis(found[-1].step + 1, days), colour_by("group", groups.values(), [INK, GREEN, GREY])
    )
    y = alt.Y("value:Q", title=None, axis=alt.Axis(tickCount=5, format=",~f"))
    spread = base.mark_rule(strokeWidth=1.8) if few else base.mark_area(opacity=0.14)
    layers = [
        chart_of([{"value": 0}]).mark_rule(color=GREY).encode(y),
        (base.mark_point(filled=True, size=42, opacity=1) if few else base.mark_line()).encode(y),
        spread.encode(y="low:Q", y2="high:Q"),
    ]
    about = courses(rows, "group")
    return svg_of(alt.layer(*layers, *_marks(starts)), title, HEIGHT, about=about)


def sweep(cells: Sequence[CellResult], title: str) -> str:
    """Against the first swept key, with a curve for each combination of the others."""
    swept, *others = cells[0].labels
    points = cells[0].share and bool(cells[0].control)
    rows = [
        {
            "x": cell.labels[swept],
            "curve": ", ".join(f"{key_name(n)} {cell.labels[n]}" for n in others),
        }
        | _scaled(cell, 100 if points else 1)
        for cell in cells
    ]
    ticks = sorted({row["x"] for row in rows})
    base = chart_of(rows).encode(
        alt.X(
            "x:Q",
            title=key_name(swept),
            scale=alt.Scale(zero=False, padding=10),
            axis=alt.Axis(grid=False, values=ticks[:: -(-len(ticks) // 10)], format="~g"),
        ),
        colour_by("curve", dict.fromkeys(row["curve"] for row in rows), PALETTE),
    )
    axis = percent_axis() if cells[0].share and not points else alt.Axis(tickCount=5)
    y = alt.Y("value:Q", title=None, scale=alt.Scale(zero=bool(cells[0].control)), axis=axis)
    bars = base.mark_rule(strokeWidth=1.8).encode(y="low:Q", y2="high:Q")
    line = base.mark_line(point=True, strokeWidth=1.5).encode(y)
    about = told(rows, ("curve", "x"), cells[0].share and not points)
    return svg_of(alt.layer(line, bars), title, HEIGHT, about=about)


def estimates(
    sides: Mapping[str, Mapping[str, Estimate]], title: str, percent: bool, effects: bool = False
) -> str:
    """A row for each name, and in it a point with its interval for each side."""
    rows = [
        {"row": row, "who": who, **_scaled(estimate, 100 if percent and effects else 1)}
        for who, own in sides.items()
        for row, estimate in own.items()
    ]
    base = chart_of(rows).encode(row_axis(), colour_by("who", sides, [INK, ORANGE, BLUE, GREEN]))
    if len(sides) > 1:  # Or equal values would hide each other.
        rows_apart = row_axis().scale(paddingInner=0.5, paddingOuter=0.25)
        base = base.encode(rows_apart, alt.YOffset("who:N", sort=None))
    shares = percent and not effects
    # Padding at 0 would give a distance a negative axis.
    is_padded = not effects or any(
        row["low"] is not None or (row["value"] or 0) < 0 for row in rows
    )
    free = alt.Scale(zero=effects, padding=8 * is_padded)
    scale = alt.Scale(domain=[0, 1], clamp=True) if shares else free
    x = alt.X(
        "value:Q",
        title=None,
        scale=scale,
        axis=percent_axis() if shares else alt.Axis(tickCount=5),
    )
    layers = [
        base.mark_point(filled=True, size=55, opacity=1).encode(x),
        base.mark_rule(strokeWidth=1.8).encode(x="low:Q", x2="high:Q"),
        *[chart_of([{"value": 0}]).mark_rule(color=GREY).encode(x)] * effects,
    ]
    height = (ROW + 5 * (len(sides) - 1)) * len({row["row"] for row in rows})
    about = told(rows, ("row", "who"), shares)
    return svg_of(alt.layer(*layers), title, height, WIDTH - 90, about)


def model_against_people(shares: Sequence[Share], title: str) -> str:
    sides = {"Real respondents": "real", "Model": "model"}
    rows = {
        who: {_row_name(share.field, share.level): getattr(share, side) for share in shares}
        for who, side in sides.items()
    }
    return estimates(rows, title, percent=True)


def fit(found: Sequence[FitRow], has_pool: bool = True) -> str:
    sides = {"Target (tick)": "target", "Agents": "achieved"} | (
        {"Pool": "pool"} if has_pool else {}
    )
    rows = [
        {"row": _row_name(row.variable, row.level), "what": what, "value": getattr(row, side)}
        for row in found
        for what, side in sides.items()
    ]
    base = chart_of(rows).encode(
        alt.X("value:Q", title=None, axis=percent_axis()),
        row_axis(),
        colour_by("what", sides, [INK, BLUE, GREY]),
    )
    target, agents, *pool = (only(base, "what", side) for side in sides)
    layers = [
        *(own.mark_point(filled=True, size=45, opacity=1) for own in pool),
        agents.mark_point(filled=True, size=70, opacity=1),
        target.mark_tick(thickness=1.5, size=15, opacity=1),
    ]
    about = told(rows, ("row", "what"), is_share=True)
    height = ROW * len(found)
    return svg_of(alt.layer(*layers), "Share of the population", height, WIDTH - 90, about)


def periods(values: Mapping[str, float | None], title: str) -> str:
    """A published series, with its periods in order and evenly spaced."""
    rows = [{"step": n, "value": value} for n, value in enumerate(values.values())]
    y = alt.Y("value:Q", title=None, scale=_around([*values.values()]), axis=alt.Axis(tickCount=5))
    base = chart_of(rows).encode(step_axis(len(rows), [*values]), y)
    line = base.mark_line(point={"color": BLUE} if len(rows) <= MOST_POINTS else False, color=BLUE)
    named = [{"period": period, "value": value} for period, value in values.items()]
    about = told(named[:1] + named[1:][-1:], ("period",))
    return svg_of(alt.layer(line), title, HEIGHT, about=about)


def _around(values: Sequence[float | None]) -> alt.Scale:
    """A flat line needs a range, or its one tick is rounded to a whole number."""
    if len(known := {*values} - {None}) == 1 and (level := known.pop()):
        return alt.Scale(domain=sorted([0, level]), nice=True)
    return alt.Scale(zero=False)


def _scaled(estimate: Estimate, factor: float) -> dict[str, Any]:
    """With a factor it is in percentage points, which end at a hundred."""
    most = 1 if factor > 1 else math.inf
    own = {key: value for key, value in estimate if key in Estimate.model_fields}
    return {key: value and factor * max(-most, min(value, most)) for key, value in own.items()}


def only(chart: alt.Chart, field: str, value: str) -> alt.Chart:
    """`value` becomes part of an expression, so it must be our own text."""
    return chart.transform_filter(alt.FieldEqualPredicate(field=field, equal=value))


def chart_of(rows: Sequence[Mapping[str, Any]]) -> alt.Chart:
    return alt.Chart({"values": list(rows)})


def colour_by(field: str, names: Any, colours: Sequence[str]) -> alt.Color:
    domain = list(names)
    colour = alt.Color(f"{field}:N", scale=alt.Scale(domain=domain, range=colours[: len(domain)]))
    if len(domain) == 1:
        return colour.legend(None)
    width = max(len(name) for name in domain) + 4
    return colour.legend(columns=max(1, _LEGEND_LETTERS // width), labelLimit=WIDTH)


def step_axis(steps: int, days: Sequence[str]) -> alt.X:
    most = 10 if not days else 6 if len(days[0]) < 10 else 5
    every = -(-steps // most)
    if not days:
        unit = 10 ** (len(str(every)) - 1)
        every = next(unit * own for own in (1, 2, 5, 10) if unit * own >= every)
    ticks = list(range(0, steps, every))
    label = (
        f"{json.dumps([*map(legible, days)])}[datum.value] || datum.value"
        if days
        else "datum.value"
    )
    return alt.X(
        "step:Q",
        title=None if days else "Step",
        scale=alt.Scale(domain=[-0.5, steps - 0.5], nice=False),
        axis=alt.Axis(values=ticks, labelExpr=label, grid=False),
    )


def percent_axis() -> alt.Axis:
    return alt.Axis(format=".6~%", tickCount=5)


def count_axis() -> alt.Axis:
    """Each label takes its own suffix, or zero would read as 0M."""
    return alt.Axis(tickCount=5, labelExpr="replace(format(datum.value, '~s'), 'G', 'B')")


def row_axis() -> alt.Y:
    return alt.Y("row:N", title=None, sort=None, axis=alt.Axis(grid=True, labelLimit=210))


def _row_name(field: str, level: str) -> str:
    return f"{field.replace('_', ' ')}: {level}" if field else level


def _marks(starts: Sequence[int]) -> list[alt.Chart]:
    """A line before each step at which an intervention begins."""
    if not starts:
        return []
    lines, first = (
        chart_of([{"step": step - 0.5} for step in steps]).encode(x="step:Q")
        for steps in (starts, starts[:1])
    )
    label = first.mark_text(text="intervention" + "s" * (len(starts) > 1), dy=-13, color=SOFT)
    return [lines.mark_rule(color=GREY, strokeDash=[4, 3]), label.encode(y=alt.value(0))]


def svg_of(layers: Any, title: str, height: int, width: int = WIDTH, about: str = "") -> str:
    """`about` says what it shows, after its title, to those who cannot see it."""
    chart = (
        layers.properties(title=textwrap.wrap(title, 58), width=width, height=height)
        .configure(font=FONT, background="transparent", aria=False)
        .configure_title(anchor="start", fontSize=13, color=INK, offset=8, limit=WIDTH + 60)
        .configure_view(stroke=None)
        .configure_text(color=INK)
        .configure_axis(
            domain=False,
            ticks=False,
            gridColor=LINE,
            labelPadding=6,
            labelFontSize=11.5,
            labelColor=SOFT,
            titleColor=SOFT,
            titleFontWeight="normal",
        )
        .configure_legend(
            orient="bottom",
            title=None,
            titleColor=SOFT,
            labelColor=INK,
            labelFontSize=11.5,
            offset=10,
            symbolOpacity=1,
            symbolType="circle",
        )
    )
    # A control character in a label would abort the whole process as its width is measured.
    spec = _with_texts(chart.to_dict(validate=False), legible)
    try:
        svg = vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])
    except ValueError:  # Vega fails if it cuts an emoji in half as it shortens a long label.
        spec = _with_texts(spec, partial(_ASTRAL.sub, "\N{REPLACEMENT CHARACTER}"))
        svg = vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])
    said = escape(f"{title.rstrip('.')}. {about}".strip())
    return legible(svg.replace('class="marks"', f'class="chart" role="img" aria-label="{said}"', 1))


def _with_texts(spec: Any, change: Callable[[str], str]) -> Any:
    if isinstance(spec, dict):
        return {key: _with_texts(own, change) for key, own in spec.items()}
    if isinstance(spec, list):
        return [_with_texts(own, change) for own in spec]
    return change(spec) if isinstance(spec, str) else spec
