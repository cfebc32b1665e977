"""What a core user decides in a step, and in which order a model is asked."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from socium.behaviors.perception import Lines, Worded
from socium.behaviors.turns import Turn
from socium.behaviors.wording import Wording
from socium.engine.draws import Draws
from socium.engine.items import Actions, Choice, Item, Text
from socium.scenarios.media.feeds import Page, Timeline
from socium.scenarios.media.posts import KINDS, MESSAGE, NOBODY, NOTHING, POST, REPLY
from socium.scenarios.media.spec import MediaParams

ACTION = Choice(
    "action",
    "What do you do now?",
    (
        "Nothing",
        "Write a post",
        "Reply to a post",
        "Repost a post",
        "Like a post",
        "Follow a post's author",
        "Message a post's author",
    ),
)
BY_RULE = "By the rule"
STANCES = ("Strongly against", "Against", "Neutral", "In favour", "Strongly in favour")
BELIEFS = ("Surely false", "Probably false", "Unsure", "Probably true", "Surely true")
STANCE = Choice("stance", "Where do you stand on it now?", (*STANCES, BY_RULE), ordered=True)
FEED = Text("feed", "Which posts were shown? The platform fills this in.", 20)
NO_CLAIM = "None of these"
WRITING = (POST, REPLY, MESSAGE)


def items_of(params: MediaParams) -> dict[str, Choice | Text]:
    targets = tuple(f"Post {n + 1}" for n in range(max(2, params.feed_size)))
    found: list[Choice | Text] = [FEED, ACTION, Choice("target", "Which post?", targets)]
    found += [Text("text", "What do you write?", params.words), STANCE]
    if params.contents:
        found.append(Choice("content", "What kind of text is that?", tuple(params.contents)))
    if params.claims:
        claims = (NO_CLAIM, *(own.id for own in params.claims))
        found.append(Choice("passes_on", "Which of these does it pass on as true?", claims))
    found += [
        Choice(f"{own.id}_verdict", f"Is this true? {own.text}", (*BELIEFS, BY_RULE), ordered=True)
        for own in params.claims
    ]
    return {own.name: own for own in found}


def ruled(params: MediaParams, shown: Timeline, draws: Draws) -> Actions:
    """It passes a claim on only as the crowd would, and acts on the post nearest its own view."""
    items, users = items_of(params), draws.ids.tolist()
    actions = {name: item.missing(len(users)) for name, item in items.items()}
    habits, luck = (
        np.array([getattr(params.habits, kind) for kind in KINDS]),
        draws.uniform("habit"),
    )
    for place, user in enumerate(users):
        page, claim = shown.pages[user], shown.urges.get(user, NOBODY)
        plain = [n for n, own in enumerate(page.feed) if own.claim == NOBODY]
        weights = habits[: None if plain else POST + 1].cumsum()
        kind = int(np.searchsorted(weights, luck[place] * weights[-1], "right") % len(weights))
        actions["action"][place] = kind = POST if claim != NOBODY else kind
        if kind > POST:
            nearest = min(plain, key=lambda n: abs(page.feed[n].stance - page.attitude))
            actions["target"][place] = plain[0] if kind == REPLY else nearest
        if params.claims and kind in WRITING:
            actions["passes_on"][place] = claim + 1
    for name, item in items.items():
        if isinstance(item, Choice) and item.options[-1] == BY_RULE:
            actions[name][:] = len(item.options) - 1
    return actions


def waves(
    params: MediaParams, pages: Sequence[Page], actions: Actions, wording: Wording, of_all: bool
) -> Iterator[list[Turn]]:
    """Each is offered only what its feed allows, and is reminded of what it has just decided."""
    items, say = items_of(params), wording.say
    kinds, targets, texts = actions["action"], actions["target"], actions["text"]

    def turns(put: Callable[[int, Page], Item | None], recalls: bool = True) -> list[Turn]:
        alike = dict[Item, list[int]]()
        for place, page in enumerate(pages):
            if item := put(place, page):
                alike.setdefault(item, []).append(place)
        return [
            Turn(
                item,
                np.array(own),
                Worded([*map(decided, own)], np.arange(len(own))) if recalls else None,
                is_kept=True,
            )
            for item, own in alike.items()
        ]

    def is_aimed(place: int) -> bool:
        return bool(kinds[place] == POST or targets[place] >= 0 or len(pages[place].feed) == 1)

    def decided(place: int) -> Lines:
        if kinds[place] <= NOTHING:
            return ()
        if not is_aimed(place):  # To name a post before it is picked would steer the pick.
            answer = say(ACTION.options[kinds[place]])
            return (wording.phrase("answered", question=say(ACTION.question), answer=answer),)
        lines = [say(f"chose_{KINDS[kinds[place]]}", number=max(targets[place], 0) + 1)]
        return (*lines, *[say("wrote", text=texts[place])] * bool(texts[place]))

    def among(name: str, count: int, question: str | None = None) -> Choice:
        item = items[name]
        assert isinstance(item, Choice)
        return replace(item, options=item.options[:count], question=question or item.question)

    def aim(place: int, page: Page) -> Choice | None:
        if len(page.feed) < 2 or not (of_all or kinds[place] > POST):
            return None
        own = among("target", len(page.feed))
        shown = tuple(say("post_number", number=n + 1) for n in range(len(own.options)))
        return replace(own, options=shown, drawn_as=own.options)

    def writes(place: int) -> bool:
        return of_all or (kinds[place] in WRITING and is_aimed(place))

    def met(page: Page) -> list[int]:
        return list(range(len(params.claims))) if of_all else sorted({*page.known, *page.noticed})

    def passing(place: int, page: Page) -> Choice | None:
        if not (met(page) and (of_all or texts[place])):
            return None
        offered = params.claims[: met(page)[-1] + 1]  # A later one may not be planted yet.
        own = among("passes_on", 1 + len(offered))
        shown = (say(NO_CLAIM), *(say(claim.text) for claim in offered))
        return replace(own, options=shown, drawn_as=own.options)

    def verdict(number: int) -> Callable[[int, Page], Choice | None]:
        claim = params.claims[number]
        item = among(f"{claim.id}_verdict", len(BELIEFS), say("is_true", claim=say(claim.text)))
        return lambda place, page: item if number in met(page) else None

    topic = say(params.topic)
    writing = replace(items["text"], question=say("write", topic=topic))
    stance = among("stance", len(STANCES), say("stand", topic=topic))
    yield turns(lambda _, page: among("action", len(KINDS) if page.feed else POST + 1), False)
    yield turns(aim)
    yield turns(lambda place, _: writing if writes(place) else None)
    yield [
        *turns(lambda place, page: stance),
        *turns(lambda place, _: items.get("content") if of_all or texts[place] else None),
        *turns(passing),
        *(turn for number in range(len(params.claims)) for turn in turns(verdict(number))),
    ]
