import os
from pathlib import Path

import pytest

from socium.engine import step_files
from socium.errors import Damaged, SociumError, Withheld
from socium.home.folder import Home
from socium.home.jobs import Job
from socium.llm.checks import register
from socium.population.importing import import_file
from socium.population.restricting import restrict_pool
from socium.reports.report import write_report
from socium.study_state import checkpoints, decisions, editing, runs
from socium.study_state.sights import keeping
from socium.study_state.tree import Tree
from socium.workflows import audit, cleaning, history
from socium.workflows.archives.packing import pack
from socium.workflows.archives.unpacking import unpack
from socium.workflows.exports import export
from socium.workflows.results import results
from socium.workflows.tables import parts_of
from socium.workflows.tracing import trace
from socium.workflows.withdrawing.withdrawal import withdraw

from support.forensics import places_with
from support.participants import (
    COUNT,
    LEAVER,
    STAYER,
    agent_of,
    only,
    study,
    table,
    who,
    word,
    words,
)
from support.studies import approve, finish, poll, run_new, whole_panel
from support.vllm import MODEL

slow = pytest.mark.slow
GOSSIP = '''
import numpy as np

import socium


class Gossip(socium.Scenario):
    """Each hears what the one before said last."""

    def items(self):
        return [socium.Text("say", "What do you say?", 60)]

    def measures(self):
        return [socium.Measure("spoke", "Share who spoke", share=True)]

    @property
    def labels(self):
        return {"called": tuple(self.roster.field("name").dictionary.to_pylist())}

    def setup(self, draws):
        called = self.roster.field("name").indices.fill_null(-1).to_numpy()
        return socium.State({"called": called}, {"said": np.array([""] * self.size)})

    def tell(self, state, draws):
        said = enumerate(state.world["said"].tolist())
        return [socium.Message(own, to=np.array([(n + 1) % self.size])) for n, own in said if own]

    def apply(self, state, actions, draws):
        return state.with_world(said=[own or "" for own in actions["say"]])

    def outcomes(self, state, actions):
        return {"spoke": np.array([bool(own) for own in actions["say"]])}
'''


def leave(home, number=LEAVER):
    assert places_with(home.path, *words(number))
    done = withdraw(home, "panel", [who(number)])
    assert places_with(home.path, *words(number), who(number)) == set()
    assert audit.verify(home, None).passed
    return done


def exchanges(home, agent, ref="study", step=0):
    return [own for made in trace(home, ref, agent, step).decisions for own in made.exchanges]


def test_a_version_keeps_its_results_and_others_replies_and_is_marked(home, parrot, panel):
    version = run_new(home, study())
    leaver, stayer = agent_of(version, LEAVER), agent_of(version, STAYER)
    before, points, theirs = (
        whole_panel(version),
        results(home, "study").points,
        exchanges(home, stayer),
    )

    assert leave(home).versions == ["study@v1"]

    now = Tree(home).open("study")[1]
    before["why"][leaver] = "(withdrawn) - - - - - - -"
    assert (whole_panel(now), results(home, "study").points) == (before, points)
    assert exchanges(home, stayer) == theirs
    assert {(own.prompt, own.reply) for own in exchanges(home, leaver)} == {("(withdrawn)",) * 2}
    row = now.roster.table.to_pylist()[leaver]
    assert [row[name] for name in ("source_id", "town", "age")] == [
        f"(withdrawn) {leaver}",
        None,
        None,
    ]
    mark = "the persona and text of 1 agent are erased"
    assert history.log(home, "study").versions[0].erased
    assert mark in history.show(home, "study").erased
    assert mark in runs.status(home, "study").message
    assert sum(mark in line for line in results(home, "study").warnings) == 1
    assert audit.verify(home, "study").metrics.status == "passed"
    (home.run_folder(now.key) / "erased.json").unlink()
    with pytest.raises(Damaged, match=r"erased\.json is missing"):
        results(home, "study")


