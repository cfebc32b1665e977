"""A town's recovery, beside what was observed, no moves and the plain rules."""

from functools import partial

from socium.analysis.estimates import Estimate
from socium.analysis.validation.recovery import SCORES, Method, Recovery
from socium.errors import listed
from socium.expressions.wording import signed
from socium.reports.listings import Listing, Section

METHOD = (
    "Figures are at the last step, with 95% intervals over replicates, which leave out any error "
    "in the table of tracts. Recovered is the part that came back of the dissimilarity that "
    "displacement took: over 100% is more segregated than before. A tract's error is the share of "
    "its households that would have to be of another group for its make-up to be as observed, for "
    "the average resident. R² is of groups' shares across tracts. The rules are run with the "
    "study's own draws, limits and interventions."
)


def section(found: Recovery) -> Section:
    one, other = found.pair
    every = [[own.name, _figure(own.observed), _estimate(own.simulated)] for own in found.indices]
    seen = "Made up" if found.is_made_up else "Observed"
    return Section(
        f"Against the {seen.lower().replace(' ', '-')} tracts",
        _findings(found),
        [
            table(found, f"Each method, for {one} and {other}"),
            Listing(
                title="Each index",
                headings=["Index", seen, "This study"],
                rows=every,
                numbers_from=1,
            ),
        ],
        METHOD,
        [partial(_chart, found, of_errors) for of_errors in (False, True)],
    )


def table(found: Recovery, title: str) -> Listing:
    def row(name: str, replicates: str, recovered: str, *cells: str) -> list[str]:
        return [name, replicates, cells[0], recovered, *cells[1:]]

    scales = [100 if score == "makeup_error" else 1 for score in SCORES]
    fixed = {"As counted": found.observed, "As households": found.undisplaced}
    rows = [
        row(name, "", "", *map(_figure, map(own.get, SCORES), scales))
        for name, own in fixed.items()
    ]
    for own in found.methods:
        cells = map(_estimate, (own.scores[score] for score in SCORES), scales)
        rows.append(row(own.name, str(own.replicates), _estimate(own.recovered, 100), *cells))
    headings = row(
        "Method", "Runs", "Recovered, %", "Dissimilarity", "Isolation", "Exposure", "Error, %", "R²"
    )
    return Listing(title=title, headings=headings, rows=rows, numbers_from=1)


def _findings(found: Recovery) -> list[str]:
    ours, still, *rules = found.methods
    part = f" That recovers {_estimate(ours.recovered, 100, '%')} of what displacement took."
    part += " So it overshoots the observed figure." * ((ours.recovered.value or 0) > 1.1)
    index = (
        f"The dissimilarity of {' and '.join(found.pair)} is "
        f"{_figure(found.observed['dissimilarity'])} in {found.source}, "
        f"{_figure(still.scores['dissimilarity'].value)} with no moves, and "
        f"{_estimate(ours.scores['dissimilarity'])} at the last step."
        + part
        * (ours.recovered.value is not None)
    )
    gain = ours.gain
    is_clear = gain.value and (gain.low or gain.value) * (gain.high or gain.value) > 0
    change = ("nearer to" if (gain.value or 0) > 0 else "further from") if is_clear else None
    better = [f'"{own.name}"' for own in rules if _error(own) <= _error(ours)]
    tracts = (
        f"A tract's make-up is in error by {_estimate(ours.scores['makeup_error'], 100, '%')}, "
        f"and with no moves by {_figure(_error(still), 100)}%. The moves "
        + (
            f"take tracts {change} what was counted."
            if change
            else "make no clear difference to that."
        )
        + (f" The study does no better than {listed(better)}." if better else "")
    )
    return [index, tracts]


def _error(method: Method) -> float:
    return method.scores["makeup_error"].value or 0


def _figure(value: float | None, scale: int = 1) -> str:
    return "" if value is None else signed(f"{scale * value:z.{3 if scale == 1 else 1}f}")


def _estimate(own: Estimate, scale: int = 1, unit: str = "") -> str:
    """Its interval is Student's, so half of it says all."""
    said = _figure(own.value, scale) + unit
    if own.value is None or own.high is None or own.high == own.value:
        return said
    return f"{said} ± {_figure(own.high - own.value, scale)}"


def _chart(found: Recovery, of_errors: bool) -> str:
    import altair as alt

    from socium.reports import charts

    curves = {own.name: own.errors if of_errors else own.dissimilarities for own in found.methods}
    ours, still, *rules = curves
    steps, whole = len(curves[ours]), "Before displacement"
    curves[whole] = [found.undisplaced["makeup_error" if of_errors else "dissimilarity"]] * steps
    rows = [
        {"step": step, "what": name, "value": value}
        for name, values in curves.items()
        for step, value in enumerate(values)
    ]
    colours = [charts.BLUE, charts.INK, charts.GREY, *charts.PALETTE[1:4], charts.PALETTE[6]]
    axis = charts.percent_axis() if of_errors else alt.Axis(tickCount=5)
    base = charts.chart_of(rows).encode(
        charts.step_axis(steps, []),
        alt.Y("value:Q", title=None, scale=alt.Scale(zero=of_errors), axis=axis),
        charts.colour_by("what", [ours, whole, still, *rules], colours),
    )
    looks = [(name, 1.3, [1, 0]) for name in rules]
    looks += [(whole, 1.3, [4, 3]), (still, 1.3, [4, 3]), (ours, 2.8, [1, 0])]
    layers = [
        charts.only(base, "what", name).mark_line(
            strokeWidth=width, strokeDash=dash, point=steps == 1
        )
        for name, width, dash in looks
    ]
    title = "Error in a tract's make-up" if of_errors else "Dissimilarity"
    return charts.svg_of(alt.layer(*layers), title, charts.HEIGHT)
