"""The MotionAtlas record: one entity a row, as JSONL or Parquet."""

import dataclasses
import itertools
import posixpath
from collections.abc import Collection, Iterator
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from pydantic import AliasChoices, BeforeValidator, Field

from motionatlas_dagster.core import limits
from motionatlas_dagster.core.hashing import digest
from motionatlas_dagster.errors import InputError
from motionatlas_dagster.media.clip import Clip
from motionatlas_dagster.media.keypoints import COCO_POINTS
from motionatlas_dagster.media.track import Track
from motionatlas_dagster.sources.files import Folder, bounded_lines, composed, head, reading, stamp_of
from motionatlas_dagster.sources.index import Indexed, IndexWriter, indexed
from motionatlas_dagster.sources.layout import Layout, Scan, guarded, missing
from motionatlas_dagster.sources.listing import Entity, Listing, Problem
from motionatlas_dagster.sources.nesting import loads
from motionatlas_dagster.sources.track_builder import TrackBuilder
from motionatlas_dagster.sources.values import Id, Loose, Rate, Side, parse

VIDEOS = "videos"
_IDS = "ids"
"""The key in an index under which each given id stands with its video."""

NewIds = dict[str, str]


def _decoded(value: Any) -> Any:
    """Parquet files often keep nested values as JSON text."""
    if isinstance(value, str) and value.startswith("{'"):
        raise ValueError("it is Python's str() of a dict, in which RLE counts are bytes, b'...'; save it as JSON")
    return loads(value) if isinstance(value, str) else value


class _Record(Loose):
    video: str = Field(min_length=1)
    id: Id | None = None
    track: Id | None = Field(None, validation_alias=AliasChoices("track", "track_id"))
    source: str | None = None
    label: str | None = None
    expressions: list[str] | None = None
    fps: Rate | None = None
    annotation: Any


_COLUMNS = (*_Record.model_fields, "track_id")


class _Frame(Loose):
    frame_idx: int
    mask: Annotated[Any, BeforeValidator(_decoded)] = None
    bbox: list[float] | None = None
    keypoints: Annotated[Any, BeforeValidator(_decoded)] = None


class _Frames(Loose):
    frames: list[_Frame]
    size: tuple[Side, Side] | None = None
    """Height and width of the picture in which boxes were measured, if that is not the video."""
    keypoint_names: list[str] | None = None
    """Unset: COCO's 17."""


class _Body(Loose):
    annotation: Annotated[_Frames, BeforeValidator(_decoded)]


def _record_files(folder: Folder) -> list[Path]:
    files = folder.annotation_files(".jsonl", ".ndjson", ".parquet")
    return files if folder.only else [file for file in files if _has_records(file)]


def _has_records(file: Path) -> bool:
    try:
        sound = False
        for _, row in itertools.islice(rows_of(file, _COLUMNS), 20):
            if isinstance(row, dict) and "video" in row and "annotation" in row:
                return True
            sound = sound or not isinstance(row, InputError)
        return not sound and all(field in head(file, 2**16) for field in ('"video"', '"annotation"'))
    except InputError:
        # Reading it again will tell the user what is wrong with it.
        return True


def rows_of(file: Path, columns: Collection[str] | None = None) -> Iterator[tuple[str, Any]]:
    """Each row's place and value; the value is an InputError where a line is not JSON. Parquet reads only `columns`."""
    return _parquet_rows(file, columns) if file.suffix.lower() == ".parquet" else _json_rows(file)


def entity_from(annotation: Any, entity_id: str, clip: Clip, origin: Path, label: str = "") -> Entity | Problem:
    """The entity that a record's `annotation` marks."""
    return _filled(TrackBuilder(entity_id, entity_id, clip, origin, clip.stored_size, label), annotation)


def annotation_of(track: Track) -> dict[str, Any]:
    """A record's `annotation`, which reads back as the same track."""
    size = [track.size[1], track.size[0]]
    frames = []
    for frame in sorted({*track.regions, *track.absent}):
        region = track.regions.get(frame)
        mask = {"size": size, "counts": region.counts} if region and region.counts else None
        frames.append({"frame_idx": frame, "mask": mask, "bbox": list(region.box) if region and not mask else None})
    return {"frames": frames, "size": size}


