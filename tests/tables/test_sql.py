import json
import time

import duckdb
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from socium.errors import SociumError
from socium.tables import sql
from socium.tables.sql import Piece, json_rows, query
from socium.tables.sql_child import connect, parse
from socium.tables.sql_statement import tables_read

PEOPLE = pa.table({"id": [1, 2, 3], "name": pa.array(["Zoë", "李", None]).dictionary_encode()})


def ask(text, most_rows=100, seconds=20, **sources):
    tables = {name: lambda s=source: s for name, source in ({"people": PEOPLE} | sources).items()}
    return query(text, tables, most_rows, seconds)


@pytest.fixture
def pieces(tmp_path):
    made = []
    for step, levels in enumerate([["a", "b"], ["b", "c"], [f"v{n}" for n in range(300)]]):
        codes = pa.array([0, 1], "int8" if step < 2 else "int16")
        vote = pa.DictionaryArray.from_arrays(codes, levels)
        table = pa.table({"id": [1, 2], "vote": vote, "late": [step or None] * 2})
        pq.write_table(table, tmp_path / f"[{step}]'s.parquet")
        made.append(Piece(tmp_path / f"[{step}]'s.parquet", {"arm": "x", "step": step}))
    return made


@pytest.fixture(scope="module")
def db():
    return connect(2**28)


def test_pieces_are_one_table(pieces):
    text = "select p.*, name from panel p join people using (id) where id = 2 order by step"
    answer = ask(text, panel=pieces, most_rows=3)
    assert answer.table.column_names == ["arm", "step", "id", "vote", "late", "name"]
    assert json_rows(answer.table) == [
        ["x", 0, 2, "b", None, "李"],
        ["x", 1, 2, "c", 1, "李"],
        ["x", 2, 2, "v1", 2, "李"],
    ]
    assert not answer.cut


def test_a_filter_on_constants_opens_only_its_pieces(pieces, tmp_path):
    pieces += [Piece(tmp_path / "absent.parquet", {"arm": "x", "step": n}) for n in range(3, 999)]
    answer = ask("select vote from panel where step = 1 and vote <> 'b'", panel=pieces)
    assert json_rows(answer.table) == [["c"]]
    with pytest.raises(SociumError, match=r"absent\.parquet"):
        ask("select max(id) from panel", panel=pieces)


def test_only_named_tables_are_loaded():
    tables = {"people": lambda: PEOPLE, "name": lambda: pytest.fail("loaded")}
    assert query("summarize select name from PEOPLE", tables, 5, 20).table.num_rows == 1


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("describe a", ["a"]),
        ("select 'a', b from range(3) t(b) -- from a", []),
        ("with a as (select 1) from a, B;", ["b"]),
        ("with a as (from a) from a", ["a"]),
        ("from (with a as (select 1) from a), a", ["a"]),
        ("with recursive r as (from a union all from r) from r", ["a"]),
        ("select (from b) union from a", ["b", "a"]),
        ("pivot a on step in (0, 1) using count(*)", ["a"]),
    ],
)
def test_the_tables_that_a_statement_names(db, text, names):
    assert tables_read(parse(db, text), ["a", "b"]) == names


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "one statement"),
        ("select 1; select 2", "one statement"),
        ("drop view a", "only reads"),
        ("with d as (delete from a returning *) from d", "only reads"),
        ("set threads = 1", "only reads"),
        ("load json", "only reads"),
        ("copy a to '{file}'", "only reads"),
        ("attach '{file}'", "only reads"),
        ("from read_csv('{file}')", "cannot read from read_csv"),
        ("select (from enable_logging())", "cannot read from enable_logging"),
        ("from query('select 1')", "cannot read from query"),
        ("from '{file}'", "no table"),
        ("show tables", "The tables are: a, b"),
        ("from c", "no table 'c'. The tables are: a, b"),
        ("selec 1", "syntax error"),
    ],
)
def test_anything_else_is_refused(db, tmp_path, text, message):
    with pytest.raises(SociumError, match=message):
        tables_read(parse(db, text.format(file=tmp_path / "own.csv")), ["a", "b"])


def test_duckdb_itself_is_locked(db, tmp_path):
    file = tmp_path / "own.csv"
    file.write_text("a\n1\n")
    tries = [f"from '{file}'", f"copy (select 2) to '{file}'", "set threads = 1", "from PEOPLE"]
    for text in [*tries, "select getenv('SOCIUM_HOME')"]:
        with pytest.raises(duckdb.Error):
            db.execute(text)
    assert file.read_text() == "a\n1\n"
    assert db.execute("select current_setting('temp_directory')").fetchall() == [("",)]


def test_errors_are_readable():
    with pytest.raises(SociumError, match=r'(?s)"nme" not found.*name'):
        ask("select nme from people")
    with pytest.raises(SociumError, match="20,000 characters"):
        ask("select 1" + " " * 20_000)


def test_rows_are_cut_without_computing_the_rest():
    answer = ask("from range(1000000000000)", most_rows=3000)
    assert answer.cut and answer.table["range"].to_pylist() == list(range(3000))


def test_the_time_limit_holds_inside_one_long_call():
    before, start = psutil.Process().children(), time.monotonic()
    with pytest.raises(SociumError, match=r"more than 0\.3 s"):
        ask("select levenshtein(repeat('a', 500000), repeat('b', 500000))", seconds=0.3)
    assert time.monotonic() - start < 10
    assert set(psutil.Process().children()) <= set(before)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("select count(distinct range) from range(1000000000)", "400 MB of memory"),
        ("select length(repeat('x', 1000000000))", "400 MB of memory"),
        ("select repeat('x', 1000000) from range(70)", "larger than 64 MB"),
    ],
)
def test_memory_and_the_answer_are_limited(monkeypatch, text, message):
    if "memory" in message:
        monkeypatch.setattr(sql, "MAX_MEMORY", 400 * 2**20)
    with pytest.raises(SociumError, match=message):
        ask(text)


def test_rows_are_safe_for_json():
    expected = {
        "sum(9007199254740993)": 9007199254740993,
        "1.25": 1.25,
        "0.12345678901234567890123": "0.12345678901234567890123",
        "['nan'::double, '-inf'::double, null]": ["NaN", "-Infinity", None],
        "{'day': date '2016-11-08'}": {"day": "2016-11-08"},
        "timestamptz '2016-11-08 01:00:00+01'": "2016-11-08T00:00:00+00:00",
        "interval 90 minutes": {"months": 0, "days": 0, "seconds": 5400},
        "'ab'::blob": "0x6162",
        "map {1: true}": [[1, True]],
    }
    rows = json_rows(ask("select " + ", ".join(f"{e} as same" for e in expected)).table)
    assert json.loads(json.dumps(rows, allow_nan=False)) == [list(expected.values())]
