"""Which charts show a version's results, wherever they are shown."""

from socium.analysis.realism import Realism
from socium.analysis.subgroups import EVERYONE, NOT_REACHED, REACHED
from socium.engine.measures import Endpoint, Measure
from socium.home.folder import Home
from socium.reports import smoothing, wording
from socium.reports.pages import MOST_CHARTS
from socium.reports.reading import Reading
from socium.study_state.tree import Node, Tree
from socium.study_state.versions import Version
from socium.workflows.results import Comparison
from socium.workflows.summing import course_of


def course_figures(
    home: Home, found: Reading, measures: list[Measure]
) -> list[tuple[Measure, list[str]]]:
    """Each measure at every step, beside any control's, and then the effect on it."""
    from socium.reports import charts

    node, version, own, comparison = found.node, found.version, found.own, found.comparison
    control, baseline = Tree(home).open(comparison.a) if comparison else (None, None)
    arms = {_arm_name(control): course_of(baseline)} if control and baseline else {}
    arms[_arm_name(node)] = own
    starts = starts_of(version, baseline)
    days, groups = day_labels(version), comparison.groups if comparison else []
    main = {g.name: g.label for g in groups if g.name in (EVERYONE, REACHED, NOT_REACHED)}

    def figures(measure: Measure) -> list[str]:
        points = {a: [p for p in r.points if p.measure == measure.name] for a, r in arms.items()}
        if version.spec.run.steps == 1:
            rows = {arm: own[0] for arm, own in points.items()}
            drawn = [charts.estimates({"": rows}, measure.label, measure.share)]
            ends = [end for end in found.ends if end.measure == measure][:1]
            return drawn + [subgroup_figure(comparison, end) for end in ends if comparison]
        is_jagged = all(map(smoothing.is_jagged, points.values()))
        shown = smoothing.smoothed if is_jagged else list
        how = f": mean of the last {smoothing.WINDOW} steps" * is_jagged
        title = measure.label + ", all agents" * (len(main) > 1) + how
        drawn = [charts.trajectories({a: shown(p) for a, p in points.items()}, title, days, starts)]
        if comparison:
            ours = [e for e in comparison.effects if e.measure == measure.name]
            effects = [e for group in main for e in shown([e for e in ours if e.group == group])]
            title = " minus ".join(reversed(comparison.arms))
            title += ", in percentage points" * measure.share + how
            drawn.append(charts.effects(effects, main, title, days, starts))
        return drawn

    return [(measure, figures(measure)) for measure in measures]


def subgroup_figure(comparison: Comparison, end: Endpoint) -> str:
    from socium.reports import charts

    rows = {g.label: wording.effects_on(comparison, end)[g.name] for g in comparison.groups}
    label = end.label if comparison.effects[-1].step else end.measure.label
    title = f"{label}: the effect{' in points' * end.share}"
    return charts.estimates({"": rows}, title, end.share, effects=True)


def realism_figures(score: Realism) -> list[str]:
    from socium.reports import charts

    options = list(dict.fromkeys(share.option for share in score.shares))
    return [
        charts.model_against_people(
            [share for share in score.shares if share.option == option],
            f'Share answering "{option}"',
        )
        for option in (options[:1] if len(options) == 2 else options[:MOST_CHARTS])
    ]


def starts_of(version: Version, control: Version | None) -> list[int]:
    """The steps at which an intervention begins that the two do not share."""
    ours, theirs = version.spec.interventions, control.spec.interventions if control else []
    return sorted({c.at for c in (*ours, *theirs) if c not in ours or c not in theirs})


def _arm_name(node: Node) -> str:
    return node.called if node.fork is None or node.names else f"{node.ref} (branch)"


def day_labels(version: Version) -> list[str]:
    style = "%d %b %Y" if version.spec.data.step in ("half-day", "day", "week") else "%b %Y"
    return [briefing.day.strftime(style) for briefing in version.bundle.steps if briefing.day]