def _json_rows(file: Path) -> Iterator[tuple[str, Any]]:
    for number, line in bounded_lines(file, limits.MAX_RECORD_BYTES):
        if isinstance(line, InputError):
            yield f"line {number}", line
        # Joining files leaves a byte-order mark at the start of a line.
        elif line := line.lstrip("\ufeff").strip():
            try:
                row = loads(line)
            except ValueError as error:
                row = InputError(f"not valid JSON ({getattr(error, 'msg', error)}); write one whole record a line")
            yield f"line {number}", row


def _parquet_rows(file: Path, wanted: Collection[str] | None) -> Iterator[tuple[str, Any]]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with reading(file), pq.ParquetFile(file, buffer_size=2**20, pre_buffer=False) as table:
            columns = [name for name in table.schema_arrow.names if wanted is None or name in wanted]
            batches = table.iter_batches(16, columns=columns, use_threads=False)
            for number, row in enumerate((row for batch in batches for row in batch.to_pylist()), 1):
                yield f"row {number}", row
    except pa.ArrowException as error:
        raise InputError(f"{file}: not a readable Parquet file: {error}") from error


def _fill(files: list[Path], index: IndexWriter) -> None:
    for file in files:
        for place, row in rows_of(file, _COLUMNS):
            try:
                if isinstance(row, InputError):
                    raise row
                _add(index, parse(_Record, row), file, place)
            except InputError as error:
                named = isinstance(row, dict) and row.get("id") is not None and not index.recall(["id", str(row["id"])])
                index.problem(str(row["id"]) if named else f"{file.name}, {place}", f"{file}, {place}: {error}")


def _add(index: IndexWriter, record: _Record, file: Path, place: str) -> None:
    video = posixpath.normpath(composed(record.video).replace("\\", "/"))
    fps = index.recall(["fps", video, record.source])
    if record.fps and fps and record.fps != fps:
        raise InputError(f"`fps` is {record.fps:g}, but an earlier record of {video} says {fps:g}")
    if record.id and (first := index.recall(["id", record.id])):
        raise InputError(f"duplicate id {record.id!r}, first used in {first}")
    if record.id:
        index.note(["id", record.id], f"{file.name}, {place}")
        index.add(_IDS, [video, record.id])
    index.note(["fps", video, record.source], fps or record.fps)
    index.video([video, record.source], {"fps": fps or record.fps})
    # No line number goes in: a record added above must not change this video's digest.
    index.add([video, record.source], dict(record) | {"file": file.name})


def _read(folder: Folder, scan: Scan) -> Iterator[Listing | Problem]:
    files = _record_files(folder)
    if len({file.suffix.lower() == ".parquet" for file in files}) > 1:
        raise InputError(f"{folder.path}: holds records both as JSONL and as Parquet; name the file to read")
    found = indexed(scan.cache, "records", files, partial(_fill, files))
    taken: dict[str, NewIds] | None = None
    for video, group in itertools.groupby(found, lambda entry: isinstance(entry, Indexed) and entry.key[0]):
        places: dict[tuple[str, Path | None], list[Indexed]] = {}
        for entry in group:
            if isinstance(entry, Problem):
                yield entry
            else:
                places.setdefault(_locate(entry, folder, scan), []).append(entry)
        for (name, media), entries in places.items():
            taken = _taken_ids(entries[0], folder.path, scan) if taken is None else taken
            new_ids = taken.get(str(video), {})
            if media:
                yield from guarded(name, partial(_listing, name, media, folder.path, entries, new_ids))
            else:
                yield from (missing(ids[0], folder.path / str(video)) for ids, _ in _named(name, entries, new_ids))


def _taken_ids(entry: Indexed, folder: Path, scan: Scan) -> dict[str, NewIds]:
    """By video, the ids that an earlier folder of records used too. Each gets its own folder in front."""
    place = folder.relative_to(scan.root).as_posix()
    taken: dict[str, NewIds] = {}
    # Records at the root are the only ones that are read.
    for video, given in dataclasses.replace(entry, key=_IDS).items() if folder != scan.root else ():
        if scan.seen.setdefault(given, place) != place:
            taken.setdefault(video, {})[given] = f"{place}/{given}"
    return taken


