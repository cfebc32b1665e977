"""Model aliases. A study names one; only the person's config says where it leads."""

from pathlib import Path
from typing import Any

from socium.errors import SociumError, suggest
from socium.home.config import ModelEntry, read_config, save_model
from socium.home.folder import Home
from socium.llm.embedded import Embedded
from socium.llm.requests import Backend
from socium.llm.vllm import Vllm
from socium.schema import Record, checked_name, parse

DEFAULT_ALIAS = "embedded"
DEFAULT_MODEL = "google/flan-t5-large"  # The most signal per second; see docs/models.md.

# When the weights were published, which bounds what they can know.
_RELEASED = {"google/flan-t5-": "2022-10", "HuggingFaceTB/SmolLM2-": "2024-10"}


class ModelPin(Record):
    """What an alias meant when a version was made. It holds no address and no key."""

    alias: str
    backend: str
    model: str
    released: str | None


def aliases(home: Home) -> dict[str, ModelEntry]:
    default = ModelEntry(backend="embedded", model=DEFAULT_MODEL)
    return {DEFAULT_ALIAS: default, **read_config(home).models}


def list_models(home: Home) -> list[ModelPin]:
    return [pin(home, alias) for alias in aliases(home)]


def add_model(home: Home, alias: str, **settings: Any) -> ModelPin:
    entry = parse(ModelEntry, settings)
    if entry.backend == "embedded" and (folder := Path(entry.model).expanduser()).is_dir():
        entry = entry.model_copy(update={"model": str(folder.resolve())})
    save_model(home, checked_name(alias, "model"), entry)
    return pin(home, alias)


def pin(home: Home, alias: str) -> ModelPin:
    entry = _entry(home, alias)
    known = (month for prefix, month in _RELEASED.items() if entry.model.startswith(prefix))
    released = entry.released or next(known, None)
    return ModelPin(alias=alias, backend=entry.backend, model=entry.model, released=released)


def locate(home: Home, pinned: ModelPin) -> ModelEntry:
    """Where a version's model is today, provided that its alias still means that model."""
    entry = _entry(home, pinned.alias)
    if (entry.backend, entry.model) != (pinned.backend, pinned.model):
        raise SociumError(
            f"This version was made for {pinned.model} ({pinned.backend}), but the alias "
            f"{pinned.alias!r} now means {entry.model} ({entry.backend}). Point the alias back, "
            f"or make a version for the new model by setting behavior.model={pinned.alias}."
        )
    return entry


def connect(entry: ModelEntry) -> Backend:
    if entry.backend == "vllm":
        return Vllm(entry.model, str(entry.url), entry.key_env)
    return Embedded(entry.model)


def _entry(home: Home, alias: str) -> ModelEntry:
    known = aliases(home)
    if alias not in known:
        raise SociumError(
            f"No model has the alias {alias!r}. {suggest(alias, known)} "
            "The person can register another with `socium model add`."
        )
    return known[alias]
