"""Reports cut down to what an assistant can take in."""

from typing import TypeVar

from socium.population.roster import DrawReport
from socium.population.weighting import RakeReport

MOST_GAPS, MOST_ROWS = 10, 80
Report = TypeVar("Report", DrawReport, RakeReport)


def brief(report: Report) -> Report:
    """The largest gaps, and the levels that are furthest off."""
    gaps = sorted(report.gaps, key=lambda gap: -gap.share)[:MOST_GAPS]
    worst = set(
        sorted(report.fit.rows, key=lambda row: -abs(row.achieved - row.target))[:MOST_ROWS]
    )
    rows = [
        row.model_copy(update={k: round(v, 5) for k, v in row if isinstance(v, float)})
        for row in report.fit.rows
        if row in worst
    ]
    cut = {"gaps": (len(gaps), len(report.gaps)), "levels": (len(rows), len(report.fit.rows))}
    notes = [
        f"Only the worst {shown} of {whole:,} {name} are listed."
        for name, (shown, whole) in cut.items()
        if shown < whole
    ]
    fit = report.fit.model_copy(update={"rows": rows})
    return report.model_copy(update={"gaps": gaps, "fit": fit, "notes": report.notes + notes})
