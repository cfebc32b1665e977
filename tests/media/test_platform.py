import re
import shutil
from dataclasses import replace
from string import Template

import numpy as np
import pyarrow as pa
import pytest

from socium.behaviors.guessing import Guessing
from socium.behaviors.llm import LlmSpec
from socium.errors import SociumError
from socium.llm.checks import register
from socium.llm.tokens import most_tokens
from socium.population.roster import Roster
from socium.scenarios.media.posts import posts_in
from socium.scenarios.media.scenario import Media
from socium.study_state import checkpoints, editing
from socium.workflows.dashboard.agents import Arm
from socium.workflows.lives.talking import Talk, talk
from socium.workflows.results import results
from socium.workflows.tables import parts_of
from socium.workflows.tracing import trace

from support.engine import simulation, steps_of
from support.lives import approving
from support.studies import digests, finish, run_branch, run_new, run_with_stops, whole_panel
from support.vllm import MODEL as SERVED

CLAIM = {"id": "x", "text": "The moon is cheese.", "seeds": 2}
MODEL = {"kind": "llm", "model": "fake", "orders": 1, "history": 1}
CHANGES = [
    {"at": 1, "do": "label", "args": {"text": "Disputed.", "claim": "x"}},
    {"at": 2, "do": "suspend", "share": 0.2},
    {"at": 2, "set": {"ranker": "popular", "mirror": "two_way"}},
    {"at": 3, "do": "publish", "args": {"text": "Hear ye."}, "to": {"core": True}, "count": 2},
]


def platform(size=60, core=8, steps=5, behavior=None, interventions=(), **scenario):
    return {
        "population": {"size": size},
        "scenario": {"kind": "media", "core": {"count": core}, "claims": [CLAIM]} | scenario,
        "behavior": behavior or {"kind": "rule"},
        "interventions": list(interventions),
        "run": {"steps": steps},
    }


def posts(version):
    return pa.concat_tables(parts_of(version, "posts")).to_pylist()


def core_rows(version, step):
    return [row for row in version.panel.rows(0, step).to_pylist() if row["action"]]


def test_a_no_op_branch_a_resume_a_shuffle_and_a_replay_give_the_same_run(home):
    spec = platform(core=20, interventions=CHANGES, opinions="relative_agreement", conviction=0.5)
    parent = run_new(home, spec)
    assert {row["kind"] for row in posts(parent)} >= {"post", "reply", "repost"}
    assert digests(run_branch(home, "study@v1", 2)) == digests(parent)
    assert digests(run_with_stops(home, spec, "stopped")) == digests(parent)
    assert [step.digest() for step in parent.run.replay(0)] == digests(parent)
    order = np.random.default_rng(0).permutation(60)
    shuffled = replace(parent.run.simulation, roster=Roster(parent.roster.table.take(order)))
    for step in steps_of(shuffled):
        stored = parent.panel.rows(0, step.number)
        assert step.rows.sort_by("agent_id").to_pydict() == stored.sort_by("agent_id").to_pydict()


def test_a_models_posts_survive_a_no_op_branch_and_its_calls_ignore_the_crowd(home, server):
    spec = platform(core=5, behavior=MODEL, interventions=CHANGES, contents=["Opinion", "News"])
    editing.create(home, "study", spec, "person")
    estimate = checkpoints.request(home, "study").review.estimate
    assert "MiniLM" not in checkpoints.request(home, "study").in_words()
    parent = finish(home, "study")
    calls, written = len(server.prompts), posts(parent)
    assert calls <= 5 * 5 * 7 < estimate.high.calls
    assert any(row["text"].startswith("I think") for row in written)
    shutil.rmtree(home.path / "cache")
    branch = run_branch(home, "study@v1", 2)
    assert (posts(branch), whole_panel(branch)) == (written, whole_panel(parent))
    assert len(server.prompts) == calls and not any("$" in own for own in server.prompts)
    assert [step.digest() for step in parent.run.replay(0)] == digests(parent)
    editing.create(home, "vast", spec | {"population": {"size": 20_000}}, "person")
    assert checkpoints.request(home, "vast").review.estimate.requests <= 5 * 5 * 7


