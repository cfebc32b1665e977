"""A version's scores against all that its `validation` names, or that a researcher adds later."""

from collections.abc import Mapping
from typing import Any

from socium.analysis.validation.chances import Chances
from socium.analysis.validation.checking import check
from socium.analysis.validation.election import Elected
from socium.analysis.validation.figures import Matched, against_figures
from socium.analysis.validation.recovery import Recovery
from socium.analysis.validation.reference import Referred, against_reference
from socium.analysis.validation.spec import Validation
from socium.analysis.validation.traffic import Visited
from socium.analysis.validation.winners import Awarded
from socium.errors import SociumError, Withheld, listed
from socium.home.folder import Home
from socium.scenarios.groups.spec import GroupsParams
from socium.schema import Record, parse
from socium.study_state.versions import Version
from socium.workflows.backtests.scoring import Backtested, backtest
from socium.workflows.results import finished, why_not_open
from socium.workflows.validation.election import elected
from socium.workflows.validation.files import with_figures
from socium.workflows.validation.individuals import Individually, individually
from socium.workflows.validation.questions import (
    Question,
    scale_values,
    scored_questions,
    subgroup_fields,
)
from socium.workflows.validation.recovery import has_tracts, recovered
from socium.workflows.validation.traffic import visited
from socium.workflows.validation.trajectories import Followed, followed
from socium.workflows.validation.users import Classed, classed
from socium.workflows.validation.winners import awarded


class Validated(Record):
    step: int
    has_model: bool
    questions: list[Question] = []
    election: Elected | None = None
    recovery: Recovery | None = None
    figures: Matched | None = None
    reference: Referred | None = None
    winners: Awarded | None = None
    traffic: Visited | None = None
    individuals: Individually | None = None
    trajectories: list[Followed] = []
    users: list[Classed] = []
    backtest: Backtested | None = None
    warnings: list[str] = []

    @property
    def is_real(self) -> bool:
        """Whether anything that real people did was scored."""
        labelled = self.recovery, self.individuals, self.traffic, self.winners
        return bool(
            any((self.questions, self.figures, self.trajectories, self.users))
            or any(own and not own.is_made_up for own in labelled)
            or (self.election and self.election.real_electors is not None)
            or (self.backtest and self.backtest.is_real)
        )

    def brief(self, by: str | None) -> "Validated":
        """Without subgroups, but for those of one field."""
        questions = [
            own.model_copy(
                update={
                    "groups": [group for group in own.groups if group.field == by],
                    "estimates": [e for e in own.estimates if e.field in ("", by)]
                    * own.is_correctable,
                }
            )
            for own in self.questions
        ]
        each = self.individuals and self.individuals.brief(by)
        cut = {"individuals": each, "backtest": self.backtest and self.backtest.brief()}
        return self.model_copy(update={"questions": questions, "warnings": []} | cut)


def is_planned(version: Version) -> bool:
    """A prior is always scored, since only that tells its part from the model's."""
    if has_tracts(version):
        return True
    choices = version.run.simulation.scenario_at(0).choices()
    return bool(version.spec.validation or (version.prior and any(own.actual for own in choices)))


