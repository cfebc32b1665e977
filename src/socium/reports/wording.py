"""Results as sentences. Every figure in them comes from a stored result."""

import math
from collections.abc import Sequence

import numpy as np

from socium.analysis.effects import Effect
from socium.analysis.estimates import Estimate, Point
from socium.analysis.realism import CELLS, MODEL, OVERALL, UNIFORM, Realism
from socium.analysis.subgroups import EVERYONE, NOT_REACHED, REACHED
from socium.engine.measures import Endpoint
from socium.expressions.wording import signed
from socium.workflows.results import Comparison, Results

PAIRING = (
    "Pairing: how many times as many replicates independent seeds would need for the same interval."
)
UNCHECKED = "The model's answers were not checked against those of real people."
ALL_ALIKE = (
    "A figure has no interval where all {replicates} replicates gave the same value. What happens "
    "in under {rare:.0%} of runs may well be missing from them."
)
ONE_REACTION = (
    "The effect is one model's reaction to one wording. No real person was exposed to it."
)
BASELINES = {
    CELLS: "looking up other respondents with the same persona",
    OVERALL: "giving everyone the overall shares",
    UNIFORM: "even chances",
}
ROUTES = {
    "terminal": "at a terminal",
    "command": "by a command with no terminal",
    "--yes": "with --yes",
    "elicitation": "in an MCP client's form",
    "browser": "on Socium's page in a browser",
    "auto": "by auto mode",
}
MOST_TOPICS, MOST_MEASURES = 6, 8


def percent(share: float | None, digits: int = 1) -> str:
    return "undefined" if share is None else f"{100 * share:.{digits}f}%"


def level(point: Point, value: float | None) -> str:
    """A value of a point's measure."""
    return percent(value, _of_share(point)) if point.share else _number(value, point)


def difference(point: Point, value: float | None) -> str:
    """In percentage points for a share, and else in the measure's own unit."""
    if value is None:
        return "undefined"
    size = abs(value)
    text = f"{100 * size:.{_decimals(point)}f}" if point.share else _number(size, point, True)
    return text if set(text) <= set("0.") else ("+" if value > 0 else "\N{MINUS SIGN}") + text


def difference_interval(effect: Point) -> str:
    if effect.low is None or effect.high is None:
        return "no interval"
    most = 1 if effect.share else math.inf
    low, high = max(effect.low, -most), min(effect.high, most)
    return f"{difference(effect, low)} to {difference(effect, high)}"


def level_interval(estimate: Estimate) -> str:
    if estimate.low is None or estimate.high is None:
        return "no interval"
    if isinstance(estimate, Point) and not estimate.share:
        return f"{_number(estimate.low, estimate)} to {_number(estimate.high, estimate)}"
    digits = _of_share(estimate)
    return f"{percent(max(estimate.low, 0), digits)} to {percent(min(estimate.high, 1), digits)}"


def effects_on(comparison: Comparison, end: Endpoint) -> dict[str, Effect]:
    """For each group."""
    return {e.group: e for e in comparison.endpoints if e.measure == end.name}


def point_of(results: Results, end: Endpoint) -> Point:
    return next(point for point in results.endpoints if point.measure == end.name)


def findings(
    ends: Sequence[Endpoint], own: Results, comparison: Comparison | None, aimed: bool
) -> list[str]:
    """A sentence for each topic, with measures that are not picked for their effects.

    `aimed` says that only those whom an intervention reaches can be affected.
    """
    if comparison and all(group.identical for group in comparison.groups):
        said = f"There is no difference from {comparison.a_called}, for any agent at any step."
        luck = any(effect.low is None or effect.low < 0 for effect in comparison.endpoints)
        luck = luck and not any("change nothing here" in line for line in comparison.warnings)
        return [said + " Other draws might have shown one." * (luck and comparison.exact)]
    topics: dict[tuple[str, bool], list[Endpoint]] = {}
    for end in ends:
        topics.setdefault((end.measure.topic or end.name, end.share), []).append(end)
    sentences = []
    for together in list(topics.values())[:MOST_TOPICS]:
        topic = together[0].measure.topic
        # The largest are chosen by their level, which says nothing of their effects.
        largest = sorted(together, key=lambda end: -(point_of(own, end).value or 0))
        shown = [end for end in together if end in largest[:MOST_MEASURES]]
        said = _effect(shown, comparison, aimed) if comparison else _level(shown, own)
        if len(shown) < len(together):
            said += f" Those are the {len(shown)} largest shares of {len(together)}."
        sentences.append(f'"{topic}" {said}' if topic and len(ends) > 1 else said)
    if (rest := len(topics) - MOST_TOPICS) > 0:
        sentences.append(f"The tables give {rest:,} more.")
    if comparison and not aimed and ends and NOT_REACHED in effects_on(comparison, ends[0]):
        apart = (effects_on(comparison, ends[0])[group] for group in (REACHED, NOT_REACHED))
        if all(effect.value is not None for effect in apart):
            sentences.insert(1, _spillover(ends[0], comparison))
    return sentences


def verdict(realism: Realism) -> str:
    """Whether the model adds anything to guessing, or to looking up other people's answers."""

    def against(baseline: str) -> str:
        gap = realism.model_minus[baseline]
        if gap.low is None:
            stands = "too uncertain to set against"
        elif spans_zero(gap):
            stands = "about the same as"
        else:
            stands = "better than" if gap.high is not None and gap.high < 0 else "worse than"
        return f"{stands} {BASELINES[baseline]} ({realism.errors[baseline].value:.3f})"

    return (
        f"Against the respondents' real answers, the model's error on {realism.choice!r} is "
        f"{realism.errors[MODEL].value:.3f}: {against(UNIFORM)}, {against(OVERALL)}, and "
        f"{against(CELLS)}."
    )


