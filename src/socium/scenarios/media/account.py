"""A platform in words for a checkpoint, with what a reader should not overlook."""

from collections.abc import Sequence

from socium.engine.interventions import Intervention
from socium.errors import listed
from socium.scenarios.media.spec import MediaParams

_READS = {
    "bounded_confidence": ("rate", "confidence"),
    "hegselmann_krause": ("confidence",),
    "relative_agreement": ("rate", "confidence", "conviction"),
    "social_judgement": ("rate", "confidence", "rejection"),
    "lorenz": ("rate", "confidence", "sharpness", "assimilation"),
}
_DECLARED = ("correct", "prebunk", "persuade", "label")


def in_words(params: MediaParams, core: int, size: int) -> list[str]:
    def values(*names: str) -> str:
        return ", ".join(f"{name} {getattr(params, name):g}" for name in names)

    network = ", ".join(f"{key} {own}" for key, own in params.network.model_dump().items())
    ranker = " and ".join(f"{name} ({weight:g})" for name, weight in params.ranker if weight)
    start = ", ".join(f"{key} {own}" for key, own in params.start if own) or "an even spread"
    feels = "and the core feels the crowd" if params.is_two_way else "which does not feel the crowd"
    lines = [
        f"The topic is {params.topic!r}. Attitudes run from \N{MINUS SIGN}1 to 1, and start from: "
        f"{start}.",
        f"{core:,} core users, chosen by {params.core.by}, decide whether to post, reply, repost, "
        f"like, follow or message, and where they stand. Network: {network}.",
        f"A feed has up to {params.feed_size} posts of the last {params.window} steps, ranked as "
        f"{ranker}. Up to {params.recommended} are from accounts that are not followed.",
        f"A crowd of {size - core:,} moves by {params.opinions.replace('_', ' ')} "
        f"({values(*_READS[params.opinions])}). It hears the core, {feels}.",
    ]
    lines += [f"{own.seeds} accounts start the claim {own.id}: {own.text}" for own in params.claims]
    rule = f"By rule, claims spread with {values('notice', 'trust', 'sharing')}."
    return lines + [rule] * bool(params.claims)


def cautions(params: MediaParams, schedule: Sequence[Intervention], has_model: bool) -> list[str]:
    found = []
    if has_model and any(change.texts and not change.do for change in schedule):
        found.append(
            "The crowd reads no text, so a message reaches it only through the core. To declare a "
            "direct effect, add an operation such as correct."
        )
    if declared := [name for name in _DECLARED if any(own.do == name for own in schedule)]:
        found.append(
            f"What {listed(declared)} does to an agent who follows a rule is its assumed strength. "
            "The run shows how that spreads, and not whether the message works."
        )
    reranked = any("ranker" in change.set for change in schedule)
    if params.opinions == "hegselmann_krause" and (reranked or params.ranker.interest):
        found.append("This crowd hears all whom it follows, so the ranker acts on the core alone.")
    read = {*_READS[params.opinions]}
    if params.opinions == "relative_agreement":  # It only sets the uncertainties at the start.
        read -= {"confidence"}
    idle = {name for own in _READS.values() for name in own} - read
    if idle := idle & {name for change in schedule for name in change.set}:
        found.append(
            f"Setting {listed(sorted(idle))} in a run does not change how attitudes move by "
            f"{params.opinions.replace('_', ' ')}."
        )
    return found
