"""A custom model is a scenario like any other."""

import re
from pathlib import Path

import pytest

from socium import skills
from socium.errors import SociumError
from socium.home.folder import Home
from socium.reports.report import write_report
from socium.study_state import checkpoints, editing, ledger, runs
from socium.study_state.policies import train_study
from socium.study_state.spec_files import load_file
from socium.study_state.tree import Tree
from socium.workflows.archives.packing import pack
from socium.workflows.archives.unpacking import unpack
from socium.workflows.audit import verify
from socium.workflows.examples import create_from_example, example
from socium.workflows.results import compare
from socium.workflows.series_results import series_results
from socium.workflows.sweeps import plan_sweep

from support.assistant import converse_in_memory, person, yes
from support.custom import ADOPTION, SIR, study
from support.signals import HEADER, store
from support.studies import (
    approve,
    digests,
    finish,
    run_branch,
    run_new,
    run_with_stops,
    whole_panel,
)

MARKET = {
    "about": "Made-up <b>people</b> shop.",
    "parameters": {"price": 3, "habit": 0.2},
    "meanings": {"cash": "what you have left"},
    "agents": {
        "cash": "persona.age / 5",
        "mood": {"options": ["calm", "keen"], "start": "choose(calm=1, keen=1)"},
        "alive": True,
    },
    "world": {"stock": 40, "season": {"options": ["dry", "wet"], "start": "dry"}},
    "network": {"kind": "homophilous", "by": "town"},
    "groups": {
        "house": {"sizes": {1: 1, 3: 1}, "by": "persona.town", "variables": {"pot": "uniform()"}}
    },
    "observes": {"cash": None, "mood": None, "peers": "share(mood == keen, among=neighbours)"},
    "acting": "cash >= price",
    "actions": {
        "buy": {
            "question": "Do you buy one?",
            "rule": "chance(habit + peers / 2) or heard('sale')",
        },
        "tip": {
            "question": "What do you tip?",
            "min": 0,
            "max": 10,
            "type": "whole",
            "rule": "buy",
        },
    },
    "updates": [
        {
            "when": "buy and ahead(buy) < stock",
            "set": {"cash": "cash - price - tip", "mood": "keen"},
        },
        {"set": {"season": "choose(dry=1, wet=1)", "alive": "cash > 3 or chance(0.8)"}},
    ],
    "measures": {
        "buying": "buy",
        "gini": "gini(cash)",
        "peers": "peers",
        "wet": "season == wet",
        "usual": "recent(cash, 2)",
        "home": "sum(cash, among=house) + pot",
    },
    "reward": "buy * (4 - price) - otherwise(tip, 0)",
}
MODEL = {"kind": "llm", "model": "fake", "samples": 2, "persona": ["job"]}


def market(changed=None, **sections):
    return study(MARKET | (changed or {}), population={"pool": "people", "size": 80}, **sections)


@pytest.mark.parametrize(
    "behavior", [{"kind": "rule"}, pytest.param(MODEL, marks=pytest.mark.slow)], ids=["rule", "llm"]
)
def test_it_branches_resumes_and_replays_exactly(home, people, server, behavior):
    server.jitter = 0
    spec = market(behavior=behavior, steps=4, replicates=2)
    control = run_new(home, spec)
    assert digests(run_with_stops(home, spec, "stopped")) == digests(control)
    assert whole_panel(run_branch(home, "study@v1", 2, set={"price": 3})) == whole_panel(control)
    gift = run_branch(
        home, "study@v1", 2, do="change", args={"cash": "cash + 9"}, to={"job": "Farmer"}
    )
    assert digests(gift)[:2] == digests(control)[:2] and digests(gift)[2] != digests(control)[2]
    assert verify(home, "study").passed


def test_a_model_without_actions_runs_and_asks_no_model(home, server):
    rows = run_new(home, study(SIR)).panel.rows(0, 5)
    assert set(rows["health"].to_pylist()) == {"well", "ill", "over"}
    assert verify(home, "study").passed
    with pytest.raises(SociumError, match="has no actions"):
        editing.edit(
            home, "study", "person", changes={"behavior": {"kind": "llm", "model": "fake"}}
        )