def test_it_is_not_built_on_but_an_edit_draws_anew_and_reuses_others_replies(home, parrot, panel):
    spec = study(study()["scenario"]["questions"][0], steps=2)
    spec["population"] = {"pool": "panel", "size": 12}
    run_new(home, spec)
    approve(home, editing.branch(home, "study", 1, {"broadcast": "Rain."}, "person").ref)
    checkpoints.request(home, editing.branch(home, "study@v1", 1, {}, "person").ref)
    withdraw(home, "panel", [who(LEAVER)])
    assert decisions.pending(home) == []
    for act in (
        lambda: runs.run(home, "study@v2"),
        lambda: checkpoints.request(home, "study@v3"),
        lambda: editing.branch(home, "study@v1", 1, {}, "person"),
        lambda: editing.create(home, "next", spec | {"population": {"of": "study@v1"}}, "person"),
    ):
        with pytest.raises(Withheld, match="Edit it, even with no change"):
            act()
    parrot.prompts.clear()
    fresh = finish(home, editing.edit(home, "study@v1", "person").ref)
    people = {*fresh.roster.table["source_id"].to_pylist()}
    assert people == {who(n) for n in range(COUNT) if n != LEAVER}
    assert (fresh.erasure, parrot.prompts) == (None, [])


def test_a_running_job_stops_it_before_anything_is_erased(home, parrot, panel):
    node = editing.create(home, "study", study(), "person")
    with (
        Job(home.run_folder(node.key)).working(),
        pytest.raises(SociumError, match="under way: study@v1"),
    ):
        withdraw(home, "panel", [who(LEAVER)])
    assert agent_of(finish(home, "study"), LEAVER) >= 0


@slow
def test_a_study_without_them_is_untouched_and_goes_on(home, write, parrot, panel, people):
    run_new(home, poll(population={"pool": "people", "size": 20}), "other")
    report = Path(export(home, "other", "roster").path)
    import_file(
        home, write("bare.csv", table()), "panel", id_column="id", text_columns=["bio", "name"]
    )
    run_new(home, study(steps=2) | {"population": only(STAYER)})
    files = {own: own.read_bytes() for own in [report, *home.path.glob("runs/*/*/*/*")]}

    assert leave(home).versions == []

    assert {own: own.read_bytes() for own in files} == files
    parrot.prompts.clear()
    finish(home, editing.branch(home, "study", 1, {}, "person").ref)
    run_new(home, poll(population={"pool": "people", "size": 20}), "cached")
    assert parrot.prompts == []


@slow
def test_their_level_goes_from_a_version_that_never_drew_them(home, parrot, panel):
    run_new(home, study() | {"population": only(STAYER)})
    assert leave(home).versions == ["study@v1"]
    assert "No agent was theirs" in runs.status(home, "study").message
    assert audit.verify(home, "study").replay.status == "passed"


@slow
def test_a_prompt_that_others_share_stays_and_two_can_leave_in_turn(home, parrot, panel):
    spec = study(study()["scenario"]["questions"][0], persona=["town"])
    version = run_new(home, spec | {"population": {"pool": "panel", "size": 18}})
    agent, people = agent_of(version, 0), len({*version.roster.people})
    before, points = exchanges(home, agent), results(home, "study").points
    leave(home)
    leave(home, STAYER)
    now = Tree(home).open("study")[1]
    assert (exchanges(home, agent), results(home, "study").points) == (before, points)
    assert (now.erasure.agents, len({*now.roster.people})) == (6, people)
    for path in home.blobs.folder.glob("*/*"):
        os.utime(path, (0, 0))
    assert cleaning.survey(home).heaps == []


@slow
def test_what_they_gave_as_a_donor_goes_from_other_peoples_agents(home, write, parrot, panel):
    takers = write("takers.csv", "id,age,town\nt1,32,North\nt2,34,North\n")
    import_file(home, takers, "takers", id_column="id")
    fill = [{"fields": ["bio", "name"], "by": ["age"], "donors": "panel"}]
    run_new(home, study() | {"population": {"pool": "takers", "size": 2, "fill": fill}})
    leave(home)
    rows = {own["source_id"]: own for own in Tree(home).open("study")[1].roster.table.to_pylist()}
    assert (rows["t1"]["age"], rows["t1"]["bio"], rows["t1"]["name"]) == (32, None, None)
    assert word("bio", STAYER) in exchanges(home, rows["t2"]["agent_id"])[0].prompt


