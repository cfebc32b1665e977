"""A study as its author writes it."""

import copy
import re
from collections.abc import Mapping
from typing import Any

from pydantic import Field

from socium.analysis.validation.spec import Validation
from socium.behaviors.kinds import BEHAVIORS, BehaviorSpec, singles
from socium.behaviors.python import PythonSpec
from socium.engine.interventions import Intervention
from socium.engine.measures import Endpoint
from socium.engine.scenario import Scenario
from socium.engine.tracking import Metric
from socium.errors import SociumError, listed, suggest
from socium.population.spec import PopulationSpec
from socium.scenarios import SCENARIOS
from socium.scenarios.custom.spec import CUSTOM
from socium.schema import SPEC, Section, of_kind, parse
from socium.signals.spec import DataSpec
from socium.study_state.entries import Entry

PYTHON = "python"


class RunSpec(Section):
    steps: int = Field(ge=1, le=100_000)
    seed: int = Field(1, description="Of every draw but that of the people.")
    replicates: int = Field(
        1, ge=1, le=10_000, description="Runs of the same agents with other draws."
    )


class Budget(Section):
    """Hard caps on what one approval may spend. Without one, the top of the estimate is the cap."""

    calls: int | None = Field(None, ge=1, le=10**15, description="Model calls.")
    tokens: int | None = Field(None, ge=1, le=10**15, description="Input and output together.")
    cost: float | None = Field(None, gt=0, description="In the currency of the model's prices.")


class Plan(Section):
    """What will be looked at, fixed before any result is seen."""

    hypothesis: str = Field("", max_length=2000)
    measures: list[str] = Field(
        [],
        max_length=100,
        description="Those that findings are about, each with its endpoints, mostly the last step. "
        "Or name one, as in 'active (mean)'.",
    )
    by: list[str] = Field([], max_length=100, description="The fields for subgroups.")
    each_step: bool = Field(False, description="Whether the course over time is of interest too.")
    rival_arms: bool = Field(
        False, description="Whether branches will be set against one another, as with a placebo."
    )
    sweeps: list[str] = Field([], max_length=100, description="The paths that will be swept.")

    def covers(self, end: Endpoint) -> bool:
        is_own = end.measure.name in self.measures and end.over in end.measure.over
        return is_own or end.name in self.measures

    def leading(self, ends: list[Endpoint]) -> list[Endpoint]:
        """Those that it covers, or all if it covers none."""
        return [end for end in ends if self.covers(end)] or ends

    def in_words(self) -> list[str]:
        """All but its hypothesis and measures."""
        return [
            *[f"Subgroups are planned by {listed(self.by)}."] * bool(self.by),
            *["The course over time is planned too."] * self.each_step,
            *["Arms will also be set against one another."] * self.rival_arms,
            *[f"Sweeps are planned over {listed(self.sweeps)}."] * bool(self.sweeps),
        ]


class StudySpec(Section):
    question: str = Field("", description="What the study asks, in a sentence.")
    population: PopulationSpec = Field(description="How many agents, and who they are.")
    scenario: dict[str, Any] = Field(description="A kind, and that kind's parameters.")
    behavior: dict[str, Any] = Field({"kind": "rule"}, description="A kind, and its settings.")
    data: DataSpec = Field(DataSpec(), description="Dates, and what was public at each.")
    interventions: list[Intervention] = Field(
        [], max_length=1000, description="What is done to agents. Prefer a branch."
    )
    metrics: list[Metric] = Field([], max_length=100, description="Besides the scenario's own.")
    plan: Plan = Plan()
    validation: Validation | None = Field(
        None,
        description="What results are scored against: real answers, figures, or an election.",
        exclude_if=lambda own: own is None,
    )
    run: RunSpec = Field(description="Steps, replicates and the seed.")
    budget: Budget = Budget()
    # An empty one is not written out, so a version without one keeps its hash.
    ledger: list[Entry] = Field(
        [],
        max_length=500,
        description="What each parameter rests on.",
        exclude_if=lambda entries: not entries,
    )

    def scenario_file(self) -> str | None:
        """For a scenario of the researcher's own."""
        return self.scenario["file"] if self.scenario["kind"] == PYTHON else None

    @property
    def is_platform(self) -> bool:
        return self.scenario.get("kind") == "media"

    @property
    def is_custom(self) -> bool:
        return bool(self.scenario["kind"] == CUSTOM)

    def parameter_path(self, name: str) -> str:
        return f"scenario.{'parameters.' * self.is_custom}{name}"

    def edge_list(self) -> str | None:
        network = self.scenario.get("network")
        return str(network["file"]) if isinstance(network, dict) and network.get("file") else None

    def code_files(self) -> list[str]:
        own = (s.file for s in singles(self.behavior_spec()) if isinstance(s, PythonSpec))
        return list(dict.fromkeys(filter(None, [self.scenario_file(), *own])))

    def files(self) -> list[str]:
        return [*self.code_files(), *filter(None, [self.edge_list()])]

    def scenario_params(self, scenario: type[Scenario[Any]]) -> Section:
        params = {key: value for key, value in self.scenario.items() if key not in self._naming()}
        return parse(scenario.Params, params, "scenario")

    def behavior_spec(self) -> BehaviorSpec:
        return parse(of_kind(BEHAVIORS, self.behavior, "behavior"), self.behavior, "behavior")

    def with_defaults(self, scenario: type[Scenario[Any]]) -> "StudySpec":
        params = self.scenario_params(scenario).model_dump(mode="json")
        return self.model_copy(update={"scenario": self._naming() | params})

    def _naming(self) -> dict[str, Any]:
        return {key: self.scenario[key] for key in ("kind", *["file"] * bool(self.scenario_file()))}


