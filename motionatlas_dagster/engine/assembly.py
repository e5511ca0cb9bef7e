"""A narrative put together from its facts in time order, with no model."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from motionatlas_dagster.engine.editor import Brief, Told
from motionatlas_dagster.engine.tables import EventSentenceRow
from motionatlas_dagster.facts import ATTRIBUTES, Values
from motionatlas_dagster.language import prose
from motionatlas_dagster.language.claims import motion_claims, strike
from motionatlas_dagster.language.grammar import Referent
from motionatlas_dagster.language.passages import track_clauses
from motionatlas_dagster.language.prose import Words
from motionatlas_dagster.language.relations import merged
from motionatlas_dagster.language.sentences import split_sentences
from motionatlas_dagster.language.subject import again, opening
from motionatlas_dagster.language.wording import repeats

SAYS_NOTHING = "is moving around in motion"
AT_REST = re.compile(r"\bis (?:standing|sitting|lying|resting|parked|stationary|static|still|placed|positioned|not)\b")
"""A small model sees each picture alone, and so takes much that travels for something at rest."""
ON_A_SLOPE = re.compile(
    r"\b(?:mov|roll|go|driv|slid|drift|float|fl[yi]|bounc|walk|runn?|rid)(?:es|s|ing) (up|down)(?:hill\b| (?:an?|the) "
    r"(?!(?:\w+ ){0,2}(?:road|street|path|lane|field|sidewalk|track|hall\w*)\b))"
)
"""The reader of claims leaves "down a hill" alone, as it must "down a road". From a small model it is a guess."""


def assemble(brief: Brief) -> list[Told]:
    """What is new in each event, measured and seen, and the camera where it changes; then the setting."""
    if brief.is_group:
        return _of_a_group(brief)
    writer, every = _Writer(brief), tuple(range(len(brief.spans)))
    steady = _steady_camera(brief)
    clauses = merged(track_clauses(brief.spans, brief.whole, brief.subject), brief.relations)
    if " starts " in brief.subject:  # Its name says where.
        clauses = [words for words in clauses if words.facts[0][0] != "start_place"]
    groups, done = prose.grouped(clauses), 0
    for number, group in enumerate(groups, start=1):
        writer.tell(group, "Finally" if number == len(groups) > 2 else "")
        until = groups[number][0].events[0] if number < len(groups) else len(every)
        writer.tell_events(every[done:until], with_camera=steady is None)
        done = until
    # Events may be too short to show a way that the whole track plainly does.
    stated = {name for words in clauses for name, _ in words.facts}
    overall = {name: way for name, way in prose.ways(brief.whole.values).items() if name not in stated}
    rest = prose.clauses(prose.Span(overall) if clauses else brief.whole, brief.subject)
    for group in prose.grouped([replace(words, events=every) for words in rest]):
        writer.tell(group, "Overall" * bool(clauses))
    writer.tell_events(every[done:], with_camera=steady is None)
    writer.tell_camera(every, [steady or {}])
    return writer.told + [Told(sentence, (), assembled=True) for sentence in split_sentences(brief.overview)]


def _of_a_group(brief: Brief) -> list[Told]:
    """Its events' sentences each name their own subject, and stand as they are. The camera is told if it is steady."""
    told: list[Told] = []
    last = None
    for fact in (fact for fact in brief.facts if not fact.facts or not _of_the_camera(fact.measured)):
        event, text = brief.events[fact.event_index], fact.text
        if last and event != last and text.startswith("The "):
            text = f"{'Later' if event.start_time > last.end_time else 'Then'} t{text[1:]}"
        told.append(Told(text, (fact,), assembled=True))
        last = event
    camera = tuple(fact for fact in brief.facts if _of_the_camera(fact.measured))
    steady = len(camera) == len(brief.events) and len({fact.text for fact in camera}) == 1
    return told + ([Told(camera[0].text, camera, assembled=True)] if steady else [])


def is_about_the_entity(told: Told) -> bool:
    """Not of the camera alone, nor of the setting. A model's own sentence that cites nothing may be about anything."""
    if not told.facts:
        return not told.assembled
    return any(not fact.facts or fact.measured != _of_the_camera(fact.measured) for fact in told.facts)


