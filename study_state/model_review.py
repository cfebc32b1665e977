"""The parts of a checkpoint that concern models: how they are asked, and what that may cost."""

import math

from socium.behaviors.llm import LlmSpec, Way
from socium.errors import listed
from socium.home.allowances import Cap, Usage
from socium.home.config import ModelEntry
from socium.home.folder import Home
from socium.llm.models import ModelPin, addresses, locate, pin
from socium.study_state.costs import Trial
from socium.study_state.pages import Estimate
from socium.study_state.versions import Version

_WAYS: dict[Way, str] = {
    "logprobs": "the model's probabilities for the option letters are read",
    "stated": "the model states a percentage for each option",
    "sample": "{samples} replies are sampled for each situation",
    "generate": "one reply is written for each agent",
    "similarity": "{samples} free texts for each situation are placed among the anchors by "
    "{embedding}",
}


def ways_in_words(version: Version, behavior: LlmSpec) -> list[str]:
    """How a version asks, from the version alone."""
    models, names = version.manifest.models, dict[Way, list[str]]()
    for item in version.run.simulation.scenario_at(0).items():
        names.setdefault(behavior.way(item, models[behavior.model]), []).append(item.name)
    embedding = models[behavior.embedding].model if behavior.ask == "similarity" else ""
    lines = [
        f"For {listed(items)}, {_WAYS[way].format(samples=behavior.samples, embedding=embedding)}."
        for way, items in names.items()
    ]
    if set(names) != {"generate"}:
        lines.append(
            "Agents who are alike in persona and in what they have seen are in one situation. "
            "They share its replies, and each takes its own draw."
        )
    if behavior.history:
        steps = f"{behavior.history} steps" if behavior.history > 1 else "step"
        lines.append(f"Agents recall what they saw and did in the last {steps}.")
    if behavior.tell_rule:
        lines.append("Prompts dictate the scenario's rule, so this tests whether a model obeys it.")
    if behavior.reasoning:
        lines.append(f"Each reply first gives up to {behavior.reasoning} words of reasoning.")
    rotated = "Options are shown in several orders."
    lines.append("Options keep one order." if behavior.orders == 1 else rotated)
    then = "recorded as missing"
    if other := behavior.stand_in():
        then = f"given to {models[other.model].model}"
    elif behavior.fallback:
        then = "given to the scenario's rule"
    retried = behavior.retries and set(names) != {"logprobs"}
    tries = f" after {1 + behavior.retries} tries" if retried else ""
    lines.append(
        f"A decision with no usable reply{tries} is {then}. Past "
        f"{100 * behavior.max_failures:g}% of one item's decisions in a step, the run pauses."
    )
    return lines


def asking_in_words(version: Version, behavior: LlmSpec) -> list[str]:
    lines = [
        f"{'The model is' if alias == behavior.model else 'It also uses'} {pinned.model}."
        for alias, pinned in version.called_models.items()
    ]
    lines.append(f"Of each persona it is told: {', '.join(behavior.persona) or 'nothing'}.")
    return [*lines, *ways_in_words(version, behavior)]


def places_in_words(version: Version) -> list[str]:
    return [place_in_words(version.home, pinned) for pinned in version.called_models.values()]


def place_in_words(home: Home, pinned: ModelPin) -> str:
    return f"Prompts go to {pinned.model}, {_place(locate(home, pinned))}."


def outdated_models(version: Version) -> list[str]:
    own = next(iter(version.manifest.models))
    return [
        f"The alias {alias!r} has been added again with other abilities. This version keeps those "
        f"it was made with. For today's, edit it with behavior.model={own}."
        for alias, pinned in version.manifest.models.items()
        if pinned.abilities != pin(version.home, alias).abilities
    ]


def cost_in_words(
    version: Version, estimate: Estimate, cap: Cap, spent: Usage, trial: Trial | None, pilot: bool
) -> list[str]:
    if not estimate.high.calls:
        return ["No model call: its parent has every answer."]
    basis = "The top is every try made and every reply at full length. A pilot narrows the range."
    if pilot:
        basis = "They are a random few of the run's own requests, and the run reuses them."
    lines = [
        "About " * version.follows_answers + _range(estimate),
        _pilot_in_words(trial) if trial else basis,
        f"Approving allows {amount(cap, estimate.priced)}. There the run pauses, and can go on.",
    ]
    if spent.calls:
        used = Cap.of(spent)
        lines.append(f"That is on top of what it has spent: {amount(used, estimate.priced)}.")
    examples = trial.examples if trial and not version.min_cell else []
    return lines + [f"A reply in the pilot, {example}" for example in examples]


def total_in_words(estimate: Estimate, cap: Cap) -> list[str]:
    """For a series."""
    return [
        f"About {_range(estimate)}",
        f"Approving allows {amount(cap, estimate.priced)} in all. Each version has its own part "
        "of that, and pauses there.",
    ]


def cost_warnings(
    unpriced: list[str], estimate: Estimate, cap: Cap, trial: Trial | None
) -> list[str]:
    warnings = [
        f"The alias {alias} has no prices, so its cost is neither estimated nor capped in money."
        for alias in unpriced
    ]
    low = estimate.low
    if limit := cap.passed_by(Usage(low.calls, low.tokens, cost=low.cost)):
        warnings.append(f"budget.{limit} is below the estimate, so the run may pause on the way.")
    if trial and trial.failures:
        warnings.append(f"{trial.failures} of the pilot's {len(trial.usage)} requests failed.")
    return warnings


def money(amount: float) -> str:
    """In the currency of the person's prices, which is not recorded. Small sums keep 2 digits."""
    digits = 1 - math.floor(math.log10(amount)) if amount > 0 else 2
    return f"{amount:,.{max(2, digits)}f}"


def _range(estimate: Estimate) -> str:
    low, high = estimate.low, estimate.high
    cost = f", costing {money(low.cost)} to {money(high.cost)}" if estimate.priced else ""
    return (
        f"{estimate.requests:,} requests. With checks, reasoning and retries: {low.calls:,} to "
        f"{high.calls:,} model calls and {low.tokens:,} to {high.tokens:,} tokens{cost}. Cached "
        "answers are free."
    )


def _pilot_in_words(trial: Trial) -> str:
    calls = sum(usage.calls for usage in trial.usage)
    return (
        f"The range comes from a pilot of {len(trial.usage)} requests, which needed {calls} calls "
        f"and took {trial.seconds:,.0f} s."
    )


def amount(cap: Cap, priced: bool) -> str:
    cost = f", at a cost of {money(cap.cost)}" if priced else ""
    return f"{cap.calls:,} calls and {cap.tokens:,} tokens{cost}"


def _place(entry: ModelEntry) -> str:
    if entry.backend == "embedded":
        return "on this computer. It is downloaded if it is not here yet"
    batches = ", in Message Batches that can take a day for each step" if entry.batches else ""
    return f"at {listed(addresses(entry))} ({entry.backend}){batches}"
