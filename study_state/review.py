"""The pages of a version's checkpoint, worked out with no model call."""

from contextlib import closing
from itertools import groupby
from pathlib import PurePath

from socium.errors import SociumError, listed
from socium.home.allowances import Allowance, Cap
from socium.population.roster import DrawReport
from socium.schema import digest
from socium.signals import gaps
from socium.study_state import costs, decisions, ledger, model_review, pilots, restrictions
from socium.study_state.accounts import (
    deciders_in_words,
    design_in_words,
    plan_in_words,
    prior_in_words,
    rule_in_words,
)
from socium.study_state.cautions import few_replicates, pitfalls, trimming_warning
from socium.study_state.diff import Change, differences
from socium.study_state.exposure import exposure_of
from socium.study_state.group_trees import groups_in_words
from socium.study_state.hindsight import hindsight
from socium.study_state.life_stories import story_in_words
from socium.study_state.pages import Page, Part, Review, Topic
from socium.study_state.terms import terms_in_words
from socium.study_state.timing import timing
from socium.study_state.tree import Node, Tree
from socium.study_state.versions import Version

STEPS_SHOWN, CHANGES_SHOWN, LEVELS_SHOWN, GAPS_SHOWN = 12, 12, 6, 3
ANCESTORS_SEARCHED, HEADLINES_SHOWN = 50, 30
# The sections of a spec that each page is about, and the further terms of a diff.
_SECTIONS: dict[Topic, set[str]] = {
    "design": {
        "question",
        "scenario",
        "interventions",
        "metrics",
        "plan",
        "validation",
        "run",
        "ledger",
    },
    "population": {"population", "pool", "targets"},
    "data": {"data", "signals at step"},
    "behavior": {"behavior", "model", "model abilities"},
    "dispatch": {"budget"},
}


def review(node: Node, version: Version, pilot: bool = False) -> Review:
    version.check_whole()
    restrictions.check_shown(version)
    if version.is_untrained:
        raise SociumError(
            f"{node.ref} has no policy yet. Train one with `socium study train`, or edit_study."
        )
    key, (since, comment, changes) = pilots.account(node.key, pilot), _changes(node, version)
    root = Tree(version.home).find(f"{node.study}@v1").key

    def page(topic: Topic, lines: list[str], warnings: list[str], *more: Part) -> Page:
        own = [change.in_words() for change in changes if _topic(version, change) == topic]
        return Page(
            topic=topic,
            basis=key if topic == "dispatch" else _basis(version, topic, root),
            parts=[Part(lines=lines), *_code(version, topic), *more],
            changes=cut(own, CHANGES_SHOWN, "more changes"),
            warnings=warnings,
        )

    estimate, cap, deciding, prompt = None, Cap(), deciders_in_words(version), list[Part]()
    deciding += rule_in_words(version) + prior_in_words(version) + story_in_words(version)
    sending, warnings = ["There is no model call."], pitfalls(version)
    exposed, unchecked = list[str](), restrictions.unchecked_rules(version)
    warnings += unchecked
    if forecast := pilots.plan(version) if pilot else costs.forecast(version):
        trial = None if pilot else pilots.trial(version)
        estimate = forecast.pilot_estimate() if pilot else forecast.estimate(trial)
        cap = forecast.cap(estimate)
        with closing(Allowance(version.home, key)) as allowance:
            sending = model_review.places_in_words(version) + model_review.cost_in_words(
                version, estimate, cap, allowance.spent(), trial, pilot
            )
        deciding += model_review.asking_in_words(version, forecast.behavior)
        if version.min_cell:
            prompt = [Part(lines=["No prompt is shown, since the pool is restricted."])]
        elif forecast.prompt:
            prompt = [Part(lines=["One actual prompt:"], quoted=forecast.prompt)]
        exposed = exposure_of(version)
        warnings += exposed
        warnings += model_review.cost_warnings(forecast.unpriced(), estimate, cap, trial)
        warnings += trimming_warning(forecast.trimmed) + model_review.outdated_models(version)
    design = design_in_words(node, version) + terms_in_words(version) + plan_in_words(version)
    design += ledger.in_words(version.spec)
    lacks = gaps.warnings(version.spec.data, version.shown_bundle)
    draw, links = version.draw, [version.links[1]] if version.links else []
    links += groups_in_words(version)
    drawn = draw.in_words(version.scenario._members_are)
    return Review(
        ref=node.ref,
        key=key,
        pilot=pilot,
        twin=pilots.account(node.key, not pilot),
        pages=[
            page("design", design, few_replicates(version)),
            page("population", drawn + _margins(draw) + links, draw.notes),
            page("data", _reading(version), hindsight(version) + lacks, *_headlines(version)),
            page("behavior", deciding, [], *prompt),
            # Any edit can change a prompt, and this is the page that every edit reopens.
            page("dispatch", sending, warnings, *prompt),
        ],
        since=since,
        comment=comment,
        estimate=estimate,
        timing=timing(version, estimate, pilot),
        cap=cap,
        unpriced=bool(forecast and forecast.unpriced()),
        prices=costs.prices_digest(version),
        exposes=bool(exposed),
        min_cell=version.min_cell,
        unchecked=bool(unchecked),
    )


