"""What a materialization shows in the Dagster UI. Models' and datasets' text is escaped, so it stays text."""

import base64
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict
from itertools import islice
from typing import Any

from motionatlas_dagster.bench.build.tables import MCQ_CHECKLISTS
from motionatlas_dagster.bench.evaluation import Evaluation
from motionatlas_dagster.bench.tables import BENCHMARK_SCORES, PREDICTIONS
from motionatlas_dagster.context import Context, StageSpec
from motionatlas_dagster.context.declaration import leading_to
from motionatlas_dagster.engine.finding.tables import (
    DETECTIONS,
    FOUND_TRACKS,
    SEGMENTS,
    SHOTS,
    VIDEOS,
    DetectionRow,
    SegmentRow,
    VideoRow,
)
from motionatlas_dagster.engine.tables import CROPS, OVERVIEWS
from motionatlas_dagster.errors import MotionAtlasError
from motionatlas_dagster.media.picture import Picture, contact_sheet, load_strip
from motionatlas_dagster.media.render import evenly_spaced
from motionatlas_dagster.media.track import Region, Track
from motionatlas_dagster.sources.contact_sheet import contact_sheet as drawn_sheet
from motionatlas_dagster.sources.listing import Entity
from motionatlas_dagster.sources.summary import Sample
from motionatlas_dagster.store.table import Table
from motionatlas_dagster.training.tables import MIXTURE, MIXTURE_SETS

ROWS = 5
PICTURES = 4
LONGEST_CELL = 2000


def escape(value: object) -> str:
    text = " ".join(_plain(value).split())
    text = text if len(text) <= LONGEST_CELL else f"{text[:LONGEST_CELL]}\u2026 (cut)"
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", text)


