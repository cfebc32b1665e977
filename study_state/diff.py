"""How two versions differ, in the study's own terms."""

from collections.abc import Iterator
from typing import Any

from socium.schema import Record
from socium.study_state.versions import Version


class Change(Record):
    path: str
    before: Any
    after: Any


def differences(a: Version, b: Version) -> list[Change]:
    changes = list(_walk("", _terms(a), _terms(b)))
    # Equal words can freeze different data, if a pool or a source changed in between.
    for asset, section in (("roster", "population"), ("bundle", "data")):
        before, after = a.manifest.assets[asset], b.manifest.assets[asset]
        explained = any(c.path.startswith((section, "run.steps")) for c in changes)
        if before != after and not explained:
            changes.append(Change(path=f"frozen {asset}", before=before[:12], after=after[:12]))
    return changes


def _terms(version: Version) -> dict[str, Any]:
    model = version.manifest.model
    return version.spec.model_dump(mode="json") | {
        "interventions": [change.in_words() for change in version.spec.interventions],
        "model": f"{model.model} ({model.backend})" if model else None,
    }


def _walk(path: str, before: Any, after: Any) -> Iterator[Change]:
    if before == after:
        return
    if path == "interventions" or (_is_records(before) and _is_records(after)):
        before, after = dict(enumerate(before)), dict(enumerate(after))
    if isinstance(before, dict) and isinstance(after, dict):
        for key in before | after:
            yield from _walk(f"{path}.{key}".lstrip("."), before.get(key), after.get(key))
    else:
        yield Change(path=path, before=before, after=after)


def _is_records(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)
