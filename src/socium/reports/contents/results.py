"""A version's results, its baselines and its agents' own words."""

from collections.abc import Hashable, Iterator

import pyarrow.compute as pc

from socium.analysis.realism import Realism
from socium.analysis.subgroups import EVERYONE
from socium.engine.draws import Draws
from socium.engine.items import Text, parts
from socium.engine.measures import Endpoint
from socium.engine.state import ALIVE
from socium.reports import experiments, wording
from socium.reports.contents.contrasts import Family
from socium.reports.figures import realism_figures, subgroup_figure
from socium.reports.formats.blocks import (
    Block,
    Figure,
    Heading,
    Paragraph,
    Points,
    Table,
    counted,
    note,
    table,
)
from socium.reports.listings import Listing
from socium.reports.pages import MOST_CHARTS
from socium.reports.reading import Reading
from socium.study_state.erasures import ERASED
from socium.study_state.versions import Version
from socium.workflows.lives.transcribing import is_interview
from socium.workflows.results import Comparison

MOST_QUOTES, MOST_OPEN = 8, 40
ONLY_AVERAGES = (
    "Which agents change between the arms is an artefact of their shared draws: only averages are "
    "effects. Each figure is rounded on its own."
)


def levels(found: Reading) -> list[Block]:
    rows = []
    for end, topic in _by_topic(found.ends):
        point = wording.point_of(found.own, end)
        rows += [
            *topic,
            [_label(end), wording.level(point, point.value), wording.level_interval(point)],
        ]
    title = f"Results of {found.node.called}{_when(found)}"
    shown = table(title, ["Measure", "Value", "95% interval"], rows, 1)
    return [Heading("Results"), Table(shown.listing, "folded" if len(rows) > MOST_OPEN else "open")]


def effects(found: Reading, comparison: Comparison, family: Family, by: str | None) -> list[Block]:
    main, rest = found.ends, list[Endpoint]()
    if len(main) * len(comparison.groups) > MOST_OPEN / 2:
        rest = [end for end in main if end.measure not in found.measures]
        main = [end for end in main if end not in rest]
    title = f"{comparison.in_words()}{_when(found)}"
    title += ". Effects on shares are in percentage points" * any(end.share for end in found.ends)
    said = [ONLY_AVERAGES] * comparison.exact
    if comparison.groups[1:] and found.version.scenario.interacting:
        said.append("Agents are counted in the first replicate.")
        if ALIVE in found.version.panel.record(0, 0).state_columns:
            said.append("Those who die before the arms part, or arrive later, may be in no group.")
    drawn = [subgroup_figure(comparison, end) for end in found.ends[:MOST_CHARTS] if by]
    caption = f"The effect by {by}, as it stood before the arms parted, with 95% intervals."
    pairings = [
        [_label(end), group.label, f"{own.pairing:.1f}"]
        for end in found.ends
        for group in comparison.groups
        if (own := wording.effects_on(comparison, end)[group.name]).pairing and own.low is not None
    ]
    return [
        Heading("The effect"),
        Table(_effects(title, main, comparison, family)),
        note(" ".join(said + family.method())),
        Table(_effects("The effects on the other measures", rest, comparison, family), "folded"),
        Figure(drawn, caption),
        table(wording.PAIRING.rstrip("."), ["Measure", "Group", "Pairing"], pairings, 2, "screen"),
    ]


def _effects(title: str, ends: list[Endpoint], comparison: Comparison, family: Family) -> Listing:
    rows, keys, is_grouped = list[list[str]](), list[Hashable](), bool(comparison.groups[1:])
    for end, topic in _by_topic(ends):
        own = wording.effects_on(comparison, end)
        rows += [[f"{end.measure.topic} {_label(end)}".strip()]] if is_grouped else topic
        for group in comparison.groups:
            effect = own[group.name]
            if group.name != EVERYONE and effect.a is None and effect.b is None:
                continue
            keys.append(("effect", end.name, group.name))
            rows.append(
                [
                    f"{group.label} ({group.agents:,})" if is_grouped else _label(end),
                    *(wording.level(effect, side) for side in (effect.a, effect.b)),
                    wording.difference(effect, effect.value),
                    "identical" if group.identical else wording.difference_interval(effect),
                ]
            )
    first = "Group (agents)" if is_grouped else "Measure"
    headings = [first, *comparison.arms, "Effect", "95% interval"]
    return family.marked(table(title, headings, rows, 1).listing, keys)


def experiment(found: Reading, family: Family, drawn: list[str]) -> list[Block]:
    """`drawn` are the charts that have yet to be shown."""
    if not (contrasts := found.own.contrasts):
        return []
    ordered = (own for together in experiments.by_measure(contrasts) for own in together)
    keys = [("factor", own.measure, own.factor, own.level) for own in ordered]
    return [
        Heading("The experiment" + f", in {found.node.called}" * bool(found.comparison)),
        Table(family.marked(experiments.listing(contrasts), keys)),
        note(" ".join([experiments.MANY, *family.method()])),
        Figure(drawn, "Each level against its factor's first, with 95% intervals."),
    ]


