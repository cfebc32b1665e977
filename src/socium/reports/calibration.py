"""A fit or a sensitivity analysis as sentences, charts and a page of its own."""

from socium.analysis.estimates import Estimate
from socium.home.folder import Home
from socium.reports.pages import MOST_CHARTS, write_page
from socium.schema import Record
from socium.study_state import ledger
from socium.study_state.fits import Fit, Parameter, Score, short
from socium.study_state.tree import Tree
from socium.workflows.calibration.calibrating import Calibrated
from socium.workflows.calibration.sensitivity import Outcome, Sensitivities

_MINOR = 0.05


class Explained(Record):
    ref: str
    """The fitted version, or the one that was analysed."""
    findings: list[str]
    warnings: list[str]
    page: str
    parameters: list[Parameter] = []
    scores: list[Score] = []
    outcomes: list[Outcome] = []
    table: str | None = None


def of_fit(home: Home, made: Calibrated) -> tuple[Explained, list[str]]:
    """With its charts."""
    fit, version = made.fit, Tree(home).open(made.ref)[1]
    shown = fit_section(fit)
    # The findings and the fit's own warnings have said these.
    said = ledger.doubts(fit, version.spec)
    notes = [note for note in made.notes if note not in said]
    page = write_page(
        "fit.html",
        home.output("reports", f"{made.ref}-fit.html"),
        title=f"Fitting {made.study} to {fit.data}",
        ref=made.ref,
        shown=shown,
        notes=notes,
    )
    explained = Explained(
        ref=made.ref,
        findings=fit.findings(),
        warnings=fit.warnings + notes,
        page=page,
        parameters=fit.parameters,
        scores=fit.scores,
    )
    return explained, shown.charts


class FitSection(Record):
    fit: Fit
    charts: list[str]


def fit_section(fit: Fit) -> FitSection:
    from socium.reports import fit_charts  # Altair takes a second to import.

    drawn = [fit_charts.course(fit.figures, score) for score in fit.scores[:MOST_CHARTS]]
    return FitSection(fit=fit, charts=[*drawn, fit_charts.ranges(fit.parameters)])


def of_sensitivity(home: Home, found: Sensitivities) -> tuple[Explained, list[str]]:
    from socium.reports import charts

    drawn = []
    for outcome in (own for own in found.outcomes[:MOST_CHARTS] if own.influences):
        subject = _subject(found, outcome)
        sides = {"In all": {short(own.path): own.total for own in outcome.influences}}
        if found.method == "sobol":
            sides["Alone"] = {short(own.path): own.alone or own.total for own in outcome.influences}
            drawn.append(charts.estimates(sides, f"{subject}: share of the variance", True))
        else:
            title = f"{subject}: change across each range" + ", in points" * outcome.share
            drawn.append(charts.estimates(sides, title, outcome.share, effects=True))
    findings = [_finding(found, outcome) for outcome in found.outcomes]
    page = write_page(
        "sensitivity.html",
        home.output("reports", f"{found.ref}-sensitivity-{found.key}.html"),
        title=f"What {found.ref} hangs on",
        found=found,
        findings=findings,
        charts=drawn,
        short=short,
        interval=_interval,
    )
    explained = Explained(
        ref=found.ref,
        findings=findings,
        warnings=found.warnings,
        page=page,
        outcomes=found.outcomes,
        table=found.table,
    )
    return explained, drawn


def _subject(found: Sensitivities, outcome: Outcome) -> str:
    label = outcome.label
    return f"The effect on the {label[:1].lower()}{label[1:]}" if found.control else label


def _finding(found: Sensitivities, outcome: Outcome) -> str:
    def sized(value: float) -> str:
        unit = " points" if found.control else "%"
        return f"{100 * value:z.1f}{unit}" if outcome.share else f"{value:,.4g}"

    subject = _subject(found, outcome)
    if not outcome.influences:
        return f"{subject} is {sized(outcome.low)} at every set of values."
    said = f"{subject} lies from {sized(outcome.low)} to {sized(outcome.high)} at nine in ten sets"
    said += (
        f" of values, and above 0 at {outcome.positive:.0%} of them."
        if found.control
        else " of values."
    )
    if outcome.is_unsettled:
        return f"{said} These samples are too few to tell what it hangs on."
    sizes = [(short(own.path), own.total.value or 0) for own in outcome.influences]
    least = _MINOR * (1 if found.method == "sobol" else sizes[0][1])
    major = ", ".join(
        f"{name} ({min(size, 1):.0%} of the variance)" if found.method == "sobol" else name
        for name, size in sizes
        if size >= least
    )
    minor = ", ".join(name for name, size in sizes if size < least)
    return (
        f"{said} It hangs on {major or 'no parameter'}"
        + f", and little on {minor}" * bool(minor)
        + "."
    )


def _interval(index: Estimate | None) -> str:
    return (
        f"{index.value:.3g} ({round(index.low or 0, 4):z.3g} to {round(index.high or 0, 4):z.3g})"
        if index
        else ""
    )
