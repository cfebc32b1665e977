"""Raking against weightipy, and importing and drawing from a made-up pool of ten million.

Each import and each draw has a process of its own, whose peak resident size is its memory.
"""

import csv
import math
import resource
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

import socium
from socium.examples import data_file
from socium.population.candidates import Candidates
from socium.population.margins import Margin, Targets, TargetsInfo
from socium.population.pools import lance
from socium.population.raking import rake
from socium.population.spec import Weighting
from socium.tables.columns import categorical

SIZES, DRAWN, PART = (1_000_000, 10_448_375), 331_836, 250_000
RAKED = ("state", "age_group", "sex", "race", "education")
OTHERS = {
    "party": 7,
    "ideology": 5,
    "income": 12,
    "religion": 9,
    "area": 3,
    "job": 40,
    "marital": 5,
}


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def against_weightipy(rows: int = 1_000_000) -> str:
    import pandas as pd
    import weightipy

    random, sizes = np.random.default_rng(0), {"a": 2, "b": 4, "c": 5, "d": 4, "e": 7}
    codes = {f: random.choice(n, rows, p=random.dirichlet([8] * n)) for f, n in sizes.items()}
    shares = {f: dict(enumerate(100 * random.dirichlet([8] * n))) for f, n in sizes.items()}
    table = pa.table({f: categorical(own, [*map(str, shares[f])]) for f, own in codes.items()})
    margins = [Margin((f,), {(str(c),): n for c, n in own.items()}) for f, own in shares.items()]
    targets, frame = Targets(TargetsInfo(name="", origin=""), (), margins, []), pd.DataFrame(codes)

    def ours() -> Any:
        return rake(
            Candidates.from_table(table, np.ones(rows)), targets, Weighting()
        ).people.weights

    def theirs() -> Any:
        return weightipy.weight_dataframe(frame, weightipy.scheme_from_dict(shares))["weights"]

    gap = np.abs(ours() * rows / 100 / theirs() - 1).max()
    a, b = map(
        statistics.median, zip(*((seconds(ours), seconds(theirs)) for _ in range(5)), strict=True)
    )
    return f"| {rows:,} | {a:.3f} | {b:.2f} | {b / a:.0f} | 25 | {gap:.0e} |"


def generate(path: Path, rows: int) -> None:
    """An id, a design weight, twelve categories, and a distinct text of about 80 characters."""
    census = list(csv.DictReader(data_file("us-adults.csv").read_text().splitlines()))
    levels = {f: sorted({r["level"] for r in census if r["variable"] == f}) for f in RAKED[1:]}
    levels |= {"state": sorted({row["state"] for row in census})}
    levels |= {f: [f"{f} {level}" for level in range(n)] for f, n in OTHERS.items()}
    random, writer = np.random.default_rng(0), None
    shares = {field: random.dirichlet([5] * len(own)) for field, own in levels.items()}
    for start in range(0, rows, PART):
        size = min(PART, rows - start)
        own = {
            f: pa.array(x).take(random.choice(len(x), size, p=shares[f])) for f, x in levels.items()
        }
        ids = pc.binary_join_element_wise(
            "u", pa.array(np.arange(start, start + size)).cast("str"), ""
        )
        words = (
            "A made-up person called",
            ids,
            "who lives in",
            own["state"],
            "and works in",
            own["job"],
        )
        own |= {"id": ids, "w": random.uniform(0.3, 3, size).round(6)}
        part = pa.table(own | {"bio": pc.binary_join_element_wise(*words, " ")})
        kind = pq.ParquetWriter if path.suffix == ".parquet" else pyarrow.csv.CSVWriter
        (writer := writer or kind(path, part.schema)).write_table(part)
    assert writer
    writer.close()


def peak() -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9


def imported(home: Path, file: Path) -> tuple[float, float]:
    lance(home / "pools")  # Loading the library is no part of any figure.
    options = {"id_column": "id", "weight_column": "w", "text_columns": ["bio"]}
    return seconds(lambda: socium.Pools(home).import_file(file, "pool", **options)), peak()


def drawn(home: Path, size: int) -> tuple[float, float]:
    pools = socium.Pools(home)
    spec = {"targets": "us-adults", "uncovered": "synthesize"}
    times = [seconds(lambda: pools.draw("pool", size, **spec)) for _ in range(3)]
    return statistics.median(times), peak()


def bare(home: Path, size: int) -> float:
    """A scan of the raked columns and the weight, and a take of as many rows, in their order."""

    def work() -> None:
        table = lance(home / "pools").open_table("pool")
        table.search().select(["weight", *(f"f{n}" for n in range(len(RAKED)))]).limit(
            None
        ).to_arrow()
        table.take_offsets(rows).to_arrow()

    total = socium.Pools(home).all()[0].rows
    rows = np.sort(np.random.default_rng(0).choice(total, size, replace=False)).tolist()
    return statistics.median(seconds(work) for _ in range(3))


def main() -> None:
    print(
        "| Rows | Socium, s | weightipy, s | Ratio | Target | Largest difference |\n"
        + "|---" * 6
        + "|"
    )
    found: dict[str, list[tuple[float, float]]] = {
        "Import, CSV": [],
        "Import, Parquet": [],
        "Rake and draw": [],
    }
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:
        print(fresh.submit(against_weightipy).result(), flush=True)
        for rows in SIZES:
            with tempfile.TemporaryDirectory() as name:
                home, size = Path(name) / "home", DRAWN * rows // SIZES[-1]
                for work, ending in (("Import, CSV", "csv"), ("Import, Parquet", "parquet")):
                    fresh.submit(generate, file := Path(name) / f"people.{ending}", rows).result()
                    found[work].append(fresh.submit(imported, home, file).result())
                    file.unlink()
                found["Rake and draw"].append(fresh.submit(drawn, home, size).result())
                floor = fresh.submit(bare, home, size).result()
    print(
        f"\n| Work | Seconds, {SIZES[0]:,} | {SIZES[1]:,} | Exponent | Peak GB | Target |\n"
        + "|---" * 6
        + "|"
    )
    for work, ((small, _), (large, memory)) in found.items():
        exponent = math.log(large / small, SIZES[1] / SIZES[0])
        print(f"| {work} | {small:.1f} | {large:.1f} | {exponent:.2f} | {memory:.2f} | 2 |")
    print(
        f"\nA bare scan and take: {floor:.1f} s. The draw takes {large / floor:.2f} times that; "
        "target 3."
    )


if __name__ == "__main__":
    main()
