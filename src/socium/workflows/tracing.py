"""From a stored decision back to the prompts and raw replies behind it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from typing import Any

import pyarrow as pa

from socium.engine.behavior import SOURCES, Situation, Trace
from socium.engine.items import Item, column_names
from socium.errors import SociumError, suggest
from socium.home.folder import Home
from socium.llm.answers import Records
from socium.llm.requests import STATUSES, Status
from socium.population.privacy import check_open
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
    round: int
    item: str
    action: dict[str, Any]
    source: str
    status: Status
    chances: dict[str, float] | None
    unblended: dict[str, float] | None
    """The model's own chances, if they were blended with a prior."""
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
    check_open(version.min_cell, "an agent's prompts and replies")
    check_stored(node.ref, version, agent, step, replicate)
    if not version.llm:
        raise SociumError(f"{node.ref} asks no model, so there is no prompt or reply to trace.")
    items = {asked.name: asked for asked in version.run.simulation.scenario_at(step).items()}
    if item is not None and item not in items:
        raise SociumError(f"Agents are asked nothing named {item!r}. {suggest(item, items)}")
    wanted = {name: own for name, own in items.items() if item in (None, name)}
    decisions = decisions_of(version, (replicate, step, agent), wanted, most)
    if not decisions:
        raise SociumError(
            f"No model was asked about agent {agent} at step {step}: it had nothing to decide, or "
            "another behaviour decided. The table `decisions` lists those who were asked."
        )
    return Traced(ref=node.ref, replicate=replicate, step=step, agent_id=agent, decisions=decisions)


def decisions_of(
    version: Version, place: tuple[int, int, int], items: Mapping[str, Item], most: int | None
) -> list[Decision]:
    """On some items. `place` is a replicate, a step and an agent."""
    if not (traced := version.panel.traced(*place)):
        return []
    decisions, rounds = [], version.panel.rounds(*place)
    with closing(version.records()) as records:
        for number, traces in traced.items():
            for name, own in traces.items():
                if name in items and len(own.ids):
                    used = [own.situations[n] for n in (own.of_agent[0], own.fallback[0]) if n >= 0]
                    heard = [exchange for _, exchange in exchanges(version, records, used)]
                    decisions.append(
                        _decision(number, items[name], rounds[number], own, used[-1], heard, most)
                    )
    return decisions


def check_replicate(ref: str, version: Version, replicate: int) -> None:
    if not 0 <= replicate < version.spec.run.replicates:
        raise SociumError(f"{ref} has replicates 0 to {version.spec.run.replicates - 1}.")


def check_step(ref: str, version: Version, step: int, replicate: int) -> None:
    if not 0 <= step < (stored := version.panel.stored_steps(replicate)):
        have = f"steps 0 to {stored - 1}" if stored else "no step"
        raise SociumError(f"Step {step} is not stored: {ref} has {have} so far.")


def check_stored(ref: str, version: Version, agent: int, step: int, replicate: int) -> None:
    check_replicate(ref, version, replicate)
    check_step(ref, version, step, replicate)
    if not len(version.panel.rows(replicate, step, agent)):
        ids = version.panel.state(replicate, step).ids
        known = f" Ids run from {ids.min()} to {ids.max()}." if len(ids) else ""
        raise SociumError(f"There is no agent {agent} at step {step}.{known}")


def _decision(
    number: int,
    item: Item,
    row: pa.Table,
    own: Trace,
    situation: Situation,
    heard: list[Exchange],
    most: int | None,
) -> Decision:
    columns = column_names(item)
    # An agent may have been offered only the first few.
    options, chances = getattr(item, "options", ()), situation.chances
    return Decision(
        round=number,
        item=item.name,
        action=row.select(columns).to_pylist()[0],
        source=SOURCES[own.source[0]],
        status=STATUSES[own.status[0]],
        chances=dict(zip(options, chances, strict=False)) if chances else None,
        unblended=dict(zip(options, said, strict=True)) if (said := situation.unblended) else None,
        order_gap=situation.order_gap,
        trimmed=situation.trimmed,
        exchanges=heard[:most],
        exchanges_left_out=len(heard) - len(heard[:most]),
    )


def exchanges(
    version: Version, records: Records, situations: Sequence[Situation]
) -> Iterator[tuple[int, Exchange]]:
    """Every try behind some situations, each with its situation's position."""
    assert version.llm
    embedding = version.llm.embedding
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
