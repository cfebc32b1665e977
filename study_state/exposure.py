"""Telling the person when people's own words would leave this computer."""

from collections.abc import Iterable
from urllib.parse import urlsplit

import pyarrow as pa

from socium.behaviors.llm import LlmSpec
from socium.errors import listed
from socium.home.folder import Home
from socium.home.hosts import is_loopback
from socium.llm.models import ModelPin, addresses, locate
from socium.population.trees.tree import GROUP
from socium.scenarios.custom.scenario import Custom
from socium.scenarios.survey.piping import piped
from socium.scenarios.survey.routing import PERSONA
from socium.scenarios.survey.scenario import Survey
from socium.study_state.versions import Version
from socium.tables.columns import encode

# A small pool's free text may have been read as categories.
_SENTENCE = 80


def personal_text(version: Version, spec: LlmSpec | None = None) -> list[str]:
    """What its prompts hold that real people wrote or said, or that is restricted."""
    if (
        not ((spec := spec or version.llm) and (pool := version.whole_draw.pool))
        or version.roster.withheld
    ):
        return []
    if pool.synthetic and not version.min_cell:
        return []
    said = any(not m.by_model or m.viewpoint for own in version.lives.streams.values() for m in own)
    found = ["interview transcripts"] * said
    for name in _fields_told(version, spec):
        values = version.roster.field(name)
        is_text = values.type == pa.string() or any(
            len(level) > _SENTENCE for level in encode(values)[1]
        )
        found += [f"the field {name}"] * bool(is_text or version.min_cell)
    return found


def _fields_told(version: Version, spec: LlmSpec) -> list[str]:
    """Beside the persona, a question can quote a field, and a model's rules or code can."""
    roster, named = version.roster, [*spec.persona, *spec.answered]
    if file := version.spec.scenario_file():  # It is read, since it may not be approved yet.
        code = version.code(file).text
        named += (name for name in roster.fields if f'"{name}"' in code or f"'{name}'" in code)
    elif issubclass(version.scenario, Survey):
        items = version.run.simulation.scenario_at(0).items()
        pipes = (name for item in items for name in piped(item.question))
        named += (name.removeprefix(PERSONA) for name in pipes if name.startswith(PERSONA))
    elif issubclass(version.scenario, Custom):
        named += version.scenario.outline.fields("persona")
    elif version.spec.population.groups:
        named.append(GROUP)
    return [name for name in dict.fromkeys(named) if name in roster.columns]


def exposure_of(version: Version) -> list[str]:
    remote = [own for own in version.manifest.models.values() if remote_hosts(version.home, own)]
    return exposure(version.home, personal_text(version), remote) if remote else []


def exposure(home: Home, what: list[str], models: Iterable[ModelPin]) -> list[str]:
    return [
        f"Personal text will go to a remote model, {pinned.model} at {listed(hosts)}: "
        f"{listed(what)}. Check that participants' consent covers that."
        for pinned in (models if what else ())
        if (hosts := remote_hosts(home, pinned))
    ]


def remote_hosts(home: Home, pinned: ModelPin) -> list[str]:
    hosts = (urlsplit(url).hostname or url for url in addresses(locate(home, pinned)))
    return [host for host in hosts if not is_loopback(host)]