def test_what_a_model_decides_is_what_happens(home, server):
    likes = {"Write a post": 1e3, "Reply to a post": 1e9, "In favour": 1e9, "Surely false": 1e9}
    server.weigh, server.jitter, server.first_letter_bonus = (
        lambda text: likes.get(text, 1e-9),
        0,
        0,
    )
    version = run_new(home, platform(core=4, steps=3, behavior=MODEL, recommended=5))
    written = {row["id"]: row for row in posts(version)}
    for row in core_rows(version, 2):
        [own] = [p for p in written.values() if (p["author"], p["step"]) == (row["agent_id"], 2)]
        feed = row["feed"].split()
        assert own["parent"] == int(feed[int((row["target"] or "1")[-1]) - 1])
        assert (own["kind"], own["text"], own["stance"]) == ("reply", row["text"], 0.5)
        assert own["depth"] == written[own["parent"]]["depth"] + 1
        assert (row["attitude"], row["x_belief"]) == (0.5, 0)
        prompts = {
            d.item: d.exchanges[0].prompt
            for d in trace(home, "study", row["agent_id"], 2).decisions
        }
        assert all(written[int(n)]["text"] in prompts["action"] for n in feed)
        assert (
            f"You wrote: {row['text']}" in prompts["stance"] and "You remember" in prompts["text"]
        )
    sizes = [sum(p["root"] == root for p in written.values()) for root in written]
    assert version.panel.record(0, 2).metrics["largest_cascade"] == max(sizes)
    asked = Talk(agent=row["agent_id"], question="Why?")
    assert row["text"] in approving(home, lambda: talk(home, "study", asked)).prompt


def test_the_mirror_goes_one_way_or_both():
    def core(mirror, *changes):
        world = simulation(
            "media", 300, 5, changes, core={"count": 30}, mirror=mirror, confidence=2
        )
        state = steps_of(world)[-1].state
        return state["attitude"][state["core"]].mean(), state["attitude"][~state["core"]].mean()

    crowd, stars = (
        {"at": 0, "do": "persuade", "args": {"attitude": 1}, "to": {"core": own}}
        for own in (False, True)
    )
    assert core("one_way", crowd)[0] == core("one_way")[0]
    assert core("two_way", crowd)[0] > core("two_way")[0] + 0.1
    assert core("one_way", stars)[1] > core("one_way")[1] + 0.1


@pytest.mark.parametrize("ranker", ["chronological", "popular", "interest"])
def test_feeds_are_bounded_and_ranked_and_hide_what_was_taken_down(ranker):
    changes = [
        {"at": 3, "do": "suspend", "share": 0.2},
        {"at": 3, "do": "remove", "args": {"step": 1}},
    ]
    world = simulation(
        "media", 60, 5, changes, core={"count": 60}, ranker=ranker, window=3, recommended=1
    )
    *_, before, last = steps_of(world, behavior=Guessing(missing=0.1))
    live, state = {own.id: own for own in posts_in(before.state.world)}, before.state
    rows = [row for row in last.rows.to_pylist() if row["feed"]]
    assert len(rows) > 30 and not any(row["suspended"] for row in rows)
    for row in rows:
        feed, user = [live[int(own)] for own in row["feed"].split()], row["agent_id"]
        followed = {
            *world.network(0).speakers(user),
            *(b for a, b in state.world["follows"] if a == user),
        }
        assert len(feed) <= 5 and sum(p.author not in followed and p.to != user for p in feed) <= 1
        assert all(
            p.step > 1 and p.author != user and not state["suspended"][p.author] for p in feed
        )
        score = {
            "chronological": [p.step for p in feed],
            "popular": [p.likes + p.reposts + p.replies for p in feed],
            "interest": [-abs(p.stance - state["attitude"][user]) for p in feed],
        }[ranker]
        assert score == sorted(score, reverse=True)