@slow
def test_pools_drawn_together_lose_only_that_pools_person(home, write, parrot, panel):
    others = write("others.csv", f"id,town,bio\n{who(LEAVER)},West,Someone else entirely\n")
    import_file(home, others, "others", id_column="id")
    run_new(home, study() | {"population": {"pool": ["panel", "others"], "size": COUNT + 1}})
    withdraw(home, "panel", [who(LEAVER)])
    assert places_with(home.path, *words(LEAVER), f"panel:{who(LEAVER)}") == set()
    assert (
        f"others:{who(LEAVER)}" in Tree(home).open("study")[1].roster.table["source_id"].to_pylist()
    )


@slow
def test_words_that_spread_between_agents_are_followed(home, write, parrot, panel):
    def passing_on(prompt, seed):
        own = [line for line in prompt.splitlines() if line.startswith("The zq")]
        return own[-1]

    parrot.says = passing_on
    approve(home, file := str(write("gossip.py", GOSSIP)))
    spec = study(steps=2, persona=["bio"]) | {"scenario": {"kind": "python", "file": file}}
    leaver = agent_of(run_new(home, spec), LEAVER)
    hearer, unreached = (leaver + 1) % COUNT, (leaver + 2) % COUNT
    assert word("bio", LEAVER) in exchanges(home, hearer, step=1)[0].prompt
    assert any("world.npz" in own for own in places_with(home.path, *words(LEAVER)))
    before = exchanges(home, hearer), exchanges(home, unreached, step=1)
    leave(home)
    assert (exchanges(home, hearer), exchanges(home, unreached, step=1)) == before


@slow
def test_a_large_runs_start_and_sights_are_erased_and_redacted(
    home, write, parrot, panel, monkeypatch
):
    monkeypatch.setattr(step_files, "LARGE_START", COUNT)
    monkeypatch.setattr(keeping, "FROM_AGENTS", COUNT)
    parrot.says = lambda prompt, seed: "Good morning."
    code = GOSSIP.replace('[""] * self.size', 'self.persona("bio", draws.ids).tolist()')
    approve(home, file := str(write("gossip.py", code)))
    run_new(home, study(persona=["town"]) | {"scenario": {"kind": "python", "file": file}})
    found = places_with(home.path, *words(LEAVER))
    assert {"start.npz", "start.parquet"} <= {Path(own).name for own in found}
    assert any("sights" in Path(own).parts for own in found)
    (out := home.path.with_name("out")).mkdir()
    Path(pack(home, "study", public=True).path).rename(out / "public.zip")
    assert places_with(out, word("bio", STAYER)) == set()
    leave(home)


@slow
def test_a_model_of_personas_over_an_edge_list_stays_readable(home, write, panel):
    links = "source,target\n" + "".join(f"{who(n)},{who(n + 1)}\n" for n in range(COUNT - 1))
    model = {
        "kind": "custom",
        "agents": {"older": "persona.age > 31"},
        "network": {"kind": "edges", "file": str(write("links.csv", links))},
        "updates": [{"set": {"older": "any(older, among=neighbours)"}}],
        "measures": {"older": "older", "north": "persona.town == North"},
    }
    spec = study(steps=2) | {"scenario": model, "behavior": {"kind": "rule"}}
    network = [*parts_of(run_new(home, spec), "network")]
    points = results(home, "study").points
    leave(home)
    assert results(home, "study").points == points
    assert [*parts_of(Tree(home).open("study")[1], "network")] == network
    assert "rest on what a withdrawal erased" in audit.verify(home, "study").metrics.unchecked[0]
    assert "A participant withdrew" in Path(write_report(home, "study").path).read_text()


