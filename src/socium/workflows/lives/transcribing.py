"""Transcripts for a pool: from files, or from a study in which its agents were interviewed."""

from collections.abc import Iterator
from datetime import date

import numpy as np
import pyarrow as pa

from socium.engine.items import taken
from socium.errors import SociumError, listed
from socium.home.folder import Home
from socium.memories.attaching import Transcripts, attach, attach_files
from socium.memories.transcripts.rows import INTERVIEWER, PARTICIPANT
from socium.memories.transcripts.speech import Speech, Transcript
from socium.population.changes import PoolChanged
from socium.population.fields import ID
from socium.scenarios.interview.interviewer import Move, Sitting
from socium.scenarios.interview.scenario import InDepth
from socium.study_state.tree import Tree
from socium.study_state.versions import Version

_ROWS = pa.schema(
    {"agent_id": pa.int64(), "topic": pa.string(), "follow_up": pa.int32()}
    | dict.fromkeys(("question", "answer", "note"), pa.string())
)


def attach_transcripts(home: Home, name: str, given: Transcripts) -> PoolChanged:
    if not given.study:
        return attach_files(home, name, given)
    node, version = Tree(home).open(given.study)
    version.check_whole()
    if not is_interview(version):
        raise SociumError(f"{node.ref} is no interview. Its scenario must be of kind interview.")
    if not version.finished():
        raise SociumError(f"{node.ref} has not finished. Run it first.")
    if name not in version.draw.drawn_from:
        raise SociumError(
            f"Transcripts go to the pool that the agents came from, and {node.ref} drew from "
            f"{listed(version.draw.drawn_from) or 'none'}."
        )
    lead, roster = version.draw.id_in(name, ""), version.roster
    found, sittings = dict[str, Transcript](), _sittings(version, 0, 0)
    people = roster.column(ID).take(roster.places(np.array(list(sittings)))).to_pylist()
    for who, sitting in zip(people, sittings.values(), strict=True):
        if who and who.startswith(lead) and (said := speeches(sitting, version.bundle.at(0).day)):
            found.setdefault(who, Transcript(node.study, said, who.removeprefix(lead)))
    if not found:
        raise SociumError(f"No agent from {name} gave an answer in {node.ref}. See its failures.")
    notes = ["These transcripts are made up: a model answered as each person."]
    if len(found) < len(sittings) * version.spec.run.replicates * version.spec.run.steps:
        notes.append(
            "Each person has one interview, from replicate 0 and step 0, if they gave any answer."
        )
    return attach(home, name, list(found.values()), given, notes)


def is_interview(version: Version) -> bool:
    return version.spec.scenario.get("kind") == "interview"


def speeches(sitting: Sitting, day: date | None) -> list[Speech]:
    return [
        speech
        for _, question, answer in sitting.exchanges()
        for speech in (Speech(INTERVIEWER, question), Speech(PARTICIPANT, answer, day))
    ]


def exchanges_table(version: Version, replicate: int, step: int) -> pa.Table:
    def rows() -> Iterator[dict[str, object]]:
        for agent, sitting in _sittings(version, replicate, step).items():
            for move, question, answer in sitting.exchanges():
                note = sitting.done.get(Move(move.topic, move.turn, "note"))
                row = agent, move.topic.id, move.turn, question, answer, note
                yield dict(zip(_ROWS.names, row, strict=True))

    return pa.Table.from_pylist(list(rows()), _ROWS)


def _sittings(version: Version, replicate: int, step: int) -> dict[int, Sitting]:
    scenario, rows = version.run.simulation.scenario_at(step), version.panel.rows(replicate, step)
    assert isinstance(scenario, InDepth)
    sittings = scenario.sittings(taken(scenario.items(), rows))
    return dict(zip(rows["agent_id"].to_pylist(), sittings, strict=True))
