"""One checkpoint for all the versions of a series that have yet to run."""

from collections import defaultdict
from collections.abc import Sequence

from socium.home.allowances import Cap
from socium.home.folder import Home
from socium.schema import digest
from socium.study_state import model_review
from socium.study_state.costs import Estimate
from socium.study_state.review import DECIDING, Part, Review, review
from socium.study_state.series import Series
from socium.study_state.tree import Tree
from socium.study_state.versions import Version

CELLS_SHOWN, PROMPTS_SHOWN = 40, 12
_KINDS = {"sweep": "A sweep", "robustness": "A robustness run", "suite": "The classic suite"}


def review_series(home: Home, series: Series) -> Review:
    # A version is opened afresh, so that no roster stays in memory beside the others.
    reviewed = [
        (Version(home, node.key), review(node, version))
        for node, version in series.members(home)
        if not version.finished()
    ]
    members = [own for _, own in reviewed]
    by_ref = {member.ref: member for member in members}
    cells = [
        f"{cell.ref}{f' against {cell.control}' * bool(cell.control)}: {cell.in_words()}"
        + ("." if cell.ref in by_ref else " (has run).")
        for cell in series.cells
    ]
    if len(cells) > CELLS_SHOWN:
        cells[CELLS_SHOWN - 2 : -1] = [f"({len(cells) - CELLS_SHOWN + 1:,} more)"]
    size = f"{len(series.cells):,} cells, with {len(members):,} versions to run"
    opening = f"{_KINDS[series.kind]} of {size}."
    parts = [Part(title="Series", lines=[opening, *cells, *series.notes])]
    if series.kind != "suite":
        base = review(*Tree(home).open(series.base))
        shown = [part for part in base.parts if part.title not in (DECIDING, "Cost")]
        parts += [p.model_copy(update={"title": f"{p.title}, in {base.ref}"}) for p in shown]
    parts += _ways(reviewed)
    estimates = [member.estimate for member in members if member.estimate]
    estimate, cap = None, Cap.total(member.cap for member in members)
    if estimates:
        estimate = Estimate(
            requests=sum(each.requests for each in estimates),
            low=Cap.total(each.low for each in estimates),
            high=Cap.total(each.high for each in estimates),
            priced=any(each.priced for each in estimates),
        )
        parts.append(Part(title="Cost", lines=model_review.total_in_words(estimate, cap)))
    return Review(
        ref=series.ref,
        key=series.key,
        pilot=False,
        parts=parts,
        warnings=list(dict.fromkeys(line for member in members for line in member.warnings)),
        estimate=estimate,
        cap=cap,
        prices=digest([member.prices for member in members]),
        members=members,
    )


def _ways(reviewed: Sequence[tuple[Version, Review]]) -> list[Part]:
    """Each distinct way of deciding, and for the first few its longest prompt."""
    ways = defaultdict[str, list[Part]](list)
    for version, own in reviewed:
        [part] = (part for part in own.parts if part.title == DECIDING)
        way = digest([part.lines, version.spec.behavior, version.manifest.assets.get("prompts")])
        ways[way].append(part.model_copy(update={"title": f"{DECIDING}, as in {own.ref}"}))
    longest = [max(parts, key=lambda part: len(part.prompt or "")) for parts in ways.values()]
    unprompted = {"prompt": "(See that version's own checkpoint.)"}
    rest = [p.model_copy(update=unprompted) if p.prompt else p for p in longest[PROMPTS_SHOWN:]]
    return longest[:PROMPTS_SHOWN] + rest
