"""Faults of a question that show in its own words. Each reason begins with its kind, then a colon."""

import re
from collections.abc import Iterable

from motionatlas_dagster.bench.checklist import Mcq
from motionatlas_dagster.bench.roles import infer_roles

_FILLER = frozenset(
    {"a", "an", "the", "it", "its", "he", "his", "she", "her", "they", "their", "is", "are", "of", "to"}
)
_YES_OR_NO = re.compile(r"(?:yes|no|true|false)\b(?:[,.!]|$)", re.IGNORECASE)
_ALL_OF_THEM = re.compile(r"\b(?:all|both|none|neither) of (?:the above|these|them)\W*$", re.IGNORECASE)
LEAST_VALUES = 3
"""With two, a caption that picks a side at random would be right half the time."""


def flaw_of(mcq: Mcq) -> str | None:
    values = [option.text for option in mcq.options if option.role == "value"]
    key = mcq.options[mcq.answer_index].text
    others = [text for text in values if text != key]
    if len({words(text) for text in values}) < len(values):
        return "malformed: two options say the same"
    if any(_YES_OR_NO.match(text) for text in values):
        return "malformed: it asks for a yes or a no"
    if len(values) < LEAST_VALUES and mcq.key_origin == "model":
        return f"malformed: {len(values)} value options, and a question needs {LEAST_VALUES}"
    for text in values:
        if infer_roles([text]) != ["value"] or _ALL_OF_THEM.search(text):
            return f'malformed: the option "{text}" is no value'
    asked = set(words(mcq.question))
    if _echoes(key, others, asked) and not any(_echoes(text, set(values) - {text}, asked) for text in others):
        return "answerable with no caption: the question holds the key's own words"
    if len(words(key)) >= 2 * max(len(words(text)) for text in others) + 3:
        return "answerable with no caption: the key is far longer than every other option"
    return None


def same_fact(first: Mcq, second: Mcq) -> bool:
    """In the same words. A repeat in other words takes a model to find."""
    if first.event_id != second.event_id and (first.event_count or 0) > 1:
        return False
    one, other = (mcq.options[mcq.answer_index] for mcq in (first, second))
    same_statement = bool(one.statement) and words(one.statement) == words(other.statement)
    return same_statement or words(first.question) == words(second.question)


def words(text: str) -> tuple[str, ...]:
    """Those that carry meaning, in order, without a plural's or a verb's final s."""
    return tuple(word.removesuffix("s") for word in re.findall(r"\w+", text.casefold()) if word not in _FILLER)


def _echoes(option: str, others: Iterable[str], asked: set[str]) -> bool:
    own = set(words(option)).difference(*map(words, others))
    return bool(own) and own <= asked