def test_a_language_model_reads_the_situation(home, people, server):
    told = [
        "You have ${cash:,.2f} and feel {mood} {{really}}.",
        {"when": "peers > 0.5", "say": "Most ({peers:.0%}) are keen."},
    ]
    behavior = MODEL | {"tell_rule": True, "glossary": {"keen": "eager"}}
    made = editing.create(
        home, "study", market({"situation": told}, behavior=behavior, steps=1), "person"
    )
    assert not [note for note in made.notes if "glossary" in note]
    finish(home, "study")
    assert all(
        re.search(r"You have \$\d+\.\d\d and feel (calm|eager) \{really\}\.", p)
        for p in server.prompts
    )
    shares = [int(n) for prompt in server.prompts for n in re.findall(r"Most \((\d+)%\)", prompt)]
    assert 0 < len(shares) < len(server.prompts) and min(shares) > 50
    assert "probability (0.2 + peers / 2)" in server.prompts[0]
    server.prompts.clear()
    run_new(home, market(behavior=MODEL, steps=1), "plain")
    assert re.search(
        r"What you have left: [\d.]+\.\nMood: \w+\.\nPeers: [\d.]+\.", server.prompts[0]
    )


@pytest.mark.slow
def test_a_policy_learns_from_its_reward_and_outlasts_a_new_price(home, people):
    editing.create(home, "study", market(), "person")
    rewards = train_study(home, "study@v1", "person", {"episodes": 40}).rewards
    assert rewards[-1] > rewards[0] + 0.3
    made = editing.edit(home, "study", "person", changes={"scenario.parameters.price": 3.5})
    assert not Tree(home).open(made.ref)[1].is_untrained


def test_a_rule_reads_only_the_signals_and_news_of_its_day(home, people):
    store(home, HEADER + "x,2019-12,2020-02-05,2\nx,2020-01,2020-03-05,7\n")
    store(home, "published_at,text,region\n2020-01-25,A bridge opens,North\n", "news")
    store(
        home, "town,Coast,Rent\nNorth,long,5\nSouth,short,9\n", "f", region="town", published="2019"
    )
    data = {
        "start": "2020-01-31",
        "region": "town",
        "signals": [{"source": "s", "series": "x"}],
        "news": [{"source": "news", "local": True}],
        "facts": [{"source": "f", "series": "Coast"}, {"source": "f", "series": "Rent"}],
    }
    model = {"measures": {
        "x": "signal.x",
        "told": {"of": "news('bridge')", "where": "signal.Coast == 'long'"},
        "untold": {"of": "news('bridge')", "where": "persona.town != 'North'"},
        "rent": "highest(signal.Rent, where=persona.town != 'South')",
    }}  # fmt: skip
    version = run_new(
        home, study(model, steps=3, data=data, population={"pool": "people", "size": 50})
    )
    found = [tuple(version.panel.record(0, step).metrics.values()) for step in range(3)]
    assert found == [(None, 1, 0, 5), (2, 0, 0, 5), (7, 0, 0, 5)]


def test_the_checkpoint_and_the_report_give_the_model_in_sentences(home, people):
    run_new(home, market())
    run_branch(home, "study@v1", 1, do="change", args={"cash": "2 * cash"}, share=0.5)
    shown = checkpoints.request(home, "study").review.in_words(["design"])
    page = Path(write_report(home, "study", by="town").path).read_text("utf-8")
    for sentence in (
        "Each agent has mood, one of calm / keen.",
        "An agent decides only if cash is at least price.",
        "mood becomes keen.",
        "That is, cash becomes 2 \N{MULTIPLICATION SIGN} cash.",
    ):
        assert sentence in shown and sentence in page
    assert "<b>people" not in page and "&lt;b&gt;people" in page


def test_the_ledger_counts_parameters_and_numbers_that_hide_in_rules(home):
    model = ADOPTION | {"acting": "not adopted and chance(0.5)"}
    editing.create(home, "study", study(model), "person")
    subjects = [row.subject for row in ledger.rows(Tree(home).open("study")[1].spec)]
    assert subjects == [
        "scenario.parameters.p",
        "scenario.parameters.q",
        "scenario.acting",
        "behavior.kind",
    ]


def test_a_sweep_varies_a_parameter(home):
    editing.create(home, "study", study(ADOPTION), "person")
    series = plan_sweep(home, "study", {"scenario.parameters.p": [0, 1]}, "person")
    approve(home, series.ref)
    runs.run(home, series.ref)
    assert [cell.value for cell in series_results(home, series).cells] == [0, 1]


@pytest.mark.slow
def test_a_public_archive_reports_without_its_personas(home, people, tmp_path):
    run_new(home, market())
    run_branch(home, "study@v1", 2, set={"price": 5})
    unpack(other := Home(tmp_path / "other"), pack(home, "study", public=True).path, "person")
    assert write_report(other, "study@v2").findings == write_report(home, "study@v2").findings


