"""A questionnaire's logic and scoring in plain sentences."""

from collections.abc import Iterator

from socium.engine.items import parts
from socium.errors import listed
from socium.expressions.syntax import read
from socium.expressions.wording import Words, figure
from socium.scenarios.survey.questions import Question
from socium.scenarios.survey.spec import END, SurveyParams

_MOST, _LONG = 26, 40


def in_words(params: SurveyParams) -> list[str]:
    return [" ".join(line.split()) for line in _lines(params)]


def _lines(params: SurveyParams) -> Iterator[str]:
    for name, levels in params.factors.items():
        yield f"Each agent gets one {name} at random: {listed(map(repr, levels), _MOST)}."
    is_named = any(
        own.show_if or own.jumps or own.after or "{" in own.text for own in params.questions
    )
    is_named = is_named or bool(params.scales or params.shuffle)
    earlier = ""
    for question in params.questions:
        asked = parts(*(own.item for own in question.asked()))
        for part in asked[:1] if question.rows else asked:
            options = part.in_words()
            said = "the same options" if options == earlier and len(options) > _LONG else options
            name, text, earlier = part.name, part.question, options
            if question.rows:
                name, text = question.id, f"{question.intro or ''} {question.text}".strip()
            rows = ", for each row" * bool(question.rows)
            yield f"Agents decide{f' {name}' * is_named}{rows}: {text} ({said})"
        yield from (f"Row {question.id}_{row}: {text}" for row, text in question.rows.items())
        yield from _notes(question)
    for name, scale in params.scales.items():
        turned = f", with {listed(scale.reversed, _MOST)} reversed" * bool(scale.reversed)
        yield f"The scale {name} is each agent's mean of {listed(scale.items, _MOST)}{turned}."
    for run in params.shuffled():
        units = (" then ".join(unit) for unit in run)
        yield f"Each agent gets these in its own order: {'; '.join(units)}."
    if params.recall:
        which = "earlier answers" if params.recall == "all" else f"last {params.recall} answers"
        yield f"With each question, an agent is reminded of its {which} at that step."
    elif len(params.asked()) > 1:
        but = ", but for those named above" * any(own.after for own in params.questions)
        yield f"Within a step, no earlier answer is recalled{but}, so answers need not cohere."
    yield from (f"Not carried over: {line}" for line in params.left_out)


def _notes(question: Question) -> Iterator[str]:
    said = Words()
    if question.values or question.kind == "amount":
        values = listed(map(figure, question.scores), _MOST).replace(", ", " / ")
        yield f"For its mean, the options of {question.id} count as {values}."
    for name, levels in question.attributes.items():
        each = "profile" if question.kind == "conjoint" else "task"
        some = listed(map(repr, levels), _MOST)
        yield f"In {question.id}, each {each} has one {name} at random: {some}."
    if question.show_if:
        yield f"{question.id} is asked only if {said.condition(read(question.show_if))}."
    if question.after:
        yield f"With {question.id}, an agent is reminded of its answer to {listed(question.after)}."
    for jump in question.jumps:
        then = "nothing more is asked" if jump.to == END else f"the next question is {jump.to}"
        yield f"After {question.id}, if {said.condition(read(jump.when))}, {then}."


def cautions(params: SurveyParams) -> Iterator[str]:
    if params.shuffle and not params.recall:
        yield "Each question is asked on its own, so shuffle changes nothing. Set scenario.recall."
    if params.recall:
        yield (
            "Agents who recall different answers share no prompt, so calls can grow to one set for "
            "each agent and question. Naming a few questions in `after` costs less."
        )
