"""A plain table of boxes, one a row, whose header says what each column is."""

import posixpath
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from motionatlas_dagster.core.hashing import digest
from motionatlas_dagster.errors import InputError
from motionatlas_dagster.media.clip import Clip
from motionatlas_dagster.media.video import VIDEO_SUFFIXES
from motionatlas_dagster.sources import notes
from motionatlas_dagster.sources.box_rows import BoxRows, Row
from motionatlas_dagster.sources.delimited import is_number, number, whole_number
from motionatlas_dagster.sources.files import Folder, composed, stamp_of
from motionatlas_dagster.sources.hidden_tracks import refuse_ignored_tracks
from motionatlas_dagster.sources.index import Indexed, IndexWriter, indexed
from motionatlas_dagster.sources.layout import Layout, Scan, guarded, missing
from motionatlas_dagster.sources.listing import Entity, Listing, Problem
from motionatlas_dagster.sources.numbering import numbering
from motionatlas_dagster.sources.options import NO_OPTIONS, ReadOptions
from motionatlas_dagster.sources.pairing import find_video, no_video
from motionatlas_dagster.sources.table_columns import BOXES
from motionatlas_dagster.sources.table_files import Table, find_table, is_heading, lacking

TEXT = (".csv", ".tsv", ".txt")
MAX_FILES_TRIED = 200
BLANK = ("", "na", "n/a", "nan", "null", "none", "<na>")


def _holds(suffixes: tuple[str, ...], folder: Folder, options: ReadOptions = NO_OPTIONS) -> bool:
    return any(find_table(file, options.columns) for file in folder.annotation_files(*suffixes)[:MAX_FILES_TRIED])


def _read(suffixes: tuple[str, ...], folder: Folder, scan: Scan) -> Iterator[Listing | Problem]:
    found = {file: find_table(file, scan.options.columns) for file in folder.annotation_files(*suffixes)}
    tables = [table for table in found.values() if table]
    for file in found:
        if not found[file] and file.suffix.lower() in (".csv", ".tsv"):
            notes.doubt("unread table", f"not read: {lacking(file, scan.options.columns)}")
    for table in tables:
        try:
            yield from _listings(table, folder, scan, alone=len(tables) == 1)
        except InputError as error:
            if len(tables) == 1 or "video" in table.columns.places:
                raise
            yield Problem(table.file.name, str(error))


def _listings(table: Table, folder: Folder, scan: Scan, alone: bool) -> Iterator[Listing | Problem]:
    file, columns = table.file, table.columns
    if columns.twice:
        raise InputError(
            f"{file}, line {table.header_line}: two columns mean `{columns.twice}`; "
            f"choose one with --columns {columns.twice}=NAME"
        )
    notes.decided(f"columns: {columns.described()}")
    if columns.ignored:
        notes.decided(f"ignored columns: {', '.join(columns.headings[place] for place in columns.ignored)}")
    if not columns.track:
        notes.decided("no column is a track id, so a video's rows are one entity")
    for entry in indexed(scan.cache, f"csv {scan.options.columns}", [file], partial(_fill, table)):
        if isinstance(entry, Problem):
            yield entry
        elif not (media := _media(entry.key, file, folder, scan, alone)):
            yield no_video(file.name, file) if entry.key == "." else missing(entry.key, folder.path / entry.key)
        else:
            video = composed(media.name) if entry.key == "." else entry.key
            yield from guarded(video, partial(_listing, video, media, table, entry, scan.options))


def _fill(table: Table, index: IndexWriter) -> None:
    file, columns = table.file, table.columns
    label = [columns.places["label"]] if "label" in columns.places else []
    unsure = [] if "track" in columns.places else [*columns.ignored, *label]
    for line, cells in table.rows():
        place = table.place(line)
        if isinstance(cells, InputError):
            index.problem(f"{file.name}, {place}", f"{file}, {place}: {cells}")
            continue
        row = _row(table, cells)
        if not is_number(frame := row.get("frame", "")) and is_heading(frame, columns):
            continue
        if "video" in columns.places and not row.get("video"):
            index.problem(f"{file.name}, {place}", f"{file}, {place}: names no video")
            continue
        video = posixpath.normpath(composed(row.pop("video", "")).replace("\\", "/"))
        if row.get("fps") or not index.recall(video):
            index.video(video, {"fps": row.get("fps"), "separator": table.separator})
            index.note(video, True)
        index.add(video, row, line, {columns.headings[n]: cells[n][:100] for n in unsure if n < len(cells)})


