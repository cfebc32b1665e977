"""Fixing a version's agents, signals, files and model, so it never reads their sources again."""

import hashlib
from contextlib import suppress
from pathlib import PurePath
from typing import Any

from socium.behaviors.kinds import singles
from socium.behaviors.learned import LearnedSpec
from socium.behaviors.llm import LlmSpec
from socium.engine.scenario import Scenario
from socium.errors import SociumError, listed
from socium.home.folder import Home
from socium.llm.models import ModelPin, pin
from socium.population.drawing import draw
from socium.population.pools import Pools
from socium.population.sources import open_sources
from socium.population.tracts.households import source_of
from socium.population.tracts.reading import read_town
from socium.scenarios import scenario_named
from socium.signals import digesting
from socium.signals.digesting import Levels
from socium.study_state import ledger
from socium.study_state.audiences import levels_of
from socium.study_state.backtests import frozen_actuals
from socium.study_state.code import Code
from socium.study_state.entries import FIT
from socium.study_state.erasures import check_settled
from socium.study_state.former_agents import former_agents
from socium.study_state.group_trees import changed_files, frozen_groups
from socium.study_state.life_stories import frozen_lives
from socium.study_state.priors import frozen_prior
from socium.study_state.spec import StudySpec
from socium.study_state.trials import trying
from socium.study_state.versions import Manifest, Version
from socium.tables.edges import read_edges
from socium.tables.parquet import from_parquet, to_parquet


def freeze(
    home: Home,
    origin: str,
    spec: StudySpec,
    parent: Version | None,
    reread: bool = False,
    in_trial: bool = False,
) -> tuple[Manifest, list[str]]:
    """What an edit does not touch stays the parent's. One that touches nothing renews it all.

    `reread` takes today's code and edge list in any case. The notes say how files were read.
    """
    if parent:
        parent.check_has_people()
    old = parent.manifest.assets if parent else {}
    same_files = parent and not (reread or parent.erasure) and spec != parent.spec
    assets, notes = _files(home, spec, old if same_files else {})
    hashes = {name: assets[f"file {name}"] for name in spec.code_files()}
    for name in (new := [name for name, key in hashes.items() if key not in old.values()]):
        Code.read(home, name).require()
    if new and home.is_served and not in_trial:
        trying.require_start(home, spec, list(hashes.values()), parent, reread)
    if file := spec.scenario_file():
        scenario = Code(home, file, home.blobs.get(assets[f"file {file}"])).scenario()
        spec = spec.with_defaults(scenario)
    else:
        scenario = scenario_named(spec.scenario)
    spec = ledger.stamped(home, spec, parent.spec.ledger if parent else [])
    new_files = any(old.get(name) != key for name, key in assets.items())
    kept = parent if parent and (spec != parent.spec or new_files) and not parent.erasure else None
    assets = {name: old[name] for name in ("bundle", "roster", "draw") if name in old} | assets

    if spec.population.groups:
        grouped, noted = frozen_groups(home, spec, spec.population.groups, kept)
        assets, notes = assets | grouped, notes + noted
    elif not kept or spec.population != kept.spec.population:
        roster, report = (former_agents if spec.population.of else draw)(home, spec.population)
        assets["roster"] = home.blobs.put(to_parquet(roster.table))
        assets["draw"] = home.blobs.put(report.model_dump_json().encode())
    levels = levels_of(spec.data, lambda: from_parquet(home.blobs.get(assets["roster"])))
    same_data = kept and spec.data == kept.spec.data and levels == _levels(kept)
    if not kept or not same_data or spec.run.steps != kept.spec.run.steps:
        assets["bundle"] = frozen_signals(home, spec, kept if same_data else None, levels)
    assets |= frozen_actuals(home, spec, kept if same_data else None)
    for single in singles(spec.behavior_spec()):
        if isinstance(single, LlmSpec):
            assets["prompts"] = home.blobs.put(_wording(single, scenario, kept))
        elif parent and "policy" in old and single == parent.single(LearnedSpec):
            assets |= {"policy": old["policy"]} if scenario is parent.scenario else {}
    # A fit stays with all that follow it, so that an edit of the ledger alone alters no asset.
    sources = (*old, *(entry.source or "" for entry in spec.ledger))
    assets |= {name: name.removeprefix(FIT) for name in sources if name.startswith(FIT)}
    key, models = parent.key if parent else None, pins(home, spec)
    manifest = Manifest(origin=origin, parent=key, spec=spec, assets=assets, models=models)
    check_settled(home, (version := Version(home, "", manifest)).pool_names())
    if version.prior_spec:
        assets["prior"] = frozen_prior(version, kept)
    if version.llm and version.llm.life_story:
        assets["lives"] = frozen_lives(version, kept)
    return manifest.model_copy(update={"assets": dict(sorted(assets.items()))}), notes


