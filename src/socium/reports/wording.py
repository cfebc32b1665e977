"""Results as sentences. Every figure in them comes from a stored result."""

from socium.analysis.effects import EVERYONE, NOT_REACHED, REACHED, Effect
from socium.analysis.estimates import Estimate
from socium.analysis.realism import CELLS, OVERALL, UNIFORM, Realism
from socium.workflows.results import Comparison

GROUPS = {EVERYONE: "All agents", REACHED: "Heard the broadcast", NOT_REACHED: "Did not hear it"}
BASELINES = {
    CELLS: "other respondents with the same persona",
    OVERALL: "the overall shares, for everyone",
    UNIFORM: "even chances",
}


def percent(share: float | None, digits: int = 1) -> str:
    return "undefined" if share is None else f"{100 * share:.{digits}f}%"


def points(difference: float | None) -> str:
    if difference is None:
        return "undefined"
    text = f"{100 * difference:+.{2 if abs(difference) < 0.001 else 1}f}"
    return text.replace("-", "\N{MINUS SIGN}") if float(text) else "0.0"


def points_interval(estimate: Estimate) -> str:
    if estimate.low is None:
        return "no interval"
    return f"{points(estimate.low)} to {points(estimate.high)}"


def percent_interval(estimate: Estimate) -> str:
    if estimate.low is None or estimate.high is None:
        return "no interval"
    return f"{percent(max(estimate.low, 0))} to {percent(min(estimate.high, 1))}"


def last_effects(comparison: Comparison, measure: str) -> dict[str, Effect]:
    """For each group, the effect at the last step."""
    return {e.group: e for e in comparison.effects if e.measure == measure}


def finding(comparison: Comparison, measure: str, label: str) -> str:
    effects = last_effects(comparison, measure)
    if all(group.identical for group in comparison.groups):
        return "The branch made no difference: every agent's outcomes are the same at every step."
    effect = effects.get(REACHED, effects[EVERYONE])
    who = "Among the agents who heard the broadcast, the" if REACHED in effects else "The"
    interval = f"95% interval {points_interval(effect)}" if effect.low is not None else "one run"
    sentence = (
        f"{who} {label[:1].lower()}{label[1:]} ended at {percent(effect.b)}, against "
        f"{percent(effect.a)} without the intervention: {points(effect.value)} percentage points "
        f"({interval})."
    )
    if effect.low is not None and effect.high is not None and effect.low <= 0 <= effect.high:
        sentence += " That cannot be told from no effect."
    return sentence


def verdict(realism: Realism) -> str:
    """Whether the model adds anything to a lookup table of other people's answers."""

    def stands(baseline: str) -> str:
        gap = realism.model_minus[baseline]
        if gap.low is None or gap.high is None or gap.low <= 0 <= gap.high:
            return "not clearly better or worse than"
        return "worse than" if gap.low > 0 else "better than"

    errors = {name: f"{estimate.value:.3f}" for name, estimate in realism.errors.items()}
    return (
        f"At telling what the real respondents answered, the model (error {errors['model']}) is "
        f"{stands(OVERALL)} giving everyone the overall shares ({errors[OVERALL]}), and "
        f"{stands(CELLS)} looking up {BASELINES[CELLS]} ({errors[CELLS]})."
    )
