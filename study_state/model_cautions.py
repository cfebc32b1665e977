"""Ways in which a custom model may run, and yet not do what its author means."""

from collections.abc import Iterator

import numpy as np

from socium.behaviors.python import PythonSpec
from socium.engine.state import ALIVE
from socium.errors import listed
from socium.expressions.circles import NEIGHBOURS
from socium.expressions.hearsay import mentions
from socium.expressions.syntax import Node
from socium.expressions.terms import CHANCE, CROWD
from socium.scenarios.custom.outline import Outline
from socium.scenarios.custom.scenario import Custom
from socium.study_state.versions import Version

_FEW = 0.1


def model_cautions(version: Version) -> list[str]:
    if not isinstance(scenario := version.run.simulation.scenario_at(0), Custom):
        return []
    found = [*_idle(version, scenario.outline), *_at_once(scenario.outline)]
    if not version.roster.withheld:
        found += [
            *_of_people(scenario),
            *_one_draw_for_all_links(scenario),
            *_short_groups(version, scenario.outline),
        ]
    if version.llm and not (scenario.outline.view or scenario.outline.model.situation):
        found.append("The model is told nothing of an agent's state. Add observes or a situation.")
    if not (version.llm or version.single(PythonSpec)):
        found += _unread(version, scenario.outline)
    return found


def _idle(version: Version, outline: Outline) -> Iterator[str]:
    model = outline.model
    read = outline.names_in("start", "seen", "rule", "update", "measure", "reward")
    for change in (change for change in version.spec.interventions if change.do):
        slots = outline.changes(change).values()
        read |= {node.value for node in outline.read_by(slots) if node.form == "name"}
    read |= {metric.of for metric in version.spec.metrics if isinstance(metric.of, str)}
    read |= {ALIVE, *version.spec.plan.by, *(n for c in version.spec.interventions for n in c.to)}
    if unread := [name for name in (*model.parameters, *outline.variables) if name not in read]:
        yield f"No part of this version reads {listed(unread)}, so it has no effect here."
    followed = outline.names_in("update", "measure")
    if unfollowed := [name for name in model.actions if name not in followed]:
        yield f"No update or measure reads the action {listed(unfollowed)}, so it has no effect."


def _at_once(outline: Outline) -> Iterator[str]:
    for index, update in enumerate(outline.updates):
        earlier = set[str]()
        for name, slot in update.values.items():
            if stale := sorted(earlier & {*slot.node.values("name")}):
                yield (
                    f"In scenario.updates.{index}, {name} reads {listed(stale)} from before that "
                    "update, since its values are set together. For the new value, set "
                    f"{name} in an update of its own."
                )
            earlier.add(name)


def _of_people(scenario: Custom) -> Iterator[str]:
    outline, roster = scenario.outline, scenario.roster
    bare = (node.value for slot in outline.slots for node in _unguarded(slot.node))
    for name in dict.fromkeys(name for owner, name in bare if owner == "persona"):
        if blanks := roster.field(name).null_count:
            yield (
                f"persona.{name} is missing for {blanks:,} of {len(roster):,} agents. For them no "
                "comparison with it holds, and a figure over others leaves them out."
            )
    gathers = any(CROWD in scenario.program.term(slot).reads for slot in outline.slots)
    if gathers and roster.weights_of(roster.ids) is not None:
        yield (
            "Agents have unequal weights. A measure with a value for each agent is weighted, and "
            "functions such as share() and mean() count each agent once."
        )


def _one_draw_for_all_links(scenario: Custom) -> Iterator[str]:
    outline = scenario.outline
    calls = (node for slot in outline.slots for node in slot.node.walk() if node.form == "call")
    linked = (
        call for call in calls if getattr(dict(call.named).get("among"), "value", 0) in NEIGHBOURS
    )
    for name in dict.fromkeys(name for call in linked for name in call.values("name")):
        if (
            name in outline.model.formulas
            and CHANCE in scenario.program.term(outline.definitions[name]).reads
        ):
            yield (
                f"The formula {name} makes one draw for each agent, which all its neighbours then "
                "see. For a draw on each link, write it inside the figure over neighbours."
            )


def _unguarded(node: Node) -> Iterator[Node]:
    """The fields in it for which its author gives no default."""
    parts, name = (
        [*node.parts, *(part for _, part in node.named)],
        node.form == "call" and node.value,
    )
    if node.form == "field":
        yield node
    is_guard = name in ("otherwise", "missing") or (name == "lookup" and len(parts) == 3)
    for part in parts[is_guard:]:
        yield from _unguarded(part)


def _short_groups(version: Version, outline: Outline) -> Iterator[str]:
    cut = {
        n: own for n, own in outline.model.groups.items() if own.by and own.size and not own.renewed
    }
    start = version.run.simulation.setup(0) if cut else None
    for name, group in cut.items():
        assert start is not None and group.size
        sizes = np.bincount(start[name])
        if (short := int((sizes < group.size / 2).sum())) > _FEW * len(sizes):
            yield (
                f"Of {len(sizes):,} groups of {name}, {short:,} have under half of {group.size:,} "
                f"members, and the smallest has {sizes.min()}, since too few agents share "
                f"{group.by}."
            )


def _unread(version: Version, outline: Outline) -> Iterator[str]:
    nodes = outline.read_by(slot for slot in outline.slots if ".situation." not in slot.place)
    calls = [node for node in nodes if node.form == "call"]
    phrases = [_phrase(call) for call in calls if call.value == "heard"]
    for change in version.spec.interventions:
        for text in change.texts:
            if not (change.do or any(mentions(text, phrase) for phrase in phrases)):
                yield (
                    f"No heard() in the model matches the message at step {change.at}, and no "
                    "language model reads it, so it changes nothing."
                )
    data = version.spec.data
    named = [own.called for own in (*data.signals, *data.facts)]
    if unread := [name for name in named if name not in outline.fields("signal")]:
        yield f"The model does not read the signal {listed(unread)}, so it changes nothing here."
    if data.news and not any(call.value == "news" for call in calls):
        yield "The model has no news(), so headlines change nothing here."


def _phrase(call: Node) -> str:
    given = call.parts[0] if call.parts else dict(call.named).get("phrase")
    return str(given.value) if given else ""