def _of_the_camera(values: Values) -> dict[str, str]:
    return {name: value for name, value in values.items() if ATTRIBUTES[name].slot == "camera"}


def _steady_camera(brief: Brief) -> Values | None:
    """What the camera does throughout; None where that changes, or is known only of some events."""
    whole, events = _of_the_camera(brief.whole.values), {span.values.get("camera") for span in brief.spans}
    if "camera" not in whole and len(events) == 1 and None not in events:
        return _of_the_camera(brief.spans[0].values) | whole
    # That it is still for a part of the time, and unknown for the rest, would be read as of all the time.
    return whole if events <= {None, whole.get("camera", "still")} else None


class _Writer:
    """Names the subject once, and joins each later step to the one before."""

    def __init__(self, brief: Brief) -> None:
        self._brief, self._seen, self._last, self._camera = brief, list[str](), "", ""
        self.told: list[Told] = []

    def tell(self, clauses: Sequence[Words], lead: str = "") -> None:
        link = lead or ("After that" if "then " in self._last.lower() else "Then")
        said = self._who(), clauses, link * bool(self._last)
        parts = tuple(
            replace(self._cited(replace(words, text=text)), start_time=words.time)
            for words, text in zip(clauses, prose.pieces(*said), strict=True)
        )
        self.told.append(replace(self._cited(prose.sentence(*said)), clauses=parts))
        self._last = self.told[-1].text

    def tell_events(self, events: Sequence[int], with_camera: bool) -> None:
        """What a model saw in them, and each change of the camera."""
        changes, later = dict[int, Values](), bool(self._camera)
        for event in events:
            values = self._brief.spans[event].values
            self.tell_seen(event, values)
            if with_camera and values.get("camera", self._camera) != self._camera:
                changes[event], self._camera = values, values["camera"]
        self.tell_camera(tuple(changes), list(changes.values()), later)

    def tell_camera(self, events: tuple[int, ...], phases: Sequence[Values], later: bool = False) -> None:
        for words in prose.camera(phases, Referent.named(self._brief.subject), later):
            self.told.append(self._cited(replace(words, events=events)))

    def tell_seen(self, event: int, values: Values) -> None:
        for fact, text in _seen(self._brief, event, values):
            # "It is jumping" adds nothing to a measured jump.
            said = text.removeprefix(opening(self._brief.subject))
            if not any(repeats(said, earlier) for earlier in (self._last, *self._seen)):
                self._seen.append(text)
                name, who = f"{opening(self._brief.subject)} ", self._who()
                if text.startswith(f"{name}is "):
                    text = f"{opening(who.words)} {who.agreeing(text.removeprefix(name))}"
                self.told.append(Told(text, (fact,), assembled=True))

    def _who(self) -> Referent:
        """After a sentence on the camera, "it" would be the camera."""
        subject = self._brief.subject
        if not any(map(is_about_the_entity, self.told)):
            return Referent.named(subject)
        return (
            Referent.pronoun(subject)
            if is_about_the_entity(self.told[-1])
            else replace(Referent.named(subject), words=subject if self._brief.has_company else again(subject))
        )

    def _cited(self, words: Words) -> Told:
        entity = self._brief.events[0].entity_id
        cited = tuple(EventSentenceRow.of_measured(entity, at, words.text, words.facts) for at in words.events)
        return Told(words.text, cited, assembled=True)


def _seen(brief: Brief, event: int, values: Values) -> Iterator[tuple[EventSentenceRow, str]]:
    travels = prose.ways(values) or prose.ways(brief.whole.values)
    for fact in (fact for fact in brief.facts if fact.event_index == event and fact.position is not None):
        # These models are blind to direction, so where there are measurements, they alone speak of it.
        claims = motion_claims(fact.text, brief.subject) if brief.evidence else []
        text = strike(fact.text, claims, brief.subject) if claims else fact.text
        said = text.removeprefix(opening(brief.subject))
        idle = travels and (repeats(said, f"{brief.subject} {SAYS_NOTHING}") or AT_REST.search(text))
        slope = ON_A_SLOPE.search(text) if brief.evidence else None
        if text and not idle and not (slope and values.get("vertical") != slope[1]):
            yield fact, text
