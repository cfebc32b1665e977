"""A version's backtest: every method's nowcasts, and their scores over spans of periods."""

from collections.abc import Callable, Iterator
from datetime import date
from hashlib import sha256
from typing import Literal

import numpy as np
import pyarrow as pa

from socium import __version__
from socium.analysis.backtest.baselines import NAMES
from socium.analysis.backtest.forecasts import Forecasts, last_published
from socium.analysis.backtest.scores import SIMULATION, Score, scores
from socium.analysis.backtest.spec import Anchor, Backtest
from socium.analysis.withholding import stored_series
from socium.engine.state import Mask
from socium.home.sealed import cached
from socium.schema import Record, digest
from socium.signals import actuals, periods
from socium.signals.actuals import LEAD, Actuals
from socium.signals.bundle import is_made_up
from socium.signals.provider import Grade
from socium.stats.intervals import Floats
from socium.study_state.backtests import check_units
from socium.study_state.versions import Version
from socium.workflows.backtests.consensus import read_consensus
from socium.workflows.backtests.doubts import cutoff_of, doubts, other_unit
from socium.workflows.backtests.leaks import Checked, check_origin
from socium.workflows.backtests.predicting import Candidates, knowns_of, measured, plain, simulated

CONSENSUS, ALL = "consensus", "all periods"


class Nowcast(Record):
    step: int
    day: date
    period: str
    real: float | None
    """None until it is published."""
    last: float | None
    """The last official value on that day."""
    low: float | None
    high: float | None
    predicted: dict[str, float | None]
    parameters: dict[str, int | float]


class Span(Record):
    name: str
    first: str
    last: str
    scores: list[Score]
    replicate_maes: tuple[float, float] | None
    """The least and the greatest, from one replicate alone."""


class Aimed(Record):
    measure: str
    label: str
    in_points: bool
    """Whether errors are in percentage points. Else they are in the series' own unit."""
    official: str
    grade: Grade
    origin: str
    spans: list[Span]
    nowcasts: list[Nowcast]

    @property
    def is_made_up(self) -> bool:
        return is_made_up(self.origin)


class Backtested(Record):
    releases: Literal["first", "latest"]
    anchor: Anchor
    replicates: int
    candidates: int
    targets: list[Aimed]
    checks: list[Checked]

    @property
    def is_real(self) -> bool:
        return any(own.spans and not own.is_made_up for own in self.targets)

    @property
    def leaks(self) -> bool:
        return any(own.changed for own in self.checks)

    def brief(self) -> "Backtested":
        """With only the latest nowcast."""
        cut = [own.model_copy(update={"nowcasts": own.nowcasts[-1:]}) for own in self.targets]
        return self.model_copy(update={"targets": cut})


class _Kept(Record):
    values: list[float | None]
    shape: list[int]


