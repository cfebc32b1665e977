"""A questionnaire as its author writes it."""

from collections import Counter
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from socium.engine.panel import RESERVED_COLUMNS
from socium.errors import listed, suggest
from socium.questionnaires.drafts import MOST_QUESTIONS
from socium.scenarios.survey.questions import NAME, Asked, Levels, Question
from socium.schema import Section

END = "end"
Name = Annotated[str, Field(pattern=NAME)]


class Scale(Section):
    """An agent's mean over some questions, if it gave a value for at least half of them."""

    items: list[str] = Field(min_length=1, description="Questions, a matrix, or its rows.")
    reversed: list[str] = Field([], description="Those of them that count the other way.")


def _unless_blank(default: Any, about: str, **limits: Any) -> Any:
    return Field(default, description=about, exclude_if=lambda value: not value, **limits)


class SurveyParams(Section):
    """A poll, taken once at each step. Agents do not hear each other's answers."""

    questions: list[Question] = Field(min_length=1, max_length=MOST_QUESTIONS)
    recall: Annotated[int, Field(ge=0)] | Literal["all"] = _unless_blank(
        0, "How many of its latest answers an agent is reminded of. Each multiplies the calls."
    )
    shuffle: list[list[str | list[str]]] = _unless_blank(
        [], "Runs of questions, or of lists of them, that each agent gets in its own order."
    )
    factors: Levels = _unless_blank(
        {}, "Each agent gets one level of each at random, for {name} in a text or for show_if."
    )
    scales: dict[Name, Scale] = _unless_blank({}, "Means over several questions.")
    left_out: list[str] = _unless_blank([], "What the import of a `file` could not carry over.")

    def recalls_answers(self) -> bool:
        return bool(self.recall) or any(own.after for own in self.questions)

    def asked(self) -> list[Asked]:
        return [own for question in self.questions for own in question.asked()]

    def assigned(self) -> dict[str, list[str]]:
        """Every state column's levels: the factors', and each attribute's in each profile."""
        return self.factors | dict(self._attributes())

    def _attributes(self) -> list[tuple[str, list[str]]]:
        return [
            (column, own.question.attributes[name])
            for own in self.asked()
            for profile in own.profiles
            for name, column in profile.items()
        ]

    def names(self) -> dict[str, list[str]]:
        """The items that each id stands for."""
        found = {own.id: [one.item.name for one in own.asked()] for own in self.questions}
        return found | {name: [name] for names in found.values() for name in names}

    def shuffled(self) -> list[list[list[str]]]:
        """Each run's units as items, with inner runs first. A matrix alone stands for its rows."""
        names = self.names()
        runs = [
            [[n for own in _ids(unit) for n in names[own]] for unit in run] for run in self.shuffle
        ]
        runs = [[[name] for name in run[0]] if len(run) == 1 else run for run in runs]
        return sorted(runs, key=lambda run: sum(map(len, run)))

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        if len({question.id for question in self.questions}) < len(self.questions):
            raise ValueError("two questions have the same id.")
        items = [own.item.name for own in self.asked()]
        matrices = [own.id for own in self.questions if own.kind == "matrix" or own.tasks]
        items_and_levels = [*items, *(column for column, _ in self._attributes())]
        every = Counter(
            [*items_and_levels, *matrices, *self.factors, *self.scales, *RESERVED_COLUMNS]
        )
        if twice := [name for name, count in every.items() if count > 1]:
            raise ValueError(f"{twice[0]!r} names two things. Rename one.")
        names, ids, earlier = self.names(), [own.id for own in self.questions], list[str]()
        for index, question in enumerate(self.questions):
            _known(f"questions.{index}.after", question.after, earlier, "earlier question")
            targets = [jump.to for jump in question.jumps]
            _known(f"questions.{index}.jumps", targets, [*ids[index + 1 :], END], "later question")
            earlier += dict.fromkeys([question.id, *names[question.id]])
        units = (unit for run in self.shuffle for unit in run)
        _known("shuffle", [name for unit in units for name in _ids(unit)], [*names], "question")
        self._check_runs(items)
        self._check_scales(names)
        return self

    def _check_runs(self, items: list[str]) -> None:
        runs = self.shuffled()
        for index, run in enumerate(runs):
            flat = [name for unit in run for name in unit]
            if len(run) < 2 or not all(run) or flat != items[items.index(flat[0]) :][: len(flat)]:
                raise ValueError(
                    f"shuffle: list two or more questions that follow each other, in their order. "
                    f"It has {listed(flat) or 'none'}."
                )
            for inner in ({n for unit in own for n in unit} for own in runs[:index]):
                if inner & {*flat} and not any(inner <= {*unit} for unit in run):
                    raise ValueError("shuffle: a run within another must lie in one of its lists.")

    def _check_scales(self, names: dict[str, list[str]]) -> None:
        scores = {own.item.name: own.question.scores for own in self.asked()}
        scored = [name for name, own in names.items() if scores[own[0]]]
        for name, scale in self.scales.items():
            _known(f"scales.{name}.items", scale.items, scored, "question with values")
            items = [item for own in scale.items for item in names[own]]
            _known(f"scales.{name}.reversed", scale.reversed, [*scale.items, *items], "such item")
            if len({*items}) < len(items):
                raise ValueError(f"scales.{name} has an item twice.")
            if len({(min(scores[item]), max(scores[item])) for item in items}) > 1:
                raise ValueError(f"scales.{name}: its items' values must have one range.")


def _ids(unit: str | list[str]) -> list[str]:
    return [unit] if isinstance(unit, str) else unit


def _known(place: str, given: list[str], known: list[str], what: str) -> None:
    for name in (name for name in given if name not in known):
        raise ValueError(f"{place}: there is no {what} {name!r}. {suggest(name, known)}")
