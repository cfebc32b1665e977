"""Reading real people's answers, and published figures, from a researcher's own tables."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from socium.analysis.subgroups import split
from socium.analysis.validation.people import Coded
from socium.analysis.validation.spec import Answers, Figures
from socium.engine.items import Choice
from socium.errors import SociumError, listed, suggest
from socium.home.folder import Home
from socium.population.fields import ID, PoolField
from socium.population.levels import Vocabulary, spelling
from socium.population.roster import Roster
from socium.schema import parse
from socium.stats.scores import Floats
from socium.tables.columns import Codes, as_text, encode
from socium.tables.labels import MISSING
from socium.tables.reading import read_table
from socium.tables.sheet import Sheet

MOST_ROWS = 1_000_000


@dataclass(frozen=True)
class HumanSample:
    answers: dict[str, Codes]
    """For each question: each agent's if people have ids, and else each row's."""
    weights: Floats | None
    fields: Coded
    """Without ids: those that the file has, in the agents' levels."""
    notes: list[str]


def read_answers(
    home: Home, spec: Answers, roster: Roster, choices: Mapping[str, Choice], fields: Coded
) -> HumanSample:
    for name in (name for name in spec.columns if name not in (*choices, *fields)):
        hint = suggest(name, [*choices, *fields])
        raise SociumError(f"answers.columns: there is no question or subgroup {name!r}. {hint}")
    named = [*spec.columns.values(), *filter(None, [spec.id, spec.weight])]
    sheet = read_table(
        home.locate(spec.file), expected=[*choices, *fields, *named], sheet=spec.sheet
    )
    if len(sheet) > MOST_ROWS:
        raise SociumError(f"{sheet.name} has over {MOST_ROWS:,} rows. Import it as a pool.")

    def find(name: str) -> str | None:
        return sheet.column(spec.columns[name]) if name in spec.columns else sheet.find(name)

    notes = list[str]()
    answers = {
        name: _options(sheet, own, choice, notes)
        for name, choice in choices.items()
        if (own := find(name))
    }
    if not answers:
        raise SociumError(
            f"{sheet.name} has the columns {listed(sheet.columns)}, and none is named as a "
            f"question ({listed(choices)}). Say which is which, in columns."
        )
    if unasked := [name for name in choices if name not in answers]:
        notes.append(f"{sheet.name} has no column for {listed(unasked)}, which is not scored.")
    if spec.id:
        row = _rows_of_agents(sheet, sheet.column(spec.id), roster, notes)
        answers = {name: np.append(own, -1)[row] for name, own in answers.items()}
        return HumanSample(answers, None, {}, [*sheet.notes, *notes])
    placed = {
        name: (_levels(sheet, own, name, levels, roster.field(name), notes), levels)
        for name, (_, levels) in fields.items()
        if (own := find(name))
    }
    if not placed:
        raise SociumError(
            f"{sheet.name} needs a column of the pool's ids, named as `id`, or columns of persona "
            f"fields ({listed(fields) or 'name them in by'}), to set its people beside agents."
        )
    if lacking := [name for name in fields if name not in placed]:
        notes.append(f"{sheet.name} has no {listed(lacking)}, so agents are averaged over that.")
    weights = sheet.numbers(sheet.column(spec.weight)) if spec.weight else np.ones(len(sheet))
    for line in np.flatnonzero(weights < 0):
        raise SociumError(f"{sheet.where(int(line))} has a weight below 0. Correct it.")
    if (unweighted := ~(weights > 0)).any():
        notes.append(f"{sheet.name}: {unweighted.sum():,} people have no weight, and are left out.")
    answers = {name: np.where(unweighted, -1, own) for name, own in answers.items()}
    return HumanSample(answers, weights, placed, [*sheet.notes, *notes])


def _options(sheet: Sheet, name: str, choice: Choice, notes: list[str]) -> Codes:
    # An option such as N/A is an answer, and no missing mark.
    is_marked = MISSING & {*choice.options} and name not in sheet.described
    cells = sheet.text(name) if is_marked else sheet.labels(name)
    codes, given = encode(pa.array(cells, pa.string()))
    position = {key(o): n for key in (_loose, spelling) for n, o in enumerate(choice.options)}
    places = [position.get(spelling(own), position.get(_loose(own), -1)) for own in given]
    found = np.array([*places, -1])
    if strays := [
        own for own, n in zip(given, places, strict=True) if n < 0 and own not in MISSING
    ]:
        said = f"{sheet.name}, column {name!r}, has {listed(map(repr, strays), 6)}"
        if len({*found.tolist()} - {-1}) < len(choice.options) - choice.off_scale:
            raise SociumError(
                f"{said}. Word its answers as the options are: {listed(map(repr, choice.options))}."
            )
        count = sum(map({*strays}.__contains__, cells))
        notes.append(f"{said}, which is no option. That leaves out {count:,} of its answers.")
    return found[codes]


