"""Freezing agents' life stories, and saying what they are."""

from socium.errors import listed
from socium.memories.lives import lives_of
from socium.population.fields import ID
from socium.study_state.versions import Version

_FROZEN = {"transcripts", "reflections", "fields"}


def frozen_lives(version: Version, kept: Version | None) -> str:
    """Their hash. That of `kept` stays if the agents do, and what they start with."""
    assert version.llm and version.llm.life_story
    spec, before = version.llm.life_story, kept and kept.llm and kept.llm.life_story
    is_alike = before and before.model_dump(include=_FROZEN) == spec.model_dump(include=_FROZEN)
    if kept and is_alike and kept.manifest.assets["roster"] == version.manifest.assets["roster"]:
        return kept.manifest.assets["lives"]
    return version.home.blobs.put(
        lives_of(version.home, spec, version.roster, version.draw).to_bytes()
    )


def story_in_words(version: Version) -> list[str]:
    if not (spec := version.llm and version.llm.life_story):
        return []
    streams, lines = version.lives.streams, list[str]()
    every = [memory for own in streams.values() for memory in own]
    if every:
        having = sum(who in streams for who in version.roster.column(ID).to_pylist())
        reflections = sum(bool(own.viewpoint) for own in every)
        lines.append(
            f"{having:,} of {len(version.roster):,} agents remember an interview: in all, "
            f"{len(every) - reflections:,} passages and {reflections:,} reflections by a model."
        )
    elif spec.transcripts and not spec.fields and not version.roster.withheld:
        lines.append("No agent has a transcript, so they start with no memories.")
    if made_up := sum(own.by_model and not own.viewpoint for own in every):
        lines.append(f"{made_up:,} of the passages are made up: a model answered as the person.")
    if any(own.day for own in every) and version.bundle.at(0).day:
        lines.append("A dated memory is told only from its day on.")
    if spec.fields:
        lines.append(f"Agents remember their survey answers to {listed(spec.fields)}.")
    if spec.remember and version.spec.run.steps > 1:
        then = f", and reflect every {spec.reflect_every} steps" * bool(spec.reflect_every)
        lines.append(f"They remember all that they see and do{then}, so each has its own prompts.")
    lines.append(
        f"An agent is told all its memories if they fit. If not, it gets up to {spec.most} that "
        f"do, by relevance in {spec.mode} ({spec.relevance:g}), recency ({spec.recency:g}) and "
        f"importance ({spec.importance:g})."
    )
    return lines
