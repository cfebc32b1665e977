"""What a version will ask of its models and may cost, worked out with no model call."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from socium.behaviors.llm import LlmSpec
from socium.behaviors.rule import RuleBehavior
from socium.behaviors.turns import Interviewing
from socium.engine.behavior import Behavior, Decisions, Observation
from socium.engine.draws import Draws
from socium.engine.scenario import Scenario
from socium.engine.step import Course
from socium.errors import SociumError, listed
from socium.home.allowances import Cap, Usage
from socium.llm.identity import canary, ping
from socium.llm.models import addresses, locate
from socium.llm.rehearsal import Rehearsal, Tally
from socium.llm.tariff import Tariff
from socium.scenarios.survey.scenario import Survey
from socium.schema import Record, digest
from socium.stats.intervals import replicate_mean
from socium.study_state.deciders import behavior_of, model_behavior
from socium.study_state.exposure import exposure_of
from socium.study_state.pages import Estimate
from socium.study_state.versions import Version

# Other answers lead interacting agents into situations that a rehearsal never met.
UNFORESEEN = 3
# Room for the requests that a crash or a sleep loses in flight, and for checking servers again.
SPARE_REQUESTS, SPARE_CHECKS = 64, 10
_AMOUNTS = ("calls", "tokens_in", "tokens_out", "cost")


class Trial(Record):
    """What a pilot's requests each used, over all their tries."""

    usage: list[Usage]
    failures: int
    seconds: float
    examples: list[str]


@dataclass(frozen=True)
class Forecast:
    version: Version
    behavior: LlmSpec
    tariffs: dict[str, Tariff]
    rehearsal: Rehearsal
    trimmed: int
    """How many situations had to lose messages or figures."""
    scale: float
    """How many times as many requests a run may make as its rehearsal did."""
    widest: Rehearsal | None = None
    """For an interview, or a survey with logic: one in which everyone is asked everything."""

    @property
    def prompt(self) -> str:
        """The longest, which has a broadcast in it if any has."""
        longest = self.tally.longest or self.rehearsal.whole[self.behavior.model].longest
        return longest.prompt if longest else ""

    @property
    def tally(self) -> Tally:
        """Of the study's own model, without what a branch's ancestors have asked."""
        return self.rehearsal.new[self.behavior.model]

    def estimate(self, trial: Trial | None = None) -> Estimate:
        """From no retry and the shortest replies, up to every try made and every reply full."""
        behavior, low, high = self.behavior, Usage(), Usage()
        interacting, scale = self.version.follows_answers, self.scale
        tallies = (self.widest or self.rehearsal).whole if interacting else self.rehearsal.new
        for alias, tally in tallies.items():
            own = self.rehearsal.new[alias]
            least, most = own.low, _times(tally.high, scale * (1 + behavior.retries))
            if trial and alias == behavior.model:
                # The pilot's good replies are paid for already.
                unpaid = 1 - (len(trial.usage) - trial.failures) / own.low.calls
                least, most = _refined(trial, least, most, tally.high.calls * scale)
                least, most = _times(least, unpaid), _times(most, 1 if interacting else unpaid)
            low += least + Usage(self._checks(alias, times=bool(own.longest)).calls)
            high += most + self._spare(alias, tally)
        if (other := behavior.stand_in()) and high.calls:
            # Failures could fall in any situation, but on only so many agents.
            share = behavior.max_failures if other.ask == "generate" else 1
            asked = _rehearse(self.version, other, self.tariffs, of_all=True).asked
            for alias, tally in asked.whole.items():
                high += _times(tally.high, share * scale * (1 + other.retries))
                high += self._spare(alias, tally)
        requests = sum(tally.low.calls for tally in self.rehearsal.new.values())
        return self._estimate(
            requests - (len(trial.usage) - trial.failures if trial else 0), low, high
        )

    def pilot_estimate(self) -> Estimate:
        alias, tally = self.behavior.model, Tally()
        tally.add(self.tally.sample, self.tariffs[alias])
        high = _times(tally.high, 1 + self.behavior.retries) + self._spare(alias, tally)
        return self._estimate(
            tally.low.calls, tally.low + Usage(self._checks(alias, times=1).calls), high
        )

    def cap(self, estimate: Estimate) -> Cap:
        """What one approval grants."""
        budget, high = self.version.spec.budget, estimate.high
        if budget.cost and (self.unpriced() or not estimate.priced):
            which = listed(self.unpriced()) or self.behavior.model
            raise SociumError(
                f"budget.cost cannot be kept, because the alias {which} has no prices. The person "
                "can add it again with --price-in and --price-out. Or cap budget.tokens instead."
            )
        cap = Cap(
            calls=min(high.calls, budget.calls or high.calls),
            tokens=min(high.tokens, budget.tokens or high.tokens),
            cost=min(high.cost, budget.cost or high.cost),
        )
        for alias, tally in self.rehearsal.new.items():
            needed = self._largest(alias, tally) + self._checks(alias, times=bool(tally.longest))
            if limit := cap.passed_by(needed):
                raise SociumError(
                    f"budget.{limit} is too small for the run to get anywhere: a check of the "
                    f"model and one request may take {getattr(needed, limit):,.3g}. Raise it."
                )
        return cap

    def unpriced(self) -> list[str]:
        """The aliases that may send a bill, and have no prices."""
        return [
            alias
            for alias, pinned in self.version.manifest.models.items()
            if pinned.backend in ("openai", "anthropic") and not self.tariffs[alias].priced
        ]

    def _estimate(self, requests: int, low: Usage, high: Usage) -> Estimate:
        priced = any(tariff.priced for tariff in self.tariffs.values())
        return Estimate(requests=requests, low=Cap.of(low), high=Cap.of(high), priced=priced)

    def _checks(self, alias: str, times: int = SPARE_CHECKS) -> Usage:
        pinned, tariff = self.version.manifest.models[alias], self.tariffs[alias]
        entry = locate(self.version.home, pinned)
        asked = canary(entry, pinned.abilities) or [ping(pinned.abilities)] * (times > 1)
        return tariff.bound(asked * len(addresses(entry)) * times)

    def _spare(self, alias: str, tally: Tally) -> Usage:
        if not tally.longest:
            return Usage()
        in_flight = min(tally.high.calls, SPARE_REQUESTS)
        return _times(self._largest(alias, tally), in_flight) + self._checks(alias)

    def _largest(self, alias: str, tally: Tally) -> Usage:
        """The most that one request can take."""
        bounds = [self.tariffs[alias].bound([r]) for r in (tally.longest, tally.wordiest) if r]
        return Usage(*(max((getattr(u, name) for u in bounds), default=0) for name in _AMOUNTS))