def cut(lines: list[str], most: int, rest: str) -> list[str]:
    """The first few and the last."""
    if len(lines) <= most:
        return lines
    return [*lines[: most - 2], f"({len(lines) - most + 1:,} {rest})", lines[-1]]


def _reading(version: Version) -> list[str]:
    bundle = version.bundle
    if not bundle.steps:
        return ["Agents are shown no dates and no signals."]
    told = version.run.simulation.scenario_at(0)._for_agents
    lines = [
        f"Step {n}: {' '.join(seen.model_copy(update={'news': []}).in_words())}"
        + f" Headlines: {len(seen.news)}." * bool(seen.news)
        for n, seen in enumerate(map(told, bundle.steps))
    ]
    lines = cut(lines, STEPS_SHOWN, "more steps") + version.spec.data.in_words()
    return lines + [source.in_words() for source in bundle.sources]


def _headlines(version: Version) -> list[Part]:
    """Other people's words are quoted, so that they cannot pass for the page's own."""
    first, parts = version.shown_bundle.at(0), list[Part]()
    steps = enumerate(version.bundle.steps)
    if read := [f"Step {n}. {own.in_words()}" for n, seen in steps for own in seen.news]:
        quoted = "\n".join(cut(read, HEADLINES_SHOWN, "more, which the table signals lists"))
        parts.append(Part(lines=["The headlines that all agents read:"], quoted=quoted))
    for field, levels in first.personal.items():
        if shown := [(level, own) for level, own in levels.items() if own.lines()]:
            level, own = shown[0]
            lead = f"At step 0, agents whose {field} is {level}, for one, also read:"
            parts.append(Part(lines=[lead], quoted="\n".join(own.lines())))
    return parts


def _margins(draw: DrawReport) -> list[str]:
    lines = []
    for variable, group in groupby(draw.fit.rows, lambda row: row.variable):
        rows, lead = list(group), ""
        if len(rows) > LEVELS_SHOWN:
            lead = f"of {len(rows):,} levels, the furthest off is "
            rows = [max(rows, key=lambda row: abs(row.achieved - row.target))]
        shares = (f"{r.level} {r.achieved:.1%} (target {r.target:.1%})" for r in rows)
        lines.append(f"{variable}: {lead}{', '.join(shares)}.")
    if draw.gaps:
        gaps = listed((f"{gap.cell} ({gap.share:.4%})" for gap in draw.gaps), GAPS_SHOWN)
        lines.append(f"Shares of all that the pool lacks: {gaps}.")
    return lines


def _files(version: Version, topic: Topic) -> list[str]:
    spec = version.spec
    topics: dict[str | None, Topic] = {
        spec.scenario_file(): "design",
        spec.edge_list(): "population",
    }
    return [file for file in spec.files() if topics.get(file, "behavior") == topic]


def _code(version: Version, topic: Topic) -> list[Part]:
    """Without its text, which the person was shown when they allowed it."""
    own = (version.code(f).part for f in _files(version, topic) if f in version.spec.code_files())
    return [Part(lines=part.lines) for part in own]


def _basis(version: Version, topic: Topic, root: str) -> str:
    """`root` is the key of the study's first version, which its copies share."""
    manifest = version.manifest
    assets = {
        "population": ["roster", "draw"],
        "data": ["bundle"],
        "behavior": ["prompts", "policy", *sorted({"lives", "prior"} & {*manifest.assets})],
    }
    names = [*assets.get(topic, []), *(f"file {file}" for file in _files(version, topic))]
    return digest(
        [
            root,
            version.spec.model_dump(mode="json", include=_SECTIONS[topic]),
            [manifest.assets.get(name) for name in names],
            manifest.model_dump(mode="json", include={"models"}) if topic == "behavior" else None,
            # Another scenario has another rule, and other prompts.
            [version.spec.scenario["kind"], version.spec.scenario_file()] * (topic == "behavior"),
            # Other people or another model can bring hindsight to the same dates.
            hindsight(version) if topic == "data" else None,
        ]
    )


def _changes(node: Node, version: Version) -> tuple[str | None, str, list[Change]]:
    """From the nearest ancestor that the person decided on, or else from its parent."""
    tree, line, comment = Tree(version.home), list[Node](), ""
    while node.parent and len(line) < ANCESTORS_SEARCHED:
        line.append(node := tree.find(node.parent_ref))
        if seen := decisions.last_seen(version.home, node.key):
            line, comment = [node], seen.comment * (seen.status == "rejected")
            break
    if not line:
        return None, "", []
    return line[0].version, comment, differences(Version(version.home, line[0].key), version)


def _topic(version: Version, change: Change) -> Topic:
    section, _, rest = change.path.partition(".")
    for topic, sections in _SECTIONS.items():
        own = [PurePath(file).name for file in _files(version, topic)]
        if section in sections or (section == "contents of" and rest in own):
            return topic
    return "behavior"