@pytest.mark.slow
def test_by_interest_a_models_user_is_shown_what_is_near_in_meaning(home, server):
    pytest.importorskip("sentence_transformers")
    themes = ["My football team won the match.", "Bake the bread for an hour."]
    others = ["The striker scored two goals.", "Knead the dough with flour."]
    changes = [
        {"at": 0, "do": "publish", "args": {"text": text}, "to": {"agent_id": [agent]}}
        for agent, text in enumerate([*themes, *others])
    ]
    spec = platform(4, 4, 1, MODEL, changes, claims=[], ranker="interest", recommended=5)
    version = run_new(home, spec)
    firsts = [posts(version)[int(row["feed"].split()[0])]["text"] for row in core_rows(version, 0)]
    assert firsts == [*others, *themes]
    for agent, first in enumerate(firsts):
        [turn] = Arm(home, "study", 0).moment(agent, 0).turns
        assert first in next(line for line in turn.seen if line.startswith("Post 1."))
    assert [step.digest() for step in version.run.replay(0)] == digests(version)


def test_a_follow_list_is_imported_and_attitudes_start_from_a_field(home, write, people):
    edges = write(
        "follows.csv", "follower,followed\n" + "\n".join(f"p{n},p7" for n in range(600) if n != 7)
    )
    spec = platform(
        core=1, steps=1, network={"kind": "edges", "file": str(edges), "directed": True}
    )
    spec["population"] = {"pool": "people", "size": 600}
    spec["scenario"]["start"] = {"field": "town", "levels": {"North": 1, "South": -1}}
    version = run_new(home, spec)
    start, roster = version.run.simulation.setup(0), version.roster.table.to_pydict()
    assert np.array(roster["source_id"])[start["core"]].tolist() == ["p7"]
    assert {*zip(roster["town"], start["attitude"], strict=True)} == {
        ("North", 1),
        ("South", -1),
        ("West", 0),
    }
    assert (
        "A crowd of 599 moves by bounded confidence"
        in checkpoints.request(home, "study").in_words()
    )


@pytest.mark.parametrize(
    ("more", "said"),
    [
        ({"core": 61}, "wants 61 users, and 60 can be chosen"),
        ({"interventions": [{"at": 1, "do": "correct", "args": {"claim": "y"}}]}, "no claim 'y'"),
        ({"ranker": "viral"}, "viral"),
        ({"start": {"field": "town"}}, "no field 'town'"),
    ],
)
def test_mistakes_are_refused_before_a_run(home, more, said):
    with pytest.raises(SociumError, match=said):
        editing.create(home, "study", platform(**more), "person")


def test_its_prompts_read_in_chinese(home, server):
    words = LlmSpec(language="zh").wording(Media)
    for name, english in Media.sentences.items():
        assert {*Template(english).get_identifiers()} == {
            *Template(words.sentences[name]).get_identifiers()
        }
    server.says = lambda prompt, seed: "好。"
    claims = [CLAIM | {"text": "月亮是奶酪。"}]
    run_new(
        home,
        platform(
            core=5, steps=3, behavior=MODEL | {"language": "zh"}, claims=claims, mirror="two_way"
        ),
    )
    assert not re.findall(r"\$|[a-z]{2,}", " ".join(server.prompts))


@pytest.mark.parametrize("size", [1, 2])
def test_the_smallest_platforms_run(size):
    assert len(steps_of(simulation("media", size, 6, claims=[CLAIM], mirror="two_way"))) == 6


def test_a_prompt_names_no_post_before_it_is_picked_and_no_claim_before_its_time(home, server):
    server.weigh = lambda text: {"Reply to a post": 1e9}.get(text, 1e-9)
    server.says = lambda prompt, seed: "rule" if "What do you write" in prompt[-200:] else None
    claims = [CLAIM, {"id": "y", "text": "Mars is jam.", "seeds": 0}]
    run_new(home, platform(core=4, steps=2, behavior=MODEL | {"history": 0}, claims=claims))
    picking = [own for own in server.prompts if "Which post?" in own]
    assert picking and all("you answered: Reply to a post" in own for own in picking)
    assert not any("reply to post" in own for own in picking)
    every = "\n".join(server.prompts)
    assert "pass on as true" in every and "Mars" not in every
    assert re.search(r"replied to user \d+: rule\b", every)


