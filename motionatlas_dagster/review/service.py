"""All that the review page can read and do. An entity is found by its name in the tables, never by a path."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from typing import Any

from motionatlas_dagster.core.hashing import digest
from motionatlas_dagster.engine import tables as engine
from motionatlas_dagster.engine.cast import tables as cast
from motionatlas_dagster.engine.pipeline import PIPELINE
from motionatlas_dagster.engine.reviews.corrections import Correction, Corrections, TrackAction
from motionatlas_dagster.engine.reviews.decisions import Content, Decision, Decisions, now
from motionatlas_dagster.engine.reviews.tables import Kind
from motionatlas_dagster.errors import InputError
from motionatlas_dagster.media.picture import Picture, contact_sheet, load_strip
from motionatlas_dagster.media.render import evenly_spaced
from motionatlas_dagster.media.track import Track
from motionatlas_dagster.review.lanes import LANE_TABLES, lanes
from motionatlas_dagster.review.playback import Reel, reel
from motionatlas_dagster.review.skeletons import skeletons
from motionatlas_dagster.review.snapshot import Snapshot
from motionatlas_dagster.review.subjects import Subject, subjects_of
from motionatlas_dagster.review.worklist import Line, Show, Worklist, track_marks
from motionatlas_dagster.store.blobs import Damaged
from motionatlas_dagster.store.table import Row, Table
from motionatlas_dagster.store.tables import Tables
from motionatlas_dagster.workspace import Workspace

PAGE = 100
PLAYED_FRAMES = 240
PLAYED_PIXELS = 768 * 432
CROP_STRIP_SHAPE = 6
"""Width over height of a crop's pictures side by side. A wide crop shows fewer."""
_EVIDENCE: Sequence[Table[Any]] = (
    engine.EVENTS,
    engine.MEASUREMENTS,
    engine.CROPS,
    engine.ROLLOUTS,
    engine.CONFLICTS,
    engine.VERDICTS,
    engine.CONFIRMATIONS,
    engine.GLOBAL_CAPTIONS,
    engine.NARRATIVE_CLAUSES,
    engine.NARRATIVE_SENTENCES,
    engine.STRUCK_SENTENCES,
)
_QUESTION_STAGES = ("facts", "mcq_drafts", "mcq_checklists")
History = dict[tuple[str, Kind, str], list[Decision]]


class NotFound(InputError):
    """No such entity, event or subject."""


class Changed(InputError):
    """The subject, or the decision on it, is no longer what the page showed."""


