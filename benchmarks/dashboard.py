"""How long the dashboard's pages take for a million agents, against a thousand.

Each study has a run and a branch. A load is the request for a page's contents, over HTTP, from the
real command, in a process that has already served another study, over the home as the runs left it.
No study plans its subgroups, so they are worked out when asked for.

`First` is a first visit, with nothing fetched ahead. `Whole` is the same until a part that follows
the page has come too. `Later` is the median of the same page again. The survey's model is a
loopback stub.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import httpx2
import numpy as np
from custom_speed import WRITTEN
from dispatch import MODEL, instant_server

from socium.home.folder import Home
from socium.llm.models import add_model
from socium.population import samples
from socium.runner import running
from socium.study_state import checkpoints, decisions, editing
from socium.study_state.tree import Tree

WARMING, FEW, MANY, STEPS, TARGET = 100, 1000, 1_000_000, 30, 3
VISITS, AGAIN = 5, 3
QUESTION = {"id": "fair", "text": "A made-up question?", "options": ["Yes", "No"]}
STUDIES: dict[str, dict[str, Any]] = {
    "schelling": {
        "spec": {"population": {}, "scenario": {"kind": "schelling"}},
        "branch": {"set": {"threshold": 0.2}},
        "by": "group",
    },
    "sir": {
        "spec": {"population": {}, "scenario": {"kind": "sir", "spreaders": 5}},
        "branch": {"do": "immunise", "to": {"status": "susceptible"}, "share": 0.5},
        "by": "status",
    },
    "boids": {
        "spec": {"population": {}, "scenario": {"kind": "boids"}},
        "branch": {"do": "startle", "share": 0.5},
        "by": "x",
    },
    "custom": {
        "spec": {"population": {}, "scenario": WRITTEN},
        "branch": {"set": {"beta": 0.1}},
        "by": "status",
    },
    "media": {
        "spec": {"population": {}, "scenario": {"kind": "media", "core": {"count": 50}}},
        "branch": {"set": {"ranker": "popular"}},
        "by": "attitude",
    },
    "survey": {
        "spec": {
            "population": {"pool": "ces2016"},
            "scenario": {"kind": "survey", "questions": [QUESTION]},
            "behavior": {"kind": "llm", "model": MODEL, "persona": ["party", "sex"]},
        },
        "branch": {"broadcast": "Made-up news.", "to": {"sex": "Female"}},
        "by": "party",
    },
}


def finish(home: Home, ref: str) -> None:
    decisions.decide(home, checkpoints.request(home, ref), True, "--yes")
    running.run(home, ref)


def pages(home: Home, kind: str, size: int) -> dict[str, str]:
    """Makes and runs the study."""
    study, name = STUDIES[kind], f"{kind}-{size}"
    population = study["spec"]["population"] | {"size": size}
    spec = study["spec"] | {"population": population, "run": {"steps": STEPS}}
    finish(home, editing.create(home, name, spec, "person").ref)
    finish(home, editing.branch(home, name, 2, study["branch"], "person").ref)
    trunk, branch = f"/studies/{name}/v1", f"/studies/{name}/v2"
    alone = {"Crosstab": f"{trunk}/results?by={study['by']}"} if kind == "survey" else {}
    return {
        "Tree": f"/studies/{name}",
        "Diff": f"/studies/{name}/diff?a=v1&b=v2",
        "Checkpoint": f"/checkpoints/{Tree(home).find(name).key}",
        "Parent's run": trunk,
        "Results": f"{trunk}/results",
        "Run": branch,
        "Branch against parent": f"{branch}/results",
        "By subgroup": f"{branch}/results?by={study['by']}",
        **alone,
        "First view": f"{branch}/views",
        "An agent": f"{branch}/agents",
        "Another agent": f"{branch}/agents?agent=77",
        "Another step": f"{branch}/agents?agent={size - 1}&step={STEPS - 1}",
        "The first step": f"{trunk}/agents?agent={size // 2}",
        "Population": f"{branch}/population",
        "Signals": f"{branch}/signals",
        "Design": f"{branch}/design",
    }


def milliseconds(client: httpx2.Client, path: str) -> tuple[float, float]:
    """Until the page comes, and until any gap in it is filled, as the browser does it."""
    started = time.perf_counter()
    page = client.get(path).raise_for_status()
    shown = time.perf_counter()
    if "data-gap" in page.text:
        page = client.get(path + "?&"["?" in path] + "whole=1").raise_for_status()
    assert 'role="status"' not in page.text and "data-gap" not in page.text, page.text  # Refused.
    return 1000 * (shown - started), 1000 * (time.perf_counter() - started)


@contextmanager
def fresh_dashboard(home: Home, warming: dict[str, str]) -> Iterator[httpx2.Client]:
    """What it adds to the cache goes with it, so each finds the home as the runs left it."""
    cache = home.path / "cache"
    before = {*cache.glob("*/*")}
    command = [sys.executable, "-m", "socium", "ui", "--no-browser", "--json", "--home", home.path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            address, _, secret = json.loads(server.stdout.readline())["link"].partition("#enter=")
            headers = {"Authorization": f"Bearer {secret}"}
            client = httpx2.Client(base_url=address, headers=headers, timeout=600, trust_env=False)
            for path in warming.values():
                milliseconds(client, path)
            yield client
        finally:
            server.terminate()
    for path in {*cache.glob("*/*")} - before:
        path.unlink()


def visit(home: Home, sizes: list[dict[str, str]]) -> np.ndarray:
    """By page, size and kind of load. The sizes take turns, since a machine's speed drifts."""
    warming, *timed = sizes
    with fresh_dashboard(home, warming) as client:

        def loads(path: str) -> tuple[float, ...]:
            first = milliseconds(client, path)
            return *first, statistics.median(milliseconds(client, path)[1] for _ in range(AGAIN))

        return np.array([[loads(own[name]) for own in timed] for name in warming])


def measure(home: Home, kind: str, sizes: list[dict[str, str]]) -> None:
    found = np.median([visit(home, sizes) for _ in range(VISITS)], axis=0)
    for name, own in zip(sizes[0], found, strict=True):
        cells = (f"{a:,.0f} | {b:,.0f} | {b / a:.1f}" for a, b in own.T)
        print(f"| {kind} | {name} | {' | '.join(cells)} | {TARGET} |", flush=True)


def main() -> None:
    with instant_server() as url, tempfile.TemporaryDirectory() as folder:
        home = Home(Path(folder))
        add_model(home, MODEL, backend="vllm", model=MODEL, url=url)
        samples.import_sample(home, "ces2016")
        sides = (f"{n}, ms: {FEW:,} | {MANY:,} | Ratio" for n in ("First", "Whole", "Later"))
        print(f"| Study | Page | {' | '.join(sides)} | Target |\n" + "|---" * 12 + "|")
        for kind in STUDIES:
            measure(home, kind, [pages(home, kind, n) for n in (WARMING, FEW, MANY)])


if __name__ == "__main__":
    main()
