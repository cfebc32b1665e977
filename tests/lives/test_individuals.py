import json

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics
from sklearn.linear_model import RidgeCV

from socium.analysis.validation.individuals.scoring import COMMONEST, RETEST
from socium.errors import SociumError
from socium.population.importing import import_file
from socium.population.privacy import restrict
from socium.reports.validation.sections import sections
from socium.stats import ridge
from socium.stats.intervals import correlation
from socium.stats.resampling import Resampler, interval, profile_correlations, widest_gap
from socium.study_state import editing
from socium.study_state.spec import assigned, read_spec
from socium.workflows.examples import example, install_samples
from socium.workflows.validation.exporting import scores_table
from socium.workflows.validation.validating import validate
from socium.workflows.withdrawing.withdrawal import withdraw

from support.studies import run_branch, run_new, socium

COUNT = 240
LEVELS = ["Low", "Middle", "High"]


def made_up():
    """`hint` and `guess` are noisy views of a person, and the fields `_2` are a retest."""
    random = np.random.default_rng(0)
    trait, arm = random.normal(size=COUNT), random.integers(2, size=COUNT)

    def seen(noise):
        return trait + random.normal(0, noise, COUNT)

    found = {
        "id": np.char.add("p", np.arange(COUNT).astype(str)),
        "w": random.integers(1, 4, COUNT),
        "town": np.where(seen(0.5) > 0, "North", "South"),
        "club": np.array(["Chess"] * 4 + ["Golf"] * 100 + ["Judo"] * 70 + ["Polo"] * 66),
        "hint": np.round(5 + 1.5 * seen(0.5)).clip(0, 10).astype(int),
        "arm": np.array(["calm", "alarm"])[arm],
        "accepted": np.where(random.random(COUNT) < 0.2 + 0.5 * arm, "Yes", "No"),
    }
    for wave in ("", "_2"):
        found[f"fair{wave}"] = np.where(seen(0.5) > 0, "Yes", "No")
        found[f"gave{wave}"] = np.round(5 + 1.5 * seen(0.4)).clip(0, 10).astype(int)
        for row, sign in {"a": 1, "b": -1}.items():
            found[f"mood{wave}_{row}"] = 1 + np.searchsorted([-0.5, 0.5], sign * seen(0.5))
    found["fair_copy"] = np.where(found["fair"] == "Yes", "Aye", "Nay")
    found["hours"] = np.round(40 + 5 * seen(1), 2)
    found["minutes"] = np.round(60 * found["hours"])
    return found


DATA = made_up()
FAIR = {"id": "fair", "text": "Hold a fair?", "options": ["Yes", "No"]}
TWICE = {"fair": {"real": "fair", "retest": "fair_2"}}
SAYS_YES = DATA["town"] == "North"


@pytest.fixture
def panel(home, write):
    rows = [DATA, *zip(*DATA.values(), strict=True)]
    text = "\n".join(",".join(map(str, row)) for row in rows)
    import_file(home, write("panel.csv", text), "panel", id_column="id")


@pytest.fixture
def model(panel, server):
    """It says Yes in the North, by 0.6 against 0.3, in any order of the options."""
    server.jitter = server.first_letter_bonus = 0
    usual = server._chances

    def chances(prompt):
        yes = 0.3 + 0.3 * ("Town: North" in prompt) + 0.3 * ("alarm" in prompt)
        server.weigh = {"Yes": yes, "No": 1 - yes, "Low": 1 - yes, "Middle": 1, "High": yes}.get
        server.weigh = None if "Which?" in prompt else server.weigh
        return usual(prompt)

    server._chances = chances


def survey(*questions, persona=("town",), size=COUNT, individuals=None, **scenario):
    return {
        "population": {"pool": "panel", "size": size, "replace": False},
        "scenario": {"kind": "survey", "questions": list(questions) or [FAIR]} | scenario,
        "behavior": {"kind": "llm", "model": "fake", "persona": list(persona)},
        "validation": {"individuals": individuals or {"items": TWICE}},
        "run": {"steps": 1},
    }


def game(rule="persona.hint", replicates=1, **item):
    changes = {
        "population": {"pool": "panel", "size": COUNT, "replace": False},
        "scenario.actions.gift.rule": rule,
        "run": {"steps": 3, "replicates": replicates},
        "validation.individuals.items.gift": {"real": "gave", "retest": "gave_2"} | item,
    }
    return assigned(example("dictator").study, changes)


