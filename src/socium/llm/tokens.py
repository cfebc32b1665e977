"""Counting tokens without a tokenizer, so that a count is the same on every machine."""

import math
from string import ascii_letters

_LETTERS = ascii_letters.encode()


def fewest_tokens(text: str) -> int:
    return len(text.encode()) // 8


def most_tokens(text: str) -> int:
    """One for every three ASCII letters, and one for every other byte but a space.

    That is generous for prose. Only the number of bytes is a bound for any text whatever.
    """
    data = text.encode()
    others = len(data.translate(None, _LETTERS))
    return math.ceil((len(data) - others) / 3) + others - data.count(b" ")