def backtest(version: Version, spec: Backtest, notes: list[str]) -> Backtested:
    run, figures = version.spec.run, _actuals(version, spec, notes)
    labels, knowns = figures.periods[: LEAD + run.steps], knowns_of(figures, run.steps)
    scored = _from(labels, spec.start or labels[LEAD]) & (np.arange(len(labels)) >= LEAD)
    spec.check_reached(labels[-1])
    check_units(version, spec, figures)
    origins, candidates = np.flatnonzero(scored).tolist(), Candidates(version, spec)
    stored = [stored_series(version.run, own, run.steps) for own in range(run.replicates)]
    measures = measured(spec, [stored])
    if spec.fit:
        key = [version.key, version.run.made_by, version.min_cell, candidates.values]
        key.append([(own.measure, own.scale) for own in spec.targets])
        others = _kept(version, key, lambda: measured(spec, candidates.others(run.steps)))
        measures = np.concatenate([measures, others], axis=1)
    predicted, chosen = simulated(spec, knowns, measures)
    named = {own.name: own for own in version.run.simulation.scenario_at(0).measures()}
    targets = []
    for target, track, known, ours in zip(
        spec.targets, figures.tracks, knowns, predicted, strict=True
    ):
        methods = ours.methods | _baselines(version, figures, known, origins)
        if target.consensus:
            expected = read_consensus(version, target, labels, notes)
            methods[CONSENSUS] = Forecasts.by_record(expected, known)
        real = np.array(getattr(track, spec.releases)[: len(labels)], float)
        last, main = last_published(known)[1], methods[SIMULATION]
        notes += other_unit(target, spec.anchor, ours.methods, last)
        is_out, spans = scored & ~np.isnan(real), []
        if lacking := int((is_out & np.isnan(main.value)).sum()):
            notes.append(
                f"No method is scored on {lacking:,} of the {is_out.sum():,} figures of "
                f"{target.called}: {target.measure} had no value, or no earlier figure was out."
            )
        for name, among in _spans(version, spec, labels, is_out & ~np.isnan(main.value)):
            maes = np.abs(ours.replicates - real)[:, among].mean(axis=1)
            spread = (maes.min(), maes.max()) if len(maes) > 1 and np.isfinite(maes).all() else None
            first, end = (labels[place] for place in np.flatnonzero(among)[[0, -1]])
            found = scores(methods, real, last, among)
            spans.append(
                Span(name=name, first=first, last=end, scores=found, replicate_maes=spread)
            )
        if named[target.measure].share:
            main = main.within(target.scale, last)
        nowcasts = [
            Nowcast(
                step=origin - LEAD,
                day=version.spec.data.day(origin - LEAD),
                period=labels[origin],
                real=_number(real[origin]),
                last=_number(last[origin]),
                low=_number(main.low[origin]),
                high=_number(main.high[origin]),
                predicted={name: _number(own.value[origin]) for name, own in methods.items()},
                parameters=candidates.values[chosen[origin]],
            )
            for origin in origins
        ]
        targets.append(
            Aimed(
                measure=target.measure,
                label=named[target.measure].label,
                in_points=named[target.measure].share and target.scale == 100,
                official=target.called,
                grade=track.grade,
                origin=track.origin,
                spans=spans,
                nowcasts=nowcasts,
            )
        )
    ends = (own.spans[0].last for own in targets if own.spans)
    notes += doubts(version, spec, figures, max(ends, key=labels.index, default=labels[-1]))
    tested = sorted({origins[0], origins[len(origins) // 2], origins[-1]}) * spec.check
    return Backtested(
        releases=spec.releases,
        anchor=spec.anchor,
        replicates=run.replicates,
        candidates=len(candidates.values),
        targets=targets,
        checks=[check_origin(version, spec, origin - LEAD) for origin in tested],
    )


def nowcasts_table(found: Backtested) -> pa.Table:
    """A row for each target and origin, and a column for each method."""
    rows = [
        {"measure": own.measure, **n.model_dump(exclude={"predicted", "parameters"})}
        | n.predicted
        | n.parameters
        for own in found.targets
        for n in own.nowcasts
    ]
    names = dict.fromkeys(name for row in rows for name in row)
    return pa.Table.from_pylist([names | row for row in rows])


def _actuals(version: Version, spec: Backtest, notes: list[str]) -> Actuals:
    if version.actuals and version.actuals.serves(spec.officials, version.spec.run.steps):
        return version.actuals
    notes.append(
        "The official figures are read from today's sources. To freeze them into the study, add "
        "validation.backtest to its spec."
    )
    return actuals.freeze(version.home, version.spec.data, version.spec.run.steps, spec.officials)


def _from(labels: list[str], period: str) -> Mask:
    return np.array([periods.span(own).end > periods.span(period).start for own in labels])


def _spans(
    version: Version, spec: Backtest, labels: list[str], scored: Mask
) -> Iterator[tuple[str, Mask]]:
    yield from [(ALL, scored)] * bool(scored.any())
    cuts = []
    if spec.split:
        named = periods.in_words(spec.split)
        cuts.append((f"before {named}", f"from {named}", _from(labels, spec.split)))
    if cutoff := cutoff_of(version):
        later = np.array([periods.span(own).start >= periods.span(cutoff).end for own in labels])
        cuts.append(("up to the model's cutoff", "after the model's cutoff", later))
    for before, after, later in cuts:
        if (scored & later).any() and (scored & ~later).any():
            yield from ((before, scored & ~later), (after, scored & later))


def _baselines(
    version: Version, figures: Actuals, known: Floats, origins: list[int]
) -> dict[str, Forecasts]:
    def stacked() -> Floats:
        found = plain(version, figures, known, origins)
        return np.array([[*vars(found[name]).values()] for name in NAMES])

    key = [sha256(known.tobytes()).hexdigest(), figures.signals, version.spec.data.step, origins]
    return {n: Forecasts(*own) for n, own in zip(NAMES, _kept(version, key, stacked), strict=True)}


def _kept(version: Version, key: object, work: Callable[[], Floats]) -> Floats:
    """Fits take seconds, and every report and page asks for the same ones."""

    def make() -> _Kept:
        found = work()
        return _Kept(values=[*map(_number, found.flat)], shape=[*found.shape])

    path = version.home.path / "cache" / "backtests" / digest([__version__, key])
    kept = cached(_Kept, path, make)
    return np.array(kept.values, float).reshape(kept.shape)


def _number(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None
