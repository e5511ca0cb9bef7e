"""Caption one clip with no set-up: track what is marked, or find what moves, then run the engine's own stages on it."""

import json
import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from motionatlas_dagster.context import Context, Run
from motionatlas_dagster.core.hashing import digest
from motionatlas_dagster.core.paths import typed_path
from motionatlas_dagster.engine.cast.tables import NAMES, RELATIONS
from motionatlas_dagster.engine.geometry import span_of
from motionatlas_dagster.engine.pipeline import build_all
from motionatlas_dagster.engine.tables import EVENT_CAPTIONS, EVENTS, MEASUREMENTS, MOMENTS, NARRATIVES
from motionatlas_dagster.errors import InputError, RunStopped
from motionatlas_dagster.facts import Fact
from motionatlas_dagster.media.clip import Clip
from motionatlas_dagster.media.reader import open_clip
from motionatlas_dagster.media.track import Track
from motionatlas_dagster.runner.build import Progress
from motionatlas_dagster.runner.workers import Inline
from motionatlas_dagster.single.found import found_entities
from motionatlas_dagster.single.marks import Marks
from motionatlas_dagster.single.preview import write_preview
from motionatlas_dagster.sources.listing import Entity, Problem
from motionatlas_dagster.sources.records import annotation_of
from motionatlas_dagster.store.blobs import write_atomically
from motionatlas_dagster.store.table import Item
from motionatlas_dagster.store.tables import Tables
from motionatlas_dagster.tracking.classes import check_labels
from motionatlas_dagster.tracking.detections import Span, frames_in
from motionatlas_dagster.workspace import Workspace
from motionatlas_dagster.workspace.settings import Overrides
from motionatlas_dagster.workspace.source import Source

ROOT = "captions"
"""In the workspace, apart from the sources' tables."""
PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class Event:
    start_time: float
    end_time: float
    text: str
    facts: Sequence[Fact]


@dataclass(frozen=True)
class Captioned:
    narratives: Mapping[str, str]
    """By entity id. A box or a point gives one; masks, or no mark, may give several."""
    tracks: Mapping[str, Track]
    rejections: Mapping[str, str]
    """Why a marked or found entity has no narrative."""
    preview: Path
    records: Path
    """The tracks as MotionAtlas records, which `motionatlas add` reads."""
    model_calls: int
    events: Mapping[str, Sequence[Event]] = field(default_factory=dict)
    facts: Mapping[str, Sequence[Fact]] = field(default_factory=dict)
    """Of each entity's whole track."""
    names: Mapping[str, str] = field(default_factory=dict)
    """What the narratives call each entity, where there are several."""

    @property
    def text(self) -> str:
        return "\n\n".join(self.narratives.values())


def caption(
    video: PathLike,
    *,
    box: Sequence[float] | None = None,
    point: Sequence[float] | None = None,
    masks: PathLike | None = None,
    frame: int | None = None,
    label: str = "",
    fps: float | None = None,
    start: float | None = None,
    end: float | None = None,
    model: str | None = None,
    preset: str | None = None,
    settings: Sequence[str] = (),
    preview: PathLike | None = None,
    home: PathLike | None = None,
    progress: Progress = lambda *_: None,
) -> Captioned:
    """Say how the marked entity, or whatever moves, moves in `video`, a file or a folder of frames.

    Give one of `box` (left, top, width, height), `point` (x, y) and `masks` (a folder of PNGs, or one PNG). A box, a
    point or one PNG marks `frame` (default 0), and is tracked both ways from there. `label` says what the entity is.
    With no mark, entities are found, and `label` is the detector's class to keep. `start` and `end` are in seconds.
    `model`, `preset` and `settings` ("KEY=VALUE") are as for `motionatlas run`. Tracks and replies are kept in `home`
    (default $MOTIONATLAS_HOME), so a repeated call costs nothing.

    Raises InputError for bad input, and RunStopped where a model gave no reply and the call should be repeated.
    """
    workspace = Workspace(_path(home)) if home else Workspace.from_environment()
    if fps is not None and not 0 < fps < float("inf"):
        raise InputError(f"fps is {fps}; it must be above 0")
    clip = open_clip(_path(video), fps)
    marks = Marks(box, point, _path(masks) if masks else None, frame, _span(clip, start, end))
    marks.check(clip)
    if preview and (_path(preview).suffix.lower() != ".mp4" or _path(preview).resolve() == clip.path.resolve()):
        raise InputError(f"{preview}: the preview needs a name that ends in .mp4 and is not the video's")
    sought = {"start": start, "end": end, "labels": label if label and not marks.count else None}
    detect = {"detect": {key: value for key, value in sought.items() if value is not None}}
    # An entity that the user marked is captioned however little it moves.
    overrides = Overrides(preset, model, ("filter.threshold=0",) * marks.count + tuple(settings), detect)
    chosen, name = workspace.settings(None, overrides), clip.path.stem if clip.path.is_file() else clip.path.name
    # Work in this process: a spawned worker would run a user's script again.
    with Run(workspace, overrides, progress=progress, workers=Inline()) as run:
        _check_before_tracking(run.context({}))
        shown = {"source": name}
        if marks.count:
            tracked = marks.entities(name, clip, chosen.track, workspace.store, partial(progress, "tracking", shown))
            found = [replace(each, label=label) if isinstance(each, Entity) else each for each in tracked]
        else:
            check_labels(chosen.detect, "the label" if label else "detect.labels")
            found = list(found_entities(run, ROOT, name, clip, fps, chosen))
        entities = [entity for entity in found if isinstance(entity, Entity)]
        rejections = {problem.item: problem.reason for problem in found if isinstance(problem, Problem)}
        if not entities:
            raise InputError("\n".join(rejections.values()) or f"{clip.path}: is too short to find anything in")
        records = _write_records(workspace, clip, entities, fps)
        picture = _path(preview) if preview else records.with_name("preview.mp4")
        if marks.count:
            write_preview(clip, [entity.track for entity in entities], picture)
        tables = Tables(workspace.store, f"{ROOT}/{records.parent.name}")
        source = Source(name, records, "records", None, workspace.cache)
        context = run.context_with(shown, chosen, tables, own_source=source)
        narratives, rejected = _narrate(context)
        items = list(tables.items([NARRATIVES, EVENTS, EVENT_CAPTIONS, MEASUREMENTS, MOMENTS, RELATIONS], shown))
        names = {row.entity_id: row.name for row in tables.rows(NAMES, shown)}
    if not narratives and not marks.count:
        reasons = [f"  {item}: {reason}" for item, reason in (rejections | rejected).items()][:10]
        raise InputError("\n".join([f"{clip.path}: nothing that was found could be captioned", *reasons]))
    if not narratives:
        raise InputError("\n".join((rejections | rejected).values()))
    tracks = {entity.entity_id: entity.track for entity in entities if marks.count or entity.entity_id in narratives}
    if not marks.count:
        write_preview(clip, list(tracks.values()), picture, [name.rpartition(":")[2] for name in tracks])
    ordered = {entity_id: narratives[entity_id] for entity_id in tracks if entity_id in narratives}
    events, facts = {item.id: _events(item) for item in items}, {item.id: _facts(item, None) for item in items}
    return Captioned(ordered, tracks, rejections | rejected, picture, records, run.sent, events, facts, names)


