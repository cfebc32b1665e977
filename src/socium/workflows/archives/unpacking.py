"""Taking in an archive, which is trusted in nothing.

It is laid out in a scratch home and checked there. No code is imported, no approval carries over,
and no reply reaches the cache.
"""

import errno
import json
import math
import os
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import closing
from dataclasses import astuple
from pathlib import Path
from zipfile import ZipFile

import msgspec
import pyarrow as pa
from pydantic import TypeAdapter

from socium.behaviors.kinds import priors, singles
from socium.behaviors.llm import LlmSpec
from socium.engine.panel import RECORD
from socium.errors import RESTORE, SociumError, listed
from socium.home import allowances
from socium.home.disk import publish, write_atomic, write_synced
from socium.home.folder import Home
from socium.home.jobs import Job
from socium.home.sealed import sealed
from socium.llm.answers import Entry, Records
from socium.population.fields import ID
from socium.population.privacy import privacy_of
from socium.schema import parse
from socium.study_state import erasures, imported, marks, series
from socium.study_state.imported import Imported
from socium.study_state.operations import numbered
from socium.study_state.pilots import account
from socium.study_state.spec import read_spec
from socium.study_state.tree import Author, Node, Tree, plant
from socium.study_state.versions import Manifest, Version
from socium.tables.formats.zipped import DAMAGED
from socium.workflows.archives import index
from socium.workflows.archives.entries import MOST_JSON, Entries
from socium.workflows.archives.index import Index, Packed, Sha
from socium.workflows.archives.packing import Archive
from socium.workflows.audit import check_files

_MALFORMED = (*DAMAGED, pa.ArrowException)


def unpack(home: Home, file: str | Path, author: Author, name: str | None = None) -> Archive:
    if not (path := home.locate(file)).is_file():
        raise SociumError(f"There is no file {path}.")
    (drafts := home.path / "drafts").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=drafts) as folder:
        scratch = Home(Path(folder))
        try:
            with ZipFile(path) as archive:
                entries = Entries(archive, path.stat().st_size, drafts)
                contents = _index(entries)
                _check_room(home, study := name or contents.study, contents)
                nodes = _lay_out(scratch, entries, contents, study, path.name)
                _check_nobody_withdrew(home, [Version(scratch, node.key) for node in nodes])
        except (SociumError, *_MALFORMED) as error:
            if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
                raise  # The disk's fault, and not the archive's.
            said = (
                str(error)
                .replace(f"{scratch.path}{os.sep}", "")
                .replace(RESTORE, "")
                .strip()[:1000]
            )
            said = said if isinstance(error, SociumError) else f"it is damaged ({said})."
            raise SociumError(f"Nothing was unpacked from {path.name}: {said}") from None
        with Tree(home).editing(study):
            _check_room(home, study, contents)
            _move_in(home, scratch, contents, nodes, author)
    versions = [Version(home, node.key) for node in nodes]
    notes = ["None of its approvals holds here. Whatever has yet to run needs yours."]
    if any(version.spec.code_files() for version in versions):
        notes.append(f"It has code, which is not run until you approve it: socium approve {study}")
    if entries.unread:
        notes.append(
            f"These are no part of it, and were ignored: {listed(sorted(entries.unread))}."
        )
    return Archive(
        path=str(path),
        study=study,
        versions=len(nodes),
        steps=sum(sum(own.steps) for own in contents.versions),
        bytes=path.stat().st_size,
        left_out=contents.left_out,
        notes=notes,
    )


