"""SocioVerse's two layouts: lettered questions by key, and a list of coded ones."""

import re
from string import ascii_uppercase
from typing import Any

from socium.questionnaires.drafts import Draft, choices, unpiped


def is_one(data: Any) -> bool:
    entries = list(data.values()) if isinstance(data, dict) else data
    if not (isinstance(entries, list) and all(isinstance(own, dict) for own in entries)):
        return False
    return any(
        {"content", "choices"} <= own.keys() or {"question", "options"} <= own.keys()
        for own in entries
    )


def read(data: Any) -> Draft:
    draft, counted = Draft(), False
    keyed = list(data.items() if isinstance(data, dict) else enumerate(data, start=1))
    if all(isinstance(entry.get("id"), int) for _, entry in keyed):  # Editors may sort the keys.
        keyed.sort(key=lambda pair: pair[1]["id"])
    for key, entry in keyed:
        tag, text = (
            str(entry.get("code", key)),
            str(entry.get("content") or entry.get("question") or "").strip(),
        )
        options = [str(own).strip() for own in entry.get("choices") or entry.get("options") or ()]
        if not text or len(options) < 2 or entry.get("type", "choice") != "choice":
            draft.left_out.append(f"{tag}, which is no choice with a text and two or more options.")
            continue
        name, options = draft.name(tag), _unlettered(options)
        # Nothing says which are scales, and a scale must not be rotated.
        draft.questions.append(
            {"id": name, "text": unpiped(text), "ordered": True, **choices(options)}
        )
        draft.columns[name], counted = tag, counted or "answer" in entry
        labels = dict(zip(map(str, entry.get("options_code", ())), options, strict=False))
        merged = {
            code: labels.get(str(own)) for code, own in entry.get("merge_mapping", {}).items()
        }
        values = labels | {code: label for code, label in merged.items() if label}
        draft.codebook[tag] = {"question": text, "values": values}
    draft.left_out += ["The counts of real answers. Import the respondents as a pool."] * counted
    return draft


def _unlettered(options: list[str]) -> list[str]:
    """Prompts letter the options themselves, in several orders."""
    found = [
        re.fullmatch(rf"{letter}[.\uff0e、)]\s*(.+)", own)
        for letter, own in zip(ascii_uppercase, options, strict=False)
    ]
    bare = [own[1] for own in found if own]
    return bare if len(bare) == len(options) else options
