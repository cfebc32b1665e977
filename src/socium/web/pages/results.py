"""What a finished version shows, alone or against another, and the views that suit it."""

import json
from itertools import takewhile
from pathlib import Path

from markupsafe import Markup

from socium.errors import SociumError, suggest
from socium.reports import reading
from socium.reports.contents.series_report import SeriesReport
from socium.reports.contents.version_report import VersionReport
from socium.reports.formats.blocks import Block, Heading, Paper, Scene
from socium.reports.report import write_report
from socium.reports.views import views_of
from socium.web.pages.tabs import Subject, tab
from socium.web.pages.versions import VERSION
from socium.web.rendering import render
from socium.web.routing import Page, Routes, Visit
from socium.workflows.dashboard import summaries
from socium.workflows.dashboard.kept import kept
from socium.workflows.keeping import is_large
from socium.workflows.results import check_finished, control_for

routes = Routes()


@routes.view(VERSION + "/results")
def results(visit: Visit) -> Page:
    def fill(subject: Subject) -> Markup:
        home, node, by = visit.home, subject.node, visit["by"] or None
        check_finished(home, subject.ref)
        state = summaries.standing(home, node, subject.version)
        if series := subject.series:
            return render("saving.html", ref=series.ref) + subject.kept(
                ["results"], state, lambda: _shown(SeriesReport(home, series).paper([]))
            )
        parent = control_for(home, node, None)
        against = control_for(home, node, visit["against"]) if visit["against"] else parent
        is_later = bool(by and against == parent and not visit.waits and is_large(subject.version))
        is_later = is_later and not (parent and by in subject.version.spec.plan.by)
        is_later = is_later and not subject.has_kept(["results", against, by], state)
        choice = render(
            "choosing.html",
            node=node,
            others=[own for own in summaries.finished(home, node.study) if own != node],
            against=against,
            has_parent=bool(parent),
            is_later=is_later,
            fields=summaries.subgroup_fields(subject.version),
            by=by,
        )
        shown = against, None if is_later else by
        return choice + subject.guarded(
            lambda: subject.kept(["results", *shown], state, lambda: _of(subject, *shown))
        )

    return tab(visit, "results", fill)


def _of(subject: Subject, against: str | None, by: str | None) -> str:
    found = reading.read(subject.home, subject.ref, against, by, each_step=False)
    return _shown(Paper("", "", VersionReport(subject.home, found, by).opening()))


def _shown(paper: Paper) -> str:
    """The report's own opening, so that the two never disagree. Views have a tab of their own."""
    parts: list[list[Block]] = [[]]
    for block in takewhile(lambda own: own != Heading("Methods"), paper.on_screen()):
        parts += [[]] if isinstance(block, Heading) and block.level == 2 else []
        parts[-1].append(block)
    return render("results.html", parts=[own for own in parts if not isinstance(own[-1], Scene)])


@routes.view(VERSION + "/views")
def views(visit: Visit) -> Page:
    def fill(subject: Subject) -> Markup:
        home, ref = visit.home, subject.ref
        check_finished(home, ref)
        state = summaries.standing(home, subject.node, subject.version)

        def listed() -> str:
            return json.dumps({view.name: view.title for view in views_of(home, ref)})

        titles = json.loads(kept(home, [ref, subject.node.key, "views"], state, listed))
        if not titles:
            raise SociumError("This scenario has no view of its own. Its measures are in Results.")
        if (name := visit["view"] or next(iter(titles))) not in titles:
            raise SociumError(f"There is no view {name[:40]!r}. {suggest(name[:40], titles)}")

        def draw() -> str:
            return next(view for view in views_of(home, ref) if view.name == name).html()

        drawn = subject.guarded(lambda: subject.kept(["view", name], state, draw))
        return render("views.html", ref=ref, names=titles, chosen=name, drawn=drawn)

    return tab(visit, "views", fill)


@routes.action(VERSION + "/report")
def report(visit: Visit) -> Path:
    against, by = visit["against"] or None, visit["by"] or None
    return Path(write_report(visit.home, visit.ref, against=against, by=by).path)
