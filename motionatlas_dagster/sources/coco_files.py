"""What the COCO-like layouts share: finding their JSON files, their categories and their frames."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, Literal

from motionatlas_dagster.errors import InputError
from motionatlas_dagster.sources.big_json import elements
from motionatlas_dagster.sources.files import Folder, head
from motionatlas_dagster.sources.index import Indexed, IndexWriter, indexed
from motionatlas_dagster.sources.layout import Scan, guarded
from motionatlas_dagster.sources.listing import Listing, Problem
from motionatlas_dagster.sources.track_builder import TrackBuilder
from motionatlas_dagster.sources.values import Id, Loose, Shape, parse

Kind = Literal["youtube-vis", "tao", "coco-video", "cvat-coco", "posetrack"]
HEAD_BYTES = 4 * 2**20
"""Enough to get past the longest list of categories."""
MAX_FILES_TRIED = 40
POSETRACK_FOLDERS = ("annotations", "posetrack_data")


class _Category(Loose):
    id: Id
    name: str = ""
    synset: str | None = None
    keypoints: list[str] | None = None


def kind_of(file: Path) -> Kind | None:
    """From the field names near the file's start, so that a file of several GB is told at once."""
    fields = set(re.findall(r'"([a-z_]+)"\s*:', text := head(file, HEAD_BYTES)))
    if "file_names" in fields or ("category_id" in fields and fields & {"segmentations", "bboxes"}):
        return "youtube-vis"
    if {"vid_id", "file_name"} <= fields and "video_id" not in fields:
        return "posetrack"
    if not fields & {"videos", "video_id"} and "file_name" in fields:
        # A long video's list of images can fill the head.
        tracked = "track_id" in fields or ("image_id" not in fields and "frame_000000." in text)
        return "cvat-coco" if tracked else None
    if not fields & {"videos", "video_id"} or not fields & {
        "images",
        "annotations",
        "tracks",
        "neg_category_ids",
        "width",
    }:
        return None
    if "sequences" in fields or "masklet" in fields:
        return None
    return "tao" if fields & {"tracks", "frame_index", "neg_category_ids", "amodal_bbox"} else "coco-video"


def annotation_files(kinds: tuple[Kind, ...], folder: Folder) -> list[Path]:
    """TAO describes each split in several files; the one with the most tracks and with visible boxes is read."""
    if folder.only:
        return [file for file in folder.annotation_files(".json") if kind_of(file) in kinds]
    below = filter(None, map(folder.folder, ("annotations", "amodal_annotations")))
    for place in (folder, *map(Folder, below)):
        files = [file for file in place.files([".json"])[:MAX_FILES_TRIED] if kind_of(file) in kinds]
        if files and "posetrack" in kinds:  # A file for each video.
            files += [file for file in place.files([".json"])[MAX_FILES_TRIED:] if kind_of(file) in kinds]
        names = {file.stem for file in files}
        if files:
            return [
                file
                for file in files
                if f"{file.stem}_with_freeform" not in names
                and not (file.stem.endswith("_lvis_v1") and file.stem.removesuffix("_lvis_v1") in names)
            ]
    return []


def parsed(shape: type[Shape], file: Path, key: str, index: IndexWriter) -> Iterator[Shape]:
    """The elements of one of the file's lists. One that has the wrong shape becomes a problem."""
    for place, value in elements(file, key):
        try:
            yield parse(shape, value, f"{file}, {place}")
        except InputError as error:
            index.problem(f"{file.name}, {place}", str(error))


def category_labels(file: Path, index: IndexWriter) -> dict[str | None, str]:
    """The synset comes first, since LVIS names the category of all people `baby`."""
    labels: dict[str | None, str] = {}
    for category in parsed(_Category, file, "categories", index):
        synset = re.fullmatch(r"(.+)\.[a-z]\.\d+", category.synset or "")
        label = (synset[1] if synset else category.name).replace("_", " ")
        labels[category.id] = "" if label == "unknown" else label
    return labels


def posed(keypoints: Any, names: Callable[[], dict[str | None, list[str]]], category: str | None) -> dict[str, Any]:
    """What an annotation's keypoints add to its item in an index. Nothing where none is visible."""
    if not keypoints or (isinstance(keypoints, list) and not any(keypoints)):
        return {}
    return {"keypoints": keypoints, "names": names().get(category, [])}


def point_names(file: Path) -> dict[str | None, list[str]]:
    """By category."""
    listed = (value for _, value in elements(file, "categories") if isinstance(value, dict) and value.get("keypoints"))
    return {
        each.id: each.keypoints or [] for each in (parse(_Category, value, f"{file}, categories") for value in listed)
    }


def add_pose(builder: TrackBuilder, frame: int, item: dict[str, Any]) -> None:
    if "keypoints" in item:
        builder.point_names = builder.point_names or item["names"]
        builder.add_keypoints(frame, item["keypoints"])


def listings(
    files: list[Path],
    scan: Scan,
    fill: Callable[[Path, IndexWriter], None],
    build: Callable[[Path, Indexed, Path], Listing],
) -> Iterator[Listing | Problem]:
    """`fill` keys each video by its folder of frames, as the file spells it."""
    for file in files:
        roots, empty = _frame_roots(file), True
        for entry in indexed(scan.cache, fill.__module__, [file], partial(fill, file)):
            empty = False
            if isinstance(entry, Problem):
                yield entry
            elif not (media := scan.finder.find(entry.key, *roots)):
                places = " or ".join(str(root) for root in roots[:3])
                yield Problem(entry.key, f"{file}: missing video: there is no folder {entry.key} in {places}")
            elif (first := scan.seen.setdefault(str(media), str(file))) != str(file):
                yield Problem(f"{file.name}, {entry.key}", f"{file}: {entry.key} was already read from {first}")
            else:
                yield from guarded(entry.key, partial(build, file, entry, media))
        if empty:
            yield Problem(file.name, f"{file}: holds no annotations; an evaluation split comes without them")


def _frame_roots(file: Path) -> list[Path]:
    split = file.stem.removeprefix("instances_")
    places = (f"{split}/JPEGImages", "JPEGImages", "frames", split, "images", ".")
    roots = [base / place for base in (file.parent, file.parent.parent) for place in places]
    # PoseTrack keeps annotations/SPLIT/VIDEO.json, and names each image from the folder above those.
    roots += file.parents[2:3] if file.parent.parent.name.lower() in POSETRACK_FOLDERS else ()
    return sorted((root for root in roots if root.is_dir()), key=lambda root: root in file.parents)
