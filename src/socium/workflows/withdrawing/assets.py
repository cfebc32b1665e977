"""Which versions hold some people, and what stands in for the files that those froze."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from socium.grounding.prior import Prior
from socium.home.folder import Home
from socium.memories.lives import Lives
from socium.population.fields import ID, OWN_COLUMNS
from socium.population.matching import flag_of
from socium.population.roster import DrawReport, Mask
from socium.population.stacking import SOURCE
from socium.study_state.erasures import ERASED
from socium.study_state.former_agents import FORMER_ID
from socium.study_state.versions import Version
from socium.tables.columns import Codes, categorical, column, encode
from socium.tables.parquet import from_parquet, to_parquet
from socium.workflows.withdrawing.traces import Traces, ids_in
from socium.workflows.withdrawing.words import new_labels, without


@dataclass(frozen=True)
class Blanked:
    """A roster without them. Every agent keeps its place and its weight."""

    data: bytes | None
    """None if it held nothing of theirs."""
    size: int
    agents: Codes
    """Those who are these people, or who have a value of theirs as a donor's."""
    ids: dict[str, str]
    labels: dict[str, str]
    """What each of their ids and values has become."""

    def are_theirs(self, agents: pa.ChunkedArray) -> Mask:
        """A newcomer has its founder's persona."""
        return np.isin(agents.to_numpy() % self.size, self.agents)


@dataclass(frozen=True)
class Case:
    """One version that holds something of theirs."""

    version: Version
    roster: Blanked
    assets: dict[str, bytes]
    """By name, those that change."""

    @property
    def spreads(self) -> bool:
        """Whether one agent's words can reach another. No researcher's code is run to learn it."""
        return bool(self.version.spec.code_files()) or self.version.scenario.interacting


def cases_of(home: Home, versions: Sequence[Version], traces: Traces) -> list[Case]:
    labels = new_labels(traces.values - traces.public)

    @cache
    def roster(key: str, ids: tuple[str, ...]) -> Blanked:
        return _blanked(from_parquet(home.blobs.get(key)), ids, traces, labels)

    found = []
    for version in versions:
        blanked = roster(version.held("roster"), tuple(ids_in(version, traces.people)))
        if assets := dict(_stand_ins(version, blanked, traces, labels)):
            found.append(Case(version, blanked, assets))
    return found


def relabelled(values: pa.Array, labels: Mapping[str, str]) -> pa.Array:
    levels = [labels.get(level, level) for level in values.dictionary.to_pylist()]
    return pa.DictionaryArray.from_arrays(values.indices, pa.array(levels, values.type.value_type))


def _blanked(
    table: pa.Table, ids: Sequence[str], traces: Traces, labels: Mapping[str, str]
) -> Blanked:
    people, agents = column(table, ID), table["agent_id"].to_numpy()
    theirs = np.asarray(pc.is_in(people, pa.array(ids, pa.string())))
    # Clones stay one person, as intervals need, under the number of the first.
    pairs = zip(people.filter(theirs).to_pylist(), agents[theirs], strict=True)
    renamed = {who: f"{ERASED} {agent}" for who, agent in reversed([*pairs])}
    columns = {name: column(table, name) for name in table.column_names}
    columns[ID] = swapped(people, renamed)
    told, used, is_changed = theirs.copy(), dict[str, str](), bool(renamed)
    for name in [own for own in columns if own not in (*OWN_COLUMNS, SOURCE, FORMER_ID)]:
        values, gone = columns[name], theirs.copy()
        is_category = pa.types.is_dictionary(values.type)
        if is_category or values.type == pa.string():
            codes, levels = encode(values)
            if flag_of(name) in columns:
                is_sole = np.array([*(level in traces.values for level in levels), False])
                given = is_sole[codes] & np.asarray(columns[flag_of(name)].fill_null(False))
                gone, told = gone | given, told | given
            if FORMER_ID in columns and not is_category:  # Other agents may have repeated them.
                gone |= traces.words.found(values)
            kept = {*np.unique(codes[~gone]).tolist()}
            own = {x: labels[x] for n, x in enumerate(levels) if x in labels and n not in kept}
            used |= own
            if is_category and own:
                values = categorical(codes, [own.get(level, level) for level in levels])
        columns[name] = values.take(pa.array(np.arange(len(table)), mask=gone))
        is_changed |= bool(used) or bool(gone.any())
    data = to_parquet(pa.table(columns)) if is_changed else None
    return Blanked(data, len(table), agents[told], renamed, used)


def swapped(texts: pa.Array, new: Mapping[str, str]) -> pa.Array:
    old, given = (pa.array(list(side), texts.type) for side in (new, new.values()))
    return pc.coalesce(given.take(pc.index_in(texts, old)), texts)


def _stand_ins(
    version: Version, roster: Blanked, traces: Traces, labels: Mapping[str, str]
) -> Iterator[tuple[str, bytes]]:
    if roster.data:
        yield "roster", roster.data
    if roster.labels:
        yield "draw", _draw_without(version.whole_draw, roster.labels).model_dump_json().encode()
    if (lives := version.lives).streams.keys() & roster.ids.keys():
        rest = {who: own for who, own in lives.streams.items() if who not in roster.ids}
        yield "lives", Lives(rest, lives.questions).to_bytes()
    if roster.ids and (file := version.spec.edge_list()):
        edges = from_parquet(version.home.blobs.get(version.held(f"file {file}")))
        ends = {end: swapped(column(edges, end), roster.ids) for end in edges.column_names}
        yield f"file {file}", to_parquet(pa.table(ends))
    had_them = version.prior and version.prior.account.pool.name in traces.pools
    if version.prior and had_them and (prior := _prior_without(version.prior, labels)):
        yield "prior", prior.to_bytes()


def _draw_without(draw: DrawReport, labels: Mapping[str, str]) -> DrawReport:
    rows = [
        row.model_copy(update={"level": labels.get(row.level, row.level)}) for row in draw.fit.rows
    ]
    fit = draw.fit.model_copy(
        update={"rows": rows, "worst_cell": without(draw.fit.worst_cell, labels)}
    )
    return draw.model_copy(
        update={"fit": fit, "notes": [without(own, labels) for own in draw.notes]}
    )


def _prior_without(prior: Prior, labels: Mapping[str, str]) -> Prior | None:
    """Its chances are estimates, and stay. A blend also has counts, which are people's answers."""

    def hidden(levels: list[str]) -> list[str]:
        return [labels.get(level, level) for level in levels]

    matches = [
        own.model_copy(
            update={
                "answers": {option: hidden(levels) for option, levels in own.answers.items()},
                "left_out": hidden(own.left_out),
                "declined": without(own.declined, labels),
            }
        )
        for own in prior.account.matches
    ]
    if matches == prior.account.matches and not any(t.counts.size for t in prior.tables.values()):
        return None
    none = np.zeros((0, 0))
    tables = {name: replace(t, counts=none, foretold=none) for name, t in prior.tables.items()}
    return Prior(prior.account.model_copy(update={"matches": matches}), prior.cells, tables)
