"""Videos with no annotations. Their entities are found by a run."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from motionatlas_dagster.core.paths import EXPORT_RECEIPT
from motionatlas_dagster.errors import InputError
from motionatlas_dagster.media.clip import Clip
from motionatlas_dagster.media.folder import IMAGE_SUFFIXES
from motionatlas_dagster.media.video import VIDEO_SUFFIXES
from motionatlas_dagster.sources.files import Folder, composed, is_workspace, stamp_of
from motionatlas_dagster.sources.layout import Layout, Scan, guarded
from motionatlas_dagster.sources.listing import Entity, Listing, Problem
from motionatlas_dagster.sources.options import BARE

MAX_DEPTH = 8


def unmarked(video: str, clip: Clip) -> Iterator[Entity]:
    raise InputError(f'{clip.path}: has no annotations. To have entities found, give its source format = "{BARE}"')


def _media(folder: Folder, frames: bool, depth: int = MAX_DEPTH, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Video files, or else folders of `frames`. Links are followed, but not round in a circle."""
    if not frames:
        yield from folder.annotation_files(*VIDEO_SUFFIXES)
    elif not folder.only and len(folder.files(IMAGE_SUFFIXES)) > 1:
        yield folder.path
    above = (*above, folder.path.resolve())
    for path in folder.folders() if depth and not folder.only else ():
        try:
            below = Folder(path)
        except InputError:
            continue
        # An export's clips and overlays would be captioned, and paid for, as new videos.
        if path.resolve() not in above and not is_workspace(below) and not (path / EXPORT_RECEIPT).exists():
            yield from _media(below, frames, depth - 1, above)


def holds_videos(folder: Folder) -> bool:
    return any(_media(folder, frames=False))


def _read(folder: Folder, scan: Scan) -> Iterator[Listing | Problem]:
    taken: set[str] = set()
    for media in _media(folder, frames=not holds_videos(folder)):
        place = media.relative_to(folder.path) if media != folder.path else Path(media.name)
        short = composed((place if media.is_dir() else place.with_suffix("")).as_posix())
        taken.add(name := composed(place.as_posix()) if short in taken else short)
        yield from guarded(name, partial(_listing, name, media))


def _listing(name: str, media: Path) -> Listing:
    return Listing(name, media, None, stamp_of(media), unmarked)


BARE_VIDEOS = Layout(
    "video files, or folders of numbered frames",
    lambda folder: holds_videos(folder) or any(_media(folder, frames=True)),
    _read,
    in_files=True,
    fallback=True,
)
