"""The files that people bring. Every sample is made up."""

import gzip
import json
import math
from contextlib import suppress
from itertools import count

import pyarrow as pa
import pytest

from socium.errors import SociumError
from socium.home.folder import Home
from socium.memories.transcripts.reading import read_transcripts
from socium.population.codebook import pattern_of, read_codebook
from socium.population.pools import Pools
from socium.population.spec import Weighting
from socium.population.targets.reading import read_targets
from socium.population.tracts.reading import read_town
from socium.population.tracts.spec import Tracts
from socium.population.trees.reading import read_tree
from socium.signals.imported.options import TableOptions
from socium.signals.importing import import_file
from socium.study_state.questionnaires import read_with_questions
from socium.tables.edges import read_edges
from socium.tables.parquet import to_parquet
from socium.tables.reading import read_table

from support import mutating
from support.fuzzing import fuzz
from support.samples import qualtrics, word, workbook

TABLE = """\
A survey
id,name,pay,share,day
1,"Lee, Ann","$1,234.50",45%,2016-05-06 8:30 AM
2,Bo,(5),5%,13/06/2016
3,NA,1e3,,Q2 2016
Total,,7,,
"""


@pytest.fixture
def saved(tmp_path):
    def saved(data, name="given.csv"):
        (tmp_path / name).write_bytes(data)
        return tmp_path / name

    return saved


def encoded(*texts):
    return [text.encode() for text in texts]


TABLES = {
    "delimited": lambda: encoded(
        TABLE,
        "sep=;\n;Male;;Female;\nstate;18-29;30+;18-29;30+\nOhio;1.234,5;2;3;4\nIowa;5-;6;7;8\n",
        "a\tb\n# note\n6 May 2016\t1 234\n2016年5月6日\t２\n",  # noqa: RUF001
    ),
    "encoded": lambda: [
        TABLE.encode("utf-16"),
        gzip.compress(TABLE.encode(), mtime=0),
        "a,b\ncafé,1\n".encode("cp1252"),
    ],
    "json": lambda: encoded(
        '{"a": 1, "b": {"c": [1, {}]}}\n{"a": 2.5}\n', '[{"a": "x"}, {"b": 1}]'
    ),
    "excel": lambda: [workbook()],
    "zip": lambda: [mutating.zipped({"a/one.csv": "a,b\n1,2\n", "two.csv": "b,a\n3,4\n"})],
    "parquet": lambda: [
        to_parquet(
            pa.table({"a": [1.5, None], "b": ["x", "y"], "c": pa.array([0, 9], "timestamp[s]")})
        )
    ],
}


@pytest.mark.parametrize("kind", TABLES)
def test_tables(saved, kind):
    def read(data):
        sheet = read_table(saved(data))
        for column in list(sheet.columns)[:8]:
            for convert in (sheet.typed, sheet.labels, sheet.numbers, sheet.dates):
                with suppress(SociumError):
                    convert(column)

    fuzz(read, TABLES[kind](), 30, share=2 if kind == "delimited" else 1)


@pytest.mark.parametrize("has_pool", [False, True])
def test_targets(home, saved, people, has_pool):
    pool = Pools(home).open("people") if has_pool else None
    samples = encoded(
        "variable,level,target\njob,Farmer,48%\njob,Teacher,52%\nage,18-29,20%\nage,30+,80%\n",
        "town,job,count\nNorth,Farmer,10\nNorth,Teacher,12\nNorth,Total,22\nSouth,Farmer,3\n"
        "South,Teacher,4\nWest,Farmer,1\nWest,Teacher,2\n",
        "Adults (in thousands)\ntown,Total,Farmer,Teacher\nTotal,32,14,18\nNorth,22,10,12\n"
        "South,7,3,4\nWest,3,1,2\n",
    )

    def read(data):
        for margin in read_targets(home, Weighting(targets=str(saved(data))), pool).margins:
            assert all(0 <= share < math.inf for share in margin.cells.values())

    fuzz(read, samples[: 2 + has_pool], 30, share=1.5)


def test_codebooks(saved):
    def read(data):
        for entry in read_codebook(saved(data, "codes.json")).values():
            pa.array([entry.about, *entry.labels(), *entry.labels().values()])
            pa.compute.match_substring_regex(pa.array(["1"]), pattern_of(entry.missing))

    sex = {"question": "Sex?", "values": {"1": "1. Male", "2.0": "Female"}, "missing": [-9, "n.a"]}
    fuzz(read, encoded(json.dumps({"sex": sex, "age": "Age?", "own": {"1": "Yes"}})), 100)