def _index(entries: Entries) -> Index:
    written = json.loads(entries.read(index.INDEX, most=MOST_JSON))
    if isinstance(written, dict) and written.get("format") != index.FORMAT:
        raise SociumError(
            f"it has format {str(written.get('format'))[:20]}, and this Socium reads "
            f"{index.FORMAT}. Upgrade Socium."
        )
    if isinstance(written, dict) and written.get(index.AGGREGATES_ONLY):
        raise SociumError(
            "it is of a restricted pool, and holds only specs and figures for groups. Open it as "
            "a ZIP file to read them."
        )
    contents = parse(Index, written, index.INDEX)
    contents.model_dump_json()  # Half a character can be read from JSON, but never stored.
    spent = (
        u for v in contents.versions for u in [*v.spending.values(), *v.pilot_spending.values()]
    )
    if not all(math.isfinite(n) and abs(n) < 1e15 for usage in spent for n in astuple(usage)):
        raise SociumError("what it says was spent is out of range.")
    return contents


def _check_room(home: Home, study: str, contents: Index) -> None:
    """Two homes' runs of one version can differ, and this home's must stand."""
    query = "SELECT study FROM versions WHERE key IN (SELECT value FROM json_each(?))"
    with home.reading() as db:
        held = db.execute(query, (json.dumps([v.key for v in contents.versions]),)).fetchone()
    if held:
        raise SociumError(f"this home has its versions already, in {held[0]}. Use another --home.")
    if study in Tree(home).names():
        raise SociumError(f"a study named {study!r} exists. Give this one another name.")
    Tree(home).check_free(study)


def _check_nobody_withdrew(home: Home, versions: Sequence[Version]) -> None:
    for version in (own for own in versions if not (own.left_out or own.branched_from)):
        for pool in version.draw.drawn_from:
            privacy, lead = privacy_of(home, pool), version.draw.id_in(pool, "")
            ids = version.roster.column(ID).unique().drop_null() if privacy.withdrawn else []
            own = (who.removeprefix(lead) for who in map(str, ids) if who.startswith(lead))
            if gone := [*filter(privacy.has_withdrawn, own)]:
                raise SociumError(
                    f"it holds {listed(gone)}, who withdrew from {pool}. Unpack it in another "
                    "--home, withdraw them there, and pack it again."
                )


def _lay_out(scratch: Home, entries: Entries, contents: Index, study: str, file: str) -> list[Node]:
    nodes, last = dict[str, Node](), 0
    for packed in contents.versions:
        manifest = _manifest(scratch, entries, packed)
        parent = nodes.get(manifest.parent or "")
        is_root = manifest.parent is None and manifest.fork is None
        if packed.number <= last or packed.key in nodes or not (parent or (is_root and not nodes)):
            raise SociumError(f"its versions form no tree at v{packed.number}.")
        last, nodes[packed.key] = (
            packed.number,
            Node(
                **dict(packed),
                study=study,
                version=f"v{packed.number}",
                parent=parent and parent.version,
                fork=manifest.fork,
            ),
        )
        _lay_out_run(scratch, entries, packed, file)
    known = {node.version for node in nodes.values()}
    refs = [r for s in contents.series for c in s.cells for r in (s.base, c.ref, c.control) if r]
    named = {numbered(contents.current), *(ref.partition("@")[2] for ref in refs)}
    if named - known or not all(s.cells for s in contents.series):
        raise SociumError(f"{index.INDEX} names a version that it lacks.")
    with scratch.transaction() as db:
        plant(db, study, list(nodes.values()), contents.current, "unpack", "person")
    check_files(scratch, list(nodes.values()))
    return list(nodes.values())


