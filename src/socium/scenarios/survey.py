"""The same questions, put to every agent at every step."""

from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, SerializerFunctionWrapHandler, model_serializer, model_validator

from socium.engine.items import Actions, Choice, Form, Item, Number, Part, Several, Text, parts
from socium.engine.measures import Measure
from socium.engine.panel import RESERVED_COLUMNS
from socium.engine.scenario import Outcomes, Scenario
from socium.engine.state import State
from socium.errors import listed
from socium.schema import Section
from socium.tables.columns import fold

MOST_OPTIONS = 400
_KEYS = {
    "choice": ("options", "ordered", "actual", "anchors"),
    "several": ("options", "min", "max"),
    "number": ("min", "max", "whole"),
    "text": ("words",),
    "form": ("fields",),
}
_OWN_KEYS = {key for keys in _KEYS.values() for key in keys}


class FormField(Section):
    id: str = Field(pattern=r"^[A-Za-z][A-Za-z0-9_]{0,63}$", description="Its panel column.")
    text: str = Field(min_length=1)
    kind: Literal["choice", "several", "number", "text"] = "choice"
    options: list[str] = Field([], max_length=MOST_OPTIONS, description="For choice and several.")
    ordered: bool = Field(False, description="Whether a choice's options form a scale.")
    min: float | None = Field(None, description="The least number, or the fewest of several.")
    max: float | None = Field(None, description="The greatest number, or the most of several.")
    whole: bool = Field(False, description="Whether a number must be whole.")
    words: int = Field(60, ge=1, le=2000, description="How long a text is asked to be at most.")

    @model_validator(mode="after")
    def _answerable(self) -> Self:
        defaults = type(self).model_fields
        if strays := [k for k in self._foreign() if getattr(self, k) != defaults[k].default]:
            raise ValueError(f"a question of kind {self.kind} takes no {listed(strays)}.")
        if "options" in _KEYS[self.kind] and len(self.options) < 2:
            raise ValueError("give at least 2 options, or another kind, such as number or text.")
        if len({fold(option) for option in self.options} - {""}) < len(self.options):
            raise ValueError("an option is empty or listed twice.")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError(f"min ({self.min:g}) is above max ({self.max:g}).")
        bounds = [bound for bound in (self.min, self.max) if bound is not None]
        if (self.whole or self.kind == "several") and not all(b.is_integer() for b in bounds):
            raise ValueError("min and max must be whole numbers here.")
        if self.kind == "several" and (
            self.max == 0 or any(not 0 <= b <= len(self.options) for b in bounds)
        ):
            raise ValueError(f"min and max count options, of which there are {len(self.options)}.")
        return self

    @model_serializer(mode="wrap")
    def _own_keys(self, dump: SerializerFunctionWrapHandler) -> Any:
        return {key: value for key, value in dump(self).items() if key not in self._foreign()}

    def _foreign(self) -> list[str]:
        return [k for k in type(self).model_fields if k in _OWN_KEYS and k not in _KEYS[self.kind]]

    def part(self, name: str) -> Part:
        options = tuple(self.options)
        if self.kind == "several":
            return Several(
                name, self.text, options, int(self.min or 0), int(self.max or len(options))
            )
        if self.kind == "number":
            return Number(name, self.text, self.min, self.max, self.whole)
        if self.kind == "text":
            return Text(name, self.text, self.words)
        return Choice(name, self.text, options, self.ordered)


class Question(FormField):
    kind: Literal["choice", "several", "number", "text", "form"] = "choice"  # type: ignore[assignment]
    actual: str | None = Field(None, description="The pool field with people's real choices.")
    anchors: list[str] = Field([], description="For ask: similarity, a statement for each option.")
    fields: list[FormField] = Field([], max_length=50, description="Answered in a single reply.")

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.id in RESERVED_COLUMNS:
            raise ValueError(f"the panel has its own column {self.id!r}. Choose another id.")
        if self.anchors and len(set(self.anchors) - {""}) != len(self.options):
            raise ValueError("give one distinct anchor for each option.")
        if self.kind == "form" and len({f.id for f in self.fields}) < max(1, len(self.fields)):
            raise ValueError("a form needs fields, each with an id of its own.")
        return self

    def item(self) -> Item:
        if self.kind == "form":
            fields = tuple(field.part(f"{self.id}.{field.id}") for field in self.fields)
            return Form(self.id, self.text, fields)
        if self.kind != "choice":
            return self.part(self.id)
        options, anchors = tuple(self.options), tuple(self.anchors)
        return Choice(self.id, self.text, options, self.ordered, self.actual, anchors)


class SurveyParams(Section):
    """A poll, repeated at every step. Agents do not hear each other's answers."""

    questions: list[Question] = Field(min_length=1, max_length=500)

    @model_validator(mode="after")
    def _distinct_ids(self) -> Self:
        if len({question.id for question in self.questions}) < len(self.questions):
            raise ValueError("two questions have the same id.")
        return self


class Survey(Scenario[SurveyParams]):
    Params = SurveyParams
    interacting = False

    def items(self) -> list[Item]:
        return [question.item() for question in self.params.questions]

    def measures(self) -> list[Measure]:
        return [
            replace(measure, item=item.name)
            for item in self.items()
            for part in parts(item)
            for measure in _measures(part)
        ]

    def outcomes(self, state: State, actions: Actions) -> Outcomes:
        found: dict[str, Any] = {}
        for part in parts(*self.items()):
            names, taken = [measure.name for measure in _measures(part)], actions[part.name]
            if isinstance(part, Choice):
                found |= {n: np.where(taken < 0, np.nan, taken == i) for i, n in enumerate(names)}
            elif isinstance(part, Several):
                found |= dict(zip(names, np.where(taken < 0, np.nan, taken).T, strict=True))
            elif isinstance(part, Text):
                found[names[0]] = np.array([text is not None for text in taken])
            else:
                found[names[0]] = taken
        return found


def _measures(part: Part) -> list[Measure]:
    if isinstance(part, Number):
        return [Measure(part.name, "Mean answer", topic=part.question)]
    if isinstance(part, Text):
        name, label = f"{part.name}: answered", "Share who answered"
        return [Measure(name, label, share=True, headline=False, topic=part.question)]
    # The second of two options only mirrors the first.
    mirrored = isinstance(part, Choice) and len(part.options) == 2
    return [
        Measure(
            f"{part.name}: {option}",
            f'Share answering "{option}"',
            share=True,
            headline=index == 0 or not mirrored,
            topic=part.question,
        )
        for index, option in enumerate(part.options)
    ]
