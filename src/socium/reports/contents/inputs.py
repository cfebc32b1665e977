"""What went into a run: its data, its people, its language models and its assumptions."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from socium.analysis.replies import Steadiness
from socium.errors import listed
from socium.llm.models import ModelPin
from socium.reports import calibration, wording
from socium.reports.contents.model import Model, settings
from socium.reports.formats.blocks import (
    Block,
    Code,
    Figure,
    Heading,
    Paragraph,
    Table,
    note,
    table,
)
from socium.signals.bundle import is_made_up
from socium.signals.provider import Grade
from socium.study_state import ledger
from socium.study_state.versions import Version

MOST_SIGNALS, MOST_LEVELS_CHARTED, MOST_GAPS, MOST_OPEN = 1000, 12, 20, 16
GRADES: dict[Grade, str] = {
    "vintage": "A vintage source holds each revision with its date.",
    "timestamped": "A timestamped source's items bear real publication times.",
    "lagged": "A lagged source gives today's values with an assumed delay, so revisions may leak.",
}
_UNKNOWN = "not recorded"


def data(version: Version) -> list[Block]:
    return [
        Heading("Data and population"),
        *sources(version),
        Paragraph(synthetic_share(version)),
        *_margins(version),
        *_signals(version),
    ]


def sources(version: Version) -> list[Block]:
    if not (rows := list(_sources(version))):
        return [Paragraph("The simulation reads no outside data.")]
    grades = dict.fromkeys(GRADES[own.grade] for own in version.bundle.sources)
    headings = ["Source", "Gives", "Origin", "Collected to", "Grade"]
    return [table("Data sources", headings, rows), note(" ".join(grades))]


def made_up(version: Version) -> list[str]:
    """A warning, if its people or its signals are."""
    names = [f"the pool {own.name}" for own in version.draw.pools if own.synthetic]
    names += [f"the source {own.name}" for own in version.bundle.sources if is_made_up(own.origin)]
    return [f"Made up, and so no evidence about the world: {listed(names)}."] * bool(names)


def synthetic_share(version: Version) -> str:
    draw, roster = version.draw, version.roster
    share = draw.synthetic / draw.size
    said = (
        f"Synthetic share: {_share(share)}, or {draw.synthetic:,} of {draw.size:,} agents. A "
        "synthetic agent has no real person behind it."
    )
    if version.min_cell or not 0 < share < 1:
        return said
    weighted = roster.weights[roster.synthetic].sum() / roster.weights.sum()
    return f"{said} They carry {_share(weighted)} of the weight."


def models(pins: Iterable[ModelPin]) -> Table:
    rows = dict.fromkeys(
        (pin.model, pin.backend, pin.released or _UNKNOWN, pin.cutoff or _UNKNOWN) for pin in pins
    )
    return table("Language models", ["Model", "Served by", "Released", "Knowledge cutoff"], rows)


def replies(pins: Iterable[ModelPin], runs: Sequence[Steadiness]) -> list[Block]:
    heading = Heading("Language model and failed replies")
    if not (listing := models(pins)).listing.rows:
        return [heading, Paragraph("No language model was called, so no reply could fail.")]
    statuses = sum((Counter(own.statuses) for own in runs), Counter[str]())
    total, failed = statuses.total(), statuses.total() - statuses["ok"]
    said = [f"Failed replies: {failed:,} of {total:,} decisions ({_share(failed / (total or 1))})."]
    if len(runs) == 1 and runs[0].order_gap is not None:
        said.append(
            f"Reordering the options alone moved the chances by {100 * runs[0].order_gap:.0f} "
            "percentage points on average."
        )
    if len(runs) == 1 and runs[0].coverage is not None:
        share = wording.percent(runs[0].coverage, 0)
        said.append(f"The model put {share} of its probability on the options.")
    rows = [[status, f"{n:,}", _share(n / total)] for status, n in statuses.items() if failed]
    outcomes = table("How decisions' replies ended", ["Status", "Decisions", "Share"], rows, 1)
    return [heading, listing, Paragraph(" ".join(said)), outcomes]


def prompt(version: Version) -> list[Block]:
    """The longest of the last step that asked, which has a broadcast in it if any has."""
    if version.llm and version.min_cell:
        return [Paragraph("No prompt or reply is shown, since the pool is restricted.")]
    steps = reversed(range(version.spec.run.steps if version.llm else 0))
    traces = next(filter(None, (version.panel.traces(0, step) for step in steps)), {})
    text = max((s.prompt for t in traces.values() for s in t.situations), key=len, default="")
    shown = Code(
        text, "One prompt from the last step that asked", "folded" if len(text) > 1500 else "open"
    )
    return [shown] if text else []


def assumptions(model: Model, with_fits: bool = True) -> list[Block]:
    version, spec = model.version, model.spec
    known = model.parameters() | dict(settings(version.behavior_spec, "behavior"))
    found = ledger.rows(spec)
    entered, rest = found[: len(spec.ledger)], found[len(spec.ledger) :]
    means = {path: meaning for path, (_, meaning) in known.items()}
    means["behavior.kind"] = "What makes the decisions."
    for row in (row for row in rest if row.subject.startswith("interventions.")):
        means[row.subject] = f"From step {spec.interventions[int(row.subject.split('.')[1])].at}."
    blocks: list[Block] = [
        Heading("Assumptions"),
        Paragraph(
            f"The ledger says what each parameter rests on: {ledger.tally(spec)}. One that has no "
            "entry counts as assumed."
        ),
        table(
            "Parameters and claims that have an entry",
            ["Parameter or claim", "Value", "Status", "Grounds"],
            [[row.subject, row.value, row.status, row.grounds] for row in entered],
        ),
        table(
            "Parameters that are assumed, with no entry",
            ["Parameter", "Value", "Meaning"],
            [[row.subject, row.value, means.get(row.subject, "")] for row in rest],
            shown="folded" if len(rest) > MOST_OPEN or version.llm else "open",
        ),
    ]
    for fit in ledger.fits_of(version.home, spec) if with_fits else ():
        blocks += [Heading(f"The fit to {fit.data}", 3), *calibration.fit_blocks(fit)]
    return blocks


def _sources(version: Version) -> Iterator[list[str]]:
    draw = version.draw
    members = version.scenario._members_are
    pools = [(own, members if own.name in draw.drawn_from else "donors") for own in draw.pools]
    pools += [(version.prior.account.pool, "a prior")] if version.prior else []
    for pool in dict.fromkeys(own for own, _ in pools):
        use = " and ".join(what for own, what in pools if own == pool)
        origin = pool.origin.rstrip(".") + f". Licence: {pool.licence}" * bool(pool.licence)
        grade = "made up" if pool.synthetic else f"real {members}"
        yield [
            f"{pool.name}, version {pool.version}",
            use,
            origin,
            pool.collected or _UNKNOWN,
            grade,
        ]
    if targets := draw.targets:
        yield [targets.name, "margins", targets.origin, targets.collected or _UNKNOWN, ""]
    if file := version.spec.edge_list():
        digest = version.manifest.assets[f"file {file}"][:12]
        yield [file.replace("\\", "/").rpartition("/")[2], "links", f"Hash {digest}", _UNKNOWN, ""]
    for source in version.bundle.sources:
        yield [source.name, "signals", source.origin, "each step", source.grade]


def _margins(version: Version) -> list[Block]:
    from socium.reports import charts  # Altair takes a second to import.

    rows, gaps = version.draw.fit.rows, version.draw.gaps
    levels = Counter(row.variable for row in rows)
    charted = [row for row in rows if levels[row.variable] <= MOST_LEVELS_CHARTED]
    lacking = [[gap.cell, wording.percent(gap.share, 4)] for gap in gaps[:MOST_GAPS]]
    if rest := gaps[MOST_GAPS:]:
        lacking.append([f"{len(rest):,} more", wording.percent(sum(g.share for g in rest), 4)])
    has_pool = bool(version.draw.pool)
    sides = {"Pool": "pool", "Target": "target", "Agents": "achieved"}
    sides = {name: side for name, side in sides.items() if has_pool or side != "pool"}
    shares = [
        [r.variable, r.level, *(wording.percent(getattr(r, side), 2) for side in sides.values())]
        for r in rows
    ]
    return [
        Figure(
            [charts.fit(charted, has_pool)] if charted else [], "The agents against their targets."
        ),
        table(
            "Target against achieved, for every level",
            ["Variable", "Level", *sides],
            shares,
            2,
            "folded",
        ),
        table(
            "Counted by the targets, absent from the pool",
            ["Cell", "Share of all"],
            lacking,
            1,
            "folded",
        ),
    ]


def _signals(version: Version) -> list[Block]:
    rows: list[Sequence[object]] = []
    for step, seen in enumerate(version.bundle.steps):
        for signal in seen.signals:
            published = max((reading.published_at for reading in signal.values), default="")
            rows.append((step, seen.day, signal.in_words(), signal.source, published[:10]))
        rows += [(step, seen.day, h.in_words(), h.source, h.published_at[:10]) for h in seen.news]
    title = "What all agents were shown at each step"
    title += ", before any intervention" * any(own.signals for own in version.spec.interventions)
    if len(rows) > MOST_SIGNALS:
        title += f": the first {MOST_SIGNALS:,} of the {len(rows):,} that the table signals has"
    headings = ["Step", "Date", "Signal", "Source", "Published"]
    if len(rows) > 4 * MOST_OPEN:
        return [table(title, headings, rows[:MOST_SIGNALS], shown="screen")]
    return [table(title, headings, rows, shown="folded" if len(rows) > MOST_OPEN else "open")]


def _share(share: float) -> str:
    return "under 0.1%" if 0 < share < 0.001 else wording.percent(share)
