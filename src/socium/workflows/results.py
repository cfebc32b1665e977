"""What a finished version shows, alone or against another."""

from pydantic import Field

from socium.analysis.effects import Effects
from socium.analysis.estimates import Trajectories
from socium.analysis.experiments import Contrast, contrasts
from socium.analysis.realism import Realism, realism
from socium.analysis.replies import Steadiness, any_failed
from socium.errors import SociumError, listed
from socium.home.folder import Home
from socium.llm.tries import LOW_COVERAGE
from socium.study_state import runs
from socium.study_state.cautions import cautions, trimming_warning
from socium.study_state.diff import Change, differences
from socium.study_state.restrictions import check_shown
from socium.study_state.spec import Plan
from socium.study_state.tree import Node, Tree
from socium.study_state.versions import Version
from socium.workflows.keeping import is_large
from socium.workflows.provenance import provenance
from socium.workflows.summing import course_of, effects_of, steadiness_of

LARGE_ORDER_GAP = 0.1
UNPLANNED_RIVALS = "Setting arms against one another is not in the plan, so it is exploratory."


class Results(Trajectories):
    ref: str
    realism: list[Realism]
    realism_of: str
    """The version whose answers are scored: for a branch, the run that it came from."""
    contrasts: list[Contrast]
    """Of what a survey assigned at random."""
    steadiness: Steadiness | None
    warnings: list[str]


class Comparison(Effects):
    a: str
    b: str
    a_called: str = Field(exclude=True)
    b_called: str = Field(exclude=True)
    exact: bool
    """Whether the two share their history, draws and answers, and differ by interventions alone."""
    changes: list[Change]
    warnings: list[str]

    @property
    def arms(self) -> list[str]:
        """What the two are called where room is short: without their study, if they share it."""
        study = f"{self.b.partition('@')[0]}@"
        shared = study * self.a.startswith(study)
        return [own.removeprefix(shared) for own in (self.a_called, self.b_called)]

    def in_words(self) -> str:
        return f"{self.b_called} minus {self.a_called}"


def check_finished(home: Home, ref: str) -> None:
    """Of a version or a series."""
    if (now := runs.status(home, ref)).state != "done":
        advice = "Run it first." if now.approval == "approved" else "Approve and run it first."
        advice = (
            "Wait for it, or query its steps so far with SQL." if now.state == "running" else advice
        )
        raise SociumError(
            f"{now.ref} has not finished ({now.state}), with {now.steps_done:,} of its "
            f"{now.steps_total:,} steps over all replicates. {advice}"
        )


def finished(home: Home, ref: str) -> tuple[Node, Version]:
    node, version = Tree(home).open(ref)
    check_finished(home, node.ref)
    check_shown(version)
    return node, version


def why_not_open(home: Home, ref: str, error: SociumError) -> str:
    """For a report. The error for an unknown study would list the home's others."""
    return str(error) if ref.partition("@")[0] in Tree(home).names() else "Run that first."


def results(home: Home, ref: str) -> Results:
    node, version = finished(home, ref)
    steady = steadiness_of(version)
    warnings = provenance(home, node) + cautions(version) + _reply_warnings(version, steady)
    persona = version.llm.persona if version.llm else []
    return Results(
        **dict(course_of(version)),
        ref=node.ref,
        # Real respondents never met a branch's intervention, so its trunk is what is scored.
        # It would credit the model with what a prior knows. Validation tells the two apart.
        realism=[] if version.prior else realism(version.trunk.run, persona),
        realism_of=Tree(home).shared_history(node)[0].ref,
        contrasts=contrasts(version.run),
        steadiness=steady,
        warnings=warnings,
    )


