"""How much an account repeats itself, in any language."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

_LINK = re.compile(r"https?://\S+")
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\u0e00-\u0e7f"
_WORD = re.compile(f"([{_UNSPACED}]+)|[^\\W{_UNSPACED}]+")


def repetition(texts: Sequence[str]) -> float:
    """The chance that a word of one post is also in another, picked at random."""
    holders = Counter(word for text in texts for word in words(text)).values()
    return sum(n * (n - 1) for n in holders) / ((len(texts) - 1) * sum(holders) or 1)


def words(text: str) -> set[str]:
    """In a script without spaces, each pair of neighbouring characters counts as one."""
    found = set()
    for match in _WORD.finditer(_LINK.sub("", text).casefold()):
        found |= {*map("".join, pairwise(match[1]))} if match[1] else {match[0]}
    return found
