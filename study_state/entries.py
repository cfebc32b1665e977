"""The ledger's entries, as a spec holds them."""

import json
import re
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from socium.schema import Section

Status = Literal["sourced", "proxy", "fitted", "assumed"]
FIT = "fit:"


class Entry(Section):
    """What one parameter or claim rests on. A parameter without an entry counts as assumed."""

    path: str | None = Field(None, max_length=300, description="Such as scenario.beta.")
    claim: str | None = Field(
        None, max_length=1000, description="In place of a path: a fact or an assumption, in words."
    )
    status: Status = Field(description="Only a calibration marks one as fitted.")
    source: str | None = Field(
        None,
        max_length=400,
        description="The id or DOI of a work that search_literature retrieved, or data in the "
        "home: pool:NAME or signals:NAME.",
    )
    stands_for: str | None = Field(
        None, max_length=1000, description="For a proxy: what the source's figure stands in for."
    )
    note: str | None = Field(None, max_length=1000, description="Such as a page, or a reason.")
    value: Any = Field(
        None,
        description="The value that it vouches for. Socium fills this in, and the entry lapses "
        "wherever the path has another.",
    )
    citation: str | None = Field(None, max_length=2000, description="Socium fills this in.")

    @field_validator("path")
    @classmethod
    def _dotted(cls, path: str | None) -> str | None:
        return path and re.sub(r"\[(\d+)\]", r".\1", path.strip())

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        if bool(self.path) == bool(self.claim):
            raise ValueError("give either the path of a parameter, or a claim in words.")
        if self.claim and self.value is not None:
            raise ValueError("a value belongs to a path. Put it in the claim's words.")
        if (self.status == "fitted") != (self.source or "").startswith(FIT):
            raise ValueError(
                "a fitted entry has a fit as its source, and only `socium calibrate` or "
                "calibrate_study makes one. A value that was tuned by hand is assumed."
            )
        if self.status == "assumed" and self.source:
            raise ValueError("what is assumed has no source. Make it sourced or proxy, or a note.")
        if self.status != "assumed" and not self.source:
            raise ValueError(
                f"a {self.status} entry needs a source: a retrieved work's id or DOI, pool:NAME or "
                "signals:NAME. Without one, it is assumed."
            )
        if (self.status == "proxy") != bool(self.stands_for):
            raise ValueError("a proxy, and only a proxy, says what it stands in for: stands_for.")
        return self

    @property
    def subject(self) -> str:
        return self.path or f'"{self.claim}"'

    def grounds(self) -> str:
        parts = [f"Stands in for: {self.stands_for}"] * bool(self.stands_for)
        parts += [f"Source: {self.citation or self.source}"] * bool(self.source)
        parts += [f"Note: {self.note}"] * bool(self.note)
        return " ".join(" ".join(part.split()).rstrip(".") + "." for part in parts)

    def in_words(self) -> str:
        value = f" at {written(self.value)}" * bool(self.path)
        return f"{self.status}{value}. {self.grounds()}".strip()


def written(value: Any, most: int = 80) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= most else text[: most - 1] + "…"
