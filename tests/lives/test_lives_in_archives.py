"""Archives of studies whose agents have life stories, or whose pool is restricted."""

import csv
import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

from socium.errors import SociumError, Withheld
from socium.home.folder import Home
from socium.population.restricting import restrict_pool
from socium.study_state.tree import Tree
from socium.tables.parquet import from_parquet
from socium.workflows.archives.packing import pack
from socium.workflows.archives.unpacking import unpack
from socium.workflows.audit import verify
from socium.workflows.results import results
from socium.workflows.tracing import trace

from support.lives import PETS, remembering
from support.restricted import CELL, import_members, of_members, secrets_in
from support.studies import run_branch, run_new

INTERVIEW = {"kind": "interview", "script": [{"text": "Any pets?", "follow_ups": 0}]}


@pytest.fixture
def other(tmp_path):
    return Home(tmp_path / "other")


def decoded(archive):
    """All that it holds as text, with its tables and arrays opened."""

    def opened(data):
        if data.startswith(b"PAR1"):
            table = from_parquet(data)
            coded = (own.chunk(0) for own in table.columns if own.num_chunks)
            levels = [own.dictionary.to_pylist() for own in coded if hasattr(own, "dictionary")]
            return str([table.to_pydict(), levels, table.schema.metadata])
        if data.startswith(b"PK"):
            return str([own.tobytes() for own in np.load(io.BytesIO(data)).values()])
        return data.decode()

    with zipfile.ZipFile(archive.path) as file:
        return "\n".join(opened(file.read(name)) for name in file.namelist())


def pets_in(text):
    return [pet for pet in PETS if pet in text]


def test_life_stories_travel_in_a_full_archive_and_never_in_a_public_one(
    home, other, tmp_path, interviewed, server
):
    server.says = lambda prompt, seed: f"My {pets[0]}." if (pets := pets_in(prompt)) else None
    version = run_new(home, remembering() | {"scenario": INTERVIEW})
    assert pets_in(str(version.panel.rows(0, 0).to_pydict())) == PETS

    full = pack(home, "study")
    assert pets_in(decoded(full)) == PETS and "their interviews" in full.notes[0]
    unpack(other, full.path, "person")
    audit = verify(other, "study")
    assert (audit.integrity.status, audit.replay.status) == ("passed", "passed")
    assert Tree(other).open("study")[1].lives == version.lives
    assert trace(other, "study", 0, 0) == trace(home, "study", 0, 0)

    public = pack(home, "study", public=True)
    assert not pets_in(decoded(public)) and "farm number" not in decoded(public)
    assert any("transcripts" in line for line in public.left_out)
    unpack(third := Home(tmp_path / "third"), public.path, "person")
    assert verify(third, "study").passed
    with pytest.raises(Withheld):
        trace(third, "study", 0, 0)


def test_the_archive_of_a_restricted_pool_has_only_figures(home, other, write, server):
    import_members(home, write)
    run_new(home, of_members(behavior={"persona": ["job", "story"], "life_story": {}}))
    run_branch(home, "study@v1", 0, broadcast="A fair is cheap.")
    assert len(secrets_in(decoded(pack(home, "study")))) == 4
    restrict_pool(home, "members", CELL)
    archive = pack(home, "study")
    assert not secrets_in(decoded(archive)) and Path(archive.path).name == "study-aggregates.zip"
    assert "cannot be unpacked, verified or replayed" in archive.notes[0]
    with zipfile.ZipFile(archive.path) as file:
        assert {Path(name).suffix for name in file.namelist()} == {".json", ".yaml", ".csv", ".txt"}
        [first, *_] = json.loads(file.read("v1/results.json"))["points"]
        assert first == results(home, "study@v1").points[0].model_dump()
        assert json.loads(file.read("v2/effects.json"))["a"] == "study@v1"
        groups = list(csv.DictReader(file.read("v1/groups.csv").decode("utf-8-sig").splitlines()))
    assert {row["level"] for row in groups if row["field"] == "job"} == {"Farmer", "Teacher"}
    with pytest.raises(SociumError, match="holds only specs and figures for groups"):
        unpack(other, archive.path, "person")
