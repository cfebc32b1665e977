"""What the coordinator does for the tasks of one version."""

from collections.abc import Sequence
from contextlib import ExitStack

from socium.engine import step_files
from socium.engine.behavior import Decisions
from socium.engine.panel import Encoded, StepRecord
from socium.errors import SociumError, Withheld
from socium.llm.dispatch import Dispatcher
from socium.llm.requests import Reply, Request
from socium.study_state.deciders import behavior_of
from socium.study_state.listening import Listener
from socium.study_state.versions import Version

Replies = dict[str, Reply]


def check_portable(version: Version) -> None:
    if version.min_cell:
        raise Withheld(
            "The pool is restricted, so its people's rows stay on this computer. Run it without "
            "--cluster."
        )
    if version.llm and version.llm.life_story and version.llm.life_story.mode == "meaning":
        raise SociumError(
            "Workers cannot search memories by meaning. Run it without --cluster, or set "
            "behavior.life_story.mode to words."
        )


class Desk:
    def __init__(self, version: Version, dispatcher: Dispatcher, listener: Listener) -> None:
        self.version, self.dispatcher, self.listener = version, dispatcher, listener
        self.held = ExitStack()
        """Leaving it ends the version's job."""
        self.behavior = behavior_of(version, dispatcher)  # It refuses code that is not approved.
        self.waiting = version.run.unfinished()
        self.flying = 0
        self.shards: dict[tuple[int, int, int], Decisions] = {}
        """By replicate, step and shard, until the step is finished."""
        self._next, line = dict[int, int](), [version]
        while line[-1].branched_from:
            line.append(line[-1].branched_from)
        self._panels = {own.home.run_folder(own.key).name: own.panel for own in line}
        self._blobs = {key for own in line for key in (own.key, *own.manifest.assets.values())}

    def blob(self, key: str) -> bytes:
        if key not in self._blobs:
            raise SociumError("A worker asked for a file that is no part of this version.")
        self._check_still_portable()
        return self.version.home.blobs.get(key)

    def next_step(self, replicate: int) -> int:
        if replicate not in self._next:
            self._next[replicate] = self.version.panel.next_step(replicate)
        return self._next[replicate]

    def record(self, run: str, replicate: int, step: int) -> StepRecord:
        return self._panels[run].record(replicate, step)

    def read(self, run: str, replicate: int, step: int, name: step_files.Name) -> bytes:
        self._check_still_portable()
        return self._panels[run].read(replicate, step, name)

    def _check_still_portable(self) -> None:
        """The pool may have been restricted since the run began."""
        check_portable(Version(self.version.home, self.version.key, self.version.manifest))

    def store(self, steps: Sequence[Encoded]) -> None:
        """A worker that was taken for dead may send what another has sent since."""
        for step in steps:
            if step.number == self.next_step(step.replicate):
                self.version.panel.commit(step, self.version.panel.draft(step))
                self._next[step.replicate] += 1
                self.listener.on_step()

    def decided(self, replicate: int, step: int, shard: int, decisions: Decisions) -> None:
        self.shards[replicate, step, shard] = decisions

    def attempt(
        self, alias: str, step: int, retries: int, lots: Sequence[Sequence[Request]]
    ) -> list[tuple[Replies, Replies]]:
        """Several tasks' requests go out together. For each: stored replies, and new failures."""
        every = [request for lot in lots for request in lot]
        known, failures = self.dispatcher.attempt(alias, every, step, retries)
        self.settle(alias, [])  # Replies reach the disk before any step that rests on them.
        failed = {request.key: reply for request, reply in failures}

        def among(replies: Replies, lot: Sequence[Request]) -> Replies:
            return {request.key: replies[request.key] for request in lot if request.key in replies}

        return [(among(known, lot), among(failed, lot)) for lot in lots]

    def settle(self, alias: str, failures: Sequence[tuple[Request, Reply]]) -> Replies:
        return self.dispatcher.settle(alias, failures)
