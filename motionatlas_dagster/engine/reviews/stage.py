"""The `reviews` stage: decision files as a table, one item for each entity that has any."""

from collections import defaultdict
from collections.abc import Iterator

from motionatlas_dagster.context import StageContext, Work, stage
from motionatlas_dagster.core.hashing import digest
from motionatlas_dagster.engine.reviews.decisions import Decision, Decisions, subject_hash
from motionatlas_dagster.engine.reviews.tables import REVIEWS, ReviewRow
from motionatlas_dagster.engine.tables import ENTITIES, EntityRow
from motionatlas_dagster.runner.work import Unit
from motionatlas_dagster.store.table import values_of


@stage(reads=[ENTITIES], writes=[REVIEWS], group="people", version=2)
def reviews(context: StageContext) -> Work:
    """People's latest decisions on narratives, facts and questions, as made in `motionatlas review`."""

    def units() -> Iterator[Unit]:
        by_entity = defaultdict(list)
        for decision in Decisions(context.tables.store, context.partition["source"]).current():
            by_entity[decision.entity_id].append(decision)
        # Later stages look for a decision in the shard of the entity's video, which may have been renamed since.
        items = context.tables.items([ENTITIES], context.partition) if by_entity else ()
        entities = {item.id: item.one(ENTITIES) for item in items if item.id in by_entity}
        for name, decisions in by_entity.items():
            entity = entities.get(name)
            rows = [_row(decision, entity) for decision in decisions]
            yield Unit(name, (entity or decisions[0]).video, digest([values_of(row) for row in rows]), rows)

    return Work(iter, units=units)


def _row(made: Decision, entity: EntityRow | None) -> ReviewRow:
    assert made.action != "withdraw"
    same = entity is not None and subject_hash(entity, made.seen) == made.subject_hash
    return ReviewRow(
        made.entity_id,
        made.kind,
        made.subject_id,
        made.subject_hash,
        made.action,
        made.seen.text,
        *made.edited,
        same,
        made.reviewer,
    )
