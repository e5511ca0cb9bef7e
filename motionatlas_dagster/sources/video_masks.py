"""A video file, or a folder of frames, beside a folder of PNG masks."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from motionatlas_dagster.media.video import VIDEO_SUFFIXES
from motionatlas_dagster.sources.files import Folder, bare_name, composed, stamp_of
from motionatlas_dagster.sources.layout import Layout, Scan, guarded
from motionatlas_dagster.sources.listing import Listing, Problem
from motionatlas_dagster.sources.mask_images import labelled_masks, masks_by_entity
from motionatlas_dagster.sources.options import FRAME_OPTIONS, NO_OPTIONS, ReadOptions

_ROLE = re.compile(r"[-_ .](orig|original|video|rgb|frames|masks?|seg|labels?|annotations?)$")


def mask_listing(video: str, media: Path, masks: Path, options: ReadOptions = NO_OPTIONS) -> Listing:
    """`masks` holds a PNG for each annotated frame, or a folder of them for each entity."""
    inside = Folder(masks)
    if not inside.files([".png"]) and (objects := inside.folders()):
        read = partial(masks_by_entity, objects, options=options)
        return Listing(video, media, None, stamp_of(media, *objects), read, len(objects))
    return Listing(video, media, None, stamp_of(media, masks), partial(labelled_masks, masks, {}, options=options))


def _pairs(folder: Folder) -> dict[Path, Path | None]:
    """Each video with its masks: by name, or because there is only one of each. Empty if no video has any."""
    parent = folder.folder("masks", "mask", "annotations")
    videos = folder.files(VIDEO_SUFFIXES)
    if not videos and parent and (place := folder.folder("videos", "frames", "images")):
        videos = Folder(place).files(VIDEO_SUFFIXES) or Folder(place).folders() or [place]
    if not videos:
        return {}
    candidates = [
        path for path in (*folder.folders(), *(Folder(parent).folders() if parent else ())) if path not in videos
    ]
    exact = {composed(path.name): path for path in candidates}
    # Where `cat` and `cat_masks` both exist, the first is likely to hold frames.
    alike = {_plain(path.name): path for path in candidates}
    names = {video: bare_name(video) for video in videos}
    pairs = {
        video: exact.get(f"{name}_masks") or exact.get(name) or alike.get(_plain(name)) for video, name in names.items()
    }
    # The one folder beside CVAT's XML holds frames.
    if len(videos) == 1 and not pairs[videos[0]] and not folder.file("annotations.xml"):
        pairs[videos[0]] = parent or (candidates[0] if len(candidates) == 1 else None)
    pairs = {video: masks for video, masks in pairs.items() if folder.only in (None, video.name)}
    return pairs if any(masks and _has_masks(masks) for masks in pairs.values()) else {}


def _has_masks(path: Path) -> bool:
    inside = Folder(path)
    return any(place.files([".png"]) for place in (inside, *map(Folder, inside.folders()[:1])))


def _plain(name: str) -> str:
    return _ROLE.sub("", composed(name).casefold())


def _read(folder: Folder, scan: Scan) -> Iterator[Listing | Problem]:
    owners: dict[Path, Path] = {}
    for media, masks in _pairs(folder).items():
        if not masks:
            yield Problem(media.name, f"{media}: has no masks: expected a folder {bare_name(media)}/ of PNG files")
        elif owners.setdefault(masks, media) != media:
            yield Problem(media.name, f"{media}: left out, since {masks} was read with {owners[masks].name}")
        else:
            yield from guarded(bare_name(media), partial(mask_listing, bare_name(media), media, masks, scan.options))


VIDEO_MASKS = Layout(
    "VIDEO.mp4 beside a folder VIDEO/ or masks/VIDEO/ of numbered PNGs",
    _pairs,
    _read,
    in_files=True,
    options=FRAME_OPTIONS,
)