def _loose(label: str) -> str:
    """Exports write 4 as 4.0 or 4E+00, and people end an answer with a full stop or none."""
    if re.fullmatch(r"-?\d{1,15}(\.0+|(\.\d+)?[eE]\+?\d\d?)", label):
        label = as_text(float(label))
    return spelling(label).removesuffix(".")


def _levels(
    sheet: Sheet, name: str, field: str, levels: list[str], agents: pa.Array, notes: list[str]
) -> Codes:
    if not {*levels} <= {*encode(agents)[1]}:  # They are the quartiles of a number.
        groups = split(field, agents, pa.array(sheet.numbers(name)))
        nobody = np.zeros(len(sheet), bool)
        return np.select([groups.get(level, nobody) for level in levels], range(len(levels)), -1)
    codes, given = encode(pa.array(sheet.labels(name), pa.string()))
    words = Vocabulary({field: PoolField(name=field, kind="category", levels=levels)})
    known = [words.level(field, own) or words.level(field, _loose(own)) for own in given]
    found = np.array([*(levels.index(own) if own else -1 for own in known), -1])[codes]
    if strays := [own for own, level in zip(given, known, strict=True) if not level]:
        said = (
            f"{sheet.name}, column {name!r}, has {listed(map(repr, strays), 6)}, as no agent does"
        )
        if (found[codes >= 0] < 0).mean() > 0.5:
            raise SociumError(f"{said}. Word it as theirs: {listed(map(repr, levels))}.")
        notes.append(f"{said}. That counts as missing.")
    return found


def _rows_of_agents(sheet: Sheet, name: str, roster: Roster, notes: list[str]) -> Codes:
    """-1 for an agent whose person is not in the file, or who is synthetic."""
    rows: dict[str, int] = {}
    for row, own in enumerate(sheet.labels(name)):
        if own and rows.setdefault(_id(own), row) != row:
            raise SociumError(f"{sheet.where(row)} repeats the id {own!r}. Keep one row.")
    codes, ids = encode(roster.column(ID))
    found = np.array([*(rows.get(_id(own), -1) for own in ids), -1])[codes]
    found[roster.synthetic] = -1
    if not (count := len(np.unique(found[found >= 0]))):
        some = f", such as {listed(ids[:3])}" * bool(ids and not roster.min_cell)
        raise SociumError(
            f"No id in {sheet.name}, column {name!r}, is an agent's source_id{some}. Without `id`, "
            "people are placed by persona."
        )
    if count < len(sheet):
        notes.append(
            f"{sheet.name}: {len(sheet) - count:,} people are behind no agent, and are left out."
        )
    return found


def _id(label: str) -> str:
    """A column with a gap is often exported as 17.0. An exponent has lost digits, so it stays."""
    return spelling(re.sub(r"^(\d+)\.0$", r"\1", label))


def with_figures(home: Home, spec: Figures) -> tuple[Figures, list[str]]:
    """With its file's rows as `real`."""
    if not spec.file:
        return spec, []
    sheet = read_table(home.locate(spec.file), expected=[spec.by, *spec.measures], keep_totals=True)
    numbers = np.column_stack([_numbers(sheet, name) for name in spec.measures])
    real, notes = dict[str, Sequence[float]](), list[str]()
    for row, group in enumerate(sheet.labels(sheet.column(spec.by))):
        if not group or np.isnan(numbers[row]).any():
            raise SociumError(f"{sheet.where(row)} lacks its {spec.by} or a figure. Fill it in.")
        if spelling(group) == "total":
            notes.append(f"{sheet.where(row)}: read {group!r} as the figures of all agents.")
            group = "all"
        if group in real:
            raise SociumError(f"{sheet.where(row)} repeats {group!r}. Keep one row.")
        real[group] = numbers[row].tolist()
    read = dict(spec) | {"file": None, "real": real, "origin": spec.origin or sheet.name}
    notes += [note for note in sheet.notes if "dropped the '%'" not in note]
    return parse(Figures, read, sheet.name), notes


def _numbers(sheet: Sheet, measure: str) -> Floats:
    """Percentages are shares, but a mean stays in its question's unit."""
    name = sheet.find(measure.removesuffix(".mean")) or sheet.column(measure)
    numbers, signed = sheet.numbers(name), np.array(["%" in (c or "") for c in sheet.text(name)])
    if not signed.any():
        return numbers
    for row in np.flatnonzero(~signed & (np.abs(numbers) > 0)):
        raise SociumError(
            f"{sheet.where(int(row))}, column {name!r}, has no % sign, and other rows do. Write "
            "them alike."
        )
    return numbers if measure.endswith(".mean") else numbers / 100
