"""What a person is shown before approving a version, worked out with no model call."""

from contextlib import closing

from socium.engine.interventions import audience
from socium.engine.items import Choice, Several, parts
from socium.home.allowances import Allowance, Cap
from socium.schema import Record
from socium.study_state import costs, model_review, pilots
from socium.study_state.cautions import cautions, trimming_warning
from socium.study_state.costs import Estimate
from socium.study_state.tree import Node
from socium.study_state.versions import Version

STEPS_SHOWN, OPTIONS_SHOWN = 12, 26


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
    key, warnings = pilots.account(node.key, pilot), cautions(version)
    shown = [Part(title="Design", lines=design_in_words(node, version))]
    if node.fork is None and not pilot:  # A branch has its parent's agents and signals.
        shown.append(Part(title="Who", lines=version.draw.in_words()))
        shown.append(Part(title="What they read", lines=_reading(version)))
    estimate, cap = None, Cap()
    if forecast := pilots.plan(version) if pilot else costs.forecast(version):
        trial = None if pilot else pilots.trial(version)
        estimate = forecast.pilot_estimate() if pilot else forecast.estimate(trial)
        cap = forecast.cap(estimate)
        with closing(Allowance(version.home, key)) as allowance:
            cost = model_review.cost_in_words(version, estimate, cap, allowance.spent(), trial)
        if pilot:
            cost[1] = "They are a random few of the run's own requests, and the run reuses them."
        asking = model_review.asking_in_words(version, forecast.behavior)
        shown.append(Part(title="How they decide", lines=asking, prompt=forecast.prompt))
        shown.append(Part(title="Cost", lines=cost))
        warnings += model_review.cost_warnings(forecast.unpriced(), estimate, cap, trial)
        warnings += trimming_warning(forecast.trimmed) + model_review.outdated_models(version)
    else:
        lines = ["They follow the scenario's own rule, so there is no model call."]
        shown.append(Part(title="How they decide", lines=lines))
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
    spec, run = version.spec, version.spec.run
    settings = [f"{k} {v}" for k, v in spec.scenario.items() if not isinstance(v, list | str)]
    lines = [f"Question: {spec.question}"] if spec.question else []
    if node.fork is not None:
        lines.append(
            f"A branch of {node.parent_ref}, with its {version.draw.size:,} agents, its signals, "
            f"and its steps before {node.fork}."
        )
    for index, change in enumerate(spec.interventions):
        reached = audience(spec.interventions, index, version.roster, run.seed, 0).sum()
        lines.append(change.in_words() + (f" ({reached:,} agents)" if change.broadcast else "."))
    detail = f" ({', '.join(settings)})" if settings else ""
    lines.append(
        f"Scenario {spec.scenario['kind']}{detail}: "
        f"steps 0 to {run.steps - 1}, seed {run.seed}, replicates {run.replicates}."
    )
    for part in parts(*version.run.simulation.scenario_at(0).items()):
        kind = type(part).__name__.lower()
        if isinstance(part, Choice | Several):
            more = f" and {len(part.options) - OPTIONS_SHOWN} more" * (
                len(part.options) > OPTIONS_SHOWN
            )
            kind = (
                "any of " * isinstance(part, Several)
                + " / ".join(part.options[:OPTIONS_SHOWN])
                + more
            )
        lines.append(f"Agents decide: {part.question} ({kind})")
    return lines


def _reading(version: Version) -> list[str]:
    bundle = version.bundle
    lines = [
        f"Step {n}: {' '.join(briefing.in_words())}" for n, briefing in enumerate(bundle.steps)
    ]
    if len(lines) > STEPS_SHOWN:
        lines[STEPS_SHOWN - 2 : -1] = [f"({len(lines) - STEPS_SHOWN + 1:,} more steps)"]
    return lines + [f"Source {s.name}, graded {s.grade}: {s.origin}." for s in bundle.sources]
