"""Find entities by what happens to them, in words that the registry of facts knows."""

import difflib
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import permutations

from motionatlas_dagster.errors import InputError
from motionatlas_dagster.facts import ATTRIBUTES, AXES, Attribute
from motionatlas_dagster.facts.parts import SIDED
from motionatlas_dagster.warehouse.database import connect
from motionatlas_dagster.workspace import Workspace

MOST_TERMS = 8
SLACK_SECONDS = 0.25
"""An event's border lies about this near to the stop or turn at which it was cut."""
_SYNONYMS = {
    "moves": ("goes", "going", "went", "go", "travels", "heads"),
    "jumps": ("leaps", "hops", "bounces"),
    "stops": ("halts", "pauses"),
    "sets off": ("starts moving",),
    "turns back": ("turns around", "turns round", "reverses direction"),
    "stays in place": ("stands still", "stationary"),
    "comes closer": ("moves closer", "gets closer", "approaches the camera"),
    "enters": ("appears",),
    "leaves": ("exits", "disappears"),
    "hidden": ("occluded",),
    "follows": ("chases",),
    "raises": ("lifts",),
    "quickly": ("fast",),
    "left": ("leftward",),
    "right": ("rightward",),
    "up": ("upward", "rises"),
    "down": ("downward",),
    "speeds up": ("accelerates",),
    "slows down": ("decelerates",),
}
_UNSAID = {"a", "an", "the", "to", "it", "its", "is", "his", "her", "their", "at", "first", "finally"}
_UNSAID |= {"someone", "somebody", "something", "another"}
_LIMBS = {"arm": "arm", "hand": "arm", "elbow": "arm", "leg": "leg", "foot": "leg", "knee": "leg", "torso": "torso"}
_PART = re.compile(rf"\b(?:with (?:(?!both)\w+ )??)?(?:(left|right) )?({'|'.join(_LIMBS)})s?\b")


@dataclass(frozen=True)
class Term:
    attribute: str
    value: str
    part: str = ""
    """The end of a body part's name. Empty: any, or none."""
    throughout: bool = False
    """It must be the whole track's fact: one that stops between two events "never stops" in either."""
    step: int = 0
    """It comes after every term of an earlier step."""
    phrase: int = 0
    """The terms of one phrase hold at the same time."""

    def __str__(self) -> str:
        return f"{self.attribute}={self.value}" + f" ({self.part})" * bool(self.part)


@dataclass(frozen=True)
class Found:
    source: str
    entity_id: str
    video: str
    start_time: float
    end_time: float
    others: list[str]
    """The other parties, where the facts are of two."""


def find(
    workspace: Workspace, text: str, sources: Sequence[str], limit: int | None
) -> tuple[list[Term], list[Found], int]:
    """What the words were taken for, the tightest matches in each entity, and how many there are in all."""
    with connect(workspace) as connection:
        query = "SELECT DISTINCT lower(label) FROM entities WHERE label <> '' AND list_contains(?, source)"
        label, text = _subject(text, [label for (label,) in connection.execute(query, [list(sources)]).fetchall()])
        terms = parse(text)
        values = [value for term in terms for value in (term.attribute, term.value, term.part)]
        rows = connection.execute(_query(terms), [*values, list(sources), label, limit]).fetchall()
    return terms, [Found(*row[:-1]) for row in rows], rows[0][-1] if rows else 0


def _subject(text: str, labels: Sequence[str]) -> tuple[str | None, str]:
    """The label that the text starts with, as in "a dog jumps", and the rest. "Camera pans left" is of no camera."""
    for label in sorted(set(labels) - {"camera"}, key=len, reverse=True):
        if said := re.fullmatch(rf"\s*(?:(?:an?|the) +)?{re.escape(label)}s? +(?:(?:that|who) +)?(.+)", text.lower()):
            return label, said[1]
    return None, text


def _query(terms: Sequence[Term]) -> str:
    names = [f"f{number}" for number in range(len(terms))]
    joins = " ".join(f"JOIN timed_facts AS {name} USING (source, entity_id)" for name in names)
    tests = [f"{n}.attribute = ? AND {n}.value = ? AND ends_with(coalesce({n}.part, ''), ?)" for n in names]
    for name in (name for name, term in zip(names, terms, strict=True) if term.throughout):
        tests.append(
            f"NOT EXISTS (FROM events AS e WHERE (e.source, e.entity_id) = ({name}.source, {name}.entity_id) "
            f"AND (e.start_time < {name}.start_time OR e.end_time > {name}.end_time))"
        )
    for (a, first), (b, second) in permutations(zip(names, terms, strict=True), 2):
        # A whole track's fact starts before everything, so the earlier term must also be over first.
        starts_later = f"{b}.start_time > {a}.start_time AND {b}.end_time >= {a}.end_time - {SLACK_SECONDS}"
        goes_on = (
            f"{b}.start_time >= {a}.start_time - {SLACK_SECONDS} AND {b}.end_time > {a}.end_time + {SLACK_SECONDS}"
        )
        tests += [f"({starts_later} OR {goes_on})"] * (first.step < second.step)
        # A moment may have no length.
        overlaps = f"({a}.start_time < {b}.end_time OR {a}.start_time = {b}.start_time)"
        tests += [overlaps] * (first.phrase == second.phrase)
    phrases = [[n for n, term in zip(names, terms, strict=True) if term.phrase == each.phrase] for each in terms]
    starts = ", ".join(f"greatest({', '.join(f'{n}.start_time' for n in own)})" for own in phrases)
    ends = ", ".join(f"least({', '.join(f'{n}.end_time' for n in own)})" for own in phrases)
    others = ", ".join(f"{n}.other_id" for n in names)
    return f"""
        WITH hits AS MATERIALIZED (
            SELECT DISTINCT source, entity_id, video, least({starts}) AS start_time, greatest({ends}) AS end_time,
                list_sort(list_distinct([{others}])) AS others
            FROM entities {joins}
            WHERE {" AND ".join(tests)} AND list_contains(?, source) AND coalesce(lower(coalesce(label, '')) = ?, true)
        )
        SELECT *, count(*) OVER () FROM hits AS wide
        WHERE NOT EXISTS (
            FROM hits WHERE (source, entity_id, others) = (wide.source, wide.entity_id, wide.others)
                AND start_time >= wide.start_time AND end_time <= wide.end_time
                AND end_time - start_time < wide.end_time - wide.start_time
        )
        ORDER BY source, video, entity_id, start_time, others LIMIT ?
    """


