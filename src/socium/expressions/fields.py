"""An expression as a key of a spec. It must be readable; its sense is checked later."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator

from socium.expressions.syntax import Mistake, read


def readable_by(reader: Callable[[str], object]) -> AfterValidator:
    def check(text: str) -> str:
        try:
            reader(text)
        except Mistake as mistake:
            raise ValueError(mistake.in_words()) from None
        return text

    return AfterValidator(check)


def _as_text(value: Any) -> Any:
    if isinstance(value, Mapping | list):
        raise ValueError(
            "write an expression, as text. If it starts with { or [, or has a colon, put it in "
            "double quotes."
        )
    return str(value).lower() if isinstance(value, bool) else value


Expression = Annotated[str, BeforeValidator(_as_text), readable_by(read)]