def _row(table: Table, cells: list[str]) -> dict[str, str]:
    """By meaning. It goes into the video's stamp, so a cell that changes nothing must not be added to it."""
    columns = table.columns
    row = {meaning: cells[place] for meaning, place in columns.places.items() if place < len(cells)}
    if len(cells) <= max(columns.places.values()) or any(cells[len(columns.headings) :]):
        row["fault"] = f"has {len(cells)} cells, but the header has {len(columns.headings)}"
    if row.pop("outside", "").lower() in ("1", "1.0", "true", "yes"):
        row["outside"] = "1"
    if is_number(row.get("label", "0")):
        names = (cells[place] for place in columns.class_names if place < len(cells))
        if name := next((name for name in names if name and not is_number(name)), None):
            row["label"] = name
    return row


def _media(name: str, file: Path, folder: Folder, scan: Scan, alone: bool) -> Path | None:
    if name == ".":
        videos = [] if scan.videos else folder.files(VIDEO_SUFFIXES)
        beside = next((video for video in videos if video.stem == file.stem or len(videos) == 1), None)
        if beside and not alone and beside.stem not in file.stem:
            notes.doubt("pairing", f"{file}: names no video, and was taken to be about {beside.name}")
        return beside or find_video([composed(file.stem)], folder.path, scan, alone)
    names = (name, *(name + suffix for suffix in sorted(VIDEO_SUFFIXES)))
    roots = (scan.videos,) if scan.videos else (folder.path, scan.root, folder.path / "videos", scan.root / "videos")
    found = next((media for name in names if (media := scan.finder.find(name, *roots))), None)
    return found or (find_video([posixpath.basename(name)], folder.path, scan, alone=False) if scan.videos else None)


def _listing(video: str, media: Path, table: Table, entry: Indexed, options: ReadOptions) -> Listing:
    fps = number(entry.header["fps"], f"{table.file}: the fps of {video}") if entry.header["fps"] else None
    if fps is not None and not 0.001 <= fps <= 100_000:
        raise InputError(f"{table.file}: the fps of {video} is {fps:g}; it must be from 0.001 to 100,000")
    return Listing(video, media, fps, digest(stamp_of(media), entry.digest), partial(_entities, table, entry, options))


def _entities(table: Table, entry: Indexed, options: ReadOptions, video: str, clip: Clip) -> Iterator[Entity | Problem]:
    rows, convention = BoxRows(video, clip, table.file, options), table.columns.convention or "xyxy"
    others: list[dict[str, str]] = []
    for line, row, aside in entry.placed_items():
        written = row.get(table.columns.track, "") if table.columns.track else "1"
        track = re.sub(r"^(-?[0-9]+)[.,]0+$", r"\1", written)
        if track.lower() in (*BLANK, "-1"):
            rows.untracked.append(table.place(line))
            continue
        builder = rows.builders[track]
        with builder.at(table.place(line)):
            box = _box(row, BOXES[convention], table.separator)
            label = "" if row.get("label", "").lower() in BLANK else row["label"]
            rows.append(Row(table.place(line), track, whole_number(row["frame"], "the frame"), box, label))
            others.append(aside or {})
            if row.get("expression", "") not in builder.expressions:
                builder.expressions.append(row.get("expression", ""))
    if "track" not in (options.columns or ""):
        refuse_ignored_tracks(rows, others, options.box or convention)
    yield from rows.problems()
    rows.build(numbering([row.number for row in rows], 0, clip, options, table.file).frame, convention)
    yield from rows.builders.finish()


def _box(row: dict[str, str], parts: tuple[str, ...], separator: str) -> list[float] | None:
    if "fault" in row:
        raise InputError(row["fault"])
    cells = [row[part] for part in parts]
    if separator == "," and (unsure := next((cell for cell in cells if re.fullmatch(r"\d{1,3},\d{3}", cell)), None)):
        raise InputError(f"the comma in {unsure!r} could mark thousands or decimals; save numbers plainly")
    if "outside" in row or all(cell.lower() in BLANK for cell in cells):
        return None
    return [number(cell, "a box value") for cell in cells]


def _layout(expects: str, *suffixes: str, fallback: bool = False) -> Layout:
    holds, options = partial(_holds, suffixes), tuple(ReadOptions.model_fields)
    return Layout(expects, holds, partial(_read, suffixes), True, options, fallback, holds_given=holds)


BOX_CSV = _layout("a .csv file with the columns video, track, frame and either x, y, w, h or x1, y1, x2, y2", *TEXT)
BOX_JSON = _layout("a .json list of rows with a frame, a tracker_id and a box, beside a video", ".json", fallback=True)
