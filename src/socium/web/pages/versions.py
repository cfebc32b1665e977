"""A version's run as it goes on, and what the version is made of."""

from collections import Counter

import yaml
from markupsafe import Markup

from socium.engine.interventions import briefing_at
from socium.population.brief import brief
from socium.study_state import checkpoints, ledger, restrictions, runs
from socium.web import links
from socium.web.pages.tabs import Subject, tab
from socium.web.rendering import render
from socium.web.routing import Done, Page, Routes, Visit
from socium.workflows import history
from socium.workflows.dashboard import progress
from socium.workflows.provenance import approvals
from socium.workflows.summing import design_of

CURVES_SHOWN, STEPS_SHOWN, GROUPS_SHOWN, LEVELS_TOGETHER = 4, 24, 60, 12
VERSION = "/studies/{study}/{version}"
routes = Routes()


@routes.view(VERSION)
def run(visit: Visit) -> Page:
    def fill(subject: Subject) -> Markup:
        home, pilot = visit.home, bool(visit["pilot"])
        now = progress.progress(home, subject.ref, pilot)
        is_plain = not (subject.series or pilot)
        members = [node.ref for node, _ in subject.series.members(home)] if subject.series else []
        return render(
            "run.html",
            run=now,
            waits_for=runs.waits_for(home, subject.ref),
            asks_model=bool(subject.version.llm),
            failures=progress.failures(subject.version) if is_plain else (0, 0),
            replicates=subject.version.spec.run.replicates,
            is_erased=bool(subject.version.erasure),
            curves=subject.guarded(lambda: _curves(subject, now.status.steps_done * is_plain)),
            members=[progress.progress(home, ref) for ref in members[: progress.MOST_RUNS]],
            more_members=len(members[progress.MOST_RUNS :]),
            labels={c.ref: c.in_words() for c in (subject.series.cells if subject.series else ())},
        )

    return tab(visit, "", fill)


def _curves(subject: Subject, steps: int) -> Markup:
    def draw() -> str:
        from socium.reports import charts, figures  # Altair takes a second to import.

        version = subject.version
        days, starts = (
            figures.day_labels(version),
            figures.starts_of(version, version.branched_from),
        )
        drawn = [
            charts.trajectories(lines, measure.label, days, starts)
            for measure, lines in progress.curves(version, CURVES_SHOWN)
        ]
        return render("curves.html", figures=drawn)

    has_any = steps and subject.version.spec.run.steps > 1
    return subject.kept(["curves"], steps, draw) if has_any else Markup()


@routes.action(VERSION + "/review")
def review(visit: Visit) -> Done:
    made = checkpoints.request(visit.home, visit.ref, bool(visit["pilot"]))
    return Done("", links.of_checkpoint(made.review.key))


@routes.action(VERSION + "/start")
def start(visit: Visit) -> Done:
    status = runs.start(visit.home, visit.ref, bool(visit["pilot"]))
    return Done(f"Started {status.ref}. It goes on if you close the dashboard.")


@routes.action(VERSION + "/cancel")
def cancel(visit: Visit) -> Done:
    status = runs.cancel(visit.home, visit.ref)
    return Done(f"{status.ref} stops once the requests in flight are answered. Nothing is lost.")


@routes.view(VERSION + "/population")
def population(visit: Visit) -> Page:
    def draw(subject: Subject) -> str:
        from socium.reports import charts

        restrictions.check_shown(subject.version)
        report = brief(subject.version.draw)
        rows, levels = report.fit.rows, Counter(row.variable for row in report.fit.rows)
        # The small shares of a field with many levels need an axis of their own.
        groups = [[row for row in rows if levels[row.variable] <= LEVELS_TOGETHER]]
        groups += [
            [row for row in rows if row.variable == field]
            for field, count in levels.items()
            if count > LEVELS_TOGETHER
        ]
        figures = [charts.fit(own, bool(report.pool)) for own in groups if own]
        return render("population.html", draw=report, figures=figures)

    return tab(visit, "population", lambda own: own.kept(["population"], None, lambda: draw(own)))


@routes.view(VERSION + "/signals")
def signals(visit: Visit) -> Page:
    def draw(subject: Subject, first: int) -> str:
        bundle, changes = subject.version.shown_bundle, subject.version.spec.interventions
        steps = range(len(bundle.steps))
        return render(
            "known.html",
            ref=subject.ref,
            steps={
                step: briefing_at(changes, bundle, step)
                for step in steps[first : first + STEPS_SHOWN]
            },
            total=len(steps),
            first=first,
            size=STEPS_SHOWN,
            most_groups=GROUPS_SHOWN,
            sources=bundle.sources,
        )

    first = visit.number("first")
    return tab(
        visit, "signals", lambda own: own.kept(["signals", first], None, lambda: draw(own, first))
    )


@routes.view(VERSION + "/design")
def design(visit: Visit) -> Page:
    def fill(subject: Subject) -> Markup:
        node, version = subject.node, subject.version

        def in_words() -> str:
            lines = design_of(node, version) + ledger.in_words(version.spec)
            return render("lines.html", lines=lines)

        spec = version.spec.model_dump(mode="json", exclude_defaults=True)
        return render(
            "design.html",
            node=node,
            account=subject.kept(["design"], None, in_words),
            changes=history.diff(visit.home, node.ref).changes,
            approvals=approvals(version),
            spec=yaml.safe_dump(spec, allow_unicode=True, sort_keys=False, width=58),
        )

    return tab(visit, "design", fill)
