"""A methods section, in prose that a paper can take over."""

import re
from collections.abc import Sequence

from socium import __version__
from socium.analysis.estimates import FEWEST_PEOPLE
from socium.behaviors.kinds import MixSpec
from socium.behaviors.rule import RuleSpec
from socium.engine.measures import endpoints
from socium.errors import listed
from socium.reports.contents.model import Model
from socium.reports.formats.blocks import Block, Heading, Paragraph, Points, counted, prose
from socium.study_state.accounts import deciders_in_words, prior_in_words
from socium.study_state.entries import written
from socium.study_state.life_stories import story_in_words
from socium.study_state.model_review import ways_in_words
from socium.study_state.versions import Version

MOST_IN_PROSE, MOST_PARAMETERS = 3, 14


def section(model: Model, arms: Sequence[str], tests: Sequence[str]) -> list[Block]:
    """`arms` says what is set against what, and `tests` how that is tested."""
    version = model.version
    return [
        Heading("Methods"),
        design(model),
        population(version),
        prose("Information", information(version)),
        prose("Behaviour", behaviour(model)),
        prose(
            "Intervention" if model.interventions else "Comparison", [*interventions(model), *arms]
        ),
        prose("Measures", measures(version)),
        prose("Inference", [*inference(version), *tests]),
        *in_full(model),
    ]


def in_full(model: Model) -> list[Block]:
    """What is too long for prose."""
    if len(model.account) <= MOST_IN_PROSE:
        return []
    return [Heading("The design in full", 3), Points(model.account)]


def design(model: Model) -> Paragraph:
    spec, size = model.spec, model.version.draw.size
    is_short = len(model.account) <= MOST_IN_PROSE
    values = {
        path.removeprefix("scenario."): value
        for path, (value, _) in model.parameters().items()
        if isinstance(value, int | float | str) and " " not in str(value) and not model.outline
    }
    named = (f"{name} = {written(value)}" for name, value in values.items())
    said = [
        f"We simulate {counted(size, 'agent')} for {model.extent()}, with {model.name} in Socium "
        f"{__version__}.",
        *model.about(),
        *[f"The parameters are {listed(named, MOST_PARAMETERS)}."] * bool(values and is_short),
        f"There {'is' if spec.run.replicates == 1 else 'are'} "
        f"{counted(spec.run.replicates, 'replicate')}, from the seed {spec.run.seed}.",
        *(model.account if is_short else ["The design is given in full below."]),
    ]
    return prose("Design", said)


def population(version: Version) -> Paragraph:
    draw, members = version.draw, version.scenario._members_are
    first, *rest = draw.in_words(members)
    reuse = "None is drawn twice"
    if draw.reused_people:
        reuse = f"Of those {members}, {draw.reused_people:,} are drawn more than once"
        reuse += f" (at most {draw.most_copies:,} times)"
    synthetic = {0: "none", draw.size: "all"}.get(draw.synthetic, f"{draw.synthetic:,}")
    # The checkpoint's own lines, with its shorthand spelt out.
    counts = (
        f"{reuse}, and the effective sample size is {draw.effective_size or 0:,.0f}. Of the "
        f"agents, {synthetic} {'is' if synthetic in ('none', '1') else 'are'} synthetic."
    )
    rest = [own for own in rest if own != "Nobody is drawn twice."]
    rest = [counts if own.startswith(f"{members.capitalize()} drawn more") else own for own in rest]
    rest = [re.sub("^Raked to", "Weights are raked to", own) for own in rest]
    lead = f"The population is {first}" if first[:1].isdigit() else first
    return prose("Population", [lead, *rest, *([version.links[1]] if version.links else [])])


def information(version: Version) -> list[str]:
    data = version.spec.data
    if not (sources := version.bundle.sources):
        return []
    shown = [repr(own.label or own.called) for own in (*data.signals, *data.facts)]
    shown += ["headlines"] * bool(data.news)
    by = f"What an agent is shown also depends on its {' and '.join(data.fields)}."
    return [
        f"At each step, agents can be shown {listed(shown)}, from "
        f"{listed(f'{own.name} (graded {own.grade})' for own in sources)}.",
        *["Nothing is shown before the day on which it was published, or is assumed to have been."]
        * (data.vintage in ("realtime", "first")),
        *data.in_words(),
        *[by] * bool(data.fields),
    ]


