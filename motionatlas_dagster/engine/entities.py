"""Read a source's annotations, or the tracks that were found in its videos, into entities."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import cache, partial
from operator import attrgetter
from typing import Any

from motionatlas_dagster.context import StageContext, Work, stage
from motionatlas_dagster.core.hashing import digest
from motionatlas_dagster.engine.finding.reading import found_reader, found_videos
from motionatlas_dagster.engine.finding.segments import whole_name
from motionatlas_dagster.engine.finding.stages import unfinished, video_row
from motionatlas_dagster.engine.finding.tables import FOUND_TRACKS, SEGMENTS, SHOTS, VIDEOS, FoundTrackRow, VideoRow
from motionatlas_dagster.engine.keypoints import given_rows
from motionatlas_dagster.engine.reviews.corrections import Correction, Corrections, corrected
from motionatlas_dagster.engine.tables import ENTITIES, GIVEN_KEYPOINTS, TRACKS, EntityRow, GivenKeypointsRow, TrackRow
from motionatlas_dagster.errors import MotionAtlasError
from motionatlas_dagster.media.track import Track
from motionatlas_dagster.runner.work import Rejection, Unit
from motionatlas_dagster.sources.listing import Entity, Listing, Problem
from motionatlas_dagster.store.blobs import Store
from motionatlas_dagster.tracking.pieces import window_starts
from motionatlas_dagster.tracking.seeds import followed
from motionatlas_dagster.tracking.settings import BARE_WINDOW, TrackSettings
from motionatlas_dagster.workspace.source import Source


@dataclass(frozen=True)
class _Away:
    """A failure and no rejection, so that its captions stay."""

    reason: str


@dataclass(frozen=True)
class Reading:
    given: Listing | Problem | _Away | str
    """The last is the name of a segment of a bare video."""
    corrections: Sequence[Correction]


@dataclass(frozen=True)
class _Video:
    row: VideoRow
    found: Iterable[Entity | Problem]
    time_at: Callable[[int], float]


@stage(
    optional=[VIDEOS, SHOTS, SEGMENTS, FOUND_TRACKS],
    writes=[ENTITIES, TRACKS, GIVEN_KEYPOINTS],
    settings=["track"],
    decodes_video=True,
    version=3,
)
def entities(context: StageContext) -> Work:
    """Each annotated or found thing in the source's videos, with its track, and with people's corrections applied."""
    source, tracking = context.source, context.settings.track
    window = (BARE_WINDOW if source.bare else 0) if tracking.window is None else tracking.window

    def units() -> Iterator[Unit]:
        standing = Corrections(context.tables.store, source.name).standing()
        for unit in _found_units(context) if source.bare else _annotated_units(context):
            own = standing.get(unit.id, [])
            stamp = digest(unit.stamp, [each.model_dump_json() for each in own]) if own else unit.stamp
            yield Unit(unit.id, unit.video, stamp, Reading(unit.payload, own))

    read = (
        partial(_found, found_reader(context))
        if source.bare
        else partial(_annotated, source, tracking, context.tables.store)
    )
    return Work(
        partial(_read, read, window),
        {"settings": [source.fps, tracking.identity, *([window] if window else [])]},
        units=units,
        item_of=attrgetter("entity_id"),
        # A tracking model uses every core itself, and takes longer over a clip than any decoder may.
        in_process=tracking.enabled or source.bare,
    )


def _read_before(context: StageContext) -> dict[str, str]:
    """The video of each entity, and of each video, that an earlier run could read."""
    entries = (e for e in context.tables.entries(ENTITIES.stage, context.partition) if e.status != "rejected")
    return {name: entry.video for entry in entries for name in (entry.item, entry.video)}


def _annotated_units(context: StageContext) -> Iterator[Unit]:
    read_before = cache(partial(_read_before, context))
    for found in context.source.scan():
        if isinstance(found, Problem) and found.folder_away and (video := read_before().get(found.item)):
            advice = "Its whole folder is missing: bring it back, or take it out of the source"
            yield Unit(found.item, video, found.reason, _Away(f"{found.reason}. {advice}"))
        elif isinstance(found, Problem):
            yield Unit(f"{found.item} {digest(found.reason)}", found.item, found.reason, found)
        else:
            stamp = digest(found.stamp, context.source.relative(found.media), found.fps)
            yield Unit(found.video, found.video, stamp, found)


def _found_units(context: StageContext) -> Iterator[Unit]:
    stamps = dict(found_videos(context))
    yield from (Unit(video, video, stamp, video) for video, stamp in stamps.items())
    # A long video fails under another name than its segments have, so nothing else would hold their captions over.
    reasons = unfinished(context)
    for video in set(_read_before(context).values()) - stamps.keys() if reasons else ():
        if reason := reasons.get(video) or reasons.get(whole_name(video)):
            yield Unit(video, video, reason, _Away(reason))


def _annotated(source: Source, tracking: TrackSettings, store: Store, listing: Listing) -> _Video:
    clip = source.open_listed(listing)
    found = (
        replace(each, reason=source.named(each.reason)) if isinstance(each, Problem) else each
        for each in followed(listing.entities(clip), clip, tracking, store)
    )
    return _Video(video_row(source, listing, clip), found, clip.time_at)


def _found(read: Callable[[str], tuple[VideoRow, list[FoundTrackRow]]], name: str) -> _Video:
    video, rows = read(name)
    times = {frame: time for row in rows for frame, time in enumerate(row.times, row.start_frame)}
    found = (Entity(f"{name}:{row.track}", row.track, Track.from_json(row.regions), row.label) for row in rows)
    return _Video(video, found, times.__getitem__)


def _read(
    read: Callable[[Any], _Video], window: float, reading: Reading
) -> Iterator[EntityRow | TrackRow | GivenKeypointsRow | Rejection]:
    if isinstance(reading.given, _Away):
        raise MotionAtlasError(reading.given.reason)
    if isinstance(reading.given, Problem):
        yield Rejection(reading.given.item, reading.given.reason)
        return
    video = read(reading.given)
    found = list(video.found)
    whole = [each for each in found if isinstance(each, Entity)]
    windows = partial(window_starts, time_at=video.time_at, seconds=window)
    problems = [each for each in found if isinstance(each, Problem)]
    for entity in (*problems, *corrected(whole, reading.corrections, video.row.media_hash, windows)):
        if isinstance(entity, Problem):
            yield Rejection(entity.item, entity.reason)
            continue
        start, end = entity.track.span
        regions = entity.track.to_json()
        yield EntityRow(
            entity_id=entity.entity_id,
            track=entity.track_id,
            start_frame=start,
            end_frame=end,
            label=entity.label,
            expressions=entity.expressions,
            track_hash=digest(regions),
            **{field.name: getattr(video.row, field.name) for field in fields(VideoRow)},
        )
        times = tuple(round(video.time_at(frame), 4) for frame in range(start, end + 1))
        yield TrackRow(entity.entity_id, regions, times)
        yield from given_rows(entity)
