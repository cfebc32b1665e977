"""A backtest in words, tables and charts."""

import math
from collections.abc import Callable
from functools import partial

from socium.analysis.backtest.baselines import PERSISTENCE
from socium.analysis.backtest.scores import SIMULATION, Score
from socium.analysis.estimates import Estimate
from socium.errors import listed
from socium.expressions.wording import signed
from socium.reports import wording
from socium.reports.listings import Listing, Section, p_cell
from socium.signals import periods
from socium.workflows.backtests.predicting import ALONE, WITHOUT
from socium.workflows.backtests.scoring import Aimed, Backtested, Span

Style = Callable[[float | None], str]
_OURS, _MOST_ROWS = (SIMULATION, ALONE, WITHOUT), 120
_RELEASES = {"first": "first releases", "latest": "latest values"}
_ANCHORS = {
    "none": "The prediction is the simulation's measure, as it is.",
    "change": "The prediction is the last official value, plus the measure's change since.",
    "fitted": "The prediction is the last official value, moved by the measure's change and by its "
    "gap to that value, with weights that are fitted at each origin.",
}


def sections(found: Backtested) -> list[Section]:
    first, *rest = found.targets
    return [_section(found, first, _checks(found)), *(_section(found, own, []) for own in rest)]


def _section(found: Backtested, own: Aimed, more: list[str]) -> Section:
    style, whole = _style(own), own.spans[:1]
    headings = ["Method", "Periods", "MAE", "95% interval", "RMSE", "Direction", "Coverage"]
    tables = [
        Listing(
            title=f"Each method, {span.name} ({span.first} to {span.last})",
            headings=[*headings, "Simulation's lead", "p"],
            rows=[_row(score, style) for score in span.scores],
            numbers_from=1,
        )
        for span in own.spans
    ]
    findings = [_finding(found, own, span, style) for span in whole]
    findings += [line for span in whole for line in _contribution(span, style)]
    findings += [_part(span, style) for span in own.spans[1:]]
    return Section(
        f"Backtest: {own.label}",
        findings + _open(own, style) + more,
        [*tables, _nowcasts(own, style)],
        _method(found, own),
        [partial(_chart, own), *(partial(_leads_chart, span) for span in whole)],
    )


def _style(own: Aimed) -> Style:
    """To three digits of a usual error."""
    size = next((s.mae.value for span in own.spans for s in span.scores if s.mae.value), 1)
    digits = max(0, 2 - math.floor(math.log10(size)))
    return lambda value: "" if value is None else signed(f"{value:z,.{min(digits, 10)}f}")


def _range(own: Estimate, style: Style) -> str:
    return "" if own.low is None else f"{style(own.low)} to {style(own.high)}"


def _with_range(own: Estimate | None, style: Style) -> str:
    return "" if not own else style(own.value) + f" ({_range(own, style)})" * (own.low is not None)


def _row(own: Score, style: Style) -> list[str]:
    shares = ("" if s is None else wording.percent(s, 0) for s in (own.direction, own.coverage))
    errors = style(own.mae.value), _range(own.mae, style), style(own.rmse)
    return [
        own.method,
        f"{own.periods:,}",
        *errors,
        *shares,
        _with_range(own.lead, style),
        p_cell(own.p),
    ]


def _named(span: Span, method: str) -> Score | None:
    return next((own for own in span.scores if own.method == method and own.periods), None)


def _verdict(span: Span, style: Style) -> str:
    if not ((plain := _named(span, PERSISTENCE)) and plain.lead):
        return ""
    lead, tested = plain.lead.value or 0, ""
    if plain.p is not None:
        tested = f" (p {'= ' * (plain.p >= 0.001)}{p_cell(plain.p)})"
    said = "ahead of" if lead > 0 else "behind" if lead < 0 else "level with"
    unsure = ", which chance could explain" * bool(lead and (plain.p is None or plain.p >= 0.05))
    return f", {said} persistence's {style(plain.mae.value)}{unsure}{tested}"


def _finding(found: Backtested, own: Aimed, span: Span, style: Style) -> str:
    ours, made_up = span.scores[0], "made-up " * own.is_made_up
    rivals = [s for s in span.scores if s.method not in _OURS and s.lead]
    better = [s.method for s in rivals if s.lead and (s.lead.value or 0) <= 0]
    releases = _RELEASES[found.releases].removesuffix("s" * (ours.periods == 1))
    said = (
        f"Against {ours.periods:,} {made_up}{releases} of {own.official}, the "
        f"simulation misses by {_with_range(ours.mae, style)}"
        f"{' percentage points' * own.in_points} on average{_verdict(span, style)}."
    )
    said += (
        f" It does no better than {listed(better)}." if better else " No baseline misses by less."
    )
    if span.replicate_maes:
        said += f" Single replicates miss by {' to '.join(map(style, span.replicate_maes))}."
    return said + " Made-up figures show nothing of its accuracy." * own.is_made_up


