"""The report on one version: the finding first, and then all that it rests on."""

from collections.abc import Hashable, Iterator, Sequence

from socium.analysis.subgroups import EVERYONE, NOT_REACHED, REACHED
from socium.engine.measures import Endpoint, Measure
from socium.errors import listed
from socium.home.folder import Home
from socium.reports import crosstabs, experiments, wording
from socium.reports.contents import inputs, methods, plan, record, results
from socium.reports.contents.contrasts import Contrast, Family
from socium.reports.contents.history import History
from socium.reports.contents.model import Model
from socium.reports.figures import course_figures
from socium.reports.formats.blocks import (
    Block,
    Figure,
    Heading,
    Paper,
    Paragraph,
    Scene,
    Table,
    counted,
    findings,
    note,
    trust,
)
from socium.reports.listings import Section
from socium.reports.pages import MOST_CHARTS
from socium.reports.reading import Reading
from socium.reports.views import views_of
from socium.study_state.tree import Tree
from socium.workflows.results import control_for

LEADING, MOST_QUESTIONS = 2, 6
_BY_QUESTION = ("toplines", "crosstabs")


class VersionReport:
    def __init__(self, home: Home, found: Reading, by: str | None) -> None:
        self._home, self._found, self._by = home, found, by
        node, version, comparison = found.node, found.version, found.comparison
        self._control = Tree(home).open(comparison.a) if comparison else None
        self._history = History(home, node.study)
        self._plan = registered = plan.Registered(self._history, version, [node.ref])
        self._is_rival = bool(comparison and comparison.a != control_for(home, node, None))
        self._changes = registered.changes()
        self.family = Family(dict(self._contrasts()), registered.flaw)
        self.warnings = [*found.warnings, *self.family.verdict()]
        self.warnings += plan.warnings(registered, self._changes)

    def paper(self, command: Sequence[str]) -> Paper:
        found, home = self._found, self._home
        node, version, own, comparison = found.node, found.version, found.own, found.comparison
        model, arms = Model(node, version), [*filter(None, [self._control]), (node, version)]
        line = {n.ref: n for arm, _ in arms for n in Tree(home).shared_history(arm)}
        against = []
        if self._control:
            against = methods.comparison(version, self._control[1], self._control[0].called)
        blocks = [
            *self._results(),
            *results.baselines(found),
            *self._views(),
            *results.quotations(version),
            *methods.section(model, against, self.family.method()),
            *inputs.data(version),
            *inputs.replies(version.called_models.values(), [*filter(None, [own.steadiness])]),
            *inputs.prompt(version),
            *inputs.assumptions(model),
            *plan.section(self._plan, self._departures(), self._changes),
            *record.section(self._history, list(line.values())),
            *record.reproduction(command, self._exports([arm.ref for arm, _ in arms]), arms),
        ]
        called = dict.fromkeys(pin.model for pin in version.called_models.values())
        subtitle = [
            f"Simulation of {counted(version.draw.size, 'agent')}",
            node.ref + (f" against {comparison.a}" if comparison else ""),
            *["a mix of behaviours"] * (version.spec.behavior["kind"] == "mix"),
            ", with ".join(called) or "no language model",
        ]
        return Paper(version.spec.question or node.study, " · ".join(subtitle), blocks)

    def opening(self) -> list[Block]:
        """What comes before the methods, apart from the views."""
        found = self._found
        return [*self._results(), *results.baselines(found), *results.quotations(found.version)]

    def _results(self) -> list[Block]:
        found, comparison = self._found, self._found.comparison
        courses = course_figures(self._home, found, found.measures[:MOST_CHARTS])
        parts = [[draw() for draw in part.charts] for part in found.parts]
        factors = [
            *map(experiments.figure, experiments.by_measure(found.own.contrasts)[:MOST_CHARTS])
        ]
        # The chart of what the first finding is about moves up beside it.
        if not comparison and parts and parts[0] and found.parts[0].findings:
            lead, parts[0] = (
                Figure(parts[0][:LEADING], f"{found.parts[0].title}."),
                parts[0][LEADING:],
            )
        elif not comparison and factors:
            caption = "Each level against its factor's first, with 95% intervals."
            lead, factors = Figure(factors[:LEADING], caption), factors[LEADING:]
        else:
            (measure, panels), *courses = courses
            lead = Figure(panels, self._caption(measure.topic, measure.label))
        scores = [b for pair in zip(found.parts, parts, strict=True) for b in self._part(*pair)]
        scores += results.experiment(found, self.family, factors)
        rest: list[Block] = [*_by_topic(courses), results.every_step(found)]
        # In the order of the findings.
        if comparison:
            body = [*results.effects(found, comparison, self.family, self._by), *rest, *scores]
        else:
            body = [*scores, *results.levels(found), *rest]
        opening: list[Block] = [*findings(found.findings), *map(note, self._arms()), lead]
        return [*opening, trust(self._cautions()), *body]

    def _views(self) -> Iterator[Block]:
        found = self._found
        is_long = len(found.version.run.simulation.scenario_at(0).items()) > MOST_QUESTIONS
        for view in views_of(self._home, found.node.ref):
            # An election's own section has that map.
            if not (view.name == "election" and found.validation and found.validation.election):
                yield Heading(view.title)
                yield Scene(view, "folded" if is_long and view.name in _BY_QUESTION else "open")

    def _caption(self, topic: str, label: str) -> str:
        said = (
            f'"{topic}" ' * bool(topic)
            + label
            + " at each step" * (self._found.version.spec.run.steps > 1)
        )
        said += " in both arms, and their difference" * bool(self._control)
        has_any = any(point.low is not None for point in self._found.own.points)
        return said + ", with 95% intervals" * has_any + "."

    def _arms(self) -> Iterator[str]:
        node = self._found.node
        for arm, version in filter(None, [(node, self._found.version), self._control]):
            for said in (own.in_words() for own in version.spec.interventions):
                yield f"In {arm.called}: {said}" + "." * (not said.endswith('"'))
        if not self._control:
            return
        if node.reason:
            yield f"The author's note: {node.reason}"
        if others := listed(
            other.called
            for other in self._history.nodes.values()
            if other.fork is not None
            and other.parent == node.parent
            and other not in (node, self._control[0])
        ):
            yield f"Other arms of the same control, which this report leaves out: {others}."

    def _cautions(self) -> list[str]:
        found, has_model = self._found, bool(self._found.version.manifest.model)
        is_checked = found.own.realism or (found.validation and found.validation.is_real)
        return [
            *inputs.made_up(found.version),
            *self.warnings,
            *[wording.UNCHECKED] * (has_model and not is_checked),
            *[wording.ONE_REACTION] * (has_model and bool(found.comparison or found.own.contrasts)),
            (found.comparison or found.own).interval,
        ]

    def _part(self, part: Section, drawn: list[str]) -> list[Block]:
        tables, method = part.tables, [part.method]
        if part.method == crosstabs.METHOD:
            keys = [
                ("subgroup", cell.measure, cell.field, cell.level) for cell in self._found.cells
            ]
            tables, method = [self.family.marked(tables[0], keys)], method + self.family.method()
        # A numbered table is read apart from its heading.
        tables = [own.model_copy(update={"title": f"{part.title}. {own.title}"}) for own in tables]
        return [
            Heading(part.title),
            *(Paragraph(own) for own in part.findings if own not in self._found.findings),
            *map(Table, tables[:1]),
            note(" ".join(method)),
            Figure(drawn, f"{part.title}.", "folded" if drawn[LEADING:] else "open"),
            *(Table(listing, "folded") for listing in tables[1:]),
        ]

    def _contrasts(self) -> Iterator[tuple[Hashable, Contrast]]:
        found, comparison, covers = self._found, self._found.comparison, self._plan.covers
        for end in found.ends if comparison else ():
            assert comparison
            for group, own in wording.effects_on(comparison, end).items():
                by = None if group in (EVERYONE, REACHED, NOT_REACHED) else self._by
                is_planned = covers(end, by, self._is_rival) and comparison.exact
                is_empty = own.a is None and own.b is None
                if not (is_empty or own.low == own.high == 0):  # Which is so by design.
                    yield ("effect", end.name, group), Contrast.of(own, own.units, is_planned)
        known = found.version.run.simulation.scenario_at(0).measures()
        ends = {measure.name: Endpoint(measure, "last") for measure in known}
        for level in found.own.contrasts:
            is_planned = level.measure in ends and covers(ends[level.measure])
            key = "factor", level.measure, level.factor, level.level
            yield key, Contrast.of(level, level.units, is_planned)
        first = {cell.measure: cell.people for cell in reversed(found.cells) if cell.field}
        for cell in found.cells:
            if cell.minus_first:
                people, is_planned = (
                    cell.people + first[cell.measure],
                    covers(ends[cell.measure], self._by),
                )
                key = "subgroup", cell.measure, cell.field, cell.level
                yield key, Contrast.of(cell.minus_first, people, is_planned)

    def _departures(self) -> list[str]:
        comparison = self._found.comparison
        is_allowed = not self._is_rival or (
            self._plan.plan.rival_arms and comparison and comparison.exact
        )
        rival = comparison.a if comparison and not is_allowed else None
        return list(self._plan.departures(self._found.ends, self._by, rival))

    def _exports(self, refs: list[str]) -> list[list[str]]:
        if self._found.version.min_cell:
            return [["export", ref, "--table", "metrics", "--out", f"{ref}.csv"] for ref in refs]
        panels = [["export", ref, "--table", "panel", "--out", f"{ref}.csv"] for ref in refs]
        return [*panels, ["export", refs[-1], "--table", "roster", "--out", "roster.csv"]]


def _by_topic(courses: Sequence[tuple[Measure, list[str]]]) -> list[Figure]:
    """A chart's own title does not say which question it is about."""
    topics: dict[str, list[str]] = {}
    for measure, panels in courses:
        topics.setdefault(measure.topic, []).extend(panels)
    is_long = sum(map(len, topics.values())) > 2 * LEADING
    return [
        Figure(
            panels,
            topic or "More measures, each on its own scale.",
            "folded" if is_long else "open",
        )
        for topic, panels in topics.items()
    ]
