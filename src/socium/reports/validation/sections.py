"""Everything that a validation found, in the order in which it is read."""

from collections.abc import Sequence
from functools import partial

from socium.analysis.estimates import Estimate
from socium.analysis.validation.chances import SIMULATION
from socium.analysis.validation.figures import Figure, Matched, Miss
from socium.analysis.validation.reference import Referred
from socium.reports import wording
from socium.reports.listings import Listing, Section
from socium.reports.validation import (
    answers,
    backtest,
    election,
    individuals,
    observed,
    recovery,
    traffic,
    winners,
)
from socium.workflows.validation.validating import Validated

MOST_GROUPS_CHARTED = 4


def sections(found: Validated) -> list[Section]:
    return [
        *(backtest.sections(found.backtest) if found.backtest else []),
        *(individuals.sections(found.individuals, found.has_model) if found.individuals else []),
        *([observed.of_trajectories(found.trajectories)] if found.trajectories else []),
        *([observed.of_users(found.users)] if found.users else []),
        *([election.section(found.election)] if found.election else []),
        *([winners.section(found.winners)] if found.winners else []),
        *([traffic.section(found.traffic)] if found.traffic else []),
        *([recovery.section(found.recovery)] if found.recovery else []),
        *([_of_figures(found.figures)] if found.figures else []),
        *([_of_reference(found.reference)] if found.reference else []),
        *(answers.sections(found.questions, found.has_model) if found.questions else []),
    ]


def _of_figures(found: Matched) -> Section:
    style = wording.percent if found.parts else "{:,.4g}".format
    groups: dict[str, list[Figure]] = {}
    for own in found.figures:
        groups.setdefault(own.group, []).append(own)
    rows = [[f.group, f.measure, style(f.simulated), style(f.real)] for f in found.figures]
    headings = [found.by, "Measure", "Simulated", "Published"]
    what = f"published figures for {found.groups} group{'s' * (found.groups > 1)}"
    method = (
        "Each measure counts as its part of their sum, so NRMSE is the error of those parts. KL is "
        "a mean over the groups."
        if found.parts
        else "NRMSE is the root mean squared error over the real figures' mean size."
    )
    return Section(
        "Against published figures",
        [_finding(found.misses, what)],
        [
            _misses(found.misses),
            Listing(title="Each figure", headings=headings, rows=rows, numbers_from=2),
        ],
        f"{method} Scores have no interval, since the published figures give none. {found.origin}",
        [partial(_figures_chart, own, found.parts) for own in groups.values()][
            :MOST_GROUPS_CHARTED
        ],
    )


def _of_reference(found: Referred) -> Section:
    rows = [
        [
            pair.own.measure,
            *(
                f"{wording.level(p, p.value)} ({wording.level_interval(p)})"
                for p in (pair.own, pair.reference)
            ),
        ]
        for pair in found.scales
    ]
    scales = Listing(
        title="Each scale", headings=["Scale", "This version", found.ref], rows=rows, numbers_from=1
    )
    return Section(
        "Against a simulated reference",
        [
            _finding(
                found.misses, f"the simulated answers of {found.ref} to {found.questions} questions"
            )
        ],
        [_misses(found.misses), *[scales] * bool(rows)],
        "NRMSE is over the questions' means, each divided by its highest value. KL is a mean over "
        "the questions. Both include the noise of drawing the two sets of agents.",
        [partial(_scales_chart, found)] * bool(rows),
    )


def _finding(misses: Sequence[Miss], what: str) -> str:
    def scores(own: Miss) -> str:
        pairs = (("an NRMSE", own.nrmse), ("a KL", own.kl))
        return " and ".join(f"{name} of {value:.3f}" for name, value in pairs if value is not None)

    def size(own: Miss) -> float:
        return (own.kl or 0) if own.nrmse is None else own.nrmse

    better = [own.method for own in misses[1:] if size(own) <= size(misses[0])]
    rivals = " or ".join(better)
    verdict = f" It does no better than {rivals}." if better else " It beats every baseline."
    return f"Against {what}, the {SIMULATION} has {scores(misses[0])}.{verdict * bool(misses[1:])}"


def _misses(misses: Sequence[Miss]) -> Listing:
    rows = [[m.method, *("" if n is None else f"{n:.3f}" for n in (m.nrmse, m.kl))] for m in misses]
    return Listing(
        title="Each method", headings=["Method", "NRMSE", "KL"], rows=rows, numbers_from=1
    )


def _figures_chart(figures: Sequence[Figure], parts: bool) -> str:
    from socium.reports import charts

    sides = {
        name: {
            f.measure: Estimate(value=getattr(f, side) * (100 if parts else 1), low=None, high=None)
            for f in figures
        }
        for name, side in (("Published", "real"), ("Simulated", "simulated"))
    }
    return charts.estimates(sides, figures[0].group + ": per cent of the sum" * parts, False, True)


def _scales_chart(found: Referred) -> str:
    from socium.reports import charts

    sides = {
        f"{found.ref} (simulated too)": {p.own.measure: p.reference for p in found.scales},
        "This version": {p.own.measure: p.own for p in found.scales},
    }
    return charts.estimates(sides, "Mean score on each scale", False)
