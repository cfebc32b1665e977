"""Who may be shown one by one, and how they are introduced."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from socium.errors import Withheld
from socium.population.fields import ID
from socium.study_state.erasures import ERASED
from socium.study_state.versions import Version
from socium.tables.columns import Codes, as_text, decoded

MOST_FIELDS, MOST_LETTERS = 5, 40


def check_unrestricted(version: Version) -> None:
    if version.min_cell:
        raise Withheld(
            f"The pool is restricted to groups of {version.min_cell:,} people or more, so no "
            "single agent is shown."
        )


def withdrawn(version: Version) -> Codes:
    """The founders whose people have withdrawn."""
    if not version.erasure:
        return np.zeros(0, np.int64)
    ids = decoded(version.roster.column(ID)).cast(pa.string())
    return np.asarray(version.roster.ids[np.asarray(pc.starts_with(ids, ERASED).fill_null(False))])


def withdrawal_notes(version: Version) -> list[str]:
    return ["Those who withdrew are not shown."] * bool(version.erasure and version.erasure.agents)


def personas(version: Version, agents: Sequence[int]) -> dict[int, str]:
    """A line for each, from the short fields that the model was told."""
    if not (version.told_fields and agents) or version.roster_is_withheld:
        return dict.fromkeys(agents, "")
    roster = version.roster
    fields = [name for name in version.told_fields if name in roster.fields][:MOST_FIELDS]
    rows = roster.table.select([*fields, "synthetic"]).take(roster.places(np.array(agents)))
    return {
        agent: " · ".join(
            [
                f"{name.replace('_', ' ')}: {text}"
                for name in fields
                if row[name] is not None and len(text := as_text(row[name])) <= MOST_LETTERS
            ]
            + ["a synthetic person"] * bool(row["synthetic"])
        )
        for agent, row in zip(agents, rows.to_pylist(), strict=True)
    }
