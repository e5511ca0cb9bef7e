"""Claims against an event's stored measurements. Every stage that strikes a model's words does it through here."""

from collections.abc import Callable

from motionatlas_dagster.engine.cast.view import Cast
from motionatlas_dagster.engine.geometry import span_of
from motionatlas_dagster.engine.tables import EVENTS, MEASUREMENTS, MeasurementRow
from motionatlas_dagster.facts.claim import Claim, refuting
from motionatlas_dagster.facts.parts import COUNTED, SIDED
from motionatlas_dagster.store.table import Item

Refuter = Callable[[Claim], dict[str, str]]
"""Gives the measured values that rule a claim out."""


def refuter(item: Item, event_index: int | None) -> Refuter:
    """The stage reads EVENTS, MEASUREMENTS, MOMENTS and CAST_TABLES, and fingerprints `overruling_thresholds`."""
    facts = [row for row in item.rows(MEASUREMENTS) if row.event_index == event_index]
    whole = [row for row in item.rows(MEASUREMENTS) if row.event_index is None]
    cast, events = Cast.of(item), [event for event in item.rows(EVENTS) if event_index in (None, event.event_index)]
    moments = {moment.value for moment in span_of(item, event_index).moments if not moment.part} if events else set()

    def against(claim: Claim) -> dict[str, str]:
        of_a_member = cast.is_group and claim.actor and claim.whose != "camera"
        if events and (claim.attribute == "relation" or of_a_member):
            return cast.refuting(claim, events)
        return refuting(claim, facts, moments) or refuting(claim, [row for row in whole if _bounds(row, claim)])

    return against


def _bounds(row: MeasurementRow, claim: Claim) -> bool:
    """A limb that rests throughout rests in each event, and no event has more of a movement than the whole track."""
    same = row.attribute == claim.attribute
    return same and (row.attribute in SIDED or (row.attribute in COUNTED and int(claim.value) > int(row.value)))
