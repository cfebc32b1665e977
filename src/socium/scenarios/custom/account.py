"""A model in plain sentences, for whoever approves it or reads its report."""

from collections.abc import Iterator, Mapping

from socium.engine.interventions import Intervention
from socium.engine.items import parts
from socium.engine.measures import endpoints
from socium.engine.networks import NetworkSpec
from socium.engine.state import ALIVE
from socium.expressions.syntax import read
from socium.expressions.wording import Words, figure, is_clause
from socium.scenarios.custom.outline import Outline, Slot
from socium.scenarios.custom.situation import filled
from socium.scenarios.custom.spec import ACTED, CustomParams, Group, Variable

_NETWORKS = {
    "small_world": "a small-world network: a ring with {degree} links each, of which {rewire:.0%} "
    "lead to anyone",
    "scale_free": "a network with hubs, and {degree} links each on average",
    "random": "a random network, with {degree} links each on average",
    "homophilous": "a network with {degree} links each on average, of which {homophily:.0%} are "
    "sought among those of the same {by}",
    "edges": "the network in the edge list",
}


def heading(model: CustomParams, name: str) -> str:
    return _capital(model.meanings.get(name, name.replace("_", " ")).rstrip("."))


def in_words(outline: Outline, parameters: Mapping[str, float]) -> list[str]:
    """In the order in which a run goes. Each is one line, whatever the author's text holds."""
    return [" ".join(line.split()) for line in _Account(outline).lines(parameters)]


def changes_in_words(outline: Outline, change: Intervention) -> str:
    said = _Account(outline).setting(outline.changes(change))
    return " ".join("; and ".join(said).split())


def rule_told(outline: Outline, parameters: Mapping[str, float]) -> str:
    """With each parameter's value in place of its name."""
    account = _Account(outline)
    account.words = Words(
        outline.model.groups, lambda n: figure(parameters[n]) if n in parameters else _name(n)
    )
    named = dict.fromkeys(
        n.value for n in outline.read_by(outline.rules.values()) if n.form == "name"
    )
    lines = [
        f'To "{outline.model.actions[n].question}" answer {account.rule(n)}.' for n in outline.rules
    ]
    defined = (name for name in named if name in outline.definitions)
    lines += [f"Here {n} is {account.value(outline.definitions[n])}." for n in defined]
    return " ".join(lines)


