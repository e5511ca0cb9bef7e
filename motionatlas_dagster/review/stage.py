"""The `reviews` stage: decision files as a table, one item for each entity that has any."""

from collections import defaultdict
from collections.abc import Iterator

from motionatlas_dagster.context import Context
from motionatlas_dagster.hashing import digest
from motionatlas_dagster.review.decisions import Decisions
from motionatlas_dagster.review.tables import REVIEWS, ReviewRow
from motionatlas_dagster.store.stage import Stage, Unit
from motionatlas_dagster.store.table import values_of


def reviews(context: Context) -> Stage:
    def units() -> Iterator[Unit]:
        rows = defaultdict(list)
        for each in Decisions(context.workspace.store, context.partition["source"]).current():
            assert each.action != "withdraw"
            edit = (each.edit.text, each.edit.options, each.edit.answer_index) if each.edit else (None, None, None)
            row = ReviewRow(
                each.entity_id, each.kind, each.subject_id, each.subject_hash, each.action, each.seen.text, *edit
            )
            rows[each.entity_id, each.video].append(row)
        for (entity_id, video), own in rows.items():
            yield Unit(entity_id, video, digest([values_of(row) for row in own]), own)

    return Stage("reviews", [REVIEWS], iter, {"code": 1}, units=units)