def behaviour(model: Model) -> list[str]:
    version, llm = model.version, model.version.llm
    said = [line.replace("They follow", "Agents follow", 1) for line in deciders_in_words(version)]
    if version.single(RuleSpec) or (llm and llm.tell_rule):
        said.append(model.rule())
    if llm:
        own, *others = sorted(
            version.called_models.values(), key=lambda pin: pin.alias != llm.model
        )
        who = (
            "That model is"
            if isinstance(version.behavior_spec, MixSpec)
            else "Decisions are made by"
        )
        cutoff = f"knowledge cutoff {own.cutoff}" if own.cutoff else "knowledge cutoff not recorded"
        said.append(f"{who} the language model {own.model} ({cutoff}).")
        said += [f"The study also uses {listed(pin.model for pin in others)}."] * bool(others)
        said.append(f"Of each persona, the model is told {listed(llm.persona) or 'nothing'}.")
        said += ways_in_words(version, llm)
    return said + prior_in_words(version) + story_in_words(version)


def interventions(model: Model) -> list[str]:
    lead = "The schedule is as follows." if len(model.spec.interventions) > 1 else ""
    return [lead, *model.interventions] if model.interventions else []


def comparison(version: Version, control: Version, called: str) -> list[str]:
    """How the two arms stand to each other."""
    if version.trunk.key != control.trunk.key:
        return [
            f"It is set against {called}, a separate run, so a difference comes from every change "
            "between the two."
        ]
    theirs = [own.in_words() for own in control.spec.interventions]
    has = f"which has this schedule: {'; '.join(theirs)}" if theirs else "which has no intervention"
    return [
        f"The control is {called}, {has}",
        "Both arms have the same agents, the same history until they part, and the same random "
        "draws, so they differ only through their interventions.",
    ]


def measures(version: Version) -> list[str]:
    spec, known = version.spec, version.run.simulation.scenario_at(0).measures()
    ends = spec.plan.leading(endpoints([measure for measure in known if measure.headline] or known))
    topics = list(dict.fromkeys(end.measure.topic for end in ends if end.measure.topic))
    named = [
        end.label[:1].lower() + end.label[1:] if spec.run.steps > 1 else end.measure.label.lower()
        for end in ends
        if not end.measure.topic
    ]
    parts = [f"the {own}" for own in named] + [f'the answers to "{own}"' for own in topics]
    kind = "primary" if spec.plan.measures else "main"
    parts[8:] = [f"{len(parts) - 8:,} more"] * (len(parts) > 8)
    is_plain = len(parts) == 1 or (len(parts) == 2 and "," not in parts[0])
    said = " and ".join(parts) if is_plain else f"{'; '.join(parts[:-1])}; and {parts[-1]}"
    return [
        f"The {kind} {'outcomes are' if parts[1:] else 'outcome is'} {said}",
        *(f"The metric {metric.name!r} is {metric.in_words()}." for metric in spec.metrics),
        *(spec.validation.in_words() if spec.validation else []),
    ]


def inference(version: Version) -> list[str]:
    if not version.scenario.interacting:
        return [
            "Figures are weighted means. Agents drawn from one respondent count as one, so 95% "
            "intervals use the cluster-robust variance over respondents, with the noise of any "
            f"sampled replies added, and need {FEWEST_PEOPLE} respondents.",
            "Differences between arms are paired by respondent." * bool(version.spec.interventions),
        ]
    if (count := version.spec.run.replicates) < 2:
        return ["Agents interact, so the one run is a single observation, and has no interval."]
    return [
        f"Agents interact, so each of the {count:,} replicates is one observation. Intervals are "
        "Student's at 95%. For what either happens in a run or does not, they are Wilson's, or for "
        "a difference Agresti and Min's.",
        "Differences between arms are paired by replicate." * bool(version.spec.interventions),
        "Intervals cover the simulation's own noise, and not its distance from real people.",
    ]
