"""One agent's life, step by step, and for a branch in both arms."""

from markupsafe import Markup

from socium.errors import SociumError
from socium.web.pages.tabs import Subject, tab
from socium.web.pages.versions import VERSION
from socium.web.rendering import render
from socium.web.routing import Page, Routes, Visit
from socium.workflows.dashboard import agents

routes = Routes()


@routes.view(VERSION + "/agents")
def life(visit: Visit) -> Page:
    def fill(subject: Subject) -> Markup:
        node, version = subject.node, subject.version
        place = {name: visit.number(name) for name in ("agent", "replicate")}
        place["step"] = visit.number("step", min(node.fork or 0, version.spec.run.steps - 1))
        choice = render("following.html", **place, node=node, version=version)
        shown = subject.guarded(lambda: _life(subject, visit.waits, **place))
        return choice * (not version.min_cell) + shown

    return tab(visit, "agents", fill)


def _life(subject: Subject, waits: bool, agent: int, replicate: int, step: int) -> Markup:
    node, total, size = subject.node, subject.version.spec.run.steps, agents.STEPS_SHOWN
    arms, first = agents.arms(subject.home, node, replicate), step - step % size
    arms[-1].check_stored(step)
    steps = range(first, min(first + size, total))
    parted = range(max(first, node.fork or 0), steps.stop)
    rows = [arm.rows(agent, steps if arm is arms[-1] else parted) for arm in arms]
    if not any(rows) and agent >= (founders := subject.version.whole_draw.size):
        raise SociumError(
            f"There is no agent {agent} in these steps. Those at the start are numbered 0 to "
            f"{founders - 1}."
        )
    apart = arms if step >= (node.fork or 0) else arms[-1:]
    return render(
        "life.html",
        agent=agent,
        replicate=replicate,
        step=step,
        node=node,
        arms=[arm.node for arm in arms],
        persona=arms[-1].persona(agent),
        steps=steps,
        size=size,
        total=total,
        rows=rows,
        columns=[*{name: None for own in rows for row in own.values() for name in row}],
        moments=[(arm.node, arm.moment(agent, step, waits)) for arm in apart],
    )
