"""Runs as they go on, results, an agent's life, and what was known when."""

import json

import pytest

from socium.reports import reading, wording
from socium.study_state import editing, runs
from socium.study_state.tree import Tree
from socium.workflows.dashboard import agents, progress
from socium.workflows.dashboard.pulse import pulse
from socium.workflows.results import compare
from socium.workflows.tracing import trace

from support.signals import HEADER, store
from support.studies import approve, asking, finish, run_branch, run_new, town


def test_a_run_is_watched_cancelled_and_resumed(home, visitor, people, server):
    server.says = lambda prompt, seed: "?" if "West" in prompt and "Farmer" in prompt else None
    spec = asking(size=60, steps=4, ask="sample", samples=1, retries=0, max_failures=1)
    editing.create(home, "study", spec, "person")
    cap, seen = approve(home, "study").review.cap, []

    def look():
        if (now := progress.progress(home, "study")).status.steps_done == 2:
            seen.extend([now, pulse(home), visitor.get("/"), visitor.get("/studies/study/v1")])
            visitor.press(seen[-1], "/cancel")

    with pytest.raises(Exception, match="cancelled"):
        runs.run(home, "study", runs.Listener(on_step=look))
    now, beat, overview, page = seen
    assert (now.share, now.cap.calls) == (0.5, cap.calls) and now.seconds_left > 0 and beat.is_busy
    assert "running" in overview.text and "2 of 4" in overview.text
    version = Tree(home).open("study")[1]
    missing = sum(version.panel.rows(0, step)["fair"].null_count for step in range(2))
    assert missing and f"{missing} of 120 decisions" in page.text
    assert f"of a cap of {cap.calls}" in page.text and "<svg" in page.source
    assert "Resume" in visitor.get("/studies/study/v1").text
    runs.run(home, "study")
    assert pulse(home).state != beat.state
    assert "See the results" in visitor.get("/studies/study/v1").text


def test_curves_are_the_stored_measures(home):
    version = run_new(home, town(run={"steps": 3, "replicates": 3}))
    [(measure, lines)] = progress.curves(version, 1)
    stored = [[m[measure.name] for m in version.panel.series(r, 3)] for r in range(3)]
    earlier, latest = ([point.value for point in line] for line in lines.values())
    assert latest == stored[2]
    assert earlier == pytest.approx([(a + b) / 2 for a, b in zip(*stored[:2], strict=True)])


def test_a_branch_is_compared_once_and_followed_in_both_arms(
    home, visitor, people, server, monkeypatch
):
    run_new(home, asking(size=90, steps=2))
    run_branch(home, "study", 1, broadcast="The fair is free.", to={"town": "North"})
    page = visitor.get(path := "/studies/study/v2/results?by=job")
    assert "exploratory" in page.text and "Methods" not in page.text
    effects = compare(home, "study@v1", "v2", "job").endpoints
    first = [own for own in effects if own.measure == effects[0].measure]
    assert len(first) == 5 and any(own.value for own in first)
    for effect in first:
        assert (
            f"{wording.level(effect, effect.b)} {wording.difference(effect, effect.value)}"
            in page.text
        )
    assert "job: Farmer" in page.text and "intervention" in page.text
    with monkeypatch.context() as patched:
        patched.setattr(reading, "read", None)
        assert visitor.get(path).source == page.source
    Tree(home).name("study@v1", "control", "person")
    assert "control (v1)" in visitor.get(path).text

    roster = Tree(home).open("study")[1].roster.table.to_pylist()
    reached, other = (next(r for r in roster if r["town"] == t) for t in ("North", "West"))
    page = visitor.get(f"/studies/study/v2/agents?agent={reached['agent_id']}")
    assert "Heard The fair is free." in page.text and reached["source_id"] in page.text
    for ref in ("study@v1", "study@v2"):
        prompt = trace(home, ref, reached["agent_id"], 1).decisions[0].exchanges[0].prompt
        assert " ".join(prompt.split()) in page.text
    assert "is free" not in visitor.get(f"/studies/study/v2/agents?agent={other['agent_id']}").text


