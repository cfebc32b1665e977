"""How the time of log, diff and rollback grows from 10 versions to 1,000, all of which have run."""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import cycle
from pathlib import Path

from rule_runs import finish

from socium.home.folder import Home
from socium.study_state import editing
from socium.study_state.tree import Tree
from socium.workflows import history

FEW, MANY, TARGET = 10, 1000, 3


def grown(home: Home, versions: int) -> Home:
    """A chain of edits, each with a branch."""
    spec = {"population": {"size": 100}, "scenario": {"kind": "schelling"}, "run": {"steps": 2}}
    finish(home, trunk := editing.create(home, "town", spec, "person").ref)
    for number in range(2, versions + 1):
        if number % 2:
            ref = trunk = editing.edit(home, trunk, "person", changes={"run.seed": number}).ref
        else:
            ref = editing.branch(home, trunk, 1, {"do": "relocate"}, "person").ref
        finish(home, ref)
    return home


def operations(home: Home, versions: int) -> dict[str, Callable[[], object]]:
    last, back = f"town@v{versions}", cycle(["v1", f"v{versions}"])

    def command(*words: str) -> None:
        line = [sys.executable, "-m", "socium", "study", *words, "--home", str(home.path)]
        subprocess.run(line, check=True, capture_output=True)

    return {
        "log, in process": lambda: history.log(home, "town"),
        "diff, in process": lambda: history.diff(home, "town@v1", last),
        "rollback, in process": lambda: Tree(home).roll_back("town", next(back), "person"),
        "`study log`": lambda: command("log", "town"),
        "`study log --all`": lambda: command("log", "town", "--all"),
        "`study diff`": lambda: command("diff", "town@v1", last),
        "`study rollback`": lambda: command("rollback", "town", next(back)),
    }


def milliseconds(operation: Callable[[], object]) -> float:
    started = time.perf_counter()
    operation()
    return 1000 * (time.perf_counter() - started)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        few, many = (operations(grown(Home(Path(folder) / str(n)), n), n) for n in (FEW, MANY))
        print(
            f"| Operation | ms with {FEW} | With {MANY:,} | Ratio | Target |\n" + "|---" * 5 + "|"
        )
        for name in few:
            rounds = range(51 if "in process" in name else 7)
            pairs = [(milliseconds(few[name]), milliseconds(many[name])) for _ in rounds]
            a, b = map(statistics.median, zip(*pairs, strict=True))
            print(f"| {name} | {a:.1f} | {b:.1f} | {b / a:.1f} | {TARGET} |", flush=True)


if __name__ == "__main__":
    main()
