"""Testing that an origin's predictions do not change when all that came later is scrambled."""

import copy
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from socium.analysis.backtest.spec import Backtest
from socium.engine.step import Course
from socium.home.folder import Home
from socium.llm.answers import Records
from socium.llm.rehearsal import Rehearsal
from socium.llm.requests import OnFailure, Reply, Request
from socium.schema import Record
from socium.signals import actuals, digesting, moments
from socium.signals.actuals import LEAD
from socium.signals.store import SignalStore
from socium.stats import keyed
from socium.study_state.audiences import levels_of
from socium.study_state.deciders import behavior_of
from socium.study_state.versions import Version
from socium.workflows.backtests.predicting import Candidates, knowns_of, measured, plain, simulated

PROMPTS, SHOWN = "the prompts", "what agents are shown"


class Checked(Record):
    step: int
    day: date
    changed: list[str]
    """What came out differently. Anything here is a leak."""


class _Stored:
    """Gives the run's own replies and calls no model. A prompt that is new gets a made-up one."""

    def __init__(self, records: Records) -> None:
        self._records, self._rest, self.asked = records, Rehearsal({}), set[str]()

    def ask(
        self,
        alias: str,
        requests: Sequence[Request],
        step: int,
        retries: int = 0,
        on_failure: OnFailure | None = None,
    ) -> dict[str, Reply]:
        self.asked.update(keys := [request.key for request in requests])
        found = self._records.get(alias, keys)
        return found | self._rest.ask(alias, [r for r in requests if r.key not in found], step)


@dataclass(frozen=True)
class _Rerun:
    version: Version
    spec: Backtest
    step: int

    def outcome(self, home: Home, luck: int) -> dict[str, object]:
        """From the sources in `home`, with `luck` for the measures of later steps."""
        study, steps = self.version.spec, self.step + 1
        again = self.version.variant(study)
        levels = levels_of(study.data, lambda: again.roster.table)
        again.bundle = digesting.freeze(home, study.data, steps, levels)
        # An intervention that is yet to come still looks its own step up.
        rest = again.bundle.steps[-1:] * (study.run.steps - steps)
        again.bundle = again.bundle.model_copy(update={"steps": again.bundle.steps + rest})
        figures = actuals.freeze(home, study.data, study.run.steps, self.spec.officials)
        with ExitStack() as stack:
            records = again.llm and stack.enter_context(closing(self.version.records()))
            asker = _Stored(records) if records else None
            behavior, simulation = behavior_of(again, asker), again.run.simulation
            begun = (Course.begin(simulation, own) for own in range(study.run.replicates))
            own = [[course.advance(behavior).metrics for _ in range(steps)] for course in begun]
        so_far = measured(self.spec, [own, *Candidates(again, self.spec).others(steps)])
        shape = (*so_far.shape[:-1], study.run.steps - steps)
        later = keyed.uniform([luck, "later"], np.arange(np.prod(shape))).reshape(shape)
        knowns, origin = knowns_of(figures, study.run.steps), LEAD + self.step
        predicted = simulated(self.spec, knowns, np.concatenate([so_far, later], axis=-1))[0]
        found: dict[str, object] = {SHOWN: again.bundle, PROMPTS: asker and asker.asked}
        for target, ours, known in zip(self.spec.targets, predicted, knowns, strict=True):
            for name, made in (ours.methods | plain(again, figures, known, [origin])).items():
                said = (made.value[origin], made.low[origin], made.high[origin])
                found[f"{name} for {target.measure}"] = repr(said)
        return found


def check_origin(version: Version, spec: Backtest, step: int) -> Checked:
    """Both sides are frozen and run afresh from today's sources, and nothing is stored."""
    version.check_whole()
    home, day = version.home, version.spec.data.day(step)
    rerun, scrambled = _Rerun(version, spec, step), copy.copy(home)
    (drafts := home.path / "drafts").mkdir(exist_ok=True)
    with TemporaryDirectory(dir=drafts) as folder:
        scrambled.signals = Path(folder)
        for name in {*version.spec.data.sources, *(target.source for target in spec.targets)}:
            SignalStore(home).copy_scrambled(name, moments.as_of(day), SignalStore(scrambled))
        before, after = rerun.outcome(home, 0), rerun.outcome(scrambled, 1)
    return Checked(step=step, day=day, changed=[n for n in before if before[n] != after[n]])
