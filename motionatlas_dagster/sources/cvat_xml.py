"""CVAT for video 1.1: a <track> for each entity, with a shape for every frame, exported from a job, task or project."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from pydantic import Field

from motionatlas_dagster.core.hashing import digest
from motionatlas_dagster.errors import InputError
from motionatlas_dagster.media.clip import Clip
from motionatlas_dagster.media.folder import FolderClip
from motionatlas_dagster.sources import notes
from motionatlas_dagster.sources.delimited import number, whole_number
from motionatlas_dagster.sources.files import Folder, composed, head, reading, stamp_of
from motionatlas_dagster.sources.index import Indexed, IndexWriter, indexed
from motionatlas_dagster.sources.layout import Layout, Scan, guarded
from motionatlas_dagster.sources.listing import Entity, Listing, Problem
from motionatlas_dagster.sources.pairing import find_video, no_video, video_name
from motionatlas_dagster.sources.shapes import ellipse, patch_runs, turned_box
from motionatlas_dagster.sources.track_builder import FrameNames, TrackBuilder, TrackBuilders
from motionatlas_dagster.sources.values import Loose, Side, parse

MAX_DEPTH = 20


class _Task(Loose):
    id: str = ""
    name: str = ""
    source: str = ""
    subset: str = ""
    size: int = Field(0, ge=0, le=10**9)
    start_frame: int = Field(0, ge=0, le=10**9)
    stop_frame: int | None = None
    step: int = Field(1, ge=1, le=10**9)
    width: Side | None = None
    height: Side | None = None
    offset: int = 0
    """A project's export numbers its frames on through the tasks of a subset."""


def _files(folder: Folder) -> list[Path]:
    return [file for file in folder.annotation_files(".xml")[:200] if re.search(r"<annotations\s*>", head(file, 2**12))]


def _top_elements(file: Path) -> Iterator[ElementTree.Element]:
    """The root's children, one in memory at a time."""
    opened: list[ElementTree.Element] = []
    try:
        with reading(file), file.open("rb") as stream:
            for event, element in ElementTree.iterparse(stream, ("start", "end")):
                if event == "start":
                    opened.append(element)
                    if len(opened) > MAX_DEPTH:
                        raise InputError(f"{file}: nested deeper than the limit of {MAX_DEPTH} levels")
                elif opened.pop() is not None and len(opened) == 1:
                    yield element
                    opened[0].clear()
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(f"{file}: cut short, or not valid XML: {error}") from error


def _tasks(meta: ElementTree.Element, file: Path) -> Iterator[_Task]:
    offsets: dict[str, int] = {}
    for element in meta.findall("project/tasks/task") or meta.findall("task") or meta.findall("job") or [meta]:
        fields = [*meta, *meta.findall("original_size/*"), *element, *element.findall("original_size/*")]
        texts = {field.tag: field.text for field in fields if field.text and field.text.strip()}
        step = re.search(r"step=([0-9]+)", texts.get("frame_filter", ""))
        task = parse(_Task, texts | {"step": step[1] if step else 1}, f"{file}, <meta>")
        task.offset = offsets.get(task.subset, 0)
        offsets[task.subset] = task.offset + task.start_frame + task.step * task.size
        yield task


def _fill(file: Path, index: IndexWriter) -> None:
    tasks, found = {"": _Task()}, False
    for element in _top_elements(file):
        if element.tag == "meta":
            tasks = {task.id: task for task in _tasks(element, file)}
        elif element.tag == "track":
            found, name = True, element.get("id", "")
            if not (task := tasks.get(element.get("task_id", "")) if len(tasks) > 1 else next(iter(tasks.values()))):
                index.problem(f"{file.name}, track {name}", f"{file}, track {name}: belongs to no task in <meta>")
                continue
            index.video(task.id, dict(task) | {"alone": len(tasks) == 1})
            index.add(task.id, [name, element.get("label", ""), [[shape.tag, shape.attrib] for shape in element]])
    if not found:
        index.problem(file.name, f"{file}: holds no <track>. Draw tracks, not shapes, and export as CVAT for video 1.1")


