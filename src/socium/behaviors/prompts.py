"""Putting a situation and a choice into words."""

from collections.abc import Mapping, Sequence
from string import Template

from socium.engine.scenario import Choice
from socium.llm.requests import LETTERS

DEFAULT_TEMPLATE = """\
You are taking part in a study.
$persona

$situation

$question
$options

Answer with the letter of one option."""

_PLACES = ("persona", "situation", "question", "options")


def checked_template(template: str) -> str:
    parsed = Template(template)
    if not parsed.is_valid() or set(parsed.get_identifiers()) != set(_PLACES):
        raise ValueError(
            "a template must use $persona, $situation, $question and $options, and no other "
            "name. Write a dollar sign as $$."
        )
    return template


def option_orders(choice: Choice) -> list[list[int]]:
    """Orders that cancel a model's taste for a position or a letter.

    Unordered options each take every position once. A scale is only reversed, since a shuffled
    scale is another question.
    """
    positions = list(range(len(choice.options)))
    if choice.ordered:
        return [positions, positions[::-1]]
    return [positions[shift:] + positions[:shift] for shift in positions]


def write_prompt(
    template: str,
    persona: Mapping[str, str],
    situation: Sequence[str],
    choice: Choice,
    order: Sequence[int],
) -> str:
    traits = [f"{_heading(field)}: {value.rstrip('.')}." for field, value in persona.items()]
    options = [f"{LETTERS[place]}. {choice.options[index]}" for place, index in enumerate(order)]
    return Template(template).substitute(
        persona="\n".join(traits),
        situation="\n".join(situation),
        question=choice.question,
        options="\n".join(options),
    )


def _heading(field: str) -> str:
    return (field[:1].upper() + field[1:]).replace("_", " ")
