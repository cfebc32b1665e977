"""What in a dated study can know more than its agents should."""

from datetime import date

from socium.errors import listed
from socium.signals import periods
from socium.study_state.versions import Version


def hindsight(version: Version) -> list[str]:
    """Signals are gated by date. People, margins and model weights cannot be."""
    days = [briefing.day for briefing in version.bundle.steps if briefing.day]
    if not days:
        return []
    draw, models = version.draw, version.called_models
    parts: list[tuple[str, str, str | None]] = []
    if draw.pool:
        parts.append(("personas", "collected up to", draw.pool.collected))
    if draw.targets:
        parts.append(("margins", "measured up to", draw.targets.collected))
    if version.prior:
        parts.append(("prior's answers", "collected up to", version.prior.account.pool.collected))
    for alias, model in models.items():
        name = f"model {alias}" if len(models) > 1 else "model"
        # A model can know nothing that came after its release.
        verb = "with a knowledge cutoff in" if model.cutoff else "released in"
        parts.append((name, verb, model.cutoff or model.released))

    later, partly, unknown = list[str](), list[str](), list[str]()
    for name, verb, month in parts:
        if month is None:
            unknown.append(f"the {name}" + "'s knowledge cutoff" * name.startswith("model"))
        elif (end := _day_after(month)) > days[0]:
            described = f"the {name} ({verb} {periods.in_words(month)})"
            (later if end > days[-1] else partly).append(described)
    span = " to ".join(map(periods.day_in_words, sorted({days[0], days[-1]})))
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
            + " Give a cutoff with `socium model add --cutoff`."
            * any(name.startswith("the model") for name in unknown)
        )
    return warnings


def _day_after(month: str) -> date:
    return periods.span(month).end.date()


def _singular(parts: list[str]) -> bool:
    return len(parts) == 1 and parts[0].startswith("the model")


def _joined(parts: list[str]) -> str:
    return f"{listed(parts[:-1])} and {parts[-1]}" if len(parts) > 1 else parts[0]
