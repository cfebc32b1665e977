"""Words that reach agents."""

from dataclasses import dataclass

from socium.tables.columns import Codes


@dataclass(frozen=True, eq=False)
class Message:
    text: str
    to: Codes | None = None
    """The ids of those who get it, or None for everyone."""
    private: bool = False
    """Whether each is told alone, rather than hearing it as news."""
    age: int = 0
    """How many steps ago it was last sent."""