def test_a_feed_that_does_not_fit_loses_the_ends_of_its_lowest_posts_and_no_claim(home, server):
    register(home, "fake", None, {"context": 600}, backend="vllm", model=SERVED, url=server.url)
    text = "On and on it goes, " * 10 + "to the end."
    claim = CLAIM | {"text": "The moon is made of cheese, and always has been, to its core."}
    likes = {"Write a post": 1e3, "Reply to a post": 1e9, "None of these": 1e9}
    server.weigh, server.jitter = lambda option: likes.get(option, 1e-9), 0
    server.first_letter_bonus = 0
    server.says = lambda prompt, seed: text if "What do you write" in prompt[-200:] else None
    spec = platform(core=7, steps=3, behavior=MODEL, claims=[claim], feed_size=8, recommended=8)
    version = run_new(home, spec)
    assert max(map(most_tokens, server.prompts)) < 600
    shortened = [own for own in server.prompts if "…" in own]
    for prompt in shortened:
        feed = re.findall(r"(?m)^Post \d\. User .*?: (On and.*?(?:…|end\.))", prompt)
        assert {*feed} <= {text, text[:40] + "…"} and feed == sorted(feed, key=len, reverse=True)
        assert "You remember" not in prompt and claim["text"][:40] + "…" not in prompt
        assert "What do you do now?" in prompt or "You have chosen" in prompt
    assert any(f": {claim['text']}" in own for own in shortened)
    assert any(f"You wrote: {text}" in own for own in shortened)
    assert "ends of posts" in " ".join(results(home, "study").warnings)
    assert [step.digest() for step in version.run.replay(0)] == digests(version)


def test_a_feed_that_cannot_fit_even_so_is_refused_before_approval(home, server):
    register(home, "fake", None, {"context": 400}, backend="vllm", model=SERVED, url=server.url)
    spec = platform(core=30, steps=3, behavior=MODEL, feed_size=20, recommended=20)
    editing.create(home, "study", spec, "person")
    with pytest.raises(SociumError, match="messages, feed or reply"):
        checkpoints.request(home, "study")


def test_nobody_is_shown_a_post_again_that_it_has_liked_or_reposted():
    habits = dict.fromkeys(("nothing", "reply", "follow", "message"), 0) | {"repost": 1, "like": 1}
    steps = steps_of(simulation("media", 12, 8, core={"count": 12}, habits=habits, window=8))
    done = set()
    for row in (row for step in steps for row in step.rows.to_pylist()):
        feed = [(row["agent_id"], own) for own in row["feed"].split()]
        assert not done & {*feed}
        done |= {feed[int(row["target"][-1]) - 1]} if row["target"] else set()
    assert len(done) > 30


def test_the_suspended_like_nothing():
    changes = [{"at": 0, "do": "suspend", "to": {"core": False}}]
    more = {"core": {"count": 5}, "mirror": "two_way", "liking": 1, "habits": {"like": 0}}
    written = posts_in(steps_of(simulation("media", 100, 3, changes, **more))[-1].state.world)
    assert written and not any(own.likes for own in written)


def test_the_crowd_notices_no_repost_that_was_taken_down(home, server):
    server.weigh = lambda text: {"Repost a post": 1e9}.get(text, 1e-9)
    changes = [{"at": 1, "do": "remove", "args": {"step": -1}}]
    spec = platform(200, 6, 2, MODEL | {"history": 0}, changes, sharing=0, notice=1)
    version = run_new(home, spec)
    assert any(row["kind"] == "repost" and row["removed"] for row in posts(version))
    before, after = (own["x_exposed"] for own in version.panel.series(0, 2))
    assert before == after


def test_a_checkpoint_says_when_a_setting_moves_no_attitude(home):
    changes = [{"at": 1, "set": {"confidence": 1, "rate": 0.1}}]
    spec = platform(interventions=changes, opinions="relative_agreement")
    editing.create(home, "study", spec, "person")
    assert "Setting confidence in a run does not" in checkpoints.request(home, "study").in_words()
