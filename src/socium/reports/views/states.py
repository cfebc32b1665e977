"""Headline measures on a map, for a study whose agents have a US state."""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from socium.analysis.crosstabs import Cell, crosstab
from socium.analysis.estimates import FEWEST_PEOPLE
from socium.analysis.subgroups import split
from socium.engine.measures import Measure
from socium.population.levels import state_of
from socium.reports import wording
from socium.reports.drawing import short
from socium.reports.listings import Listing
from socium.reports.tile_map import BLUES, Shading, Tile, places, tile_map
from socium.reports.views.view import Picture, Still, View, kind_of, last_step, tabbed
from socium.schema import Record
from socium.study_state.tree import Node
from socium.study_state.versions import Version
from socium.tables.columns import as_text
from socium.workflows.group_table import rows_by_level
from socium.workflows.keeping import kept

MOST_MAPS = 6


class _Maps(Record):
    measures: dict[str, str]
    """Each one's title, by its name."""
    cells: list[Cell]
    notes: list[str]


def views(node: Node, version: Version) -> list[View]:
    if kind_of(version) == "interview" or not (field := _state_field(version)):
        return []
    return [tabbed("states", "By state", version, partial(_maps, version, field))]


def _state_field(version: Version) -> str | None:
    """From the roster's first rows alone. Numbers could be anyone's codes, unless called FIPS."""
    with pq.ParquetFile(version.home.blobs.path(version.held("roster"))) as file:
        for own in (own for own in file.schema_arrow if "state" in own.name.lower()):
            if pa.types.is_primitive(own.type) and "fips" not in own.name.lower():
                continue
            values = next(file.iter_batches(500, columns=[own.name]))[0].drop_null().to_pylist()
            names = [state_of(as_text(value)) for value in values]
            if len({*names} - {None}) > 1 and names.count(None) < len(names) / 5:
                return str(own.name)
    return None


def _maps(version: Version, field: str) -> tuple[dict[str, Still], list[str]]:
    found = kept(version, "states", _Maps, partial(_count, version, field))
    codes = {state_of(code): code for code in places() if len(code) == 2}
    tabs, strays = {}, set[str]()
    # A group's people are those whom it stands for, however few agents there are.
    least = 0 if version.whole_draw.smallest_group is not None else FEWEST_PEOPLE
    for name, title in found.measures.items():
        own = [cell for cell in found.cells if cell.measure == name and cell.value is not None]
        strays |= {cell.level for cell in own if state_of(cell.level) not in codes}
        if cells := {codes[s]: cell for cell in own if (s := state_of(cell.level)) in codes}:
            tabs[name] = _map(cells, title, least)
    notes = [last_step(version), *found.notes]
    if version.llm and field not in version.told_fields:
        notes.append("The model was not told an agent's state.")
    if any(cell.people < least for cell in found.cells):
        notes.append(f"A dashed state has fewer than {least} people behind it.")
    notes += ["An empty state has no agents, or too few to show."] * bool(version.min_cell)
    notes += ["Agents who are in no US state are not on the map."] * bool(strays)
    return tabs, notes if tabs else ["No measure can be shown by state."]


def _map(cells: dict[str, Cell], title: str, least: int) -> Still:
    share = next(iter(cells.values())).share
    sure = [cell for cell in cells.values() if cell.people >= least] or [*cells.values()]
    values = [cell.value or 0 for cell in sure]
    cuts = np.linspace(min(values), max(values), len(BLUES) + 1)[1:-1].tolist()
    digits = int(max(values) - min(values) < 0.1)

    def brief(value: float) -> str:
        return wording.percent(value, digits) if share else short(value)

    tiles, rows = {}, []
    for code, cell in sorted(cells.items(), key=lambda pair: str(state_of(pair[0]))):
        figure, interval = wording.level(cell, cell.value), wording.level_interval(cell)
        rows.append([str(state_of(code)), f"{cell.agents:,}", f"{cell.people:,}", figure, interval])
        said, value = f"{state_of(code)}: {figure} ({interval})", cell.value or 0
        tiles[code] = Tile(value, brief(value), said, is_faint=cell.people < least)
    drawn = tile_map(tiles, Shading(BLUES, cuts, [*map(brief, cuts)]), title)
    headings = ["State", "Agents", "People", "Value", "95% interval"]
    table = Listing(title=f"Each state: {title}", headings=headings, rows=rows, numbers_from=1)
    return Still(figures=[Picture(svg=drawn, caption=_noise(sure))], tables=[table])


def _noise(cells: list[Cell]) -> str:
    """The shades span whatever range there is, so chance alone would fill a map with contrast."""
    widths = [own.high - own.low for own in cells if own.low is not None and own.high is not None]
    if not widths:
        return "Differences between states may be chance."
    half = float(np.median(widths)) / 2
    said = f"{100 * half:.1f} points" if cells[0].share else short(half)
    return f"The median state's 95% interval is {said} either way. Smaller gaps may be chance."


def _count(version: Version, field: str) -> _Maps:
    run, step = version.run, version.spec.run.steps - 1
    scenario = run.simulation.scenario_at(step)
    every = [own for own in scenario.measures() if own.headline] or scenario.measures()
    measures = {own.name: own for own in every[:MOST_MAPS]}
    notes = [f"The first {MOST_MAPS} of {len(every):,} measures."] * (len(every) > MOST_MAPS)
    if scenario.interacting:
        cells = _of_one_run(version, field, measures)
        notes.append("Agents interact, so this is the first replicate alone, with no interval.")
    else:
        cells = [cell for cell in crosstab(run, step, field, measures) if cell.field]
    titles = {name: f"{own.topic} {own.label}".strip() for name, own in measures.items()}
    return _Maps(measures=titles, cells=cells, notes=notes)


def _of_one_run(version: Version, field: str, measures: dict[str, Measure]) -> list[Cell]:
    roster, step = version.roster, version.spec.run.steps - 1
    state, actions = version.run.after(0, step)
    founders, at = split(field, values := roster.field(field), values), roster.places(state.ids)
    groups = {level: mask[at] for level, mask in founders.items()}
    return [
        Cell(**row, low=None, high=None, step=step, field=field, share=measure.share)
        for row in rows_by_level(version.run.simulation.scenario_at(step), state, actions, groups)
        if (measure := measures.get(row["measure"]))
    ]
