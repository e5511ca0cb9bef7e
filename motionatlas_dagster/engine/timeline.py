"""An entity's facts and sentences with their times, as the export and the review page give them."""

from dataclasses import dataclass
from typing import Any

from motionatlas_dagster.engine.cast.tables import RELATIONS
from motionatlas_dagster.engine.tables import EVENTS, MEASUREMENTS, MOMENTS, NARRATIVE_CLAUSES, NARRATIVE_SENTENCES
from motionatlas_dagster.facts import Fact
from motionatlas_dagster.store.table import Item, Table

FACT_TABLES: list[Table[Any]] = [EVENTS, MEASUREMENTS, MOMENTS, RELATIONS]
"""What `facts_of` and `happenings` read."""
SENTENCE_TABLES: list[Table[Any]] = [EVENTS, NARRATIVE_SENTENCES, NARRATIVE_CLAUSES]


@dataclass(frozen=True)
class Clause:
    text: str
    start_time: float
    end_time: float
    support: str


@dataclass(frozen=True)
class TimedSentence:
    text: str
    start_time: float
    end_time: float
    support: str
    clauses: tuple[Clause, ...] = ()


def happenings(item: Item) -> list[Fact]:
    """The facts that have times of their own, in time order."""
    facts = [row.fact for row in item.rows(MOMENTS)] + [row.fact for row in item.rows(RELATIONS)]
    return sorted(facts, key=lambda fact: (fact.start_time, fact.end_time))


def facts_of(item: Item) -> list[Fact]:
    """Those of the whole track, those of each event, and then the happenings."""
    spans = _spans(item)
    rows = sorted(item.rows(MEASUREMENTS), key=lambda row: -1 if row.event_index is None else row.event_index)
    # A track of one event would have every fact twice.
    lasting = dict.fromkeys(
        Fact(row.attribute, row.value, row.confidence, row.amount, *spans[row.event_index])
        for row in rows
        if row.event_index in spans
    )
    return [*lasting, *happenings(item)]


def sentences_of(item: Item) -> list[TimedSentence]:
    """A clause lasts from its measured start, or else its first event's, to the end of its last event.

    What cites nothing, such as the setting, lasts as long as its sentence or the track.
    """
    spans, sentences = _spans(item), []
    for row in item.rows(NARRATIVE_SENTENCES):
        if told := [spans[index] for index in row.events or [row.event_index] if index in spans]:
            clauses = []
            for each in (each for each in item.rows(NARRATIVE_CLAUSES) if each.sentence_index == row.sentence_index):
                own = [spans[index] for index in each.events if index in spans] or told
                start, end = max(own[0][0], each.start_time or 0.0), own[-1][1]
                clauses.append(Clause(each.text, min(start, end), end, each.support))
            start = min((each.start_time for each in clauses), default=told[0][0])
            sentences.append(TimedSentence(row.text, start, told[-1][1], row.support, tuple(clauses)))
    return sentences


def _spans(item: Item) -> dict[int | None, tuple[float, float]]:
    events = item.rows(EVENTS)
    spans: dict[int | None, tuple[float, float]] = {row.event_index: (row.start_time, row.end_time) for row in events}
    return spans | {None: (events[0].start_time, events[-1].end_time)} if events else {}
