"""Which measures each random assignment can move, and where its values lie."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from socium.engine.items import Actions
from socium.engine.measures import Measure
from socium.expressions.syntax import read
from socium.scenarios.survey.piping import piped
from socium.scenarios.survey.questions import Asked
from socium.scenarios.survey.scoring import Scored, scored
from socium.scenarios.survey.spec import SurveyParams

Look = tuple[str, str, Callable[[Actions], Any]]
"""An item, the state column with the level that it was asked under, and each agent's value."""


@dataclass(frozen=True)
class Design:
    measure: Measure
    factor: str
    levels: Sequence[str]
    looks: list[Look]


def designs(params: SurveyParams) -> Iterator[Design]:
    of_item: dict[str, list[Scored]] = {}
    for measure, work in scored(params):
        of_item.setdefault(measure.item, []).append((measure, work))
    names = params.names()
    for factor, levels in params.factors.items():
        moved = _moved_by(params, factor)
        scales = [
            (measure, work)
            for measure, work in of_item.get("", ())
            if any(
                item in moved for own in params.scales[measure.name].items for item in names[own]
            )
        ]
        for measure, work in (*scales, *(own for item in moved for own in _main(of_item[item]))):
            yield Design(measure, factor, levels, [(measure.item, factor, work)])
    for question in (question for question in params.questions if question.attributes):
        tasks = question.asked()
        for attribute, levels in question.attributes.items():
            if question.kind == "conjoint":
                chosen = Measure(question.id, "Share of profiles chosen", share=True)
                yield Design(chosen, attribute, levels, [*_profiles(tasks, attribute)])
                continue
            for alike in zip(*(_main(of_item[task.item.name]) for task in tasks), strict=True):
                name = question.id + alike[0][0].name.removeprefix(tasks[0].item.name)
                looks = [
                    (task.item.name, task.profiles[0][attribute], work)
                    for task, (_, work) in zip(tasks, alike, strict=True)
                ]
                yield Design(replace(alike[0][0], name=name), attribute, levels, looks)


def _main(measures: list[Scored]) -> list[Scored]:
    """A mean stands for all of a scale's shares."""
    leading = [own for own in measures if own[0].headline]
    return [own for own in leading if not own[0].share] or leading


def _profiles(tasks: Sequence[Asked], attribute: str) -> Iterator[Look]:
    def chosen(name: str, place: int) -> Callable[[Actions], Any]:
        return lambda actions: np.where(actions[name] < 0, np.nan, actions[name] == place)

    for task in tasks:
        for place, profile in enumerate(task.profiles):
            yield task.item.name, profile[attribute], chosen(task.item.name, place)


def _moved_by(params: SurveyParams, factor: str) -> list[str]:
    """The items whose prompts it can reach. Any other differs between levels by chance alone."""
    reached, shuffled = {factor}, {n for run in params.shuffled() for unit in run for n in unit}
    names, asked, shown = params.names(), params.asked(), set[str]()
    for _ in range(2):  # A shuffled question can recall one that is written after it.
        for index, own in enumerate(asked):
            name, question = own.item.name, own.question
            recalls = {item for earlier in question.after for item in names[earlier]}
            if params.recall:
                earlier = {other.item.name for other in asked[:index]}
                recalls |= earlier | (shuffled if name in shuffled else set())
            if reached & {*piped(own.item.question), *recalls} or shown & recalls:
                reached.add(name)
            earlier_jumps = (j.when for other in asked[:index] for j in other.question.jumps)
            conditions = filter(None, (question.show_if, *earlier_jumps))
            if any((reached | shown) & {*read(text).values("name")} for text in conditions):
                shown.add(name)
    return [own.item.name for own in asked if own.item.name in reached]
