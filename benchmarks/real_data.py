"""What the benchmarks on real data share.

REPLIES names a folder that keeps the models' replies, so that a later run asks only what is new.
"""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from socium.home.folder import Home
from socium.population.importing import import_file
from socium.study_state import checkpoints, decisions, editing, runs
from socium.study_state.tree import Tree
from socium.workflows.validation.validating import Validated, validate

DATA = Path(__file__).parents[2] / "shared" / "data"


@contextmanager
def a_home() -> Iterator[Home]:
    with tempfile.TemporaryDirectory() as folder:
        home = Home(Path(folder))
        if kept := os.environ.get("REPLIES"):
            Path(kept).mkdir(parents=True, exist_ok=True)
            (home.path / "cache").mkdir(exist_ok=True)
            (home.path / "cache" / "answers.db").symlink_to(Path(kept, "answers.db").resolve())
        yield home


def imported(home: Home, name: str, file: str, **options: Any) -> bool:
    """False, with a word on it, if the file is absent."""
    if not (path := DATA / f"{file}.csv.gz").exists():
        print(f"Skipped {name}: there is no {path}.")
    else:
        import_file(home, path, name, codebook=DATA / f"{file}.codebook.json", **options)
    return path.exists()


def finish(home: Home, name: str, spec: dict[str, Any]) -> None:
    if name not in Tree(home).names():
        editing.create(home, name, spec, "person")
    if runs.status(home, name).state != "done":
        decisions.decide(home, checkpoints.request(home, name), True, "--yes")
        runs.run(home, name)


def scored(home: Home, name: str, spec: dict[str, Any]) -> Validated:
    finish(home, name, spec)
    return validate(home, name, {})
