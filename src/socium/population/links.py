"""Telling which agents an edge list's names stand for."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from socium.errors import SociumError, listed
from socium.population.fields import ID
from socium.population.roster import Roster
from socium.tables.columns import Codes, column


def linked(roster: Roster, edges: pa.Table) -> tuple[tuple[Codes, Codes], str]:
    """Each link's two agent ids, and how names were matched, in words."""
    ends = [column(edges, end) for end in ("source", "target")]
    names = pc.unique(pa.concat_arrays(ends))
    people = roster.column(ID)
    if people.null_count < len(people):
        ids, how = _by_person(roster, people, names), "the pool's ids"
    else:
        ids, how = _by_number(len(roster), names)
    source, target = (ids[pc.index_in(end, names).to_numpy()] for end in ends)
    alone = len(roster) - len(names)
    said = f"The network has {len(source):,} links between {len(names):,} names, read as {how}."
    return (source, target), said + f" {alone:,} agents have no link." * bool(alone)


def with_node_names(roster: Roster, edges: pa.Table, links: tuple[Codes, Codes]) -> pa.Table:
    """With a pool, the names are its ids already."""
    if roster.column(ID).null_count < len(roster):
        return roster.table
    names = pa.concat_arrays([column(edges, end) for end in ("source", "target")])
    places = pc.index_in(roster.ids, pa.array(np.concatenate(links)))
    return roster.table.append_column("node", names.take(places))


def _by_person(roster: Roster, people: pa.Array, names: pa.Array) -> Codes:
    places = pc.index_in(names, people)
    clones = pc.sum(pc.is_in(people, names)).as_py() - (len(names) - places.null_count)
    if places.null_count or clones:
        absent = listed(names.filter(places.is_null())[:6].to_pylist(), 5)
        cause = f"no agent has the pool id {absent}" if absent else "some are drawn more than once"
        raise SociumError(
            f"The edge list must name people who are each one agent, but {cause}. Use the pool's "
            "ids, and draw everyone once: an unweighted pool, its own size, and no targets."
        )
    return roster.ids.take(np.asarray(places, np.int64))


def _by_number(size: int, names: pa.Array) -> tuple[Codes, str]:
    if len(names) > size:
        raise SociumError(
            f"The edge list names {len(names):,} agents, and population.size is {size:,}. Raise it."
        )
    if pc.all(pc.match_substring_regex(names, r"^(0|[1-9]\d{0,17})$")).as_py():
        if (numbers := names.cast(pa.int64()).to_numpy()).max() < size:
            return numbers, "agent ids"
        names = pa.array(numbers)
    return np.asarray(pc.rank(names), np.int64) - 1, "agents 0, 1, 2 and so on, in sorted order"
