"""A column's distinct values with their counts, so that each is judged and converted only once."""

from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc

# Over all the columns of a streamed table, and for any one of them.
MOST_VALUES, MOST_EACH, FEWEST_EACH, CHARACTERS_EACH = 2_000_000, 100_000, 1500, 40


@dataclass
class Tally:
    most: int | None
    counts: dict[str, int] = field(default_factory=dict)
    """In the order of first appearance."""
    is_open: bool = False
    """Whether the column has more values than these, as ids and free text do."""
    _characters: int = 0

    @classmethod
    def bounded(cls, columns: int) -> "Tally":
        return cls(min(MOST_EACH, max(FEWEST_EACH, MOST_VALUES // columns)))

    def add(self, cells: pa.Array) -> None:
        if self.is_open:
            return
        values, counts = (side.to_pylist() for side in pc.value_counts(cells).flatten())
        for value, count in zip(values, counts, strict=True):
            if value not in self.counts:
                self._characters += len(value)
                if self.most and (
                    len(self.counts) >= self.most or self._characters > self.most * CHARACTERS_EACH
                ):
                    self.is_open = True
                    return
            self.counts[value] = self.counts.get(value, 0) + count


def shapes(cells: pa.Array) -> dict[str, str]:
    """A cell of each shape. Numbers of one shape, like 0.25 and 0.75, are read in the same way."""
    shaped = pc.replace_substring_regex(cells, r"\B0|[2-9]", "1")
    distinct = pc.unique(shaped)
    return dict(
        zip(
            distinct.to_pylist(), cells.take(pc.index_in(distinct, shaped)).to_pylist(), strict=True
        )
    )
