"""A question as its author writes it, and the items that it stands for."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    SerializerFunctionWrapHandler,
    model_serializer,
    model_validator,
)

from socium.engine.items import Choice, Form, Item, Number, Part, Several, Text
from socium.engine.panel import RESERVED_COLUMNS
from socium.errors import listed
from socium.expressions.fields import Expression
from socium.questionnaires.drafts import MOST_OPTIONS, MOST_RANKED
from socium.scenarios.survey.bands import amount, has_one_unit
from socium.scenarios.survey.piping import piped
from socium.schema import Section
from socium.tables.columns import fold

NAME = r"^[A-Za-z][A-Za-z0-9_]{0,63}$"
AGREEMENT = [
    "Strongly disagree", "Disagree", "Neither agree nor disagree", "Agree", "Strongly agree",
]  # fmt: skip
_SCORED = ("options", "dont_know", "values", "actual", "anchors")
_KEYS = {
    "choice": (*_SCORED, "ordered"),
    "likert": _SCORED,
    "amount": _SCORED,
    "matrix": (*_SCORED, "rows"),
    "several": ("options", "min", "max"),
    "ranking": ("options", "max"),
    "number": ("min", "max", "whole"),
    "text": ("words",),
    "form": ("fields",),
    "conjoint": ("profiles",),
}
_OWN_KEYS = {key for keys in _KEYS.values() for key in keys}


_OPTIONAL = ("dont_know", "values", "intro", "show_if", "jumps", "after", "attributes", "tasks")


class FormField(Section):
    id: str = Field(pattern=NAME, description="Its panel column.")
    text: str = Field(min_length=1)
    kind: Literal["choice", "several", "number", "text"] = "choice"
    options: list[str] = Field([], max_length=MOST_OPTIONS, description="For choice and several.")
    ordered: bool = Field(False, description="Whether a choice's options form a scale.")
    min: float | None = Field(None, description="The least number, or the fewest of several.")
    max: float | None = Field(None, description="The greatest number, or the most to pick or rank.")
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
        is_counted = self.kind in ("several", "ranking")
        bounds = [bound for bound in (self.min, self.max) if bound is not None]
        if (self.whole or is_counted) and not all(b.is_integer() for b in bounds):
            raise ValueError("min and max must be whole numbers here.")
        if is_counted and (self.max == 0 or any(not 0 <= b <= len(self.options) for b in bounds)):
            raise ValueError(f"min and max count options, of which there are {len(self.options)}.")
        return self

    @model_serializer(mode="wrap")
    def _own_keys(self, dump: SerializerFunctionWrapHandler) -> Any:
        blank = [key for key in _OPTIONAL if not getattr(self, key, None)]
        return {k: value for k, value in dump(self).items() if k not in (*self._foreign(), *blank)}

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


def _distinct(levels: list[str]) -> list[str]:
    if len({*levels}) < len(levels):
        raise ValueError("a level is listed twice.")
    return levels


Kind = Literal[
    "choice", "likert", "amount", "matrix", "several", "ranking", "number", "text", "form",
    "conjoint",
]  # fmt: skip
Levels = dict[
    Annotated[str, Field(pattern=NAME)],
    Annotated[list[str], Field(min_length=2, max_length=400), AfterValidator(_distinct)],
]


class Jump(Section):
    when: Expression = Field(description="Such as: voted == 'No'.")
    to: str = Field(description="The id of the next question to ask, or `end`.")


def _numbered(rows: Any) -> Any:
    return {str(n): row for n, row in enumerate(rows, start=1)} if isinstance(rows, list) else rows


@dataclass(frozen=True)
class Asked:
    """One item of a question. A matrix has one for each row, and a vignette for each task."""

    item: Item
    question: "Question"
    topic: str
    """Its text without the introduction."""
    profiles: tuple[dict[str, str], ...] = ()
    """For each profile that it shows, the state column with each attribute's level."""


