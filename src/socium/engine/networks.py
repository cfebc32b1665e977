"""Sparse networks, made from keyed draws in time that is linear in their links."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, SerializerFunctionWrapHandler, model_serializer, model_validator

from socium.engine.draws import Draws
from socium.errors import SociumError, Withheld, listed, suggest
from socium.population.roster import Roster
from socium.schema import Section
from socium.tables.columns import Codes, encode, places_in

Links = tuple[Codes, Codes]
"""For each link, the agent that it leads from and the one that it leads to."""

MOST_LINKS = 200_000_000
_BLOCK = 2**16  # Links at a time, whose temporary arrays stay in the processor's cache.
_KEYS = {
    "small_world": ("degree", "rewire"),
    "scale_free": ("degree",),
    "random": ("degree",),
    "followers": ("degree",),
    "homophilous": ("degree", "by", "homophily"),
    "edges": ("file", "directed"),
}


class NetworkSpec(Section):
    kind: Literal["small_world", "scale_free", "random", "homophilous", "followers", "edges"] = (
        Field("small_world", description="How links are made. edges reads them from a file.")
    )
    degree: int = Field(6, ge=2, le=1000, multiple_of=2, description="Mean links per agent.")
    rewire: float = Field(0.1, ge=0, le=1, description="small_world: 0 is a ring.")
    by: str | None = Field(None, description="homophilous: the persona field that attracts.")
    homophily: float = Field(
        0.8, ge=0, le=1, description="homophilous: the chance that a link is sought within a group."
    )
    file: str | None = Field(None, description="edges: a table with the columns source and target.")
    directed: bool = Field(False, description="edges: whether only the target hears the source.")

    @model_validator(mode="after")
    def _own_keys_only(self) -> Self:
        own = _KEYS[self.kind]
        if strays := sorted(self.model_fields_set - {"kind", *own}):
            raise ValueError(f"a network of kind {self.kind} takes no {listed(strays)}.")
        if lacking := [key for key in own if getattr(self, key) is None]:
            raise ValueError(f"a network of kind {self.kind} needs the key {lacking[0]}.")
        return self

    @model_serializer(mode="wrap")
    def _own_keys(self, dump: SerializerFunctionWrapHandler) -> Any:
        return {key: v for key, v in dump(self).items() if key in ("kind", *_KEYS[self.kind])}


class Network:
    """Who hears whom among the founders, by id. Newcomers have no links.

    They are made when first wanted, since most measures and subgroups need none.
    """

    def __init__(self, size: int, make: Callable[[], Links], directed: bool = False) -> None:
        self._make, self._directed = make, directed
        self._everyone = np.arange(size)
        self._hearers: tuple[bytes, dict[int, Codes]] | None = None

    @cached_property
    def _matrix(self) -> Any:
        from scipy.sparse import coo_array

        links, size = self._make(), len(self._everyone)
        apart = links[0] != links[1]
        speaker, hearer = (ids[apart].astype(np.int32) for ids in links)
        if not self._directed:
            speaker, hearer = np.append(speaker, hearer), np.append(hearer, speaker)
        # Adding truth values merges the links that are listed twice.
        ones = np.ones(len(speaker), bool)
        return coo_array((ones, (hearer, speaker)), (size, size)).tocsr().astype(np.float64)

    @cached_property
    def links(self) -> Links:
        """An undirected link is there in both directions."""
        hearer = np.repeat(self._everyone, np.diff(self._matrix.indptr))
        return self._matrix.indices.astype(np.int64), hearer

    @cached_property
    def audiences(self) -> Codes:
        """How many hear each."""
        return np.asarray(self._matrix.sum(axis=0), np.int64)

    def speakers(self, hearer: int) -> Codes:
        starts = self._matrix.indptr
        return np.asarray(self._matrix.indices[starts[hearer] : starts[hearer + 1]])

    def hearers(self, speakers: Codes) -> dict[int, Codes]:
        """For each of a few. The last answer is kept, since it takes a pass over all links."""
        if not (self._hearers and self._hearers[0] == speakers.tobytes()):
            theirs = self._matrix[:, speakers].tocsc()
            lists = np.split(theirs.indices, theirs.indptr[1:-1])
            self._hearers = speakers.tobytes(), dict(zip(speakers.tolist(), lists, strict=False))
        return self._hearers[1]

    def any_speaker(self, luck: NDArray[np.float64]) -> Codes:
        """For each id, one whom it hears, or -1."""
        starts, counts = self._matrix.indptr[:-1], np.diff(self._matrix.indptr)
        if not self._matrix.nnz:
            return np.full(len(counts), -1)
        picked = self._matrix.indices.take(starts + (luck * counts).astype(np.int64), mode="clip")
        return np.where(counts > 0, picked, -1)

    def pull(
        self, said: NDArray[np.float64], own: NDArray[np.float64], reach: float
    ) -> NDArray[np.float64]:
        """For each id, the mean gap to what it hears within `reach` of its own, itself included."""
        starts, speakers, found = self._matrix.indptr, self._matrix.indices, np.zeros(len(own))
        rows = np.flatnonzero(counts := np.diff(starts))
        cuts = np.searchsorted(starts[rows], np.arange(_BLOCK, starts[-1], _BLOCK))
        for block in (block for block in np.split(rows, cuts) if len(block)):
            first = starts[block]
            gap = said.take(speakers[first[0] : starts[block[-1] + 1]])
            gap -= own[block].repeat(counts[block])
            is_close = np.abs(gap) <= reach
            total = np.add.reduceat(np.where(is_close, gap, 0), first - first[0])
            found[block] = total / (1 + np.add.reduceat(is_close, first - first[0], dtype=np.int32))
        return found

    def among(self, ids: Codes) -> Links:
        """The links whose two ends are both there, as positions in `ids`."""
        if np.array_equal(ids, self._everyone):
            return self.links
        place = places_in(ids, self._everyone)
        speaker, hearer = (place[ends] for ends in self.links)
        both = (speaker >= 0) & (hearer >= 0)
        return speaker[both], hearer[both]

    def totals(self, values: NDArray[Any], ids: Codes) -> NDArray[np.float64]:
        """Summed in the order of ids, so that the order of rows cannot alter a last digit."""
        if np.array_equal(ids, self._everyone):
            return np.asarray(self._matrix @ values)
        size = len(self._everyone)
        by_id, place = np.zeros(size + 1), np.minimum(ids, size)
        by_id[place] = values
        return np.asarray(np.append(self._matrix @ by_id[:size], 0)[place])


def connect(spec: NetworkSpec, roster: Roster, draws: Draws, links: Links | None) -> Network:
    size = len(roster)
    if spec.kind == "edges":
        if links is None:
            raise Withheld("This needs the edge list, which a public archive leaves out.")
        return Network(size, lambda: links, spec.directed)
    is_directed = spec.kind == "followers"
    if (count := size * spec.degree // (1 if is_directed else 2)) > MOST_LINKS:
        raise SociumError(
            f"That network has {count:,} links, and the limit is {MOST_LINKS:,}. Lower its degree."
        )
    if spec.kind == "homophilous":
        _check_field(spec, roster)
    make = _MAKERS[spec.kind]
    return Network(size, lambda: make(spec, roster, draws.among(np.arange(count))), is_directed)


def _small_world(spec: NetworkSpec, roster: Roster, draws: Draws) -> Links:
    """Watts and Strogatz: a ring of near neighbours, with some far ends moved at random."""
    size = len(roster)
    source, reach = np.divmod(draws.ids, spec.degree // 2)
    anyone_else = draws.integers("far end", 1, max(1, size - 1))
    hop = np.where(draws.uniform("rewire") < spec.rewire, anyone_else, reach + 1)
    return source, (source + hop) % size


def _scale_free(spec: NetworkSpec, roster: Roster, draws: Draws) -> Links:
    """Barabási and Albert. Copying a random end of an earlier link picks an agent by its degree."""
    source = draws.ids // (spec.degree // 2)
    end = (draws.uniform("copied end") * 2 * source * (spec.degree // 2)).astype(np.int64)
    # An even end is a link's source. An odd one is its target, itself a copy of an earlier end.
    while len(copies := np.flatnonzero(end & 1)):
        end[copies] = end[end[copies] // 2]
    return source, source[end // 2]


def _followers(spec: NetworkSpec, roster: Roster, draws: Draws) -> Links:
    """Each follows `degree` accounts. Cubing the draw gives follower counts a power of -2.5."""
    by_fame = np.argsort(draws.uniform("fame", np.arange(len(roster))))
    followed = by_fame[(draws.uniform("followed") ** 3 * len(roster)).astype(np.int64)]
    return followed, draws.ids // spec.degree


def _random(spec: NetworkSpec, roster: Roster, draws: Draws) -> Links:
    last = len(roster) - 1
    return draws.integers("near end", 0, last), draws.integers("far end", 0, last)


def _check_field(spec: NetworkSpec, roster: Roster) -> None:
    roster.check_whole()
    if spec.by not in roster.columns:
        known = roster.fields
        raise SociumError(
            f"scenario.network.by takes a persona field, since links are made first, and agents "
            f"have no {spec.by!r}. {suggest(str(spec.by), known) if known else 'Use a pool.'}"
        )


def _homophilous(spec: NetworkSpec, roster: Roster, draws: Draws) -> Links:
    source, anyone = _random(spec, roster, draws)
    codes = encode(roster.field(str(spec.by)))[0]
    group = codes[roster.places(np.arange(len(roster)))] + 1  # The missing are a group too.
    members, sizes = np.argsort(group, kind="stable"), np.bincount(group)
    own = group[source]
    nth = (draws.uniform("like end") * sizes[own]).astype(np.int64)
    alike = members[(np.cumsum(sizes) - sizes)[own] + nth]
    return source, np.where(draws.uniform("homophily") < spec.homophily, alike, anyone)


_MAKERS: dict[str, Callable[[NetworkSpec, Roster, Draws], Links]] = {
    "small_world": _small_world,
    "scale_free": _scale_free,
    "random": _random,
    "followers": _followers,
    "homophilous": _homophilous,
}