def _locate(entry: Indexed, folder: Folder, scan: Scan) -> tuple[str, Path | None]:
    """The release keeps each video's path under its own dataset, which is looked for as videos/SOURCE or SOURCE."""
    video, source = entry.key
    if source:
        for root in (folder.path / VIDEOS, folder.path, scan.root):
            if media := scan.finder.find(f"{source}/{video}", root):
                return f"{source}/{video}", media
    if media := scan.finder.find(video, folder.path, scan.root):
        return video, media
    return video, None


def _listing(video: str, media: Path, folder: Path, entries: list[Indexed], new_ids: NewIds) -> Listing:
    stamp = digest(stamp_of(media), [entry.digest for entry in entries], new_ids)
    fps = next((entry.header["fps"] for entry in entries if entry.header["fps"]), None)
    read = partial(_entities, folder, entries, new_ids)
    return Listing(video, media, fps, stamp, read, sum(entry.count for entry in entries))


def _named(video: str, entries: list[Indexed], new_ids: NewIds) -> Iterator[tuple[tuple[str, str], dict[str, Any]]]:
    """Each record with its entity id and track id. Without either, a video's records are numbered from 0."""
    for position, record in enumerate(record for entry in entries for record in entry.items()):
        track_id = record["track"] or record["id"] or str(position)
        yield (new_ids.get(record["id"], record["id"]) or f"{video}:{track_id}", track_id), record


def _entities(
    folder: Path, entries: list[Indexed], new_ids: NewIds, video: str, clip: Clip
) -> Iterator[Entity | Problem]:
    if sum(entry.count for entry in entries) > limits.MAX_ENTITIES_PER_VIDEO:
        raise InputError(f"{clip.path}: more than the limit of {limits.MAX_ENTITIES_PER_VIDEO:,} entities a video")
    used: set[str] = set()
    found: list[Entity | Problem] = []
    frames: set[int] = set()
    for position, ((entity_id, track_id), record) in enumerate(_named(video, entries, new_ids), 1):
        file = folder / record["file"]
        if entity_id in used:
            found.append(Problem(f"{video}, record {position}", f"{file}: duplicate id {entity_id!r}"))
            continue
        used.add(entity_id)
        builder = TrackBuilder(
            entity_id, track_id, clip, file, clip.stored_size, record["label"] or "", record["expressions"] or []
        )
        found.append(_filled(builder, record["annotation"]))
        frames |= builder.given
    # A record that ends early would pass its own checks, a frame late.
    if (min(frames, default=0), max(frames, default=0)) == (1, clip.frame_count):
        raise InputError(
            f"{file}: `frame_idx` runs from 1 to {clip.frame_count}, past the end of {clip.path.name}; "
            "frames count from 0"
        )
    return iter(found)


def _filled(builder: TrackBuilder, annotation: Any) -> Entity | Problem:
    with builder.at(f"record {builder.entity_id}"):
        _add_frames(builder, parse(_Body, {"annotation": annotation}).annotation)
    return builder.finish()


def _add_frames(builder: TrackBuilder, annotation: _Frames) -> None:
    if annotation.size:
        builder.box_size = annotation.size[1], annotation.size[0]
    builder.point_names = annotation.keypoint_names or COCO_POINTS
    for frame in annotation.frames:
        with builder.at(f"record {builder.entity_id}, frame {frame.frame_idx}"):
            if frame.model_fields_set == {"frame_idx"}:
                raise InputError("has neither `mask` nor `bbox`; give either as null where the entity is not visible")
            # Parquet can spell a missing struct as a struct of nulls.
            mask = None if isinstance(frame.mask, dict) and not any(frame.mask.values()) else frame.mask
            if frame.bbox and not mask:
                builder.add_xyxy(frame.frame_idx, frame.bbox)
            elif mask or not frame.keypoints:
                builder.add_segmentation(frame.frame_idx, mask)
            if frame.keypoints:
                builder.add_keypoints(frame.frame_idx, frame.keypoints)


RECORDS = Layout(
    "a .jsonl or .parquet file whose rows have `video` and `annotation.frames`", _record_files, _read, in_files=True
)
