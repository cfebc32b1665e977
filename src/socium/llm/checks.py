"""Checks that a person asks for: what a model can do, and whether it works."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any, Literal

from socium.errors import SociumError
from socium.home import allowances
from socium.home.allowances import Allowance, Cap, Usage
from socium.home.config import Abilities, ModelEntry, read_config, save_model
from socium.home.folder import Home
from socium.llm import models
from socium.llm.backends.base import Backend, Fault, Pay
from socium.llm.backends.embedded import loading
from socium.llm.backends.embedded.backend import Embedded
from socium.llm.backends.http import persistently
from socium.llm.backends.openai import OpenAi
from socium.llm.backends.probing import QUESTION
from socium.llm.models import ModelPin
from socium.llm.requests import Generate, Rate, Reply, Request, Score
from socium.llm.shapes import Letter
from socium.llm.tariff import Tariff
from socium.llm.tries import LOW_COVERAGE, judge
from socium.schema import Record, parse

MOST_CALLS = 12
_REPLIES = {
    "schema": "Written replies are held to a JSON schema.",
    "json": "It enforces JSON but no schema, so replies are checked here and bad ones retried.",
    "text": "It enforces no format, so replies are checked here and bad ones retried.",
    "values": "It can write a letter, a number or text, but no JSON.",
}


class Registered(ModelPin):
    checked: bool
    notes: list[str]


class Verdict(Record):
    alias: str
    address: str
    state: Literal["works", "fails", "skipped"]
    detail: str


def register(
    home: Home, alias: str, key: str | None, overrides: dict[str, Any], **settings: Any
) -> Registered:
    """Save an alias with what its model is found to do. `overrides` are abilities given by hand."""
    given = parse(Abilities, overrides).model_dump(exclude_unset=True)
    before = models.aliases(home).get(alias)
    models.add_model(home, alias, key, **settings)
    entry, notes = models.entry_of(home, alias), []
    try:
        with _connected(home, alias, entry) as (backends, pay):
            found = [backend.probe(pay) for backend in backends]
        abilities = min(found, key=lambda can: can.context or 0)
    except SociumError as error:
        same = before and (before.backend, before.model) == (entry.backend, entry.model)
        if before and not same and not isinstance(error, Fault):
            save_model(home, alias, before)
            raise SociumError(f"{error} {alias} still means {before.model}.") from None
        found, abilities = [], models.abilities_of(before if before and same else entry)
        notes.append(f"It could not be checked: {error} Then add it again. Until then, assumed:")
    abilities = abilities.model_copy(update=given)
    save_model(home, alias, entry.model_copy(update={"abilities": abilities}))
    notes += abilities_in_words(abilities)
    if before and before.prices and not entry.prices:
        notes.append("It had prices, and now has none. Give them each time that you add it.")
    return Registered(**dict(models.pin(home, alias)), checked=bool(found), notes=notes)


def abilities_in_words(can: Abilities) -> list[str]:
    lines = [
        "It gives logprobs, so choices are read from its own probabilities by default."
        if can.logprobs
        else "It gives no logprobs, so it is asked to state percentages by default.",
        _REPLIES[can.replies],
        f"Prompts are kept within {can.context:,} tokens; --context changes that."
        if can.context
        else "Its context is unknown, so prompts are not trimmed; --context gives it.",
    ]
    if can.thinking:
        lines.append(
            f"It reasons before it replies, and may spend {can.thinking:,} tokens on that each "
            "time; --thinking changes that."
        )
    if not can.temperature:
        lines.append("It takes no temperature, and samples at its own.")
    return lines


def examine(home: Home, only: str | None = None) -> list[Verdict]:
    """One small real request to each replica of each alias. Only a named model is downloaded."""
    verdicts, own = [], read_config(home).models or models.BUILT_IN
    for alias, entry in ({only: models.entry_of(home, only)} if only else own).items():
        try:
            if entry.backend == "embedded" and not only and not _is_here(alias, entry):
                detail = (
                    f"It is not installed here yet. `socium doctor {alias}` fetches and checks it."
                )
                verdicts.append(
                    Verdict(alias=alias, address="here", state="skipped", detail=detail)
                )
                continue
            with _connected(home, alias, entry) as (backends, pay):
                verdicts += [_examine(alias, entry, backend, pay) for backend in backends]
        except SociumError as error:
            address = ", ".join(models.addresses(entry)) or "here"
            verdicts.append(Verdict(alias=alias, address=address, state="fails", detail=str(error)))
    return verdicts


def _is_here(alias: str, entry: ModelEntry) -> bool:
    try:
        return loading.is_here(entry.model)
    except SociumError:  # A built-in alias is no fault of someone who never installed torch.
        if entry is models.BUILT_IN.get(alias):
            return False
        raise


def _examine(alias: str, entry: ModelEntry, backend: Backend, pay: Pay) -> Verdict:
    can, shape = backend.abilities, Letter(("Yes", "No"))
    request: Request = Generate(QUESTION, shape, "doctor", 1, shape.tokens() + can.thinking)
    if isinstance(backend, Embedded) and backend.only_embeds:
        request = Rate("It is freezing.", ("It is cold.", "It is hot."))
    elif can.logprobs:
        request = Score(QUESTION, 2)
    state: Literal["works", "fails"] = "fails"
    try:
        name = backend.describe()
        if isinstance(backend, OpenAi):
            backend.card()
        backend.prepare([request])
        started = time.monotonic()
        judge(request, reply := pay(request, backend))
    except SociumError as error:
        detail = str(error)
    else:
        if reply.status == "ok":
            state, detail = "works", f"{name} answered in {time.monotonic() - started:.1f} s."
            detail += f" It runs on {loading.device()}." if entry.backend == "embedded" else ""
            if reply.coverage is not None and reply.coverage < LOW_COVERAGE:
                detail += (
                    f" It put only {reply.coverage:.0%} of its probability on the option letters, "
                    f"and would begin with {reply.text!r}. behavior.ask=sample may suit it better."
                )
        else:
            more = " If it reasons first, add it with a larger --thinking."
            detail = f"Its reply was {reply.status}: {reply.text[:200]!r}. {reply.problem}".strip()
            other = " Add it again, to find a format that it keeps to, or try another model."
            detail += more if reply.status == "truncated" else other
    return Verdict(alias=alias, address=backend.address, state=state, detail=detail)


@contextmanager
def _connected(home: Home, alias: str, entry: ModelEntry) -> Iterator[tuple[list[Backend], Pay]]:
    """The person's command is the grant: a few calls, in an account of the alias's own."""
    # Checks are answered at once, so they are never batched and never half price.
    entry, account = entry.model_copy(update={"batches": False}), f"checks of {alias}"
    with ExitStack() as stack:
        backends = [stack.enter_context(closing(b)) for b in models.connect(alias, entry)]
        calls, tariff = MOST_CALLS * len(backends), Tariff(entry, models.abilities_of(entry))
        most = tariff.dearest(calls, calls * 2000, calls * (4096 + backends[0].abilities.thinking))
        with home.transaction() as db:
            allowances.grant(db, account, Cap.of(most))
        allowance = stack.enter_context(closing(Allowance(home, account)))

        def pay(request: Request, backend: Backend) -> Reply:
            def attempt() -> Reply:
                allowance.debit(0, bound := tariff.bound([request]))
                used = Usage()
                try:
                    [reply] = backend.send([request], [0])
                    used = tariff.bill([request], [reply])
                    return reply
                except Fault as fault:
                    used = tariff.wasted([request], fault)
                    raise
                finally:
                    allowance.correct(0, used - bound)

            return persistently(attempt)

        yield backends, pay
