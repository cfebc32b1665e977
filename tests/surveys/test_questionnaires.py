"""Kinds of question, logic, piping and recall."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from socium.behaviors.guessing import Guessing
from socium.behaviors.llm import LlmSpec
from socium.behaviors.modelled import LlmBehavior
from socium.engine.behavior import Behavior, Decisions
from socium.errors import SociumError
from socium.home.folder import Home
from socium.llm.models import pin
from socium.llm.rehearsal import Rehearsal
from socium.scenarios.survey.bands import amount, are_bands
from socium.scenarios.survey.scenario import Survey
from socium.study_state import checkpoints, editing, runs
from socium.workflows.audit import verify
from socium.workflows.results import compare, results

from support.engine import roster, simulation, steps_of
from support.mind import options_in
from support.studies import asking, digests, run_branch, run_new, run_with_stops, whole_panel

ABC = ["a", "b", "c"]


def question(name, **more):
    return {"id": name, "text": f"Question {name}?", "options": ABC} | more


def surveyed(questions, size=200, **params):
    made = simulation("survey", size, 1, questions=questions, **params)
    return replace(made, roster=roster(size, age=np.arange(size) % 80))


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """A model that gives even chances at once."""
    models = {"embedded": pin(Home(tmp_path_factory.mktemp("home")), "embedded")}
    return LlmBehavior(LlmSpec(orders=1), LlmSpec().wording(Survey), models, Rehearsal({}))


class Given(Behavior):
    def __init__(self, **actions):
        self.actions = {name: np.array(values) for name, values in actions.items()}

    def decide(self, scenario, seen, draws):
        return Decisions.by("python", scenario.items(), self.actions, len(seen.ids))


def condition(earlier):
    """Its text, and the same in plain Python, of an agent's answers so far and its age."""
    tests = [st.just(("persona.age >= 40", lambda said, age: age >= 40))]
    if earlier:
        forms = {
            "{} == '{}'": lambda given, option: given == option,
            "{} != '{}'": lambda given, option: given not in (None, option),
            "not chose({}, '{}')": lambda given, option: given != option,
            "(missing({0}) or {0} in ['{1}'])": lambda given, option: given in (None, option),
        }
        tests += 3 * [
            st.builds(
                lambda form, name, option: (
                    form.format(name, option),
                    lambda said, age: forms[form](said.get(name), option),
                ),
                *map(st.sampled_from, (list(forms), earlier, ABC)),
            )
        ]
    one = st.one_of(tests)
    joined = st.builds(
        lambda a, b, join: (
            f"{a[0]} {'and' if join is all else 'or'} {b[0]}",
            lambda *own: join([a[1](*own), b[1](*own)]),
        ),
        one,
        one,
        st.sampled_from([all, any]),
    )
    return one | joined


@st.composite
def questionnaires(draw):
    names = [f"q{n}" for n in range(draw(st.integers(2, 7)))]
    return [
        (
            name,
            draw(st.none() | condition(names[:n])),
            draw(
                st.lists(
                    st.tuples(condition(names[: n + 1]), st.sampled_from([*names[n + 1 :], "end"])),
                    max_size=2,
                )
            ),
        )
        for n, name in enumerate(names)
    ]


def walked(logic, would_say, age):
    """One agent, one question at a time."""
    said, closed = {}, set()
    for name, shown, jumps in logic:
        closed.discard(name)
        if not closed and (not shown or shown[1](said, age)):
            said[name] = would_say[name]
        closed |= {to for (_, holds), to in jumps if holds(said, age)}
    return said


@settings(max_examples=60)
@given(questionnaires(), st.sampled_from([0, 2, "all"]), st.booleans())
def test_logic_asks_what_a_walk_through_the_questions_asks(model, logic, recall, by_model):
    written = [
        question(
            name, show_if=shown and shown[0], jumps=[{"when": c[0], "to": to} for c, to in jumps]
        )
        for name, shown, jumps in logic
    ]
    behavior, names = model if by_model else Guessing(), [name for name, *_ in logic]
    [free] = steps_of(surveyed([*map(question, names)], 80), behavior=behavior)
    [step] = steps_of(surveyed(written, 80, recall=recall), behavior=behavior)
    for age, (would_say, row) in enumerate(
        zip(free.rows.to_pylist(), step.rows.to_pylist(), strict=True)
    ):
        assert {name: row[name] for name in names if row[name]} == walked(logic, would_say, age)
    traces = step.rounds[0][1].traces
    for name in names * by_model:
        answered = np.flatnonzero(step.last.actions[name] >= 0).tolist()
        assert (traces[name].ids.tolist() if name in traces else []) == answered


def prompts(step, name):
    trace = step.rounds[0][1].traces[name]
    return {
        agent: trace.situations[n].prompt
        for agent, n in zip(trace.ids.tolist(), trace.of_agent, strict=True)
    }


