"""Estimating a prior for a version's agents and questions."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from socium.errors import SociumError, listed, suggest
from socium.grounding.corpus import Corpus, Mask, are_young, check_answered
from socium.grounding.leaks import gives_away
from socium.grounding.levels import codes_as
from socium.grounding.matching import Match, Matcher, Wanted
from socium.grounding.prior import Account, Prior, Table
from socium.grounding.selection import gains, worthwhile
from socium.grounding.spec import ModelPrior, PriorSpec
from socium.grounding.tiers import domains
from socium.home.folder import Home
from socium.population.fields import ID
from socium.population.pools import Pools
from socium.population.privacy import check_group
from socium.population.roster import Roster
from socium.stats.pooling import Sample, held_out, pooled
from socium.stats.scores import Floats
from socium.tables.columns import Codes, distinct_rows, encode, fold

FOLDS, _SAME_PEOPLE, _MOST_COMPARED = 5, 0.95, 30
_FEWER = (
    "Those behind agents are left out, since their answers are scored. Draw fewer of them, or "
    "learn from another pool."
)


def build(
    home: Home,
    spec: PriorSpec,
    roster: Roster,
    drawn_from: Sequence[str],
    asked: Sequence[Wanted],
    basis: str,
) -> Prior:
    whole = Corpus.of(Pools(home).open(spec.pool), spec)
    for name in filter(None, [*spec.by, spec.geography]):
        whole.category(name)
        if name not in roster.fields:
            hint = suggest(name, roster.fields) if roster.fields else "Draw them from a pool."
            raise SociumError(f"by: agents have no field {name!r}. {hint}")
    matches = Matcher(home, whole, spec).all(asked)
    if not (found := {own.question: own for own in matches if not own.declined}):
        said = "\n".join(own.in_words() for own in matches[:6])
        raise SociumError(f"No question has a prior. Name their fields in `questions`.\n{said}")
    scored = [(found[own.name], own.actual) for own in asked if own.actual and own.name in found]
    _check_leaks(whole, spec, scored)
    behind = _behind_agents(whole, roster, drawn_from, scored)
    corpus = whole.among(~behind)
    answers = {name: _answers(corpus, match) for name, match in found.items()}
    for name, own in answers.items():
        check_answered(corpus, str(found[name].field), own, _FEWER * bool(behind.any()))

    def samples(by: Sequence[str]) -> dict[str, Sample]:
        return {q: corpus.sample(by, own, len(found[q].answers)) for q, own in answers.items()}

    ranked = gains([*samples(spec.by).values()], spec.by, spec.choose) if spec.choose else []
    by = worthwhile(ranked) if ranked else spec.by
    tiers = [] if spec.geography in by else domains(corpus, samples(by), spec)
    tier_of = {question: domain.tier for domain in tiers for question in domain.questions}
    used, notes = [*by, *[str(spec.geography)] * bool(tiers)], list[str]()
    agents = [codes_as(corpus, name, roster.field(name), "the roster", notes) for name in used]
    young = np.zeros(len(corpus.rows), bool), np.zeros(len(roster), bool)
    if "optional" in tier_of.values():
        if (age := corpus.age_field(spec)) and age in roster.fields:
            young = are_young(corpus.values(age)), are_young(roster.field(age))
        else:
            notes.append(f"No field tells who is under 30, so none gets {used[-1]} for being so.")
    first, cell = distinct_rows([*agents, young[1]], len(roster))
    cells, tables, min_cell = np.column_stack(agents)[first], {}, corpus.pool.min_cell
    notes += [
        f"The prior's pool is restricted, so people of a level with under {min_cell:,} answers "
        "are left out of it, and a cell that small gets only the main effects of its levels."
    ] * bool(min_cell)
    stacks = isinstance(spec, ModelPrior) and spec.use == "blend" and spec.weight is None
    for name, sample in samples(used).items():
        people, own = sample.fields.copy(), cells.copy()
        if (tier := tier_of.get(name, "required")) != "required":
            # Whoever needs no region counts as having none.
            for fields, are in ((people, young[0]), (own, young[1][first])):
                fields[~are | (tier == "not needed"), -1] = sample.levels[-1] - 2
        known = _of_large_levels(people, sample.answers >= 0, min_cell)
        check_group(
            int(known.sum()), min_cell, f"the group with common levels who answered {name!r}"
        )
        folds = corpus.folds(FOLDS)[known] if stacks else None
        is_given = np.array([*map(bool, found[name].answers.values())])
        sample = replace(sample, fields=people).among(known)
        tables[name] = _table(sample, own, is_given, folds, min_cell)
    corpus.pool.pin()
    account = Account(
        basis=basis,
        pool=corpus.pool.info,
        people=int(np.any([own >= 0 for own in answers.values()], axis=0).sum()),
        held_out=int(behind.sum()),
        by=by,
        gains=ranked,
        geography=spec.geography,
        domains=tiers,
        matches=matches,
        notes=notes + ["The prior's people are made up."] * corpus.pool.info.synthetic,
        min_cell=min_cell,
    )
    return Prior(account, cell[roster.places(np.arange(len(roster)))], tables)


def _answers(corpus: Corpus, match: Match) -> Codes:
    codes, levels = corpus.category(str(match.field))
    option = {level: n for n, own in enumerate(match.answers.values()) for level in own}
    return np.array([*(option.get(level, -1) for level in levels), -1])[codes]


def _table(
    sample: Sample, cells: Codes, is_given: Mask, folds: Codes | None, min_cell: int
) -> Table:
    def offered(chances: Floats) -> Floats:
        return np.asarray(chances * is_given / (chances @ is_given)[:, None])

    model, (counts, foretold) = pooled(sample), np.zeros((2, 0, 0))
    small = _are_small(sample, cells, min_cell)
    if folds is not None:
        both = np.vstack([cells, sample.fields])
        kind = distinct_rows(list(both.T), len(both))[1]
        theirs, people, size = kind[: len(cells)], kind[len(cells) :], int(kind.max()) + 1
        given = held_out(sample, folds)[np.arange(len(people)), sample.answers]
        sums = np.zeros((size, sample.options))
        np.add.at(sums, (people, sample.answers), sample.evidence * given)
        counts = sample.counts(people, size)[theirs]
        foretold = sums[theirs] / counts.clip(1e-12)
        counts /= np.bincount(theirs)[theirs, None]  # Cells that differ only in age share them.
        counts[small], foretold[small] = 0, 0
    plain = model.regression(cells)
    chances = np.where(small[:, None], plain, model.chances(cells)), plain, sample.shares()[None]
    return Table(*map(offered, chances), counts, foretold)  # type: ignore[call-arg]


def _of_large_levels(fields: Codes, known: Mask, min_cell: int) -> Mask:
    """A rare level's few answers would show in its own effect, and in the mean of all levels."""
    while min_cell and known.any():
        sizes = [np.bincount(own[known], minlength=own.max() + 1)[own] for own in fields.T]
        if np.array_equal(kept := known & np.all(np.array(sizes) >= min_cell, axis=0), known):
            break
        known = kept
    return known


