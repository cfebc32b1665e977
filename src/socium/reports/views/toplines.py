"""A survey's toplines, and its crosstabs by the fields that the study goes by."""

from collections.abc import Sequence
from functools import partial

import pyarrow as pa

from socium.analysis.crosstabs import Cell, crosstab
from socium.engine.items import Choice, parts
from socium.engine.measures import Measure
from socium.errors import Withheld, listed
from socium.reports import bars, wording
from socium.reports.listings import Listing
from socium.reports.views.view import Picture, Still, View, kind_of, last_step, plain, tabbed
from socium.schema import Record
from socium.study_state.tree import Node
from socium.study_state.versions import Version
from socium.workflows.group_table import group_fields
from socium.workflows.keeping import kept
from socium.workflows.summing import toplines_of

MOST_QUESTIONS, MOST_CROSSED, MOST_PRINTED = 60, 12, 12
MOST_FIELDS, MOST_LEVELS, MOST_BARS = 5, 12, 15
_METHOD = (
    "Figures are weighted, and among those who answered. The 95% intervals count each respondent "
    "once, and say nothing of whether the model answers as people do."
)


class _Question(Record):
    text: str
    measures: dict[str, str]
    """What each is called, by its name."""
    options: list[str]
    """The measures of a single choice, whose shares sum to one."""
    ordered: bool


class _Tabs(Record):
    questions: list[_Question]
    fields: dict[str, list[Cell]]
    notes: list[str]


def views(node: Node, version: Version) -> list[View]:
    if kind_of(version) != "survey":
        return []
    on_paper, on_screen = partial(_toplines, version, MOST_PRINTED), partial(_toplines, version)
    found = [View("toplines", "Toplines", version, on_paper, lambda: plain(on_screen()))]
    if version.whole_draw.pool or version.whole_draw.targets or version.panel.record(0, 0).labels:
        found.append(tabbed("crosstabs", "Crosstabs", version, partial(_crosstabs, version)))
    return found


def _toplines(version: Version, most_figures: int = MOST_QUESTIONS) -> Still:
    found = kept(version, "toplines", _Tabs, partial(_count, version, False))
    cells, figures, rows = {cell.measure: cell for cell in found.fields[""]}, [], []
    for question in found.questions:
        own = {name: cells[key] for key, name in question.measures.items() if key in cells}
        if not own:
            continue
        drawn = bars.bars([_bar(*pair) for pair in own.items()][:MOST_BARS], question.text)
        people = next(iter(own.values()))
        caption = f"{people.agents:,} agents, from {people.people:,} people."
        caption += f" The first {MOST_BARS} of {len(own)} rows." * (len(own) > MOST_BARS)
        figures.append(Picture(svg=drawn, caption=caption))
        rows += [
            [question.text * (not n), name, wording.level(c, c.value), wording.level_interval(c)]
            for n, (name, c) in enumerate(own.items())
        ]
    headings = ["Question", "Answer", "Value", "95% interval"]
    table = Listing(title="Every answer", headings=headings, rows=rows, numbers_from=2)
    cut = f"The first {most_figures} questions are drawn." * (len(figures) > most_figures)
    notes = [last_step(version), _METHOD, *found.notes, cut]
    return Still(figures=figures[:most_figures], tables=[table], notes=notes)


def _crosstabs(version: Version) -> tuple[dict[str, Still], list[str]]:
    found = kept(version, "crosstabs", _Tabs, partial(_count, version, True))
    tabs = {}
    for field, cells in found.fields.items():
        each = [_crossed(question, field, cells) for question in found.questions]
        figures, tables = [f for s in each for f in s.figures], [t for s in each for t in s.tables]
        tabs[field.replace("_", " ")] = Still(figures=figures, tables=tables)
    return tabs, [last_step(version), _METHOD] * bool(tabs) + found.notes


