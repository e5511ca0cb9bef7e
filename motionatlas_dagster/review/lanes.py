"""The timeline under the clip: an entity's moments, what it does to others, and what they do to it."""

from collections import defaultdict
from dataclasses import dataclass

from motionatlas_dagster.engine.cast.tables import ENCOUNTERS, KNOWN_NAMES
from motionatlas_dagster.engine.tables import MOMENTS
from motionatlas_dagster.facts import ATTRIBUTES
from motionatlas_dagster.facts.relation import MUTUAL
from motionatlas_dagster.store.table import Item

LANE_TABLES = (MOMENTS, ENCOUNTERS, KNOWN_NAMES)


@dataclass(frozen=True)
class Lane:
    label: str
    is_relation: bool
    spans: list[tuple[float, float]]


def lanes(item: Item) -> list[Lane]:
    """In the order in which they begin."""
    names, spans = {row.named_id: row.name for row in item.rows(KNOWN_NAMES)}, defaultdict(set)
    for fact in (row.fact for row in item.rows(MOMENTS)):
        label = " ".join(filter(None, (fact.value, fact.part))).replace("_", " ")
        spans[label, False].add((fact.start_time, fact.end_time))
    for row in (row for row in item.rows(ENCOUNTERS) if not row.ruled_out):
        (other,) = row.as_relation.parties - {item.id}
        name, does = names.get(other, other), ATTRIBUTES["relation"].phrases[row.relation]
        label = f"{does} {name}" if row.actor_id == item.id or row.relation in MUTUAL else f"{name} {does} it"
        spans[label, True].add((row.start_time, row.end_time))
    return sorted((Lane(*key, sorted(own)) for key, own in spans.items()), key=lambda lane: lane.spans[0])
