import sys

import pyarrow as pa

from socium.tables.parquet import parquet_file, to_parquet


def test_arrows_threads_are_left_none_of_pythons_bytes_to_free_at_exit():
    table = pa.table({"age": [31, 47], "town": ["North", None]})
    data = to_parquet(table)
    holders = sys.getrefcount(data)
    file = parquet_file(data)
    assert file.read() == table
    assert sys.getrefcount(data) == holders
