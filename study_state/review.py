"""What a person is shown before approving a version, worked out with no model call."""

import math

from socium.behaviors.llm import LlmSpec
from socium.engine.interventions import audience
from socium.engine.step import take_steps
from socium.llm.dispatch import Rehearsal
from socium.llm.models import locate
from socium.llm.requests import Request
from socium.schema import Record
from socium.study_state.cautions import cautions
from socium.study_state.tree import Node
from socium.study_state.versions import Version

STEPS_SHOWN = 12
# Room for retries, and for one whole batch to be lost to a crash or to fail every try.
SPARE_SHARE, SPARE_BATCHES, BATCH = 0.1, 3, 64


class Part(Record):
    title: str
    lines: list[str]
    prompt: str | None = None


class Review(Record):
    ref: str
    key: str
    parts: list[Part]
    warnings: list[str]
    calls: int
    allowance: int

    def in_words(self) -> str:
        blocks = [f"Checkpoint for {self.ref} ({self.key[:12]})"]
        for part in [*self.parts, Part(title="Warnings", lines=self.warnings)]:
            lines = [f"- {line}" for line in part.lines]
            lines += [f"    {line}" for line in (part.prompt or "").splitlines()]
            blocks += ["\n".join([part.title, *lines])] if lines else []
        return "\n\n".join(blocks)


def review(node: Node, version: Version) -> Review:
    behavior = version.spec.behavior_spec()
    parts = [Part(title="Design", lines=design_in_words(node, version))]
    if node.fork is None:  # A branch has its parent's agents and signals.
        parts.append(Part(title="Who", lines=version.draw.in_words()))
        parts.append(Part(title="What they read", lines=_reading(version)))
    calls = allowance = 0
    if isinstance(behavior, LlmSpec):
        asked, new = _requests(version)
        calls, exact = len(new), not version.spec.scenario_type().interacting
        # Other answers lead interacting agents into situations that a rehearsal never met.
        expected = calls if exact else 3 * len(asked)
        allowance = (
            expected + math.ceil(expected * SPARE_SHARE) + SPARE_BATCHES * min(expected, BATCH)
        )
        parts += [
            _asking(version, behavior, new or asked),
            Part(title="Cost", lines=_cost(calls, allowance, exact)),
        ]
    else:
        lines = ["They follow the scenario's own rule, so there is no model call."]
        parts.append(Part(title="How they decide", lines=lines))
    return Review(
        ref=node.ref,
        key=node.key,
        parts=parts,
        warnings=cautions(version),
        calls=calls,
        allowance=allowance,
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
    for choice in version.run.simulation.scenario_at(0).choices():
        lines.append(f"Agents decide: {choice.question} ({' / '.join(choice.options)})")
    return lines


def _reading(version: Version) -> list[str]:
    bundle = version.bundle
    lines = [
        f"Step {n}: {' '.join(briefing.in_words())}" for n, briefing in enumerate(bundle.steps)
    ]
    if len(lines) > STEPS_SHOWN:
        lines[STEPS_SHOWN - 2 : -1] = [f"({len(lines) - STEPS_SHOWN + 1:,} more steps)"]
    return lines + [f"Source {s.name}, graded {s.grade}: {s.origin}." for s in bundle.sources]


def _requests(version: Version) -> tuple[list[Request], list[Request]]:
    """What a version asks, and the part of that which no ancestor of a branch has asked."""
    asked, inherited = _rehearse(version), set[Request]()
    ancestor = version.branched_from
    while ancestor:
        inherited.update(_rehearse(ancestor))
        ancestor = ancestor.branched_from
    return asked, [request for request in asked if request not in inherited]


def _rehearse(version: Version) -> list[Request]:
    simulation, rehearsal = version.run.simulation, Rehearsal()
    behavior = version.spec.behavior_spec().build(rehearsal)
    for replicate in range(simulation.replicates):
        for _ in take_steps(simulation, behavior, replicate, 0, simulation.setup(replicate)):
            pass
    return list(rehearsal.asked)


def _asking(version: Version, behavior: LlmSpec, requests: list[Request]) -> Part:
    assert version.manifest.model
    entry = locate(version.home, version.manifest.model)
    here = "on this computer. It is downloaded if it is not here yet"
    place = f"on the vLLM server at {entry.url}" if entry.url else here
    lines = [
        f"The model is {entry.model}, {place}.",
        f"Of each persona it is told: {', '.join(behavior.persona) or 'nothing'}. Agents who are "
        "alike in that, and in what they have seen, share a prompt and take their own draws.",
        "Each prompt is asked with its options in several orders. One actual prompt:",
    ]
    return Part(
        title="How they decide", lines=lines, prompt=max((r.prompt for r in requests), key=len)
    )


def _cost(calls: int, allowance: int, exact: bool) -> list[str]:
    count = (
        f"{calls:,} model calls, or fewer if answers are cached."
        if exact
        else f"About {calls:,} model calls; the number depends on what agents decide."
    )
    return [
        count,
        f"Approving allows {allowance:,}, to leave room for failed tries. There the run pauses.",
    ]
