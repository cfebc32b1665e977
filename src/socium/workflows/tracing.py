"""From a stored decision back to the prompts and raw replies behind it."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Any

import numpy as np

from socium.engine.behavior import SOURCES, Situation
from socium.engine.items import parts
from socium.errors import SociumError, suggest
from socium.home.folder import Home
from socium.llm.answers import Records
from socium.llm.requests import STATUSES, Status
from socium.schema import Record
from socium.study_state.tree import Tree
from socium.study_state.versions import Version


class Exchange(Record):
    """One try of one request."""

    request: str
    model: str
    prompt: str
    reply: str
    """As the model wrote it. With logprobs, its likeliest first token."""
    chances: list[float] | None
    """With logprobs, of each letter in this prompt's order."""
    coverage: float | None
    status: Status
    problem: str
    final: bool
    """False for a bad reply that was asked for again."""
    tokens_in: int | None
    tokens_out: int | None


class Decision(Record):
    item: str
    action: dict[str, Any]
    source: str
    status: Status
    chances: dict[str, float] | None
    order_gap: float | None
    trimmed: int
    exchanges: list[Exchange]
    exchanges_left_out: int


class Traced(Record):
    ref: str
    replicate: int
    step: int
    agent_id: int
    decisions: list[Decision]


def trace(
    home: Home,
    ref: str,
    agent: int,
    step: int,
    replicate: int = 0,
    item: str | None = None,
    most: int | None = None,
) -> Traced:
    """Works on any stored step, even of a run that has paused. `most` limits each's exchanges."""
    node, version = Tree(home).open(ref)
    if not 0 <= replicate < version.spec.run.replicates:
        raise SociumError(f"{node.ref} has replicates 0 to {version.spec.run.replicates - 1}.")
    if not 0 <= step < (stored := version.panel.next_step(replicate)):
        have = f"steps 0 to {stored - 1}" if stored else "no step"
        raise SociumError(f"Step {step} is not stored: {node.ref} has {have} so far.")
    if not (traces := version.panel.traces(replicate, step)):
        raise SociumError(f"{node.ref} follows a rule, so there is no prompt or reply to trace.")
    if item is not None and item not in traces:
        raise SociumError(f"Agents are asked nothing named {item!r}. {suggest(item, traces)}")
    ids = version.roster.ids
    if not len(found := np.flatnonzero(ids == agent)):
        raise SociumError(f"There is no agent {agent}. Ids run from {ids.min()} to {ids.max()}.")
    place, decisions = int(found[0]), []
    [row] = version.panel.rows(replicate, step).slice(place, 1).to_pylist()
    with closing(version.records()) as records:
        for asked in version.run.simulation.scenario_at(step).items():
            if item not in (None, asked.name):
                continue
            own = traces[asked.name]
            used = [own.situations[n] for n in (own.of_agent[place], own.fallback[place]) if n >= 0]
            heard = [exchange for _, exchange in exchanges(version, records, used)]
            columns = [name for part in parts(asked) for name in part.columns(part.missing(0))]
            options, chances = getattr(asked, "options", ()), used[-1].chances
            decisions.append(
                Decision(
                    item=asked.name,
                    action={name: row[name] for name in columns},
                    source=SOURCES[own.source[place]],
                    status=STATUSES[own.status[place]],
                    chances=dict(zip(options, chances, strict=True)) if chances else None,
                    order_gap=used[-1].order_gap,
                    trimmed=used[-1].trimmed,
                    exchanges=heard[:most],
                    exchanges_left_out=len(heard) - len(heard[:most]),
                )
            )
    return Traced(ref=node.ref, replicate=replicate, step=step, agent_id=agent, decisions=decisions)


def exchanges(
    version: Version, records: Records, situations: Sequence[Situation]
) -> Iterator[tuple[int, Exchange]]:
    """Every try behind some situations, each with its situation's position."""
    embedding = version.spec.behavior["embedding"]
    asked = [
        (index, alias, key)
        for index, situation in enumerate(situations)
        for alias, keys in ((situation.model, situation.requests), (embedding, situation.ratings))
        for key in keys
    ]
    stored = {}
    for alias in {alias for _, alias, _ in asked}:
        keys = [key for _, other, key in asked if other == alias]
        found = records.get(alias, keys), records.bad_tries(alias, keys)
        stored[alias] = (records.identity(alias), records.prompts(alias, keys), *found)
    for index, alias, key in asked:
        identity, prompts, replies, bad = stored[alias]
        if not identity or key not in replies:
            raise SociumError("This run's answers.db is incomplete. Restore it from a backup.")
        final, earlier = replies[key], bad.get(key, [])
        if earlier[-1:] == [final]:  # A failure is logged as a try before it becomes final.
            earlier = earlier[:-1]
        for reply in (*earlier, final):
            yield (
                index,
                Exchange(
                    request=key,
                    model=identity.name,
                    prompt=prompts[key],
                    reply=reply.text,
                    chances=None if reply.coverage is None else reply.value,
                    coverage=reply.coverage,
                    status=reply.status,
                    problem=reply.problem,
                    final=reply is final,
                    tokens_in=reply.tokens_in,
                    tokens_out=reply.tokens_out,
                ),
            )
