"""Drawing a roster from a pool, and raking a pool without drawing."""

from dataclasses import replace
from typing import Literal, Self

import numpy as np
import pyarrow as pa
from pydantic import Field, model_validator

from socium.errors import SociumError
from socium.home.folder import Home
from socium.population.candidates import Candidates
from socium.population.fit import Fit, fit_to_targets, fit_to_weights
from socium.population.pools import ID, WEIGHT, Pool, Pools
from socium.population.raking import Gap, Raked, Uncovered, rake
from socium.population.roster import DrawReport, Roster
from socium.population.targets import read_targets
from socium.schema import Record, Section
from socium.stats import keyed
from socium.stats.raking import effective_size, systematic_sample
from socium.tables.columns import distinct_rows
from socium.tables.filters import Filter, in_words, matches

UNRAKED = "No targets were given, so the draw mirrors the pool, and may match no population."


class PopulationSpec(Section):
    size: int = Field(ge=1, le=20_000_000)
    pool: str | None = Field(None, description="Without one, agents have no persona.")
    targets: str | None = Field(None, description="'us-adults', or the path of a targets file.")
    uncovered: Uncovered = Field("refuse", description="What to do if the pool lacks a cell.")
    rescale: bool = Field(False, description="Scale margins whose totals differ to the first.")
    where: Filter = Field({}, description="Narrows the pool after it is raked.")
    seed: int = Field(1, description="Apart from run.seed, so that reruns keep the same people.")

    @model_validator(mode="after")
    def _needs_a_pool(self) -> Self:
        if self.pool is None and (self.targets or self.where):
            raise ValueError("targets and where need a pool to draw from.")
        return self


class RakeReport(Record):
    people: int
    effective_size: float
    design_effect: float
    fit: Fit
    gaps: list[Gap]
    notes: list[str]


def rake_pool(
    home: Home, name: str, targets: str, uncovered: Literal["refuse", "drop"], rescale: bool
) -> tuple[pa.Table, RakeReport]:
    """Each person's id and raked weight, which sum to the targets' total."""
    pool = Pools(home).open(name)
    wanted = read_targets(home, targets, pool.fields, rescale)
    everyone = Candidates.of(pool, wanted.fields)
    raked = rake(everyone, wanted, uncovered)
    weights = np.bincount(raked.people.rows, raked.people.weights, len(everyone)).astype(float)
    effective = effective_size(weights)
    report = RakeReport(
        people=len(raked.people),
        effective_size=effective,
        design_effect=len(raked.people) / effective,
        fit=fit_to_targets(wanted, everyone, raked.people),
        gaps=raked.gaps,
        notes=raked.notes,
    )
    return pa.table({"id": pool.read([ID])[ID], "weight": weights}), report


def draw(home: Home, spec: PopulationSpec) -> tuple[Roster, DrawReport]:
    if spec.pool is None:
        nobody = pa.table({ID: pa.nulls(spec.size, pa.string())})
        roster = _roster(nobody, 1, pa.repeat(True, spec.size))
        return roster, DrawReport(size=spec.size, synthetic=spec.size)

    pool = Pools(home).open(spec.pool)
    targets = read_targets(home, spec.targets, pool.fields, spec.rescale) if spec.targets else None
    everyone = Candidates.of(pool, targets.fields if targets else _headline_fields(pool))
    # A condition on the targets' groups picks among them; any other narrows the raked pool.
    groups = {f: c for f, c in spec.where.items() if targets and f in targets.within}
    chosen = _matching(pool, everyone, spec.where)
    if targets:
        among = _matching(pool, everyone, groups) if groups else None
        raked = rake(everyone, targets, spec.uncovered, among)
    else:
        raked = Raked(everyone, [], [UNRAKED])
    eligible = _matching(pool, raked.people.subset(raked.people.weights > 0), spec.where)
    if not len(eligible):
        raise SociumError(f"The pool has nobody to draw where {in_words(spec.where)}. Widen that.")
    drawn = replace(_sample(eligible, spec), weights=np.ones(spec.size))
    if raked.targets and groups == spec.where:
        fit = fit_to_targets(raked.targets, chosen, drawn)
    else:
        fit = fit_to_weights(eligible, chosen, drawn)

    pool.pin()
    people = drawn.overwrite(pool.take(drawn.rows.tolist())).drop_columns([WEIGHT])
    copies = np.unique(drawn.rows, return_counts=True)[1]
    report = DrawReport(
        size=spec.size,
        synthetic=int(drawn.synthetic.sum()),
        pool=pool.info,
        targets=targets.info if targets else None,
        source_people=len(copies),
        most_copies=int(copies.max()),
        effective_size=effective_size(copies.astype(float)),
        fit=fit,
        gaps=raked.gaps,
        where=in_words(spec.where),
        notes=raked.notes,
    )
    return _roster(people, eligible.weights.sum() / spec.size, pa.array(drawn.synthetic)), report


def _headline_fields(pool: Pool) -> list[str]:
    return [field.name for field in pool.fields.values() if 2 <= len(field.levels) <= 10][:5]


def _matching(pool: Pool, people: Candidates, where: Filter) -> Candidates:
    if not where:
        return people
    return people.subset(matches(people.overwrite(pool.read(list(where)).take(people.rows)), where))


def _sample(people: Candidates, spec: PopulationSpec) -> Candidates:
    def uniform(purpose: str, count: int) -> keyed.Floats:
        return keyed.uniform([spec.seed, purpose], np.arange(count))

    # Sorting by cell keeps each cell within one agent of its expected count.
    cell = distinct_rows(list(people.codes.values()), len(people))[1]
    order = np.lexsort((uniform("order in cell", len(people)), cell))
    picked = systematic_sample(people.weights[order], spec.size, float(uniform("offset", 1)[0]))
    # Shuffled, so that an agent's id says nothing about its persona.
    return people.subset(order[picked][np.argsort(uniform("agent ids", spec.size))])


def _roster(people: pa.Table, weight: float, synthetic: pa.Array) -> Roster:
    size = people.num_rows
    table = people.add_column(0, "agent_id", pa.array(np.arange(size)))
    table = table.add_column(2, WEIGHT, pa.array(np.full(size, float(weight))))
    return Roster(table.add_column(3, "synthetic", synthetic))