@slow
def test_a_blend_loses_its_counts_and_a_plain_prior_is_named(home, server, people):
    prior, drawn = {"pool": "people", "by": ["town"]}, {"pool": "people", "size": 5}
    spec = poll(population=drawn, run={"steps": 1})
    plain = run_new(home, spec | {"behavior": {"kind": "grounded", **prior}}, "plain")
    blend = run_new(home, spec | {"behavior": spec["behavior"] | {"prior": prior}}, "blend")
    assert blend.prior.tables["fair"].counts.sum() > 0
    assert "p7" not in plain.roster.table["source_id"].to_pylist()
    done = withdraw(home, "people", ["p7"])
    assert done.versions == ["blend@v1"]
    assert "priors of blend@v1, plain@v1" in done.kept[-1]
    assert Tree(home).open("blend")[1].prior.tables["fair"].counts.size == 0
    assert audit.verify(home, None).passed and results(home, "blend").points


@slow
def test_embeddings_of_their_memories_go(home, parrot, worded):
    register(home, "fake", None, {"context": 150}, backend="vllm", model=MODEL, url=parrot.url)
    run_new(
        home,
        study(
            study()["scenario"]["questions"][0], persona=[], life_story={"fields": ["bio", "posts"]}
        ),
    )
    assert list(home.path.glob("cache/memories/vectors-*.db"))
    leave(home)
    assert not (home.path / "cache" / "memories").exists()


@slow
def test_archives_carry_the_mark_and_never_bring_them_back(home, tmp_path, parrot, worded):
    run_new(home, study(life_story={}))
    old = pack(home, "study", tmp_path / "old.zip").path
    leave(home)
    for public in (False, True):
        there = Home(tmp_path / f"there-{public}")
        unpack(there, pack(home, "study", tmp_path / "new.zip", public).path, "person")
        assert audit.verify(there, None).passed and history.show(there, "study").erased
        assert bool(places_with(there.path, *words(STAYER))) != public
    unpack(there := Home(tmp_path / "no-pool"), old, "person")
    assert leave(there).versions == ["study@v1"]
    cleaning.remove(home, cleaning.survey(home, "study"))
    with pytest.raises(SociumError, match=f"holds {who(LEAVER)}, who withdrew from panel"):
        unpack(home, old, "person")
    assert places_with(home.path, *words(LEAVER)) == set()


@slow
def test_a_restricted_pool_stays_restricted(home, parrot, worded):
    run_new(home, study(life_story={}))
    restrict_pool(home, "panel", 3)
    leave(home)
    assert Tree(home).open("study")[1].min_cell == 3


@slow
def test_a_spec_that_quotes_them_is_named(home, parrot, panel):
    asked = {
        "id": "q",
        "kind": "text",
        "text": f"The {word('bio', LEAVER)} sign is older than I am. Why?",
    }
    run_new(home, study(asked))
    [left] = withdraw(home, "panel", [who(LEAVER)]).left_to_you
    assert left.endswith("socium clean --study study")
    cleaning.remove(home, cleaning.survey(home, "study", cache=True))
    withdraw(home, "panel", [who(LEAVER)])
    assert places_with(home.path, *words(LEAVER)) == set()


@slow
def test_an_earlier_withdrawal_does_not_hide_what_old_versions_hold(home, write, parrot, panel):
    run_new(home, study())
    run_new(home, study() | {"population": only(0)}, "without")
    anew = write("anew.csv", "id,town\n" + "".join(f"{who(n)},East\n" for n in range(COUNT)))
    import_file(home, anew, "panel", id_column="id")
    leave(home)
    leave(home, STAYER)
    assert Tree(home).open("without")[1].roster.field("name")[0].as_py() == word("name", 0).title()


@slow
def test_an_option_that_only_they_chose_is_not_their_words(home, write, parrot):
    options = ["Agree", "Neither agree nor disagree"]
    answers = "".join(f"{who(n)},{options[n == LEAVER]},North\n" for n in range(3))
    import_file(home, write("few.csv", f"id,view,town\n{answers}"), "panel", id_column="id")
    (targets := home.inbox / "targets.csv").write_text(f"view,count\n{options[1]},5\n")
    asked = {"id": "view", "text": "A fair is good.", "options": options, "actual": "view"}
    run_new(home, study(asked, persona=["town"]) | {"population": {"pool": "panel", "size": 3}})
    points = results(home, "study").points
    assert withdraw(home, "panel", [who(LEAVER)]).left_to_you == []
    assert results(home, "study").points == points and options[1] in targets.read_text()
