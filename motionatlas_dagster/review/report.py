"""HTML files that need nothing else: a workspace's results, and two versions side by side."""

import base64
import heapq
import io
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import jinja2
from PIL import Image

from motionatlas_dagster.core.hashing import digest
from motionatlas_dagster.engine.reviews.decisions import now
from motionatlas_dagster.engine.tables import CAPTION_DATASET, ENTITIES, TRACKS, CaptionRow
from motionatlas_dagster.errors import InputError, MotionAtlasError
from motionatlas_dagster.media.track import Track
from motionatlas_dagster.review import findings, plots
from motionatlas_dagster.review.boards import checklist_hashes, leaderboards
from motionatlas_dagster.review.diff import Diff, Pair, rows_of
from motionatlas_dagster.review.playback import reel
from motionatlas_dagster.review.sample import estimate
from motionatlas_dagster.review.snapshot import Snapshot
from motionatlas_dagster.review.worklist import lines_of
from motionatlas_dagster.store.tables import Tables
from motionatlas_dagster.workspace import Workspace
from motionatlas_dagster.workspace.source import Source

EXAMPLE_FRAMES = 48
EXAMPLE_PIXELS = 480 * 270
_SUPPORT = {
    "measurement": ("measured", plots.GREEN),
    "verdict": ("seen by the referee", plots.PURPLE),
    "both": ("in both rollouts", plots.BLUE),
    "none": ("unsupported", plots.AMBER),
}
_VERDICTS = {
    "measurement": ("settled by measurement", plots.GREEN),
    "a": ("first rollout won", plots.PURPLE),
    "b": ("second rollout won", plots.PURPLE),
    "distractor": ("discarded: distractor", plots.AMBER),
    "unasked": ("referee not asked", plots.GREY),
}


@dataclass(frozen=True)
class Example:
    row: CaptionRow
    clip: str = ""
    problem: str = ""


def report_html(workspace: Workspace, sources: Sequence[str], examples: int) -> str:
    """`examples`: how many clips of each source to embed."""
    tables = Tables(workspace.store)
    sections = [_source(workspace, Snapshot(tables, name), examples) for name in sources]
    boards, costs = leaderboards(tables), findings.costs(tables, sources)
    if not boards and not any(section["steps"] for section in sections):
        raise InputError(f"{workspace.home}: there is nothing to report yet. Build something: motionatlas run")
    return _page(
        "report.html",
        sources=sections,
        boards=boards,
        checklists=checklist_hashes(workspace, boards),
        costs=costs,
        plots=plots,
        support=_SUPPORT,
        verdicts=_VERDICTS,
    )


def diff_html(workspace: Workspace, found: Diff, pairs: Sequence[Pair]) -> str:
    version = found.versions[1]
    source, snapshot = (
        workspace.source(version.source),
        Snapshot(version.tables(Tables(workspace.store)), version.source),
    )
    shown = [(pair, _example(source, snapshot, CaptionRow(pair.entity_id, pair.video, "", ""))) for pair in pairs]
    return _page("diff.html", found=found, summary=list(rows_of(found)), shown=shown)


def _page(template: str, **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"number": "{:,}".format, "percent": "{:.1%}".format, "dollars": plots.dollars}
    environment.filters["without_places"] = findings.without_places
    return environment.get_template(template).render(made=now(), **values)


def _source(workspace: Workspace, snapshot: Snapshot, examples: int) -> dict[str, Any]:
    source = workspace.source(snapshot.source)
    # By hash, so that they are the same every time and no one has picked them.
    captioned = snapshot.columns(CAPTION_DATASET, ["entity_id", "video"]).iter_rows()
    chosen = heapq.nsmallest(examples, captioned, key=digest)
    return {
        "name": source.name,
        "steps": findings.funnel(snapshot),
        "lost_videos": findings.lost_videos(snapshot),
        "scores": findings.motion_scores(snapshot, workspace.settings(source.name).filter),
        "out_of_date": findings.out_of_date(snapshot),
        "sample": estimate(lines_of(snapshot)),
        "tally": findings.tally(snapshot),
        "referees": findings.referees(snapshot),
        "examples": [
            _example(source, snapshot, snapshot.rows(CAPTION_DATASET, video, [name])[0]) for name, video in chosen
        ],
    }


def _example(source: Source, snapshot: Snapshot, row: CaptionRow) -> Example:
    entities, tracks = (
        snapshot.rows(ENTITIES, row.video, [row.entity_id]),
        snapshot.rows(TRACKS, row.video, [row.entity_id]),
    )
    if not entities:
        return Example(row, problem="It is no longer in its source.")
    span = entities[0].start_frame, entities[0].end_frame
    try:
        played = reel(source, entities[0], Track.from_json(tracks[0].regions), span, EXAMPLE_FRAMES, EXAMPLE_PIXELS)
    except MotionAtlasError as error:
        return Example(row, problem=findings.without_places(str(error)))
    first, *rest = (Image.open(io.BytesIO(jpeg)) for jpeg in played.jpegs)
    # Browsers slow down frames that last 10 ms or less.
    durations = [max(20, round(1000 * (after - before))) for before, after in pairwise(played.times)]
    buffer = io.BytesIO()
    first.save(buffer, "WEBP", save_all=True, append_images=rest, duration=durations, loop=0, quality=55, method=2)
    return Example(row, "data:image/webp;base64," + base64.b64encode(buffer.getvalue()).decode())