def read_spec(data: Any) -> StudySpec:
    """Validate a spec and write out its defaults, so that later releases cannot change them.

    A scenario in a Python file has its parameters checked later, once the file may be imported.
    """
    SPEC.check(data, "The spec")
    spec = parse(StudySpec, data)
    if scenario := of_kind({**SCENARIOS, PYTHON: None}, spec.scenario, "scenario"):
        spec = spec.with_defaults(scenario)
    elif not (isinstance(file := spec.scenario.get("file"), str) and file):
        raise SociumError("scenario.file: this key is required. Name the scenario's Python file.")
    return spec.model_copy(update={"behavior": spec.behavior_spec().model_dump(mode="json")})


def with_changes(spec: StudySpec, changes: Mapping[str, Any]) -> StudySpec:
    """Set dotted paths such as `scenario.questions.0.text`. None restores a default."""
    return read_spec(written_with(spec, changes))


def written_with(spec: StudySpec, changes: Mapping[str, Any]) -> dict[str, Any]:
    return assigned({"ledger": []} | spec.model_dump(mode="json"), changes)


def value_at(data: Any, path: str) -> Any:
    """What a written-out spec has at a dotted path."""
    parts = path.split(".")
    for depth, part in enumerate(parts):
        data = {str(n): own for n, own in enumerate(data)} if isinstance(data, list) else data
        if not isinstance(data, dict) or part not in data:
            above = "".join(f"{own}." for own in parts[:depth])
            known = list(data) if isinstance(data, dict) else []
            # A parameter is often named without its section.
            inner = [f"{k}.{part}" for k in known if isinstance(data[k], dict) and part in data[k]]
            hint = suggest(part, known) if known else f"{above[:-1]} has no parts."
            hint = f"Did you mean {inner[0]!r}?" if inner else hint
            hint = hint.replace("mean '", f"mean '{above}")
            raise SociumError(f"The spec has no {above + part!r}. {hint}")
        data = data[part]
    return data


def assigned(data: dict[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    SPEC.check(changes, "The change")
    data = copy.deepcopy(data)
    # A new kind has other keys, so it empties its section before the rest are set.
    for path, value in sorted(changes.items(), key=lambda change: not change[0].endswith(".kind")):
        _assign(data, path, copy.deepcopy(value))
    return data


def _assign(data: Any, path: str, value: Any) -> None:
    *parents, last = re.sub(r"\[(\d+)\]", r".\1", path).split(".")
    SPEC.check_counts(f"The path {path[:60]}", len(parents), 0)
    for part in parents:
        key = _key(data, part, path)
        if isinstance(data, dict) and data.get(key) is None:
            data[key] = {}
        data = data[key]
    # A question's kinds share most of their keys.
    sectional = last == "kind" and "questions" not in parents and isinstance(data, dict)
    if parents and sectional and data.get(last) != value:
        data.clear()
    if isinstance(data, list) and last == str(len(data)):
        data.append(value)
    elif value is None and (isinstance(data, list) or _key(data, last, path) in data):
        del data[_key(data, last, path)]
    else:
        data[_key(data, last, path)] = value


def _key(container: Any, part: str, path: str) -> Any:
    if isinstance(container, dict):
        return part
    if not isinstance(container, list):
        raise SociumError(f"Cannot set {path}: the value before {part!r} has no parts.")
    if not part.isdecimal() or len(part) > 9 or int(part) >= len(container):
        raise SociumError(
            f"Cannot set {path}: {part!r} is no position in a list of {len(container)}. "
            "Positions count from 0."
        )
    return int(part)
