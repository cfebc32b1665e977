"""A study as its author writes it."""

import re
from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import Field

from socium.behaviors import BEHAVIORS, BehaviorSpec
from socium.engine.interventions import Intervention
from socium.engine.scenario import Scenario
from socium.errors import SociumError, listed, suggest
from socium.population.drawing import PopulationSpec
from socium.scenarios import SCENARIOS
from socium.schema import Section, parse
from socium.signals.bundle import DataSpec

T = TypeVar("T")


class RunSpec(Section):
    steps: int = Field(ge=1, le=100_000)
    seed: int = 1
    replicates: int = Field(1, ge=1, le=10_000)


class Budget(Section):
    """Hard caps on what one approval may spend. Without one, the top of the estimate is the cap."""

    calls: int | None = Field(None, ge=1, le=10**15)
    tokens: int | None = Field(None, ge=1, le=10**15)
    cost: float | None = Field(None, gt=0, description="In the currency of the model's prices.")


class StudySpec(Section):
    question: str = Field("", description="What the study asks, in a sentence.")
    population: PopulationSpec
    scenario: dict[str, Any] = Field(description="A kind, and that kind's parameters.")
    behavior: dict[str, Any] = Field({"kind": "rule"}, description="A kind, and its settings.")
    data: DataSpec = DataSpec()
    interventions: list[Intervention] = Field([], max_length=1000)
    run: RunSpec
    budget: Budget = Budget()

    def scenario_type(self) -> type[Scenario[Any]]:
        return _kind(SCENARIOS, self.scenario, "scenario")

    def scenario_params(self) -> Section:
        params = {key: value for key, value in self.scenario.items() if key != "kind"}
        return parse(self.scenario_type().Params, params, "scenario")

    def behavior_spec(self) -> BehaviorSpec:
        return parse(_kind(BEHAVIORS, self.behavior, "behavior"), self.behavior, "behavior")


def read_spec(data: Any) -> StudySpec:
    """Validate a spec and write out its defaults, so that later releases cannot change them."""
    spec = parse(StudySpec, data)
    params = spec.scenario_params().model_dump(mode="json")
    behavior = spec.behavior_spec().model_dump(mode="json")
    return spec.model_copy(
        update={"scenario": {"kind": spec.scenario["kind"], **params}, "behavior": behavior}
    )


def spec_schemas() -> dict[str, Any]:
    """JSON Schemas for a study, and for each kind of scenario and behaviour."""
    return {
        "study": StudySpec.model_json_schema(),
        "scenarios": {kind: s.Params.model_json_schema() for kind, s in SCENARIOS.items()},
        "behaviors": {kind: b.model_json_schema() for kind, b in BEHAVIORS.items()},
    }


def with_changes(spec: StudySpec, changes: Mapping[str, Any]) -> StudySpec:
    """Set dotted paths such as `scenario.questions.0.text`. None restores a default."""
    data = spec.model_dump(mode="json")
    # A new kind has other keys, so it empties its section before the rest are set.
    for path, value in sorted(changes.items(), key=lambda change: not change[0].endswith(".kind")):
        section, _, key = path.partition(".")
        if key == "kind" and section in ("scenario", "behavior") and data[section][key] != value:
            data[section] = {}
        _assign(data, path, value)
    return read_spec(data)


def _assign(data: Any, path: str, value: Any) -> None:
    *parents, last = re.sub(r"\[(\d+)\]", r".\1", path).split(".")
    for part in parents:
        key = _key(data, part, path)
        if isinstance(data, dict) and data.get(key) is None:
            data[key] = {}
        data = data[key]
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
    if not part.isdecimal() or int(part) >= len(container):
        raise SociumError(
            f"Cannot set {path}: {part!r} is no position in a list of {len(container)}. "
            "Positions count from 0."
        )
    return int(part)


def _kind(kinds: Mapping[str, T], section: Mapping[str, Any], place: str) -> T:
    if "kind" not in section:
        raise SociumError(f"{place}.kind: this key is required. Choose from: {listed(kinds)}.")
    if (kind := str(section["kind"])) not in kinds:
        raise SociumError(f"{place}.kind: there is no {kind!r}. {suggest(kind, kinds)}")
    return kinds[kind]
