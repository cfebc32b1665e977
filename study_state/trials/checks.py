"""The checks of a researcher's own code, on a short run with no model call."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from socium.behaviors.guessing import Guessing
from socium.behaviors.kinds import Single
from socium.behaviors.llm import LlmSpec
from socium.behaviors.perception import hearing, seeing
from socium.behaviors.python import PythonSpec
from socium.behaviors.rule import RuleBehavior
from socium.engine.behavior import Behavior, Decisions, Round
from socium.engine.interventions import Intervention
from socium.engine.panel import Panel
from socium.engine.run import Run
from socium.engine.simulation import Simulation
from socium.engine.state import State
from socium.engine.step import Course, Step
from socium.errors import SociumError, listed
from socium.population.roster import Roster
from socium.schema import parse
from socium.study_state.deciders import behavior_of
from socium.study_state.trials.findings import MATTERS, RUNS, Check
from socium.study_state.trials.miniature import Miniature

_KEYED = "Take every random number from `draws`, and keep everything that changes in the State."


class Checker:
    def __init__(self, version: Miniature) -> None:
        self.version, self.simulation = version, version.run.simulation
        self.behavior = behavior_of(version, None, self._stand_in)

    def checks(self) -> list[Check]:
        with tempfile.TemporaryDirectory() as folder:
            return self._checks(Path(folder))

    def _checks(self, folder: Path) -> list[Check]:
        self.run, found = Run(self.simulation, Panel(folder)), list[Check]()
        for name, test in {
            RUNS: self._runs,
            "determinism": self._repeats,
            "determinism in a fresh process": self._repeats_elsewhere,
            "operations": self._operates,
            MATTERS: self._matters,
            "exact replay": self._replays,
            "resuming from any step": self._resumes,
            "any order of agents": self._shuffles,
            "any valid action, or none": self._copes,
            "observations in words": self._speaks,
        }.items():
            try:
                test()
                found.append(Check(name=name, passed=True))
            except SociumError as error:
                found.append(Check(name=name, passed=False, problem=str(error)))
                if test == self._runs:  # The rest build on its steps.
                    break
        return found

    def digests(self, behavior: Behavior | None = None) -> list[str]:
        return [step.digest() for step in self._steps(behavior or self.behavior)]

    def _steps(self, behavior: Behavior, simulation: Simulation | None = None) -> Iterator[Step]:
        course = Course.begin(simulation or self.simulation, 0)
        return (course.advance(behavior) for _ in range(self.simulation.steps))

    def _stand_in(self, spec: Single) -> Behavior | None:
        if isinstance(spec, PythonSpec):
            return None
        return RuleBehavior() if self.version.scenario.has("rule") else Guessing()

    def _runs(self) -> None:
        self.run.complete(self.behavior, lambda: None)

    def _repeats(self) -> None:
        for step in self._steps(self.behavior):
            self._same(step, f"on a second run. {_KEYED}")

    def _repeats_elsewhere(self) -> None:
        stored = [self.run.panel.record(0, n).digest for n in range(self.simulation.steps)]
        size = (len(self.simulation.roster), self.simulation.steps)
        where = [str(self.version.home.path), self.version.key, *map(str, size)]
        done = subprocess.run(
            [sys.executable, "-P", "-m", "socium.study_state.trials.second_run", *where],
            env=os.environ | {"PYTHONHASHSEED": "random", "PYTHONIOENCODING": "utf-8"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
        if done.returncode:
            raise SociumError("There it failed: " + done.stderr.strip().rpartition("\n")[2])
        if done.stdout.split()[-len(stored) :] != stored:
            raise SociumError(
                "It came out differently there. Draw nothing when the file is imported, and rely "
                "neither on hash() nor on the order of a set."
            )

    def _operates(self) -> None:
        """Each that needs no argument. To try another, check a spec that does it."""
        for name, arguments in self.version.scenario.operations().items():
            if not any(field.is_required() for field in arguments.model_fields.values()):
                schedule = [Intervention(at=0, do=name, share=0.5)]
                tried = replace(self.simulation, interventions=schedule)
                if (
                    len({Course.begin(tried, 0).advance(self.behavior).digest() for _ in range(3)})
                    > 1
                ):
                    raise SociumError(f"{name} came out differently on a second run. {_KEYED}")

    def _matters(self) -> None:
        if self._responds(self.simulation):
            return
        # A placebo may switch all effects off, by an intervention or by a parameter.
        plain = replace(self.simulation, interventions=[])
        with suppress(SociumError):
            if self._responds(plain) or self._responds(
                replace(plain, params=parse(type(plain.params), {}))
            ):
                return
        raise SociumError(
            "The state and the measures are the same whether agents act or not. Actions take "
            "effect in a method named apply, and a choice arrives there as its option's position."
        )

    def _responds(self, simulation: Simulation) -> bool:
        """The state counts too, since a measure may take longer to move than a trial lasts."""
        own, guessed, idle = (
            [(s.metrics, replace(s, rounds=[]).digest()) for s in self._steps(behavior, simulation)]
            for behavior in (self.behavior, Guessing(), Guessing(missing=1))
        )
        return not own == guessed == idle

    def _replays(self) -> None:
        for step in self.run.replay(0):
            self._same(step, f"when the stored actions are applied again. {_KEYED}")

    def _resumes(self) -> None:
        # Last to first, so that nothing left over from the step before can help.
        for number in reversed(range(self.simulation.steps)):
            course = self.run.course(0, number, self.behavior.history)
            self._same(course.advance(self.behavior), f"after a resume. {_KEYED}")

    def _shuffles(self) -> None:
        table = self.simulation.roster.table
        shuffled = Roster(table.take(np.random.default_rng(0).permutation(len(table))))
        course = Course.begin(replace(self.simulation, roster=shuffled), 0)
        for number in range(self.simulation.steps):
            rows = course.advance(self.behavior).rows, self.run.panel.rows(0, number)
            again, stored = (table.sort_by("agent_id").to_pydict() for table in rows)
            if odd := [name for name in stored if not _close(again[name], stored[name])]:
                raise SociumError(
                    f"At step {number}, {listed(odd)} came out differently with the agents in "
                    "another order. Tell agents apart by state.ids, never by their row."
                )

    def _copes(self) -> None:
        self.digests(Guessing(missing=0.2))

    def _speaks(self) -> None:
        def watch(played: Round, after: State, everyone: Decisions) -> None:
            scenario = played.scenario
            wording = LlmSpec().wording(type(scenario))
            styles: Any = ["numeric", *["narrative"] * scenario.has("narrate")]
            for style, rule in product(styles, {False, scenario.has("explain")}):
                seeing(scenario, played.seen, LlmSpec(observations=style), wording, rule)
            hearing(played.seen.told(), played.seen.ids, wording)

        for _ in self.run.replay(0, watch):
            pass

    def _same(self, step: Step, when: str) -> None:
        stored = self.run.panel.record(0, step.number)
        if (step.digest(), step.metrics) != (stored.digest, stored.metrics):
            raise SociumError(f"Step {step.number} came out differently {when}")


def _close(a: list[Any], b: list[Any]) -> bool:
    """A sum in another order may differ in its last digits."""
    if len(a) != len(b) or not any(isinstance(value, float) for value in a):
        return a == b
    return np.allclose(np.array(a, float), np.array(b, float), rtol=1e-9, equal_nan=True)