def scores(scored, method="simulation"):
    return {own.score: own for own in scored.scores if own.method == method}


def first_set(home, ref="study", **given):
    return validate(home, ref, given).individuals.sets[0]


def findings(found):
    return " ".join(line for own in sections(found) for line in own.findings)


def test_correlations_are_pearsons_and_matthewss():
    random = np.random.default_rng(1)
    real, weights = random.integers(4, size=300), random.random(300) + 0.1
    guessed = np.where(random.random(300) < 0.5, real, random.integers(4, size=300))
    found = Resampler(weights).correlation(np.eye(4)[guessed], np.eye(4)[real])[0]
    assert found == pytest.approx(metrics.matthews_corrcoef(real, guessed, sample_weight=weights))
    even, a, b = Resampler(np.ones(300)), guessed[:, None] * 1.0, real[:, None] * 1.0
    theirs, ours = stats.pearsonr(guessed, real), interval(even.correlation(a, b))
    assert ours.value == pytest.approx(theirs.statistic)
    assert correlation(guessed, real)[1:] == pytest.approx(theirs.confidence_interval())
    assert even.correlation(0 * a + 0.1, b)[0] == 0 and np.isnan(even.correlation(a, 0 * b)[0])
    rows = random.random((2, 5, 6))
    each = [stats.pearsonr(x, y).statistic for x, y in zip(*rows, strict=True)]
    assert profile_correlations(*rows, np.ones(6)) == pytest.approx(each)


@pytest.mark.parametrize("count", [400, 9000], ids=["people", "blocks of people"])
def test_the_bootstrap_has_the_standard_error_of_a_mean(count):
    values = np.random.default_rng(2).normal(size=count)
    found = interval(Resampler(np.ones(count)).mean(values))
    assert found.value == pytest.approx(values.mean())
    assert found.high - found.low == pytest.approx(2 * 1.96 * stats.sem(values), rel=0.1)


def test_intervals_cover_a_normalised_score_and_a_parity_difference_of_nothing():
    random, resampler, covered = np.random.default_rng(3), Resampler(np.ones(300)), []
    for _ in range(200):
        hits, again = (random.random(300) < chance for chance in (0.6, 0.8))
        ratio = interval(resampler.mean(hits * 1.0) / resampler.mean(again * 1.0))
        groups = [np.where(np.arange(300) % 3 == n, hits, np.nan) for n in range(3)]
        gap = widest_gap(np.array([*map(resampler.mean, groups)]))
        covered.append((ratio.low < 0.75 < ratio.high, gap.low == 0))
    assert np.mean(covered, axis=0) == pytest.approx([0.95, 0.95], abs=0.04)


@pytest.mark.parametrize("width", [6, 90], ids=["few fields", "more fields than people"])
def test_the_regression_is_scikit_learns_on_the_other_folds(width):
    random = np.random.default_rng(4)
    fields, weights = random.normal(size=(80, width)), random.random(80) + 0.5
    outcomes = fields[:, :2] + random.normal(size=(80, 2))
    found, own = ridge.cross_validated(fields, outcomes, weights), ridge.folds_of(80) == 3
    theirs = RidgeCV(ridge.PENALTIES).fit(
        fields[~own], outcomes[~own], weights[~own] / weights[~own].mean()
    )
    assert found[own] == pytest.approx(theirs.predict(fields[own]))


def test_a_choice_is_scored_raw_and_against_the_retest(home, model):
    run_new(home, survey())
    found = validate(home, "study", {})
    [own] = found.individuals.sets
    real, again = DATA["fair"] == "Yes", DATA["fair_2"] == "Yes"
    accuracy, alike = metrics.accuracy_score(real, SAYS_YES), metrics.accuracy_score(real, again)
    ours = scores(own)
    assert (own.people, own.retested, [*ours]) == (COUNT, COUNT, ["accuracy", "correlation"])
    assert ours["accuracy"].raw.value == pytest.approx(accuracy)
    assert ours["accuracy"].normalised.value == pytest.approx(accuracy / alike)
    assert scores(own, RETEST)["accuracy"].raw.value == pytest.approx(alike)
    phi = metrics.matthews_corrcoef(real, SAYS_YES)
    assert ours["correlation"].raw.value == pytest.approx(phi)
    assert ours["correlation"].normalised.value == pytest.approx(
        phi / metrics.matthews_corrcoef(real, again)
    )
    assert scores(own, COMMONEST)["correlation"].raw.value == 0
    assert scores(own, COMMONEST)["accuracy"].lead.low > 0
    assert scores(own, "regression")["accuracy"].lead.value == 0
    assert "The model adds nothing over the baselines" in findings(found)
    [parity] = [p for p in own.parity if p.method == "simulation"]
    each = [np.mean(real[SAYS_YES]), np.mean(~real[~SAYS_YES])]
    assert parity.difference.value == pytest.approx(np.ptp(each))


