"""A model in plain sentences, for whoever approves it or reads its report."""

from collections.abc import Iterator, Mapping

from socium.engine.interventions import Intervention
from socium.engine.items import parts
from socium.engine.networks import NetworkSpec
from socium.engine.state import ALIVE
from socium.expressions.syntax import read
from socium.expressions.wording import Words, figure
from socium.scenarios.custom.outline import Outline, Slot
from socium.scenarios.custom.situation import filled
from socium.scenarios.custom.spec import ACTED, Changes, CustomParams, Group, Variable
from socium.schema import parse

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
    values = dict(parse(Changes, change.args, "args"))
    return " ".join(_Account(outline).setting(outline.setting(values, "args", "change")).split())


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
        for name, variable in outline.variables.items():
            owner = "The world" if name in model.world else "Each agent"
            yield f"{owner} has {self.variable(name, variable)}."
        if ALIVE in model.agents:
            yield "An agent who is no longer alive leaves after that step."
        if model.network:
            yield f"Agents have neighbours in {_network(model.network)}."
        for name, group in model.groups.items():
            yield f"Each agent is in one {self.called(name)}: {self.group(group)}."
        for name in model.formulas:
            yield f"Definition: {self.called(name)} is {self.value(outline.definitions[name])}."
        yield from self.deciding()
        for number, update in enumerate(outline.updates, start=1):
            lead = ""
            if update.when:
                word = "if" if update.when.is_world else "where"
                lead = f"{word} {self.words.condition(update.when.node)}: "
            yield f"Update {number}: {lead}{self.setting(update.values)}."
        for name, (slot, where) in outline.tallies.items():
            of = self.words(slot.node)
            if not _is_summary(slot) and outline.kind_of(slot.node) == "yes_no":
                of = f"the share for whom {self.words.condition(slot.node)}"
            among = f", among those for whom {self.words.condition(where.node)}" if where else ""
            yield f"Measure {name!r}: {of}{among}."
        if outline.reward:
            yield f"A learned policy seeks to raise {self.value(outline.reward)}."

    def deciding(self) -> Iterator[str]:
        outline, model = self.outline, self.model
        for name, slot in outline.observed.items():
            meaning = f", which is {self.value(slot)}" * (name in outline.definitions)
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
            yield "No decision counts as a no, and leaves unchanged what would be set from it."

    def called(self, name: str) -> str:
        meaning = self.model.meanings.get(name)
        return name + (f" ({meaning.rstrip('.')})" if meaning else "")

    def value(self, slot: Slot) -> str:
        is_condition = slot.node.form in ("compare", "in", "and", "or", "not") or (
            slot.node.form == "call" and self.outline.kind_of(slot.node) == "yes_no"
        )
        return "yes if " * is_condition + self.words(slot.node)

    def rule(self, name: str) -> str:
        return self.value(self.outline.rules[name])

    def setting(self, values: Mapping[str, Slot]) -> str:
        return "; and ".join(f"{n} becomes {self.value(s)}" for n, s in values.items())

    def variable(self, name: str, own: Variable) -> str:
        kind = {"yes_no": "yes or no", "number": f"a {'whole ' * (own.type == 'whole')}number"}.get(
            self.outline.kind(name), f"one of {' / '.join(own.options or ())}"
        )
        bounds = (("at least", own.min), ("at most", own.max))
        kept = " and ".join(f"{word} {figure(end)}" for word, end in bounds if end is not None)
        start = self.value(self.outline.starts[name])
        return f"{self.called(name)}, {kind}{f' kept {kept}' * bool(kept)}. It starts as {start}"

    def group(self, own: Group) -> str:
        said = f"{own.count:,} groups of equal size" if own.count else f"groups of {own.size}"
        if own.sizes:
            shares = ((size, share / sum(own.sizes.values())) for size, share in own.sizes.items())
            said = f"groups of {', '.join(f'{size} ({share:.0%})' for size, share in shares)}"
        alike = f" among those alike in {self.words(read(own.by))}" if own.by else ""
        return f"{said}, formed at random{alike}, {'anew at each step' if own.renewed else 'once'}"


def _is_summary(slot: Slot) -> bool:
    return slot.node.form == "call" and slot.node.value in ("any", "all") and not slot.node.named


def _network(network: NetworkSpec) -> str:
    return _NETWORKS[network.kind].format(**dict(network))


def _name(name: str) -> str:
    return {"step": "the step's number", ACTED: "the agent decided"}.get(name, name)


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]
