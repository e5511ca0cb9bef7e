"""What people have decided that no run has applied yet."""

from motionatlas_dagster.engine.reviews.corrections import Corrections
from motionatlas_dagster.engine.reviews.decisions import Decisions
from motionatlas_dagster.engine.reviews.tables import REVIEWS
from motionatlas_dagster.engine.tables import ENTITIES
from motionatlas_dagster.store.tables import Tables


def decisions_waiting(tables: Tables, source: str) -> int:
    """Decisions that were made, changed or withdrawn since the last run, and new corrections of tracks."""
    partition = {"source": source}
    applied = {
        (row.entity_id, row.kind, row.subject_id): (
            row.subject_hash,
            row.action,
            row.text,
            row.options,
            row.answer_index,
        )
        for row in tables.rows(REVIEWS, partition)
    }
    made = {
        (each.entity_id, each.kind, each.subject_id): (each.subject_hash, each.action, *each.edited)
        for each in Decisions(tables.store, source).current()
    }
    corrections = Corrections(tables.store, source).standing()
    entities = tables.rows(ENTITIES, partition) if corrections else ()
    tracks = sum(each.is_of(entity) for entity in entities for each in corrections.get(entity.video, ()))
    return tracks + sum(applied.get(subject) != made.get(subject) for subject in {*applied, *made})
