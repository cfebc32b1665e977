"""What expressions give, against plain Python, NumPy and SciPy."""

import re
import statistics
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from socium.expressions.language import FUNCTIONS, reference
from socium.expressions.syntax import read
from socium.expressions.wording import Words
from socium.population.roster import Roster

from support.custom import observed
from support.engine import roster

SIZE, NAN = 60, np.nan
_random = np.random.default_rng(3)
X = np.where(_random.random(SIZE) < 0.15, NAN, _random.integers(1, 20, SIZE))
TOWN = _random.choice(["North", "South", "West", None], SIZE, p=[0.4, 0.4, 0.15, 0.05])
PEOPLE = roster(SIZE, x=[None if x != x else x for x in X], town=TOWN.tolist())
WORLD = {"network": {"kind": "random", "degree": 4}, "groups": {"house": {"size": 4}}}


def each(text, people=PEOPLE, **model):
    values, state = observed(text, people, **WORLD | model)
    return np.broadcast_to(values, len(state))[state.ids.argsort()]


def circles(among):
    state = observed("1", PEOPLE, **WORLD)[1]
    if among == "neighbours":
        speaker, hearer = state.network.links
        return [speaker[hearer == agent].tolist() for agent in range(SIZE)]
    keys = {"everyone": [0] * SIZE, "house": state["house"], "persona.town": TOWN}[among]
    return [
        [b for b in range(SIZE) if a == b or (keys[a] is not None and keys[a] == keys[b])]
        for a in range(SIZE)
    ]


def gini(values):
    return sum(abs(a - b) for a in values for b in values) / (2 * len(values) * sum(values))


FIGURES = {
    "sum": sum,
    "mean": statistics.fmean,
    "lowest": min,
    "highest": max,
    "median": statistics.median,
    "sd": statistics.pstdev,
    "gini": gini,
}
AMONG = ["everyone", "neighbours", "house", "persona.town"]


@pytest.mark.parametrize("others", [False, True])
@pytest.mark.parametrize("among", AMONG)
def test_figures_over_others_equal_a_plain_loop(among, others):
    members = [
        [X[b] for b in own if X[b] > 3 and not (others and a == b)]
        for a, own in enumerate(circles(among))
    ]
    about = f"among={among}, where=persona.x > 3, others={str(others).lower()}"
    for name, work in FIGURES.items():
        expected = [work(own) if own or name == "sum" else NAN for own in members]
        np.testing.assert_allclose(each(f"{name}(persona.x, {about})"), expected, atol=1e-12)
    quartiles = [np.quantile(own, 0.25) if own else NAN for own in members]
    np.testing.assert_allclose(each(f"quantile(persona.x, 0.25, {about})"), quartiles)
    large = [[x > 9 for x in own] for own in members]
    assert each(f"count({about})").tolist() == [*map(len, members)]
    for name, work in {"count": sum, "any": any, "all": all}.items():
        assert each(f"{name}(persona.x > 9, {about})").tolist() == [*map(work, large)]
    shares = [sum(own) / max(1, len(own)) for own in large]
    np.testing.assert_allclose(each(f"share(persona.x > 9, {about})"), shares)


@pytest.mark.parametrize("among", AMONG[1:])
def test_own_is_the_value_of_the_agent_who_looks(among):
    near = [[X[b] for b in own if abs(X[b] - X[a]) < 5] for a, own in enumerate(circles(among))]
    found = each(f"mean(persona.x, among={among}, where=abs(persona.x - own(persona.x)) < 5)")
    np.testing.assert_allclose(found, [np.mean(own) if own else NAN for own in near])


@pytest.mark.parametrize("among", AMONG)
def test_someone_is_another_member_and_the_commonest_is_the_commonest(among):
    picked = each(f"someone(persona.agent_id, among={among}, where=persona.x > 3)")
    commonest = each(f"commonest(persona.town, among={among})")
    for agent, members in enumerate(circles(among)):
        offered = [b for b in members if b != agent and X[b] > 3]
        assert picked[agent] in offered if offered else np.isnan(picked[agent])
        counts = Counter(sorted(TOWN[b] for b in members if TOWN[b])).most_common(1)
        assert ["North", "South", "West", None][commonest[agent]] == (counts or [[None]])[0][0]


