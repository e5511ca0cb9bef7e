"""What each sentence of a narrative, and each of its clauses, rests on."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import get_args

from motionatlas_dagster.engine.editor import Told
from motionatlas_dagster.engine.tables import EventSentenceRow, NarrativeClauseRow, NarrativeSentenceRow, Support
from motionatlas_dagster.language.claims import motion_claims
from motionatlas_dagster.language.wording import content_words

JOINING_WORDS = content_words("then next finally meanwhile afterwards after that first last throughout but all time")


def support_rows(
    entity_id: str, index: int, sentence: Told, subject: str
) -> Iterator[NarrativeSentenceRow | NarrativeClauseRow]:
    """A clause is as well supported as the weakest fact that it cites, and a sentence as its weakest clause."""
    clauses = _worded(sentence.clauses or [sentence], subject)
    cited = [_cited(clause, subject) for clause in clauses]
    supports = [_weakest(fact.support for fact in facts) for facts in cited]
    events = tuple(sorted({fact.event_index for facts in cited for fact in facts}))
    event = events[0] if len(events) == 1 else None
    positions = {fact.position for facts in cited for fact in facts if fact.position is not None and event is not None}
    yield NarrativeSentenceRow(
        entity_id, index, event, sentence.text, _weakest(supports), tuple(sorted(positions)), events
    )
    for number, (clause, support, facts) in enumerate(zip(clauses, supports, cited, strict=True)):
        own = tuple(sorted({fact.event_index for fact in facts}))
        yield NarrativeClauseRow(entity_id, index, number, clause.text, support, own, clause.start_time)


def draws_on(words: str, fact: EventSentenceRow, subject: str) -> bool:
    """A citation is only the model's word. It counts where the two share a word beside the subject's, or a claim."""
    shared = (content_words(words) & content_words(fact.text)) - content_words(subject)
    claims = {(claim.attribute, claim.value) for claim in motion_claims(words, subject)}
    return bool(words == fact.text or shared or claims & fact.measured.items())


def _worded(clauses: Iterable[Told], subject: str) -> list[Told]:
    """One that claims nothing ("Then,", "The dog") is joined to its neighbour."""
    joined: list[Told] = []
    for clause in clauses:
        if joined and any(_is_idle(each, subject) for each in (joined[-1], clause)):
            joined[-1] = replace(
                joined[-1], text=f"{joined[-1].text} {clause.text}", facts=joined[-1].facts + clause.facts
            )
        else:
            joined.append(clause)
    return joined


def _is_idle(clause: Told, subject: str) -> bool:
    return not content_words(clause.text) - JOINING_WORDS - content_words(subject)


def _cited(clause: Told, subject: str) -> tuple[EventSentenceRow, ...]:
    counts = clause.assembled or any(draws_on(clause.text, fact, subject) for fact in clause.facts)
    return clause.facts if counts else ()


def _weakest(supports: Iterable[Support]) -> Support:
    return max(supports, key=get_args(Support).index, default="none")