@pytest.mark.parametrize(
    ("changed", "sections", "said"),
    [
        (
            {"parameters": {"price": 3, "habit": 0.2, "idle": 1}},
            {},
            "reads idle, so it has no effect",
        ),
        (
            {"formulas": {"f": "chance(0.5)"}, "acting": "any(f, among=neighbours)"},
            {},
            "one draw for each agent",
        ),
        ({"updates": [], "measures": {"c": "cash"}}, {}, "reads the action buy, tip"),
        (
            {"updates": [{"set": {"stock": 0, "cash": "stock + tip"}}]},
            {},
            "cash reads stock from before",
        ),
        (
            {},
            {"interventions": [{"at": 1, "broadcast": "Rain."}]},
            "No heard() in the model matches",
        ),
        ({"observes": {}, "formulas": {"peers": 0}}, {"behavior": MODEL}, "told nothing"),
    ],
)
def test_what_runs_to_no_purpose_is_pointed_out(home, people, server, changed, sections, said):
    assert len(editing.create(home, "plain", market(), "person").notes) == 1  # Of the draw.
    assert said in " ".join(
        editing.create(home, "odd", market(changed, **sections), "person").notes
    )


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"set": {"cash": 1}}, "use do: change"),
        ({"set": {"price": "high"}}, "set.price: a parameter is a number"),
        ({"set": {"price": True}}, "takes a number"),
        ({"do": "change"}, "say what changes"),
        ({"do": "change", "args": {"csh": 1}}, "Did you mean 'cash'"),
        (
            {"do": "change", "args": {"cash": "peers"}},
            "interventions.0.args.cash: at `peers`, this reads an observation",
        ),
        ({"do": "change", "args": {"cash": "1 +"}}, "args.cash: cannot read"),
    ],
)
def test_a_branch_that_would_fail_is_refused_at_once(home, people, change, said):
    editing.create(home, "study", market(), "person")
    with pytest.raises(SociumError, match=re.escape(said)):
        editing.branch(home, "study", 3, change, "person")


@pytest.mark.parametrize("text", ["skill", "manual"])
def test_the_model_that_is_taught_runs(home, write, text):
    manual = Path(__file__).parents[2] / "docs" / "custom.md"
    text = skills.named("write-a-model").body if text == "skill" else manual.read_text("utf-8")
    spec = load_file(write("spec.yaml", text.split("```yaml\n")[1].split("```")[0]))
    spec["run"]["replicates"] = 1
    assert not editing.create(home, "study", spec, "person").notes
    first, last = (
        finish(home, "study").panel.record(0, n).metrics for n in (0, spec["run"]["steps"] - 1)
    )
    assert first != last


def test_an_assistant_goes_from_a_mistake_to_a_comparison(home):
    async def talk(assistant):
        schemas = (await assistant.call("study_reference", section="functions"))["schemas"]
        assert "chance(p, among=)" in schemas["functions"]["draws"]
        wrong = study(ADOPTION | {"acting": "not adoptd"})
        assert "Did you mean 'adopted'" in await assistant.refused(
            "create_study", name="s", spec=wrong
        )
        await assistant.call("create_study", name="s", spec=study(ADOPTION))
        await assistant.call("branch_study", study="s@v1", at=2, set={"p": 0.3})
        for ref in ("s@v1", "s@v2"):
            await assistant.call("request_approval", study=ref)
            await assistant.run(ref)
        return await assistant.call("get_results", study="s@v2", charts=[])

    shown = []
    found = converse_in_memory(home, talk, elicitation_callback=person([yes(), yes()], shown))
    assert "An agent decides only if adopted is no." in shown[0]
    assert found["effects"][-1]["low"] > 0.3


@pytest.mark.slow
def test_the_vaccine_campaign_protects_those_whom_it_does_not_reach(home):
    finish(home, create_from_example(home, "study", "vaccine", "person").ref)
    change = {key: v for key, v in example("vaccine").branch.items() if key != "reason"}
    version = run_branch(home, "study@v1", **change)
    found = {(e.measure, e.group): e for e in compare(home, "study@v1", "study@v2").endpoints}
    assert found["vaccinated", "reached"].low > 0.05 and found["infected", "not reached"].high < 0
    assert {row.status for row in ledger.rows(version.spec)} == {"assumed"}
