"""Against another library, and against each fault that other libraries are known for."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ipfn.ipfn import ipfn
from scipy.optimize import minimize

import socium
from socium.errors import SociumError
from socium.stats.raking import fit_margins

from support.people import AGES
from support.studies import SHARED, needs_shared

HEADER = "variable,level,target\n"
SEXES = "sex,Male,300\nsex,Female,700\n"
BANDS = "".join(
    f"age_group,{band},{n}\n" for band, n in zip(AGES, (400, 300, 200, 100), strict=True)
)


@pytest.fixture
def raked(pools, write, tmp_path):
    def raked(targets, **options):
        weights, report = pools.rake("voters", write("t.csv", HEADER + targets), **options)
        return pd.read_csv(tmp_path / "voters.csv").assign(weight=weights["weight"]), report

    return raked


@needs_shared
def test_ces_2020_raked_to_the_census_agrees_with_ipfn(home):
    pools, census = socium.Pools(home.path), SHARED / "us_census/acs2020_poststrat.csv"
    pools.import_file(SHARED / "ces/ces2020.csv.gz", "ces", preset="ces")
    degree = {
        "College degree": ["Postgraduate"],
        "No college degree": ["H.S. or less", "Some college"],
    }
    margins = [["state"], ["age_group"], ["sex"], ["race"], ["education"]]
    weights, report = pools.rake(
        "ces", {"file": census, "levels": {"education": degree}, "margins": margins}
    )

    raw, acs = pd.read_csv(SHARED / "ces/ces2020.csv.gz"), pd.read_csv(census)
    people = pd.DataFrame(
        {
            "fips": raw.inputstate,
            "age_bin": pd.cut(2020 - raw.birthyr, [17, 29, 44, 64, 200], labels=AGES).astype(str),
            "gender_bin": raw.gender.map({1: "Male", 2: "Female"}),
            "race_bin": raw.race.map({1: "White", 2: "Black", 3: "Hispanic", 4: "Asian"}).fillna(
                "Other"
            ),
            "educ_bin": raw.educ >= 5,
        }
    )
    acs["educ_bin"] = acs.educ_bin.isin(["College degree", "Postgraduate"])
    codes = tuple(pd.factorize(people[name], sort=True)[0] for name in people)
    np.add.at(counts := np.zeros([own.max() + 1 for own in codes]), codes, 1)
    sums = [acs.groupby(name)["count"].sum().to_numpy(float) for name in people]
    theirs = ipfn(
        counts.copy(), sums, [[n] for n in range(5)], convergence_rate=1e-12, rate_tolerance=0
    ).iteration()
    assert np.abs(weights["weight"].to_numpy() / (theirs[codes] / counts[codes]) - 1).max() < 1e-6

    joint = acs.groupby(list(people))["count"].sum() / acs["count"].sum()
    ours = (
        people.assign(w=weights["weight"].to_numpy() / acs["count"].sum())
        .groupby(list(people))
        .w.sum()
    )
    assert report.fit.joint.achieved == pytest.approx(ours.sub(joint, fill_value=0).abs().sum() / 2)
    assert report.fit.joint.achieved < report.fit.joint.pool


def test_a_level_that_the_pool_lacks_loses_no_weight_in_silence(raked):
    with pytest.raises(SociumError, match="'Other', and the pool has no such level"):
        raked(SEXES + "sex,Other,1000\n")
    people, report = raked(SEXES + "sex,Other,1000\n", uncovered="drop")
    assert people.weight.sum() == pytest.approx(2000)
    assert (report.gaps[0].share, report.fit.worst_gap) == (0.5, pytest.approx(0.5))


def test_unequal_totals_are_named_or_rescaled(raked):
    with pytest.raises(SociumError, match="age_group total 1,003, and those for sex total 1,000"):
        raked(SEXES + BANDS.replace("400", "403"))
    people, report = raked(SEXES + BANDS.replace("400", "403"), rescale=True)
    assert people.groupby("age_group").weight.sum()["18-29"] == pytest.approx(403 / 1.003)
    assert "rescaled" in report.notes[0]


def test_empty_cells_that_leave_the_fit_far_off_are_no_convergence(pools, write):
    pools.import_file(write("p.csv", "a,b\nx,u\nx,u\ny,v\n"), "p")
    targets = write("t.csv", HEADER + "a,x,80\na,y,20\nb,u,50\nb,v,50\n")
    with pytest.raises(SociumError, match=r"\(a [xy]\) has 50 against .* 30 percentage points"):
        pools.rake("p", targets)
    report = pools.rake("p", targets, tolerance=0.31)[1]
    assert report.fit.worst_gap == pytest.approx(0.3) and "30 percentage points" in report.notes[0]


def crossed(joint, *fields):
    sums = joint.groupby(level=list(fields)).sum().items()
    return "".join(f"{' x '.join(fields)},{' x '.join(cell)},{n!r}\n" for cell, n in sums)


@pytest.fixture
def joint():
    index = pd.MultiIndex.from_product(
        [["Male", "Female"], AGES, ["Left", "Right"]], names=["sex", "age_group", "party"]
    )
    return pd.Series(np.random.default_rng(1).uniform(10, 200, 16), index)


def test_overlapping_two_way_margins_are_all_met(raked, joint):
    pairs = [["sex", "age_group"], ["age_group", "party"], ["party", "sex"]]
    people, _ = raked("".join(crossed(joint, *pair) for pair in pairs))
    for pair in pairs:
        assert people.groupby(pair).weight.sum().to_dict() == pytest.approx(
            joint.groupby(level=pair).sum().to_dict(), rel=1e-8
        )


def test_overlapping_margins_that_disagree_are_named_or_rescaled(raked, joint):
    other = joint.copy()
    other["Male", "65+", "Left"] += 5
    other["Male", "18-29", "Left"] -= 5
    targets = crossed(joint, "sex", "age_group") + crossed(other, "age_group", "party")
    with pytest.raises(SociumError, match=r"party total .* in 18-29, and those for sex total"):
        raked(targets)
    assert raked(targets, rescale=True)[1].fit.worst_gap < 1e-9


def test_design_weights_are_kept_within_each_cell(raked):
    people, report = raked(SEXES + BANDS)
    factors = (people.weight / people.w).groupby([people.sex, people.age_group])
    assert (factors.max() / factors.min()).max() == pytest.approx(1)
    assert report.design_effect == pytest.approx(
        1 + people.weight.var(ddof=0) / people.weight.mean() ** 2
    )


def test_trimming_holds_in_the_final_weights_and_so_do_the_margins(raked):
    assert raked(SEXES + BANDS)[1].highest > 4
    people, report = raked(SEXES + BANDS, trim={"min": 0.2, "max": 3.5})
    assert (report.lowest, report.highest) == pytest.approx((0.2, 3.5))
    assert people.groupby("sex").weight.sum().to_dict() == pytest.approx(
        {"Male": 300, "Female": 700}
    )
    with pytest.raises(SociumError, match="No weights within the trim"):
        raked(SEXES + BANDS, trim={"max": 1.2})


def test_trimmed_weights_are_the_nearest_to_the_design_that_an_optimiser_finds():
    random = np.random.default_rng(0)
    start, codes = random.uniform(0.5, 2, 24), [np.arange(24) % 2, np.arange(24) % 3]
    margins = list(zip(codes, [np.array([10.0, 20]), np.array([7.0, 10, 13])], strict=True))
    sums = {
        "type": "eq",
        "fun": lambda w: np.concatenate([np.bincount(c, w) - t for c, t in margins])[:-1],
    }
    best = minimize(
        lambda w: (w * np.log(w / start) - w).sum(),
        start,
        bounds=[(0.6, 2.1)] * 24,
        constraints=sums,
        tol=1e-12,
    )
    assert fit_margins(start, margins, (0.6, 2.1)).weights == pytest.approx(best.x, abs=1e-4)


@settings(max_examples=50)
@given(seed=st.integers(0, 10**6), rows=st.integers(1, 60))
def test_convergence_is_claimed_only_if_the_final_weights_meet_every_target(seed, rows):
    random = np.random.default_rng(seed)
    margins = [(random.integers(0, n, rows), random.dirichlet(np.ones(n) * 5)) for n in (2, 3, 4)]
    fitted = fit_margins(random.uniform(0.1, 3, rows), margins)
    misses = [np.abs(np.bincount(c, fitted.weights, len(t)) / t - 1).max() for c, t in margins]
    assert fitted.converged == (max(misses) < 1.01e-9)
