"""What a person is shown before approving a version, worked out with no model call."""

from collections.abc import Mapping
from contextlib import closing
from functools import cache
from typing import Any

import numpy as np

from socium.behaviors.kinds import MixSpec, singles
from socium.behaviors.mixed import members
from socium.engine.items import parts
from socium.errors import SociumError
from socium.home.allowances import Allowance, Cap
from socium.schema import Record
from socium.study_state import costs, model_review, pilots
from socium.study_state.cautions import cautions, trimming_warning
from socium.study_state.costs import Estimate
from socium.study_state.tree import Node
from socium.study_state.versions import Version
from socium.study_state.vetting import reached

STEPS_SHOWN = 12
DECIDING = "How they decide"


class Part(Record):
    title: str
    lines: list[str]
    prompt: str | None = None


class Review(Record):
    ref: str
    key: str
    pilot: bool
    parts: list[Part]
    warnings: list[str]
    estimate: Estimate | None
    cap: Cap
    """What approving grants."""
    prices: str
    members: list["Review"] = []
    """For a series, the versions that approving it approves."""

    @property
    def subject(self) -> str:
        return f"the pilot of {self.ref}" if self.pilot else self.ref

    def in_words(self) -> str:
        blocks = [f"Checkpoint for {self.subject} ({self.key[:12]})"]
        for part in [*self.parts, Part(title="Warnings", lines=self.warnings)]:
            lines = [f"- {line}" for line in part.lines]
            lines += [f"    {line}" for line in (part.prompt or "").splitlines()]
            blocks += ["\n".join([part.title, *lines])] if lines else []
        return "\n\n".join(blocks)


def review(node: Node, version: Version, pilot: bool = False) -> Review:
    if version.is_untrained:
        raise SociumError(f"{node.ref} has no policy yet. Train one: socium study train {node.ref}")
    key, warnings = pilots.account(node.key, pilot), cautions(version)
    shown = [Part(title="Design", lines=design_in_words(node, version))]
    if node.fork is None and not pilot:  # A branch has its parent's agents, signals and code.
        shown.append(Part(title="Who", lines=version.draw.in_words()))
        shown.append(Part(title="What they read", lines=_reading(version)))
        for code in map(version.code, version.spec.code_files()):
            named = f"{code.name} ({code.sha256[:12]}) runs with your own rights on this computer:"
            shown.append(Part(title="Code", lines=[named], prompt=code.text))
    estimate, cap, deciding = None, Cap(), deciders_in_words(version)
    if forecast := pilots.plan(version) if pilot else costs.forecast(version):
        trial = None if pilot else pilots.trial(version)
        estimate = forecast.pilot_estimate() if pilot else forecast.estimate(trial)
        cap = forecast.cap(estimate)
        with closing(Allowance(version.home, key)) as allowance:
            cost = model_review.cost_in_words(
                version, estimate, cap, allowance.spent(), trial, pilot
            )
        deciding += model_review.asking_in_words(version, forecast.behavior)
        shown.append(Part(title=DECIDING, lines=deciding, prompt=forecast.prompt))
        shown.append(Part(title="Cost", lines=cost))
        warnings += model_review.cost_warnings(forecast.unpriced(), estimate, cap, trial)
        warnings += trimming_warning(forecast.trimmed) + model_review.outdated_models(version)
    else:
        shown.append(Part(title=DECIDING, lines=[*deciding, "There is no model call."]))
    return Review(
        ref=node.ref,
        key=key,
        pilot=pilot,
        parts=shown,
        warnings=warnings,
        estimate=estimate,
        cap=cap,
        prices=costs.prices_digest(version),
    )


def design_in_words(node: Node, version: Version) -> list[str]:
    spec, run, simulation = version.spec, version.spec.run, version.run.simulation
    lines = [f"Question: {spec.question}"] if spec.question else []
    if node.fork is not None:
        lines.append(
            f"A branch of {node.parent_ref}, with its {version.draw.size:,} agents, its signals, "
            f"and its steps before {node.fork}."
        )
    start = cache(lambda: simulation.setup(0))
    for index, change in enumerate(spec.interventions):
        count = reached(simulation, index, start()) if change.is_aimed else None
        lines.append(change.in_words() + ("." if count is None else f" ({count:,} agents)"))
    scenario = simulation.scenario_at(0)
    settings = _settings({k: v for k, v in spec.scenario.items() if k not in ("kind", "questions")})
    rounds = f" of {scenario.rounds()} rounds each" * (scenario.rounds() > 1)
    lines.append(
        f"Scenario {spec.scenario['kind']}{f' ({settings})' * bool(settings)}: "
        f"steps 0 to {run.steps - 1}{rounds}, seed {run.seed}, replicates {run.replicates}."
    )
    lines += [version.links[1]] if version.links else []
    return lines + [
        f"Agents decide: {p.question} ({p.in_words()})" for p in parts(*scenario.items())
    ]


def deciders_in_words(version: Version) -> list[str]:
    """Nothing for a model alone, of which more is said elsewhere."""
    spec = version.behavior_spec
    if not isinstance(spec, MixSpec):
        return [] if version.llm else [f"They follow {spec.in_words()}."]
    sizes = np.bincount(members(spec, version.run.simulation, 0), minlength=len(spec.parts) + 1)
    groups = [*(part.in_words() for part in spec.parts), "the rest"]
    return [
        f"For {group} ({size:,}), {single.in_words()} decides."
        for group, size, single in zip(groups, sizes, singles(spec), strict=True)
    ]


def _settings(values: Mapping[str, Any]) -> str:
    return ", ".join(
        f"{name} ({_settings(value)})" if isinstance(value, dict) else f"{name} {value}"
        for name, value in values.items()
        if value is not None
    )


def _reading(version: Version) -> list[str]:
    bundle = version.bundle
    lines = [
        f"Step {n}: {' '.join(briefing.in_words())}" for n, briefing in enumerate(bundle.steps)
    ]
    if len(lines) > STEPS_SHOWN:
        lines[STEPS_SHOWN - 2 : -1] = [f"({len(lines) - STEPS_SHOWN + 1:,} more steps)"]
    return lines + [f"Source {s.name}, graded {s.grade}: {s.origin}." for s in bundle.sources]
