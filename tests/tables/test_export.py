import csv

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from socium.errors import SociumError
from socium.tables.export import write_table

TEXTS = ["=1+1", "@cmd", "-2", 'a,"b"\nc', "Zoë"]


def test_formulas_stay_text_in_spreadsheets_and_whole_in_parquet(tmp_path):
    table = pa.table({"=name": pa.array(TEXTS).dictionary_encode(), "n": [-1, 2, 3, 4, 5]})
    assert write_table([table, table], tmp_path / "out.csv").rows == 10
    with (tmp_path / "out.csv").open(newline="", encoding="utf-8-sig") as file:
        rows = list(csv.reader(file))
    assert [row[0] for row in rows[:6]] == ["'=name", "'=1+1", "'@cmd", *TEXTS[2:]]
    assert rows[1][1] == "-1"
    write_table([table], tmp_path / "out.parquet")
    assert pq.read_table(tmp_path / "out.parquet")["=name"].to_pylist() == TEXTS


def test_a_failed_export_leaves_the_earlier_file(tmp_path):
    def parts():
        yield pa.table({"n": [1]})
        raise SociumError("damaged")

    (tmp_path / "out.csv").write_text("earlier")
    with pytest.raises(SociumError, match="damaged"):
        write_table(parts(), tmp_path / "out.csv")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]
