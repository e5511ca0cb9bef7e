"""The stage that gives each entity its keypoints: its source's own, or else a pose model's."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np

from motionatlas_dagster.context import CheckResult, Context, StageContext, Work, stage
from motionatlas_dagster.engine.tables import (
    BODY_PARTS,
    ENTITIES,
    FILTERED_CLIPS,
    GIVEN_KEYPOINTS,
    KEYPOINTS,
    TRACKS,
    BodyPartRow,
    GivenKeypointsRow,
    KeypointRow,
)
from motionatlas_dagster.language.grammar import may_be_a_person
from motionatlas_dagster.media.keypoints import Keypoints
from motionatlas_dagster.media.track import Track
from motionatlas_dagster.motion.borders import cut_frames
from motionatlas_dagster.motion.parts import Parts, read_parts
from motionatlas_dagster.motion.parts.skeleton import Skeleton, parts_of
from motionatlas_dagster.motion.trajectory import Trajectory
from motionatlas_dagster.sources.listing import Entity
from motionatlas_dagster.store.table import Item
from motionatlas_dagster.tracking.pose.finder import find_keypoints, load
from motionatlas_dagster.tracking.pose.settings import PoseSettings
from motionatlas_dagster.workspace.source import Source

Rows = Iterator[KeypointRow | BodyPartRow]


def keypoints_fit_a_skeleton(context: Context) -> CheckResult:
    """Every entity that has keypoints has a skeleton that says which body parts they make up."""
    tables, partition = context.tables, context.partition
    manifest = tables.manifest(KEYPOINTS.stage, partition)
    if not (manifest and any(shard.rows.get(KEYPOINTS.name) for shard in manifest.shards.values())):
        return True, "", {}
    items = tables.items([KEYPOINTS, BODY_PARTS], partition)
    unfit = {each.id: each.rows(KEYPOINTS)[0] for each in items if each.rows(KEYPOINTS) and not each.rows(BODY_PARTS)}
    if not unfit:
        return True, "", {}
    first = min(unfit)
    wrong = (
        f"no skeleton fits the keypoints of {len(unfit)} entities, such as the {len(unfit[first].keypoints) // 3} of "
        f"{first}, so nothing is said of their parts. Describe them under [skeletons.NAME] in motionatlas.toml"
    )
    return False, wrong, {"entities": len(unfit), "such as": first}


@stage(
    reads=[FILTERED_CLIPS, ENTITIES, TRACKS, GIVEN_KEYPOINTS],
    writes=[KEYPOINTS, BODY_PARTS],
    settings=["measure.enabled", "pose", "skeletons"],
    scope="video",
    decodes_video=True,
    warnings=[keypoints_fit_a_skeleton],
    version=1,
)
def keypoints(context: StageContext) -> Work:
    """Where each entity's joints are: as its source gives them or, with `pose.model`, as that finds a person's."""
    pose, skeletons = context.settings.pose, context.settings.skeletons
    if not context.settings.measure.enabled:
        return Work(lambda _: (), {"settings": None}, in_process=True)
    identity = pose.identity
    return Work(
        partial(_of_video, context.source, pose, identity, list(skeletons.values())),
        {"settings": [identity, [each.model_dump() for each in skeletons.values()]]},
        # BlazePose takes one core, so each worker runs its own. ViTPose takes them all, or the GPU.
        in_process=pose.blazepose_file is None,
        slow=pose.model is not None,
    )


def _of_video(
    source: Source, pose: PoseSettings, identity: str, skeletons: Sequence[Skeleton], items: list[Item]
) -> Rows:
    people = []
    for item in items:
        label = item.one(ENTITIES).label
        if item.rows(GIVEN_KEYPOINTS):
            given = _unpacked(item.one(GIVEN_KEYPOINTS))
            yield from _rows(item, given, parts_of(given, label, skeletons), "source")
        elif pose.model and (may_be_a_person(label) or label.casefold() in map(str.casefold, pose.labels)):
            people.append(item)
    if pose.model and people:
        model, tracks = (
            load(pose.model, pose.device, identity),
            [Track.from_json(p.one(TRACKS).regions) for p in people],
        )
        clip = source.open(people[0].one(ENTITIES))
        for item, found in zip(people, find_keypoints(clip, tracks, model, pose.fps), strict=True):
            yield from _rows(item, found, parts_of(found), "model") if found else ()


def given_rows(entity: Entity) -> Iterator[GivenKeypointsRow]:
    """Of the frames that its track has, which may be fewer than its source gave."""
    if (given := entity.keypoints) and (own := np.isin(given.frames, entity.track.frames)).any():
        values = given.points[own].round(2).ravel().tolist()
        yield GivenKeypointsRow(entity.entity_id, given.names, tuple(given.frames[own].tolist()), tuple(values))


def _unpacked(row: GivenKeypointsRow) -> Keypoints:
    return Keypoints(np.array(row.frames), np.reshape(row.keypoints, (len(row.frames), -1, 3)), row.names)


def _rows(item: Item, found: Keypoints, parts: Mapping[str, Sequence[int]], origin: str) -> Rows:
    times, start = item.one(TRACKS).times, item.one(ENTITIES).start_frame
    for frame, points in zip(found.frames.tolist(), found.points.round(2), strict=True):
        yield KeypointRow(item.id, frame, times[frame - start], tuple(points.ravel().tolist()), origin)
    yield from (BodyPartRow(item.id, part, tuple(rows)) for part, rows in parts.items())


def moves_its_parts(item: Item, skeletons: Sequence[Skeleton]) -> bool:
    """By its source's own keypoints. The stage reads ENTITIES and GIVEN_KEYPOINTS."""
    if not item.rows(GIVEN_KEYPOINTS):
        return False
    entity, given = item.one(ENTITIES), _unpacked(item.one(GIVEN_KEYPOINTS))
    return bool(read_parts(given.frames / entity.fps, given.points, parts_of(given, entity.label, skeletons)).moments)


def parts_in(item: Item, trajectory: Trajectory) -> Parts:
    """The stage reads KEYPOINTS and BODY_PARTS."""
    if not (parts := {row.part: row.points for row in item.rows(BODY_PARTS)}):
        return Parts()
    rows = item.rows(KEYPOINTS)
    points = np.reshape([row.keypoints for row in rows], (len(rows), -1, 3))
    cuts = np.interp(cut_frames(trajectory), trajectory.frames, trajectory.times) - 1e-3
    return read_parts(np.array([row.time for row in rows]), points, parts, cuts.tolist())
