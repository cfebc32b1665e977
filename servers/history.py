"""The study server's tools for looking back, going back, and vouching for what is stored."""

from typing import Literal

from socium.errors import SociumError
from socium.home.folder import Home
from socium.servers.base import Server
from socium.study_state import editing
from socium.study_state.tree import Node, Tree, Undone
from socium.workflows import audit, history
from socium.workflows.archives.packing import Archive, pack
from socium.workflows.archives.unpacking import unpack


def register(server: Server, home: Home) -> None:
    @server.offer("reads")
    def show_study(study: str) -> history.Shown:
        """Give a version's whole spec, its prompts' phrases, and its agents' fit to targets."""
        return history.show(home, study)

    @server.offer("reads")
    def study_log(study: str, before: str | None = None) -> history.Log:
        """List a study's latest 20 versions, with parents, approvals and runs, and last operations.

        For earlier versions, pass the result's `more_before` as `before`.
        """
        return history.log(home, study, before)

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

    @server.offer("writes")
    def undo_operation(study: str, operation: int | None = None) -> Undone:
        """Undo a study's last edit, branch, rollback or naming. Called again, it goes further back.

        `operation` is a number from study_log; that of an undo redoes. No version is deleted.
        """
        return Tree(home).undo(study, "assistant", operation)

    @server.offer("writes")
    def name_study(study: str, name: str, what: Literal["version", "copy"] = "version") -> Node:
        """Give a version a `name`, so that study@name means it, or copy the study under that name.

        A copy has every version and result so far, and from then on goes its own way.
        """
        if what == "copy":
            return editing.copy(home, study, name, "assistant")
        return Tree(home).name(study, name, "assistant")

    @server.offer("reads")
    def verify_study(study: str) -> audit.Audit:
        """Check a study's files, recompute its metrics from the panel, and replay its actions.

        name@v2 checks only that version and what it branches from. No model is called.
        """
        return audit.verify(home, study)

    @server.offer("writes")
    def archive_study(
        study: str | None = None, public: bool = False, unpack_file: str | None = None
    ) -> Archive:
        """Pack a study with its results into one replication archive, and give its path.

        `public` leaves out licensed rows and personal text. With `unpack_file`, take in an archive
        from the inbox instead, under the name `study` if that is given.
        """
        if unpack_file and not public:
            return unpack(home, unpack_file, "assistant", study)
        if study and not unpack_file:
            return pack(home, study, public=public)
        raise SociumError("Give a study to pack, maybe as public, or else an unpack_file.")