def _manifest(scratch: Home, entries: Entries, packed: Packed) -> Manifest:
    data = entries.read(index.blob_entry(packed.key), packed.key, MOST_JSON)
    manifest = parse(Manifest, json.loads(data), f"v{packed.number}")
    TypeAdapter(dict[str, Sha]).validate_python(manifest.assets)
    spec = read_spec(manifest.spec.model_dump(mode="json"))
    needed = {"roster", "draw", "bundle", *(f"file {file}" for file in spec.files())}
    needed |= {"prior"} if priors(spec.behavior_spec()) else set()
    needed |= {"actuals"} if spec.validation and spec.validation.backtest else set()
    asking = (own for own in singles(spec.behavior_spec()) if isinstance(own, LlmSpec))
    needed |= {"lives" for own in asking if own.life_story}
    needed |= {str(entry.source) for entry in spec.ledger if entry.status == "fitted"}
    if lacking := needed - manifest.assets.keys():
        raise SociumError(f"v{packed.number} lacks its {listed(sorted(lacking))}.")
    personal = ["roster", "draw", "prior", "lives", f"file {spec.edge_list()}"]
    for name, key in manifest.assets.items():
        # Code, signals and wording are never left out, so that nothing else can pass for them.
        if packed.held(key) != key and name not in personal:
            raise SociumError(f"v{packed.number} has a stand-in for its {name}.")
        if (held := packed.held(key)) and not scratch.blobs.path(held).exists():
            scratch.blobs.put(entries.read(index.blob_entry(held), held))
    scratch.blobs.put(data)
    return manifest


def _lay_out_run(scratch: Home, entries: Entries, packed: Packed, file: str) -> None:
    mark = Imported(
        archive=file,
        steps=sum(packed.steps),
        replies=bool(packed.answers),
        approvals=packed.approvals,
        stand_ins=packed.stand_ins,
    )
    write_atomic((folder := scratch.run_folder(packed.key)) / imported.FILE, sealed(mark))
    if packed.erasure:
        write_atomic(folder / erasures.FILE, sealed(packed.erasure))
    version = Version(scratch, packed.key)
    panel, run, parent = version.panel, version.spec.run, version.branched_from
    if len(packed.steps) != run.replicates or panel.fork + max(packed.steps) > run.steps:
        raise SociumError(f"v{packed.number} has other steps than its spec.")
    if panel.fork < 0 or (mark.steps and parent and not parent.finished()):
        raise SociumError(f"v{packed.number} lacks the steps before its fork.")
    for replicate, count in enumerate(packed.steps):
        for step in range(panel.fork, panel.fork + count):
            data = entries.read(
                index.step_entry(packed.number, replicate, step, RECORD), None, MOST_JSON
            )
            write_atomic(panel.path(replicate, step, RECORD), data)
            for name, key in panel.record(replicate, step).files.items():
                entry = index.step_entry(packed.number, replicate, step, name)
                data = entries.read(entry, packed.held(key))
                write_synced(panel.path(replicate, step, name), data)
    if packed.answers and version.answers_owner is version:
        lines = entries.lines(index.answers_entry(packed.number), packed.answers.sha256)
        with closing(Records(version.answers_path)) as records:
            for alias, identity in packed.answers.identities.items():
                records.bind(alias, identity)
            records.restore(msgspec.json.decode(line, type=Entry) for line in lines)
            records.sync()
    if mark.steps:
        Job(folder).record("done" if version.finished() else "interrupted")


def _move_in(home: Home, scratch: Home, contents: Index, nodes: Sequence[Node], by: Author) -> None:
    """The study's rows come last, so a crash leaves only what a clean-up removes."""
    study = nodes[0].study
    for blob in scratch.blobs.folder.glob("*/*"):
        home.blobs.put(blob.read_bytes())
    for node in nodes:
        (folder := home.run_folder(node.key)).parent.mkdir(exist_ok=True)
        shutil.rmtree(folder, ignore_errors=True)  # No study has it, so a crash left it.
        publish(scratch.run_folder(node.key), folder)
    with home.transaction() as db:
        plant(db, study, nodes, contents.current, "unpack", by)
        for each in contents.series:
            series.add(db, each.renamed(study))
        for packed in contents.versions:
            marks.add(db, packed.key, "imported")
            if packed.erasure:
                marks.add(db, packed.key, "erased")
            if Version(home, packed.key).finished():
                marks.add(db, packed.key, "finished")
            for pilot, spent in ((False, packed.spending), (True, packed.pilot_spending)):
                for step, usage in spent.items():
                    allowances.record(db, account(packed.key, pilot), step, usage)