def validate(home: Home, ref: str, given: Mapping[str, Any]) -> Validated:
    """`given` has keys of a `validation`, in place of the version's own."""
    node, version = finished(home, ref)
    version.check_has_people()
    planned = version.spec.validation or Validation()
    spec = parse(Validation, _merged(planned, given), "validation")
    check(spec, version.run.simulation.scenario_at(0))
    totals = spec.election, spec.figures, spec.against, spec.backtest, spec.trajectories
    if any(totals) or spec.winners:
        _check_nobody_withdrew(version, node.ref)
    # An election or a reference may be about a branch. Real respondents never met its intervention.
    last = Chances(version.run, version.spec.run.steps - 1, version.prior)
    # A test for leaks changes no score.
    unplanned = [name for name, own in given.items() if own != {"check": True}]
    notes = [f"These are not in the study's plan: {listed(unplanned)}."] * bool(
        version.spec.validation and unplanned
    )
    step = min([last.step + 1, *(change.at for change in version.spec.interventions)]) - 1
    questions = scored_questions(version, step, spec, notes)
    found: dict[str, Any] = {}
    if spec.election:
        found["election"] = elected(version, last, spec.election, notes)
    if spec.traffic:
        found["traffic"] = visited(version, spec.traffic, notes)
    if spec.figures:
        figures, read = with_figures(home, spec.figures)
        found["figures"], notes = against_figures(version.run, last.step, figures), notes + read
    if spec.against:
        found["reference"] = _reference(version, last, spec.against, "against" in given, notes)
    if spec.trajectories:
        found["trajectories"] = followed(version, spec.trajectories, notes)
    if spec.users:
        found["users"] = classed(version, spec.users, notes)
    factual, each = version.factual, None
    history = {
        "backtest": spec.backtest and backtest(factual, spec.backtest, notes),
        "winners": spec.winners and awarded(factual, spec.winners, notes),
        "recovery": recovered(factual, notes) if has_tracts(version) else None,
    }
    if factual is not version and any(history.values()):
        notes.append(
            "The scores against history are of the run without this branch's interventions."
        )
    if spec.individuals:
        needs_beside = "beside" in (given.get("individuals") or ())
        each = individually(
            version, spec.individuals, subgroup_fields(version, spec), needs_beside, notes
        )
    if not (questions or each or any((found | history).values()) or notes):
        how = "Give a question an `actual` field, or name a file of real people's answers."
        if isinstance(version.run.simulation.params, GroupsParams):
            how = "Name a table of the event's traffic, as traffic.file."
        raise SociumError(f"{node.ref} has nothing to be scored against. {how}")
    scheduled = factual.spec.interventions and (history["winners"] or history["recovery"])
    if scheduled or (version.spec.interventions and any(found.values())):
        notes.append("What is scored here includes the interventions, which no real person met.")
    notes += ["Those who withdrew are left out of these scores."] * bool(version.erasure)
    found |= history | {"questions": questions, "individuals": each, "warnings": notes}
    return Validated(step=max(step, 0), has_model=bool(version.llm), **found)


def _check_nobody_withdrew(version: Version, ref: str) -> None:
    if version.erasure:
        raise Withheld(
            f"A participant has withdrawn from {ref}, and its totals still count their agent, so "
            "they cannot be scored. Edit the study, even with no change, and run it again."
        )


def _merged(planned: Validation, given: Mapping[str, Any]) -> dict[str, Any]:
    """A part keeps the keys that are not given, but for where its data comes from."""
    merged = planned.model_dump()
    for name, own in given.items():
        kept = merged.get(name) if isinstance(own, Mapping) and name != "answers" else None
        if kept and name == "figures" and own.keys() & {"file", "real"}:
            kept |= {"file": None, "real": {}, "origin": "", "earlier": {}}
        if kept and name in ("traffic", "winners") and own.keys() & {"file", "real"}:
            kept = None
        merged[name] = kept | dict(own) if kept else own
    return merged


def _reference(
    version: Version, own: Chances, ref: str, is_needed: bool, notes: list[str]
) -> Referred | None:
    try:
        node, other = finished(version.home, ref)
    except SociumError as error:
        if is_needed:
            raise
        why = why_not_open(version.home, ref, error)
        notes.append(f"It is not scored against its reference, {ref}. {why}")
        return None
    check(Validation(), other.run.simulation.scenario_at(0))
    other.check_has_people()
    _check_nobody_withdrew(other, node.ref)
    notes.append(
        f"The reference, {node.ref}, is itself simulated. Agreeing with it shows that two sets of "
        "personas get alike answers, and nothing about what real people think."
    )
    theirs = Chances(other.run, other.spec.run.steps - 1, other.prior)
    return against_reference(own, theirs, node.ref, scale_values(version))
