"""What anyone who approves or reads a version should know."""

import calendar
import re
from itertools import combinations

import pyarrow as pa
import pyarrow.compute as pc

from socium.behaviors.kinds import MixSpec
from socium.behaviors.learned import LearnedSpec
from socium.behaviors.llm import LlmSpec
from socium.behaviors.python import PythonSpec
from socium.behaviors.rule import RuleSpec
from socium.engine.items import parts
from socium.errors import listed
from socium.population.trees.tree import GROUP
from socium.population.veiling import blurred
from socium.scenarios.custom.scenario import Custom
from socium.scenarios.groups.spec import GroupsParams
from socium.scenarios.survey.spec import SurveyParams
from socium.signals import gaps
from socium.study_state import ledger
from socium.study_state.hindsight import hindsight
from socium.study_state.model_cautions import model_cautions
from socium.study_state.versions import Version
from socium.tables.columns import encode

MOST_CODES = 12


def cautions(version: Version) -> list[str]:
    return [
        *([version.erasure.in_words()] if version.erasure else []),
        *hindsight(version),
        *gaps.warnings(version.spec.data, version.shown_bundle),
        *version.draw.notes,
        *pitfalls(version),
    ]


def pitfalls(version: Version) -> list[str]:
    """Ways in which a spec may not do what its author means."""
    found = _overridden(version) + _unfollowed(version)
    found += [blurred(line, version.min_cell) for line in model_cautions(version)]
    found += version.run.simulation.scenario_at(0)._cautions(version.design)
    found += ledger.warnings(version.home, version.spec)
    if version.spec.data.news and any(change.signals for change in version.spec.interventions):
        found.append("A figure is replaced and the headlines are not, so they may contradict it.")
    if version.single(LearnedSpec):
        found.append("A learned policy seeks a reward that was chosen for it. It models no person.")
    found += version.prior.account.warnings() if version.prior else []
    if version.is_untrained:
        found.append("It has no policy yet. Train one with `socium study train`, or edit_study.")
    if not (behavior := version.llm):
        return found + _unread(version)
    if (came := version.answers_owner.imported) and came.replies:
        found.append(
            f"Replies from the archive {came.archive} are used before any model is asked. Nothing "
            "shows that a model gave them."
        )
    if (
        isinstance(version.behavior_spec, MixSpec)
        and _texts(version)
        and not version.spec.is_custom
    ):
        found.append("In this mix, agents who follow no model read no message.")
    if named := _options_named(version):
        found.append(
            f"A broadcast names the option {listed(map(repr, named))}, and a model may simply echo "
            "what it has just read. Compare with a branch that names it and says nothing more."
        )
    if version.roster.withheld:
        return found + _noise(version, behavior)
    if coded := _coded_fields(version, behavior):
        found.append(
            f"The model is told {listed(coded)} as bare numbers. If those are codes, import the "
            "pool with a codebook that gives their labels."
        )
    if unused := _unused_glossary(version, behavior):
        found.append(
            f"behavior.glossary has {listed(map(repr, unused))}, which no prompt uses. Write "
            "fields and levels exactly as the pool does."
        )
    return found + _noise(version, behavior)


def few_replicates(version: Version) -> list[str]:
    said = "Agents interact, so one replicate gives no interval. Set run.replicates to 10 or more."
    return [said] * (version.scenario.interacting and version.spec.run.replicates == 1)


def trimming_warning(situations: int) -> list[str]:
    return [
        f"In {situations:,} situation{'s' * (situations != 1)}, older figures, headlines, messages "
        "or the ends of posts are left out so that the prompt fits the model's context. A "
        "broadcast can push others out, and that is part of its effect."
    ] * bool(situations)


def _unread(version: Version) -> list[str]:
    """A researcher's own code may read anything."""
    if version.single(PythonSpec) or version.spec.is_custom:
        return []
    is_fed = version.single(RuleSpec) or version.single(LearnedSpec)
    if version.scenario._rule_reads_inputs and is_fed:
        return []
    found, built_in = [], not version.spec.scenario_file()
    data = version.spec.data
    if (data.sources and built_in) or data.news or _texts(version):
        who = "A prior" if version.prior else "A rule or a policy"
        found.append(f"{who} reads no text, so messages and signals change nothing here.")
    if version.draw.pool and built_in and not (version.prior or version.spec.population.groups):
        found.append(
            "A rule or a policy reads no persona. Who agents are matters only where the study "
            "links or picks them by it; other differences between groups are noise."
        )
    return found


