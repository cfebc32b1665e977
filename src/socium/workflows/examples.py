"""Starting from an example study, and taking one through to its branch."""

from collections.abc import Callable
from typing import Any

from socium import examples
from socium.errors import SociumError, suggest
from socium.home.folder import Home
from socium.llm.checks import register
from socium.llm.models import aliases
from socium.population.pools import Pools
from socium.schema import Section, digest, parse
from socium.signals import importing
from socium.signals.store import SignalStore
from socium.study_state import editing
from socium.study_state.editing import Edited
from socium.study_state.spec import StudySpec, assigned, read_spec, with_changes
from socium.study_state.spec_files import load_file
from socium.study_state.tree import Author, Node
from socium.workflows import samples


class Example(Section):
    about: str
    study: dict[str, Any]
    branch: dict[str, Any]
    """An intervention worth trying on it."""
    variants: dict[str, dict[str, Any]] = {}
    """For each NAME:VARIANT, the paths that it changes: of the study, or under `branch`."""
    needs: dict[str, str] = {}
    """For each pool or source that a variant reads and Socium does not ship, how to get it."""


def example(name: str) -> Example:
    name, _, variant = name.partition(":")
    found = parse(Example, load_file(examples.example_file(name)))
    if not variant:
        return found
    if variant not in found.variants:
        raise SociumError(
            f"{name} has no variant {variant[:80]!r}. {suggest(variant, found.variants)}"
        )
    study = assigned(found.study | {"branch": found.branch}, found.variants[variant])
    return found.model_copy(update={"branch": study.pop("branch"), "study": study})


def catalogue() -> dict[str, Example]:
    return {name: example(name) for name in examples.names()}


def of_name_or_kind(name: str) -> Example:
    known = catalogue()
    known = {own.study["scenario"]["kind"]: own for own in reversed(known.values())} | known
    known["survey"] = known["poll"]
    if name.partition(":")[0] in examples.names():
        return example(name)
    if name not in known:
        raise SociumError(f"There is no example {name[:80]!r}. {suggest(name, sorted(known))}")
    return known[name]


def create_from_example(
    home: Home, name: str, which: str, author: Author, make: Callable[..., Edited] = editing.create
) -> Edited:
    notes = _provided(home, chosen := example(which))
    made = make(home, name, chosen.study, author, f"From the example {which}")
    return made.model_copy(update={"notes": notes + made.notes})


def _provided(home: Home, chosen: Example) -> list[str]:
    spec, held = read_spec(chosen.study), {*SignalStore(home).names(), *Pools(home).known()}
    for name in chosen.needs.keys() & {*spec.data.sources, *spec.population.pools} - held:
        raise SociumError(f"This example needs {name}, which the home lacks. {chosen.needs[name]}")
    return install_samples(home, spec)


def install_samples(home: Home, spec: StudySpec) -> list[str]:
    """Import the sample data that a spec names and the home lacks, and say what was done."""
    done = []
    for pool in samples.SAMPLES.keys() & {*spec.population.pools} - {*Pools(home).known()}:
        made = samples.import_sample(home, pool).pool
        who = "made-up people" if made.synthetic else "real respondents"
        done.append(f"Imported the sample pool {pool}: {made.rows:,} {who}.")
    backtest = spec.validation and spec.validation.backtest
    for source in (
        *spec.data.sources,
        *(own.source for own in (backtest.targets if backtest else ())),
    ):
        if source in importing.SAMPLES and source not in SignalStore(home).names():
            added = importing.import_sample(home, source).added
            done.append(f"Imported the sample signals {source}: {added:,} dated releases.")
    return done


def walk_through(
    home: Home,
    name: str,
    which: str,
    model: str | None,
    say: Callable[[str], None],
    approve_and_run: Callable[[str], object],
) -> Node:
    """Run an example and then its branch, reusing whatever an earlier walk left."""
    chosen = example(which)
    spec = read_spec(chosen.study)
    if model:
        spec = with_changes(spec, {"behavior.model": _alias(home, model)})
    for line in install_samples(home, spec):
        say(line)
    trunk = editing.ensure(
        home, name, spec.model_dump(mode="json"), "person", f"From the example {which}"
    )
    approve_and_run(trunk.ref)
    change = dict(chosen.branch)
    at, reason = change.pop("at"), change.pop("reason")
    branch = editing.branch(home, trunk.ref, at, change, "person", reason)
    approve_and_run(branch.ref)
    return branch


def _alias(home: Home, model: str) -> str:
    """An alias as it is; a Hugging Face name or a folder gets an alias of its own."""
    if model in aliases(home) or "/" not in model:
        return model
    alias = f"embedded-{digest(model)[:6]}"
    return register(home, alias, None, {}, backend="embedded", model=model).alias


def defined(home: Home, name: str, data: Any, which: str | None = None) -> Edited:
    """The study's version with a spec or an example's, which is made only if it has none."""
    if which:
        return create_from_example(home, name, which, "person", editing.ensure)
    return editing.ensure(home, name, data, "person")
