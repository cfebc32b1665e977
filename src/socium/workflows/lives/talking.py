"""Putting questions to one agent of a stored step. The run is only read."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow.compute as pc
from pydantic import Field, field_validator

from socium.behaviors.llm import LlmSpec
from socium.behaviors.prompts import Writer
from socium.behaviors.remarks import remark
from socium.engine.items import Text
from socium.errors import SociumError, suggest
from socium.home.disk import write_atomic
from socium.home.folder import Home
from socium.home.sealed import read_sealed, sealed
from socium.llm.models import DEFAULT_ALIAS, pin
from socium.population.fields import ID
from socium.population.privacy import check_open
from socium.schema import Record, Section, digest
from socium.study_state import errands
from socium.study_state.exposure import personal_text
from socium.study_state.tree import Tree
from socium.study_state.versions import Version
from socium.workflows.lives.recalling import context_after, remembering
from socium.workflows.tracing import check_stored

QUESTIONS, WORDS = 20, 100
LABEL = (
    "This is a model's account, written afterwards from what the agent had seen and done. It is "
    "not the cause of what the agent did. To test a cause, branch the study."
)


class Talk(Section):
    agent: int
    question: str = Field(max_length=2000)
    step: int | None = None
    replicate: int = 0
    model: str | None = None
    persona: list[str] | None = None
    afresh: bool = False

    @field_validator("question")
    @classmethod
    def _not_blank(cls, question: str) -> str:
        if not question.strip():
            raise ValueError("give a question.")
        return question.strip()


class Account(Record):
    question: str
    account: str
    prompt: str


class _Conversation(Record):
    accounts: list[Account] = []


class Talked(Account):
    ref: str
    agent_id: int
    step: int
    replicate: int
    model: str
    label: str
    earlier: int
    """How many questions of this conversation came before."""
    notes: list[str]


def talk(home: Home, ref: str, given: Talk) -> Talked:
    node, version = Tree(home).open(ref)
    check_open(version.min_cell, "one agent's account")
    version.check_whole()
    agent, replicate = given.agent, given.replicate
    step = given.step if given.step is not None else _last_step(version, replicate)
    check_stored(node.ref, version, agent, step, replicate)
    spec, own, speaker = _cast(version, given)
    pools = [pool.name for pool in version.draw.pools]
    personal = personal_text(version, spec)
    errand = errands.Errand(home, f"{node.ref}/talk", speaker.model, pools, personal, version.key)
    whose = [version.key, agent, step, replicate, speaker.model.model, spec.persona]
    path = errands.file_of(errand.folder, _person(version, agent), digest(whose)[:16])
    earlier = [] if given.afresh else _accounts(path)
    context = context_after(version, spec, own, agent, step, replicate)
    said = [own.wording.phrase("said", question=a.question, answer=a.account) for a in earlier]
    draw = f"{version.spec.run.seed} {replicate} {step} talk {len(earlier)} agent {agent}"
    item = Text("account", given.question, WORDS)
    request = remark(speaker, replace(context, history=said), item, draw, spec.temperature)
    about = [f"Talks with agents of {node.ref}: about {QUESTIONS} questions. No result changes."]
    errand.clear(about, [request], times=QUESTIONS, connections=QUESTIONS, shown=request.prompt)
    with errand.asking() as ask:
        reply = ask([request])[request.key]
        if reply.status == "ok":
            new = Account(question=given.question, account=reply.value, prompt=request.prompt)
            write_atomic(path, sealed(_Conversation(accounts=[*earlier, new])))
    if reply.status != "ok":
        raise SociumError(
            f"{speaker.model.model} gave no account ({reply.status}). {reply.problem} Ask again, "
            "in other words or of another model."
        )
    return Talked(
        **dict(new),
        ref=node.ref,
        agent_id=agent,
        step=step,
        replicate=replicate,
        model=speaker.model.model,
        label=LABEL,
        earlier=len(earlier),
        notes=_notes(version, spec, agent, step, replicate) if not earlier else [],
    )


def _last_step(version: Version, replicate: int) -> int:
    is_known = 0 <= replicate < version.spec.run.replicates
    return max(version.panel.stored_steps(replicate) - 1, 0) if is_known else 0


def _cast(version: Version, given: Talk) -> tuple[LlmSpec, Writer, Writer]:
    """The agent's settings, who wrote its prompts in the run, and who speaks for it now."""
    spec = version.llm or LlmSpec(model=given.model or DEFAULT_ALIAS, persona=version.told_fields)
    if version.llm:
        own = Writer(version.wording, version.manifest.models[spec.model])
    else:
        own = Writer(spec.wording(version.scenario), pin(version.home, spec.model))
    for name in (name for name in given.persona or () if name not in version.roster.fields):
        raise SociumError(f"Agents have no field {name!r}. {suggest(name, version.roster.fields)}")
    if given.persona and version.llm:
        raise SociumError("Its agents keep the persona that they had in the run. Leave that out.")
    spec = spec.model_copy(update={"persona": given.persona or spec.persona})
    speaker = replace(own, model=pin(version.home, given.model)) if given.model else own
    return remembering(spec), own, speaker


def _person(version: Version, agent: int) -> str:
    place = int(version.roster.places(np.array([agent]))[0])
    return str(version.roster.column(ID)[place].as_py() or f"agent {agent}")


def _accounts(path: Path) -> list[Account]:
    return read_sealed(_Conversation, path, "Start afresh.").accounts if path.exists() else []


def _notes(version: Version, spec: LlmSpec, agent: int, step: int, replicate: int) -> list[str]:
    row = version.panel.rows(replicate, step).filter(pc.field("agent_id") == agent)
    source, notes = row["source"][0].as_py(), list[str]()
    if source and "llm" not in source and source != "missing":
        notes.append(f"No model decided for this agent at step {step}. Its source is: {source}.")
    if not source:
        notes.append(f"This agent decided nothing at step {step}, and recalls no choice from it.")
    if not (version.llm or spec.persona) and version.roster.fields:
        notes.append("It is told nothing of who it is. Name fields as its persona.")
    return notes