def test_signals(tmp_path, saved):
    home, numbers = Home(tmp_path / "signals"), count()
    samples = encoded(
        "series,period,published_at,value\nx,2016-05,2016-06-03,4.7\nx,2016-05,2016-07-08T08:30Z,5\n",
        "date,cpi,jobs\n2016-01-01,1.5,3\n2016-02-01,1.6,\n2016-03-01,1.7,5\n",
        "published_at,text\n2016-01-01,Rain fell.\n2016-01-02 8:30,Prices rose.\n",
        "series,period,region,value\nx,2016Q1,Ohio,4\nx,2016Q2,Iowa,5\n",
    )

    def read(data):
        options = TableOptions(delay=None if b"published_at" in data else 30)
        import_file(home, saved(data), f"s{next(numbers)}", options)

    fuzz(read, samples, 25, share=3)


def test_tracts(home, saved):
    sample = (
        b"tract,lon,lat,a,b,neighbours\n1,-87.6,41.8,10,5,2 3\n2,-87.7,41.8,0,9,1\n3,-87,41,4,4,\n"
    )

    def read(data):
        read_town(home, Tracts(file=str(saved(data)), groups=["a", "b"]))[0].model_dump_json()

    fuzz(read, [sample, b"tract,x,y,a,b\n1,0,0,1,2\n2,0,1,3,4\n3,1,0,5,6\n4,1,1,7,8\n"], 30)


def test_trees_of_groups(saved):
    sample = b"group,parent,population,character\nAll,,30,\nYoung,All,10,calm\nOld,All,20,\n"
    fuzz(lambda data: read_tree(saved(data))[0].model_dump_json(), [sample], 30)


def test_edge_lists(saved):
    fuzz(lambda d: read_edges(saved(d)), [b"# A\n1 2\n2 3 0.5\n", b"from,to\na,b\nb,c\n"], 30)


CODED = {"code": "V1", "question": "Vote?", "options": ["Yes", "No"], "options_code": [1, 2]}
QUESTIONNAIRES = {
    "qualtrics.qsf": [json.dumps(qualtrics())],
    "socioverse.json": [
        json.dumps([CODED | {"merge_mapping": {"3": 2}}]),
        json.dumps({"a": {"id": 1, "content": "Rent?", "choices": ["A. 0-500", "B. 500+"]}}),
    ],
    "spreadsheet.csv": [
        "id,text,kind,options,rows,min,max,show_if\na,Vote?,single,Yes|No|Not sure,,,,\n"
        "b,Age?,integer,,,18,99,a == 'Yes'\nc,Rate,grid,Good;Bad,x|y,,,\n"
        "d,Rent?,bands,Under $500|$500-$999|$1000 or more,,,,\n"
    ],
}


@pytest.mark.parametrize("name", QUESTIONNAIRES)
def test_questionnaires(home, saved, name):
    def read(data):
        scenario = {"kind": "survey", "file": str(saved(data, name))}
        spec = {"population": {"size": 5}, "behavior": {"kind": "llm"}, "run": {"steps": 1}}
        read_with_questions(home, spec | {"scenario": scenario})[0].model_dump_json()

    fuzz(read, encoded(*QUESTIONNAIRES[name]), 30, share=2 if name.endswith("qsf") else 1)


TRANSCRIPTS = {
    "a.txt": lambda: encoded("[00:01] **Ann**: Where?\nBo Li  0:42\nHere.\nQ1. Why?\nBo\tSo.\n"),
    "a.vtt": lambda: encoded(
        "WEBVTT\n\nNOTE a\n\n1\n00:01.000 --> 00:02.000\n<v Ann>Hi <b>you</b>\n"
    ),
    "a.srt": lambda: encoded("1\n00:00:01,000 --> 00:00:02,000\n{\\an8}[Speaker 1] Hi\nAnn: Yes\n"),
    "a.jsonl": lambda: encoded(
        '{"id": 1, "speaker": "A", "text": "Hi", "date": "2016-05", "importance": 5}\n' * 2
    ),
    "a.docx": lambda: [word()],
    "a.zip": lambda: [mutating.zipped({"x/a.txt": "Ann: Hi\nBo: Yes\n", "b.docx": word()})],
}


@pytest.mark.parametrize("name", TRANSCRIPTS)
def test_transcripts(home, saved, name):
    def read(data):
        read_transcripts(home, [str(saved(data, name))], None, [])

    fuzz(read, TRANSCRIPTS[name](), 25, share=0.7)