def _contribution(span: Span, style: Style) -> list[str]:
    alone, without = _named(span, ALONE), _named(span, WITHOUT)
    if not (alone and without):
        return []
    return [
        f"The simulation alone misses by {style(alone.mae.value)}, and the last official value, "
        f"anchored without it, by {style(without.mae.value)}. So the simulation's own contribution "
        f"to accuracy is {_with_range(without.lead, style)}."
    ]


def _part(span: Span, style: Style) -> str:
    ours = span.scores[0]
    return (
        f"{span.name[0].upper()}{span.name[1:]} ({ours.periods:,} periods), it misses by "
        f"{_with_range(ours.mae, style)}{_verdict(span, style)}."
    )


def _open(own: Aimed, style: Style) -> list[str]:
    if (latest := own.nowcasts[-1]).real is not None or latest.predicted[SIMULATION] is None:
        return []
    said = Estimate(value=latest.predicted[SIMULATION], low=latest.low, high=latest.high)
    return [
        f"The figure for {periods.in_words(latest.period)} is not out. The nowcast is "
        f"{_with_range(said, style)}, and the last official value {style(latest.last)}."
    ]


def _checks(found: Backtested) -> list[str]:
    if leaks := [own for own in found.checks if own.changed]:
        return [
            f"The future leaks in, so these scores do not count. Scrambling what was published "
            f"after {own.day} changed {listed(own.changed, 4)}."
            for own in leaks[:1]
        ]
    days = listed(str(own.day) for own in found.checks)
    return [f"No leak was found: scrambling all that came later changed nothing at {days}."] * bool(
        days
    )


def _nowcasts(own: Aimed, style: Style) -> Listing:
    shown, fitted = own.nowcasts[-_MOST_ROWS:], [*own.nowcasts[0].parameters]
    rows = [
        [
            n.period,
            *map(style, (n.real, n.predicted[SIMULATION])),
            _range(Estimate(value=None, low=n.low, high=n.high), style),
            style(n.last),
            *(f"{value:g}" for value in n.parameters.values()),
        ]
        for n in shown
    ]
    return Listing(
        title="Each period" if shown == own.nowcasts else f"The last {_MOST_ROWS} periods",
        headings=["Period", "Official", "Predicted", "95% interval", "Last known", *fitted],
        rows=rows,
        numbers_from=1,
    )


def _method(found: Backtested, own: Aimed) -> str:
    anchor = (
        _ANCHORS[found.anchor]
        if isinstance(found.anchor, str)
        else f"The prediction weighs the last official value {found.anchor:.0%}, and the "
        "simulation's measure the rest."
    )
    fitted = f" Each origin takes the best so far of {found.candidates} sets of parameters."
    averaged = f" The measure is the mean of {found.replicates} replicates."
    return (
        "Each step predicts its own period from what was public on its date, and the intervals of "
        f"scores are over periods. {anchor}"
        f"{fitted * (found.candidates > 1)}{averaged * (found.replicates > 1)} A lead is a "
        "method's MAE minus the simulation's, so above 0 favours the simulation; p is Diebold and "
        "Mariano's, uncorrected for the number of methods. Coverage is of 95% intervals: ETS's and "
        "ARIMA's own, and else from a method's earlier errors. Ridge has the same national "
        "signals, and no news. "
        f"The official figures are graded {own.grade}: {own.origin}."
    )


def _chart(own: Aimed) -> str:
    import altair as alt

    from socium.reports import charts

    real, ours, plain = names = ["Official", "Simulation", "Persistence"]
    rows = [
        {"step": step, "what": name, "value": value, "low": n.low, "high": n.high}
        for step, n in enumerate(own.nowcasts)
        for name, value in zip(names, (n.real, n.predicted[SIMULATION], n.last), strict=True)
    ]
    base = charts.chart_of(rows).encode(
        charts.step_axis(len(own.nowcasts), [n.period for n in own.nowcasts]),
        charts.colour_by("what", names, [charts.INK, charts.BLUE, charts.GREY]),
    )
    y, low = (
        alt.Y(field, title=None, scale=alt.Scale(zero=False), axis=alt.Axis(tickCount=5))
        for field in ("value:Q", "low:Q")
    )
    is_one = len(own.nowcasts) == 1
    layers = [
        charts.only(base, "what", ours).mark_area(opacity=0.14).encode(low, y2="high:Q"),
        charts.only(base, "what", plain).mark_line(strokeDash=[4, 3], point=is_one).encode(y),
        charts.only(base, "what", ours).mark_line(strokeWidth=2, point=is_one).encode(y),
        charts.only(base, "what", real).mark_point(filled=True, size=18, opacity=1).encode(y),
    ]
    return charts.svg_of(alt.layer(*layers), f"Nowcasts of {own.official}", charts.HEIGHT)


def _leads_chart(span: Span) -> str:
    from socium.reports import charts

    leads = {own.method: own.lead for own in span.scores if own.lead and own.method != ALONE}
    title = "Each method's error minus the simulation's"
    return charts.estimates({"": leads or {SIMULATION: span.scores[0].mae}}, title, False, True)
