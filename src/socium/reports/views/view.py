"""What a view is: markup for a screen, and figures and tables for paper."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from pydantic import AfterValidator

from socium.errors import SociumError, listed
from socium.reports.drawing import tag
from socium.reports.listings import Listing
from socium.schema import Record
from socium.study_state.restrictions import check_shown
from socium.study_state.tree import Node
from socium.study_state.versions import Version


class Picture(Record):
    svg: Annotated[str, AfterValidator(str)]
    """A whole SVG document, which needs no stylesheet."""
    caption: str


class Still(Record):
    """Captions, cells and notes are plain text, for the writer of each format to escape."""

    figures: list[Picture] = []
    tables: list[Listing] = []
    notes: Annotated[list[str], AfterValidator(lambda notes: [*filter(None, notes)])] = []


@dataclass(frozen=True)
class View:
    name: str
    """Fit for an address or a file name, and unique among a version's views."""
    title: str
    version: Version
    on_paper: Callable[[], Still]
    on_screen: Callable[[], Markup] | None = None
    """Without it, a screen shows what paper does."""

    def html(self) -> Markup:
        """With no heading, script, inline style or address. If it cannot be shown, it says why."""
        try:
            check_shown(self.version)
            inside = self.on_screen() if self.on_screen else plain(self.on_paper())
        except SociumError as refusal:
            inside = plain(Still(notes=[str(refusal)]))
        return tag("div", inside, class_=f"view view-{self.name}")

    def still(self) -> Still:
        try:
            check_shown(self.version)
            return self.on_paper()
        except SociumError as refusal:
            return Still(notes=[str(refusal)])


Finder = Callable[[Node, Version], Sequence[View]]
"""Gives the views of one kind that suit a finished version, without reading its rows."""


Tabs = Callable[[], tuple[dict[str, Still], list[str]]]
"""Gives each tab by its name, and the notes that hold for all."""


def tabbed(name: str, title: str, version: Version, tabs: Tabs) -> View:
    """A screen shows one tab at a time, and paper the first."""

    def on_paper() -> Still:
        each, notes = tabs()
        first, others = next(iter(each.values()), Still()), listed([*each][1:])
        more = f"The HTML report and the dashboard also show: {others}." * (len(each) > 1)
        return Still(figures=first.figures, tables=first.tables, notes=[*notes, more])

    def on_screen() -> Markup:
        each, notes = tabs()
        shown = {tab: plain(still) for tab, still in each.items()}
        return rendered("tabs.html", tabs=shown, notes=notes, group=group_of(version, name))

    return View(name, title, version, on_paper, on_screen)


def group_of(version: Version, name: str) -> str:
    """A name for radio buttons, so that views on one page leave each other alone."""
    return f"view-{name}-{version.key[:12]}"


def kind_of(version: Version) -> str:
    return str(version.spec.scenario.get("kind"))


def moment(version: Version, step: int) -> str:
    day = version.bundle.at(step).day
    return f"Step {step:,}" + (f", {day.day} {day:%b %Y}" if day else "")


def last_step(version: Version) -> str:
    """For a note on a view of the last step."""
    steps = version.spec.run.steps
    when = f"At the last step ({moment(version, steps - 1).removeprefix('Step ')})"
    if version.branched_from:
        return f"{when} of the branch." if steps > 1 else "In the branch."
    return f"{when}." * (steps > 1)


def plain(still: Still) -> Markup:
    return rendered("still.html", still=still)


def rendered(template: str, /, **values: Any) -> Markup:
    return Markup(_templates().get_template(template).render(values))


@cache
def _templates() -> Environment:
    made = Environment(
        loader=PackageLoader("socium.reports.views", "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    made.filters["count"] = "{:,}".format
    return made