def _read(folder: Folder, scan: Scan) -> Iterator[Listing | Problem]:
    for file in (files := _files(folder)):
        try:
            for entry in indexed(scan.cache, "cvat", [file], partial(_fill, file)):
                if isinstance(entry, Problem):
                    yield entry
                    continue
                task, alone = _Task.model_validate(entry.header), entry.header["alone"]
                names = [*filter(None, (task.source, task.name)), *([file.stem, folder.path.name] if alone else [])]
                if media := find_video(list(map(composed, names)), folder.path, scan, alone and len(files) == 1):
                    yield from guarded(video_name(media), partial(_listing, file, entry, task, media))
                else:
                    yield no_video(f"{file.name}, task {task.id}", file, names)
        except InputError as error:
            if len(files) == 1:
                raise
            yield Problem(file.name, str(error))


def _listing(file: Path, entry: Indexed, task: _Task, media: Path) -> Listing:
    stamp = digest(stamp_of(media), entry.digest)
    return Listing(video_name(media), media, None, stamp, partial(_entities, file, entry, task), entry.count)


def _entities(file: Path, entry: Indexed, task: _Task, video: str, clip: Clip) -> Iterator[Entity | Problem]:
    builders = TrackBuilders(video, clip, file, (task.width, task.height) if task.width and task.height else None)
    notes.decided("frames count from 0; a shape that is outside is absent, and one that is occluded is a sighting")
    # Frames that CVAT exported from a video keep their numbers in it, whatever range and step the task had.
    exported = isinstance(clip, FolderClip) and all(file.stem.startswith("frame_") for file in clip.files)
    images = FrameNames(clip).numbers if exported else {}

    def frame_of(written: int) -> int:
        return images.get(written, clip.frame_count) if images else written - task.offset

    for track, label, shapes in entry.items():
        builder = builders[track]
        builder.label = label
        for kind, shape in shapes:
            with builder.at(f"track {track}, frame {shape.get('frame')}"):
                frame = frame_of(whole_number(shape.get("frame", ""), "the frame"))
                if shape.get("outside", "0").lower() in ("0", "false"):
                    _add_shape(builder, frame, kind, shape)
    stop = task.start_frame + task.step * (task.size - 1) if task.stop_frame is None else task.stop_frame
    if not images and task.size and stop + task.step < clip.frame_count - 1:
        notes.decided("the task covers only a part of its video")
    shown = range(task.start_frame, min(stop, clip.frame_count) + 1, task.step)
    return builders.finish(images.values() if images else shown)


def _add_shape(builder: TrackBuilder, frame: int, kind: str, shape: dict[str, Any]) -> None:
    def values(*names: str) -> list[float]:
        return [number(shape.get(name, ""), f"`{name}`") for name in names]

    def listed(name: str) -> list[float]:
        return [number(cell.strip(), f"a value of `{name}`") for cell in re.split("[,;]", shape.get(name, ""))]

    degrees = number(shape.get("rotation", "0"), "`rotation`")
    if kind == "box":
        builder.add_outline(frame, turned_box(values("xtl", "ytl", "xbr", "ybr"), degrees))
    elif kind == "polygon":
        builder.add_outline(frame, listed("points"))
    elif kind == "ellipse":
        x, y, across, down = values("cx", "cy", "rx", "ry")
        builder.add_outline(frame, ellipse(x, y, across, down, degrees))
    elif kind == "mask":
        box, runs = (list(map(int, found)) for found in (values("left", "top", "width", "height"), listed("rle")))
        builder.add_runs(frame, patch_runs(box, runs, builder.box_size), builder.box_size)
    else:
        raise InputError(f"a <{kind}> marks no region; boxes, polygons, ellipses and masks do")


CVAT = Layout(
    "annotations.xml, exported as CVAT for video 1.1, beside its video or images/",
    _files,
    _read,
    in_files=True,
    options=("videos",),
    fallback=True,
)
