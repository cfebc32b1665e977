import openpyxl
import pandas as pd
import pyarrow.parquet as pq
import pyreadstat
import pytest

from socium.errors import SociumError
from socium.study_state import editing, runs
from socium.workflows.exports import export
from socium.workflows.queries import query
from socium.workflows.results import compare

from support.studies import approve, run_branch, run_new, socium, town, whole_panel


def rows(home, ref, statement):
    return query(home, ref, statement, 1000, 60).rows


def test_sql_joins_a_branch_to_its_parent_and_gets_the_effect(home):
    run_new(home, town(run={"steps": 6, "replicates": 2}))
    run_branch(home, "study", 2, set={"threshold": 0.7})
    statement = """
        SELECT avg(b.content::INT - a.content::INT) FROM panel b
        JOIN v1_panel a USING (replicate, step, agent_id) GROUP BY step ORDER BY step"""
    effects = [
        e.value for e in compare(home, "study@v1", "study@v2").effects if e.measure == "content"
    ]
    assert [gap for [gap] in socium(home, "sql", "study", statement)["rows"]] == pytest.approx(
        effects
    )
    cut = query(home, "study", "FROM roster", 3, 60)
    assert len(cut.rows) == 3 and "first 3 rows" in cut.warnings[0]
    with pytest.raises(SociumError, match="endpoints"):
        rows(home, "study", "FROM decisions")


def test_sql_reads_the_stored_steps_of_an_unfinished_run_and_says_so(home):
    editing.create(home, "study", town(run={"steps": 40}), "person")
    with pytest.raises(SociumError, match="no rows of panel yet"):
        rows(home, "study", "FROM panel")
    approve(home, "study")
    with pytest.raises(SociumError, match="cancelled"):
        runs.run(home, "study", runs.Listener(on_step=lambda: runs.cancel(home, "study")))
    found, done = (
        query(home, "study", "SELECT count(*) FROM panel", 9, 60),
        runs.status(home, "study").steps_done,
    )
    assert found.rows == [[400 * done]] and f"only {done} of its 40" in found.warnings[0]


def test_rounds_and_their_decisions_are_tables(home, server):
    model = {"kind": "llm", "model": "fake"}
    version = run_new(
        home, town(population={"size": 5}, scenario={"kind": "axelrod"}, behavior=model)
    )
    statement = """
        SELECT count(*), count(*) FILTER (move = 'Cooperate' AND step = 5), count(DISTINCT round)
        FROM rounds JOIN decisions USING (replicate, step, round, agent_id)
        SEMI JOIN replies USING (replicate, step, round, situation)"""
    assert rows(home, "study", statement) == [
        [6 * 5 * 4, sum(version.panel.rows(0, 5)["cooperated"].to_pylist()), 5]
    ]


@pytest.mark.parametrize("ending", ["csv", "parquet", "xlsx", "dta", "sav"])
def test_a_panel_with_labels_and_gaps_reads_back_from_each_format(home, tmp_path, ending):
    panel = whole_panel(run_new(home, town(population={"size": 40}, scenario={"kind": "sir"})))
    path = export(home, "study", "panel", tmp_path / f"panel.{ending}").path
    if ending == "xlsx":
        head, *body = openpyxl.load_workbook(path).active.values
        found = pd.DataFrame(body, columns=head)
    elif ending == "sav":
        found = pyreadstat.read_sav(path, apply_value_formats=True)[0]
    else:
        found = {
            "csv": pd.read_csv,
            "dta": pd.read_stata,
            "parquet": lambda p: pq.read_table(p).to_pandas(),
        }[ending](path)
    for name in ("agent_id", "status", "talk", "source"):
        assert [None if pd.isna(value) else value for value in found[name]] == panel[name]
    assert None in panel["talk"]
