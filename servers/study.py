"""The study server's tools for making and inspecting versions."""

from typing import Any

from socium.errors import SociumError
from socium.home.folder import Home
from socium.llm.models import ModelPin, list_models
from socium.schema import Record
from socium.servers.base import Server
from socium.study_state import editing
from socium.study_state.editing import Edited
from socium.study_state.runs import RunStatus
from socium.study_state.spec import spec_schemas
from socium.study_state.tree import Node, Tree
from socium.workflows import examples, history


class Reference(Record):
    examples: dict[str, examples.Example]
    models: list[ModelPin]
    schemas: dict[str, Any]


class StudyList(Record):
    versions: list[RunStatus]


def register(server: Server, home: Home) -> None:
    @server.offer("reads")
    def study_reference() -> Reference:
        """Give what is needed to write a spec: examples, model aliases, and the spec's schemas."""
        return Reference(
            examples=examples.catalogue(), models=list_models(home), schemas=spec_schemas()
        )

    @server.offer("reads")
    def list_studies() -> StudyList:
        """List each study's current version, and any other that runs or awaits approval."""
        return StudyList(versions=history.overview(home))

    @server.offer("writes")
    def create_study(
        name: str, spec: dict[str, Any] | None = None, example: str | None = None
    ) -> Edited:
        """Create a study from a `spec` or an `example` (see study_reference), as version v1.

        This draws its agents and freezes its signals; an example also imports the samples that
        it needs. No model is called. Next: request_approval.
        """
        if spec is not None and not example:
            return editing.create(home, name, spec, "assistant")
        if example and spec is None:
            return examples.create_from_example(home, name, example, "assistant")
        raise SociumError("Give either spec or example.")

    @server.offer("writes")
    def edit_study(
        study: str,
        changes: dict[str, Any] | None = None,
        spec: dict[str, Any] | None = None,
        reason: str = "",
    ) -> Edited:
        """Make a new, current version that runs from step 0 and needs its own approval.

        `study` is a name, or name@v2 to build on that version. `changes` maps dotted paths to
        values: {"run.steps": 8, "scenario.questions.0.text": "..."}; null restores a default.
        `spec` replaces the whole spec. For "what if" from some step on, use branch_study.
        """
        return editing.edit(home, study, "assistant", changes=changes, spec=spec, reason=reason)

    @server.offer("writes")
    def branch_study(
        study: str,
        at: int,
        broadcast: str | None = None,
        to: dict[str, Any] | None = None,
        share: float | None = None,
        set: dict[str, Any] | None = None,
        until: int | None = None,
        reason: str = "",
    ) -> Edited:
        """Make an exact counterfactual, which shares its parent's steps before `at`.

        `broadcast` is a message for the agents who match `to` ({"party": ["Independent"]}), or a
        random `share` of them. `set` changes scenario parameters ({"threshold": 0.3}). `until` is
        the last step of either. The branch becomes current, so name the parent as name@v1 to
        make a second arm. It needs its own approval, and its parent must have run.
        """
        change = {"broadcast": broadcast, "to": to, "share": share, "set": set, "until": until}
        return editing.branch(home, study, at, change, "assistant", reason)

    @server.offer("reads")
    def show_study(study: str) -> history.Shown:
        """Give a version's whole spec, its prompts' phrases, and its agents' fit to targets."""
        return history.show(home, study)

    @server.offer("reads")
    def study_log(study: str) -> history.Log:
        """List a study's versions with their parents, approvals and runs."""
        return history.log(home, study)

    @server.offer("reads")
    def diff_versions(a: str, b: str | None = None) -> history.Diff:
        """List what changed from version `a` to `b`, each written name@v2.

        Without `b`, what changed from its parent to `a`.
        """
        return history.diff(home, a, b)

    @server.offer("writes")
    def rollback_study(study: str, version: str) -> Node:
        """Make another `version` (such as "v1") current. Every version keeps its results."""
        return Tree(home).roll_back(study, version, "assistant")