@pytest.mark.parametrize("others", [False, True])
@pytest.mark.parametrize("among", AMONG)
def test_each_counts_a_group_once(among, others):
    house = observed("1", PEOPLE, **WORLD)[1]["house"]
    houses = [
        {house[b] for b in own if X[b] > 3} - {house[a] if others else None}
        for a, own in enumerate(circles(among))
    ]
    about = f"among={among}, where=persona.x > 3, others={str(others).lower()}, each=house"
    assert each(f"sum(house, {about})").tolist() == [*map(sum, houses)]
    medians = [statistics.median(own) if own else NAN for own in houses]
    np.testing.assert_array_equal(each(f"median(house, {about})"), medians)


def test_someone_is_picked_evenly():
    picked = each("someone(rank(persona.agent_id, among=house), among=house)", roster(8000))
    assert stats.chisquare(np.bincount(picked.astype(int))[1:]).pvalue > 0.001


def test_someone_can_be_another_group_whatever_its_size():
    people = roster(9000, town=["North"] * 8000 + ["South"] * 500 + ["West"] * 500)
    picked = each("someone(persona.town, each=persona.town)", people)
    assert set(picked[:8000]) == {1, 2} and set(picked[8000:8500]) == {0, 2}
    assert (picked[8000:] == 0).mean() == pytest.approx(0.5, abs=0.05)


def test_a_queue_serves_in_order_and_a_pick_is_exact():
    known = ~np.isnan(X)
    assert each("rank(persona.x)")[known].tolist() == stats.rankdata(X[known], "min").tolist()
    ahead, place = each("ahead(persona.x)"), each("ahead(1, where=not missing(persona.x))")
    assert ahead[known].tolist() == [np.nansum(X[place < own]) for own in place[known]]
    assert sorted(place[known]) == [*range(known.sum())] != place[known].tolist()
    first = each("ahead(1, order=-persona.x, among=persona.town) == 0")
    assert X[first & (TOWN == "North")].tolist() == [np.nanmax(X[TOWN == "North"])]
    assert each("count(pick(2, among=house), among=house)").tolist() == [2] * SIZE
    assert (picked := each("pick(7, where=persona.x > 9)")).sum() == 7
    assert (X[picked] > 9).all()


@pytest.mark.parametrize(
    ("text", "law"),
    [
        ("uniform(2, 5)", stats.uniform(2, 3)),
        ("normal(3, 2)", stats.norm(3, 2)),
        ("lognormal(40, 0.7)", stats.lognorm(0.7, scale=40)),
        ("exponential(3)", stats.expon(scale=3)),
        ("gumbel()", stats.gumbel_r()),
        ("beta(2, 5)", stats.beta(2, 5)),
        ("gamma(2, 3)", stats.gamma(2, scale=3)),
        ("integer(-1, 4)", stats.randint(-1, 5)),
        ("poisson(0.3)", stats.poisson(0.3)),
        ("poisson(5000)", stats.poisson(5000)),
        ("binomial(12, 0.3)", stats.binom(12, 0.3)),
        ("binomial(1e9, 2e-9)", stats.binom(10**9, 2e-9)),
        ("binomial(5, 1)", stats.binom(5, 1)),
        ("chance(0.3)", stats.bernoulli(0.3)),
    ],
)
def test_a_draw_is_scipys_quantile_at_the_same_luck(text, law):
    luck = each("uniform()", roster(500))
    expected = law.ppf(1 - luck if text.startswith("chance") else luck)
    np.testing.assert_allclose(each(text, roster(500)), expected, rtol=1e-9)
    assert stats.kstest(luck, "uniform").pvalue > 0.001


def test_choices_have_their_chances_and_nobody_leaves_an_option_that_gains():
    many = roster(30_000)
    before = each("choose(a=1, b=3, c=6)", many)
    assert np.bincount(before) / 30_000 == pytest.approx([0.1, 0.3, 0.6], abs=0.01)
    assert (each("logit(a=0, b=log(3), c=log(6))", many) == before).all()
    assert (each("choose(a=1, b=9, c=6)", many)[before == 1] == 1).all()
    assert set(each("logit(a=none, b=0, c=0)", many)) == {1, 2}
    assert each("choose({5: 1, 10: 3})", many).mean() == pytest.approx(8.75, abs=0.05)
    assert (each("best(low=10 - persona.x, high=0)") == np.where(X <= 10, 0, 1)).all()


def test_draws_are_shared_only_where_asked():
    many = roster(4000)
    assert abs(each("normal() - normal()", many).std() - 2**0.5) < 0.05
    assert len(set(each("uniform(among=everyone)", many))) == 1
    assert len(set(each("uniform(among=house)", many))) == 1000
    assert (
        not each("sd(luck, among=house)", many, formulas={"luck": "uniform(among=house)"}).max()
        > 1e-9
    )
    # Each link has a draw of its own, so two who share a neighbour get different ones.
    assert len(set(each("highest(uniform(), among=neighbours)", many))) > 3900