def test_a_question_holds_the_agents_own_answers_levels_and_persona(model):
    text = "You said {first}, at {persona.age}. It is {frame}. {{first}} {1} {a: b}"
    written = [
        question("first", show_if="persona.age < 70"),
        question("second", text=text, intro="{frame}!"),
    ]
    [step] = steps_of(surveyed(written, factors={"frame": ["a gain", "a {first}"]}), behavior=model)
    rows, asked = step.rows.to_pylist(), prompts(step, "second")
    assert [*asked] == [n for n, row in enumerate(rows) if row["first"]]
    for agent, prompt in asked.items():
        first, frame = rows[agent]["first"], rows[agent]["frame"]
        assert (
            f"{frame}!\n\nYou said {first}, at {agent % 80}. It is {frame}. "
            "{first} {1} {a: b}" in prompt
        )
    assert stats.binomtest(sum(row["frame"] == "a gain" for row in rows), 200).pvalue > 0.01


def recalled(prompt):
    return re.findall(r'Asked "Question (\w+)\?", you answered: (\w)', prompt)


@pytest.mark.parametrize(("recall", "expected"), [(0, "p"), (1, "ps"), (2, "prs"), ("all", "pqrs")])
def test_an_agent_recalls_its_own_answers_and_calls_grow_only_with_those(model, recall, expected):
    written = [*map(question, "pqrs"), question("t", after=["p"])]
    [step] = steps_of(surveyed(written, 2000, recall=recall), behavior=model)
    rows = step.rows.to_pylist()
    for agent, prompt in prompts(step, "t").items():
        assert recalled(prompt) == [(name, rows[agent][name]) for name in expected]
    assert len(step.rounds[0][1].traces["t"].situations) == 3 ** len(expected)


def test_each_agent_gets_a_shuffled_run_in_its_own_order(model):
    shuffle = [["q", ["r", "s", "t"], "u"], ["s", "t"]]
    [step] = steps_of(
        surveyed([*map(question, "pqrstuv")], 24_000, recall="all", shuffle=shuffle), behavior=model
    )
    orders = Counter("".join(n for n, _ in recalled(own)) for own in prompts(step, "v").values())
    assert len(orders) == 12 and all(re.fullmatch("p[qu]*r(st|ts)[qu]*", own) for own in orders)
    assert stats.chisquare([*orders.values()]).pvalue > 0.01


def test_means_leave_out_what_is_no_answer_and_scales_turn_reversed_items():
    written = [
        {
            "id": "m",
            "kind": "matrix",
            "text": "Agree?",
            "rows": ["x", "y", "z"],
            "dont_know": ["?"],
        },
        {
            "id": "pay",
            "kind": "amount",
            "text": "Pay?",
            "options": ["Under $10k", "10-20k", "$20,000+"],
        },
        {"id": "r", "kind": "ranking", "text": "Rank.", "options": [*ABC, "d"], "max": 2},
    ]
    scales = {"s": {"items": ["m"], "reversed": ["m_2"]}}
    ranks = [[1, 2, 0, 0], [0, 1, 2, 0], [-1] * 4]
    given = Given(m_1=[4, 0, 5], m_2=[0, 5, 5], m_3=[3, 1, 2], pay=[0, 1, 2], r=ranks)
    [step] = steps_of(surveyed(written, 3, scales=scales), behavior=given)
    names = ["m_1.mean", "m_1: ?", "s", "pay.mean", "r: b", "r.rank: a", "r.rank: d"]
    expected = [3, 1 / 3, ((5 + 5 + 4) / 3 + (1 + 2) / 2) / 2, 40_000 / 3, 0.5, 2.25, 3.5]
    assert [step.metrics[name] for name in names] == pytest.approx(expected)
    assert step.rows["r: c"].to_pylist() == [0, 2, None]
    with pytest.raises(SociumError, match="the first 2, in order"):
        steps_of(surveyed(written[2:], 1), behavior=Given(r=[[1, 1, 0, 0]]))


@pytest.mark.parametrize(
    ("band", "expected"),
    [
        ("$10,000 to $19,999", 14_999.5), ("Less than 5", 2.5), ("65+", 65), ("501-650 元", 575.5),
        ("500 元以下", 250), ("1万以上", 10_000), ("1.5 to 2.5 hours", 2), ("500 to 2k", 1250),
        ("$1 million or more", 1e6),
        ("10.000 bis 20.000", None), ("None", None), ("9 to 5", None), ("-5 to 5", None),
    ],
)  # fmt: skip
def test_a_band_counts_as_its_middle_unless_that_is_in_doubt(band, expected):
    assert amount(band) == expected


def test_a_numbered_scale_is_no_set_of_bands():
    assert are_bands(["Under 18", "18-64", "65+"]) and not are_bands(
        ["1 - Never", "2", "3 - Always"]
    )


FAIR = {"id": "fair", "text": "Hold a fair?", "options": ["Yes", "No"]}
FOLLOWING = [
    FAIR | {"jumps": [{"when": "fair == 'No' and persona.age > 60", "to": "end"}]},
    {
        "id": "keen",
        "kind": "likert",
        "text": "Keen?",
        "dont_know": ["Unsure"],
        "show_if": "fair == 'Yes'",
    },
    {"id": "pay", "kind": "number", "text": "You said {fair}. Pay?", "after": ["keen"]},
]


