"""Carrying the labels of a sample to the whole pool, by a classifier on embeddings."""

import numpy as np

from socium.errors import SociumError, require
from socium.population.search.vectors import Vectors
from socium.schema import Record
from socium.tables.columns import Codes

FOLDS, FEWEST = 5, 20
# Fixed, so that the held-out figures are not those of the best of several tries.
_STRENGTH = 10.0


class HeldOut(Record):
    """By cross-validation: each person is predicted by a classifier that never saw them."""

    people: int
    accuracy: float
    macro_f1: float
    f1: dict[str, float]
    commonest_accuracy: float
    """Of giving everyone the commonest label."""
    commonest_macro_f1: float


def classify(
    vectors: Vectors, known: Codes, options: list[str], seed: int
) -> tuple[Codes, HeldOut]:
    """A label for everyone with text. `known` has one for some rows, and -1 for the others."""
    linear, selection, metrics = (
        require(f"sklearn.{part}", "similarity")
        for part in ("linear_model", "model_selection", "metrics")
    )
    rows, features = vectors.means(known >= 0, lambda own: own)
    labels = known[rows]
    counts = np.bincount(labels, minlength=len(options))
    if len(rows) < FEWEST or (counts > 1).sum() < 2:
        held = ", ".join(f"{count} {option}" for option, count in zip(options, counts, strict=True))
        raise SociumError(
            f"A classifier needs {FEWEST} labelled people, and two of each of two labels. There "
            f"are {held}. Label a larger sample, use other models, or give corrections."
        )
    # The mean of many posts varies less than one text does, so both are brought to one scale.
    scale = np.sqrt(features.var(axis=0).sum()) or 1
    model = linear.LogisticRegression(C=_STRENGTH, max_iter=2000)
    folds = selection.KFold(FOLDS, shuffle=True, random_state=seed % 2**32)
    guesses = np.zeros_like(labels)
    for train, test in folds.split(features):
        is_one = len(set(labels[train])) == 1
        guesses[test] = (
            labels[train[0]]
            if is_one
            else model.fit(features[train] / scale, labels[train]).predict(features[test] / scale)
        )
    present, commonest = np.flatnonzero(counts), np.full(len(labels), counts.argmax())
    f1, plain = (
        metrics.f1_score(labels, own, labels=present, average=None, zero_division=0)
        for own in (guesses, commonest)
    )
    model.fit(features / scale, labels)
    rows, scores = vectors.means(np.ones(len(known), bool), lambda own: own @ model.coef_.T / scale)
    scores, found = scores + model.intercept_, np.full(len(known), -1)
    found[rows] = present[
        scores.argmax(axis=1) if len(present) > 2 else (scores[:, 0] > 0).astype(int)
    ]
    return found, HeldOut(
        people=len(labels),
        accuracy=float((guesses == labels).mean()),
        macro_f1=float(f1.mean()),
        f1={options[code]: float(own) for code, own in zip(present, f1, strict=True)},
        commonest_accuracy=float(counts.max() / len(labels)),
        commonest_macro_f1=float(plain.mean()),
    )