def frozen_signals(
    home: Home, spec: StudySpec, kept: Version | None, levels: Levels | None = None
) -> str:
    """The hash of a bundle. The steps that `kept` has see what they saw there."""
    if kept and spec.run.steps <= kept.spec.run.steps:
        frozen = kept.bundle
    else:
        frozen = digesting.freeze(
            home, spec.data, spec.run.steps, _levels(kept) if kept else levels
        )
    earlier = kept.bundle.steps if kept else []
    steps = (earlier + frozen.steps[len(earlier) :])[: spec.run.steps]
    return home.blobs.put(frozen.model_copy(update={"steps": steps}).model_dump_json().encode())


def pins(home: Home, spec: StudySpec) -> dict[str, ModelPin]:
    asking = (single for single in singles(spec.behavior_spec()) if isinstance(single, LlmSpec))
    ranks = spec.is_platform  # A branch may switch to ranking by interest.
    aliases = (alias for own in asking for alias in (*own.aliases(), *[own.embedding] * ranks))
    return {alias: pin(home, alias) for alias in aliases}


def stands_for(version: Version, spec: StudySpec) -> bool:
    """Whether it has this spec, with today's models and the same code and edge list."""
    home, assets = version.home, version.manifest.assets
    if spec.files() != version.spec.files():
        return False
    for file in spec.files():
        if hashlib.sha256(_read(home, spec, file)[0]).hexdigest() != assets[f"file {file}"]:
            return False
    spec = spec.with_defaults(version.scenario) if spec.scenario_file() else spec
    spec = ledger.stamped(home, spec, version.spec.ledger)
    return (spec, pins(home, spec)) == (version.spec, version.manifest.models)


def outdated(version: Version) -> list[str]:
    """A note if a version's sources have changed since it froze them. They may also be gone."""
    home, wanted, changed = version.home, version.spec.population, []
    with suppress(SociumError):
        fresh = digesting.freeze(home, version.spec.data, version.spec.run.steps, _levels(version))
        if fresh != version.bundle:
            changed.append("signals")
    with suppress(SociumError):
        if wanted.pools or wanted.targets:
            now = open_sources(home, wanted)
            if [pool.info for pool in now.pools] != version.draw.pools:
                changed.append("pool")
            elif now.targets and now.targets.info != version.draw.targets:
                changed.append("targets")
    with suppress(SociumError):
        if version.prior and Pools(home).open((was := version.prior.account.pool).name).info != was:
            changed.append("prior's pool")
    with suppress(SociumError):
        changed += changed_files(version)
    with suppress(SociumError):
        if wanted.tracts and source_of(read_town(home, wanted.tracts)[0]) != version.draw.targets:
            changed.append("tracts")
    for file in version.spec.files():
        with suppress(SociumError):
            today = hashlib.sha256(_read(home, version.spec, file)[0]).hexdigest()
            changed += [PurePath(file).name] * (today != version.manifest.assets[f"file {file}"])
    if not changed:
        return []
    return [
        f"This version keeps the {listed(changed)} that its parent froze, which have changed "
        "since. To take today's, make an edit that changes nothing, such as the same spec again."
    ]


def _levels(version: Version) -> Levels:
    return levels_of(version.spec.data, lambda: version.roster.table)


def _files(home: Home, spec: StudySpec, known: dict[str, str]) -> tuple[dict[str, str], list[str]]:
    assets, notes = {}, list[str]()
    for file in spec.files():
        if (name := f"file {file}") in known:
            assets[name] = known[name]
        else:
            data, noted = _read(home, spec, file)
            assets[name] = home.blobs.put(data)
            notes += noted
    return assets, notes


def _read(home: Home, spec: StudySpec, file: str) -> tuple[bytes, list[str]]:
    if file != spec.edge_list():
        return Code.read(home, file).source, []
    edges, notes = read_edges(home.locate(file))
    return to_parquet(edges), notes


def _wording(spec: LlmSpec, scenario: type[Scenario[Any]], kept: Version | None) -> bytes:
    words = {"language", "prompts", "sentences", "glossary"}
    before = kept and kept.scenario is scenario and kept.llm and kept.llm.model_dump(include=words)
    same = kept and before == spec.model_dump(include=words)
    wording = spec.wording(scenario)
    if kept and same:  # A phrase that an earlier release lacked is added once it is needed.
        added = wording.prompts if spec.prior or spec.life_story else {}
        wording = kept.wording.model_copy(update={"prompts": added | kept.wording.prompts})
    return wording.model_dump_json().encode()
