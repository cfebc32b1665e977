"""Putting a questionnaire's file into a spec, as that survey's own questions."""

from collections.abc import Iterator
from typing import Any

from socium.behaviors.kinds import singles
from socium.behaviors.llm import LlmSpec
from socium.errors import listed
from socium.home.folder import Home
from socium.population.pools import Pools
from socium.questionnaires.drafts import Draft
from socium.questionnaires.reading import read_questionnaire
from socium.scenarios.survey.bands import are_bands
from socium.scenarios.survey.questions import Question
from socium.schema import parse
from socium.study_state.spec import StudySpec, read_spec
from socium.tables.columns import fold


def read_with_questions(home: Home, data: Any) -> tuple[StudySpec, list[str]]:
    """A spec, and notes on any survey's `file`. The version then has no need of that file."""
    section = data.get("scenario") if isinstance(data, dict) else None
    if not (isinstance(section, dict) and section.get("kind") == "survey" and section.get("file")):
        return read_spec(data), []
    draft = read_questionnaire(path := home.locate(str(section["file"])))
    for question in draft.questions:
        if question.get("kind", "choice") == "choice" and are_bands(question.get("options", ())):
            question.pop("ordered", None)
            question["kind"] = "amount"
        parse(Question, question, f"{path.name}, {question['id']}")
    own = {key: getattr(draft, key) for key in ("questions", "factors", "shuffle", "left_out")}
    kept = {key: value for key, value in section.items() if key not in ("file", "left_out")}
    data = data | {"scenario": kept | {key: value for key, value in own.items() if value}}
    notes = [
        f"Read {len(draft.questions):,} questions from {path.name}"
        + ", in place of those that the spec had" * bool(section.get("questions"))
        + ".",
        *draft.notes,
        *(f"Not carried over: {line}" for line in draft.left_out),
        *_link(home, read_spec(data), draft),
    ]
    return read_spec(data), notes


def _link(home: Home, spec: StudySpec, draft: Draft) -> Iterator[str]:
    """Gives each question the pool's field of its own name as `actual`."""
    pools = [Pools(home).open(name) for name in spec.population.pools]
    levels = {name: own.levels for pool in pools for name, own in pool.fields.items()}
    told = {
        n for own in singles(spec.behavior_spec()) if isinstance(own, LlmSpec) for n in own.persona
    }
    linked, coded = list[str](), list[str]()
    for question in draft.questions:
        column = draft.columns.get(question["id"])
        if question.get("actual") or question.get("kind") in (
            "several",
            "ranking",
            "number",
            "text",
        ):
            continue
        fields = [f"{column}_{row}" for row in parse(Question, question).rows] or [str(column)]
        if all(name in levels and name not in told for name in fields):
            options = {
                fold(own) for own in (*question.get("options", ()), *question.get("dont_know", ()))
            }
            given = [{*map(fold, levels[name])} for name in fields]
            fits = all(own and (own <= options or options <= own) for own in given)
            (linked if fits else coded).append(question["id"])
            question |= {"actual": column} if fits else {}
    if linked:
        yield f"The pool has real answers to {len(linked):,} of them, on which the model is scored."
    if coded:
        yield (
            f"The pool's answers to {listed(coded, 6)} are not worded as the options are, so they "
            "are not used. Import the responses again, with the questionnaire as their codebook."
        )
