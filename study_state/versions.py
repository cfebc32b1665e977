"""A version: an immutable study, stored under the hash of its contents.

It reads only itself: its spec, and the roster, bundle and files that were frozen for it.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, TypeVar

import pyarrow as pa

from socium.behaviors.kinds import BehaviorSpec, Single, priors, singles
from socium.behaviors.learned import LearnedSpec, Policy
from socium.behaviors.llm import LlmSpec
from socium.behaviors.turns import Interviewing
from socium.behaviors.wording import Wording
from socium.engine import step_files
from socium.engine.design import Design
from socium.engine.networks import Links
from socium.engine.panel import Panel
from socium.engine.run import Run
from socium.engine.scenario import Scenario
from socium.engine.simulation import Simulation
from socium.engine.tracking import tracking
from socium.errors import RESTORE, Damaged, Withheld
from socium.grounding.prior import Prior
from socium.grounding.spec import PriorSpec
from socium.home.folder import Home
from socium.llm.answers import Records
from socium.llm.models import ModelPin
from socium.memories.lives import Lives
from socium.population.links import linked, with_node_names
from socium.population.privacy import min_cell_of
from socium.population.roster import DrawReport, Roster
from socium.population.stored_roster import stored_roster
from socium.scenarios import scenario_named
from socium.schema import Record
from socium.signals.actuals import Actuals
from socium.signals.bundle import Bundle
from socium.study_state.code import Code
from socium.study_state.erasures import Erasure, check_settled, read_erasure
from socium.study_state.imported import Imported, read_imported
from socium.study_state.spec import StudySpec
from socium.tables.parquet import buffered, from_parquet

S = TypeVar("S", bound=Single)


class Manifest(Record):
    origin: str
    """The id of the study that it was made in, which keeps two studies' runs apart."""
    parent: str | None = None
    fork: int | None = None
    """For a branch, the first step that is its own."""
    spec: StudySpec
    assets: dict[str, str]
    """Hashes, by name: roster, draw, bundle, and any such as prompts, `file …` and `fit:…`."""
    models: dict[str, ModelPin]
    """Each alias that it may call, the study's own first."""

    @property
    def model(self) -> ModelPin | None:
        return next(iter(self.models.values()), None)

    def only_annotates(self, other: "Manifest") -> bool:
        """Whether its ledger is all that sets it apart, so that it would run just as the other."""
        alike = self.spec.model_copy(update={"ledger": other.spec.ledger}), self.assets, self.models
        return self.spec != other.spec and alike == (other.spec, other.assets, other.models)


