"""Read-only SQL over named tables.

DuckDB runs in a child process, because it cannot always be interrupted and its own memory limit
does not count everything. The child is `sql_child`.
"""

import json
import math
import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import date
from datetime import time as time_of_day
from decimal import Decimal
from pathlib import Path
from typing import Any, TypeAlias

import pyarrow as pa

from socium.errors import SociumError

MAX_LENGTH = 20_000
MAX_MEMORY = 4 * 2**30
MAX_RESULT = 64 * 2**20
OUT_OF_MEMORY = "The query needs more than {:,} MB of memory. Filter or aggregate earlier in it."
_SECONDS_TO_START = 60
# What Python needs in order to start. The child sees no other variable, and so no key.
_INHERITED = ("PATH", "SYSTEMROOT", "PYTHONHOME", "LD_LIBRARY_PATH", "LANG", "LC_ALL", "LC_CTYPE")


@dataclass(frozen=True)
class Piece:
    """A Parquet file, and the columns that come before its own and hold one value throughout."""

    path: Path
    constants: dict[str, int | str]


Source: TypeAlias = pa.Table | Sequence[Piece]


@dataclass(frozen=True)
class Answer:
    table: pa.Table
    cut: bool  # More rows existed.


def query(
    sql: str, tables: Mapping[str, Callable[[], Source]], most_rows: int, seconds: float
) -> Answer:
    """Run one statement. Starting DuckDB and calling `tables` do not count towards `seconds`."""
    if len(sql) > MAX_LENGTH:
        raise SociumError(f"The query has more than {MAX_LENGTH:,} characters. Shorten it.")
    if most_rows < 0 or not 0 < seconds < math.inf:
        raise SociumError("A query needs a row limit of 0 or more and a time limit above 0.")
    with _child(seconds) as ask:
        named = ask((sql, list(tables), most_rows, MAX_MEMORY, MAX_RESULT))
        sources = {name: tables[name]() for name in named}
        return Answer(*ask({name: _portable(source) for name, source in sources.items()}))


def _portable(source: Source) -> Any:
    if isinstance(source, pa.Table):
        return source
    return [(str(piece.path), piece.constants) for piece in source]


@contextmanager
def _child(seconds: float) -> Iterator[Callable[[Any], Any]]:
    """A function that sends the child a message and returns its reply, within the limits."""
    env = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    child = subprocess.Popen(
        [sys.executable, "-P", "-m", "socium.tables.sql_child"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=env | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"},
    )
    assert child.stdin and child.stdout
    to_child, from_child, left = child.stdin, child.stdout, seconds

    def exchange(message: Any, limit: float, late: str) -> Any:
        with _watched(child, limit, late):
            pickle.dump((message, limit), to_child, protocol=5)
            to_child.flush()
            reply = pickle.load(from_child)
        if isinstance(reply, SociumError):
            raise reply
        return reply

    def ask(message: Any) -> Any:
        nonlocal left
        start = time.monotonic()
        late = f"The query took more than {seconds:g} s. Filter it, as by step, or simplify it."
        reply = exchange(message, left, late)
        left -= time.monotonic() - start
        return reply

    try:
        exchange(None, _SECONDS_TO_START, "DuckDB did not start in time. Try again.")
        yield ask
    finally:
        child.kill()
        child.wait()
        from_child.close()
        with suppress(OSError):  # What is left unsent has no reader.
            to_child.close()


@contextmanager
def _watched(child: subprocess.Popen[bytes], seconds: float, late: str) -> Iterator[None]:
    """End the child if it runs late or grows too large, and say which."""
    import psutil

    done, deadline = threading.Event(), time.monotonic() + seconds
    reasons: list[str] = []

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            family = [psutil.Process(child.pid)]
            while not reasons and not done.wait(0.02):
                if os.name == "nt":  # A virtual environment's python.exe starts the real one.
                    family[1:] = family[0].children()
                if time.monotonic() > deadline:
                    reasons.append(late)
                elif sum(process.memory_info().rss for process in family) > MAX_MEMORY:
                    reasons.append(OUT_OF_MEMORY.format(MAX_MEMORY // 2**20))
        if reasons:
            child.kill()

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    except (EOFError, OSError, pickle.UnpicklingError):
        if not reasons:
            raise SociumError(
                f"DuckDB stopped without an answer (exit code {child.wait()}). The machine may "
                "be short of memory. Try a simpler query; if that fails, install Socium again."
            ) from None
    finally:
        done.set()
        watcher.join()
    if reasons:
        raise SociumError(reasons[0])


def json_rows(table: pa.Table) -> list[list[Any]]:
    """Rows in the order of `table.column_names`.

    What JSON cannot hold exactly becomes text: NaN, infinities, long decimals, dates and blobs.
    """
    columns = [_values(column) for column in table.columns]
    return [list(row) for row in zip(*columns, strict=True)]


def _values(column: pa.ChunkedArray) -> list[Any]:
    try:
        return [_safe(value) for value in column.to_pylist()]
    except (OverflowError, ValueError):
        raise SociumError(
            "The answer holds a date or time that is out of range. Cast it to VARCHAR."
        ) from None


def _safe(value: Any) -> Any:
    match value:
        case None | int() | str():
            return value
        case float():
            return value if math.isfinite(value) else json.dumps(value)
        case Decimal() if value == value.to_integral_value():  # As is every sum of integers.
            return int(value)
        case Decimal():
            return float(value) if Decimal(repr(float(value))) == value else str(value)
        case date() | time_of_day():
            return value.isoformat()
        case bytes():
            return f"0x{value.hex()}"
        case pa.MonthDayNano(months, days, nanoseconds):
            return {"months": months, "days": days, "seconds": nanoseconds / 1e9}
        case dict():
            return {key: _safe(item) for key, item in value.items()}
        case list() | tuple():
            return [_safe(item) for item in value]
    return str(value)