def test_a_routed_survey_costs_no_more_than_its_estimate_and_is_exact(home, people, server):
    server.jitter, spec = 0, asking(*FOLLOWING, size=300, steps=2, samples=3)
    server.weigh = lambda option: 30 if option == "Yes" else 1
    control = run_new(home, spec)
    shown = checkpoints.request(home, "study").review
    assert runs.status(home, "study").usage.calls <= shown.estimate.high.calls
    assert "keen is asked only if fair is 'Yes'." in shown.in_words(["design"])
    scales = {tuple(options_in(p).values()) for p in server.prompts if "Keen?\nA" in p}
    assert {(own[0], own[-1]) for own in scales} == {
        ("Strongly agree", "Unsure"),
        ("Strongly disagree", "Unsure"),
    }
    assert digests(run_with_stops(home, spec, "stopped")) == digests(control)
    assert whole_panel(run_branch(home, "study@v1", 1)) == whole_panel(control)
    run_branch(home, "study@v1", 1, broadcast="Rain.", to={"town": "North"})
    assert [g.identical for g in compare(home, "study@v1", "study@v3").groups][-1]
    assert verify(home, "study").passed


def test_the_estimate_allows_for_a_long_question_that_made_up_answers_never_reach(
    home, people, server
):
    server.says = lambda prompt, seed: "40" if "Hours?" in prompt else None
    hours = {"id": "hours", "kind": "number", "text": "Hours?"}
    long = FAIR | {"intro": "Read this. " * 2000, "show_if": "hours == 40"}
    rows = run_new(home, asking(hours, long, size=300, samples=1, persona=["age"])).panel.rows(0, 0)
    assert not rows["fair"].null_count


def test_a_ranking_keeps_the_order_of_the_reply(home, people, server):
    def reply(prompt, seed):
        letters = {text: letter for letter, text in options_in(prompt).items()}
        return f'["{letters["c"]}", "{letters["a"]}"]'

    server.says = reply
    rows = run_new(
        home, asking(question("r", kind="ranking", max=2), size=30, samples=3)
    ).panel.rows(0, 0)
    assert [set(rows[f"r: {option}"].to_pylist()) for option in ABC] == [{2}, {0}, {1}]


def test_failures_count_against_all_who_are_asked_however_the_words_differ(home, people, server):
    server.says = lambda prompt, seed: "Pardon?" if "At 20," in prompt else None
    asked = {"id": "pay", "kind": "number", "text": "At {persona.age}, pay?"}
    run_new(home, asking(asked, size=600, samples=1, persona=[], retries=0))
    assert 0 < results(home, "study").steadiness.failed["pay"] < 0.05


@pytest.mark.parametrize(
    ("questions", "params", "said"),
    [
        ([question("p", show_if="q == 'a'"), question("q")], {}, "Only an earlier question"),
        ([question("p"), question("q", show_if="p == 'z'")], {}, "questions.1.show_if: at `'z'`"),
        (
            [question("p"), question("q", show_if="share(p == 'a') > 0")],
            {},
            "cannot look at others",
        ),
        ([question("p", show_if="age > 3")], {}, "write persona.age"),
        ([question("first"), question("q", text="{frist}?")], {}, "Did you mean 'first'"),
        ([question("p"), question("q", options=["{p}", "b"])], {}, "is the same for all"),
        ([FAIR | {"actual": "said", "text": "{persona.said}?"}], {}, "that are scored on"),
        (
            [question("p"), question("q", jumps=[{"when": "true", "to": "p"}])],
            {},
            "no later question 'p'",
        ),
        ([question("p", after=["q"]), question("q")], {}, "no earlier question 'q'"),
        ([*map(question, "pqr")], {"shuffle": [["p", "r"]]}, "that follow each other"),
        ([question("p"), question("q", after=["p"])], {"shuffle": [["p", "q"]]}, "q depends on p"),
        ([question("p")], {"scales": {"s": {"items": ["p"]}}}, "no question with values"),
        ([question("p")], {"factors": {"p": ["x", "y"]}}, "names two things"),
        ([question("p", kind="amount")], {}, "'a' is no plain band"),
        ([question("p", dont_know=["a"])], {}, "Take them out of options"),
        ([question("p", kind="amount", options=["1-3 weeks", "4-9 years"])], {}, "differ in their"),
        (
            [
                question("p", show_if="persona.said == 'Yes'"),
                FAIR | {"actual": "said", "after": ["p"]},
            ],
            {},
            "would betray them",
        ),
        (
            [question("p", text="{n}?", options=["{n}", "b"], attributes={"n": ABC})],
            {},
            "is the same for all",
        ),
    ],
)
def test_a_questionnaire_that_cannot_be_asked_is_refused(
    home, people, server, questions, params, said
):
    spec = asking(*questions, size=20)
    spec["scenario"] |= params
    with pytest.raises(SociumError, match=re.escape(said)):
        editing.create(home, "study", spec, "person")