def _are_small(sample: Sample, cells: Codes, min_cell: int) -> Mask:
    if not min_cell:
        return np.zeros(len(cells), bool)
    both = np.vstack([cells, sample.fields])
    kind = distinct_rows(list(both.T), len(both))[1]
    people = np.bincount(kind[len(cells) :], minlength=int(kind.max()) + 1)
    return np.asarray(people[kind[: len(cells)]] < min_cell)


def _check_leaks(corpus: Corpus, spec: PriorSpec, scored: Sequence[tuple[Match, str]]) -> None:
    for match, actual in scored:
        answers = corpus.category(str(match.field))[0]
        for name in filter(None, [*spec.by, spec.geography]):
            if name in (actual, match.field) or gives_away(corpus.category(name)[0], answers):
                raise SociumError(
                    f"by: {name!r} gives away the real answers to {match.question!r}, so the prior "
                    "would be scored on what it was told. Remove it."
                )


def _behind_agents(
    corpus: Corpus, roster: Roster, drawn_from: Sequence[str], scored: Sequence[tuple[Match, str]]
) -> Mask:
    """Those whose answers will be scored, even if their file was imported under two names."""
    if not scored:
        return np.zeros(len(corpus.rows), bool)
    ids, own = corpus.values(ID), roster.column(ID).cast(pa.string())
    is_drawn = corpus.pool.info.name in drawn_from
    if len(drawn_from) > 1:  # Such ids start with their pool's name.
        pool = corpus.pool.info.name if is_drawn else "[^:]*"
        own = pc.replace_substring_regex(own, f"^{pool}:", "", max_replacements=1)
    agent = np.asarray(pc.index_in(ids, own).fill_null(-1), np.int64)
    if is_drawn:
        return np.asarray(agent >= 0)
    agree = []
    for match, actual in scored:
        options, (codes, levels) = [*map(fold, match.answers)], encode(roster.field(actual))
        real = [options.index(key) if key in options else -1 for key in map(fold, levels)]
        ours, theirs = _answers(corpus, match), np.array([*real, -1])[codes][agent]
        agree += (ours == theirs)[(agent >= 0) & (ours >= 0) & (theirs >= 0)].tolist()
    by_id = (agent >= 0) & bool(agree and np.mean(agree) >= _SAME_PEOPLE)
    return np.asarray(by_id) if by_id.any() else _lookalikes(corpus, roster)


def _lookalikes(corpus: Corpus, roster: Roster) -> Mask:
    """Under other ids: the agents' doubles in the fields that both have, if nearly all have one."""
    fields, count, columns = corpus.pool.fields, len(corpus.rows), []
    shared = [name for name in roster.fields if name in fields and fields[name].kind != "text"]
    for name in shared[:_MOST_COMPARED]:
        (theirs, levels), (ours, own) = encode(corpus.values(name)), encode(roster.field(name))
        place = {level: code for code, level in enumerate(levels)}
        ours = np.array([*(place.get(level, len(levels)) for level in own), -1])[ours]
        if np.mean(ours < len(levels)) >= _SAME_PEOPLE:  # Or else it is coded otherwise.
            columns.append(np.append(theirs, ours))
    kind = distinct_rows(columns, count + len(roster))[1]
    people, agents = kind[:count], kind[count:][~roster.synthetic]
    # A stranger has a double as often as one of the pool's own people has (Good and Turing).
    by_chance = np.mean(np.bincount(people)[people] > 1)
    doubled = np.isin(agents, people).sum() >= _SAME_PEOPLE * len(agents)
    return np.asarray(np.isin(people, agents) & bool(doubled and by_chance < 0.75))


def check_complete(prior: Prior) -> None:
    """For a behaviour that has nothing else to go by."""
    if declined := [own for own in prior.account.matches if own.declined]:
        raise SociumError(
            f"{declined[0].in_words()} A grounded behaviour needs one for "
            f"{listed(own.question for own in declined)}. Name the pool's field in `questions`, "
            "take the question out, or let a model answer it: {kind: llm, prior: ...}."
        )
