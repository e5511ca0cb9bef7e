"""The stages that work from tracks and optical flow alone: motion, the filter, moments and measurements."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from motionatlas_dagster.context import Context, StageContext, Work, stage
from motionatlas_dagster.context.declaration import Builds
from motionatlas_dagster.engine.keypoints import moves_its_parts, parts_in
from motionatlas_dagster.engine.tables import (
    BODY_PARTS,
    ENTITIES,
    EVENTS,
    FILTERED_CLIPS,
    GIVEN_KEYPOINTS,
    KEYPOINTS,
    MEASUREMENTS,
    MOMENTS,
    MOTION,
    TRACKS,
    TRAJECTORIES,
    KeptRow,
    MeasurementRow,
    MomentRow,
    MotionRow,
    TrajectoryRow,
)
from motionatlas_dagster.facts import values_of
from motionatlas_dagster.language.prose import Span
from motionatlas_dagster.media.track import Track
from motionatlas_dagster.motion.analysis import analyse
from motionatlas_dagster.motion.measure import measure
from motionatlas_dagster.motion.moments import find_moments
from motionatlas_dagster.motion.settings import DEFAULT_THRESHOLDS, MotionSettings
from motionatlas_dagster.motion.trajectory import Trajectory
from motionatlas_dagster.runner.work import Rejection
from motionatlas_dagster.store.table import Item
from motionatlas_dagster.workspace.source import Source


@stage(
    reads=[ENTITIES, TRACKS],
    writes=[MOTION, TRAJECTORIES],
    settings=["motion"],
    scope="video",
    decodes_video=True,
    version=2,
)
def motion(context: StageContext) -> Work:
    """How much each entity moves: the paper's score, and the scene score with the camera's flow subtracted."""
    return Work(partial(_analyse, context.source, context.settings.motion))


def _analyse(source: Source, settings: MotionSettings, items: list[Item]) -> Iterator[MotionRow | TrajectoryRow]:
    clip = source.open(items[0].one(ENTITIES))
    tracks = [Track.from_json(item.one(TRACKS).regions) for item in items]
    for item, found in zip(items, analyse(clip, tracks, settings), strict=True):
        yield MotionRow(item.id, found.paper_score, found.scene_score)
        yield TrajectoryRow(item.id, found.trajectory.to_bytes())


def until_the_pilot_is_full(context: Context) -> Builds:
    """Each entity that the filter drops makes room for another, whose motion is then scored."""
    tried = None
    while (chosen := context.pilot_entities()) != tried:
        tried = chosen
        yield motion, context.partition
        yield replace(filtered_clips, prerequisites=lambda _: ()), context.partition


@stage(
    reads=[MOTION, ENTITIES, GIVEN_KEYPOINTS],
    writes=[FILTERED_CLIPS],
    settings=["filter", "skeletons"],
    prerequisites=until_the_pilot_is_full,
    version=2,
)
def filtered_clips(context: StageContext) -> Work:
    """The entities that move enough to be worth a caption."""
    name, given = context.settings.filter.score, context.settings.filter.threshold
    threshold = DEFAULT_THRESHOLDS[name] if given is None else given
    # A forearm is too little of a body to raise its score.
    parts_count = name == "scene" and threshold <= DEFAULT_THRESHOLDS[name]
    skeletons = list(context.settings.skeletons.values())

    def keep(item: Item) -> Iterator[KeptRow | Rejection]:
        scores = item.one(MOTION)
        score = scores.scene_score if name == "scene" else scores.paper_score
        if score >= threshold or threshold == 0 or (parts_count and moves_its_parts(item, skeletons)):
            yield KeptRow(item.id)
        else:
            yield Rejection(item.id, f"too little motion: {name} score {score:.3g} is under {threshold:g}")

    return Work(keep, {"settings": [name, threshold, *(each.model_dump() for each in skeletons)]})


@stage(
    reads=[EVENTS, TRAJECTORIES, KEYPOINTS, BODY_PARTS], writes=[MEASUREMENTS], settings=["measure.enabled"], version=4
)
def measurements(context: StageContext) -> Work:
    """What the track, the flow and the keypoints show with confidence, for each event and for the whole clip."""
    enabled = context.settings.measure.enabled

    def take(item: Item) -> Iterator[MeasurementRow]:
        if not enabled:
            return
        trajectory, events = Trajectory.from_bytes(item.one(TRAJECTORIES).data), item.rows(EVENTS)
        spans: dict[int | None, tuple[int, int]] = {None: (events[0].start_frame, events[-1].end_frame)}
        spans |= {event.event_index: (event.start_frame, event.end_frame) for event in events}
        parts = parts_in(item, trajectory)
        time_of = {e.start_frame: e.start_time for e in events} | {e.end_frame: e.end_time for e in events}
        found = {
            (a, b): measure(trajectory, a, b) + parts.measure(time_of[a], time_of[b]) for a, b in {*spans.values()}
        }
        for index, span in spans.items():
            for each in found[span]:
                yield MeasurementRow(item.id, index, each.attribute, each.value, each.confidence, each.amount)

    return Work(take)


@stage(
    reads=[FILTERED_CLIPS, TRAJECTORIES, KEYPOINTS, BODY_PARTS],
    writes=[MOMENTS],
    settings=["measure.enabled"],
    version=2,
)
def moments(context: StageContext) -> Work:
    """What happens at a time: stops, starts, turns back, jumps, spins, coming and going, and what body parts do."""
    enabled = context.settings.measure.enabled

    def find(item: Item) -> Iterator[MomentRow]:
        if not enabled:
            return
        trajectory = Trajectory.from_bytes(item.one(TRAJECTORIES).data)
        for each in parts_in(item, trajectory).among(find_moments(trajectory)):
            yield MomentRow(item.id, each.value, each.start_time, each.end_time, each.part, each.confidence)

    return Work(find)


def span_of(item: Item, event_index: int | None) -> Span:
    """For prose. The stage reads EVENTS, MEASUREMENTS and MOMENTS."""
    events = [event for event in item.rows(EVENTS) if event_index in (None, event.event_index)]
    start, end = events[0].start_time, events[-1].end_time
    overlapping = (row.fact for row in item.rows(MOMENTS) if row.start_time < end and row.end_time >= start)
    return Span(measured(item, event_index), list(overlapping), start, end)


def measured(item: Item, event_index: int | None) -> dict[str, str]:
    """Values by attribute, for one event or (None) the whole clip."""
    return values_of(row for row in item.rows(MEASUREMENTS) if row.event_index == event_index)
