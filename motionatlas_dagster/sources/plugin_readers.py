"""Readers that other packages register."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from motionatlas_dagster.core.hashing import digest
from motionatlas_dagster.errors import InputError
from motionatlas_dagster.media.clip import Clip
from motionatlas_dagster.sources.files import Folder, stamp_of
from motionatlas_dagster.sources.formats import FORMATS
from motionatlas_dagster.sources.layout import Layout, Scan, missing
from motionatlas_dagster.sources.listing import Entity, Listing, Problem
from motionatlas_dagster.sources.records import entity_from
from motionatlas_dagster.sources.values import Loose, Rate, parse

Read = Callable[[Path], Iterable[Mapping[str, Any]]]


class _Record(Loose):
    id: str
    video: str
    annotation: Any
    label: str = ""
    fps: Rate | None = None


def reader(name: str, suffix: str) -> Callable[[Read], Read]:
    """Register the layout `name`: files that end in `suffix`, from each of which the function yields records."""

    def register(read: Read) -> Read:
        if name in FORMATS:
            raise ValueError(f"there is already a layout called {name}")

        def files(folder: Folder) -> list[Path]:
            return folder.annotation_files(suffix.lower())

        def listings(folder: Folder, scan: Scan) -> Iterator[Listing | Problem]:
            for file in files(folder):
                yield from _listings(file, read, scan)

        # A suffix of one's own says more than the built-in layouts' guesses, so it is tried first.
        others = dict(FORMATS)
        FORMATS.clear()
        FORMATS.update({name: Layout(f"*{suffix} files", files, listings, in_files=True), **others})
        return read

    return register


def _listings(file: Path, read: Read, scan: Scan) -> Iterator[Listing | Problem]:
    try:
        found = [parse(_Record, row) for row in read(file)]
    except Exception as error:  # Whatever one file sets off in the reader, the other files go on.
        cause = error if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        yield Problem(file.name, f"{file}: {cause}")
        return
    by_video = defaultdict(list)
    for number, record in enumerate(found, 1):
        place = f"{file.relative_to(scan.root)}, record {number}"
        if (first := scan.seen.setdefault(record.id, place)) == place:
            by_video[record.video].append(record)
        else:
            yield Problem(place, f"{file}, record {number}: duplicate id {record.id!r}, first used in {first}")
    for video, records in by_video.items():
        if media := scan.finder.find(video, file.parent, scan.root):
            stamp = digest(stamp_of(media), [record.model_dump(mode="json") for record in records])
            yield Listing(video, media, records[0].fps, stamp, partial(_entities, file, records), len(records))
        else:
            yield missing(video, file.parent / video)


def _entities(file: Path, records: list[_Record], video: str, clip: Clip) -> Iterator[Entity | Problem]:
    return (entity_from(record.annotation, record.id, clip, file, record.label) for record in records)
