"""Drawing a few dozen steps, and showing them as a player or as a row of stills."""

from collections.abc import Callable
from functools import partial

import numpy as np
from markupsafe import Markup

from socium.reports.drawing import SOFT, clipped, label, legend, picture, tag
from socium.reports.views import people
from socium.reports.views.view import Picture, Still, group_of, moment, rendered
from socium.reports.views.worlds.stage import WIDTH, Key, Reel, Stage
from socium.schema import Record
from socium.study_state.tree import Node
from socium.study_state.versions import Version
from socium.workflows.keeping import kept

MOST_FRAMES, STILLS = 30, 4
"""With a fork's step, the frames must not outnumber the classes `.n1` to `.n32` of views.css."""
_GAP = 16


class Frame(Record):
    marks: str
    counts: list[int]
    """Of all agents in each class, drawn or not."""


class Film(Record):
    steps: list[int]
    arms: list[list[Frame]]
    height: float
    key: Key
    more_key: Key
    ground: str
    notes: list[str]

    def tally(self, frame: Frame) -> list[tuple[str, str, str]]:
        """Each class's name, colour and count."""
        counted = zip(self.key, frame.counts, strict=True)
        return [(*own, f"{n:,}") for own, n in counted] + [(*own, "") for own in self.more_key]


def on_screen(node: Node, version: Version, staging: Callable[[Reel], Stage]) -> Markup:
    film = _film(version, staging)
    names, fork = _arm_names(node, film), node.fork if node.fork in film.steps else None

    def pane(name: str, frame: Frame, step: int) -> dict[str, object]:
        tally = film.tally(frame)
        about = f"{name}, step {step}. " + "; ".join(
            f"{n}: {count}" for n, _, count in tally if count
        )
        return {"svg": picture(WIDTH, film.height, about, Markup(frame.marks)), "tally": tally}

    frames = [
        {
            "step": step,
            "when": moment(version, step),
            "is_fork": step == fork,
            "panes": [pane(name, frame, step) for name, frame in zip(names, each, strict=True)],
        }
        for step, *each in zip(film.steps, *film.arms, strict=True)
    ]
    return rendered(
        "film.html",
        frames=frames,
        arms=names,
        opening=_opening(film.arms[0]),
        ground=picture(WIDTH, film.height, "", Markup(film.ground)),
        group=group_of(version, "world"),
        notes=film.notes
        + _of_the_player(version, film)
        + ["An orange line marks the fork."] * (fork is not None),
    )


def on_paper(node: Node, version: Version, staging: Callable[[Reel], Stage]) -> Still:
    film = _film(version, staging)
    names = _arm_names(node, film)
    # Arms are alike before the fork, so they are shown from the frame before it.
    start = max(0, sum(step < (node.fork or 0) for step in film.steps) - 1) * (len(names) > 1)
    end = max(_settled(frames) for frames in film.arms)
    count = STILLS - ("<text" in film.ground)  # Fewer are larger, so an axis can be read.
    places = np.unique(np.linspace(start, max(start, end), count).round()).astype(int).tolist()
    scale = 1 if len(places) == 1 else round(2 / count, 3)
    width, height = WIDTH * scale + _GAP, film.height * scale + 20 + _GAP
    drawn = []
    for row, (name, frames) in enumerate(zip(names, film.arms, strict=True)):
        for number, place in enumerate(places):
            x, y = width * number, height * row
            said = f"{name}, step {film.steps[place]:,}" if len(names) > 1 else ""
            said = clipped(said or moment(version, film.steps[place]), width - _GAP, 11)
            inside = Markup(film.ground), Markup(frames[place].marks)
            drawn.append(label(x, y + 12, said, fill=SOFT))
            drawn.append(tag("g", *inside, transform=f"translate({x:g} {y + 20:g}) scale({scale})"))
    whole = width * len(places) - _GAP
    key, foot = legend(film.key + film.more_key, height * len(names) - 6, whole)
    ends = "; ".join(f"{n}: {count}" for n, _, count in film.tally(film.arms[-1][-1]) if count)
    about = f"The agents at {len(places)} steps. At the end, {ends}."
    still = "Later steps look the same." * (places[-1] < len(film.steps) - 1)
    caption = " ".join(filter(None, [*film.notes, still]))
    return Still(figures=[Picture(svg=picture(whole, foot, about, *drawn, key), caption=caption)])


def _film(version: Version, staging: Callable[[Reel], Stage]) -> Film:
    people.check_unrestricted(version)
    return kept(version, "world", Film, partial(_shot, version, staging))


def _shot(version: Version, staging: Callable[[Reel], Stage]) -> Film:
    count, parent, fork = version.spec.run.steps, version.branched_from, version.panel.fork
    has_control = parent and parent.panel.stored_steps(0) >= count
    every = -(-count // MOST_FRAMES)
    steps = sorted({*range(0, count, every), count - 1, fork})
    reel = Reel([parent, version] if parent and has_control else [version], steps)
    stage = staging(reel)

    def frame(arm: Version, step: int) -> Frame:
        shot = reel.shot(arm, step)
        classes = np.where(shot.shown, stage.classes(shot), np.int8(-1))
        counts = [int(np.count_nonzero(classes == own)) for own in range(len(stage.key))]
        return Frame(marks=stage.draw(shot, classes), counts=counts)

    arms = [[frame(reel.arms[0], step) for step in steps]]
    if has_control:
        shared = sum(step < fork for step in steps)
        arms.append(arms[0][:shared] + [frame(version, step) for step in steps[shared:]])
    replicates = version.spec.run.replicates
    notes = [f"The first of {replicates:,} replicates." * (replicates > 1), *stage.notes]
    if has_control:
        notes.append("Which agents differ between the arms is an artefact of the draws.")
    return Film(
        steps=steps,
        arms=arms,
        height=stage.height,
        key=stage.key,
        more_key=stage.more_key,
        ground=stage.ground,
        notes=notes + people.withdrawal_notes(version),
    )


def _opening(frames: list[Frame]) -> int:
    """The last, unless nearly all end alike, as after an epidemic. Then it is the most mixed."""
    counts = np.array([frame.counts for frame in frames])
    shares = counts / counts.sum(1, keepdims=True).clip(1)
    if shares[-1].max() < 0.9:
        return len(frames) - 1
    return len(frames) - 1 - int((shares[::-1] ** 2).sum(1).argmin())


def _settled(frames: list[Frame]) -> int:
    """The frame after which nothing that is drawn changes."""
    return max((n + 1 for n, own in enumerate(frames) if own.marks != frames[-1].marks), default=0)


def _arm_names(node: Node, film: Film) -> list[str]:
    return [f"{node.parent}", f"{node.version} (branch)"] if len(film.arms) > 1 else [node.version]


def _of_the_player(version: Version, film: Film) -> list[str]:
    count = version.spec.run.steps
    some = f"{len(film.steps)} of the {count:,} steps are shown."
    return ["Counts are of all agents.", some * (len(film.steps) < count)]
