import sys

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

from socium.tables.columns import categorical
from socium.tables.parquet import from_parquet, parquet_file, rows_with, to_parquet


def test_arrows_threads_are_left_none_of_pythons_bytes_to_free_at_exit():
    table = pa.table({"age": [31, 47], "town": ["North", None]})
    data = to_parquet(table)
    holders = sys.getrefcount(data)
    file = parquet_file(data)
    assert file.read() == table
    assert sys.getrefcount(data) == holders


@pytest.mark.parametrize("seed", range(8))
def test_one_keys_rows_equal_a_filter_of_the_whole(seed):
    random, size = np.random.default_rng(seed), 60
    keys = random.integers(0, 40, size)
    codes = np.where(np.arange(size) < 10, -1, random.integers(-1, 3, size))
    table = pa.table(
        {
            "answer": categorical(codes, ["Yes", "No", "Maybe", "Never chosen"]),
            "key": np.sort(keys) if seed % 2 else keys,
            "note": [f"n{n}" if n % 3 else None for n in range(size)],
        }
    )
    data = to_parquet(table, row_group_size=7, write_statistics=seed < 6)
    assert from_parquet(data) == table
    for key in range(-1, 42):
        assert (
            rows_with(data, "key", key).to_pylist()
            == table.filter(pc.field("key") == key).to_pylist()
        )


def test_only_the_group_that_holds_a_key_is_decoded(monkeypatch):
    decoded, read = [], pq.ParquetFile.read_row_group
    monkeypatch.setattr(
        pq.ParquetFile, "read_row_group", lambda file, n: decoded.append(n) or read(file, n)
    )
    data = to_parquet(pa.table({"key": range(100)}), row_group_size=10)
    assert rows_with(data, "key", 57).to_pylist() == [{"key": 57}]
    assert len(rows_with(data, "key", 10**30)) == 0
    assert decoded == [5]
