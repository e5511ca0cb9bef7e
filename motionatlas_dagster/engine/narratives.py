"""Merge the event captions into one narrative, and check that the merging brought no refuted claim back."""

import re
from collections.abc import Iterator
from typing import get_args

from motionatlas_dagster.context import Context
from motionatlas_dagster.engine.claims import contradicted, strike
from motionatlas_dagster.engine.conflicts import editor_of
from motionatlas_dagster.engine.editor import Brief, Draft
from motionatlas_dagster.engine.geometry import measured
from motionatlas_dagster.engine.tables import (
    EVENT_CAPTIONS,
    EVENT_SENTENCES,
    EVENTS,
    GLOBAL_CAPTIONS,
    MEASUREMENTS,
    NARRATIVE_SENTENCES,
    NARRATIVES,
    STRUCK_SENTENCES,
    VERDICTS,
    NarrativeRow,
    NarrativeSentenceRow,
    StruckRow,
    Support,
)
from motionatlas_dagster.engine.wording import restates
from motionatlas_dagster.motion.prose import describe
from motionatlas_dagster.store.stage import Item, Rejection, Stage

TALK_OF_THE_OUTLINE = re.compile(r"\bgreen (?:outline|contour|border)|\boutlined\b", re.IGNORECASE)


def narratives(context: Context) -> Stage:
    """One narrative for each entity, in time order, with what each sentence rests on."""
    editor = editor_of(context)

    def write(item: Item) -> Iterator[NarrativeRow | NarrativeSentenceRow | StruckRow | Rejection]:
        subject, facts = item.rows(EVENT_CAPTIONS)[0].subject, item.rows(EVENT_SENTENCES)
        overview = " ".join(row.text for row in item.rows(GLOBAL_CAPTIONS))
        brief = Brief(subject, item.rows(EVENTS), facts, overview, describe(measured(item, None), subject))
        text, count, new_paragraph = "", 0, False
        for draft in editor.synthesise(brief) if facts or overview else ():
            sentence, reason = screened(draft, item, subject)
            new_paragraph |= draft.starts_paragraph
            if reason:
                yield StruckRow(item.id, draft.text, reason)
            if sentence:
                yield _sentence_row(item.id, count, sentence, draft)
                text, count, new_paragraph = text + ("\n\n" if new_paragraph else " ") + sentence, count + 1, False
        yield NarrativeRow(item.id, subject, text.strip())
        if not count:
            yield Rejection(item.id, "nothing to say: no claim about it survived the checks")

    return Stage(
        "narratives",
        [NARRATIVES, NARRATIVE_SENTENCES, STRUCK_SENTENCES],
        write,
        {"code": 1, **editor.fingerprint("synthesis")},
        needs=[EVENT_CAPTIONS, EVENT_SENTENCES, EVENTS, GLOBAL_CAPTIONS, MEASUREMENTS, VERDICTS],
        threads=context.model("editor").concurrency,
    )


def screened(draft: Draft, item: Item, subject: str) -> tuple[str, str]:
    """The sentence as it may stand, perhaps cut or empty, and why it was changed.

    It is held against the events whose facts it cites, or against all where it cites none.
    """
    if any(draft.text == fact.text for fact in draft.facts):
        return draft.text, ""
    if TALK_OF_THE_OUTLINE.search(draft.text):
        return "", "it describes the outline"
    events = {fact.event_index for fact in draft.facts} or {event.event_index for event in item.rows(EVENTS)}
    standing = [fact.text for fact in item.rows(EVENT_SENTENCES) if fact.event_index in events]
    for verdict in item.rows(VERDICTS):
        if verdict.event_index in events and verdict.referee != "measurement":
            for loser in verdict.losers:
                rival = verdict.winner or next(other for other in verdict.losers if other != loser)
                # What lost in one event may be true of another.
                if restates(draft.text, loser, rival) and not any(restates(fact, loser, rival) for fact in standing):
                    return "", f"it repeats a claim that did not win its verdict: {loser}"
    denied = [contradicted(draft.text, measured(item, index), subject) for index in sorted(events)]
    if wrong := [claim for claim in denied[0] if all(claim in others for others in denied)]:
        return strike(draft.text, wrong, subject), f"the measurements contradict: {', '.join(c.phrase for c in wrong)}"
    return draft.text, ""


def _sentence_row(entity_id: str, index: int, text: str, draft: Draft) -> NarrativeSentenceRow:
    """A sentence is as well supported as the weakest fact that it is written from."""
    support: Support = max((fact.support for fact in draft.facts), key=get_args(Support).index, default="none")
    events = {fact.event_index for fact in draft.facts}
    if len(events) != 1:
        return NarrativeSentenceRow(entity_id, index, None, text, support, ())
    positions = tuple(sorted({fact.position for fact in draft.facts if fact.position is not None}))
    return NarrativeSentenceRow(entity_id, index, events.pop(), text, support, positions)
