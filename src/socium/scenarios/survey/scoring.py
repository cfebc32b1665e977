"""What is measured of a questionnaire's answers. Each figure is among those who answered."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from socium.engine.items import Actions, Choice, Number, Part, Several, Text, parts
from socium.engine.measures import Measure
from socium.scenarios.survey.questions import Asked
from socium.scenarios.survey.spec import Scale, SurveyParams
from socium.stats.keyed import Floats

Scored = tuple[Measure, Callable[[Actions], Any]]


def scored(params: SurveyParams) -> Iterator[Scored]:
    """Each measure, with what gives every agent's value of it."""
    asked = {own.item.name: own for own in params.asked()}
    for name, scale in params.scales.items():
        yield Measure(name, f"Mean score on {name}"), _scale(scale, params.names(), asked)
    is_routed = any(own.show_if or own.jumps for own in params.questions)
    for own in asked.values():
        for part in parts(own.item):
            topic = own.topic if part is own.item else part.question
            topic += f" ({part.name})" * bool(own.question.tasks)
            for measure, work in _of_part(part, own.question.scores, is_routed):
                yield replace(measure, topic=topic, item=own.item.name), _reading(part, work)


def _reading(part: Part, work: Callable[[Any], Any]) -> Callable[[Actions], Any]:
    return lambda actions: work(actions[part.name])


def _of_part(
    part: Part, scores: list[float], is_routed: bool
) -> Iterator[tuple[Measure, Callable[[Any], Any]]]:
    name = part.name
    if isinstance(part, Number):
        yield Measure(name, "Mean answer"), np.asarray
    elif isinstance(part, Choice | Several):
        if scores:
            yield Measure(f"{name}.mean", "Mean value"), lambda taken: _values(scores, taken)
        for index, option in enumerate(part.options):
            yield from _of_option(part, index, option)
    if isinstance(part, Text) or is_routed:
        # After a colon stands an option, which may be any word.
        own = name + (": answered" if isinstance(part, Text) else ".answered")
        answered = Measure(own, "Share who answered", share=True, headline=False)
        yield answered, lambda taken: part.agree(taken, taken)


def _of_option(
    part: Choice | Several, index: int, option: str
) -> Iterator[tuple[Measure, Callable[[Any], Any]]]:
    share = Measure(f"{part.name}: {option}", f'Share answering "{option}"', share=True)
    if isinstance(part, Choice):
        # The second of two options only mirrors the first.
        headline = index == 0 or len(part.options) > 2
        yield replace(share, headline=headline), _chose(index, len(part.options))
        return
    label = f'Share ranking "{option}" first' if part.ranked else share.label
    yield replace(share, label=label), lambda t: np.where(t[:, 0] < 0, np.nan, t[:, index] == 1)
    if part.ranked:
        # Options that were not ranked share the places that are left.
        rest = (part.most + 1 + len(part.options)) / 2
        mean = Measure(f"{part.name}.rank: {option}", f'Mean rank of "{option}"', headline=False)
        yield mean, lambda t: np.array([rest, *range(1, part.most + 1), np.nan])[t[:, index]]


def _chose(index: int, options: int) -> Callable[[Any], Any]:
    return np.append(np.arange(options) == index, np.nan).take


def _values(scores: list[float], taken: Any) -> Floats:
    return np.where(
        (taken < 0) | (taken >= len(scores)), np.nan, np.take(scores, taken, mode="clip")
    )


def _scale(
    scale: Scale, names: dict[str, list[str]], asked: dict[str, Asked]
) -> Callable[[Actions], Floats]:
    turned = {name for own in scale.reversed for name in names[own]}
    scores = {name: asked[name].question.scores for own in scale.items for name in names[own]}
    scores |= {n: [min(scores[n]) + max(scores[n]) - own for own in scores[n]] for n in turned}

    def mean(actions: Actions) -> Floats:
        values = np.array([_values(own, actions[name]) for name, own in scores.items()])
        count = (~np.isnan(values)).sum(axis=0)
        return np.asarray(
            np.nansum(values, axis=0) / np.where(2 * count >= len(scores), count, np.nan)
        )

    return mean