def parse(text: str) -> list[Term]:
    """Phrases with "then" between them come in that order; with "and" or a comma, in any."""
    steps, terms = re.split(r"\bthen\b", text.casefold()), list[Term]()
    for step, words in enumerate(steps):
        for phrase in (phrase for phrase in re.split(r"[,;]|\band\b", words) if phrase.strip(" .")):
            own = [term for said in re.split(r"(?<!\ba )\bwhile\b", phrase) for term in _terms(said.strip())]
            terms += [
                replace(term, step=step, phrase=len(terms), throughout=term.throughout and not steps[1:])
                for term in own
            ]
    if not 0 < len(terms) <= MOST_TERMS:
        raise InputError(f'name 1 to {MOST_TERMS} things that happen, such as "stops, then turns back"')
    return terms


def vocabulary() -> dict[str, list[str]]:
    """One way to say each value, by attribute."""
    said: dict[str, dict[str, str]] = defaultdict(dict)
    for words, attribute, value in _meanings().values():
        said[attribute].setdefault(value, words)
    return {attribute: list(values.values()) for attribute, values in said.items()}


def _terms(phrase: str) -> list[Term]:
    if exact := re.fullmatch(r"(\w+) ?= ?(\w+)", phrase):
        if exact[1] in ATTRIBUTES and ATTRIBUTES[exact[1]].allows(exact[2]):
            return [Term(exact[1], exact[2])]
    elif part := _PART.search(phrase.replace("_", " ")):
        rest = _key(_PART.sub("", phrase.replace("_", " ")))
        if (meant := _meanings().get(rest)) and meant[1] == "moment":
            return [Term(*meant[1:], "_".join(filter(None, (part[1], _LIMBS[part[2]]))))]
    if terms := _known(_key(phrase)):
        return terms
    # "Walks left" and "moves left quickly" are each two facts at once.
    words = _key(phrase).split()
    for at in range(1, len(words)):
        first, second = _known(" ".join(words[:at])), _known(" ".join(words[at:]))
        if first and second and _slot(first[0]) != "camera" and _slot(second[0]) in ("travel", "pace"):
            return first + second
    close = [_meanings()[key][0] for key in difflib.get_close_matches(_key(phrase), _meanings(), 3)]
    hint = f"Did you mean: {'; '.join(close)}? " if close else ""
    raise InputError(f"{phrase!r} is nothing that is measured. {hint}`motionatlas find` alone lists what is")


def _known(key: str) -> list[Term]:
    if key not in _meanings():
        return []
    _, name, value = _meanings()[key]
    if name in AXES and value == "none":  # What falls straight down has no horizontal travel either.
        return [Term(axis, "none") for axis in AXES]
    attribute = ATTRIBUTES[name]
    sums_up = attribute.slot == "middle" and (attribute.counts or value == attribute.uneventful)
    sums_up |= name in ("start_place", "end_place") or (name in SIDED and value != "both")
    return [Term(name, value, throughout=sums_up and name != "repeats")]


def _slot(term: Term) -> str:
    return ATTRIBUTES[term.attribute].slot


@cache
def _meanings() -> dict[str, tuple[str, str, str]]:
    """Words, attribute and value. What has a time of its own comes first: "stops" is the moment, not the count."""
    meanings: dict[str, tuple[str, str, str]] = {}
    for attribute in sorted(ATTRIBUTES.values(), key=lambda each: each.name not in ("moment", "relation")):
        for value, words in _ways_to_say(attribute):
            meanings.setdefault(_key(words), (words, attribute.name, value))
    return meanings


def _ways_to_say(attribute: Attribute) -> Iterator[tuple[str, str]]:
    question, lead = attribute.question, "camera " if attribute.aspect == "camera" else ""
    if attribute.name in ("moment", "relation"):
        yield from ((value, value.replace("_", " ")) for value in attribute.phrases)
    if question:
        yield from ((value, lead + words) for value, words in {**question.answers, **question.rare}.items())
    for value, words in attribute.phrases.items():
        if value != "n" and (words := re.sub(r"\{\w+\}", "", words).strip(", ")):
            yield value, lead + words


def _key(words: str) -> str:
    """The same for "jump", "jumping", "jumped" and "leaps"."""
    key = _stems(words)
    for usual, others in _SYNONYMS.items():
        key = re.sub(rf"\b(?:{'|'.join(map(_stems, others))})\b", _stems(usual), key)
    return key


@cache
def _stems(words: str) -> str:
    """A passive keeps its ending, so that "is followed" stays apart from "follows"."""
    said = re.findall(r"[a-z0-9]+", words)
    passive = "is" in said
    return " ".join(word if passive and word.endswith("ed") else _stem(word) for word in said if word not in _UNSAID)


def _stem(word: str) -> str:
    for ending in (r"(?<!s)s", "ing", "ed", "e"):
        word = re.sub(rf"^(.*[aeiou].*){ending}$", r"\1", word)
    return re.sub(r"([^s])\1$", r"\1", word)
