import csv
import os
import subprocess

import pytest

from socium.study_state import editing, runs
from socium.study_state.spec_files import dump

from support.studies import SOCIUM, made_up_people, poll, socium, town


def rows(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def test_own_files_to_a_compared_branch(home, server, write, tmp_path):
    out = tmp_path / "out.csv"
    socium(
        home, "pool", "import", write("p.csv", made_up_people()), "--name", "people", "--id", "id"
    )
    targets = write("t.csv", "variable,level,target\njob,Farmer,10\njob,Teacher,30\n")
    socium(home, "pool", "rake", "people", "--targets", targets, "--out", out)
    assert rows(out)[0]["id"] == "p0"
    assert sum(float(row["weight"]) for row in rows(out)) == pytest.approx(40)
    socium(home, "pool", "draw", "people", "--size", 50, "--where", "age>=60", "--out", out)
    assert len(rows(out)) == 50 and min(int(row["age"]) for row in rows(out)) >= 60

    releases = (
        "series,period,published_at,value\nrain,2016-04,2016-05-09,3\nrain,2016-04,2016-07-01,4\n"
    )
    socium(home, "signals", "import", write("s.csv", releases), "--source", "weather")
    socium(home, "signals", "get", "weather", "rain", "--as-of", "2016-06-30", "--out", out)
    assert rows(out) == [{"period": "2016-04", "value": "3", "published_at": "2016-05-09"}]

    socium(home, "study", "new", "fair", "--spec", write("spec.yaml", dump(poll())))
    assert "--yes" in socium(home, "run", "fair", code=1)["error"]
    assert socium(home, "run", "fair", "--yes")["usage"]["calls"] == 1 + 48
    socium(home, "study", "branch", "fair", "--at", 2, "--broadcast", "Free!", "--to", "town=West")
    socium(home, "approve", "fair")
    assert socium(home, "run", "fair")["state"] == "done"
    effect = socium(home, "compare", "fair@v1", "fair@v2")["effects"][-6]

    socium(home, "export", "fair", "--table", "panel", "--out", out)
    panel = rows(out)
    assert list(panel[0]) == ["replicate", "step", "agent_id", "fair", "source"]
    socium(home, "export", "fair", "--table", "metrics", "--out", out)
    share = sum(row["fair"] == "Yes" for row in panel if row["step"] == "3") / 3000
    assert float(rows(out)[3]["fair: Yes"]) == pytest.approx(share) == pytest.approx(effect["b"])

    socium(home, "study", "edit", "fair@v1", "--set", "run.steps=2")
    assert socium(home, "study", "diff", "fair")["changes"][0]["path"] == "run.steps"
    socium(home, "study", "rollback", "fair", "v2")
    assert socium(home, "study", "log", "fair")["current"] == "v2"


def test_failures_are_one_json_document_and_a_non_zero_exit(home, tmp_path):
    assert "no study 'nothing'" in socium(home, "run", "nothing", code=1)["error"]
    assert "--as-of" in socium(home, "signals", "get", "a", "b", code=2)["error"]
    missing = tmp_path / "missing.csv"
    assert "missing.csv" in socium(home, "pool", "import", missing, "--name", "p", code=1)["error"]


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
@pytest.mark.parametrize(("typed", "state"), [("y\n", "done"), ("\n", "not started")])
def test_a_terminal_is_shown_the_checkpoint_and_asked(home, typed, state):
    editing.create(home, "study", town(question="[bold]Why\x1b[2J?"), "assistant")
    keyboard, terminal = os.openpty()
    os.write(keyboard, typed.encode())
    command = [*SOCIUM, "--home", str(home.path), "run", "study"]
    done = subprocess.run(command, stdin=terminal, capture_output=True, text=True, timeout=60)
    os.close(keyboard)
    os.close(terminal)
    assert "Question: [bold]Why\\x1b[2J?" in done.stderr and "Approve study@v1?" in done.stderr
    assert (runs.status(home, "study").state, done.returncode) == (state, int(state != "done"))


@pytest.mark.slow
def test_the_demo_run_again_makes_no_call_and_gives_the_same_report(home, server, tmp_path):
    demo = ["demo", "--model", "fake", "--out", tmp_path / "report.html"]
    assert "--yes" in socium(home, *demo, code=1)["error"]
    assert server.prompts == []
    first, page = socium(home, *demo, "--yes"), (tmp_path / "report.html").read_text("utf-8")
    calls = len(server.prompts)
    assert calls == sum(runs.status(home, f"demo@{v}").requests_expected for v in ("v1", "v2"))
    assert socium(home, *demo, "--yes") == first
    assert (tmp_path / "report.html").read_text("utf-8") == page
    assert len(server.prompts) == calls
    for part in (
        "Vermont",
        "Real respondents",
        "demo@v2 minus demo@v1",
        "Target (tick)",
        "postdate",
    ):
        assert part in page
