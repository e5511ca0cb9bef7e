"""What to tell a user whose files are in no known layout, from the files that are there."""

import itertools
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from motionatlas_dagster.errors import InputError
from motionatlas_dagster.media.folder import IMAGE_SUFFIXES
from motionatlas_dagster.media.video import VIDEO_SUFFIXES
from motionatlas_dagster.sources.delimited import first_cells, is_number
from motionatlas_dagster.sources.files import head, is_clutter
from motionatlas_dagster.sources.options import ReadOptions
from motionatlas_dagster.sources.table_files import lacking, readings

MAX_FILES = 5000
TEXTS = (".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson", ".xml")
ARRAYS = (".pkl", ".pickle", ".mat", ".h5", ".hdf5", ".npy", ".npz", ".parquet", ".xlsx", ".xls", ".ods")
BY_SUFFIX = {
    (".zip", ".tar", ".tgz", ".gz", ".7z", ".rar"): "is an archive. Unpack it, and add that folder",
    (".xlsx", ".xls", ".ods"): "is a spreadsheet. Save it as CSV in UTF-8",
    (".pkl", ".pickle", ".pt", ".pth"): "is a pickle, which could run code. Save boxes as CSV, or masks as .npz",
    (".mat", ".h5", ".hdf5"): "cannot be read. Save its boxes as CSV, or its masks as .npz",
    (".jsonl", ".ndjson", ".parquet"): "holds no records: each needs `video` and `annotation.frames`",
}


def advice(path: Path, options: ReadOptions) -> list[str]:
    """A line for each kind of file that may have been meant as annotations, or else for what is missing."""
    kinds: dict[str, list[Path]] = defaultdict(list)
    for file in itertools.islice(_files(path), MAX_FILES):
        kinds[file.suffix.lower()].append(file)
    if lines := _unread_annotations([file for files in kinds.values() for file in files[:3]], options):
        return lines
    videos, images = (
        [file for suffix in known for file in kinds[suffix]] for known in (VIDEO_SUFFIXES, IMAGE_SUFFIXES)
    )
    if videos and images:
        return [
            f"Found videos such as {min(videos)} and images such as {min(images)}. Masks must be PNG files, numbered "
            f"by frame, in a folder {min(videos).stem}/ or masks/{min(videos).stem}/ beside their video"
        ]
    if videos:
        return [f"Found videos such as {min(videos)}, and nothing that can be read as marking an entity in them"]
    if images:
        return [
            f"Found images such as {min(images)}, and no video. If they are masks, add the folder that holds both "
            "their folder and the video. If they are frames, put their annotations beside their folder, "
            "or give --format videos to have entities found"
        ]
    others = sorted(suffix or "no extension" for suffix, files in kinds.items() if files)
    return [f"It holds no video, image or annotation file, only: {', '.join(others[:10])}" if others else "It is empty"]


def overlooked(path: Path) -> bool:
    """Whether any file beside the videos may hold annotations: notes, subtitles, titles and thumbnails do not."""
    numbered: Counter[Path] = Counter()
    for file in itertools.islice(_files(path), MAX_FILES):
        suffix = file.suffix.lower()
        numbered[file.parent] += suffix in (".png", ".bmp", ".tif") and bool(re.search("[0-9]$", file.stem))
        if suffix in ARRAYS or numbered[file.parent] > 2 or (suffix in TEXTS and _lists_places(file)):
            return True
    return False


def _lists_places(file: Path) -> bool:
    try:
        text = head(file, 2**14)
    except InputError:
        return True
    named = re.search(r"(?i)(?<![a-z])(bbox|bndbox|boxes|x_?min|xtl|x1|keypoints|segmentation|track(er)?_?id)\b", text)
    rows = (re.split(r"[\s,;\[\]]+", line) for line in text.splitlines())
    # An export that failed leaves an empty file.
    return (
        not text.strip() or bool(named) or any(sum(map(is_number, cells)) >= max(4, 0.6 * len(cells)) for cells in rows)
    )


def _unread_annotations(files: list[Path], options: ReadOptions) -> list[str]:
    """For the first of each kind that looks like annotations: why it was not read, and what to do."""
    lines: dict[str, str] = {}
    for file in files:
        try:
            if file.suffix.lower() not in lines and (line := _about(file, options)):
                lines[file.suffix.lower()] = line
        except InputError as error:
            lines[file.suffix.lower()] = str(error)
    return list(lines.values())


def _about(file: Path, options: ReadOptions) -> str | None:
    suffix = file.suffix.lower()
    if known := next((text for suffixes, text in BY_SUFFIX.items() if suffix in suffixes), None):
        return f"{file}: {known}"
    if suffix in TEXTS and not head(file, 2**10).strip():
        return f"{file}: is empty"
    if suffix in (".csv", ".tsv"):
        return lacking(file, options.columns)
    if suffix == ".txt":
        return _about_text(file, options)
    if suffix == ".json":
        return _about_json(file, options)
    if suffix == ".xml":
        kind = "Pascal VOC, which has no tracks" if "<bndbox>" in head(file, 2**16) else "not CVAT's XML"
        return f"{file}: is {kind}. From CVAT, export as CVAT for video 1.1"
    return None


def _about_text(file: Path, options: ReadOptions) -> str | None:
    cells = first_cells(file)
    if file.name.lower() in ("gt.txt", "groundtruth.txt", "groundtruth_rect.txt") or re.search(r"_[0-9]+$", file.stem):
        return f"{file}: add the folder of the dataset or sequence, not this file"
    if len(cells) in (4, 8) and all(map(is_number, cells)):
        return f"{file}: if it has one box a line for each frame, call it groundtruth.txt, beside its video or frames"
    if sum(map(is_number, cells)) >= 5:
        return (
            f"{file}: has {len(cells)} columns and no header. Give them in order, as in --columns frame,track,-,x,y,w,h"
        )
    return lacking(file, options.columns) if any(len(table.columns.places) >= 2 for table in readings(file)) else None


def _about_json(file: Path, options: ReadOptions) -> str:
    keys = list(dict.fromkeys(re.findall(r'"([^"\n]{1,40})"\s*:', head(file, 2**20))))
    if {"video", "annotation"} <= set(keys):
        return f"{file}: looks like records, which go one a line in a .jsonl file"
    if {"images", "categories"} <= set(keys) or {"image_id", "bbox"} <= set(keys):
        return f"{file}: is COCO for single images: no annotation has a track_id. In CVAT, draw tracks, not shapes"
    if "from_name" in keys:
        return f"{file}: is from Label Studio, but has no video rectangles"
    if any(table.columns.places for table in readings(file)):
        return lacking(file, options.columns)
    found = f"with the keys {', '.join(keys[:10])}" if keys else "with no keys near its start"
    return f"{file}: is JSON {found}, as no known tool writes. Save boxes as a CSV of frame, track, x, y, w, h"


def _files(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
    for parent, folders, names in itertools.islice(os.walk(path), MAX_FILES):
        ours = "motionatlas.toml" in names and Path(parent) != path
        folders[:] = [] if ours else sorted(name for name in folders if not is_clutter(name))
        files = (Path(parent, name) for name in sorted(names)[:200] if not is_clutter(name) and not ours)
        yield from (file for file in files if file.is_file())
