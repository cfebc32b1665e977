"""Consumer confidence: its full size, and its nowcasts of Michigan's index on real data."""

import csv
import gzip
import multiprocessing
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from dispatch import MODEL, instant_server
from real_data import DATA, a_home, finish, scored

from socium.home.folder import Home
from socium.llm.checks import register
from socium.llm.models import add_model
from socium.signals import importing
from socium.signals.digesting import freeze
from socium.signals.imported.options import TableOptions
from socium.signals.spec import DataSpec
from socium.study_state import runs
from socium.study_state.spec import assigned, read_spec
from socium.workflows.backtests.scoring import Span
from socium.workflows.examples import example, install_samples

MACRO = DATA / "us_macro"
HOUSEHOLDS = {"pool": "ces2016", "size": 250_000, "targets": "us-adults", "uncovered": "synthesize"}
CELLS = ["age_group", "education", "sex"]
# The 7th usually comes before Michigan's preliminary reading. The vintages end with the last month.
START, MONTHS = "2015-08-07", 75
# Every choice of method was settled on the months before the split.
FIT_FROM, FIT_MONTHS = "2000-01-07", 224
BACKTEST = {
    "targets": [{"measure": "index", "source": "michigan", "series": "UMCSENT"}],
    "anchor": "fitted",
    "start": "2016-02",
    "split": "2018-09",
}
SIGNALS = [
    {"source": "fred-md", "series": "UNRATE", "name": "unemployment", "unit": "%"},
    {"source": "fred-md", "series": "CPIAUCSL", "name": "inflation", "transform": "year-on-year"},
    {"source": "eia", "series": "GASREGW", "name": "petrol", "unit": "$", "decimals": 2},
    {"source": "markets", "series": "sp500", "name": "shares", "transform": "year-on-year"},
]
LABELS = {
    "unemployment": "Unemployment rate",
    "inflation": "Inflation",
    "petrol": "Price of a gallon of gasoline",
    "shares": "Change in stock prices over a year",
}
NEWS = {"source": "news", "query": "United States economy jobs prices stock market", "most": 2}


