"""How long a version may take: from one step timed now, and from its model's pace so far."""

import statistics
import time
from collections.abc import Sequence

from socium.behaviors.guessing import Guessing
from socium.behaviors.llm import LlmSpec
from socium.engine import step_files
from socium.engine.behavior import Round
from socium.engine.step import Course
from socium.llm.models import locate
from socium.schema import digest
from socium.study_state.deciders import behavior_of
from socium.study_state.pages import Estimate, Timing, duration
from socium.study_state.sights import keeping
from socium.study_state.versions import Version

# Later steps can be emptier or busier than the first, and disks differ in how fast they sync.
QUICKER, SLOWER, SYNC_SECONDS = 0.2, 3, (0.0005, 0.03)
RUNS_REMEMBERED = 5
# Tokens a second, slow and fast, for a model that has not been timed here.
_GUESSED = {"embedded": (50, 20_000), "served": (200, 200_000)}
_LOADING_SECONDS, _BATCH_SECONDS = 60, 86_400
_PACE = "this model's pace in earlier runs here"
_BYTES_PER_TOKEN, _RECORD_BYTES = 8, 8192


def timing(version: Version, estimate: Estimate | None, pilot: bool) -> Timing:
    steps = 1 if pilot else version.progress()[1] - version.progress()[0]
    each, size = _one_step(version)
    low = steps * (QUICKER * each + SYNC_SECONDS[0])
    high = 1 + steps * (SLOWER * each + SYNC_SECONDS[1])
    if not (estimate and estimate.high.calls and version.llm):
        basis = "One step was timed on this computer."
        return Timing(low=low, high=high, basis=basis, bytes=steps * size)
    entry = locate(version.home, version.manifest.models[version.llm.model])
    if rates := _rates(version):
        slow, fast = min(rates) / 2, max(rates) * 3
        likely = duration(estimate.low.tokens / statistics.median(rates))
        basis = f"At {_PACE}, its calls take about {likely}."
    else:
        slow, fast = _GUESSED.get(entry.backend, _GUESSED["served"])
        basis = "That is a guess, until a pilot or a run has timed this model here."
    high += estimate.high.tokens / slow + _LOADING_SECONDS * (entry.backend == "embedded")
    high += steps * _BATCH_SECONDS * entry.batches
    stored = steps * size + _BYTES_PER_TOKEN * estimate.low.tokens
    return Timing(low=low + estimate.low.tokens / fast, high=high, basis=basis, bytes=stored)


def total(timings: Sequence[Timing]) -> Timing:
    bases = dict.fromkeys(
        f"That is from {_PACE}." if _PACE in each.basis else each.basis for each in timings
    )
    low, high = sum(each.low for each in timings), sum(each.high for each in timings)
    return Timing(low=low, high=high, basis=" ".join(bases), bytes=sum(t.bytes for t in timings))


def remember(version: Version, account: str) -> None:
    """What this account spends will tell the pace of others that ask in the same way."""
    if version.llm:
        with version.home.transaction() as db:
            db.execute("INSERT OR IGNORE INTO paces VALUES (?, ?)", (_way(version), account))


def _rates(version: Version) -> list[float]:
    """Tokens a second in the latest runs."""
    query = (
        "SELECT SUM(tokens_in + tokens_out) / SUM(seconds) "
        "FROM paces JOIN spending USING (account) WHERE way = ? "
        "GROUP BY account HAVING SUM(calls) >= 10 AND SUM(seconds) > 0 "
        "ORDER BY paces.rowid DESC LIMIT ?"
    )
    with version.home.reading() as db:
        return [row[0] for row in db.execute(query, (_way(version), RUNS_REMEMBERED)) if row[0]]


def _way(version: Version) -> str:
    spec = version.llm
    assert spec
    pinned, items = (
        version.manifest.models[spec.model],
        version.run.simulation.scenario_at(0).items(),
    )
    place = locate(version.home, pinned).model_dump(include={"backend", "model", "url", "batches"})
    return digest([place, sorted({spec.way(item, pinned) for item in items}), bool(spec.reasoning)])


def _one_step(version: Version) -> tuple[float, int]:
    """Its seconds, with the set-up of a replicate spread over its steps, and its bytes."""
    behavior = behavior_of(
        version, None, lambda own: Guessing() if isinstance(own, LlmSpec) else None
    )
    started = time.perf_counter()
    course = Course.begin(version.run.simulation, 0)
    begun = time.perf_counter()
    seen, steps = list[int](), version.spec.run.steps

    def weigh(played: Round, *_: object) -> None:
        if not seen:  # The first round stands for all.
            seen.append(played.scenario.rounds() * keeping.size_of(version, played))

    files = step_files.encoded(course.advance(behavior, weigh if keeping.keeps(version) else None))
    once = (step_files.START, step_files.START_WORLD)
    size = _RECORD_BYTES + sum(len(own) // (steps if n in once else 1) for n, own in files.items())
    return time.perf_counter() - begun + (begun - started) / steps, size + sum(seen)
