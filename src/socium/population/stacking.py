"""Several pools as one."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from socium.population.fields import ID, PoolField, PoolInfo, field_of
from socium.population.levels import spelling, state_of
from socium.population.pools import Pool
from socium.stats.raking import Floats
from socium.tables.columns import Codes, categorical, column, decoded, encode

SOURCE = "source_pool"


class Stack:
    """Ids start with their pool's name, and each pool weighs as much as it has people."""

    def __init__(self, pools: Sequence[Pool]) -> None:
        self._pools, self.info = pools, combined([pool.info for pool in pools])
        self._starts = np.cumsum([0, *(pool.info.rows for pool in pools)])
        names = dict.fromkeys(name for pool in pools for name in pool.fields)
        self.fields = {n: merged([p.fields[n] for p in pools if n in p.fields]) for n in names}
        levels = [pool.info.name for pool in pools]
        self.fields[SOURCE] = PoolField(name=SOURCE, kind="category", levels=levels)

    def read(self, columns: Sequence[str]) -> pa.Table:
        wanted = [name if name == ID else field_of(self, name).name for name in columns]
        own = ([n for n in wanted if n == ID or n in pool.fields] for pool in self._pools)
        tables = [
            pool.read(n) if n else pa.table({}) for pool, n in zip(self._pools, own, strict=True)
        ]
        return self._joined(tables, np.diff(self._starts), wanted)

    def take(self, rows: Codes) -> pa.Table:
        source = self._source(rows)
        tables = [
            pool.take(own - start) if len(own := rows[source == n]) else pa.table({})
            for n, (pool, start) in enumerate(zip(self._pools, self._starts, strict=False))
        ]
        joined = self._joined(
            tables, np.bincount(source, minlength=len(tables)), [ID, *self.fields]
        )
        return joined.take(np.argsort(np.argsort(source, kind="stable")))

    def weights(self) -> Floats:
        found = (pool.weights() for pool in self._pools)
        return np.concatenate([own * np.count_nonzero(own) / (own.sum() or 1) for own in found])

    def are_synthetic(self, rows: Codes) -> NDArray[np.bool_]:
        return np.array([pool.info.synthetic for pool in self._pools])[self._source(rows)]

    def _source(self, rows: Codes) -> Codes:
        return np.searchsorted(self._starts, rows, side="right") - 1

    def _joined(self, tables: Sequence[pa.Table], sizes: Codes, names: Sequence[str]) -> pa.Table:
        found = {}
        for name in names:
            parts = [
                column(t, name) if name in t.column_names else pa.nulls(n)
                for t, n in zip(tables, sizes, strict=True)
            ]
            if name == SOURCE:
                found[name] = categorical(
                    np.repeat(np.arange(len(sizes)), sizes), self.fields[name].levels
                )
            elif name == ID:
                prefixes = (f"{pool.info.name}:" for pool in self._pools)
                ids = (
                    pc.utf8_replace_slice(own.cast(pa.string()), 0, 0, p)
                    for own, p in zip(parts, prefixes, strict=True)
                )
                found[name] = pa.concat_arrays(list(ids))
            else:
                found[name] = joined(parts, self.fields[name])
        return pa.table(found)


def combined(infos: Sequence[PoolInfo], rows: int | None = None) -> PoolInfo:
    months = [info.collected or "" for info in infos]
    return PoolInfo(
        name=" + ".join(info.name for info in infos),
        rows=rows or sum(info.rows for info in infos),
        origin="; ".join(dict.fromkeys(info.origin for info in infos)),
        licence="; ".join(
            dict.fromkeys(info.licence or "no licence is recorded" for info in infos)
        ),
        collected=max(months) if all(months) else None,
        weighted=any(info.weighted for info in infos),
    )


def merged(fields: Sequence[PoolField]) -> PoolField:
    """One field that can hold the values of all. It is model-inferred if any of them is."""
    shown = next((field for field in fields if field.source == "model-inferred"), fields[0])
    if len({field.kind for field in fields}) > 1:
        return shown.model_copy(update={"kind": "text", "levels": []})
    levels, written = dict[str, str](), [level for field in fields for level in field.levels]
    # One pool may name the states that another abbreviates.
    named = [state_of(level) or "" for level in written if not level.isdecimal()]
    for level in (
        named if len(named) == len(written) and all(named) and {*named} & {*written} else written
    ):
        levels.setdefault(spelling(level), level)
    return shown.model_copy(update={"levels": list(levels.values())})


def joined(parts: Sequence[pa.Array], field: PoolField) -> pa.Array:
    """Columns of the fields that were merged into `field`, one after the other."""
    if field.kind == "category":
        position = {spelling(level): code for code, level in enumerate(field.levels)}
        coded = (encode(p) if p.type != pa.null() else (np.full(len(p), -1), []) for p in parts)
        codes = [
            np.array(
                [
                    *(
                        position.get(spelling(x), position.get(spelling(state_of(x) or x)))
                        for x in own
                    ),
                    -1,
                ],
                np.int32,
            )[c]
            for c, own in coded
        ]
        return categorical(np.concatenate(codes), field.levels)
    numeric = pa.float64() if any(p.type == pa.float64() for p in parts) else pa.int64()
    kind = pa.string() if field.kind == "text" else numeric
    return pa.concat_arrays([decoded(part).cast(kind, safe=False) for part in parts])