def at_size(size: int, url: str | None) -> str:
    """The example, from drawing its households to its last stored step."""
    changes = {"population": HOUSEHOLDS | {"size": size}, "scenario.core": size // 10}
    changes |= {"run.replicates": 1}
    with tempfile.TemporaryDirectory() as folder:
        home = Home(Path(folder))
        if url:
            add_model(home, MODEL, backend="vllm", model=MODEL, url=url)
            changes["behavior"] = {"kind": "llm", "model": MODEL, "persona": CELLS}
        spec = assigned(example("confidence").study, changes)
        install_samples(home, read_spec(spec))
        began = time.process_time()
        finish(home, "sized", spec)
        seconds, calls = time.process_time() - began, runs.status(home, "sized").usage.calls
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    who = "A model" if url else "The rule"
    return f"| {who} | {size:,} | {calls:,} | {seconds:.0f} | {peak:.2f} |"


def sizes() -> None:
    print("| Decided by | Households | Model calls | CPU seconds | Peak GB |\n" + "|---" * 5 + "|")
    spawn = multiprocessing.get_context("spawn")
    with instant_server() as url:
        for case in ((250_000, None), (25_000, url), (250_000, url)):
            with ProcessPoolExecutor(1, spawn) as apart:  # For its own peak of memory.
                print(apart.submit(at_size, *case).result(), flush=True)
    print("\nTargets: 2 GB, and calls that do not grow with households.")


def rows_of(name: str) -> list[dict[str, str]]:
    with (gzip.open if name.endswith(".gz") else open)(MACRO / name, "rt") as file:
        return list(csv.DictReader(file))


def add_sources(home: Home) -> None:
    def add(source: str, file: Any, **options: Any) -> None:
        if isinstance(rows := file, list):
            with (file := home.path / f"{source}.csv").open("w", newline="") as written:
                csv.writer(written).writerows(rows)
        importing.import_file(home, file, source, TableOptions(**options))

    # A vintage is dated only to its month, but the jobs report that it holds has a known day.
    reports = rows_of("employment_situation_release_dates.csv")
    jobs_day = {row["release_date"][:7]: row["release_date"] for row in reports}
    vintages = [["series", "period", "vintage", "value"]]
    for series, period, vintage, value in map(dict.values, rows_of("fred_md_vintages.csv.gz")):
        if series in ("UNRATE", "CPIAUCSL") and vintage <= "2021-09":
            day = jobs_day.get(vintage, vintage) if series == "UNRATE" else vintage
            vintages.append([series, period, day, value])
    add("fred-md", vintages, origin="BLS, in the St. Louis Fed's FRED-MD vintages")
    # FRED-MD has the index a month late. Michigan gives out its final value by the month's end.
    add("michigan", MACRO / "latest/UMCSENT.csv", delay=0, origin="University of Michigan")
    add("eia", MACRO / "latest/GASREGW.csv", delay=2, origin="Energy Information Administration")
    prices = [["period", "sp500"]]
    for row in rows_of("fred_md_2025-11.csv.gz")[1:]:
        month, _, year = row["sasdate"].split("/")
        prices.append([f"{year}-{month:0>2}", row["S&P 500"]])
    add("markets", prices, delay=1, origin="The S&P 500's monthly mean, in FRED-MD")
    news = DATA / "news/wikipedia_current_events_2016_2025.csv.gz"
    add("news", news, origin="Wikipedia's Current events (CC BY-SA 4.0)")


def fitted_drivers(home: Home) -> dict[str, dict[str, Any]]:
    """Least squares of the index on what each month's 7th knew. No gap counts beyond those seen."""
    steps = freeze(home, DataSpec(start=FIT_FROM, signals=SIGNALS), FIT_MONTHS).steps
    figures = np.array([[step.latest()[name] for name in LABELS] for step in steps])
    index = {row["date"][:7]: float(row["value"]) for row in rows_of("latest/UMCSENT.csv")}
    real = np.array([index[f"{step.day:%Y-%m}"] for step in steps])
    gaps = figures - figures.mean(axis=0)
    slopes = np.linalg.lstsq(gaps, real - real.mean())[0]
    # A point on each of five scores is 5 / 6.7558 points of the index.
    fits = zip(figures.mean(axis=0), slopes * 6.7558 / 5, np.abs(gaps).max(axis=0), strict=True)
    return {
        name: {"signal": name}
        | {k: float(f"{v:.2g}") for k, v in zip(("usual", "effect", "most"), own, strict=True)}
        for name, own in zip(LABELS, fits, strict=True)
    }


def by_rule(drivers: dict[str, dict[str, Any]]) -> dict[str, Any]:
    return {
        "population": HOUSEHOLDS,
        "scenario": {"kind": "confidence", "cells": CELLS, "drivers": drivers},
        "data": {"start": START, "signals": SIGNALS},
        "validation": {"backtest": BACKTEST},
        "run": {"steps": MONTHS, "replicates": 3},
    }


def by_flan() -> dict[str, Any]:
    """A call takes over half a second, so there are two cells."""
    told = [own | {"label": LABELS[own["name"]], "periods": 2} for own in SIGNALS]
    changes = {
        "scenario.cells": ["education"],
        "behavior": {"kind": "llm", "model": "base", "persona": ["education"], "orders": 1},
        "data.signals": told,
        "data.news": [NEWS],
        "run.replicates": 2,
    }
    return assigned(by_rule({}), changes)


def show(title: str, span: Span) -> None:
    low, high = span.replicate_maes or (np.nan, np.nan)
    print(f"\n{title}, {span.first} to {span.last}. Single replicates: {low:.2f} to {high:.2f}.\n")
    print("| Method | MAE (95%) | RMSE | Direction | Coverage | Lead (95%) | p |")
    print("|---" * 7 + "|")
    for own in span.scores:
        mae, lead = own.mae, own.lead
        test = " | "
        if lead and own.p is not None:
            test = f"{lead.value:+.2f} ({lead.low:+.2f} to {lead.high:+.2f}) | {own.p:.2f}"
        shares = (f"{n:.0%}" if n is not None else "" for n in (own.direction, own.coverage))
        print(
            f"| {own.method} | {mae.value:.2f} ({mae.low:.2f} to {mae.high:.2f}) | {own.rmse:.2f} "
            f"| {' | '.join(shares)} | {test} |",
            flush=True,
        )


def nowcast(home: Home, name: str, spec: dict[str, Any]) -> None:
    install_samples(home, read_spec(spec))
    found = scored(home, name, spec).backtest
    assert found
    for span in found.targets[0].spans:
        show(f"By {name}", span)


def main() -> None:
    sizes()
    if not MACRO.exists():
        print(f"Skipped the backtest: there is no {MACRO}.")
        return
    with a_home() as home:
        add_sources(home)
        print(f"\nDrivers: {(drivers := fitted_drivers(home))}")
        nowcast(home, "rule", by_rule(drivers))
        register(home, "base", None, {}, backend="embedded", model="google/flan-t5-base")
        nowcast(home, "flan-t5-base", by_flan())
    print("\nTarget: a lower MAE than persistence in the later months.")


if __name__ == "__main__":
    main()
