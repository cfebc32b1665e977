"""A version: an immutable study, stored under the hash of its contents.

It reads only itself: its spec, and the roster and bundle that were frozen for it.
"""

from functools import cached_property

from socium.behaviors import BehaviorSpec
from socium.behaviors.llm import LlmSpec
from socium.behaviors.modelled import LlmBehavior
from socium.behaviors.rule import RuleBehavior
from socium.behaviors.wording import Wording
from socium.engine.behavior import Behavior
from socium.engine.panel import Panel
from socium.engine.run import Run
from socium.engine.step import Simulation
from socium.home.folder import Home
from socium.llm.answers import Records
from socium.llm.models import ModelPin
from socium.llm.requests import Asker
from socium.population.roster import DrawReport, Roster
from socium.schema import Record
from socium.signals.bundle import Bundle
from socium.study_state.spec import StudySpec
from socium.tables.columns import from_parquet


class Manifest(Record):
    origin: str
    """The name that the study was created under, which keeps two studies' runs apart."""
    parent: str | None = None
    fork: int | None = None
    """For a branch, the first step that is its own."""
    spec: StudySpec
    assets: dict[str, str]
    """The hashes of its roster, draw report, bundle, and for a model its prompts' wording."""
    models: dict[str, ModelPin]
    """Each alias that it may call, the study's own first."""

    @property
    def model(self) -> ModelPin | None:
        return self.models.get(self.spec.behavior.get("model", ""))


class Version:
    def __init__(self, home: Home, key: str, manifest: Manifest | None = None) -> None:
        self.home = home
        self.key = key
        self.manifest = manifest or Manifest.model_validate_json(home.blobs.get(key))
        self.spec = self.manifest.spec

    @classmethod
    def store(cls, home: Home, manifest: Manifest) -> "Version":
        return cls(home, home.blobs.put(manifest.model_dump_json().encode()), manifest)

    @cached_property
    def branched_from(self) -> "Version | None":
        if self.manifest.fork is None or self.manifest.parent is None:
            return None
        return Version(self.home, self.manifest.parent)

    @property
    def trunk(self) -> "Version":
        """The version that runs from step 0, and owns the answers that its branches share."""
        return self.branched_from.trunk if self.branched_from else self

    @cached_property
    def draw(self) -> DrawReport:
        return DrawReport.model_validate_json(self._asset("draw"))

    @cached_property
    def bundle(self) -> Bundle:
        return Bundle.model_validate_json(self._asset("bundle"))

    @cached_property
    def roster(self) -> Roster:
        if self.branched_from:
            return self.branched_from.roster
        return Roster(from_parquet(self._asset("roster")))

    @cached_property
    def panel(self) -> Panel:
        parent = self.branched_from.panel if self.branched_from else None
        return Panel(self.home.run_folder(self.key), parent, self.manifest.fork or 0)

    @cached_property
    def run(self) -> Run:
        simulation = Simulation(
            scenario=self.spec.scenario_type(),
            params=self.spec.scenario_params(),
            roster=self.roster,
            bundle=self.bundle,
            interventions=self.spec.interventions,
            **self.spec.run.model_dump(),
        )
        return Run(simulation, self.panel, self.branched_from.run if self.branched_from else None)

    @cached_property
    def wording(self) -> Wording:
        return Wording.model_validate_json(self._asset("prompts"))

    def behavior(self, asker: Asker, spec: BehaviorSpec | None = None) -> Behavior:
        spec = spec or self.spec.behavior_spec()
        if isinstance(spec, LlmSpec):
            return LlmBehavior(spec, self.wording, self.manifest.models, asker)
        return RuleBehavior()

    def records(self) -> Records:
        """The replies that it shares with its trunk and all that trunk's branches."""
        return Records(self.home.run_folder(self.trunk.key) / "answers.db")

    def progress(self) -> tuple[int, int]:
        """How many of its own steps are stored, and how many it has, over all replicates."""
        run, fork = self.spec.run, self.panel.fork
        done = sum(self.panel.next_step(replicate) - fork for replicate in range(run.replicates))
        return done, (run.steps - fork) * run.replicates

    def finished(self) -> bool:
        done, total = self.progress()
        return done == total

    def _asset(self, name: str) -> bytes:
        return self.home.blobs.get(self.manifest.assets[name])
