"""Everything in a home that holds some people. Nothing is changed here."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from socium.home.folder import Home
from socium.population.fields import ID
from socium.population.pools import Pools
from socium.study_state import errands, series
from socium.study_state.pilots import account
from socium.study_state.tree import Node, Tree
from socium.study_state.versions import Version
from socium.workflows.withdrawing import decoding
from socium.workflows.withdrawing.assets import Case, cases_of
from socium.workflows.withdrawing.files import Loose, loose_files
from socium.workflows.withdrawing.namesakes import namesakes
from socium.workflows.withdrawing.steps import said_by_agents
from socium.workflows.withdrawing.traces import People, Traces, traces_of
from socium.workflows.withdrawing.words import Words


@dataclass(frozen=True)
class Found:
    home: Home
    nodes: list[Node]
    """Of every study."""
    traces: Traces
    cases: list[Case]

    @cached_property
    def keys(self) -> set[str]:
        return {case.version.key for case in self.cases}

    @cached_property
    def refs(self) -> list[str]:
        return [node.ref for node in self.nodes if node.key in self.keys]

    @cached_property
    def series(self) -> list[series.Series]:
        studies = {node.study for node in self.nodes if node.key in self.keys}
        every = (own for study in sorted(studies) for own in series.all_of(self.home, study))
        return [own for own in every if any(cell.ref in self.refs for cell in own.cells)]

    @cached_property
    def errands(self) -> dict[str, list[Path]]:
        """Each that may have asked about them, by its ref, with their conversations."""
        found, cases = dict[str, list[Path]](), {case.version.key: case for case in self.cases}
        talks = {f"{own.ref}/talk": cases[own.key] for own in self.nodes if own.key in cases}
        for pool, ids in self.traces.people.items():
            for ref, folder in errands.of_pool(self.home, pool):
                names = {*ids, *(f"{pool}:{who}" for who in ids)}
                if case := talks.get(ref):
                    people = case.version.roster.column(ID)
                    names |= {
                        *people.take(case.version.roster.places(case.roster.agents)).to_pylist()
                    }
                theirs = {path for who in names for path in errands.files_of(folder, who)}
                if ref.endswith("/talk"):  # Another agent may have heard them.
                    every = folder.glob("people/*.json")
                    theirs |= {path for path in every if decoding.is_in(self.traces.words, path)}
                if theirs or case or not ref.endswith("/talk"):
                    found[ref] = sorted({*found.get(ref, ()), *theirs})
        return found

    @cached_property
    def accounts(self) -> dict[str, str]:
        """The ref of each run, pilot, series and errand, by its folder's and checkpoint's key."""
        own = (node for node in self.nodes if node.key in self.keys)
        return (
            {account(node.key, pilot): node.ref for node in own for pilot in (False, True)}
            | {each.key: each.ref for each in self.series}
            | {errands.account(ref): ref for ref in self.errands}
        )

    @cached_property
    def loose(self) -> Loose:
        refs = [*self.refs, *(own.ref for own in self.series)]
        return loose_files(self.home, self.traces, refs, self.keys)

    def scratch(self) -> Iterator[Path]:
        """What may hold anyone's text with no id beside it, and is made again when it is needed."""
        home, studies = self.home, {node.study for node in self.nodes}
        known = {account(node.key, pilot) for node in self.nodes for pilot in (False, True)}
        known |= {own.key for study in studies for own in series.all_of(home, study)}
        for folder in {*home.path.glob("runs/*")} - {*map(home.run_folder, known)}:
            # Of a study whose removal was interrupted. An errand has none of these.
            for pattern in ("replicate-*", "answers.db*", "pilot.json"):
                yield from list(folder.glob(pattern))
        yield from list(home.path.glob("drafts/*"))
        yield from (own for own in list(home.path.glob("cache/*")) if own.is_dir())


def versions_in(home: Home, nodes: list[Node]) -> list[Version]:
    return [Version(home, key) for key in dict.fromkeys(node.key for node in nodes)]


def every_node(home: Home) -> list[Node]:
    return [node for name in Tree(home).names() for node in Tree(home).nodes(name)]


def find(home: Home, people: People) -> Found:
    """It follows them from pools to versions, and on to the pools that were made of those."""
    versions, people = versions_in(home, nodes := every_node(home)), dict(people)
    while True:
        related = [own for own in versions if not own.left_out and people.keys() & own.pool_names()]
        cases = cases_of(home, related, traces := traces_of(home, people, related))
        words = Words(traces.words.phrases | said_by_agents(cases).phrases)
        found = Found(home, nodes, replace(traces, words=words), cases)
        others = (name for name in Pools(home).names() if name not in people)
        more = {name: namesakes(home, name, found.traces) for name in others}
        if not any(more.values()):
            return found
        people |= {name: sorted(ids) for name, ids in more.items() if ids}
