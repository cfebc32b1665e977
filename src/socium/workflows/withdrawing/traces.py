"""All that is known of some people, and which of it is theirs alone."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from socium.home.folder import Home
from socium.population.fields import ID
from socium.population.matching import flag_of
from socium.population.stacking import SOURCE
from socium.study_state.versions import Version
from socium.tables.columns import column, decoded, fold
from socium.workflows.withdrawing.holdings import (
    Holding,
    holdings,
    is_free_text,
    texts_of_others,
    versions_of,
)
from socium.workflows.withdrawing.words import Words, is_erased, phrases_in

People = Mapping[str, Collection[str]]
"""For each pool, their ids there."""


@dataclass(frozen=True)
class Traces:
    people: People
    held: dict[tuple[str, str], Holding]
    """By pool and id."""
    values: frozenset[str]
    """Those texts and levels of theirs that nobody else has."""
    public: frozenset[str]
    """Those of `values` that a spec or published targets name, and so a version must keep."""
    words: Words

    @property
    def pools(self) -> set[str]:
        return {pool for pool, _ in self.held}

    @property
    def ids(self) -> set[str]:
        """As any roster may write them."""
        pairs = ((pool, who) for pool, ids in self.people.items() for who in ids)
        return {own for pool, who in pairs for own in (who, f"{pool}:{who}")}


def traces_of(home: Home, people: People, versions: Sequence[Version]) -> Traces:
    """`versions` are those that were made from their pools."""
    history = {name: versions_of(home, name) for name in people}
    held = {
        (name, who): own
        for name, pools in history.items()
        for who, own in holdings(pools, people[name]).items()
    }
    others = [texts_of_others(pools, people[name]) for name, pools in history.items()]
    there, values = [pool.info for pools in history.values() for pool in pools], set[str]()
    # After an archive or an earlier withdrawal, a version can be all that is left of a pool's rows.
    for version in {
        (v.held("roster"), v.manifest.assets.get("lives")): v for v in versions
    }.values():
        if any(own.name in people and own not in there for own in version.whole_draw.pools):
            values |= _take_in(version, people, held)
            others.append(_texts_of_other_agents(version, ids_in(version, people)))
    values = values.union(*(own.texts | own.levels for own in held.values()))
    named = {fold(word) for version in versions for word in _public_words(version)}
    public = {value for value in values if fold(value) in named}
    said = (text for own in held.values() for text in own.texts | own.said | own.written - public)
    words = Words(frozenset(phrase for text in said for phrase in phrases_in(text)))
    for texts in chain(*others) if values or words.phrases else ():
        shared = texts.filter(pc.is_in(texts, pa.array(values, pa.string())))
        values, words = values - {*shared.to_pylist()}, words.unsaid_in([texts])
    return Traces(people, held, frozenset(values), frozenset(public), words)


def ids_in(version: Version, people: People) -> dict[str, tuple[str, str]]:
    """Each pool and id, by what the version's roster would call it."""
    draw = version.whole_draw
    pairs = ((pool, who) for pool in draw.drawn_from for who in people.get(pool, ()))
    return {draw.id_in(*pair): pair for pair in pairs}


def _worded(version: Version) -> Iterator[tuple[str, pa.Array]]:
    for name in (name for name in version.roster.fields if name != SOURCE):
        values = version.roster.field(name)
        if pa.types.is_dictionary(values.type) or values.type == pa.string():
            yield name, values


def _take_in(version: Version, people: People, held: dict[tuple[str, str], Holding]) -> set[str]:
    """Adds their agents' personas and memories. Gives the free text that may be anyone's."""
    ids, draw, ownerless = ids_in(version, people), version.whole_draw, set[str]()
    persons = version.roster.column(ID)
    theirs = pc.is_in(persons, pa.array(list(ids), pa.string()))
    owners, size = persons.filter(theirs).to_pylist(), min(pool.rows for pool in draw.pools)
    for who in owners:
        held.setdefault(ids[who], Holding()).memories.update(version.lives.streams.get(who, ()))
    for _, values in _worded(version):
        levels = values.dictionary.to_pylist() if pa.types.is_dictionary(values.type) else []
        ownerless.update(levels if is_free_text(len(levels), size) else ())
        for who, value in zip(owners, values.filter(theirs).to_pylist(), strict=True):
            held[ids[who]].add(value, len(levels), size)
    return {level for level in ownerless if not is_erased(level)}


def _texts_of_other_agents(version: Version, ids: Collection[str]) -> Iterator[pa.Array]:
    table, theirs = version.roster.table, pa.array(list(ids), pa.string())
    others = pc.invert(pc.is_in(column(table, ID), theirs))
    for name, values in _worded(version):
        # A donor's value is the donor's, who may be one of them.
        given = (
            column(table, flag).fill_null(False)
            if (flag := flag_of(name)) in table.column_names
            else False
        )
        yield decoded(pc.unique(values.filter(pc.and_not(others, given)))).drop_null()
    streams = (own for who, own in version.lives.streams.items() if who not in ids)
    yield pa.array([memory.text for own in streams for memory in own], pa.string())


def _public_words(version: Version) -> Iterator[str]:
    def within(value: Any) -> Iterator[str]:
        if isinstance(value, dict | list):
            for own in [*value, *value.values()] if isinstance(value, dict) else value:
                yield from within(own)
        elif value is not None:
            yield (text := str(value))
            if "persona" in text:  # In an expression, a level of one word needs no quotes.
                yield from (own for _, own in re.findall(r"""(['"])(.*?)\1""", text))
                yield from re.findall(r"\w+", text)

    yield from within(version.spec.model_dump(mode="json"))
    if (draw := version.whole_draw).targets:
        yield from (row.level for row in draw.fit.rows)