class Question(FormField):
    kind: Kind = "choice"  # type: ignore[assignment]
    dont_know: list[str] = Field(
        [], max_length=5, description="Further options that are no answer, and have no value."
    )
    values: list[float] = Field(
        [],
        description="For a mean. Default: likert and matrix 1, 2, ...; amount each band's middle.",
    )
    rows: Annotated[
        dict[Annotated[str, Field(pattern=r"^[A-Za-z0-9_]{1,32}$")], str],
        BeforeValidator(_numbered),
    ] = Field({}, max_length=200, description="A matrix's statements. Each is asked as ID_ROW.")
    actual: str | None = Field(None, description="The pool field with people's real choices.")
    anchors: list[str] = Field([], description="For ask: similarity, a statement for each option.")
    fields: list[FormField] = Field([], max_length=50, description="Answered in a single reply.")
    intro: str | None = Field(None, description="Read before it, such as a vignette.")
    show_if: Expression | None = Field(
        None, description="On earlier answers, factors or the persona: voted == 'Yes'."
    )
    jumps: list[Jump] = Field([], max_length=100, description="Who skips what follows.")
    after: list[str] = Field([], max_length=500, description="Earlier questions that it recalls.")
    attributes: Levels = Field(
        {}, max_length=20, description="Drawn anew for each task: a conjoint's, or {name} in text."
    )
    tasks: int | None = Field(None, ge=1, le=30, description="How often, as ID_1, ID_2 and so on.")
    profiles: int = Field(2, ge=2, le=5, description="How many a conjoint shows at once.")

    @model_validator(mode="before")
    @classmethod
    def _agreement_by_default(cls, data: Any) -> Any:
        is_scale = isinstance(data, dict) and data.get("kind") in ("likert", "matrix")
        return data | {"options": AGREEMENT} if is_scale and not data.get("options") else data

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.id in (*RESERVED_COLUMNS, "end"):
            raise ValueError(f"the panel has its own column {self.id!r}. Choose another id.")
        if self.anchors and (self.dont_know or len(set(self.anchors) - {""}) != len(self.options)):
            raise ValueError("give one distinct anchor for each option, and no dont_know.")
        if self.kind == "form" and len({f.id for f in self.fields}) < max(1, len(self.fields)):
            raise ValueError("a form needs fields, each with an id of its own.")
        if self.kind == "matrix" and not (self.rows and all(map(fold, self.rows.values()))):
            raise ValueError("a matrix needs rows, each with its words.")
        if (self.tasks or self.kind == "conjoint") and not self.attributes:
            raise ValueError("give attributes, each with its levels.")
        if self.attributes and (self.kind in ("matrix", "form") or self.actual):
            raise ValueError("a question with attributes is no matrix or form, and has no actual.")
        told = piped(f"{self.intro} {self.text}")
        if self.kind != "conjoint" and (idle := [n for n in self.attributes if n not in told]):
            raise ValueError(
                f"write {{{idle[0]}}} in its text, or agents never see that attribute."
            )
        if self.kind == "conjoint" and {*told} & {*self.attributes}:
            raise ValueError("a conjoint lists each profile's attributes itself. Pipe in none.")
        if self.kind == "ranking" and len(self.options) > MOST_RANKED:
            raise ValueError(f"a ranking has at most {MOST_RANKED} options.")
        if len({*map(fold, every := [*self.options, *self.dont_know])} - {""}) < len(every):
            raise ValueError("dont_know adds options of its own. Take them out of options.")
        if self.values and len(self.values) != len(self.options):
            raise ValueError(f"give one value for each of the {len(self.options)} options.")
        if self.kind == "amount" and not self.values:
            for band in (band for band in self.options if amount(band) is None):
                raise ValueError(f"{band!r} is no plain band. Give each option's amount in values.")
            if not has_one_unit(self.options):
                raise ValueError("the bands differ in their words. Give their amounts in values.")
        return self

    @property
    def scores(self) -> list[float]:
        """What each option counts as in a mean. Empty if it has none."""
        if self.kind == "amount" and not self.values:
            return [amount(band) or 0 for band in self.options]
        is_scale = self.kind in ("likert", "matrix")
        return self.values or [float(n + 1) for n in range(len(self.options) * is_scale)]

    def asked(self) -> list[Asked]:
        if self.attributes:
            return (
                [self._task(f"{self.id}_{n + 1}") for n in range(self.tasks)]
                if self.tasks
                else [self._task(self.id)]
            )
        if self.kind != "matrix":
            return [self._asked(self._item(), self.text)]
        rows = ((f"_{row}", f"{self.text}\n{text}") for row, text in self.rows.items())
        return [self._asked(self._choice(ending), text) for ending, text in rows]

    def _task(self, name: str) -> Asked:
        places = [f"_{n + 1}" for n in range(self.profiles)] if self.kind == "conjoint" else [""]
        profiles = tuple(
            {own: f"{name}{place}_{own}" for own in self.attributes} for place in places
        )
        return replace(self._asked(replace(self._item(), name=name), self.text), profiles=profiles)

    def _asked(self, item: Item, text: str) -> Asked:
        whole = f"{self.intro}\n\n{text}" if self.intro else text
        return Asked(replace(item, question=whole), self, text)

    def _item(self) -> Item:
        if self.kind == "form":
            fields = tuple(field.part(f"{self.id}.{field.id}") for field in self.fields)
            return Form(self.id, self.text, fields)
        if self.kind == "conjoint":
            return Choice(
                self.id, self.text, tuple(f"Profile {n + 1}" for n in range(self.profiles))
            )
        if self.kind == "ranking":
            count = int(self.max or len(self.options))
            return Several(self.id, self.text, tuple(self.options), count, count, ranked=True)
        return self._choice("") if "dont_know" in _KEYS[self.kind] else self.part(self.id)

    def _choice(self, ending: str) -> Choice:
        return Choice(
            self.id + ending,
            self.text,
            (*self.options, *self.dont_know),
            ordered=self.ordered or self.kind != "choice",
            actual=self.actual and self.actual + ending,
            anchors=tuple(self.anchors),
            off_scale=len(self.dont_know),
        )
