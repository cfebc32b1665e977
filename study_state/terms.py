"""What a design's parameters, operations and persona fields mean, for whoever approves it."""

import inspect

import numpy as np

from socium.behaviors.turns import Interviewing
from socium.errors import listed
from socium.scenarios.custom.scenario import Custom
from socium.scenarios.groups.scenario import Groups
from socium.study_state.versions import Version
from socium.tables.columns import encode

LEVELS_SHOWN = 8


def terms_in_words(version: Version) -> list[str]:
    scenario, spec = version.scenario, version.spec
    lines: list[str] = []
    if not (spec.scenario_file() or spec.is_custom):  # These are shown in full.
        lines += filter(None, [inspect.getdoc(scenario.Params)])
        is_told = issubclass(scenario, Interviewing | Groups)
        fields = () if is_told else scenario.Params.model_fields.items()
        is_listed = not version.run.simulation.scenario_at(0)._account(version.design)
        lines += [
            f"{name}{'' if is_listed else _value(spec.scenario.get(name))}: {own.description}"
            for name, own in fields
            if own.description
        ]
        used = dict.fromkeys(change.do for change in spec.interventions if change.do)
        lines += [f"{name}: {inspect.getdoc(getattr(scenario, name))}" for name in used]
    return [" ".join(line.split()) for line in lines] + [
        _spread(version, name) for name in _fields(version)
    ]


def _value(value: object) -> str:
    return f" ({value})" * isinstance(value, int | float | str)


def _fields(version: Version) -> list[str]:
    """The persona fields that the design rests on, and whose margins no other page gives."""
    spec, network = version.spec, version.spec.scenario.get("network") or {}
    names = [*spec.plan.by, network.get("by") or ""]
    names += [name for change in spec.interventions for name in change.to]
    names += (
        version.scenario.outline.fields("persona") if issubclass(version.scenario, Custom) else []
    )
    known = set(version.roster.columns) - {row.variable for row in version.draw.fit.rows}
    return [n for n in dict.fromkeys(n.removeprefix("persona.") for n in names) if n in known]


def _spread(version: Version, name: str) -> str:
    codes, levels = encode(version.roster.column(name))
    if version.min_cell:
        return f"The agents' {name} has {len(levels):,} values."
    missing, *counts = np.bincount(codes + 1, minlength=len(levels) + 1).tolist()
    shares = (f"{level} {n / len(codes):.0%}" for level, n in zip(levels, counts, strict=True))
    spread = listed(shares) if len(levels) <= LEVELS_SHOWN else f"{len(levels):,} values"
    return f"The agents' {name}: {spread}." + f" It is missing for {missing:,}." * bool(missing)
