"""The memories that a version's agents start with, frozen with it."""

import json
from dataclasses import dataclass
from typing import Self

import pyarrow as pa

from socium.errors import SociumError, listed
from socium.home.folder import Home
from socium.memories.memory import Streams, from_table, to_table
from socium.memories.spec import LifeStory
from socium.memories.streams import read_streams
from socium.population.fields import ID
from socium.population.pools import Pools
from socium.population.roster import DrawReport, Roster
from socium.tables.parquet import from_parquet, to_parquet

LONGEST_QUESTION = 300


@dataclass(frozen=True)
class Lives:
    streams: Streams
    """By the id that the roster gives a person."""
    questions: dict[str, str]
    """For each field that agents remember answering."""

    @classmethod
    def read(cls, data: bytes) -> Self:
        table = from_parquet(data)
        return cls(from_table(table), json.loads(table.schema.metadata[b"questions"]))

    def to_bytes(self) -> bytes:
        table: pa.Table = to_table(self.streams)
        return to_parquet(table.replace_schema_metadata({"questions": json.dumps(self.questions)}))


def lives_of(home: Home, spec: LifeStory, roster: Roster, draw: DrawReport) -> Lives:
    pools, drawn = Pools(home), {*roster.column(ID).to_pylist()}
    streams: Streams = {}
    described: dict[str, str] = {}
    for name in draw.drawn_from:
        if not pools.has(name):
            raise SociumError(
                f"behavior.life_story is read from the pool {name}, which this home lacks. It has "
                f"{listed(pools.names()) or 'none'}. Import it."
            )
        pool, lead = pools.open(name), draw.id_in(name, "")
        described |= {f.name: f.description[:LONGEST_QUESTION] for f in pool.fields.values()}
        if spec.transcripts or spec.reflections:
            theirs = {who.removeprefix(lead) for who in drawn if who and who.startswith(lead)}
            for who, own in sorted(read_streams(pool, theirs).items()):
                kept = [m for m in own if (spec.reflections if m.viewpoint else spec.transcripts)]
                streams |= {lead + who: kept} if kept else {}
    questions = {
        name: given or described.get(name) or name.replace("_", " ")
        for name, given in spec.fields.items()
    }
    return Lives(streams, questions)
