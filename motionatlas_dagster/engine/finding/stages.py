"""From bare videos to tracks. Each step is kept, so that a changed threshold never detects again."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import partial
from itertools import pairwise
from typing import Literal

from motionatlas_dagster.context import StageContext, Work, stage
from motionatlas_dagster.context.declaration import in_order
from motionatlas_dagster.core.hashing import digest
from motionatlas_dagster.engine.finding.segments import SHORTEST_SHOT, divided, part_name, segments_of, whole_name
from motionatlas_dagster.engine.finding.tables import (
    DETECTIONS,
    FOUND_TRACKS,
    SEGMENTS,
    SHOTS,
    VIDEOS,
    DetectionRow,
    FoundTrackRow,
    SegmentRow,
    ShotRow,
    VideoRow,
)
from motionatlas_dagster.errors import InputError, RunStopped
from motionatlas_dagster.media.clip import Clip
from motionatlas_dagster.runner.work import Rejection, Unit
from motionatlas_dagster.sources.listing import Listing, Problem
from motionatlas_dagster.store.table import Item, values_of
from motionatlas_dagster.tracking.boxes import Detection
from motionatlas_dagster.tracking.classes import check_labels
from motionatlas_dagster.tracking.detections import Span, detections_in, frames_in
from motionatlas_dagster.tracking.finding import find_tracks
from motionatlas_dagster.tracking.masks import with_masks
from motionatlas_dagster.tracking.release import Lost
from motionatlas_dagster.tracking.settings import DetectSettings, TrackSettings, model_identity
from motionatlas_dagster.tracking.shots import cuts_in
from motionatlas_dagster.workspace.source import Source

STRETCH_SECONDS = 120
_RUNNING = ("model", "fps", "max_pixels", "device", "batch")
_LINKING = ("fps", "threshold", "labels", "movers", "min_seconds", "masks")


def ready(context: StageContext, name: str) -> bool:
    """Whether there is anything to find. A stage that finds its own work must itself refuse a half-built input."""
    if not context.source.bare:
        return False
    if not ((manifest := context.tables.manifest(name, context.partition)) and manifest.finished):
        raise RunStopped(f"{name} has not been built, or was cut short, for {context.source.name}. Run the source")
    return True


def unfinished(context: StageContext) -> dict[str, str]:
    """Why each video is not ready to be divided, for those that are not."""
    entries = (
        entry
        for table in (VIDEOS, SHOTS)
        for status in ("failed", "waiting")
        for entry in context.tables.entries(table.stage, context.partition, status)
    )
    return {name: entry.reason for entry in entries for name in (entry.item, whole_name(entry.item))}


def _detect_settings(context: StageContext, *names: str) -> DetectSettings:
    return DetectSettings(**{name: getattr(context.settings.detect, name) for name in names})


@stage(writes=[VIDEOS], decodes_video=True, bare=True, group="finding", version=1)
def videos(context: StageContext) -> Work:
    """For a source of bare videos: each video's length, size and content hash."""
    source = context.source

    def units() -> Iterator[Unit]:
        for found in source.scan() if source.bare else ():
            if isinstance(found, Problem):
                yield Unit(found.item, found.item, found.reason, found)
            else:
                yield Unit(found.video, found.video, digest(found.stamp, source.relative(found.media)), found)

    return Work(partial(_opened, source), {"settings": [source.fps]}, units=units)


def _opened(source: Source, listing: Listing | Problem) -> Iterator[VideoRow]:
    if isinstance(listing, Problem):
        raise InputError(listing.reason)
    yield video_row(source, listing, source.open_listed(listing))


def video_row(source: Source, listing: Listing, clip: Clip) -> VideoRow:
    media, facts = listing.media, (clip.content_hash(), source.fps or listing.fps, clip.frame_count)
    kind: Literal["video", "frame_dir"] = "frame_dir" if media.is_dir() else "video"
    return VideoRow(listing.video, source.relative(media), kind, *facts, *clip.size, clip.fps)


@stage(
    reads=[VIDEOS],
    writes=[SHOTS],
    settings=["detect.start", "detect.end"],
    decodes_video=True,
    bare=True,
    group="finding",
    version=1,
)
def shots(context: StageContext) -> Work:
    """For a source of bare videos: each video split at its cuts. No track crosses one."""

    def units() -> Iterator[Unit]:
        for video in context.tables.rows(VIDEOS, context.partition) if ready(context, VIDEOS.stage) else ():
            stretches = divided((0, video.frame_count), STRETCH_SECONDS * video.fps)
            for span in stretches:
                name = part_name(video.video, span[0], len(stretches))
                whole = SegmentRow(**asdict(video), start_frames=span[:1], end_frames=span[1:])
                yield Unit(name, name, digest(values_of(whole)), whole)

    return Work(partial(_shots, context.source, _detect_settings(context, "start", "end")), units=units)