def compare(
    home: Home, first: str, second: str, by: str | None = None, each_step: bool = True
) -> Comparison:
    """Without `each_step`, the levels of `by` may have only their endpoints."""
    node_a, a = finished(home, first)
    node_b, b = finished(home, Tree(home).beside(node_a, second).ref)
    exact = a.trunk.key == b.trunk.key
    warnings = provenance(home, node_a) + provenance(home, node_b) + cautions(a) + cautions(b)
    warnings = list(dict.fromkeys(warnings))
    if by and b.spec.plan != Plan() and by not in b.spec.plan.by:
        warnings.append(f"Subgroups by {by} are not in the analysis plan, so they are exploratory.")
    is_rival = exact and node_a.ref != control_for(home, node_b, None) and node_a.fork is not None
    if is_rival and b.spec.plan.measures and not b.spec.plan.rival_arms:
        warnings.append(UNPLANNED_RIVALS)
    warnings += [
        f"{node.ref}: {line}"
        for node, version in ((node_a, a), (node_b, b))
        if version.llm and (is_large(version) or any_failed(version.run))
        for line in _failure_warning(version, steadiness_of(version))
    ]
    if not exact:
        warnings.insert(
            0,
            "These versions are not branches of one run. Their difference comes from every "
            "change between them"
            + (", and any noise in a model's replies." if a.manifest.model else "."),
        )
    if (a.spec.run.steps, a.spec.run.replicates) != (b.spec.run.steps, b.spec.run.replicates):
        warnings.append("Only the steps and replicates that both versions have are compared.")
    return Comparison(
        **dict(effects_of(a, b, by, each_step)),
        a=node_a.ref,
        b=node_b.ref,
        a_called=node_a.called,
        b_called=node_b.called,
        exact=exact,
        changes=differences(a, b),
        warnings=warnings,
    )


def control_for(home: Home, node: Node, against: str | None) -> str | None:
    """What a version is set against: the one named, or else a branch's parent if that can tell."""
    if against:
        return Tree(home).beside(node, against).ref
    version = Version(home, node.key)
    if not (parent := version.branched_from):
        return None
    end, added = parent.spec.run.steps, version.spec.interventions[len(parent.spec.interventions) :]
    only_later = version.spec.run.steps > end and all(change.at >= end for change in added)
    return None if only_later else node.parent_ref


def reply_warnings(home: Home, ref: str) -> list[str]:
    """What went wrong with a finished version's replies."""
    version = finished(home, ref)[1]
    return _reply_warnings(version, steadiness_of(version))


def _reply_warnings(version: Version, steady: Steadiness | None) -> list[str]:
    if steady is None:
        return []
    warnings = _failure_warning(version, steady) + trimming_warning(steady.trimmed)
    if steady.coverage is not None and steady.coverage < LOW_COVERAGE:
        warnings.append(
            f"The model put only {steady.coverage:.0%} of its probability on the option letters, "
            "so these chances may not be what it would say. Try another model, template or "
            "behavior.ask."
        )
    if steady.order_gap is not None and steady.order_gap > LARGE_ORDER_GAP:
        warnings.append(
            "Reordering the options alone moved the model's chances by "
            f"{100 * steady.order_gap:.0f} percentage points on average. Results average over the "
            "orders, but they rest on weak preferences."
        )
    return warnings


def _failure_warning(version: Version, steady: Steadiness | None) -> list[str]:
    if steady is None or not (failed := steady.decisions - steady.statuses.get("ok", 0)):
        return []
    kinds = listed(f"{n:,} {status}" for status, n in steady.statuses.items() if status != "ok")
    items = listed(f"{share:.1%} of those on {item}" for item, share in steady.failed.items())
    other = version.llm and version.llm.fallback and version.llm.fallback.model
    ends = {
        "missing": "ended up missing",
        "fallback:rule": "went to the scenario's rule",
        "fallback:llm": f"went to {version.manifest.models[other].model}" if other else "",
    }
    then = listed(f"{n:,} {ends[source]}" for source, n in steady.sources.items() if source in ends)
    return [
        f"{failed:,} of {steady.decisions:,} decisions had no usable reply ({kinds}): {items}. "
        f"Of them, {then}. Failures need not fall at random, so results may be biased."
    ]
