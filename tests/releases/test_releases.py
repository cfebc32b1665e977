"""What people stored, and what they wrote against, must work in every later release."""

import json
import shutil
from pathlib import Path

import pytest

from socium.home.folder import FORMAT, Home
from socium.llm.models import add_model
from socium.study_state import runs
from socium.study_state.tree import Tree
from socium.workflows.archives.unpacking import unpack
from socium.workflows.audit import verify

from releases.fixture import reading
from releases.surface import SNAPSHOT, surface
from support.studies import run_branch, whole_panel
from support.vllm import MODEL


def assert_holds(found, expected, path=""):
    """A later release may add keys."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_holds(found[key], value, f"{path}.{key}")
    elif isinstance(expected, list):
        for index, pair in enumerate(zip(found, expected, strict=True)):
            assert_holds(*pair, f"{path}.{index}")
    else:
        assert found == (pytest.approx(expected) if isinstance(expected, float) else expected), path


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_a_home_of_each_format_opens_whole_and_can_be_built_on(number, tmp_path, server):
    shutil.unpack_archive(Path(__file__).with_name(f"format-{number}.zip"), tmp_path / "old")
    home = Home(tmp_path / "old" / "home")
    add_model(home, "fake", backend="vllm", model=MODEL, url=server.url)
    assert_holds(reading(home), json.loads((tmp_path / "old" / "expected.json").read_text()))
    found = verify(home, None)
    assert found.integrity.status == found.metrics.status == "passed"
    assert runs.run(home, "sugar").state == "done"
    control = whole_panel(Tree(home).open("poll@control")[1])
    assert whole_panel(run_branch(home, "poll@control", 0)) == control and server.prompts == []
    for name in ("poll", "poll-public"):
        unpack(other := Home(tmp_path / name), home.path / "exports" / f"{name}.zip", "person")
        assert whole_panel(Tree(other).open("poll@control")[1]) == control


def test_the_public_surface_has_lost_nothing_and_gained_nothing_unrecorded():
    now, recorded = set(surface()), set(SNAPSHOT.read_text("utf-8").splitlines())
    assert recorded - now == set(), "This breaks programs written against a release."
    assert now - recorded == set(), "If that is meant, run tests/releases/surface.py."
