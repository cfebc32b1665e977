"""A town's tracts as observed, as displaced and as simulated, and played over time."""

from functools import partial

from markupsafe import Markup

from socium.population.tracts.town import GROUP, town_of
from socium.reports.drawing import SOFT, label
from socium.reports.views.tract_drawing import COLOURS, TractMap
from socium.reports.views.view import Picture, Still, View, plain
from socium.reports.views.worlds import film
from socium.reports.views.worlds.stage import WIDTH, Reel, Shot, Stage
from socium.scenarios.segregation.housing import census
from socium.scenarios.segregation.scenario import Segregation
from socium.study_state.tree import Node
from socium.study_state.versions import Version
from socium.tables.columns import Codes, codes_in

PANEL, TALLEST = 290, 440
# Every frame holds every shape, so a larger town would make a page of many megabytes.
MOST_PLAYED = 1500


def views(node: Node, version: Version) -> list[View]:
    if version.spec.scenario["kind"] != "segregation":
        return []
    shown = partial(_still, node, version), partial(_on_screen, node, version)
    return [View("tracts", "Map of tracts", version, *shown)]


def _on_screen(node: Node, version: Version) -> Markup:
    still = _still(node, version)
    if len(town_of(version.roster).tracts) > MOST_PLAYED:
        note = f"A town of over {MOST_PLAYED:,} tracts is not played over time."
        return plain(Still(figures=still.figures, notes=[note]))
    return plain(still) + film.on_screen(node, version, _stage)


def _still(node: Node, version: Version) -> Still:
    simulation, parent = version.run.simulation, version.branched_from
    scenario, last = simulation.scenario_at(0), simulation.steps - 1
    assert isinstance(scenario, Segregation)
    town, displaced = scenario.town, scenario.params.displaced

    def end(arm: Version) -> Codes:
        return scenario.counts(arm.panel.state(0, last))

    if parent and parent.panel.stored_steps(0) > last:
        middle = {f"{node.parent}, after step {last}": end(parent)}
        name = f"{node.version} (branch), after step {last}"
    else:
        start = f"{100 * displaced:.3g}% displaced" if displaced else "As households"
        middle = {start: scenario.counts(simulation.setup(0))}
        name = f"Simulated, after step {last}"
    first = "Made-up census" if town.is_made_up else "Observed"
    panels = {first: town.observed, **middle, name: end(version)}
    one, other = (town.groups[group] for group in scenario.pair)
    caption = (
        f"The {len(town.tracts):,} tracts of {town.source}"
        + ", in the first replicate" * (simulation.replicates > 1)
        + ". Shapes are drawn from their centres, and are not their boundaries. Dissimilarity is "
        f"of {one} and {other}, and the error is that of a tract's make-up."
    )
    drawn = TractMap(scenario, PANEL, TALLEST).side_by_side(panels)
    return Still(figures=[Picture(svg=drawn, caption=caption)])


def _stage(reel: Reel) -> Stage:
    scenario = reel.scenario()
    town, roster, drawn = scenario.town, scenario.roster, TractMap(scenario, WIDTH, TALLEST)
    groups = codes_in(roster.field(GROUP), town.groups)

    def draw(shot: Shot, own: Codes) -> Markup:
        counts = census(town, codes_in(shot.column("tract"), town.tracts), own)
        return label(0, 11, drawn.scores(counts), fill=SOFT) + drawn.land(counts, 20)

    key = list(zip(town.groups, COLOURS, strict=False))
    height = round(drawn.height + 22)
    return Stage(height, key, lambda shot: groups[roster.places(shot.ids)], draw, [])
