"""TAO, TAO-Amodal, COCO-video and PoseTrack JSON: one annotation for each object in each annotated image."""

import posixpath
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

from pydantic import AliasChoices, Field

from motionatlas_dagster.core.hashing import digest
from motionatlas_dagster.media.clip import Clip
from motionatlas_dagster.sources.coco_files import (
    Kind,
    add_pose,
    annotation_files,
    category_labels,
    listings,
    parsed,
    point_names,
    posed,
)
from motionatlas_dagster.sources.files import Folder, composed, stamp_of
from motionatlas_dagster.sources.index import Indexed, IndexWriter
from motionatlas_dagster.sources.layout import Layout, Scan
from motionatlas_dagster.sources.listing import Entity, Listing, Problem
from motionatlas_dagster.sources.track_builder import FrameNames, TrackBuilders
from motionatlas_dagster.sources.values import Id, Loose, Side, parse


class _Image(Loose):
    id: Id
    video_id: Id = Field(validation_alias=AliasChoices("video_id", "vid_id"))
    file_name: str
    width: Side | None = None
    height: Side | None = None
    is_labeled: bool | None = None


class _Annotation(Loose):
    image_id: Id
    track_id: Id = Field(validation_alias=AliasChoices("track_id", "instance_id"))
    category_id: Id | None = None
    bbox: Any = None
    segmentation: Any = None
    keypoints: Any = None
    visibility: float | None = None
    iscrowd: bool | None = None
    ignore: bool | None = None


class _Box(Loose):
    bbox: list[float]


def _fill(file: Path, index: IndexWriter) -> None:
    labels, names = category_labels(file, index), cache(partial(point_names, file))
    videos: dict[str, _Image] = {}
    shared: set[str] = set()
    for image in parsed(_Image, file, "images", index):
        folder, name = posixpath.split(image.file_name.replace("\\", "/"))
        if videos.setdefault(folder, image).video_id != image.video_id:
            shared.add(folder)
        index.note(image.id, [folder, name])
        if image.is_labeled is not False:
            index.add(folder, {"image": name})
    annotated: set[str] = set()
    for found in parsed(_Annotation, file, "annotations", index):
        if not (place := index.recall(found.image_id)):
            reason = f"{file}: track {found.track_id} is annotated in image {found.image_id}, which `images` lacks"
            index.problem(f"{file.name}, track {found.track_id}, image {found.image_id}", reason)
        elif not found.iscrowd and not found.ignore:
            annotated.add(place[0])
            index.add(
                place[0],
                {
                    "image": place[1],
                    "track": found.track_id,
                    "label": labels.get(found.category_id, ""),
                    **_region(found),
                    **posed(found.keypoints, names, found.category_id),
                },
            )
    for folder in sorted(annotated & shared):
        index.problem(
            folder or file.name, f"{file}: several videos keep their frames in {folder or '.'}; give each a folder"
        )
    for folder in annotated - shared:
        image = videos[folder]
        index.video(folder, [image.width, image.height] if image.width and image.height else None)


def _region(found: _Annotation) -> dict[str, Any]:
    """Nothing for a hidden object, which TAO-Amodal still annotates. TAO's `segmentation` is only the box's corners."""
    if found.visibility == 0:
        return {}
    shape = found.segmentation
    corners = isinstance(shape, list) and len(shape) == 1 and isinstance(shape[0], list) and len(shape[0]) == 8
    if shape and not (corners and _is_upright(shape[0])):
        return {"mask": shape}
    return {"bbox": found.bbox} if found.bbox and not (found.keypoints and found.bbox == [0, 0, 0, 0]) else {}


def _is_upright(corners: list[Any]) -> bool:
    return len(set(map(str, corners[0::2]))) <= 2 and len(set(map(str, corners[1::2]))) <= 2


def _listing(file: Path, entry: Indexed, media: Path) -> Listing:
    stamp = digest(stamp_of(media), entry.digest)
    return Listing(composed(entry.key) or media.name, media, None, stamp, partial(_entities, file, entry))


def _entities(file: Path, entry: Indexed, video: str, clip: Clip) -> Iterator[Entity | Problem]:
    builders, names = TrackBuilders(video, clip, file, entry.header and tuple(entry.header)), FrameNames(clip)
    annotated: set[int] = set()
    for item in entry.items():
        if "track" not in item:
            if (frame := names.get(item["image"])) is not None:
                annotated.add(frame)
            continue
        builder = builders[item["track"]]
        builder.label = builder.label or item["label"]
        with builder.at(f"track {item['track']}, {item['image']}"):
            if "bbox" in item:
                builder.add_xywh(names[item["image"]], parse(_Box, item).bbox)
            elif "mask" in item or "keypoints" not in item:
                builder.add_segmentation(names[item["image"]], item.get("mask"))
            add_pose(builder, names[item["image"]], item)
    return builders.finish(annotated)


def _read(kinds: tuple[Kind, ...], folder: Folder, scan: Scan) -> Iterator[Listing | Problem]:
    return listings(annotation_files(kinds, folder), scan, _fill, _listing)


def _layout(expects: str, *kinds: Kind) -> Layout:
    return Layout(expects, partial(annotation_files, kinds), partial(_read, kinds), in_files=True)


TAO = _layout("annotations/SPLIT.json or amodal_annotations/SPLIT.json beside frames/", "tao")
POSETRACK = _layout("annotations/SPLIT/VIDEO.json beside images/", "posetrack")
COCO_VIDEO = _layout("a JSON file of `videos`, `images` and `annotations`, near the frames", "coco-video", "tao")
