"""A core user's page in words."""

from collections.abc import Iterator

from socium.behaviors.perception import Cuttable
from socium.engine.scenario import Say
from socium.scenarios.media.feeds import LEANING, Page
from socium.scenarios.media.posts import KINDS, NOBODY, Post
from socium.scenarios.media.spec import MediaParams

SENTENCES = {
    "you": "You are on social media, where people discuss $topic. You have $followers followers. "
    "So far you have been $stance.",
    "stance_0": "strongly against",
    "stance_1": "against",
    "stance_2": "neutral",
    "stance_3": "in favour",
    "stance_4": "strongly in favour",
    "around": "Of the other accounts you follow, $favour% are in favour and $against% against.",
    "rumour": "Some accounts that you follow are saying: $claim",
    "empty": "Your feed is empty.",
    "feed": "Your feed:",
    "entry": "Post $number. $what",
    "post": "User $author wrote: $text",
    "reply": "User $author replied to user $to: $text",
    "repost": "User $author reposted user $to: $text",
    "message": "User $author has written to you in private: $text",
    "wordless": "(something $stance)",
    "likes": "($likes likes)",
    "label": "[The platform adds: $label]",
    "post_number": "Post $number",
    "chose_post": "You have chosen to write a post.",
    "chose_reply": "You have chosen to reply to post $number.",
    "chose_repost": "You have reposted post $number.",
    "chose_like": "You have liked post $number.",
    "chose_follow": "You have followed the author of post $number.",
    "chose_message": "You have chosen to write in private to the author of post $number.",
    "wrote": "You wrote: $text",
    "write": "What do you write about $topic?",
    "stand": "Where do you stand now on $topic?",
    "is_true": "Is this true? $claim",
    "rule": "Act at random by your habits, on the post nearest your own view. Move your attitude "
    "as the crowd does, on the first post in your feed.",
}
CHARACTERS_A_WORD = 8
OPENING = 40
"""The characters that are left of a post that was cut for its feed to fit a prompt."""


def page_lines(params: MediaParams, page: Page, say: Say) -> Iterator[str]:
    stance = _stance(page.attitude, say)
    yield say("you", topic=say(params.topic), followers=f"{page.followers:,}", stance=stance)
    if page.around:
        favour, against = (round(100 * share) for share in page.around)
        yield say("around", favour=favour, against=against)
    yield from (say("rumour", claim=say(params.claims[own].text)) for own in page.rumours)
    most = params.words * CHARACTERS_A_WORD
    yield from (_post(params, own, say, most) for own in page.inbox)
    yield say("feed" if page.feed else "empty")
    for number, own in enumerate(page.feed, 1):
        # Whoever is shown a claim counts as having met it, so its post must not lose its end.
        lengths = (most, OPENING if own.claim == NOBODY else most)
        forms = (say("entry", number=number, what=_post(params, own, say, n)) for n in lengths)
        yield Cuttable.of(*forms)


def _post(params: MediaParams, post: Post, say: Say, most: int) -> str:
    """On one line, so that its text cannot pass for another post, and cut to bound the prompt."""
    text = post.text if post.text in SENTENCES else say(post.text)  # It may be the word "rule".
    text = " ".join(text.split())
    is_claim = any(post.text == own.text for own in params.claims)
    text = text if len(text) <= most or is_claim else text[:most] + "…"
    text = text or say("wordless", stance=_stance(post.stance, say))
    parts = [say(KINDS[post.kind], author=post.author, to=post.to, text=text)]
    parts += [say("label", label=say(post.label))] * bool(post.label)
    return " ".join(parts + [say("likes", likes=f"{post.likes:,}")] * bool(post.likes))


def _stance(attitude: float, say: Say) -> str:
    strength = (abs(attitude) > LEANING) + (abs(attitude) > 0.75)
    return say(f"stance_{2 + (strength if attitude > 0 else -strength)}")