class ReviewService:
    def __init__(self, workspace: Workspace, sources: Sequence[str]) -> None:
        self._sources = {name: workspace.source(name) for name in sources}
        self._workspace, self._tables = workspace, Tables(workspace.store)
        self._worklist = Worklist(self._tables, sources)
        self._worklist.refresh()
        self._changing, self._decoding = threading.Lock(), threading.Lock()

    def listing(
        self, show: Show = "all", kind: Kind | None = None, search: str = "", after: int = -1
    ) -> dict[str, Any]:
        """A page of lines that rank after `after`, how many match in all, and any line to start at."""
        total, lines = 0, list[dict[str, Any]]()
        with self._changing:
            if after < 0:
                self._worklist.refresh()
            for rank, line in self._worklist.matching(show, kind, search):
                total += 1
                if rank > after and len(lines) <= PAGE:
                    lines.append(asdict(line) | {"rank": rank})
            start = self._worklist.start(show, search)
        return {"total": total, "lines": lines[:PAGE], "more": len(lines) > PAGE, "start": start}

    def entity(self, source: str, entity_id: str, show: Show = "all") -> dict[str, Any]:
        """`show` names the order that its rank is in."""
        line, snapshot = self._line(source, entity_id), Snapshot(self._tables, source)
        evidence = {table.name: _rows(snapshot, table, line) for table in _EVIDENCE}
        entity = next(iter(_rows(snapshot, engine.ENTITIES, line)), None)
        with self._changing:
            subjects = self._subjects(line, self._history(line))
            rank = next((at for at, each in enumerate(self._worklist.in_order(show)) if each is line), 0)
        lost = (f"{stage}: {e.reason}" for stage, e in snapshot.losses(PIPELINE, line.video) if e.item == entity_id)
        return {
            "line": asdict(line) | {"rank": rank},
            "entity": entity,
            "subjects": subjects,
            "lost": "" if line.narrative else next(lost, ""),
            "lanes": lanes(snapshot.item(LANE_TABLES, line.video, entity_id)),
            "group": self._group(line),
            **_shown(_of(line, self._corrections(line))),
            **evidence,
        }

    def clip(self, source: str, entity_id: str, event: int | None) -> Reel:
        """Of one event, or of the entity's whole track."""
        line, snapshot = self._line(source, entity_id), Snapshot(self._tables, source)
        entity = _first(_rows(snapshot, engine.ENTITIES, line), "This entity is no longer in its source.")
        span = entity.start_frame, entity.end_frame
        if event is not None:
            chosen = _first(
                [row for row in _rows(snapshot, engine.EVENTS, line) if row.event_index == event], "No such event."
            )
            span = chosen.start_frame, chosen.end_frame
        track = Track.from_json(_rows(snapshot, engine.TRACKS, line)[0].regions)
        with self._decoding:
            played = reel(self._sources[source], entity, track, span, PLAYED_FRAMES, PLAYED_PIXELS)
        points, parts = _rows(snapshot, engine.KEYPOINTS, line), _rows(snapshot, engine.BODY_PARTS, line)
        return replace(played, skeletons=skeletons(entity, points, parts, played.times[:-1]))

    def crop(self, source: str, entity_id: str, event: int) -> bytes:
        """Some of the pictures that the captioner was shown, side by side."""
        crops = _rows(Snapshot(self._tables, source), engine.CROPS, self._line(source, entity_id))
        strip = _first([row.strip for row in crops if row.event_index == event and row.strip], "No such crop.")
        try:
            pictures: Sequence[Picture] = load_strip(self._tables.store, strip)
        except Damaged:
            raise NotFound("This crop's pictures are no longer stored.") from None
        width, height = pictures[0].image().size
        shown = min(max(round(CROP_STRIP_SHAPE * height / width), 3), 8)
        return contact_sheet([pictures[index] for index in evenly_spaced(len(pictures), shown)])

    def decide(
        self,
        source: str,
        entity_id: str,
        kind: Kind,
        subject_id: str,
        seen: str,
        action: Any,
        edit: Content | None,
        revision: int | None = None,
        reviewer: str = "",
    ) -> dict[str, Any]:
        """`seen` and `revision` are the hash and the revision of the subject that the page showed."""
        with self._deciding(source, entity_id, kind, subject_id, revision) as (line, history):
            named = [x for x in self._subjects(line, history) if (x.kind, x.subject_id) == (kind, subject_id)]
            subject = _first(named, f"This {kind} no longer exists, so nothing was saved.")
            if action != "withdraw" and (subject.status == "gone" or subject.subject_hash != seen):
                raise Changed(f"A run has changed this {kind} since it was shown, so nothing was saved. Read it again.")
            decision = Decision(
                video=line.video,
                entity_id=entity_id,
                kind=kind,
                subject_id=subject_id,
                subject_hash=seen,
                seen=subject.content,
                action=action,
                edit=edit,
                decided_at=now(),
                reviewer=reviewer.strip(),
            )
            return self._record(line, history, decision)

    def undo(self, source: str, entity_id: str, kind: Kind, subject_id: str, revision: int, to: int) -> dict[str, Any]:
        """Put back the decision that stood at revision `to`. It is recorded anew, so that the undone one is kept."""
        with self._deciding(source, entity_id, kind, subject_id, revision) as (line, history):
            made = history.get((entity_id, kind, subject_id), [])
            if not 0 <= to < len(made):
                raise NotFound(f"This {kind} has no such decision to go back to.")
            withdrawal = made[-1].model_copy(update={"action": "withdraw", "edit": None, "decided_at": now()})
            return self._record(line, history, made[to - 1] if to else withdrawal)

    def correct(
        self,
        source: str,
        entity_id: str,
        seen: str,
        action: TrackAction,
        frame: int | None,
        reviewer: str = "",
        corrections_seen: str | None = None,
    ) -> dict[str, Any]:
        """`seen` and `corrections_seen` are the hashes of the track and of its corrections that the page showed."""
        with self._changing, self._workspace.lock("review"):
            line, snapshot = self._line(source, entity_id), Snapshot(self._tables, source)
            before = self._corrections(line)
            own = _of(line, before)
            if corrections_seen not in (None, _shown(own)["corrections_hash"]):
                raise Changed("Someone has corrected this track in another window, so nothing was saved.")
            if action == "withdraw":
                last = _first(own[::-1], "This track has no correction to take back.")
                made = last.model_copy(update={"action": action, "frame": None, "decided_at": now()})
            else:
                entity = _first(_rows(snapshot, engine.ENTITIES, line), "This entity is no longer in its source.")
                if entity.track_hash != seen:
                    raise Changed("A run has changed this track since it was shown, so nothing was saved.")
                track = Track.from_json(_rows(snapshot, engine.TRACKS, line)[0].regions)
                made = Correction.of(entity, track, action, frame)
            signed = {"reviewer": reviewer.strip()[:100], "captioned": bool(line.narrative)}
            Corrections(self._tables.store, source).record(made.model_copy(update=signed))
            marks = track_marks(after := self._corrections(line))
            for name in {*track_marks(before), *marks}:
                if marked := self._worklist.find(source, name):
                    marked.track = marks.get(name, "")
            return {"line": line, **_shown(_of(line, after))}

    def _corrections(self, line: Line) -> list[Correction]:
        """Of its whole video."""
        return Corrections(self._tables.store, line.source).standing(line.video).get(line.video, [])

    @contextmanager
    def _deciding(
        self, source: str, entity_id: str, kind: Kind, subject_id: str, revision: int | None
    ) -> Iterator[tuple[Line, History]]:
        """The workspace's lock keeps a second `motionatlas review` out between the check and the record."""
        with self._changing, self._workspace.lock("review"):
            history = self._history(line := self._line(source, entity_id))
            made = history.get((entity_id, kind, subject_id), [])
            if revision is not None and revision != len(made):
                who = made[-1].reviewer if made else ""
                raise Changed(f"{who or 'Someone'} decided on this {kind} in another window, so nothing was saved.")
            yield line, history

    def _record(self, line: Line, history: History, decision: Decision) -> dict[str, Any]:
        Decisions(self._tables.store, line.source).record(decision)
        made = history.setdefault((decision.entity_id, decision.kind, decision.subject_id), [])
        made.append(decision)
        return {"line": line, "subjects": self._subjects(line, history), "revision": len(made)}

    def _group(self, line: Line) -> dict[str, Any] | None:
        for item in self._tables.items(
            [cast.GROUP_NARRATIVES, cast.GROUP_MENTIONS], {"source": line.source}, line.video
        ):
            for row in (row for row in item.rows(cast.GROUP_NARRATIVES) if line.entity_id in row.entity_ids):
                return asdict(row) | {"mentions": item.rows(cast.GROUP_MENTIONS)}
        return None

    def _history(self, line: Line) -> History:
        return Decisions(self._tables.store, line.source).history(line.entity_id)

    def _line(self, source: str, entity_id: str) -> Line:
        if (line := self._worklist.find(source, entity_id)) is None:
            raise NotFound("No such entity is up for review.")
        return line

    def _subjects(self, line: Line, history: History) -> list[Subject]:
        snapshot = Snapshot(self._tables, line.source)
        standing = [latest for *_, latest in history.values() if latest.action != "withdraw"]
        dropped = {entry.item: entry.reason for _, entry in snapshot.losses(_QUESTION_STAGES, line.video)}
        subjects = [
            replace(
                each,
                revision=len(history.get((line.entity_id, each.kind, each.subject_id), ())),
                dropped=dropped.get(each.subject_id, "") if each.kind == "fact" and each.status != "rejected" else "",
            )
            for each in subjects_of(snapshot, line.video, [line.entity_id], standing)[line.entity_id]
        ]
        line.update(subjects)
        return subjects


def _of(line: Line, corrections: Sequence[Correction]) -> list[Correction]:
    """Its own, and those of the track that it was cut from."""
    return [each for each in corrections if line.entity_id in (each.entity_id, *each.pieces)]


def _shown(corrections: Sequence[Correction]) -> dict[str, Any]:
    return {"corrections": corrections, "corrections_hash": digest([each.model_dump_json() for each in corrections])}


def _rows(snapshot: Snapshot, table: Table[Row], line: Line) -> list[Row]:
    return snapshot.rows(table, line.video, [line.entity_id])


def _first(rows: Sequence[Row], otherwise: str) -> Row:
    if not rows:
        raise NotFound(otherwise)
    return rows[0]
