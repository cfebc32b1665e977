"""Scoring a procurement study against a history of winners, which no run reads."""

from typing import Final

import numpy as np

from socium.analysis.validation.chances import SIMULATION
from socium.analysis.validation.spec import SAMPLE_WINNERS, Winners
from socium.analysis.validation.winners import Awarded, baselines, scores
from socium.errors import SociumError, Withheld, listed
from socium.examples import data_file
from socium.scenarios.procurement import tenders
from socium.scenarios.procurement.tenders import FIRM, MARKET, Tenders
from socium.study_state.held_out import check_untold
from socium.study_state.versions import Version
from socium.tables.columns import Codes, fold
from socium.tables.reading import read_table
from socium.tables.sheet import Sheet

WON: Final = "won"
MOST_ROWS = 1_000_000
_YES, _NO = ("yes", "y", "true", "1", "won", "是"), ("no", "n", "false", "0", "lost", "否")


def awarded(version: Version, spec: Winners, notes: list[str]) -> Awarded:
    simulation, roster = version.run.simulation, version.roster
    if (step := simulation.steps - 1 if spec.step is None else spec.step) >= simulation.steps:
        raise SociumError(f"validation.winners.step: the last step is {simulation.steps - 1}.")
    is_sample = spec.file == SAMPLE_WINNERS
    path = data_file(f"{spec.file}.csv") if is_sample else version.home.locate(spec.file)
    sheet = read_table(path, expected=[MARKET, FIRM, WON, *spec.columns.values()], sheet=spec.sheet)
    real = _real(version, sheet, spec, notes)
    check_untold(version, WON, real[roster.ids])
    given, known = Tenders.of(roster), real >= 0
    if known.sum() < version.min_cell:
        raise Withheld("The pool is restricted, and the history holds too few of its firms.")
    won = np.zeros((simulation.replicates, len(roster)))
    for replicate, own in enumerate(won):
        state = version.panel.state(replicate, step)
        own[state.ids] = state["won"]
    lots = np.maximum(given.winners + simulation.scenario_at(step).params.extra_winners, 1)
    methods = {SIMULATION: won} | baselines(given.market, given.cost, lots)
    if is_made_up := spec.made_up or is_sample:
        notes.append("The history is made up, so these scores say nothing of real tenders.")
    if version.llm and not is_made_up:
        notes.append("A model that is told the names of firms or markets may recall who won.")
    return Awarded(
        origin=spec.origin,
        is_made_up=is_made_up,
        step=step,
        markets=len(np.unique(given.market[known])),
        firms=int(known.sum()),
        winners=int((real == 1).sum()),
        scores=scores(
            given.market[known], real[known] == 1, {n: w[..., known] for n, w in methods.items()}
        ),
    )


def _real(version: Version, sheet: Sheet, spec: Winners, notes: list[str]) -> Codes:
    """By agent id: 1 for a winner, 0 for a loser, and -1 in a market that the history lacks."""
    if len(sheet) > MOST_ROWS:
        raise SociumError(f"{sheet.name} has over {MOST_ROWS:,} rows. Keep the study's markets.")
    who = [(_key(market), _key(firm)) for market, firm in tenders.names(version.roster)]
    agents, markets = {own: agent for agent, own in enumerate(who)}, {own for own, _ in who}
    named = [sheet.labels(sheet.column(spec.columns.get(own, own))) for own in (MARKET, FIRM)]
    results: dict[tuple[str, str], bool] = {}
    for row, (market, firm, won) in enumerate(
        zip(*named, _results(sheet, spec, notes), strict=True)
    ):
        if not (market and firm):
            raise SociumError(f"{sheet.where(row)} lacks its market or its firm. Fill it in.")
        if (own := (_key(market), _key(firm))) in results:
            raise SociumError(f"{sheet.where(row)} repeats {firm!r} in {market!r}. Keep one row.")
        if won and own[0] in markets and own not in agents:
            raise SociumError(
                f"{sheet.where(row)}: the winner {firm!r} is no firm of the market {market!r} in "
                "this study. Spell it as the pool does, or add it to the pool."
            )
        results[own] = won
    told = {market for market, _ in results}
    if not told & markets:
        some = f", such as {listed(sorted(markets)[:3])}" * (not version.min_cell)
        raise SociumError(f"No market in {sheet.name} is one of the study's{some}.")
    for count, what in (
        (len(markets - told), f"Markets that {sheet.name} lacks are not scored"),
        (len(told - markets), f"Markets in {sheet.name} that the study lacks are left out"),
    ):
        notes += [f"{what}: {count:,}."] * bool(count)
    notes += sheet.notes
    return np.array([results.get(own, 0) if own[0] in told else -1 for own in who], np.int64)


def _results(sheet: Sheet, spec: Winners, notes: list[str]) -> list[bool]:
    name = sheet.column(spec.columns[WON]) if WON in spec.columns else sheet.find(WON)
    if name is None:
        if len(sheet.columns) > 2:
            notes.append(f"{sheet.name} has no column {WON}, so each row counts as a winner.")
        return [True] * len(sheet)
    cells = [_key(own or "") for own in sheet.labels(name)]
    for row in (row for row, own in enumerate(cells) if own not in (*_YES, *_NO)):
        raise SociumError(f"{sheet.where(row)}, column {name!r}, must say yes or no, or 1 or 0.")
    return [own in _YES for own in cells]


def _key(label: str) -> str:
    """A pool may hold 007 as the number 7, and a spreadsheet may write that as 7.0."""
    whole = (label := fold(label)).removesuffix(".0")
    return whole.lstrip("0") or "0" if whole.isdecimal() else label
