"""A population that is another version's agents, as they stood after one of its steps."""

from typing import Any

import numpy as np
import pyarrow as pa

from socium.engine.state import ALIVE
from socium.errors import SociumError, listed
from socium.home.folder import Home
from socium.population.fit import Fit
from socium.population.roster import DrawReport, Roster
from socium.population.spec import PopulationSpec
from socium.schema import parse
from socium.stats import keyed
from socium.stats.raking import effective_size
from socium.study_state.tree import Tree
from socium.study_state.versions import Version

FORMER_ID = "former_id"


def pinned(home: Home, data: Any) -> Any:
    """A spec with the version, step and size that such a population leaves open."""
    given = data.get("population") if isinstance(data, dict) else None
    if not (isinstance(given, dict) and given.get("of")):
        return data
    given = {key: value for key, value in given.items() if value is not None}
    if {"size", "step"} <= given.keys() and "@" in str(given["of"]):
        return data
    spec = parse(PopulationSpec, {"size": 1} | given, "population")
    node, version = Tree(home).open(str(spec.of))
    step = version.spec.run.steps - 1 if spec.step is None else spec.step
    size = len(_living(node.ref, version, spec.replicate or 0, step))
    return data | {"population": {"size": size} | given | {"of": node.ref, "step": step}}


def former_agents(home: Home, spec: PopulationSpec) -> tuple[Roster, DrawReport]:
    """The other version is only read."""
    node, version = Tree(home).open(str(spec.of))
    replicate, step = spec.replicate or 0, spec.step or 0
    rows = living = _living(node.ref, version, replicate, step)
    if spec.size > len(rows):
        raise SociumError(
            f"population.size is {spec.size:,}, and {node.ref} has {len(rows):,} agents after step "
            f"{step}. Lower it, or leave it out for all of them."
        )
    luck = keyed.uniform([spec.seed, "former agents"], rows["agent_id"].to_numpy())
    rows = rows.take(luck.argsort()[: spec.size]).sort_by("agent_id")
    ids = rows["agent_id"].to_numpy()
    table = version.roster.table.take(version.roster.places(ids))
    table = table.drop_columns([FORMER_ID] * (FORMER_ID in table.column_names))
    table = table.set_column(0, "agent_id", pa.array(np.arange(len(ids))))
    added = list[str]()
    for name in (name for name in rows.column_names if name not in ("agent_id", "source", ALIVE)):
        field = name
        while field in table.column_names:
            field = f"simulated_{field}"
        table, added = table.append_column(field, rows[name]), [*added, field]
    roster = Roster(table.append_column(FORMER_ID, pa.array(ids)).combine_chunks())
    some = f"a random {len(ids):,} of " * (len(ids) < len(living))
    note = (
        f"These are {some}the agents of {node.ref} after step {step} of replicate {replicate}. "
        f"Their {listed(added)} came out of that simulation, and they remember nothing else of it."
        + " They affected each other there, which intervals here leave out."
        * version.scenario.interacting
    )
    return roster, _report(version, roster, np.array_equal(ids, version.roster.ids), note)


def _living(ref: str, version: Version, replicate: int, step: int) -> pa.Table:
    version.check_whole()
    if replicate >= (count := version.spec.run.replicates):
        raise SociumError(f"population.replicate: {ref} has replicates 0 to {count - 1}.")
    stored = version.panel.next_step(replicate)
    parent = version.branched_from
    if step >= stored or (parent and not parent.finished()):
        have = f"steps 0 to {stored - 1}" if stored > version.panel.fork else "none of its own"
        raise SociumError(
            f"{ref} has not stored step {step}: it has {have}. Run it, or name another."
        )
    rows = version.panel.rows(replicate, step)
    if not len(rows := rows.filter(rows[ALIVE]) if ALIVE in rows.column_names else rows):
        raise SociumError(f"No agent of {ref} is alive after step {step}. Name an earlier one.")
    return rows


def _report(version: Version, roster: Roster, are_all: bool, note: str) -> DrawReport:
    """Margins that were met by the founders need not be met by others."""
    own: dict[str, Any] = {"notes": [*version.whole_draw.notes, note]}
    if not are_all:
        copies = np.unique(roster.people, return_inverse=True)[1]
        counts = np.bincount(copies)
        own |= {"size": len(roster), "fit": Fit(), "filled": [], "source_people": len(counts)}
        own |= {"reused_people": int((counts > 1).sum()), "most_copies": int(counts.max())}
        own["synthetic"] = int(roster.synthetic.sum())
        own["effective_size"] = effective_size(np.bincount(copies, roster.weights).astype(float))
    return version.whole_draw.model_copy(update=own)