def _shots(source: Source, settings: DetectSettings, stretch: SegmentRow) -> Iterator[ShotRow]:
    clip, (own,) = source.open(stretch), stretch.spans
    first, end = frames_in(clip, settings.start, settings.end)
    if end - first < max(2, SHORTEST_SHOT * clip.fps) and own[0] == 0:
        lasts = f"{clip.time_at(clip.frame_count):.1f} s"
        raise InputError(
            source.named(f"{clip.path}: lasts {lasts}, and what is to be looked at is too short to show motion")
        )
    span: Span = max(first, own[0]), min(end, own[1])
    if span[0] < span[1]:
        cuts = cuts_in(clip, span)
        for start, stop in pairwise(sorted({*span, *cuts})):
            times = round(clip.time_at(start), 4), round(clip.time_at(stop), 4)
            yield ShotRow(stretch.video, start, stop, *times, continued=start > first and start not in cuts)


@stage(
    reads=[SHOTS, VIDEOS],
    writes=[DETECTIONS, SEGMENTS],
    settings=[f"detect.{name}" for name in _RUNNING],
    decodes_video=True,
    bare=True,
    group="finding",
    version=1,
)
def detections(context: StageContext) -> Work:
    """For a source of bare videos: what a detector sees in a few frames of each second, down to a low score."""
    settings = _detect_settings(context, *_RUNNING)

    def units() -> Iterator[Unit]:
        if not ready(context, SHOTS.stage):
            return
        by_video, waiting = defaultdict(list), unfinished(context)
        for row in context.tables.rows(SHOTS, context.partition):
            by_video[row.video].append(row)
        known = (video for video in context.tables.rows(VIDEOS, context.partition) if video.video not in waiting)
        segments = [segment for video in known for segment in segments_of(video, by_video[video.video])]
        yield from (Unit(s.video, s.video, digest(values_of(s)), (s, len(segments))) for s in segments)

    shaping = {"settings": [settings.fps, settings.max_pixels], "model": model_identity(settings.model)}
    return Work(partial(_detections, context.source, settings), shaping, units=units, piloted=True)


def _detections(
    source: Source, settings: DetectSettings, given: tuple[SegmentRow, int]
) -> Iterator[SegmentRow | DetectionRow]:
    segment, sharing = given
    yield segment
    for frame, found in detections_in(source.open(segment), segment.spans, settings, sharing):
        yield from (DetectionRow(segment.video, frame, each.label, each.score, *each.box) for each in found)


@stage(
    reads=[SEGMENTS, DETECTIONS],
    writes=[FOUND_TRACKS],
    settings=[*(f"detect.{name}" for name in (*_LINKING, "model")), "track"],
    decodes_video=True,
    bare=True,
    group="finding",
    version=3,
)
def found_tracks(context: StageContext) -> Work:
    """For a source of bare videos: detections and classless movers linked by flow, and cut where in doubt."""
    settings, masking = _detect_settings(context, *_LINKING, "model"), context.settings.track
    if context.source.bare:
        check_labels(settings)
    masks = settings.masks and masking.model_copy(update={"enabled": True}).identity
    shaping = [settings.model_dump(mode="json", include=set(_LINKING)), masks]
    return Work(partial(_found_tracks, context.source, settings, masking), {"settings": shaping})


def _found_tracks(
    source: Source, settings: DetectSettings, masking: TrackSettings, item: Item
) -> Iterator[FoundTrackRow | Rejection]:
    segment, by_frame = item.one(SEGMENTS), defaultdict(list)
    for row in item.rows(DETECTIONS):
        by_frame[row.frame].append(Detection((row.x1, row.y1, row.x2, row.y2), row.score, row.label))
    clip = source.open(segment)
    finds = [find_tracks(clip, span, by_frame, settings) for span in segment.spans]
    found = [each for own in finds for each in own.found]
    if settings.masks:
        tracks = with_masks(clip, [each.track for each in found], masking)
        found = [replace(each, track=track) for each, track in zip(found, tracks, strict=True)]
    for number, each in enumerate(found, 1):
        start, end = each.track.span
        times = tuple(round(clip.time_at(frame), 4) for frame in range(start, end + 1))
        named = each.label, each.detected_as, each.score, each.doubted
        yield FoundTrackRow(item.id, str(number), start, end, *named, each.track.to_json(), times)
    lost = {f"{item.id}:{each.kind}@{each.first_frame}": _why_lost(clip, each) for own in finds for each in own.lost}
    if found:
        yield from (Rejection(name, reason) for name, reason in lost.items())
    else:
        sought = f"no {' or '.join(settings.labels)}" if settings.labels else "nothing"
        yield Rejection(
            item.id, next(iter(lost.values()), f"{sought} was found and followed for long enough to caption")
        )


def _why_lost(clip: Clip, lost: Lost) -> str:
    return (
        f"something that moves was detected, but could not be followed for long enough: {lost.kind}, from "
        f"{clip.time_at(lost.first_frame):.1f} to {clip.time_at(lost.last_frame):.1f} s. "
        "Try a higher detect.fps, or a lower detect.min_seconds"
    )


FINDING = in_order((videos, shots, detections, found_tracks))