def test_people_count_once_and_by_their_weights(home, model, tmp_path):
    import_file(home, tmp_path / "panel.csv", "weighed", id_column="id", weight_column="w")
    version = run_new(home, survey() | {"population": {"pool": "weighed", "size": 2000}})
    agents = version.roster.table.to_pydict()
    hits = np.equal(agents["fair"], "Yes") == np.equal(agents["town"], "North")
    own = first_set(home)
    accuracy = scores(own)["accuracy"].raw
    assert accuracy.value == pytest.approx(np.average(hits, weights=version.roster.weights))
    assert own.people == len({*agents["source_id"]}) and accuracy.high - accuracy.low > 0.09


def test_a_scale_is_worked_out_from_its_items_on_both_sides(home, model):
    mood = {"id": "mood", "kind": "matrix", "text": "How?", "options": LEVELS, "rows": {"a": "A?"}}
    mood["rows"]["b"] = "B?"
    items = {"mood": {"real": "mood", "retest": "mood_2"}}
    scales = {"cheer": {"items": ["mood"], "reversed": ["mood_b"]}}
    run_new(home, survey(mood, individuals={"items": items}, scales=scales))
    rows, scale = validate(home, "study", {}).individuals.sets
    real, again = ((DATA[f"{own}_a"] + 4 - DATA[f"{own}_b"]) / 2 for own in ("mood", "mood_2"))
    error = metrics.mean_absolute_error(real, np.full(COUNT, 2))  # Its two rows cancel.
    assert scores(scale)["MAE"].raw.value == pytest.approx(error)
    assert scores(scale)["MAE"].normalised.value == pytest.approx(
        np.abs(real - again).mean() / error
    )
    assert scores(scale, RETEST)["correlation"].raw.value == pytest.approx(
        stats.pearsonr(real, again).statistic
    )
    means = np.where(SAYS_YES, 2.1, 1.8)
    assert scores(rows.items[0])["MAE"].raw.value == pytest.approx(
        metrics.mean_absolute_error(DATA["mood_a"], means)
    )
    assert scores(rows.items[1])["correlation"].raw.high < 0


def test_a_games_players_are_scored_on_their_first_decision(home, panel):
    version = run_new(home, game("persona.hint if step == 0 else 0", replicates=2, step=0))
    acted = np.zeros(COUNT, bool)
    for replicate in range(2):
        acted |= version.panel.rows(replicate, 0)["gift"].is_valid().to_numpy()
    hint, real = (version.roster.field(name).to_numpy()[acted] for name in ("hint", "gave"))
    found = validate(home, "study", {})
    [own] = found.individuals.sets
    assert own.people == acted.sum() < COUNT
    assert scores(own)["MAE"].raw.value == pytest.approx(metrics.mean_absolute_error(real, hint))
    assert scores(own)["correlation"].raw.value == pytest.approx(stats.pearsonr(real, hint)[0])
    assert "The simulation beats the majority or mean in" in findings(found)
    run_branch(home, "study", 1, set={"public": True})
    first = {"items": {"gift": "gave"}}
    assert first_set(home, "study@v1", individuals=first).people > own.people
    assert first_set(home, "study@v2", individuals=first).people == own.people


def test_other_versions_stand_beside_it_with_paired_differences(home, model, tmp_path):
    run_new(home, survey(persona=["club"], size=200), "plain")
    run_new(home, survey())
    found = socium(home, "validate", "study", "--beside", "plain", "--out", tmp_path / "s.csv")
    [own] = found["individuals"]["sets"]
    rows = {s["method"]: s for s in own["scores"] if s["score"] == "accuracy"}
    methods = ["simulation", "plain@v1", "regression", "regression for plain@v1", COMMONEST, RETEST]
    assert [*rows] == methods and own["people"] == 200
    lead = rows["simulation"]["raw"]["value"] - rows["plain@v1"]["raw"]["value"]
    assert rows["plain@v1"]["lead"]["value"] == pytest.approx(lead) and lead > 0.2
    assert any("Only the 200 people" in note for note in found["warnings"])
    assert "parity difference" in (tmp_path / "s.csv").read_text()
    report = next((home.path / "reports").glob("*.html")).read_text("utf-8")
    assert "Each agent against its person" in report and "plain@v1" in report


