"""Deleting leftovers, studies and the cache. It removes no more than it first showed."""

import json
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from socium.errors import Damaged, SociumError
from socium.home import disk
from socium.home.folder import Home
from socium.home.jobs import Job
from socium.population.pools import Pools
from socium.schema import Record
from socium.study_state import auto, errands, series
from socium.study_state.pilots import account
from socium.study_state.tree import Tree
from socium.study_state.versions import Version

# An edit or an import that is under way has files that no version names yet.
SPARED_SECONDS = 3600


class Heap(Record):
    what: str
    paths: list[Path]
    bytes: int


class Cleanup(Record):
    study: str | None
    versions: list[str]
    """The keys of that study's versions."""
    cache: bool
    pools: bool
    heaps: list[Heap]
    done: bool = False


def survey(
    home: Home, study: str | None = None, cache: bool = False, pools: bool = False
) -> Cleanup:
    """What a clean-up would remove: leftovers, and if asked, a study, the cache and old pools."""
    if study and "@" in study:
        raise SociumError("Versions build on each other, so only a whole study can be removed.")
    tree, store = Tree(home), Pools(home)
    study = study and tree.find(study).study
    kept = {path for name in tree.names() if name != study for path in _paths(home, name)}
    kept |= {errands.folder(home, ref) for ref in errands.every(home) if "@" not in ref}
    own = set(_paths(home, study, leaving=True)) if study else set()
    folders = list(home.path.glob("runs/*"))
    running = {folder for folder in folders if Job(folder).is_running()}
    if running & own - kept or (running and cache):
        raise SociumError("A run is under way that needs those files. Cancel it, or wait for it.")
    unnamed = {*home.blobs.folder.glob("*/*"), *folders} - kept - own - running
    idle = (folder for folder in folders if folder in kept - running)
    drafts = [*home.path.glob("drafts/*"), *home.path.glob("*/.*.draft")]
    found = {
        f"The study {study}, with the results that no copy of it shares": own - kept,
        "Files that no version uses, as from refused edits": filter(_is_old, unnamed),
        "Half-written files from interrupted work": [
            *filter(_is_old, drafts),
            *(draft for folder in idle for draft in folder.glob("replicate-*/draft-*")),
        ],
        "The cache, which saves model calls and replays": home.path.glob("cache/*")
        if cache
        else (),
        "Earlier versions of pools that no study drew from": [
            file
            for name in store.names() * pools
            for file in store.spare_files(name)
            if _is_old(file)
        ],
    }
    heaps = (_heap(what, paths) for what, paths in found.items())
    return Cleanup(
        study=study,
        versions=[node.key for node in tree.nodes(study)] if study else [],
        cache=cache,
        pools=pools,
        heaps=[heap for heap in heaps if heap.paths],
    )


def remove(home: Home, shown: Cleanup) -> Cleanup:
    """Reached only from the command line, once the person has seen `shown`."""
    tree = Tree(home)
    with tree.editing_all(tree.names()):
        now = survey(home, shown.study, shown.cache, shown.pools)
        if now.versions != shown.versions:
            raise SociumError(f"{shown.study} changed meanwhile, so nothing was removed.")
        if shown.study:
            _forget(home, shown.study)
        still = {path for heap in now.heaps for path in heap.paths}
        for path in (path for heap in shown.heaps for path in heap.paths if path in still):
            disk.remove(path)
    return shown.model_copy(update={"done": True})


def _forget(home: Home, study: str) -> None:
    """Its rows go before its files, so a crash leaves leftovers and no broken study."""
    tree = Tree(home)
    others = {key for name in tree.names() if name != study for key in _accounts(home, name)}
    own = json.dumps(sorted(set(_accounts(home, study)) - others))
    if (mode := auto.current(home)) and mode.study == study:
        auto.switch_off(home)
    with home.transaction() as db:
        db.execute("DELETE FROM studies WHERE name = ?", (study,))
        for table in ("versions", "names", "operations", "series"):
            db.execute(f"DELETE FROM {table} WHERE study = ?", (study,))
        keyed = {"checkpoints": "subject", "marks": "key"} | dict.fromkeys(
            ("allowances", "spending", "paces"), "account"
        )
        for table, key in keyed.items():
            db.execute(
                f"DELETE FROM {table} WHERE {key} IN (SELECT value FROM json_each(?))", (own,)
            )


def _accounts(home: Home, study: str) -> Iterator[str]:
    yield from (each.key for each in series.all_of(home, study))
    for node in Tree(home).nodes(study):
        yield from (node.key, account(node.key, pilot=True), errands.account(f"{node.ref}/talk"))


def _paths(home: Home, study: str, leaving: bool = False) -> Iterator[Path]:
    """A damaged manifest that stays stops the clean-up, since it may name anything."""
    yield from map(home.run_folder, _accounts(home, study))
    for node in Tree(home).nodes(study):
        yield home.sights_folder(node.key)
        keys: list[str | None] = [node.key]
        try:
            version = Version(home, node.key)
            keys += [*version.manifest.assets.values(), *version.stand_ins.values()]
        except Damaged:
            if not leaving:
                raise
        yield from (home.blobs.path(key) for key in keys if key)


def _is_old(path: Path) -> bool:
    return time.time() - path.stat().st_mtime > SPARED_SECONDS


def _heap(what: str, paths: Iterable[Path]) -> Heap:
    there = sorted(path for path in paths if path.exists())
    files = (file for path in there for file in (path, *path.rglob("*")) if file.is_file())
    return Heap(what=what, paths=there, bytes=sum(file.stat().st_size for file in files))
