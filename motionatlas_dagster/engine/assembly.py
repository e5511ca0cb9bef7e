"""A narrative put together from its facts in time order, with no model."""

import re

from motionatlas_dagster.engine.claims import motion_claims, strike
from motionatlas_dagster.engine.editor import Brief, Draft
from motionatlas_dagster.engine.sentences import split_sentences
from motionatlas_dagster.engine.subject import again, opening
from motionatlas_dagster.engine.wording import repeats
from motionatlas_dagster.motion.prose import tells_an_interruption

SAYS_NOTHING = "is moving around in motion"
AT_REST = re.compile(r"\bis (?:standing|sitting|lying|resting|parked|stationary|static|still|placed|positioned|not)\b")
"""A small model sees each picture alone, and so takes much that travels for something at rest."""
ON_A_SLOPE = re.compile(
    r"\b(?:mov|roll|go|driv|slid|drift|float|fl[yi]|bounc|walk|runn?|rid)(?:es|s|ing) (up|down)(?:hill\b| (?:an?|the) "
    r"(?!(?:\w+ ){0,2}(?:road|street|path|lane|field|sidewalk|track|hall\w*)\b))"
)
"""The reader of claims leaves "down a hill" alone, as it must "down a road". From a small model it is a guess."""


def assemble(brief: Brief) -> list[Draft]:
    """Each event's measured path and what was seen of it; then the camera, if it never changes, and the setting."""
    cameras = [fact for fact in brief.facts if fact.position is None and fact.text.startswith("The camera ")]
    steady = len({fact.text for fact in cameras}) == 1 and len(cameras) == len(brief.events)
    drafts: list[Draft] = []
    seen: list[str] = []
    before: list[str] = []
    for event in brief.events:
        facts = [fact for fact in brief.facts if fact.event_index == event.event_index]
        measured = [fact.text for fact in facts if fact.position is None]
        # A long acceleration, for one, is cut into events that measure the same.
        goes_on = measured == before and not any(tells_an_interruption(text, brief.subject) for text in measured)
        before = measured
        own = [fact for fact in facts if fact.position is None and fact not in cameras]
        said = [] if goes_on else [Draft(fact.text, (fact,)) for fact in own]
        path = [claim for fact in own for claim in motion_claims(fact.text, brief.subject)]
        travels = any(claim.value != "none" for claim in path)
        for fact in (fact for fact in facts if fact.position is not None):
            # These models are blind to direction, so where there are measurements, they alone speak of it.
            claims = motion_claims(fact.text, brief.subject) if brief.evidence else []
            text = strike(fact.text, claims, brief.subject) if claims else fact.text
            idle = travels and (repeats(text, f"{brief.subject} {SAYS_NOTHING}") or AT_REST.search(text))
            slope = ON_A_SLOPE.search(text) if brief.evidence else None
            guess = slope and not any((claim.attribute, claim.value) == ("vertical", slope[1]) for claim in path)
            if text and not (idle or guess) and not any(repeats(text, earlier) for earlier in seen):
                seen.append(text)
                said.append(Draft(text, (fact,)))
        said += [Draft(fact.text, (fact,)) for fact in facts if fact in cameras and not (steady or goes_on)]
        drafts += _joined(said, brief.subject, first=not drafts)
    drafts += [Draft(cameras[0].text, tuple(cameras))] if steady else []
    return drafts + [Draft(sentence, ()) for sentence in split_sentences(brief.overview)]


def _joined(drafts: list[Draft], subject: str, first: bool) -> list[Draft]:
    """One event's sentences: the subject is named in full once, and a later event opens with "Then"."""
    joined = []
    for place, draft in enumerate(drafts):
        text = draft.text
        if not (first and place == 0):
            text = re.sub(rf"^{re.escape(opening(subject))}\b", lambda _: opening(again(subject)), text)
        if place == 0 and not first:
            text = f"Then {text[0].lower()}{text[1:]}"
        joined.append(Draft(text, draft.facts))
    return joined
