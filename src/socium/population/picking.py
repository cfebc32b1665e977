"""Choosing which of the weighted candidates become agents."""

import numpy as np

from socium.errors import SociumError
from socium.population.candidates import Candidates, Kinds
from socium.population.margins import Targets
from socium.population.spec import PopulationSpec, Strata
from socium.stats import keyed, sampling
from socium.stats.raking import Floats, fit_margins
from socium.stats.rounding import apportioned, rounded
from socium.tables.columns import Codes

# The margins that are reported for everyone matter more than those within one group.
_OVERALL = 3.0


def pick(people: Candidates, targets: Targets | None, spec: PopulationSpec) -> tuple[Codes, Floats]:
    """Each agent's candidate, and its weight."""
    if not spec.replace and spec.size > (heads := people.heads.sum()):
        raise SociumError(
            f"Without replacement, {spec.size:,} agents need as many people, and {heads:,} can be "
            "drawn. Lower the size, or allow replacement."
        )
    stratum = people.kinds.grouped(spec.strata.by if spec.strata else ())[1]
    totals = np.bincount(stratum, people.totals).astype(float)
    sizes = _allocated(totals, spec.size, spec.strata)
    if spec.method == "independent":
        picked = sampling.independently(people.weights, spec.size, spec.replace, [spec.seed])
    else:
        expected = people.totals * (sizes / np.where(totals > 0, totals, 1))[stratum]
        counts = _counts(people, expected, stratum, targets, spec)
        picked = sampling.within_groups(
            people.kind, people.weights, counts, spec.replace, [spec.seed]
        )
    # Shuffled, so that an agent's id says nothing about its persona.
    picked = picked[np.argsort(keyed.uniform([spec.seed, "agent ids"], np.arange(spec.size)))]
    return picked, (totals / np.maximum(sizes, 1))[stratum[people.kind[picked]]]


def _allocated(totals: Floats, size: int, strata: Strata | None) -> Codes:
    if not strata:
        return np.array([size])
    if (count := np.count_nonzero(totals)) * strata.least > size:
        raise SociumError(
            f"{count:,} strata of at least {strata.least:,} need {count * strata.least:,} agents. "
            "Raise the size, or use fewer strata."
        )
    sizes, shares = np.zeros(len(totals), np.int64), totals[totals > 0]
    even = strata.allocation == "equal"
    sizes[totals > 0] = apportioned(np.ones(count) if even else shares, size, strata.least)
    return sizes


def _counts(
    people: Candidates,
    expected: Floats,
    stratum: Codes,
    targets: Targets | None,
    spec: PopulationSpec,
) -> Codes:
    """How many agents each kind gets."""
    kinds = people.kinds
    crossed = [m.fields for m in targets.margins] + [targets.within] if targets else []
    singles = [(field,) for field in (targets.fields if targets else kinds.codes)]
    sums = dict.fromkeys(filter(None, crossed), 1.0) | dict.fromkeys(singles, _OVERALL)
    groups = {fields: kinds.grouped(fields)[1] for fields in sums}
    if not spec.replace and (expected > people.heads + 1e-6).any():
        kept = {tuple(spec.strata.by if spec.strata else ()): stratum} | (groups if targets else {})
        expected = _within_reach(kinds, expected, people.heads, kept)
    order = np.lexsort((*reversed(list(kinds.codes.values())), stratum))
    groupings = [(groups[fields][order], weight) for fields, weight in sums.items()]
    counts = np.zeros(len(kinds), np.int64)
    counts[order] = rounded(expected[order], groupings, stratum[order], [spec.seed])
    return counts


def _within_reach(
    kinds: Kinds, expected: Floats, heads: Codes, groups: dict[tuple[str, ...], Codes]
) -> Floats:
    """The same margins, with no kind expected to give more people than it has."""
    margins = [(own, np.bincount(own, expected).astype(float)) for own in groups.values()]
    fitted = fit_margins(expected, margins, (0, heads.astype(float)))
    if fitted.converged:
        return fitted.weights
    short = [
        (wanted - np.bincount(own, fitted.weights), own, fields)
        for fields, (own, wanted) in zip(groups, margins, strict=True)
    ]
    lacking, own, fields = max(short, key=lambda found: (bool(found[2]), found[0].max()))
    members = own == lacking.argmax()
    levels = (f"{f} {kinds.values(f)[int(members.argmax())].as_py()}" for f in fields)
    raise SociumError(
        f"Without replacement the margins cannot be met: ({', '.join(levels)}) needs "
        f"{expected[members].sum():,.0f} agents, and has {heads[members].sum():,} people, not all "
        "of whom fit the other margins. Lower the size, or allow replacement."
    )
