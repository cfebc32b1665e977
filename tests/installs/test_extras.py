"""With the extras, every example runs, and so does a real model."""

import html
import json
from contextlib import closing
from pathlib import Path

import pytest

from socium.home.folder import Home
from socium.llm.models import add_model
from socium.workflows.examples import catalogue

from support.vllm import MODEL, FakeVllm

REAL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
# The example `news` is scored against the first.
EXAMPLES = ["news:reference"] + [
    f"{name}:small" if "small" in own.variants else name for name, own in catalogue().items()
]


@pytest.fixture(scope="session")
def full(installed, python):
    return installed(python, "wheel", extras=True)


@pytest.fixture(scope="session")
def outcomes(full, tmp_path_factory, request):
    """From one process, with the loopback model in place of the one that the examples name."""
    tests = (own for own in request.session.items if "outcomes" in own.fixturenames)
    chosen = {own.callspec.params["name"] for own in tests} | {EXAMPLES[0]}
    names = [name for name in EXAMPLES if name in chosen]
    home = Home(tmp_path_factory.mktemp("examples") / "home")
    with closing(FakeVllm()) as server:
        add_model(home, "embedded", backend="vllm", model=MODEL, url=server.url)
        said = full.python(Path(__file__).with_name("run_examples.py"), home.path, *names)
    return {own["name"]: own for own in map(json.loads, said.splitlines())}


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_runs_branches_and_reports(outcomes, name):
    assert "error" not in (found := outcomes[name]), found["error"]
    assert found["findings"][0] in html.unescape(Path(found["report"]).read_text("utf-8"))


def test_git_installs_the_same_files_and_packages_as_the_wheel(installed, python, full):
    other = installed(python, "git", extras=True)
    assert other.packages() == full.packages() and "torch" in other.packages()
    assert other.files() == full.files()


def test_the_poll_runs_on_a_real_embedded_model(full, home):
    full.socium(home, "model", "add", "embedded", "--backend=embedded", "--model", REAL_MODEL)
    full.socium(home, "study", "new", "poll", "--example", "poll")
    full.socium(home, "study", "edit", "poll", "--set=population.size=6", "--set=run.steps=1")
    status = full.socium(home, "run", "poll", "--yes")
    assert status["state"] == "done" and status["usage"]["calls"] > 0
    assert full.socium(home, "sql", "poll", "SELECT DISTINCT status FROM decisions")["rows"] == [
        ["ok"]
    ]


def test_a_policy_is_trained_a_result_analysed_and_its_table_read_back(full, home):
    full.socium(home, "study", "new", "town", "--example", "schelling")
    full.socium(home, "study", "edit", "town", "--set=population.size=200", "--set=run.steps=3")
    screen = ["--method=morris", "--samples=8", "--replicates=1"]
    varied = ["--vary=threshold=0.2:0.6", "--vary=density=0.6:0.9"]
    assert "threshold" in json.dumps(full.socium(home, "sensitivity", "town", *varied, *screen))
    trained = full.socium(home, "study", "train", "town", "--episodes=2")
    assert len(trained["rewards"]) == 3  # The first is at random.
    assert full.socium(home, "run", "town", "--yes")["state"] == "done"
    for file in ("agents.sav", "agents.dta"):
        full.socium(home, "export", "town", "--table=roster", "--out", file)
        assert full.socium(home, "pool", "import", file, "--name=back")["pool"]["rows"] == 200
