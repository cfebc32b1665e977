"""An interview's script."""

from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from socium.engine.panel import RESERVED_COLUMNS
from socium.scenarios.survey.questions import NAME
from socium.schema import Section


class Topic(Section):
    id: str = Field(pattern=NAME)
    text: str = Field(min_length=1, max_length=2000, description="Asked word for word.")
    follow_ups: int = Field(1, ge=0, le=10, description="The most that the interviewer may add.")
    minutes: float | None = Field(
        None, gt=0, description="After these, it moves on. Agents speak 150 words a minute."
    )


class Script(Section):
    """A model interviews each agent. It takes notes, and follows up or moves on."""

    script: list[Topic] = Field(
        min_length=1, max_length=200, description="The questions, in order."
    )
    words: int = Field(80, ge=5, le=1000, description="The longest answer that an agent gives.")

    @field_validator("script", mode="before")
    @classmethod
    def _numbered(cls, given: Any) -> Any:
        """A question can be given as its text alone."""
        if not isinstance(given, list):
            return given
        topics = ({"text": own} if isinstance(own, str) else own for own in given)
        return [
            {"id": f"q{n}"} | own if isinstance(own, dict) else own
            for n, own in enumerate(topics, 1)
        ]

    @model_validator(mode="after")
    def _named_apart(self) -> Self:
        ids = [*RESERVED_COLUMNS, *(own.id for own in self.script)]
        for name in (name for name in ids if ids.count(name) > 1):
            raise ValueError(f"{name!r} names two things. Give that question another id.")
        return self

    def in_words(self) -> list[str]:
        return [
            f"Agents are asked: {own.text} (up to {own.follow_ups} follow-up"
            + "s" * (own.follow_ups != 1)
            + (f", within {own.minutes:g} min)" if own.minutes else ")")
            for own in self.script
        ]