def _level(ends: Sequence[Endpoint], own: Results) -> str:
    parts: list[str] = []
    for end in ends:
        point = point_of(own, end)
        interval = _bracketed(point, level_interval(point), first=not parts)
        parts.append(f"{_subject(end)} was {level(point, point.value)} {interval}")
    is_last = ends[0].over == "last" and own.points[-1].step
    return f"{'At the last step, the' if is_last else 'The'} {'; '.join(parts)}."


def _effect(ends: Sequence[Endpoint], comparison: Comparison, aimed: bool) -> str:
    group = next((g for g in comparison.groups if aimed and g.name == REACHED), None)
    told = group and group.label.startswith("Heard")
    who = (
        f"Among the agents {'who ' if told else ''}{_lowered(group.label)}, the" if group else "The"
    )
    if comparison.b_called != comparison.b:
        who = f"In {comparison.b_called}, {_lowered(who)}"
    effects = [effects_on(comparison, end)[REACHED if group else EVERYONE] for end in ends]
    if len(ends) > 1:
        parts = [
            f"{_subject(end)} {difference(e, e.value)} "
            + _bracketed(e, difference_interval(e), first=e is effects[0])
            for end, e in zip(ends, effects, strict=True)
        ]
        unit = ", in percentage points" * ends[0].share
        return f"{who} differences from {comparison.a_called}{unit}: {'; '.join(parts)}."
    [effect] = effects
    verb = "ended at" if ends[0].over == "last" and effect.step else "was"
    only_added = comparison.exact and all(change.before is None for change in comparison.changes)
    control = "without the intervention" if only_added else f"in {comparison.a_called}"
    unit = " percentage points" if effect.share else ""
    interval = _bracketed(effect, difference_interval(effect), first=True)
    if not aimed and effect.low is None and effect.value is not None and effect.units > 1:
        interval = f"in each of {effect.units} replicates"
    sentence = (
        f"{who} {_subject(ends[0])} {verb} {level(effect, effect.b)}, against "
        f"{level(effect, effect.a)} {control}: {difference(effect, effect.value)}{unit} "
        f"{interval}."
    )
    if effect.low is not None and spans_zero(effect):
        sentence += " That cannot be told from no effect."
    return sentence


def _spillover(end: Endpoint, comparison: Comparison) -> str:
    direct, others = (effects_on(comparison, end)[group] for group in (REACHED, NOT_REACHED))
    label = next(group.label for group in comparison.groups if group.name == REACHED)
    return (
        f"That is {difference(direct, direct.value)} ({difference_interval(direct)}) among the "
        f"agents {'who ' * label.startswith('Heard')}{_lowered(label)}, and "
        f"{difference(others, others.value)} ({difference_interval(others)}) among the others."
    )


def _subject(end: Endpoint) -> str:
    label = end.measure.label if end.over == "last" else end.label
    return _lowered(label) + "," * (end.over in ("mean", "settled"))


def _bracketed(estimate: Estimate, interval: str, first: bool) -> str:
    return f"(95% interval {interval})" if first and estimate.low is not None else f"({interval})"


def spans_zero(estimate: Estimate) -> bool:
    return estimate.low is None or estimate.high is None or estimate.low <= 0 <= estimate.high


def _lowered(label: str) -> str:
    return label[:1].lower() + label[1:]


def _decimals(effect: Point) -> int:
    """Of percentage points: one more where the bounds would be equal, or one of them nought."""
    usual = _of_share(effect)
    if effect.low is None or effect.high is None or effect.low == effect.high:
        return usual
    low, high = (round(100 * own, usual) for own in (effect.low, effect.high))
    return usual + (low == high or (not spans_zero(effect) and 0 in (low, high)))


def _of_share(estimate: Estimate) -> int:
    """One decimal, but two digits for what is rare, as it can be among a million agents."""
    levels = (estimate.a, estimate.b) if isinstance(estimate, Effect) else (estimate.value,)
    size = 100 * max(abs(own or 0) for own in levels)
    return 1 - _order(size) if 1e-6 < size < 0.1 else 1


def _number(value: float | None, estimate: Estimate, is_gap: bool = False) -> str:
    """To two digits of its interval's width, or else to four of its own or of its levels.

    Levels stop at six digits. Their difference goes on, so that what is not nought never shows so.
    """
    if value is None:
        return "undefined"
    width = (estimate.high or 0) - (estimate.low or 0)
    size = max(abs(estimate.a or 0), abs(estimate.b or 0)) if isinstance(estimate, Effect) else 0
    if not width > 0:
        value = round(value, 8) + 0.0
        fewer = _order(size) - _order(value) if size and value else 0
        digits = min(4, max(2, 4 - fewer))
        short = np.format_float_positional(value, digits, fractional=False, trim="-")
        return signed(f"{value:,.0f}" if abs(value) >= 1000 else short)
    decimals = 1 - _order(width if is_gap else max(width, size / 10**4))
    if is_gap and not spans_zero(estimate):
        nearest = min(abs(estimate.low or 0), abs(estimate.high or 0))
        decimals += not round(nearest, decimals)
    if is_gap and decimals > 6 and 0 < abs(value) < 1e-5:
        return signed(f"{value:.1e}").replace("e-0", "e-").replace("e-", "e\N{MINUS SIGN}")
    return signed(f"{value:z,.{min(8, max(0, decimals))}f}")


def _order(number: float) -> int:
    return math.floor(math.log10(abs(number)))
