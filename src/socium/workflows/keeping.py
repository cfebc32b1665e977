"""Keeping what takes a pass over every agent, so that a large run opens as quickly as a small one.

It lies in the home's cache, which a withdrawal empties. Nobody's words are put there.
"""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TypeVar

import socium
from socium.home.sealed import cached
from socium.schema import Record, digest
from socium.study_state.versions import Version

WORTH_KEEPING = 500_000
"""Rows of a panel."""
R = TypeVar("R", bound=Record)


def kept(version: Version, name: object, kind: type[R], make: Callable[[], R]) -> R:
    last = version.panel.record(0, version.spec.run.steps - 1)
    rests_on = [version.key, name, version.min_cell, version.stand_ins, last.files, installed()]
    return cached(kind, version.home.path / "cache" / "figures" / digest(rests_on), make)


def kept_if_large(version: Version, name: str, kind: type[R], make: Callable[[], R]) -> R:
    return kept(version, name, kind, make) if is_large(version) else make()


def is_large(version: Version) -> bool:
    run = version.spec.run
    return version.whole_draw.size * run.steps * run.replicates >= WORTH_KEEPING


@cache
def installed() -> list[object]:
    """Other code may word or work things out differently."""
    root = Path(socium.__file__).parent
    # In a checkout some of its folders are links, which a search from the top would not follow.
    files = (own for top in root.iterdir() for own in (top, *top.rglob("*.*")))
    return [
        socium.__version__,
        max(f.stat().st_mtime_ns for f in files if f.is_file() and f.suffix != ".pyc"),
    ]
