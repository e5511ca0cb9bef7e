"""The video that a tracker's output belongs to. Trackers seldom write down where it is."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from motionatlas_dagster.media.folder import IMAGE_SUFFIXES
from motionatlas_dagster.media.video import VIDEO_SUFFIXES
from motionatlas_dagster.sources import notes
from motionatlas_dagster.sources.files import Folder, bare_name, composed, stamp_of
from motionatlas_dagster.sources.layout import Scan, guarded
from motionatlas_dagster.sources.listing import Listing, Problem, Read
from motionatlas_dagster.sources.mirror import is_mask_video

VIDEO_FOLDERS = ("videos", "video", "clips")
FRAME_FOLDERS = ("img1", "images", "frames", "img", "imgs", "jpegimages")
"""In any letter case."""
_ROLE = re.compile(
    r"[-_ .](tracks?|tracking|tracked|results?|boxes|masks?|seg|segments|matte|alpha|sam2?|annotations?|mot)$", re.I
)
# Ultralytics draws its boxes on an AVI of the video's own name.
_SUFFIXES = sorted(VIDEO_SUFFIXES, key=lambda suffix: (suffix == ".avi", suffix))


def find_video(names: Sequence[str], near: Path, scan: Scan, alone: bool, but: Path | None = None) -> Path | None:
    """The video or folder of frames called by one of `names`, from the folder `near` up to the source's own.

    Annotations that are `alone`, with none for another video beside them, also go with a video that is alone.
    """
    names = [*names, *(_ROLE.sub("", name) for name in names)]
    if (given := scan.videos) and given.is_file():
        return given if alone or {given.name, given.stem} & set(names) else None
    places = [scan.finder.open(given)] if given else list(_places(near, scan))
    files = (place.file(name + suffix) for name in names for place in places for suffix in ("", *_SUFFIXES))
    if videos := [file for file in files if file and file != but and file.suffix.lower() in VIDEO_SUFFIXES]:
        return min(videos, key=is_mask_video)
    for folder in (place.folder(name) for name in names for place in places):
        if folder and folder not in (near, but) and (frames := _frames_folder(folder)):
            return frames
    return _only_video(places, near, scan) if alone else None


def find_frames(stem: str, near: Path, scan: Scan) -> Path | None:
    """The folder that has an image of this name."""
    given = [scan.finder.open(scan.videos)] if scan.videos and scan.videos.is_dir() else []
    places = given if scan.videos else _places(near, scan)
    return next((place.path for place in places if place.file(*(stem + suffix for suffix in IMAGE_SUFFIXES))), None)


def _frames_folder(folder: Path) -> Path | None:
    """The folder, or its usual subfolder, if that holds images."""
    inside = Folder(folder)
    below = (place for name in FRAME_FOLDERS if (place := inside.folder(name)) and Folder(place).files(IMAGE_SUFFIXES))
    return next(below, folder if len(inside.files(IMAGE_SUFFIXES)) > 1 else None)


def no_video(item: str, origin: Path, names: Sequence[str] = ()) -> Problem:
    called = f" called {names[0]}" if names else ""
    return Problem(item, f"{origin}: missing video: found none{called} beside it. Give --videos FILE_OR_FOLDER")


def paired(files: Sequence[Path], scan: Scan, reader: Callable[[Path], Read]) -> Iterator[Listing | Problem]:
    """A listing for each of `files`, which is about the one video that has its name."""

    def listing(file: Path, media: Path) -> Listing:
        return Listing(video_name(media), media, None, stamp_of(media, file), reader(file))

    for file in files:
        name = bare_name(file)
        if media := find_video([name], file.parent, scan, alone=len(files) == 1, but=file):
            yield from guarded(name, partial(listing, file, media))
        else:
            yield no_video(name, file, [_ROLE.sub("", name)])


def video_name(media: Path) -> str:
    if not media.is_dir():
        return composed(media.stem)
    return composed(media.parent.name if media.name.lower() in (*FRAME_FOLDERS, "default") else media.name)


def _places(near: Path, scan: Scan) -> Iterator[Folder]:
    for folder in (near, *near.parents):
        if folder.is_relative_to(scan.root):
            yield (here := scan.finder.open(folder))
            yield from map(scan.finder.open, filter(None, map(here.folder, (*VIDEO_FOLDERS, *FRAME_FOLDERS))))


def _only_video(places: list[Folder], near: Path, scan: Scan) -> Path | None:
    videos = {file for place in places for file in place.files(VIDEO_SUFFIXES) if not is_mask_video(file)}
    # Annotations in a folder of their own may have like ones in the next folder, which are about another video.
    if len(videos) == 1 and (scan.videos or next(iter(videos)).is_relative_to(near) or _is_only_child(near, scan)):
        notes.decided("annotations that name no video go with the only one beside them")
        return videos.pop()
    own = (place.path for place in places if scan.videos or (place.path != near and place.path.is_relative_to(near)))
    return None if videos else next(filter(None, map(_frames_folder, own)), None)


def _is_only_child(folder: Path, scan: Scan) -> bool:
    media = {*VIDEO_FOLDERS, *FRAME_FOLDERS}
    siblings = [path for path in scan.finder.open(folder.parent).folders() if path.name.lower() not in media]
    return siblings == [folder]