class _Account:
    def __init__(self, outline: Outline) -> None:
        self.outline, self.model = outline, outline.model
        self.words = Words(self.model.groups, _name)

    def lines(self, parameters: Mapping[str, float]) -> Iterator[str]:
        outline, model = self.outline, self.model
        if model.about:
            yield f"The model, in its author's words: {model.about}"
        for name, value in parameters.items():
            yield f"Parameter: {self.called(name)} is {figure(value)}."
        for name, variable in (model.agents | model.world).items():
            owner = "The world" if name in model.world else "Each agent"
            yield f"{owner} has {self.variable(name, variable)}."
        if ALIVE in model.agents:
            yield "An agent who is no longer alive leaves after that step."
        if model.network:
            yield f"Agents have neighbours in {_network(model.network)}."
        for name, group in model.groups.items():
            yield f"Each agent is in one {self.called(name)}: {self.group(group)}."
            for own, variable in (group.variables or {}).items():
                yield f"Each {name} has {self.variable(own, variable)}."
        for name in model.formulas:
            yield f"Definition: {self.called(name)} is {self.value(outline.definitions[name])}."
        yield from self.deciding()
        for number, update in enumerate(outline.updates):
            lead = f"Update {number}"
            if when := update.when:
                whom = "if" if when.is_world else "for each agent where"
                whom = f"for each {when.group} with a member for whom" if when.group else whom
                lead += f", {whom} {self.words.condition(when.node)}"
            first, *rest = self.setting(update.values)
            yield f"{lead}: {first}."
            yield from (f"With update {number}, at the same time: {own}." for own in rest)
        for measure, (slot, where) in zip(outline.measures, outline.tallies.values(), strict=True):
            of = self.words(slot.node)
            if outline.kind_of(slot.node) == "yes_no":
                lead = "1 if" if _is_summary(outline, slot) else "the share for whom"
                of = f"{lead} {self.words.condition(slot.node)}"
            among = f", only where {self.words.condition(where.node)}" if where else ""
            label = f" ({measure.label})" * bool(model.measures[measure.name].label)
            ends = (f"{e.name!r} is {e.label}" for e in endpoints([measure]) if e.over != "last")
            yield ". ".join([f"Measure {measure.name!r}{label}: {of}{among}", *ends]) + "."
        if outline.reward:
            yield f"A learned policy seeks to raise {self.value(outline.reward)}."

    def deciding(self) -> Iterator[str]:
        outline, model = self.outline, self.model
        for name, slot in outline.observed.items():
            is_defined = name in outline.definitions and self.value(slot) != name
            meaning = f", which is {self.value(slot)}" * is_defined
            yield f"At each step an agent observes {self.called(name)}{meaning}."
        for sentence in model.situation:
            said = filled(sentence.say, lambda blank: f"[{self.words(read(blank.expression))}]")
            when = f", if {self.words.condition(read(sentence.when))}" if sentence.when else ""
            yield f'A language model would be told{when}: "{said}"'
        if not model.actions:
            yield "Agents decide nothing."
        if outline.acting:
            yield f"An agent decides only if {self.words.condition(outline.acting.node)}."
        for part in parts(*outline.items):
            yield f"Agents decide {self.called(part.name)}: {part.question} ({part.in_words()})"
            if part.name in outline.rules:
                yield f"The rule answers {self.rule(part.name)}."
        if outline.acting:
            yield "An agent who does not decide has said no, and has given no other answer."

    def called(self, name: str) -> str:
        meaning = self.model.meanings.get(name)
        return name + (f" ({meaning.rstrip('.')})" if meaning else "")

    def value(self, slot: Slot) -> str:
        return "yes if " * is_clause(slot.node) + self.words(slot.node)

    def rule(self, name: str) -> str:
        return self.value(self.outline.rules[name])

    def setting(self, values: Mapping[str, Slot]) -> list[str]:
        return [
            f"the {slot.group}'s " * bool(slot.group)
            + f"{name} becomes {self.value(slot)}"
            + ", if the agent decided" * (slot.text.strip() in self.model.actions)
            for name, slot in values.items()
        ]

    def variable(self, name: str, own: Variable) -> str:
        kind = {"yes_no": "yes or no", "number": f"a {'whole ' * (own.type == 'whole')}number"}.get(
            self.outline.kind(name), f"one of {' / '.join(own.options or ())}"
        )
        bounds = (("at least", own.min), ("at most", own.max))
        kept = " and ".join(f"{word} {figure(end)}" for word, end in bounds if end is not None)
        start = self.value(self.outline.starts[name])
        return f"{self.called(name)}, {kind}{f' kept {kept}' * bool(kept)}. It starts as {start}"

    def group(self, own: Group) -> str:
        said = f"{own.count:,} groups of equal size" if own.count else f"groups of up to {own.size}"
        if own.sizes:
            shares = ((size, share / sum(own.sizes.values())) for size, share in own.sizes.items())
            said = f"groups of {', '.join(f'{size} ({share:.0%})' for size, share in shares)}"
        alike = f" within each value of {self.words(read(own.by))}" if own.by else ""
        when = "anew at each step" if own.renewed else "at the start"
        return f"{said}, formed at random{alike}, {when}"


def _is_summary(outline: Outline, slot: Slot) -> bool:
    """Whether it is plainly one value for all."""
    if slot.node.form == "call" and slot.node.value in ("any", "all"):
        return "among" not in dict(slot.node.named)
    names = slot.node.values("name")
    return (
        bool(names)
        and all(outline.sections.get(name) in (None, "world", "parameters") for name in names)
        and not slot.node.values("field")
    )


def _network(network: NetworkSpec) -> str:
    return _NETWORKS[network.kind].format(**dict(network))


def _name(name: str) -> str:
    return {"step": "the step's number", ACTED: "the agent decided"}.get(name, name)


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]