@pytest.mark.parametrize(
    "changes",
    [
        {"behavior.persona": ["fair"]},
        {"behavior.persona": ["fair_2"]},
        {"behavior.persona": ["fair_copy"]},
        {"behavior.life_story": {"fields": ["fair_2"], "mode": "words"}},
        {"scenario.questions.0.text": "You said {persona.fair_2}. Hold a fair?"},
        {
            "scenario.questions": [{"id": "hours", "text": "Hours?", "kind": "number"}],
            "validation.individuals.items": {"hours": "hours"},
            "behavior.persona": ["minutes"],
        },
        {"behavior": {"kind": "grounded", "pool": "panel", "by": ["town"]}}
        | {"behavior.questions": {"fair": "fair"}},
    ],
    ids=["scored", "retest", "recoded", "remembered", "piped", "another unit", "learned"],
)
def test_a_study_whose_agents_know_the_answer_is_refused(home, model, changes):
    with pytest.raises(SociumError, match=r"scored on what they were|from these same people"):
        editing.create(home, "study", assigned(survey(), changes), "person")


def test_a_later_reading_is_refused_too_and_so_is_a_version_beside_it(home, model):
    run_new(home, survey(persona=["fair_2"]) | {"validation": None}, "told")
    run_new(home, survey())
    with pytest.raises(SociumError, match="'fair_2' gives away"):
        validate(home, "told", {"individuals": {"items": TWICE}})
    with pytest.raises(SociumError, match=r"beside, told@v1: .*'fair_2' gives away"):
        validate(home, "study", {"individuals": {"beside": ["told"]}})


@pytest.mark.parametrize(
    ("individuals", "said"),
    [
        ({"items": {"fare": "fair"}}, "'fare' is no choice.*'fair'"),
        ({"items": {"fair": "fare"}}, "no field 'fare'"),
        ({"items": {"fair": "town"}}, "Word the options as the pool does"),
        ({"items": {"fair": {"retest": "fair_2"}}}, "give it the pool's field"),
        ({"items": {"fair": {"real": "fair", "step": 4}}}, "steps 0 to 0"),
        ({"items": {"gift": "hours"}}, "has values beyond"),
        ({"items": {"gift": "town"}}, "is a number"),
        ({"beside": ["other"]}, "name some items"),
        ({"experiments": {"x": {"measure": "gift", "factor": "f"}}}, "or a published effect"),
    ],
)
def test_a_mistake_is_named_before_anything_runs(home, model, individuals, said):
    gift = {"id": "gift", "text": "Give?", "kind": "number", "min": 0, "max": 10}
    with pytest.raises(SociumError, match=said):
        editing.create(home, "study", survey(FAIR, gift, individuals=individuals), "person")


def test_an_experiment_is_set_against_peoples_effect_and_published_ones(home, model):
    framed = {"measure": "fair: Yes", "factor": "frame"}
    experiments = {
        "own": framed | {"real": "accepted", "arm": "arm"},
        "reversed": framed | {"published": {"d": -0.4, "low": -0.6, "high": -0.2}},
        "idle": framed | {"factor": "idle", "published": {"d": 0.01, "low": -0.1, "high": 0.1}},
        "bare": framed | {"levels": ["alarm", "calm"], "published": {"d": -0.5}},
    }
    factors = {"frame": ["calm", "alarm"], "idle": ["one", "two"]}
    asked = FAIR | {"text": "News: {frame}. Hold a fair?"}
    version = run_new(
        home, survey(asked, individuals={"experiments": experiments}, factors=factors)
    )
    found = validate(home, "study", {})
    each = {own.experiment: own for own in found.individuals.replications}

    def cohens_d(said, arms):
        sides = [np.equal(said, "Yes")[np.equal(arms, arm)] for arm in ("alarm", "calm")]
        spread = sum(len(own) * own.var() for own in sides) / COUNT
        return (sides[0].mean() - sides[1].mean()) / spread**0.5

    rows = version.panel.rows(0, 0).to_pydict()
    assert each["own"].effect.value == pytest.approx(cohens_d(rows["fair"], rows["frame"]))
    assert each["own"].real.value == pytest.approx(cohens_d(DATA["accepted"], DATA["arm"]))
    assert each["bare"].effect.value == pytest.approx(-each["own"].effect.value)
    assert [own.replicated for own in each.values()] == [True, False, True, None]
    pairs = np.array([(own.effect.value, own.real.value) for own in each.values()])
    [agreement] = found.individuals.agreements
    assert agreement.correlation.value == pytest.approx(stats.pearsonr(*pairs.T).statistic)
    assert "replicates 2 of 3" in findings(found) and len(scores_table(found)) == 9


