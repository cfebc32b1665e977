"""What in a dated study can know more than its agents should."""

from datetime import date

from socium.errors import listed
from socium.signals import moments
from socium.study_state.versions import Version


def hindsight(version: Version) -> list[str]:
    """Signals are gated by date. People, margins and model weights cannot be."""
    days = [briefing.day for briefing in version.bundle.steps if briefing.day]
    if not days:
        return []
    draw, model = version.draw, version.manifest.model
    parts: list[tuple[str, str, str | None]] = []
    if draw.pool:
        parts.append(("personas", "collected up to", draw.pool.collected))
    if draw.targets:
        parts.append(("margins", "measured up to", draw.targets.collected))
    if model:
        parts.append(("model", "released in", model.released))

    later, partly, unknown = list[str](), list[str](), list[str]()
    for name, verb, month in parts:
        if month is None:
            unknown.append(f"the {name}")
        elif (end := _day_after(month)) > days[0]:
            described = f"the {name} ({verb} {moments.period_in_words(month)})"
            (later if end > days[-1] else partly).append(described)
    span = f"{moments.day_in_words(days[0])} to {moments.day_in_words(days[-1])}"
    warnings = []
    if later:
        every = " all" if len(later) > 2 else ""
        warnings.append(
            f"Hindsight: {_joined(later)}{every} postdate{'s' * _singular(later)} the simulated "
            f"period, {span}. What happened since may show through, so this is not a forecast."
        )
    if partly:
        warnings.append(f"Hindsight: the first steps come before {_joined(partly)}.")
    if unknown:
        warnings.append(
            f"Hindsight: no date is recorded for {_joined(unknown)}, which may postdate the "
            f"simulated period, {span}."
        )
    return warnings


def _day_after(month: str) -> date:
    return moments.published(month).date()


def _singular(parts: list[str]) -> bool:
    return len(parts) == 1 and parts[0].startswith("the model")


def _joined(parts: list[str]) -> str:
    return f"{listed(parts[:-1])} and {parts[-1]}" if len(parts) > 1 else parts[0]
