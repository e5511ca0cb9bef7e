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
    """Each lasts from the first event that it tells of to the last; one on the setting, as long as the track."""
    spans, sentences = _spans(item), []
    for row in item.rows(NARRATIVE_SENTENCES):
        if told := [spans[index] for index in row.events or [row.event_index] if index in spans]:
            own = (each for each in item.rows(NARRATIVE_CLAUSES) if each.sentence_index == row.sentence_index)
            clauses = tuple(Clause(each.text, each.support) for each in own)
            sentences.append(TimedSentence(row.text, told[0][0], told[-1][1], row.support, clauses))
    return sentences


def _spans(item: Item) -> dict[int | None, tuple[float, float]]:
    events = item.rows(EVENTS)
    spans: dict[int | None, tuple[float, float]] = {row.event_index: (row.start_time, row.end_time) for row in events}
    return spans | {None: (events[0].start_time, events[-1].end_time)} if events else {}
