"""What a model reads and does not declare: persona fields and signals."""

from typing import Any

import numpy as np
import pyarrow as pa

from socium.errors import SociumError, suggest
from socium.expressions.frame import Frame
from socium.expressions.syntax import Mistake
from socium.expressions.terms import Kind, Level, Term
from socium.population.roster import Roster
from socium.signals.bundle import Briefing
from socium.tables.columns import code_type, encode

Offered = tuple[tuple[str, bool, tuple[str, ...]], ...]
"""Each signal's name, whether it is local, and its values if they are text."""


def persona(roster: Roster, name: str) -> Term:
    roster.check_whole()
    if name not in roster.columns:
        hint = suggest(name, known) if (known := roster.fields) else "Draw them from a pool."
        raise Mistake(f"agents have no persona field {name!r}. {hint}")
    column, options = roster.field(name), list[str]()
    kind: Kind
    if pa.types.is_boolean(column.type):
        kind, values = "yes_no", column.fill_null(False).to_numpy(zero_copy_only=False)
    elif pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        kind, values = "number", column.cast(pa.float64(), False).to_numpy(zero_copy_only=False)
    elif pa.types.is_nested(column.type):
        raise Mistake("that field holds lists, and a rule reads numbers, categories and yes or no.")
    else:
        codes, options = encode(column)
        kind, values = "category", codes.astype(code_type(options))
    by_id = values[roster.places(np.arange(len(roster)))]
    return Term(kind, Level.AGENT, lambda frame: by_id[frame.state.ids], tuple(options))


def offered(briefing: Briefing) -> Offered:
    found: dict[tuple[str, bool], set[str]] = {}
    for audience, digest in briefing.digests():
        for own in digest.signals:
            found.setdefault((own.name, bool(audience)), set())
        for own in digest.facts:
            texts = {r.value for r in own.values if isinstance(r.value, str)}
            found.setdefault((own.name, bool(audience)), set()).update(texts)
    return tuple((*key, tuple(sorted(texts))) for key, texts in found.items())


def signal(signals: Offered, name: str) -> Term:
    known = {own: (is_local, options) for own, is_local, options in signals}
    if name not in known:
        hint = suggest(name, known) if known else "Add it to data.signals or data.facts."
        raise Mistake(f"the study has no signal {name!r}. {hint}")
    is_local, options = known[name]
    codes = {option: code for code, option in enumerate(options)}

    def of(frame: Frame) -> Any:
        scenario = frame.scenario
        found = scenario.local(name, frame.state.ids) if is_local else scenario.signals.get(name)
        if options:
            return np.vectorize(lambda text: codes.get(text, -1), [np.int64])(found)
        try:
            return np.asarray(found, float)
        except ValueError:
            raise SociumError(f"the signal {name!r} holds text, not figures.") from None

    level = Level.AGENT if is_local else Level.WORLD
    return Term("category" if options else "number", level, of, options)
