"""What a finished version shows, alone or against another."""

import math

from socium.analysis.effects import Effects, paired_effects
from socium.analysis.estimates import Trajectories, trajectories
from socium.analysis.realism import Realism, Steadiness, realism, steadiness
from socium.behaviors.llm import LlmSpec
from socium.errors import SociumError
from socium.home.folder import Home
from socium.schema import Record
from socium.study_state.diff import Change, differences
from socium.study_state.review import cautions
from socium.study_state.tree import Node, Tree
from socium.study_state.versions import Version

LOW_COVERAGE = 0.5


class Results(Trajectories):
    ref: str
    realism: list[Realism]
    steadiness: Steadiness | None
    warnings: list[str]


class Comparison(Effects):
    a: str
    b: str
    exact: bool
    """Whether the two share their history, draws and answers, and differ by interventions alone."""
    changes: list[Change]
    warnings: list[str]


class Summary(Record):
    results: Results
    comparison: Comparison | None
    steps_shown: list[int]


def finished(home: Home, ref: str) -> tuple[Node, Version]:
    node, version = Tree(home).open(ref)
    if not version.finished():
        done, total = version.progress()
        raise SociumError(
            f"{node.ref} has {done:,} of its {total:,} steps. Run it to its end first."
        )
    return node, version


def results(home: Home, ref: str) -> Results:
    node, version = finished(home, ref)
    behavior, steady = version.spec.behavior_spec(), steadiness(version.run)
    warnings = cautions(version)
    if steady and steady.coverage < LOW_COVERAGE:
        warnings.append(
            f"The model put only {steady.coverage:.0%} of its probability on the option letters, "
            "so these chances may not be what it would say. Try another model or template."
        )
    persona = behavior.persona if isinstance(behavior, LlmSpec) else []
    return Results(
        **dict(trajectories(version.run)),
        ref=node.ref,
        # Real respondents never met a branch's intervention, so its trunk is what is scored.
        realism=realism(version.trunk.run, persona),
        steadiness=steady,
        warnings=warnings,
    )


def compare(home: Home, first: str, second: str) -> Comparison:
    (node_a, a), (node_b, b) = finished(home, first), finished(home, second)
    exact = a.trunk.key == b.trunk.key
    warnings = list(dict.fromkeys(cautions(a) + cautions(b)))
    if not exact:
        warnings.insert(
            0,
            "These versions are not branches of one run. Their difference mixes every change "
            "between them, and any noise in a model's replies.",
        )
    if (a.spec.run.steps, a.spec.run.replicates) != (b.spec.run.steps, b.spec.run.replicates):
        warnings.append("Only the steps and replicates that both versions have are compared.")
    return Comparison(
        **dict(paired_effects(a.run, b.run)),
        a=node_a.ref,
        b=node_b.ref,
        exact=exact,
        changes=differences(a, b),
        warnings=warnings,
    )


def summary(home: Home, ref: str, against: str | None, most_steps: int) -> Summary:
    """Results at evenly spaced steps that end with the last; a branch's, against its parent."""
    node, version = finished(home, ref)
    against = against or (node.parent_ref if node.fork is not None else None)
    own, comparison = results(home, node.ref), compare(home, against, node.ref) if against else None
    steps = version.spec.run.steps
    shown = list(range(steps - 1, -1, -math.ceil(steps / most_steps)))[::-1]
    if comparison:
        last = comparison.effects[-1].step
        effects = [e for e in comparison.effects if e.step in shown or e.step == last]
        comparison = comparison.model_copy(update={"effects": effects})
    own = own.model_copy(update={"points": [p for p in own.points if p.step in shown]})
    return Summary(results=own, comparison=comparison, steps_shown=shown)
