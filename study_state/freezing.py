"""Fixing a version's agents, signals and model, so that it never reads their sources again."""

from contextlib import suppress

from socium.behaviors.llm import LlmSpec
from socium.errors import SociumError, listed
from socium.home.folder import Home
from socium.llm.models import ModelPin, pin
from socium.population.drawing import draw
from socium.population.pools import Pools
from socium.population.targets import read_targets
from socium.signals import bundle
from socium.study_state.spec import StudySpec
from socium.study_state.versions import Manifest, Version
from socium.tables.columns import to_parquet


def freeze(home: Home, origin: str, spec: StudySpec, parent: Version | None) -> Manifest:
    """What an edit does not touch stays the parent's. One that touches nothing renews it all."""
    behavior, models = spec.behavior_spec(), pins(home, spec)
    kept = parent if parent and spec != parent.spec else None
    assets = dict(parent.manifest.assets) if parent else {}

    same_data = kept and spec.data == kept.spec.data
    if not kept or not same_data or spec.run.steps != kept.spec.run.steps:
        frozen = bundle.freeze(home, spec.data, spec.run.steps)
        if kept and same_data:  # A longer run must not change what its earlier steps saw.
            steps = kept.bundle.steps[: spec.run.steps] + frozen.steps[kept.spec.run.steps :]
            frozen = frozen.model_copy(update={"steps": steps})
        assets["bundle"] = home.blobs.put(frozen.model_dump_json().encode())
    if not kept or spec.population != kept.spec.population:
        roster, report = draw(home, spec.population)
        assets["roster"] = home.blobs.put(to_parquet(roster.table))
        assets["draw"] = home.blobs.put(report.model_dump_json().encode())
    assets.pop("prompts", None)
    if isinstance(behavior, LlmSpec):
        words = ("language", "prompts", "glossary")
        same = kept and all(spec.behavior[key] == kept.spec.behavior.get(key) for key in words)
        wording = kept.wording if kept and same else behavior.wording()
        assets["prompts"] = home.blobs.put(wording.model_dump_json().encode())
    key = parent.key if parent else None
    return Manifest(origin=origin, parent=key, spec=spec, assets=assets, models=models)


def pins(home: Home, spec: StudySpec) -> dict[str, ModelPin]:
    behavior = spec.behavior_spec()
    aliases = behavior.aliases() if isinstance(behavior, LlmSpec) else []
    return {alias: pin(home, alias) for alias in aliases}


def outdated(version: Version) -> list[str]:
    """A note if a version's sources have changed since it froze them. They may also be gone."""
    home, wanted, changed = version.home, version.spec.population, []
    with suppress(SociumError):
        if (
            bundle.freeze(home, version.spec.data, version.spec.run.steps).steps
            != version.bundle.steps
        ):
            changed.append("signals")
    with suppress(SociumError):
        if wanted.pool and (pool := Pools(home).open(wanted.pool)).info != version.draw.pool:
            changed.append("pool")
        elif wanted.targets:
            targets = read_targets(home, wanted.targets, pool.fields, wanted.rescale)
            changed += ["targets"] * (targets.info != version.draw.targets)
    if not changed:
        return []
    return [
        f"This version keeps the {listed(changed)} that its parent froze, which have changed "
        "since. To take today's, make an edit that changes nothing, such as the same spec again."
    ]