def _crossed(question: _Question, field: str, cells: Sequence[Cell]) -> Still:
    levels: dict[tuple[str, str], dict[str, Cell]] = {}
    for cell in (cell for cell in cells if cell.measure in question.measures):
        levels.setdefault((cell.field, cell.level), {})[cell.measure] = cell
    if not levels:
        return Still()
    groups = {level if own else "All agents": c for (own, level), c in levels.items()}
    first = next(key for key in question.measures if any(key in own for own in groups.values()))
    if 0 < len(question.options) <= len(bars.STACKED):
        shares = {
            level: [own[key].value or 0 for key in question.options]
            for level, own in groups.items()
            if own.keys() >= {*question.options}
        }
        names = [question.measures[key] for key in question.options]
        drawn = [bars.stacked(shares, names, question.text, question.ordered)] if shares else []
    else:
        rows = [_bar(level, own[first]) for level, own in groups.items() if first in own]
        drawn = [bars.bars(rows, f"{question.text} {question.measures[first]}")]
    by = field.replace("_", " ")
    table = Listing(
        title=f"By {by}: {question.text}",
        headings=[by.capitalize(), "People", *question.measures.values()],
        rows=[
            [
                level,
                f"{max(cell.people for cell in own.values()):,}",
                *(_in_words(own[key]) if key in own else "" for key in question.measures),
            ]
            for level, own in groups.items()
        ],
        numbers_from=1,
    )
    return Still(figures=[Picture(svg=svg, caption=f"By {by}.") for svg in drawn], tables=[table])


def _count(version: Version, is_crossed: bool) -> _Tabs:
    step, most = version.spec.run.steps - 1, MOST_CROSSED if is_crossed else MOST_QUESTIONS
    every = _questions(version, step)
    names = {name for question in every[:most] for name in question.measures}
    more = f"These are the first {most} of {len(every):,} questions; socium crosstab gives all."
    notes, fields = [more] * (len(every) > most), dict[str, list[Cell]]()
    wanted = _fields(version) if is_crossed else [""]
    for field in wanted[:MOST_FIELDS]:
        try:
            cells = crosstab(version.run, step, field, names) if field else toplines_of(version)
            fields[field] = [cell for cell in cells if cell.measure in names]
        except Withheld as refusal:
            notes.append(str(refusal))
    if not wanted:
        notes.append(f"No persona field has {MOST_LEVELS} levels or fewer.")
    notes += [f"Left out: {listed(wanted[MOST_FIELDS:])}."] * (len(wanted) > MOST_FIELDS)
    notes += ["Groups that are too small to show are left out."] * bool(version.min_cell)
    return _Tabs(questions=every[:most], fields=fields, notes=notes)


def _questions(version: Version, step: int) -> list[_Question]:
    scenario = version.run.simulation.scenario_at(step)
    choices = {own.name: own for own in parts(*scenario.items()) if isinstance(own, Choice)}
    topics: dict[tuple[str, str], list[Measure]] = {}
    for own in scenario.measures():
        topics.setdefault((own.item, own.topic or own.label), []).append(own)
    found = []
    for (_, text), measures in topics.items():
        called, options = dict[str, str](), []
        for own in measures:
            part, _, option = own.name.partition(": ")
            is_option = own.label == f'Share answering "{option}"'
            called[own.name] = option if is_option else own.label if own.topic else own.name
            options += [own.name] * (is_option and part in choices)
        ordered = any(choices[name.partition(": ")[0]].ordered for name in options)
        found.append(_Question(text=text, measures=called, options=options, ordered=ordered))
    return found


def _fields(version: Version) -> list[str]:
    """What was assigned at random, then those that the study names, or else any."""
    roster = version.roster
    roster.check_whole()

    def levels(name: str) -> int:
        values = roster.field(name)
        return len(values.dictionary) if pa.types.is_dictionary(values.type) else 0

    named = [name for name in group_fields(version) if levels(name) <= MOST_LEVELS]
    others = (name for name in roster.fields if 1 < levels(name) <= MOST_LEVELS)
    return [*version.panel.record(0, 0).labels, *(named or others)]


def _bar(name: str, cell: Cell) -> bars.Bar:
    # Those who answered at all are no option, and a bar would make them look like one.
    if cell.share and name != "Share who answered":
        return bars.Bar(name, wording.level(cell, cell.value), cell.value, cell.low, cell.high)
    return bars.Bar(name, _in_words(cell))


def _in_words(cell: Cell) -> str:
    return f"{wording.level(cell, cell.value)} ({wording.level_interval(cell)})"