def _span(clip: Clip, start: float | None, end: float | None) -> Span:
    if not 0 <= (start or 0) < (math.inf if end is None else end) or end == math.inf:
        raise InputError("the start must be 0 or more, and the end must be after it, in seconds")
    first, stop = frames_in(clip, start or 0, end)
    if stop - first < 2 and (start or end):
        lasts = f"{clip.time_at(clip.frame_count):.2f} s"
        raise InputError(f"{clip.path}: lasts {lasts}, and has fewer than two frames in that time range")
    return first, stop


def _events(item: Item) -> list[Event]:
    pairs = zip(item.rows(EVENTS), item.rows(EVENT_CAPTIONS), strict=True)
    return [Event(row.start_time, row.end_time, told.text, _facts(item, row.event_index)) for row, told in pairs]


def _facts(item: Item, event_index: int | None) -> list[Fact]:
    span, rows = span_of(item, event_index), (row for row in item.rows(MEASUREMENTS) if row.event_index == event_index)
    lasting = (Fact(r.attribute, r.value, r.confidence, r.amount, span.start, span.end) for r in rows)
    related = (row.fact for row in item.rows(RELATIONS) if row.start_time < span.end and row.end_time >= span.start)
    return [*lasting, *span.moments, *related]


def _path(path: PathLike) -> Path:
    return Path(os.path.abspath(typed_path(path)))  # noqa: PTH100 (keeps a link's own name)


def _check_before_tracking(context: Context) -> None:
    """Tracking can take minutes; a wrong model name or a broken prompt should not."""
    context.prompts.check()
    if context.settings.caption.enabled:
        context.seeing_model("captioner")


def _write_records(workspace: Workspace, clip: Clip, entities: list[Entity], fps: float | None) -> Path:
    rows = (
        {"id": e.entity_id, "video": str(clip.path), "label": e.label, "fps": fps, "annotation": annotation_of(e.track)}
        for e in entities
    )
    text = "".join(json.dumps(row) + "\n" for row in rows).encode()
    path = workspace.home / ROOT / digest(text)[:16] / "records.jsonl"
    if not path.is_file() or path.read_bytes() != text:
        write_atomically(path, text)
    return path


def _narrate(context: Context) -> tuple[dict[str, str], dict[str, str]]:
    with context.workspace.lock(f"caption-{digest(context.tables.root)}"):
        stages = build_all(context, "narratives")
        entries = [entry for stage in stages for entry in context.tables.entries(stage, context.partition)]
        if failed := next((entry for entry in entries if entry.status in ("failed", "waiting")), None):
            raise RunStopped(f"{failed.item}: {failed.reason}. Try again; nothing that was stored is paid for twice.")
        narratives = {row.entity_id: row.text for row in context.tables.rows(NARRATIVES, context.partition)}
    return narratives, {entry.item: entry.reason for entry in entries if entry.status == "rejected"}
