"""Putting one item to a model: its words, the order of its options, and the reply it calls for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from socium.behaviors.wording import Wording
from socium.engine.items import Choice, Form, Item, Number, Several, Text, parts
from socium.llm.shapes import Fields, Letter, Letters, Quantity, Shape, Words, label

Order = tuple[int, ...]
"""For each place in a prompt, the option that stands there."""


@dataclass(frozen=True)
class Question:
    text: str
    options: str
    instruction: str
    shape: Shape


def option_orders(count: int, ordered: bool, most: int | None, last: int = 0) -> list[Order]:
    """Orders that cancel a model's taste for a position or a letter, the study's own first.

    Unordered options each take every position once, or `most` evenly spaced ones. A scale is only
    reversed, since a shuffled scale is another question, and its `last` options stay there.
    """
    own = tuple(range(count))
    if ordered:
        return [own, own[: count - last][::-1] + own[count - last :]][:most]
    turns = min(count, most or count)
    return [own[shift:] + own[:shift] for shift in (n * count // turns for n in range(turns))]


def orders_of(item: Item, most: int | None) -> list[list[Order]]:
    """For each part of an item, the orders that it can be shown in."""
    return [
        option_orders(len(part.options), part.ordered, most, part.off_scale)
        if isinstance(part, Choice)
        else option_orders(len(part.options), False, most)
        if isinstance(part, Several)
        else [()]
        for part in parts(item)
    ]


def lettered(wording: Wording, options: Sequence[str]) -> str:
    lines = (wording.phrase("option", letter=label(n), text=text) for n, text in enumerate(options))
    return "\n".join(lines)


def question(wording: Wording, item: Item, orders: Sequence[Order]) -> Question:
    text, say = wording.term(item.question), wording.phrase
    if isinstance(item, Form):
        asked = {
            _field_name(part): question(wording, part, [order])
            for part, order in zip(item.fields, orders, strict=True)
        }
        blocks = [
            "\n".join(filter(None, [f'\n"{name}": {q.text}', q.options, q.instruction]))
            for name, q in asked.items()
        ]
        return Question(
            text, "\n".join(blocks), "", Fields(tuple((n, q.shape) for n, q in asked.items()))
        )
    if isinstance(item, Text):
        return Question(text, "", say("text", words=item.words), Words(item.words))
    if isinstance(item, Number):
        lines = [say("whole_number" if item.whole else "number")]
        lines += [] if item.low is None else [say("at_least", low=f"{item.low:.15g}")]
        lines += [] if item.high is None else [say("at_most", high=f"{item.high:.15g}")]
        return Question(text, "", " ".join(lines), Quantity(item.low, item.high, item.whole))
    shown = tuple(wording.term(item.options[index]) for index in orders[0])
    if isinstance(item, Several):
        instruction = say("rank" if item.ranked else "several", least=item.least, most=item.most)
        return Question(
            text, lettered(wording, shown), instruction, Letters(shown, item.least, item.most)
        )
    return Question(text, lettered(wording, shown), say("choose"), Letter(shown))


def finished(wording: Wording, asked: Question, reasoning_words: int | None) -> Question:
    """With reasoning before the answer if that is wanted, and the form of any JSON spelt out."""
    lines, shape = [asked.instruction], asked.shape
    if reasoning_words:
        shape = Fields((("reasoning", Words(reasoning_words)), ("answer", shape)))
        lines.append(wording.phrase("reason", words=reasoning_words))
    if shape.is_object or isinstance(shape, Letters):
        lines.append(wording.phrase("json", form=shape.sketch()))
    return replace(asked, instruction=" ".join(filter(None, lines)), shape=shape)


def meant(item: Item, orders: Sequence[Order], value: Any) -> list[Any]:
    """A reply's value as one value for each part, with options back in the study's order."""
    if isinstance(item, Form):
        pairs = zip(item.fields, orders, strict=True)
        return [meant(part, [order], value[_field_name(part)])[0] for part, order in pairs]
    if isinstance(item, Choice):
        return [orders[0][value]]
    if isinstance(item, Several):
        picked = {orders[0][own]: n + 1 if item.ranked else 1 for n, own in enumerate(value)}
        return [[picked.get(option, 0) for option in range(len(item.options))]]
    return [value]


def _field_name(part: Item) -> str:
    return part.name.partition(".")[2]
