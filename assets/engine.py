"""The data engine: from a source's videos and tracks to checked captions."""

from collections.abc import Callable
from functools import partial
from itertools import islice
from typing import Any

from motionatlas_dagster.assets.factory import stage_asset
from motionatlas_dagster.assets.previews import escape, picture, sample_rows
from motionatlas_dagster.context import Context
from motionatlas_dagster.engine import checks, tables
from motionatlas_dagster.engine.pipeline import PIPELINE
from motionatlas_dagster.store.table import Table


def illustrated(table: Table[Any], pictures: Table[Any]) -> Callable[[Context], str]:
    """A preview of the table's first rows, under the pictures that its first entity was seen in."""

    def preview(context: Context) -> str:
        first = islice(context.tables.items([table, pictures], context.partition), 1)
        shown = [
            f"{escape(item.id)}\n\n{picture(context, row.strip)}" for item in first for row in item.rows(pictures)[:2]
        ]
        return "\n\n".join([*shown, sample_rows(context, table)])

    return preview


def engine_asset(name: str, *deps: str, **options: Any) -> Any:
    return stage_asset(PIPELINE[name], group="engine", deps=deps, **options)


with_overview = partial(illustrated, pictures=tables.OVERVIEWS)
with_crops = partial(illustrated, pictures=tables.CROPS)

ASSETS = [
    engine_asset("entities", sections=["track"]),
    engine_asset("motion", "entities", sections=["motion"]),
    engine_asset("filtered_clips", "motion", sections=["filter"]),
    engine_asset("overviews", "filtered_clips", sections=["overview"], preview=with_overview(tables.OVERVIEWS)),
    engine_asset(
        "events",
        *("filtered_clips", "overviews"),
        sections=["events", "measure", "models"],
        checks=[checks.events_tile_the_track],
        preview=with_overview(tables.EVENTS),
    ),
    engine_asset("measurements", "motion", "events", sections=["measure"], preview=with_overview(tables.MEASUREMENTS)),
    engine_asset("crops", "events", sections=["crop"], preview=with_crops(tables.CROPS)),
    engine_asset(
        "rollouts",
        *("crops", "measurements"),
        sections=["caption", "bootstrap", "models"],
        preview=with_crops(tables.ROLLOUTS),
    ),
    engine_asset("conflicts", "rollouts", sections=["models"], preview=with_crops(tables.CONFLICTS)),
    engine_asset(
        "verdicts",
        "conflicts",
        sections=["bootstrap", "caption", "models"],
        checks=[checks.distractor_rate],
        preview=with_crops(tables.VERDICTS),
    ),
    engine_asset("event_captions", "verdicts", preview=with_crops(tables.EVENT_CAPTIONS)),
    engine_asset(
        "global_captions",
        *("filtered_clips", "overviews"),
        sections=["global_caption", "caption", "models"],
        preview=with_overview(tables.GLOBAL_CAPTIONS),
    ),
    engine_asset(
        "narratives",
        *("event_captions", "global_captions", "measurements"),
        sections=["models"],
        preview=with_overview(tables.NARRATIVES),
    ),
    stage_asset(PIPELINE["reviews"], group="people", deps=["entities"]),
    engine_asset(
        "caption_dataset",
        *("narratives", "reviews"),
        checks=[checks.every_entity_accounted_for],
        preview=with_overview(tables.CAPTION_DATASET),
        last=True,
    ),
]