NUMBERS = st.recursive(
    st.sampled_from(["a", "b", "0.5", "2", "3"]),
    lambda inner: st.one_of(
        st.builds("{} {} {}".format, inner, st.sampled_from("+-*"), inner),
        st.builds(
            "({}) {} ({})".format, inner, st.sampled_from(["<", ">=", "==", "!="]), inner
        ).map("({})".format),
        st.builds("({} if {} < {} <= {} or not a > 2 else {})".format, *[inner] * 5),
        st.builds("{}({}, {})".format, st.sampled_from(["min", "max"]), inner, inner),
        st.builds("-abs({}) % 7 / 4".format, inner),
        st.builds("(({}) in [2, a])".format, inner),
    ),
    max_leaves=10,
)


@settings(max_examples=150)
@given(NUMBERS)
def test_operators_mean_what_they_mean_in_python(text):
    a, b = [1.0, 2.0, 3.0, -4.0], [0.0, 2.0, 7.5, 3.0]
    found = each(text, roster(4, a=a, b=b), formulas={"a": "persona.a", "b": "persona.b"})
    assert found.tolist() == pytest.approx(
        [float(eval(text, {"a": x, "b": y})) for x, y in zip(a, b, strict=True)]
    )


def test_the_manual_names_every_function():
    manual = (Path(__file__).parents[2] / "docs" / "custom.md").read_text("utf-8")
    assert FUNCTIONS.keys() <= {*re.findall(r"\w+", " ".join(re.findall("`([^`\n]+)`", manual)))}


def test_nothing_holds_of_a_missing_value():
    blank, nowhere = np.isnan(X), np.equal(TOWN, None)
    for text in ("persona.x != 3", "persona.x < 99", "persona.x not in [3]", "chance(persona.x)"):
        assert not each(text)[blank].any()
    for text in ("persona.town != 'North'", "persona.town not in ['North']"):
        assert each(text).tolist() == (~nowhere & (TOWN != "North")).tolist()
    assert each("missing(persona.town)").tolist() == nowhere.tolist()
    assert each("otherwise(persona.x / 0, 7)").tolist() == [7] * SIZE
    assert each("lookup(persona.town, {'north': 1, South: 2}, 0)").tolist() == [
        {"North": 1, "South": 2}.get(town, 0) for town in TOWN
    ]
    assert each("round(2.5) + round(0.125, 2) + clip(9, 0, 1)")[0] == 4.13
    assert each("logsum(1, none, 2)")[0] == pytest.approx(np.log(np.exp(1) + np.exp(2)))


CALLS = {
    "lookup": "lookup(persona.town, {North: 1}, 2)",
    "own": "sum(own(persona.x) / persona.x, among=house)",
    "heard": "heard('news', within=3)",
    "news": "news('jobs')",
    **{name: f"{name}(a=persona.x, b=2)" for name in ("choose", "logit", "best")},
    **{name: f"{name}(persona.town)" for name in ("position", "commonest")},
    **{n: f"{n}(persona.x > 9, among=neighbours)" for n in ("count", "share", "any", "all")},
    **{name: f"{name}(persona.x / 7, 0.5)" for name in ("min", "max", "quantile")},
}


@pytest.mark.parametrize("name", sorted(FUNCTIONS.keys() - {"before", "lag", "recent", "chose"}))
def test_each_function_has_words_and_a_reference_and_ignores_the_order_of_rows(name):
    needed = [
        own for own in FUNCTIONS[name].signature.parameters.values() if own.default is own.empty
    ]
    text = CALLS.get(name, f"{name}({', '.join(['persona.x / 7'] * len(needed))})")
    shuffled = Roster(PEOPLE.table.take(np.random.default_rng(0).permutation(SIZE)))
    np.testing.assert_array_equal(each(text), each(text, shuffled))
    assert not {*"{}="} & {*Words()(read(text))}
    assert any(topic.get(FUNCTIONS[name].usage) for topic in reference().values())


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a - (b - c) / (d * e)", "a − (b − c) / (d × e)"),  # noqa: RUF001
        ("(a or b) and not c", "(a is yes or b is yes) and c is no"),
        ("a and b or c", "(a is yes and b is yes) or c is yes"),
        ("not (a > 1 and b)", "it is not so that (a is above 1 and b is yes)"),
        (
            "mean(x, among=house, others=true) > 1",
            "(the mean of x over the other members of the agent's house) is above 1",
        ),
    ],
)
def test_words_keep_the_grouping(text, words):
    assert Words(["house"])(read(text)) == words