def _unfollowed(version: Version) -> list[str]:
    told = version.llm and version.llm.tell_rule
    if told or version.single(RuleSpec) or version.single(PythonSpec):
        return []
    changed = {name for change in version.spec.interventions for name in change.set}
    return [
        f"{name} belongs to the rule, which no agent follows or is told here. Setting it can move "
        "a measure that is defined by it, but that is no reaction of the agents."
        for name in version.scenario.rule_only
        if name in changed
    ]


def _texts(version: Version) -> list[str]:
    return [text for change in version.spec.interventions for text in change.texts]


def _noise(version: Version, behavior: LlmSpec) -> list[str]:
    """What a way of asking adds to the results, unseen by their intervals."""
    model = version.manifest.models[behavior.model]
    ways = {behavior.way(item, model) for item in version.run.simulation.scenario_at(0).items()}
    found = []
    if (
        behavior.samples == 1
        and ways & {"sample", "similarity"}
        and not version.scenario.interacting
    ):
        found.append("With one sample, a situation's agents all answer alike; intervals miss that.")
    if "stated" in ways and behavior.temperature:
        found.append(
            "Stated percentages vary from reply to reply, and all agents in a situation share one "
            "for each order. Intervals leave that noise out; replicates state them afresh."
        )
    anchored = [c for c in version.run.simulation.scenario_at(0).choices() if c.anchors]
    if "similarity" in ways and any(len(choice.anchors) == 2 for choice in anchored):
        found.append("With two anchors, each text counts wholly for the nearer, however slightly.")
    if behavior.orders == 1:
        found.append("Options keep one order, so a model's taste for a position is not cancelled.")
    if behavior.temperature != 1 and ways != {"logprobs"} and not model.abilities.temperature:
        found.append(f"{model.model} takes no temperature, so behavior.temperature has no effect.")
    return found


def _unused_glossary(version: Version, behavior: LlmSpec) -> list[str]:
    if version.spec.scenario_file():  # Its code may put any text through the glossary.
        return []
    scenario = version.run.simulation.scenario_at(0)
    items = scenario.items()
    used = {*behavior.persona, *calendar.month_name, *_texts(version)}
    used |= {
        own.label or own.called for own in (*version.spec.data.signals, *version.spec.data.facts)
    }
    facts = (fact for _, own in version.bundle.at(0).digests() for fact in own.facts)
    used |= {fact.amount(fact.values[-1]) for fact in facts}
    if isinstance(scenario, Custom):
        program = scenario.program
        used.update(o for own in program.outline.view.values() for o in program.term(own).options)
    if isinstance(scenario.params, SurveyParams):
        used.update(
            *scenario.labels.values(), *(own.attributes for own in scenario.params.questions)
        )
    if isinstance(params := scenario.params, GroupsParams):
        used.update(version.roster.field(GROUP).to_pylist(), params.prediction.options)
        used.update([params.prediction.question], (own.text for own in params.developments))
    used |= {text for text in version.spec.scenario.values() if isinstance(text, str)}
    used.update(tracts.groups if (tracts := version.spec.population.tracts) else ())
    for field in behavior.persona if behavior.glossary else ():
        used.update(encode(version.roster.column(field))[1])
    for item in (*items, *parts(*items)):
        used.update([item.question, *getattr(item, "options", ()), *getattr(item, "anchors", ())])
    return [term for term in behavior.glossary if term not in used]


def _overridden(version: Version) -> list[str]:
    return [
        f"From step {old.at}, an earlier intervention's {name} of {old.set[name]} replaces the "
        f"{new.set[name]} that is set at step {new.at}."
        for old, new in combinations(version.spec.interventions, 2)
        if new.at < old.at and (new.until is None or old.at <= new.until)
        for name in sorted(old.set.keys() & new.set.keys())
    ]


def _options_named(version: Version) -> list[str]:
    text = "\n".join(_texts(version))
    choices = version.run.simulation.scenario_at(0).choices()
    options = dict.fromkeys(option for choice in choices for option in choice.options)
    words = set(re.findall(r"\w+", text))

    def named(option: str) -> bool:
        # A surname is enough. Short options, such as No, turn up in any sentence.
        names = [word for word in re.findall(r"\w+", option)[1:] if word.istitle()]
        return (len(option) > 4 and option in text) or not words.isdisjoint(names)

    return [option for option in options if named(option)]


def _coded_fields(version: Version, behavior: LlmSpec) -> list[str]:
    roster = version.roster
    return [
        field
        for field in behavior.persona
        if pa.types.is_integer((values := roster.column(field)).type)
        and pc.count_distinct(values).as_py() <= min(MOST_CODES, len(roster) // 2)
    ]
