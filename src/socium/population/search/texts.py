"""A pool's distinct texts under a full-text index, and whose each one is."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from filelock import FileLock
from numpy.typing import NDArray

from socium.errors import SociumError
from socium.home.disk import replacing
from socium.home.folder import Home
from socium.population.fields import field_of
from socium.population.pools import Pool, lance
from socium.schema import digest
from socium.tables import outsized
from socium.tables.columns import Codes, column, decoded

_TEXTS = pa.schema({"key": pa.int64(), "text": pa.string()})
_OWNERS = pa.schema({"key": pa.int64(), "row": pa.int64()})


class Texts:
    """A text's key is a hash of it, so what was worked out for it holds in every version."""

    def __init__(self, home: Home, pool: Pool, fields: Sequence[str] = ()) -> None:
        """By default, those of its text fields and all its posts."""
        named = [field_of(pool, name) for name in dict.fromkeys(fields)]
        chosen = named or list(pool.fields.values())
        self._with_posts = any(field.source == "posts" and field.kind == "text" for field in chosen)
        self._fields = [f for f in chosen if (named or f.kind == "text") and f.source != "posts"]
        if not (self._fields or self._with_posts):
            raise SociumError(
                f"The pool {pool.info.name} has no text to search. Name a field, use a filter, "
                "import it with a text column, or attach posts."
            )
        self.pool, self._scratch = pool, home.path / "drafts"
        self.folder = home.path / "pools" / f"{pool.info.name}.search"
        about = [(field.name, field.method) for field in self._fields]
        self._name = digest([pool.about.people, self._with_posts and pool.about.posts, about])[:16]
        self._owners = self.folder / f"owners-{self._name}.parquet"

    @cached_property
    def db(self) -> Any:
        return lance(self.folder)

    @cached_property
    def table(self) -> Any:
        """Built on first use. The owners are written last, and so vouch for the rest."""
        self.folder.mkdir(exist_ok=True)
        with FileLock(self.folder / "texts.lock"):
            if not self._owners.exists():
                self._build()
        return self.db.open_table(f"texts-{self._name}")

    def matching(self, query: str, every_word: bool, keys: Codes | None, most: int) -> pa.Table:
        """`key` and `score`, best first. The query is only words, and never syntax."""
        from lancedb.query import FullTextOperator, MatchQuery

        operator = FullTextOperator.AND if every_word else FullTextOperator.OR
        search = self.table.search(MatchQuery(query, "text", operator=operator))
        found = narrowed(search, keys).select(["key", "_score"]).limit(most).to_arrow()
        return pa.table({"key": found["key"], "score": found["_score"]})

    def owners(
        self, keys: Codes | None = None, among: NDArray[np.bool_] | None = None
    ) -> Iterator[tuple[Codes, Codes]]:
        """In parts, pairs of a text's key and a row that has it."""
        assert self.table is not None
        file, wanted = pq.ParquetFile(self._owners), None if keys is None else np.sort(keys)
        for group in range(file.num_row_groups):
            ends = file.metadata.row_group(group).column(0).statistics
            if wanted is not None and np.searchsorted(wanted, ends.min) == np.searchsorted(
                wanted, ends.max, "right"
            ):
                continue
            key, row = (own.to_numpy() for own in file.read_row_group(group).columns)
            kept = (
                np.ones(len(key), bool)
                if wanted is None
                else np.asarray(pc.is_in(key, pa.array(wanted)))
            )
            kept &= True if among is None else among[row]
            yield key[kept], row[kept]

    def read(self, keys: Codes) -> dict[int, str]:
        found = narrowed(self.table.search(), keys).limit(None).to_arrow()
        return dict(zip(found["key"].to_pylist(), found["text"].to_pylist(), strict=True))

    def _build(self) -> None:
        from lancedb.index import FTS, BTree

        key = "(md5_number_lower(text) >> 1)::BIGINT"
        with outsized.workspace(self._scratch) as db:
            outsized.load(db, "texts", self._documents())
            if not db.execute("SELECT 1 FROM texts LIMIT 1").fetchall():
                raise SociumError(
                    f"Nobody in the pool {self.pool.info.name} has any text to search."
                )
            distinct = outsized.batches(
                db, f"SELECT DISTINCT {key} AS key, text FROM texts", 10_000
            )
            rows = pa.RecordBatchReader.from_batches(
                _TEXTS, (batch.cast(_TEXTS) for batch in distinct)
            )
            table = self.db.create_table(
                f"texts-{self._name}", rows, schema=_TEXTS, mode="overwrite"
            )
            # ICU finds words in any script. Stop words differ by language, so none is dropped.
            words = FTS(base_tokenizer="icu", stem=True, remove_stop_words=False)
            table.create_index("text", config=words)
            table.create_index("key", config=BTree())
            query = f"SELECT DISTINCT {key} AS key, row FROM texts ORDER BY 1, 2"
            with replacing(self._owners) as draft, pq.ParquetWriter(draft, _OWNERS) as writer:
                for batch in outsized.batches(db, query, 100_000):
                    writer.write(batch.cast(_OWNERS))

    def _documents(self) -> Iterator[pa.Table]:
        start, names = 0, [field.name for field in self._fields]
        for part in self.pool.parts(names) if names else ():
            rows = np.arange(start, start := start + len(part))
            for name in names:
                texts = decoded(column(part, name)).cast(pa.string())
                yield pa.table({"row": rows, "text": texts}).drop_null()
        if self._with_posts and (path := self.pool.posts_file()):
            for batch in pq.ParquetFile(path).iter_batches(50_000, columns=["row", "text"]):
                yield pa.Table.from_batches([batch])


def narrowed(search: Any, keys: Codes | None) -> Any:
    """Keys are our own numbers, so no text enters the filter."""
    if keys is None:
        return search
    return search.where(f"key IN ({','.join(map(str, keys.tolist() or [-1]))})", prefilter=True)
