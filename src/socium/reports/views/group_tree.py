"""The tree of groups, with each one's people and what they did."""

from collections import Counter, defaultdict
from functools import partial

import numpy as np
from markupsafe import Markup

from socium.population.trees.tree import CHARACTER, GROUP, GroupTree
from socium.reports import drawing, wording
from socium.reports.drawing import BLUE, GREY, ORANGE, SOFT, clipped, label, short, tag
from socium.reports.listings import Listing
from socium.reports.views import people
from socium.reports.views.view import Picture, Still, View, kind_of
from socium.schema import Record
from socium.study_state.group_trees import TREE
from socium.study_state.tree import Node
from socium.study_state.versions import Version
from socium.workflows.keeping import kept

MOST_ROWS = 70
_ROW, _TOP, _NAMES, _COLUMN, _BAR = 22, 26, 230, 135, 80


class _Row(Record):
    name: str
    depth: int
    character: str
    people: float
    views: float
    """Over the whole run, and the mean of its replicates."""
    prediction: float


class _Rows(Record):
    rows: list[_Row]
    groups: int


def views(node: Node, version: Version) -> list[View]:
    if kind_of(version) != "groups" or TREE not in version.manifest.assets:
        return []
    return [View("groups", "The groups", version, partial(_still, version))]


def _still(version: Version) -> Still:
    people.check_unrestricted(version)
    version.check_has_people()
    found = kept(version, "groups", _Rows, partial(_count, version))
    answer = version.spec.scenario["prediction"]["options"][0]
    table = Listing(
        title="Each group",
        headings=["Group", "Character", "People", "Views", "Per 1,000 people", f'Say "{answer}"'],
        rows=[
            [
                row.name,
                row.character,
                f"{row.people:,.0f}",
                f"{row.views:,.0f}",
                f"{1000 * row.views / row.people:,.1f}",
                wording.percent(row.prediction),
            ]
            for row in found.rows
        ],
        numbers_from=2,
    )
    notes = [
        "Views are over the whole run, and the mean of its replicates. A group has those of the "
        "groups under it.",
        f"The largest {MOST_ROWS} of {found.groups:,} groups." * (found.groups > MOST_ROWS),
    ]
    return Still(figures=[Picture(svg=_drawn(found.rows), caption="")], tables=[table], notes=notes)


def _count(version: Version) -> _Rows:
    tree = GroupTree.model_validate_json(version.home.blobs.get(version.held(TREE)))
    roster, run = version.roster, version.spec.run
    seen, saying = np.zeros(len(roster)), np.zeros(len(roster))
    for replicate in range(run.replicates):
        for step in range(run.steps):
            state = version.panel.state(replicate, step)
            seen[roster.places(state.ids)] += state["views"] / run.replicates
        saying[roster.places(state.ids)] += state["prediction"] / run.replicates
    names = roster.field(GROUP).to_pylist()
    characters = dict(zip(names, roster.field(CHARACTER).to_pylist(), strict=True))
    sums = defaultdict[str, np.ndarray](lambda: np.zeros(3))
    for name, *own in zip(names, roster.weights, seen, saying * roster.weights, strict=True):
        for group in tree.lines[name]:
            sums[group.name] += own
    # A parent is at least as large as its child, so it is never cut before it.
    largest = sorted(sums, key=lambda name: (-sums[name][0], len(tree.lines[name])))[:MOST_ROWS]
    order = {group.name: place for place, group in enumerate(tree.groups)}
    rows = [
        _Row(
            name=name,
            depth=len(tree.lines[name]) - 1,
            character=characters.get(name, ""),
            people=sums[name][0],
            views=sums[name][1],
            prediction=sums[name][2] / sums[name][0],
        )
        for name in sorted(largest, key=lambda name: [order[g.name] for g in tree.lines[name]])
    ]
    return _Rows(rows=rows, groups=len(sums))


def _drawn(rows: list[_Row]) -> Markup:
    columns = {
        "People": ([row.people for row in rows], BLUE),
        "Views per 1,000 people": ([1000 * row.views / row.people for row in rows], ORANGE),
    }
    drawn, above = [], dict[int, tuple[int, str]]()
    for place, row in enumerate(rows):
        x, y = 4 + 16 * row.depth, _TOP + _ROW * place + 10
        above[row.depth], name = (y, row.name), row.name
        if row.depth:
            start, parent = above[row.depth - 1]
            name = name.removeprefix(parent).lstrip(",:/ ") or name
            line = f"M{x - 12} {start + 9}V{y}h8"
            drawn.append(tag("path", d=line, fill="none", stroke=GREY))
        note = row.character * (row.character != "ordinary")
        name = clipped(name, _NAMES - x - 14 - drawing.text_width(note, 11), 12)
        aside = tag("tspan", note, dx=6, font_size=11, fill=SOFT)
        weight = None if row.character else "bold"
        drawn.append(label(x, y + 4, name, aside, size=12, font_weight=weight))
    for number, (title, (values, colour)) in enumerate(columns.items()):
        x, most = _NAMES + _COLUMN * number, max(values) or 1
        drawn.append(label(x, 14, title, fill=SOFT, font_weight="bold"))
        for place, value in enumerate(values):
            y, width = _TOP + _ROW * place, _BAR * value / most
            drawn.append(tag("rect", x=x, y=y + 4, width=width, height=12, rx=2, fill=colour))
            drawn.append(label(x + width + 5, y + 14, short(value), fill=SOFT))
    layers = Counter(row.depth for row in rows)
    about = f"A tree of {len(rows)} groups in {len(layers)} layers, with their people and views."
    return drawing.picture(_NAMES + 2 * _COLUMN, _TOP + _ROW * len(rows), about, *drawn)