def forecast(version: Version) -> Forecast | None:
    """None for a version that asks no model."""
    if not (behavior := version.llm):
        return None
    tariffs = {
        alias: Tariff(locate(version.home, pinned), pinned.abilities)
        for alias, pinned in version.manifest.models.items()
    }
    inherited, ancestor = set[str](), version.branched_from
    while ancestor:
        inherited |= _rehearse(ancestor, behavior, {}).asked.asked
        ancestor = ancestor.branched_from
    own = _rehearse(version, behavior, tariffs, inherited)
    scale, widest = _scale(version, behavior, own) if version.scenario.interacting else 1, None
    asking = version.run.simulation.scenario_at(0)
    if isinstance(asking, Interviewing) and asking.follows_answers:
        # Real answers may send everyone down the longest route, and differ more than made-up ones.
        scale = UNFORESEEN if isinstance(asking, Survey) and asking.quotes_answers else 1
        widest = _rehearse(version, behavior, tariffs, of_all=True).asked
    return Forecast(version, behavior, tariffs, own.asked, own.trimmed, scale, widest)


def prices_digest(version: Version) -> str:
    """What a cap on cost rests on, and where personal text goes. An approval lapses with it."""
    entries = [locate(version.home, pinned) for pinned in version.manifest.models.values()]
    prices = [entry.model_dump(include={"prices", "batches"}) for entry in entries]
    return digest([*prices, *exposure_of(version)])


class _Rehearsed(Behavior):
    """Asks with made-up replies. If `ruled`, agents then follow the rule, whatever those were."""

    def __init__(self, asking: Behavior, asked: Rehearsal, ruled: bool) -> None:
        self.history, self._asking, self._ruled = asking.history, asking, ruled
        self.asked, self.trimmed, self.decisions = asked, 0, 0

    def decide(self, scenario: Scenario[Any], seen: Observation, draws: Draws) -> Decisions:
        decided = self._asking.decide(scenario, seen, draws)
        self.trimmed += sum(bool(s.trimmed) for t in decided.traces.values() for s in t.situations)
        self.decisions += len(seen.ids)
        return RuleBehavior().decide(scenario, seen, draws) if self._ruled else decided


def _rehearse(
    version: Version,
    spec: LlmSpec,
    tariffs: dict[str, Tariff],
    inherited: set[str] | None = None,
    ruled: bool = False,
    of_all: bool = False,
) -> _Rehearsed:
    simulation, asked = version.run.simulation, Rehearsal(tariffs, inherited or set())
    rehearsed = _Rehearsed(model_behavior(version, spec, asked, of_all), asked, ruled)
    behavior = behavior_of(
        version, None, lambda single: rehearsed if single is version.llm else None
    )
    for replicate in range(simulation.replicates):
        course = Course.begin(simulation, replicate)
        for _ in range(simulation.steps):
            course.advance(behavior)
    return rehearsed


def _scale(version: Version, spec: LlmSpec, own: _Rehearsed) -> float:
    """Random answers can end a rumour or a life early, so the rule's course is rehearsed too."""
    requests = most = max(1, len(own.asked.asked))
    if version.scenario.has("rule"):
        most = max(most, len(_rehearse(version, spec, {}, ruled=True).asked.asked))
    simulation = version.run.simulation
    scenario = simulation.scenario_at(0)
    chances = scenario.size * scenario.rounds() * simulation.steps * simulation.replicates
    # With one reply for each agent, a run cannot ask more than if all agents always acted.
    ceiling = max(1, chances / max(1, own.decisions)) if spec.ask == "generate" else math.inf
    return max(most / requests, min(ceiling, UNFORESEEN * most / requests))


def _refined(trial: Trial, low: Usage, high: Usage, requests: float) -> tuple[Usage, Usage]:
    """The 95% interval of the pilot's mean, scaled up.

    What none of n requests did, up to 3 in n of the others may still do, so that share stays at
    its worst.
    """
    unseen, least, most = min(1, 3 / len(trial.usage)), list[Any](), list[Any]()
    for name in _AMOUNTS:
        mean = replicate_mean(np.array([getattr(usage, name) for usage in trial.usage], float))
        floor, ceiling = getattr(low, name), getattr(high, name)
        top = (
            ceiling if mean.high is None else (1 - unseen) * mean.high * requests + unseen * ceiling
        )
        least.append(max(floor, (mean.low or 0) * low.calls))
        most.append(max(top, least[-1]))
    return _times(Usage(*least), 1), _times(Usage(*most), 1)


def _times(usage: Usage, factor: float) -> Usage:
    calls, read, written = (
        math.ceil(getattr(usage, name) * factor - 1e-9) for name in _AMOUNTS[:3]
    )
    return Usage(calls, read, written, usage.cost * factor)
