"""Which embedded model gives the most signal per second?

Each model answers four questions for agents drawn from CES 2016. None is the vote, which the demo
is scored on. Signal is the slope of the model's mean answer on the real one: 1 if agents differ
as much as the people behind them, and 0 if all get the same chances.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from socium.analysis.realism import real_answers
from socium.home.folder import Home
from socium.llm.checks import examine, register
from socium.population.pools import Pools
from socium.population.samples import import_sample
from socium.study_state import checkpoints, decisions, editing, runs
from socium.study_state.tree import Tree

MODELS = [
    "google/flan-t5-small",
    "google/flan-t5-base",
    "google/flan-t5-large",
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    "HuggingFaceTB/SmolLM2-360M-Instruct",
    "HuggingFaceTB/SmolLM2-1.7B-Instruct",
]
# The field with the real answers, the question, and what the model is told.
QUESTIONS = [
    ("ideology", "How would you describe your political views?", ["party", "sex"]),
    ("party", "Which describes your party loyalty?", ["ideology", "sex"]),
    ("born_again", "Are you a born-again Christian?", ["importance_of_religion", "sex"]),
    ("white_advantage", "Do you agree that white people have advantages?", ["party", "sex"]),
]


def measure(home: Home, alias: str, field: str, text: str, persona: list[str]) -> list[float]:
    """The slope, the correlation, the number of prompts and the seconds that they took."""
    options = Pools(home).open("ces2016").fields[field].levels
    question = {"id": "answer", "text": text, "options": options, "ordered": True, "actual": field}
    spec = {
        "population": {"pool": "ces2016", "size": 20_000},
        "scenario": {"kind": "survey", "questions": [question]},
        "behavior": {"kind": "llm", "model": alias, "persona": persona},
        "run": {"steps": 1},
    }
    ref = editing.create(home, f"{alias}-{field}", spec, "person").ref
    decisions.decide(home, checkpoints.request(home, ref), True, "--yes")
    _, version = Tree(home).open(ref)
    examine(home, alias)  # Loading is not timed.
    started = time.perf_counter()
    calls = runs.run(home, ref).usage.calls
    seconds = time.perf_counter() - started

    trace = version.panel.traces(0, 0)["answer"]
    mean = np.array([s.chances for s in trace.situations]) @ np.arange(len(options))
    real = real_answers(version.roster, version.run.simulation.scenario_at(0).choices()[0])
    model, real = mean[trace.of_agent][real >= 0], real[real >= 0]
    return [np.polyfit(real, model, 1)[0], np.corrcoef(real, model)[0, 1], calls, seconds]


def main(models: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        home = Home(Path(folder))
        import_sample(home, "ces2016")
        print("| Model | Signal | Correlation | Prompts per second | Signal per second |")
        print("|---|---|---|---|---|")
        for index, model in enumerate(models):
            alias = register(home, f"m{index}", None, {}, backend="embedded", model=model).alias
            results = np.array([measure(home, alias, *question) for question in QUESTIONS])
            signal, correlation = results[:, :2].mean(axis=0)
            rate = results[:, 2].sum() / results[:, 3].sum()
            figures = f"{signal:.3f} | {correlation:.2f} | {rate:.1f} | {signal * rate:.2f}"
            print(f"| {model} | {figures} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or MODELS)
