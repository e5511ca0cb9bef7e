"""Groups' narratives with their members, as the export and training take them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from motionatlas_dagster.core.hashing import digest
from motionatlas_dagster.engine.cast.tables import GROUP_NARRATIVES, GROUP_SUBJECTS, GroupNarrativeRow, GroupSubjectRow
from motionatlas_dagster.engine.reviews.tables import REVIEWS, ReviewRow
from motionatlas_dagster.engine.tables import ENTITIES, TRACKS, EntityRow
from motionatlas_dagster.media.track import Track
from motionatlas_dagster.store.table import Item, Partition
from motionatlas_dagster.store.tables import Tables


@dataclass(frozen=True)
class GroupCaption:
    narrative: GroupNarrativeRow
    subject: GroupSubjectRow
    entities: Sequence[EntityRow]
    tracks: Sequence[Track]

    @property
    def names(self) -> dict[str, str]:
        return dict(zip(self.narrative.entity_ids, self.subject.names, strict=True))


def footage_hash(members: Sequence[EntityRow]) -> str:
    return digest([(each.entity_id, each.media_hash, each.track_hash, each.given_fps) for each in members])


def objections(member: Item) -> list[ReviewRow]:
    """An edit or a rejection that stands on its narrative. What was wrong there may be in its group's too."""
    return [
        row for row in member.rows(REVIEWS) if row.kind == "narrative" and row.action != "accept" and row.same_footage
    ]


def group_captions(tables: Tables, partition: Partition, video: str) -> Iterator[GroupCaption]:
    """Of one video. One is left out if its clip or tracks have changed since, or a member has `objections`."""
    narrated = tables.items([GROUP_NARRATIVES, GROUP_SUBJECTS], partition, video)
    if not (
        pairs := [
            (item.one(GROUP_NARRATIVES), item.one(GROUP_SUBJECTS)) for item in narrated if item.rows(GROUP_NARRATIVES)
        ]
    ):
        return
    items = {item.id: item for item in tables.items([ENTITIES, TRACKS, REVIEWS], partition, video)}
    for narrative, subject in pairs:
        members = [items[key] for key in narrative.entity_ids if key in items]
        entities = [item.one(ENTITIES) for item in members]
        if footage_hash(entities) == subject.footage_hash and not any(map(objections, members)):
            yield GroupCaption(
                narrative, subject, entities, [Track.from_json(each.one(TRACKS).regions) for each in members]
            )