class Version:
    def __init__(self, home: Home, key: str, manifest: Manifest | None = None) -> None:
        self.home = home
        self.key = key
        self.manifest = manifest or Manifest.model_validate_json(home.blobs.get(key))
        self.spec = self.manifest.spec

    @classmethod
    def store(cls, home: Home, manifest: Manifest) -> "Version":
        return cls(home, home.blobs.put(manifest.model_dump_json().encode()), manifest)

    def variant(self, spec: StudySpec) -> "Version":
        """With other parameters, to run from step 0 in memory. It is never stored."""
        made = Version(self.home, "", self.manifest.model_copy(update={"spec": spec, "fork": None}))
        made.roster, made.bundle, made.links = self.roster, self.bundle, self.links
        made.lives = self.lives
        return made

    @cached_property
    def branched_from(self) -> "Version | None":
        if self.manifest.fork is None or self.manifest.parent is None:
            return None
        return Version(self.home, self.manifest.parent)

    @property
    def trunk(self) -> "Version":
        """The version that runs from step 0."""
        return self.branched_from.trunk if self.branched_from else self

    @property
    def factual(self) -> "Version":
        """Its longest ancestor, or itself, that has no branch's interventions."""
        if self.branched_from and self.spec.interventions != self.trunk.spec.interventions:
            return self.branched_from.factual
        return self

    @cached_property
    def answers_owner(self) -> "Version":
        """Its trunk, or the version to which that only adds a ledger."""
        owner = self.trunk
        while owner.manifest.parent:
            parent = Version(self.home, owner.manifest.parent)
            if not owner.manifest.only_annotates(parent.manifest):
                break
            owner = parent.trunk
        return owner

    @property
    def design(self) -> Design:
        spec, start = self.spec, cache(lambda: self.run.simulation.setup(0))
        return Design(spec.run.steps, spec.data, spec.interventions, bool(self.llm), start)

    @cached_property
    def imported(self) -> Imported | None:
        return read_imported(self.home, self.key)

    @cached_property
    def erasure(self) -> Erasure | None:
        return read_erasure(self.home, self.key)

    @property
    def left_out(self) -> dict[str, str | None]:
        """What stands in for the files that a public archive lacked."""
        return self.imported.stand_ins if self.imported else {}

    @cached_property
    def stand_ins(self) -> dict[str, str | None]:
        """With those for the files from which a participant was erased."""
        return self.left_out | (self.erasure.stand_ins if self.erasure else {})

    def check_whole(self) -> None:
        self.check_has_people()
        check_settled(self.home, self.pool_names())
        if self.erasure:
            raise Withheld(
                "A participant has withdrawn from this version, so it can be read but not run or "
                "built on. Edit it, even with no change, to draw anew from today's pool."
            )

    def check_has_people(self) -> None:
        if self.left_out:
            raise Withheld(
                "This version came in a public archive, without its people or their links, so "
                "nothing can run or build on it. Ask for the full archive, or make a new study "
                "from its spec with your own copy of the data."
            )

    def pool_names(self) -> Iterator[str]:
        """Those that its agents, their donors or its prior come from."""
        yield from (pool.name for pool in self.whole_draw.pools)
        yield from (own.pool for own in priors(self.behavior_spec))

    @cached_property
    def draw(self) -> DrawReport:
        return self.whole_draw.coarse(self.roster) if self.min_cell else self.whole_draw

    @cached_property
    def whole_draw(self) -> DrawReport:
        return DrawReport.model_validate_json(self._asset("draw"))

    @cached_property
    def min_cell(self) -> int:
        """Above 0 if any of its people, or those of its prior, are from a restricted pool."""
        learned = [self.prior_spec.pool] if self.prior_spec else []
        least = min_cell_of(self.home, (pool.name for pool in self.whole_draw.pools))
        # Group agents that are each a full cell hold nothing but figures that may be shown.
        least *= (self.whole_draw.smallest_group or 0) < least
        return max(least, min_cell_of(self.home, learned))

    @cached_property
    def bundle(self) -> Bundle:
        return Bundle.model_validate_json(self._asset("bundle"))

    @cached_property
    def actuals(self) -> Actuals | None:
        has_any = "actuals" in self.manifest.assets
        return Actuals.model_validate_json(self._asset("actuals")) if has_any else None

    @cached_property
    def shown_bundle(self) -> Bundle:
        """Without what was chosen for levels that too few of a restricted pool have."""
        if not (self.min_cell and self.spec.data.fields):
            return self.bundle
        held = {*self.spec.data.fields} & {*self.roster.fields}
        return self.bundle.only({field: self.roster.shown_levels(field) for field in held})

    @cached_property
    def roster(self) -> Roster:
        if self.branched_from:
            return self.branched_from.roster
        key = self.held("roster")
        data = self.home.blobs.get(key, buffered)
        return stored_roster(key, data, self.roster_is_withheld, self.min_cell)

    @property
    def roster_is_withheld(self) -> bool:
        return self.manifest.assets["roster"] in self.left_out

    @cached_property
    def links(self) -> tuple[Links, str] | None:
        """From its own edge list, with an account of them."""
        file = self.spec.edge_list()
        if not file or self.manifest.assets[f"file {file}"] in self.left_out:
            return None
        return linked(self.roster, from_parquet(self._asset(f"file {file}")))

    def named_roster(self) -> pa.Table:
        """With each agent's name in the edge list, if there is one."""
        if not self.links:
            return self.roster.table
        edges = from_parquet(self._asset(f"file {self.spec.edge_list()}"))
        return with_node_names(self.roster, edges, self.links[0])

    def code(self, file: str) -> Code:
        return Code(self.home, file, self._asset(f"file {file}"))

    @cached_property
    def scenario(self) -> type[Scenario[Any]]:
        file = self.spec.scenario_file()
        return self.code(file).scenario() if file else scenario_named(self.spec.scenario)

    @cached_property
    def panel(self) -> Panel:
        parent = self.branched_from.panel if self.branched_from else None
        return Panel(self.home.run_folder(self.key), parent, self.manifest.fork or 0, self.left_out)

    @cached_property
    def run(self) -> Run:
        simulation = Simulation(
            scenario=tracking(self.scenario, self.spec.metrics, self.spec.plan.measures),
            params=self.spec.scenario_params(self.scenario),
            roster=self.roster,
            bundle=self.bundle,
            interventions=self.spec.interventions,
            links=self.links[0] if self.links else None,
            **self.spec.run.model_dump(),
        )
        parent = self.branched_from.run if self.branched_from else None
        return Run(simulation, self.panel, parent, bool(self.spec.code_files()))

    @cached_property
    def behavior_spec(self) -> BehaviorSpec:
        return self.spec.behavior_spec()

    def single(self, kind: type[S]) -> S | None:
        """Its behaviour of a kind, alone or in a mix."""
        return next((s for s in singles(self.behavior_spec) if isinstance(s, kind)), None)

    @property
    def llm(self) -> LlmSpec | None:
        return self.single(LlmSpec)

    @property
    def called_models(self) -> dict[str, ModelPin]:
        """A platform also keeps an embedding model at hand, for a branch that ranks by interest."""
        models = self.manifest.models
        if not (self.llm and self.spec.is_platform):
            return models
        simulation = self.run.simulation
        settings = [simulation.params_with(own.set) for own in self.spec.interventions]
        if any(own.model_dump()["ranker"]["interest"] for own in (simulation.params, *settings)):
            return models
        return {alias: models[alias] for alias in self.llm.aliases()}

    @cached_property
    def wording(self) -> Wording:
        return Wording.model_validate_json(self._asset("prompts"))

    @cached_property
    def policy(self) -> Policy | None:
        return Policy.read(self._asset("policy")) if "policy" in self.manifest.assets else None

    @property
    def prior_spec(self) -> PriorSpec | None:
        return next(iter(priors(self.behavior_spec)), None)

    @cached_property
    def prior(self) -> Prior | None:
        if "prior" not in self.manifest.assets:
            return None
        prior = Prior.read(self._asset("prior"))
        return replace(prior, account=prior.account.coarse(self.roster)) if self.min_cell else prior

    @property
    def told_fields(self) -> list[str]:
        """Those of the persona that the model or the prior goes by."""
        told = self.llm.persona if self.llm else []
        return list(dict.fromkeys([*told, *(self.prior.account.by if self.prior else ())]))

    @property
    def known_fields(self) -> list[str]:
        """With those that agents remember answering."""
        return list(dict.fromkeys([*self.told_fields, *(self.llm.answered if self.llm else ())]))

    @cached_property
    def lives(self) -> Lives:
        has_any = "lives" in self.manifest.assets
        return Lives.read(self._asset("lives")) if has_any else Lives({}, {})

    @property
    def follows_answers(self) -> bool:
        """Whether what a model is asked depends on what it has answered."""
        scenario = self.run.simulation.scenario_at(0)
        story = self.llm and self.llm.life_story
        if story and story.remember and self.spec.run.steps > 1:
            return True
        is_led = isinstance(scenario, Interviewing) and scenario.follows_answers
        return scenario.interacting or is_led

    @property
    def is_untrained(self) -> bool:
        return bool(self.single(LearnedSpec)) and "policy" not in self.manifest.assets

    @property
    def answers_path(self) -> Path:
        return self.home.run_folder(self.answers_owner.key) / "answers.db"

    def records(self) -> Records:
        """The replies that it shares with its trunk and all that trunk's branches."""
        path = self.answers_path
        if self.roster_is_withheld:
            raise Withheld("A public archive leaves out prompts and replies.")
        # SQLite would take a lost file for a new one, and a branch would then ask afresh.
        for panel in (self.trunk.panel, self.answers_owner.panel):
            begun = not (path.exists() and path.stat().st_size) and panel.next_step(0)
            if begun and step_files.DECISIONS in panel.record(0, 0).files:
                raise Damaged(f"{path} is missing or empty. {RESTORE}")
        return Records(path)

    def progress(self) -> tuple[int, int]:
        """How many of its own steps are stored, and how many it has, over all replicates."""
        run, fork = self.spec.run, self.panel.fork
        done = sum(self.panel.next_step(replicate) - fork for replicate in range(run.replicates))
        return done, (run.steps - fork) * run.replicates

    def finished(self) -> bool:
        done, total = self.progress()
        return done == total

    def held(self, asset: str) -> str:
        """The hash of what the home has for it."""
        key = self.manifest.assets[asset]
        return self.stand_ins.get(key) or key

    def _asset(self, name: str) -> bytes:
        return self.home.blobs.get(self.held(name))
