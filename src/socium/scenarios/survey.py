"""The same closed questions, put to every agent at every step."""

from typing import Self

import pyarrow as pa
from pydantic import Field, model_validator

from socium.engine.panel import RESERVED_COLUMNS
from socium.engine.scenario import Choice, Measure, Scenario
from socium.llm.requests import LETTERS
from socium.schema import Section
from socium.stats.keyed import Floats
from socium.tables.columns import fold


class Question(Section):
    id: str = Field(pattern=r"^[A-Za-z][A-Za-z0-9_]{0,63}$", description="Its panel column.")
    text: str = Field(min_length=1)
    options: list[str] = Field(min_length=2, max_length=len(LETTERS))
    ordered: bool = Field(False, description="Whether the options form a scale.")
    actual: str | None = Field(None, description="The pool field with people's real answers.")

    @model_validator(mode="after")
    def _answerable(self) -> Self:
        if self.id in RESERVED_COLUMNS:
            raise ValueError(f"the panel has its own column {self.id!r}. Choose another id.")
        if len({fold(option) for option in self.options} - {""}) < len(self.options):
            raise ValueError("an option is empty or listed twice.")
        return self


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

    def choices(self) -> list[Choice]:
        return [
            Choice(q.id, q.text, tuple(q.options), q.ordered, q.actual)
            for q in self.params.questions
        ]

    def measures(self) -> list[Measure]:
        # The second of two options only mirrors the first.
        return [
            Measure(
                f"{q.id}: {option}",
                f'Share answering "{option}"',
                headline=index == 0 or len(q.options) > 2,
                topic=q.text,
            )
            for q in self.params.questions
            for index, option in enumerate(q.options)
        ]

    def outcomes(self, panel: pa.Table) -> dict[str, Floats]:
        shares = {}
        for choice in self.choices():
            taken = choice.taken(panel)
            for index, option in enumerate(choice.options):
                shares[f"{choice.name}: {option}"] = (taken == index).astype(float)
        return shares
