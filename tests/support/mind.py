"""A made-up model whose mind is known.

It leans to the option Yes by the persona and the news in the prompt, likes the letter A, and
jitters its logprobs. What it writes depends on the prompt and the seed alone.
"""

import json
import random
import re


def lean(prompt):
    return 0.2 + 0.3 * ("Town: North" in prompt) + 0.3 * ("You have heard" in prompt)


def options_in(prompt):
    return dict(re.findall(r"^([A-Z]{1,2})\. (.*)$", prompt, re.MULTILINE))


class Mind:
    def __init__(self):
        self.prompts = []
        self.canaries = 0
        self.jitter = 0.03
        self.first_letter_bonus = 0.1
        self.coverage = 0.9
        self.favourite = "G"  # Its answer to the canary, which other weights would change.
        self.weigh = None  # From an option's text to its weight, in place of the lean.
        self.says = lambda prompt, seed: None  # A reply to write in place of its own.
        self._random = random.Random(0)

    def letters(self, prompt):
        """The probability of each letter as the first token."""
        if self._is_canary(prompt):
            return {"A": 0.2, self.favourite: 0.6}
        chances = self._chances(prompt)
        shift = self.first_letter_bonus + self._random.uniform(-self.jitter, self.jitter)
        chances["A"] += shift
        chances["B"] -= shift
        return {letter: self.coverage * chance for letter, chance in chances.items()}

    def write(self, prompt, seed, schema=None):
        if self._is_canary(prompt):
            return self.favourite
        if (said := self.says(prompt, seed)) is not None:
            return said
        luck = random.Random(seed)
        if schema is None and "JSON" not in prompt:
            return self._pick(prompt, luck) if options_in(prompt) else f"I think {luck.random()}."
        if schema is None:  # Nothing enforces it, so it follows the prompt's sketch.
            schema = {"properties": {letter: {} for letter in options_in(prompt)}}
        return json.dumps(self._fill(schema, prompt, luck))

    def _fill(self, schema, prompt, luck):
        if "A" in (fields := schema.get("properties", {})):
            return {letter: 100 * chance for letter, chance in self._chances(prompt).items()}
        if fields:
            blocks = dict(re.findall(r'^"(\w+)": (.*?)(?=^"|\Z)', prompt, re.M | re.S))
            return {n: self._fill(s, blocks.get(n, prompt), luck) for n, s in fields.items()}
        if "enum" in schema:
            return self._pick(prompt, luck)
        if schema["type"] == "array":
            return [letter for letter, text in options_in(prompt).items() if "Yes" in text]
        return luck.randint(0, 4) + 10 * lean(prompt) if schema["type"] == "number" else "Because."

    def _pick(self, prompt, luck):
        chances = self._chances(prompt)
        return luck.choices(list(chances), list(chances.values()))[0]

    def _chances(self, prompt):
        options = options_in(prompt)
        if self.weigh:
            weights = {k: sum(map(self.weigh, text.split(" / "))) for k, text in options.items()}
            return {letter: weight / sum(weights.values()) for letter, weight in weights.items()}
        yes = lean(prompt) if "Yes" in options.values() else 1 / len(options)
        rest = (1 - yes) / (len(options) - 1)
        return {letter: yes if text == "Yes" else rest for letter, text in options.items()}

    def _is_canary(self, prompt):
        if found := "at random" in prompt:
            self.canaries += 1
        else:
            self.prompts.append(prompt)
        return found