def test_a_rule_agent_saw_what_it_acted_on(home):
    run_new(home, town(run={"steps": 2}))
    [arm] = agents.arms(home, Tree(home).find("study"), 0)
    for agent in (0, 7, 399):
        before, after = arm.rows(agent, range(5)).values()
        [turn] = arm.moment(agent, 1).turns
        assert f"{before['alike']} belong" in turn.seen[0]
        assert [answer for _, answer in turn.did] == [after["decision"]]


def test_odd_addresses_are_explained(home, visitor):
    run_new(home, town(run={"steps": 1}))
    for path, said in {
        "/studies/stuyd": "Did you mean 'study'?",
        "/studies/study/v9": "Its last is v1",
        "/studies/study/s1": "no series",
        "/studies/study/v1/agents?agent=400": "0 to 399",
        "/studies/study/v1/agents?agent=-1": "whole number",
        "/studies/study/v1/agents?step=1": "steps 0 to 0",
        "/studies/study/v1/agents?replicate=1": "replicates 0 to 0",
        "/checkpoints/nothing": "no such checkpoint",
        "/pools/people": "no pool",
        "/elsewhere": "no page",
    }.items():
        assert said in visitor.get(path).text


def test_a_damaged_study_is_named_and_hides_no_other(home, visitor):
    broken = run_new(home, town(run={"steps": 1}), "broken")
    run_new(home, town(run={"steps": 1}), "whole")
    home.blobs.path(broken.key).write_text("{}")
    for page in map(visitor.get, ("/", "/runs")):
        assert "whole" in page.text and broken.key[-12:] in page.text and "damaged" in page.text


def test_a_damaged_entry_of_the_cache_is_made_again(home, visitor):
    run_new(home, town(run={"steps": 1}))
    page = visitor.get("/studies/study/v1/design")
    [entry] = home.path.glob("cache/dashboard/*")
    entry.write_text(json.dumps(json.loads(entry.read_text())).replace("schelling", "other"))
    assert visitor.get("/studies/study/v1/design").source == page.source


def test_a_branch_shows_the_figure_that_it_put_in_place_of_the_real_one(home, visitor):
    store(home, HEADER + "x,2016-04,2016-05-06,5\nx,2016-05,2016-06-03,4.7\n")
    data = {"start": "2016-06-01", "signals": [{"source": "s", "series": "x"}]}
    editing.create(home, "study", town(data=data, run={"steps": 2}), "person")
    editing.branch(home, "study", 1, {"signals": {"x": 9}}, "person")
    real, changed = (visitor.get(f"/studies/study/{v}/signals").text for v in ("v1", "v2"))
    assert "x: 5 for 2016-04, published 2016-05-06 1 2016-07-01 x: 4.7 for 2016-05" in real
    assert "x: 5 for 2016-04" in changed and "x: 9 " in changed and "4.7" not in changed


def test_a_series_is_shown_as_it_stood(home, visitor):
    rows = "x,2016-04,2016-05-06,5\nx,2016-04,2016-06-03,5.5\nx,2016-05,2016-06-03,4.7\n"
    store(home, HEADER + rows)
    text = visitor.get("/signals/s?as_of=2016-05-20").text
    assert "2016-04 2016-05-06 5 revised 5.5" in text and "2016-05 not yet" in text
    assert "revised" not in visitor.get("/signals/s").text


def test_a_finished_version_has_its_slow_tabs_fetched_ahead(home, visitor):
    def ahead(path):
        return [own["href"] for _, own in visitor.get(path).elements if "data-ahead" in own]

    editing.create(home, "study", town(), "person")
    assert ahead("/studies/study/v1") == []
    finish(home, "study")
    results, views = (f"/studies/study/v1/{tab}" for tab in ("results", "views"))
    assert ahead("/studies/study/v1") == [results, views]
    assert ahead(results) == [views]
