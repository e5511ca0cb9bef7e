"""MOTS and KITTI MOTS: a line of RLE for each mask, or a 16-bit PNG for each frame. Id 2005 is class 2."""

import dataclasses
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from motionatlas_dagster.errors import InputError
from motionatlas_dagster.media.clip import Clip
from motionatlas_dagster.sources import notes
from motionatlas_dagster.sources.delimited import whole_number
from motionatlas_dagster.sources.files import (
    Folder,
    bare_name,
    composed,
    head,
    read_ini,
    read_lines,
    stamp_of,
    video_lines,
)
from motionatlas_dagster.sources.layout import Layout, Scan, guarded
from motionatlas_dagster.sources.listing import Entity, Listing, Problem, Read
from motionatlas_dagster.sources.mask_images import labelled_masks
from motionatlas_dagster.sources.mask_tracks import MOTS_IGNORED
from motionatlas_dagster.sources.mot import Info, sequence_media, truth_in
from motionatlas_dagster.sources.numbering import numbering
from motionatlas_dagster.sources.options import FRAME_OPTIONS, ReadOptions
from motionatlas_dagster.sources.pairing import find_video, no_video, video_name
from motionatlas_dagster.sources.track_builder import FrameNames, TrackBuilders
from motionatlas_dagster.sources.values import Rle, parse

CLASSES = ("car", "person")
KITTI_FPS = 10.0
_ROW = re.compile(r"^(?:[0-9]+[ \t]+){5}[0-o]*[:-o][0-o]*\s*$", re.MULTILINE)


def _is_text(file: Path | None) -> bool:
    return bool(file and _ROW.search(head(file, 2**14).lstrip("\ufeff").replace("\r", "\n")))


def _annotations(folder: Folder) -> list[Path]:
    """Text files, or else folders of PNGs: the two forms hold the same masks."""
    if not folder.only and (truth := truth_in(folder)):
        return [truth] if _is_text(truth) else []
    text = None if folder.only else folder.folder("instances_txt")
    files = (Folder(text) if text else folder).annotation_files(".txt")
    if any(map(_is_text, files[:5])):
        return list(filter(_is_text, files))
    if (
        folder.only
        or not (pictures := folder.folder("instances"))
        or not folder.folder("images", "training", "image_02")
    ):
        return []
    return [place for place in Folder(pictures).folders() or [pictures] if Folder(place).files([".png"])]


def _read(folder: Folder, scan: Scan) -> Iterator[Listing | Problem]:
    if not (origins := _annotations(folder)):
        yield Problem(folder.path.name, f"{folder.path}: has no gt/gt.txt; a test split comes without tracks")
    for origin in origins:
        if origin.name.lower() == "gt.txt" and not folder.only:
            yield from guarded(composed(folder.path.name), partial(_sequence, folder, origin, scan))
            continue
        name = bare_name(origin)
        kitti = None if scan.videos else scan.finder.find(f"image_02/{name}", folder.path / "training", folder.path)
        if media := kitti or find_video([name], folder.path, scan, alone=len(origins) == 1):
            yield from guarded(
                name, partial(_listing, video_name(media), media, KITTI_FPS if kitti else None, origin, scan)
            )
        else:
            yield no_video(name, origin, [name])


def _sequence(folder: Folder, truth: Path, scan: Scan) -> Listing:
    info = parse(Info, read_ini(ini := folder.file("seqinfo.ini")), ini)
    return _listing(composed(folder.path.name), sequence_media(folder, info, scan), info.framerate, truth, scan)


def _listing(video: str, media: Path, fps: float | None, origin: Path, scan: Scan) -> Listing:
    read: Read = partial(_from_pictures if origin.is_dir() else _from_text, origin, scan.options)
    return Listing(video, media, fps, stamp_of(media, origin), read)


def _from_pictures(folder: Path, options: ReadOptions, video: str, clip: Clip) -> Iterator[Entity | Problem]:
    names = Folder(folder).file("labels.txt")
    classes = tuple(read_lines(names)) if names else CLASSES
    for found in labelled_masks(folder, {}, video, clip, options):
        if isinstance(found, Problem):
            yield found
        elif found.track_id != str(MOTS_IGNORED):
            kind = int(found.track_id) // 1000 if found.track_id.isdecimal() else 0
            yield dataclasses.replace(found, label=_label(kind, classes))


def _from_text(file: Path, options: ReadOptions, video: str, clip: Clip) -> Iterator[Entity | Problem]:
    builders, rows = TrackBuilders(video, clip, file), []
    for line, text in video_lines(file):
        try:
            if (cells := text.split()) and len(cells) != 6:
                raise InputError(f"has {len(cells)} columns; expected frame, id, class, height, width and an RLE")
            if cells:
                rows.append((line, [whole_number(cell, "a value") for cell in cells[:5]], cells[5]))
        except InputError as error:
            yield Problem(f"{video}, line {line}", f"{file}, line {line}: {error}")
    written, images = {numbers[0] for _, numbers, _ in rows}, FrameNames(clip).numbers
    if images and written <= images.keys() and options.first_frame is None and not options.frame_step:
        notes.decided("a row goes with the image of its number")
        frames = {number: images[number] for number in written}
        annotated = list(range(max(frames.values(), default=0) + 1))
    else:
        # MOTSChallenge counts from 1 in gt.txt, and KITTI MOTS from 0.
        counting = numbering(written, int(file.name.lower() == "gt.txt"), clip, options, file)
        frames = {number: counting.frame(number) if number >= counting.first else -1 for number in written}
        annotated = counting.up_to(min(max(frames.values(), default=0), clip.frame_count))
    for line, (number, track, kind, height, width), counts in rows:
        if track != MOTS_IGNORED:
            builder = builders[str(track)]
            builder.label = _label(kind, CLASSES)
            with builder.at(f"line {line}"):
                rle = parse(Rle, {"size": [height, width], "counts": counts}, "broken RLE")
                builder.add_runs(frames[number], rle.counts, (width, height))
    yield from builders.finish(annotated)


def _label(kind: int, classes: tuple[str, ...]) -> str:
    return classes[kind - 1] if 1 <= kind <= len(classes) else ""


def _is_test_sequence(folder: Folder) -> bool:
    return folder.path.name.startswith("MOTS") and bool(folder.file("seqinfo.ini")) and not truth_in(folder)


MOTS = Layout(
    "instances_txt/SEQUENCE.txt or instances/SEQUENCE/ beside images/SEQUENCE/, or SEQUENCE/gt/gt.txt of RLE rows",
    lambda folder: _annotations(folder) or _is_test_sequence(folder),
    _read,
    in_files=True,
    options=(*FRAME_OPTIONS, "videos"),
)
