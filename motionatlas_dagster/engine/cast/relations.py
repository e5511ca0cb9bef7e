"""The stage that finds who does what to whom."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from motionatlas_dagster.context import StageContext, Work, stage
from motionatlas_dagster.engine.cast.tables import (
    ENCOUNTERS,
    PARTY_BOXES,
    RELATIONS,
    EncounterRow,
    PartyBoxRow,
    RelationRow,
)
from motionatlas_dagster.engine.geometry import until_the_pilot_is_full
from motionatlas_dagster.engine.tables import ENTITIES, TRAJECTORIES, EntityRow
from motionatlas_dagster.facts.relation import Relation
from motionatlas_dagster.language.relations import worth_telling
from motionatlas_dagster.motion.relations import Party, examine
from motionatlas_dagster.motion.trajectory import Trajectory
from motionatlas_dagster.store.table import Item

WITHIN_VIEW = 3.0
"""A crop widens to another entity up to this many of their sizes away. Beyond that the subject would be a speck."""
SETTINGS = ["measure.enabled", "relations.enabled"]


def relating(context: StageContext) -> bool:
    """The stage declares SETTINGS."""
    return context.settings.measure.enabled and context.settings.relations.enabled


@stage(
    reads=[ENTITIES, TRAJECTORIES],
    writes=[RELATIONS, ENCOUNTERS, PARTY_BOXES],
    settings=[*SETTINGS, "relations.most_told"],
    scope="video",
    prerequisites=until_the_pilot_is_full,
    version=2,
)
def relations(context: StageContext) -> Work:
    """Who approaches, meets, passes, overtakes, follows, goes with or hides whom, judged on the ground."""
    enabled, most = relating(context), context.settings.relations.most_told
    return Work(lambda items: of_video(items, most) if enabled and len(items) > 1 else ())


def of_video(items: list[Item], most: int) -> Iterator[RelationRow | EncounterRow | PartyBoxRow]:
    trajectories = {item.id: Trajectory.from_bytes(item.one(TRAJECTORIES).data) for item in items}
    involving: dict[str, list[Relation]] = defaultdict(list)
    for each in examine([Party(item.id, item.one(ENTITIES).label, trajectories[item.id]) for item in items]):
        involving[each.actor_id].append(each)
        involving[each.other_id].append(each)
        if not each.ruled_out:
            yield RelationRow(
                each.actor_id, each.other_id, each.relation, each.start_time, each.end_time, each.confidence
            )
    for item in items:
        told = worth_telling(involving[item.id], item.id, most)
        yield from (EncounterRow.of(item.id, each in told, each) for each in involving[item.id])
        for each in told:
            (other,) = each.parties - {item.id}
            yield from _boxes(item.one(ENTITIES), trajectories[item.id], trajectories[other], each)


def _boxes(entity: EntityRow, own: Trajectory, other: Trajectory, during: Relation) -> Iterator[PartyBoxRow]:
    seen = np.isfinite(own.areas)
    rows = np.isfinite(other.areas) & (other.times >= during.start_time) & (other.times <= during.end_time)
    boxes = other.boxes[rows]
    beside = np.column_stack([np.interp(other.times[rows], own.times[seen], edge) for edge in own.boxes[seen].T])
    size = np.maximum(*((each[:, 2:] - each[:, :2]).max(axis=1) for each in (boxes, beside)))
    near = np.abs((boxes - beside) @ np.array([0.5, 0.5j, 0.5, 0.5j])) <= WITHIN_VIEW * size
    pixels: Sequence[list[float]] = (
        ((boxes / np.tile(other.extent, 2) + 0.5) * ((entity.width, entity.height) * 2)).round(1).tolist()
    )
    for frame, box, shown in zip(other.frames[rows].tolist(), pixels, near, strict=True):
        if shown:
            yield PartyBoxRow(entity.entity_id, frame, *box)