def _plain(value: object) -> str:
    if isinstance(value, tuple | list):
        return "; ".join(map(_plain, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else f"{value:.4g}" if isinstance(value, float) else str(value)


def markdown_table(rows: Iterable[Mapping[str, object]], total: int = 0) -> str:
    """`total` is how many rows these are the first of."""
    listed = list(rows)
    if not listed:
        return "No rows."
    lines = [map(escape, listed[0]), ["---"] * len(listed[0]), *(map(escape, row.values()) for row in listed)]
    cut = f"\n\nThe first {len(listed)} of {total:,} rows." if total > len(listed) else ""
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines) + cut


def preview(spec: StageSpec, context: Context) -> str:
    """The first rows, under the pictures in which the first entity was seen, where there are any yet."""
    if spec.name in OWN:
        return OWN[spec.name](context)
    table, upstream, shown = spec.writes[0], leading_to(spec.name), []
    pictures: Table[Any] = CROPS if CROPS.stage in upstream and "event_index" in table.schema.names else OVERVIEWS
    for item in islice(context.tables.items([table, pictures], context.partition), pictures.stage in upstream):
        shown += [f"{escape(item.id)}\n\n{_strip(context, row.strip)}" for row in item.rows(pictures)[:2]]
    return "\n\n".join([*shown, _first_rows(context, table)])


def _first_rows(
    context: Context, table: Table[Any], cells: Callable[[Any], dict[str, object]] | None = None, most: int = ROWS
) -> str:
    columns = [name for name in table.schema.names if name not in table.heavy]
    rows = islice(context.tables.rows(table, context.partition), most)
    manifest = context.tables.manifest(table.stage, context.partition)
    shown = (cells(row) if cells else {name: getattr(row, name) for name in columns} for row in rows)
    return markdown_table(shown, manifest.total("rows")[table.name] if manifest else 0)


def _strip(context: Context, strip: str) -> str:
    return _sheet(load_strip(context.tables.store, strip))


def _sheet(pictures: Sequence[Picture]) -> str:
    return _image(contact_sheet([pictures[index] for index in evenly_spaced(len(pictures), PICTURES)], height=120))


def _image(jpeg: bytes) -> str:
    return f"![pictures](data:image/jpeg;base64,{base64.b64encode(jpeg).decode()})"


def _questions(context: Context) -> str:
    for item in context.tables.items([MCQ_CHECKLISTS, CROPS], context.partition):
        if rows := item.rows(MCQ_CHECKLISTS):
            shown = ({"aspect": r.aspect, "question": r.question, "key": r.options[r.answer_index]} for r in rows)
            pictures = [_strip(context, crop.strip) for crop in item.rows(CROPS)[:1]]
            return "\n\n".join([*pictures, markdown_table(islice(shown, ROWS), len(rows))])
    return "No questions."


def _predictions(context: Context) -> str:
    """The first sample as the model saw it, above the first captions."""
    rows, first = _first_rows(context, PREDICTIONS), next(context.tables.rows(PREDICTIONS, context.partition), None)
    if first is None or not first.shown_frames:
        return rows
    scored = Evaluation(context)
    case = next(case for case in scored.cases if case.id == first.sample_id)
    return f"{_sheet(scored.exam.pictures(case, scored.settings))}\n\n{rows}"


def _scores(context: Context) -> str:
    def cells(row: Any) -> dict[str, object]:
        shown = {name: getattr(row, name) for name in ("scope", "name", "total", "failed")}
        for metric in ("accuracy", "recall", "precision", "weighted_score", "f1"):
            value, low, high = (getattr(row, metric + end) for end in ("", "_low", "_high"))
            interval = "" if low is None else f" ({low:.1%} to {high:.1%})"
            shown[metric] = None if value is None else f"{value:.1%}{interval}"
        return shown

    return f"{_first_rows(context, BENCHMARK_SCORES, cells, 4 * ROWS)}\n\nIn brackets: 95% intervals."


def _shots(context: Context) -> str:
    """The first picture of each of a video's first shots."""
    rows = list(islice(context.tables.rows(SHOTS, context.partition), PICTURES))
    videos = context.tables.rows(VIDEOS, context.partition, rows[0].video) if rows else ()
    frames = [row.start_frame for row in rows if row.video == rows[0].video]
    return "\n\n".join([*(_drawn(context, video, [], frames) for video in videos), _first_rows(context, SHOTS)])


def _boxes(context: Context, table: Table[Any], entity_of: Callable[[SegmentRow, Any], Entity | None]) -> str:
    parts = []
    for item in islice(context.tables.items([table, SEGMENTS], context.partition), 1):
        segment = item.one(SEGMENTS)
        if entities := list(filter(None, (entity_of(segment, row) for row in item.rows(table)))):
            frames = sorted({frame for entity in entities for frame in entity.track.frames})
            parts.append(_drawn(context, segment, entities, [frames[n] for n in evenly_spaced(len(frames), PICTURES)]))
    return "\n\n".join([*parts, _first_rows(context, table)])


def _detections(context: Context) -> str:
    def entity_of(segment: SegmentRow, row: DetectionRow) -> Entity | None:
        track = Track((segment.width, segment.height), {row.frame: Region((row.x1, row.y1, row.x2, row.y2), 1)})
        return (
            Entity("", f"{row.score:.2f}", track, row.label) if row.score >= context.settings.detect.threshold else None
        )

    return _boxes(context, DETECTIONS, entity_of)


def _found_tracks(context: Context) -> str:
    return _boxes(context, FOUND_TRACKS, lambda _, row: Entity("", row.track, Track.from_json(row.regions), row.label))


def _drawn(context: Context, video: VideoRow, entities: list[Entity], frames: Sequence[int]) -> str:
    try:
        return _image(drawn_sheet([Sample(video.video, context.source.open(video), entities, False)], frames))
    except MotionAtlasError as error:
        return escape(error)


def _sets_and_examples(context: Context) -> str:
    parts = [markdown_table(map(asdict, context.tables.rows(MIXTURE_SETS, context.partition)))]
    for row in islice(context.tables.rows(MIXTURE, context.partition), 2):
        parts += [_strip(context, row.strip), f"*{escape(row.prompts[0])}*", escape(row.answers[0])]
    return "\n\n".join(parts)


OWN = {
    "shots": _shots,
    "detections": _detections,
    "found_tracks": _found_tracks,
    "mcq_checklists": _questions,
    "predictions": _predictions,
    "benchmark_scores": _scores,
    "training_mixture": _sets_and_examples,
}
