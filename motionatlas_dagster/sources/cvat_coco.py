"""COCO JSON of one video's frames whose annotations carry a track id, as CVAT exports it."""

import posixpath
import re
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

from motionatlas_dagster.core.hashing import digest
from motionatlas_dagster.errors import InputError
from motionatlas_dagster.media.clip import Clip
from motionatlas_dagster.media.folder import FolderClip
from motionatlas_dagster.sources import notes
from motionatlas_dagster.sources.box_rows import untracked_rows
from motionatlas_dagster.sources.coco_files import (
    add_pose,
    annotation_files,
    category_labels,
    parsed,
    point_names,
    posed,
)
from motionatlas_dagster.sources.files import Folder, composed, stamp_of
from motionatlas_dagster.sources.index import Indexed, IndexWriter, indexed
from motionatlas_dagster.sources.layout import Layout, Scan, guarded
from motionatlas_dagster.sources.listing import Entity, Listing, Problem
from motionatlas_dagster.sources.numbering import numbering
from motionatlas_dagster.sources.options import FRAME_OPTIONS, ReadOptions
from motionatlas_dagster.sources.pairing import find_video, no_video, video_name
from motionatlas_dagster.sources.shapes import turned_box
from motionatlas_dagster.sources.track_builder import FrameNames, TrackBuilders, number_in
from motionatlas_dagster.sources.values import Id, Loose, Side


class _Image(Loose):
    id: Id
    file_name: str
    width: Side | None = None
    height: Side | None = None


class _Attributes(Loose):
    track_id: Id | None = None
    rotation: float = 0


class _Annotation(Loose):
    """`iscrowd` is not read: CVAT sets it for every mask."""

    image_id: Id
    category_id: Id | None = None
    track_id: Id | None = None
    bbox: tuple[float, float, float, float] | None = None
    segmentation: Any = None
    keypoints: Any = None
    attributes: _Attributes = _Attributes()


def _fill(file: Path, index: IndexWriter) -> None:
    labels, names = category_labels(file, index), cache(partial(point_names, file))
    for image in parsed(_Image, file, "images", index):
        folder, name = posixpath.split(image.file_name.replace("\\", "/"))
        index.note(image.id, [folder, name])
        index.video(folder, [image.width, image.height] if image.width and image.height else None)
        index.add(folder, {"image": name})
    for found in parsed(_Annotation, file, "annotations", index):
        if not (place := index.recall(found.image_id)):
            index.problem(f"{file.name}, image {found.image_id}", f"{file}: `images` lacks image {found.image_id}")
            continue
        x, y, width, height = found.bbox or (0, 0, 0, 0)
        item = {
            "image": place[1],
            "track": found.track_id or found.attributes.track_id,
            "label": labels.get(found.category_id, ""),
            "mask": found.segmentation,
            "outline": turned_box((x, y, x + width, y + height), found.attributes.rotation),
        }
        index.add(place[0], item | posed(found.keypoints, names, found.category_id))


def _read(folder: Folder, scan: Scan) -> Iterator[Listing | Problem]:
    for file in (files := annotation_files(("cvat-coco",), folder)):
        entries = list(indexed(scan.cache, "cvat-coco", [file], partial(_fill, file)))
        alone = len(files) == 1 and sum(isinstance(entry, Indexed) for entry in entries) == 1
        export = file.parent.parent if file.parent.name.lower() == "annotations" else file.parent
        subset = file.stem.removeprefix("instances_").removeprefix("person_keypoints_")
        for entry in entries:
            if isinstance(entry, Problem):
                yield entry
                continue
            first = next(entry.items())["image"]
            image = scan.finder.find(
                posixpath.join(entry.key, first), export / "images" / subset, export / "images", export
            )
            names = list(filter(None, [composed(entry.key), subset]))
            if (
                media := image.parent
                if image and not scan.videos
                else find_video(names, export, scan.at(export), alone)
            ):
                video = composed(export.name) if image and not entry.key and subset == "default" else video_name(media)
                yield from guarded(video, partial(_listing, video, media, file, entry, scan.options))
            else:
                yield no_video(entry.key or file.name, file)


def _listing(video: str, media: Path, file: Path, entry: Indexed, options: ReadOptions) -> Listing:
    return Listing(video, media, None, digest(stamp_of(media), entry.digest), partial(_entities, file, entry, options))


def _entities(file: Path, entry: Indexed, options: ReadOptions, video: str, clip: Clip) -> Iterator[Entity | Problem]:
    builders, untracked = TrackBuilders(video, clip, file, entry.header and tuple(entry.header)), []
    frames = _frames([item["image"] for item in entry.items() if "track" not in item], file, clip, options)
    for item in entry.items():
        if item.get("track", "") is None:
            untracked.append(item["image"])
        elif "track" in item:
            builder = builders[item["track"]]
            builder.label = builder.label or item["label"]
            with builder.at(f"track {item['track']}, {item['image']}"):
                if (frame := frames[item["image"]]) is None:
                    raise InputError(f"matches none of the {clip.frame_count} frames in {clip.path}")
                if item["mask"]:
                    builder.add_segmentation(frame, item["mask"])
                elif any(item["outline"]) or "keypoints" not in item:
                    builder.add_outline(frame, item["outline"])
                add_pose(builder, frame, item)
    yield from untracked_rows(builders, untracked)
    yield from builders.finish(frame for frame in frames.values() if frame is not None)


def _frames(images: list[str], file: Path, clip: Clip, options: ReadOptions) -> dict[str, int | None]:
    if isinstance(clip, FolderClip) and options.first_frame is None and not options.frame_step:
        notes.decided("an annotation goes with the image of its name")
        return dict(zip(images, map(FrameNames(clip).get, images), strict=True))
    numbers = {image: number_in(posixpath.splitext(image)[0]) for image in images}
    if None in numbers.values() or len({re.sub(r"[0-9]+(\.\w+)?$", "", image) for image in images}) > 1:
        raise InputError(f"{file}: its images are not numbered frames of one video, such as frame_000000.png")
    counting = numbering([number or 0 for number in numbers.values()], 0, clip, options, file)
    return {image: counting.frame(number or 0) for image, number in numbers.items()}


CVAT_COCO = Layout(
    "annotations/instances_default.json with a track_id in each annotation, beside its video or images/",
    partial(annotation_files, ("cvat-coco",)),
    _read,
    in_files=True,
    options=(*FRAME_OPTIONS, "videos"),
    fallback=True,
)
