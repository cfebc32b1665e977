"""The words that prompts are made of: a shipped language, with the study's own changes."""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from string import Template
from typing import Literal

import yaml

from socium.errors import SociumError, listed, suggest
from socium.schema import Record

Language = Literal["en", "zh"]
# What a phrase may use besides the names in its English form.
_ALSO = {"today": {"month"}, "figure": {"period"}}
_MAY_OMIT = ("trait", "today", "signal", "figure", "several", "text", "reason")


class Wording(Record):
    prompts: dict[str, str]
    glossary: dict[str, str]

    def phrase(self, name: str, /, **values: object) -> str:
        return _template(self.prompts[name]).substitute(values)

    def term(self, text: str) -> str:
        """A question, option, field name or level, as the model reads it."""
        return self.glossary.get(text, text)

    def say(self, sentence: str, /, **values: object) -> str:
        return _template(self.term(sentence)).safe_substitute(values)


@cache
def shipped(language: Language) -> Wording:
    text = files("socium.behaviors").joinpath("languages", f"{language}.yaml").read_text("utf-8")
    return Wording.model_validate(yaml.safe_load(text))


def worded(language: Language, prompts: Mapping[str, str], glossary: Mapping[str, str]) -> Wording:
    base = shipped(language)
    return Wording(prompts={**base.prompts, **prompts}, glossary={**base.glossary, **glossary})


def checked_prompts(prompts: dict[str, str]) -> dict[str, str]:
    english = shipped("en").prompts
    for name, text in prompts.items():
        if name not in english:
            raise ValueError(f"there is no phrase {name!r}. {suggest(name, english)}")
        if "\\n" in text and "\n" not in text:
            raise ValueError(
                f"{name} has a literal \\n. Write real line breaks, as in a spec file."
            )
        usual, given = set(Template(english[name]).get_identifiers()), Template(text)
        allowed, used = usual | _ALSO.get(name, set()), set(given.get_identifiers())
        if not given.is_valid() or used - allowed:
            names = listed(f"${place}" for place in sorted(allowed)) or "no $name"
            raise ValueError(f"{name} can use {names}. Write a dollar sign as $$.")
        if name not in _MAY_OMIT and (lacking := sorted(usual - used)):
            raise ValueError(f"{name} must use {listed(f'${place}' for place in lacking)}.")
    return prompts


def check_distinct(wording: Wording, name: str, options: tuple[str, ...]) -> None:
    if len(set(map(wording.term, options))) < len(options):
        raise SociumError(f"behavior.glossary gives two options of {name!r} the same words.")


_template = cache(Template)