def every_step(found: Reading) -> Table:
    rows = (
        [p.step, p.measure, wording.level(p, p.value), wording.level_interval(p)]
        for p in found.own.points
    )
    title = f"Every measure at every step of {found.node.ref}"
    return table(title, ["Step", "Measure", "Value", "95% interval"], rows, 2, "screen")


def baselines(found: Reading) -> list[Block]:
    own, comparison, scored = found.own, found.comparison, found.validation
    said, rows = list[str](), []
    if comparison:
        said.append(
            f"The baseline of each effect is {comparison.a_called}, whose level stands beside it."
        )
    elif found.version.spec.run.steps > 1:
        said.append("With no control, the plain baseline is no change from step 0.")
        first, last = (
            {p.measure: p for p in own.points if p.step == step}
            for step in (0, own.points[-1].step)
        )
        for end, topic in _by_topic([Endpoint(measure, "last") for measure in found.measures]):
            points = first[end.name], last[end.name]
            cells = (f"{wording.level(p, p.value)} ({wording.level_interval(p)})" for p in points)
            rows += [*topic, [_label(end), *cells]]
    if any(part.findings for part in found.parts):
        said.append("Each score above stands beside those of plain methods, where there are any.")
    elif not own.realism or scored:
        said.append("No figure here is set against what real people did.")
    headings = ["Measure", "Step 0", "Last step"]
    blocks: list[Block] = [Heading("Baselines"), Paragraph(" ".join(said))]
    blocks.append(
        table(
            "The first and last steps, with 95% intervals",
            headings,
            rows,
            1,
            "folded" if len(rows) > 12 else "open",
        )
    )
    return blocks + [
        b for score in own.realism if not scored for b in _realism(score, own.realism_of)
    ]


def quotations(version: Version) -> list[Block]:
    """The words of an interview and of a platform are in their views."""
    run = version.spec.run
    asked = parts(*version.run.simulation.scenario_at(run.steps - 1).items())
    texts = [part for part in asked if isinstance(part, Text)]
    if version.min_cell or not texts or is_interview(version) or version.spec.is_platform:
        return []
    rows = version.panel.rows(0, run.steps - 1)
    luck = Draws(run.seed, 0, run.steps - 1).uniform("quote", rows["agent_id"].to_numpy())
    rows, blocks = rows.take(luck.argsort()), list[Block]()
    for text in texts:
        if said := rows[text.name].filter(pc.invert(pc.starts_with(rows[text.name], ERASED))):
            blocks += [Paragraph(text.question), Points(said[:MOST_QUOTES].to_pylist())]
    lead = note("A random few agents at the last step. A model wrote these; no person said them.")
    return [Heading("In their words"), lead, *blocks] if blocks else []


def _realism(score: Realism, ref: str) -> list[Block]:
    errors = [
        [
            wording.BASELINES.get(name, "the model").capitalize(),
            f"{error.value:.3f}",
            "no interval" if error.low is None else f"{error.low:.3f} to {error.high:.3f}",
        ]
        for name, error in score.errors.items()
    ]
    groups = [
        [
            share.option,
            f"{share.field}: {share.level}".removeprefix(": "),
            *(wording.percent(share.model.value), wording.level_interval(share.model)),
            *(wording.percent(share.real.value), wording.level_interval(share.real)),
        ]
        for share in score.shares
    ]
    headings = ["Option", "Group", "Model", "95% interval", "Real", "95% interval"]
    return [
        Heading("The model beside real people", 3),
        Paragraph(
            f'On "{score.question}", {counted(score.agents, "agent")} stand for '
            f"{counted(score.people, 'real respondent')} who chose one of the options. The model "
            f"was not told what they chose. Its answers come from step {score.step} of {ref}, with "
            "no intervention."
        ),
        table("The model and three baselines", ["Method", "Error", "95% interval"], errors, 1),
        note(
            "The error is the Brier score: 0 is perfect, and 1 is certain and wrong. Baselines use "
            "other people's real answers, and never a respondent's own."
        ),
        Figure(realism_figures(score), "The model's shares and the real ones, with 95% intervals."),
        table("The model and real people, in every group", headings, groups, 2, "folded"),
    ]


def _by_topic(ends: list[Endpoint]) -> Iterator[tuple[Endpoint, list[list[str]]]]:
    """Each with the row that heads it, if it begins a topic."""
    for before, end in zip([None, *ends], ends, strict=False):
        topic, earlier = end.measure.topic, before.measure.topic if before else ""
        yield end, [[topic or "Other measures"]] * (topic != earlier)


def _label(end: Endpoint) -> str:
    return end.measure.label if end.over == "last" else end.label


def _when(found: Reading) -> str:
    if found.version.spec.run.steps == 1:
        return ""
    return ", at the last step" + " unless said otherwise" * any(
        e.over != "last" for e in found.ends
    )
