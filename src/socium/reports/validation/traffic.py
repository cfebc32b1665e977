"""Simulated traffic beside the observed, and beside plain curves."""

from functools import partial

from socium.analysis.validation.traffic import FLAT, Curve, CurveScore, Repeats, Visited
from socium.errors import listed
from socium.expressions.wording import signed
from socium.reports import wording
from socium.reports.listings import Listing, Section, p_cell

METHOD = (
    "The simulation's curve is the mean of its replicates. The baselines know the opening and "
    "the usual traffic, as it does. DTW sums absolute gaps; that of shapes first gives each curve "
    "mean 0 and deviation 1. t and p are Welch's, on the daily figures, which are not independent: "
    "a small t shows only that the two means are near. The z-scores of any runs have a mean size "
    "of at most 1, so read the spread beside it."
)


def section(found: Visited) -> Section:
    scores = [[c.action, s.method, *_cells(s)] for c in found.curves for s in c.scores]
    days = [
        [own.action, str(step), *(f"{v[n]:,.0f}" for v in (own.real, own.scores[0].values))]
        for own in found.curves
        for n, step in enumerate(own.steps)
    ]
    headings = ["Action", "Method", "MAPE", "DTW", "DTW of shapes", "t", "p"]
    what = "made-up" if found.is_made_up else "observed"
    return Section(
        f"Against {what} traffic",
        [_finding(own, what) for own in found.curves],
        [
            Listing(title="Each method", headings=headings, rows=scores, numbers_from=2),
            Listing(
                title="Each day",
                headings=["Action", "Step", what.capitalize(), "Simulated"],
                rows=days,
                numbers_from=1,
            ),
        ],
        f"{METHOD} {found.origin}".strip(),
        [partial(_chart, own, what) for own in found.curves],
    )


def _cells(own: CurveScore) -> list[str]:
    return [
        wording.percent(own.mape),
        f"{own.dtw:,.0f}",
        f"{own.dtw_of_shape:.2f}",
        "" if own.t is None else signed(f"{own.t:z.2f}"),
        p_cell(own.p),
    ]


def _finding(found: Curve, what: str) -> str:
    ours, *plain = found.scores
    said = (
        f"Against {len(found.steps)} day{'s' * (len(found.steps) > 1)} of {what} {found.action}, "
        f"the simulation has a MAPE of {wording.percent(ours.mape)} and a DTW of {ours.dtw:,.0f}."
    )
    verdicts: dict[str, list[str]] = {}
    for key in ("mape", "dtw"):
        if (score := getattr(ours, key)) is not None:
            rivals = listed(f'"{own.method}"' for own in plain if getattr(own, key) <= score)
            verdict = f"does no better than {rivals}" if rivals else "beats every baseline"
            verdicts.setdefault(verdict, []).append(key.upper())
    said += "".join(f" By {' and '.join(keys)} it {own}." for own, keys in verdicts.items())
    return said + _repeats(found.repeats)


def _repeats(found: Repeats | None) -> str:
    if not found:
        return " One replicate gives no z-score."
    if found.z is None:
        return f" All {found.runs} replicates have the same total."
    mapes = " to ".join(map(wording.percent, found.mapes))
    return (
        f" The totals of {found.runs} replicates have a spread of {wording.percent(found.spread)} "
        f"and a mean z-score size of {found.z:.2f}."
        + f" Their MAPEs run from {mapes}."
        * bool(mapes)
    )


def _chart(found: Curve, what: str) -> str:
    import altair as alt

    from socium.reports import charts

    # The flat baseline would squeeze the others into a corner.
    drawn = {own.method: own.values for own in found.scores if own.method != FLAT}
    curves = {what: found.real} | drawn
    rows = [
        {"step": step, "what": name.capitalize(), "value": value}
        for name, values in curves.items()
        for step, value in zip(found.steps, values, strict=True)
    ]
    real, ours, *plain = names = [name.capitalize() for name in curves]
    base = charts.chart_of(rows).encode(
        charts.step_axis(found.steps[-1] + 1, []),
        alt.Y("value:Q", title=None, axis=charts.count_axis()),
        charts.colour_by("what", names, [charts.INK, charts.BLUE, charts.GREY, charts.ORANGE]),
    )
    is_one = len(found.steps) == 1
    layers = [
        *(charts.only(base, "what", n).mark_line(strokeDash=[4, 3], point=is_one) for n in plain),
        charts.only(base, "what", ours).mark_line(strokeWidth=2.5, point=is_one),
        charts.only(base, "what", real).mark_point(filled=True, size=45, opacity=1),
    ]
    title = f"{found.action.capitalize()} a day"
    return charts.svg_of(alt.layer(*layers), title, charts.HEIGHT, about=_finding(found, what))
