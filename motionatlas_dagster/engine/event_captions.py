"""Write each event's caption from what survived: measurements, agreed or confirmed statements, and winners."""

from collections.abc import Iterator

from motionatlas_dagster.context import StageContext, Work, stage
from motionatlas_dagster.engine.cast.view import CAST_TABLES, Cast
from motionatlas_dagster.engine.geometry import span_of
from motionatlas_dagster.engine.tables import (
    CONFIRMATIONS,
    EVENT_CAPTIONS,
    EVENT_SENTENCES,
    EVENTS,
    MEASUREMENTS,
    MOMENTS,
    ROLLOUTS,
    STATEMENTS,
    VERDICTS,
    EventCaptionRow,
    EventSentenceRow,
    Support,
)
from motionatlas_dagster.engine.verdicts import lost_claims
from motionatlas_dagster.facts import ATTRIBUTES
from motionatlas_dagster.language.prose import tell
from motionatlas_dagster.language.wording import content_words, repeats, restates, spelling
from motionatlas_dagster.store.table import Item


@stage(
    reads=[VERDICTS, CONFIRMATIONS, STATEMENTS, ROLLOUTS, EVENTS, MEASUREMENTS, MOMENTS, *CAST_TABLES],
    writes=[EVENT_CAPTIONS, EVENT_SENTENCES],
    version=7,
)
def event_captions(context: StageContext) -> Work:
    """Each event's checked caption. No model writes it, so a claim that lost its verdict cannot come back."""
    return Work(_assemble)


def _assemble(item: Item) -> Iterator[EventCaptionRow | EventSentenceRow]:
    said = list(_standing_statements(item))
    # The winner of a measurement's verdict is among the measured sentences already.
    said += [
        EventSentenceRow(item.id, row.event_index, row.winner, "verdict", row.position)
        for row in item.rows(VERDICTS)
        if row.winner is not None and row.picked_option is not None
    ]
    said.sort(key=lambda row: row.position or 0)
    subject, cast = item.rows(ROLLOUTS)[0].subject, Cast.of(item)
    for index in dict.fromkeys(rollout.event_index for rollout in item.rows(ROLLOUTS)):
        told = tell(span_of(item, index), subject)
        # Before the camera's sentence.
        at = sum(ATTRIBUTES[words.facts[0][0]].slot != "camera" for words in told)
        told[at:at] = cast.sentences(index)
        sentences = [EventSentenceRow.of_measured(item.id, index, each.text, each.facts) for each in told]
        distinct: dict[str, EventSentenceRow] = {}
        for row in (row for row in said if row.event_index == index and not _lost_elsewhere(row, item)):
            distinct.setdefault(spelling(row.text), row)
        sentences += distinct.values()
        yield EventCaptionRow(item.id, index, subject, " ".join(row.text for row in sentences))
        yield from sentences


def _standing_statements(item: Item) -> Iterator[EventSentenceRow]:
    answers = {(row.event_index, row.position): row for row in item.rows(CONFIRMATIONS)}
    for row in item.rows(STATEMENTS):
        support: Support = "both" if row.said_by == "both" else "none"
        answer = answers.get((row.event_index, row.position))
        if answer is None or answer.kept:
            support = "verdict" if answer and answer.outcome == "confirmed" else support
            yield EventSentenceRow(item.id, row.event_index, row.text, support, row.position)


def _lost_elsewhere(row: EventSentenceRow, item: Item) -> bool:
    """An editor may list a disputed claim among the statements too, or in two conflicts."""
    others = (v for v in item.rows(VERDICTS) if v.event_index == row.event_index and v.position != row.position)
    return any(
        # A claim that lost only by saying less ("he jumps", to "he jumps twice") takes no other detail with it.
        restates(row.text, loser, rival) and (content_words(loser) - content_words(rival) or repeats(row.text, loser))
        for loser, rival in lost_claims(others)
    )
