"""Roles of the options in files that store none."""

import re
from collections.abc import Sequence

from motionatlas_dagster.bench.checklist import Role

_OTHER_VALUE = re.compile(
    r"value (?:differs|is different)|differ\w* from (?:all|any|every|the listed)|\bnone of the (?:above|listed|options)"
)
_SILENT = re.compile(
    r"(?:\bnot|n['\u2019]t|\bnever) (?:\w+ly )?(?:mention|describe)|\bno (?:mention|description) of|unmentioned"
)
_MENTIONED_BUT = re.compile(
    r"(?<!not )\b(?:mentions|mentioned|is described|(?:description|caption) describes)\b"
    r".*\b(?:but|without|yet|though)\b"
)
_VAGUE = re.compile(
    r"unclear|indistinct|obscured|not visible|unspecified|not (?:specif|state|clear)\w*|cannot be (?:determined|told)"
)
_OF_THE_TEXT = re.compile(r"\b(?:description|caption|mention\w*|value|specif\w+|unspecified|determined)\b")
_HAPPENS = re.compile(r"\b(?:becom|get|turn|grow|remain|stay)(?:e|es|s|ing)?\b|obscured (?:by|behind)")
_FILLER = frozenset(["it", "this", "is", "was", "the", "or", "and", "motion", "movement", "action", "detail"])


def released_role(text: str) -> Role:
    """The released evaluator's rule. It takes "becomes obscured by the player" for a diagnostic option."""
    text = " ".join(text.lower().split())
    rules: list[tuple[Role, tuple[str, ...]]] = [
        ("not_mentioned", ("not mention",)),
        ("no_value", ("unclear", "not visible", "obscured", "indistinct")),
        ("other_value", ("value differs", "differs from all listed options")),
    ]
    return next((role for role, phrases in rules if any(phrase in text for phrase in phrases)), "value")


def infer_roles(options: Sequence[str]) -> list[Role]:
    """A diagnostic option speaks of the description, not of the scene. Each diagnostic role goes to one option."""
    guesses = [_guess(" ".join(text.lower().split())) for text in options]
    surest = {role: index for _, index, role in sorted((sure, i, role) for i, (role, sure) in enumerate(guesses))}
    return [role if surest[role] == index else "value" for index, (role, _) in enumerate(guesses)]


def _guess(text: str) -> tuple[Role, int]:
    """A role and how sure it is."""
    if _OTHER_VALUE.search(text):
        return "other_value", 1
    if _MENTIONED_BUT.search(text):
        return "no_value", 3
    if _SILENT.search(text):
        return "not_mentioned", 1
    if not (phrases := _VAGUE.findall(text)):
        return "value", 0
    if _OF_THE_TEXT.search(text):
        return "no_value", 2
    bare = set(re.findall(r"[a-z]+", _VAGUE.sub("", text))) <= _FILLER
    doubtful = len(phrases) > 1 or "unclear" in phrases or "indistinct" in phrases
    return ("no_value", 1) if bare or (doubtful and not _HAPPENS.search(text)) else ("value", 0)
