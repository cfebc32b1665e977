import numpy as np
import pyarrow as pa
import pytest

from socium.errors import SociumError
from socium.tables.columns import distinct_rows
from socium.tables.filters import matches, read_filter

TRICKY = "O'Brien\"; DROP TABLE x; --"
TABLE = pa.table(
    {
        "state": ["Ohio", "Iowa", None, TRICKY],
        "age": [30, 17, 65, None],
        "income": pa.array(["$10,000 to $19,999", "None", "None", "None"]).dictionary_encode(),
    }
)


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("state=ohio", [0]),
        ("state = Ohio | Iowa, age>=18", [0]),
        ("state!=Ohio", [1, 3]),
        ("age>17,age<=65", [0, 2]),
        ("age<30", [1]),
        ("age=17|65", [1, 2]),
        ("income=$10,000 to $19,999,age=30", [0]),
        (f"state={TRICKY}", [3]),
    ],
)
def test_typed_filters(text, rows):
    assert np.flatnonzero(matches(TABLE, read_filter(text))).tolist() == rows


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("stat=Ohio", "Did you mean 'state'"),
        ("state=Ohoi", "Did you mean 'Ohio'"),
        ("state>3", "not a number"),
        ("age=old", "needs a number"),
        ("Ohio", "Write it like"),
        ("", "Write it like"),
        ("state=Ohio,state=Iowa", "twice"),
    ],
)
def test_mistakes_are_named_instead_of_matching_nobody(text, message):
    with pytest.raises(SociumError, match=message):
        matches(TABLE, read_filter(text))


def test_grouping_many_wide_columns_agrees_with_numpy():
    rows = np.random.default_rng(0).integers(0, 1000, (300, 12))[np.arange(900) % 300]
    first, group = distinct_rows(list(rows.T), len(rows))
    expected, inverse = np.unique(rows, axis=0, return_inverse=True)
    assert (rows[first] == expected).all() and (group == inverse).all()