def test_agents_of_no_pool_can_replicate_a_published_effect(home, model):
    framed = {"measure": "fair: Yes", "factor": "frame", "published": {"d": 0.5}}
    spec = survey(
        FAIR | {"text": "News: {frame}. Hold a fair?"},
        persona=[],
        individuals={"experiments": {"framed": framed}},
        factors={"frame": ["calm", "alarm"]},
    )
    run_new(home, spec | {"population": {"size": 4000}})
    [own] = validate(home, "study", {}).individuals.replications
    assert own.effect.low < 0.3 / ((0.21 + 0.24) / 2) ** 0.5 < own.effect.high
    assert own.same_direction and own.effect.high - own.effect.low < 0.16


def test_a_restricted_pool_gives_only_large_groups(home, model, write):
    club = {"id": "club", "text": "Which?", "options": ["Chess", "Golf", "Judo", "Polo"]}
    run_new(home, survey(FAIR | {"actual": "fair"}, club | {"actual": "club"}))

    def clubs(min_cell):
        restrict(home, "panel", min_cell)
        found = validate(home, "study", {"by": ["club"]})
        return {name for name in DATA["club"] if name in found.model_dump_json()}, found

    assert clubs(0)[0] == {"Chess", "Golf", "Judo", "Polo"}
    assert clubs(10)[0] == {"Golf", "Judo"}  # With Polo, the total would tell of Chess.
    shown, found = clubs(60)
    assert shown == {"Golf", "Judo"}  # In accuracy, but no longer in shares of real answers.
    assert [own.level for own in found.questions[0].groups] == ["All"]
    for given, secret in [
        ({"answers": {"file": str(write("few.csv", "id,fair\nx,Yes\n")), "id": "id"}}, "p1"),
        ({"individuals": {"items": {"fair": "club"}}}, "Chess"),
        ({"figures": {"by": "club", "measures": ["fair: Yes"], "real": {"Ches": [1]}}}, "Chess"),
    ]:
        with pytest.raises(SociumError) as refused:
            validate(home, "study", given)
        assert secret not in str(refused.value)


def test_those_who_withdrew_are_left_out(home, model):
    run_new(home, survey(FAIR | {"actual": "fair"}))
    withdraw(home, "panel", ["p0", "p1"])
    found = validate(home, "study", {})
    [own], [question] = found.individuals.sets, found.questions
    assert (own.people, question.people, question.others) == (COUNT - 2, COUNT - 2, 0)
    hits = (DATA["fair"] == "Yes") == SAYS_YES
    assert scores(own)["accuracy"].raw.value == pytest.approx(hits[2:].mean())
    figures = {"by": "town", "measures": ["fair: Yes"], "real": {"North": [0.5]}}
    for given in ({"figures": figures}, {"trajectories": {"file": "observed.csv"}}):
        with pytest.raises(SociumError, match="has withdrawn"):
            validate(home, "study", given)


def test_the_big_five_example_is_scored_and_labelled_made_up(home, server):
    spec = assigned(example("big_five:persona").study, {"behavior.model": "fake"})
    install_samples(home, read_spec(spec := assigned(spec, {"behavior.orders": 1})))
    run_new(home, spec)
    found = validate(home, "study", {})
    items, traits = found.individuals.sets
    assert (len(items.items), len(traits.items), traits.people) == (20, 5, 80)
    # A wrong key would leave a trait's items cancelling each other.
    assert all(scores(own, RETEST)["correlation"].raw.value > 0.8 for own in traits.items)
    assert scores(traits, "regression")["correlation"].raw.low > 0.2
    assert scores(items)["accuracy by person"].normalised.value < 0.6
    assert not found.is_real and "made up" in found.warnings[0]
    assert len(json.dumps(found.brief(None).model_dump())) < 12_000
