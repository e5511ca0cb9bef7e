"""The entities to review: worst first, or shuffled."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import polars as pl

from motionatlas_dagster.core.hashing import digest
from motionatlas_dagster.engine.reviews.corrections import Correction, Corrections
from motionatlas_dagster.engine.reviews.decisions import Decisions
from motionatlas_dagster.engine.reviews.tables import FACT_SUBJECTS, NARRATIVE_SUBJECTS, QUESTION_SUBJECTS, Kind
from motionatlas_dagster.engine.tables import ENTITIES, NARRATIVE_SENTENCES, NARRATIVES, VERDICTS
from motionatlas_dagster.review.snapshot import Snapshot
from motionatlas_dagster.review.subjects import Subject, subjects_of
from motionatlas_dagster.store.manifest import shard_of
from motionatlas_dagster.store.tables import Tables

Show = Literal["open", "flagged", "decided", "all", "sample"]
TrackMark = Literal["", "corrected", "piece"]
KINDS: tuple[Kind, ...] = get_args(Kind)
_STAGES = ("entities", "verdicts", "narratives", "caption_dataset", "facts", "mcq_checklists")


@dataclass(slots=True)
class Line:
    """One entity in the list. The tuples count its subjects, for each of KINDS."""

    source: str
    video: str
    entity_id: str
    unsupported: int
    discarded: int
    unreviewed: tuple[int, ...]
    flagged: tuple[int, ...] = (0, 0, 0)
    decided: tuple[int, ...] = (0, 0, 0)
    narrative: str = ""
    """The status of its narrative; empty where it has none."""
    track: TrackMark = ""
    """Corrected: it had a narrative when a person cut its track or marked it as wrong. Piece: made by such a cut."""

    @property
    def sampled(self) -> bool:
        """One stays when a correction or a run takes its narrative away, or the sample could lose only bad ones."""
        return self.track == "corrected" or (not self.track and bool(self.narrative or self.flagged[0]))

    @property
    def judged(self) -> bool:
        """Its narrative is known to be good or bad."""
        return self.track == "corrected" or self.narrative in ("accepted", "edited", "rejected")

    def update(self, subjects: Sequence[Subject]) -> None:
        self.narrative = next((x.status for x in subjects if x.kind == "narrative" and x.status != "gone"), "")
        counts = Counter((each.kind, each.status) for each in subjects)

        def count(*statuses: str) -> tuple[int, ...]:
            return tuple(
                sum(n for (k, status), n in counts.items() if k == kind and status in statuses) for kind in KINDS
            )

        self.unreviewed, self.flagged = count("unreviewed"), count("stale", "gone")
        self.decided = count("accepted", "edited", "rejected")


class Worklist:
    """The order is fixed until a table changes, so that the list does not shift under a reviewer."""

    def __init__(self, tables: Tables, sources: Sequence[str]) -> None:
        self._tables, self._sources = tables, sources
        self._version: object = None
        self._lines: list[Line] = []
        self._shuffled: list[Line] | None = None
        self._by_name: dict[tuple[str, str], Line] = {}

    def refresh(self) -> None:
        snapshots = [Snapshot(self._tables, source) for source in self._sources]
        version = [
            each.version if (each := snapshot.manifest(stage)) else None for snapshot in snapshots for stage in _STAGES
        ]
        if version != self._version:
            lines = [line for snapshot in snapshots for line in lines_of(snapshot)]
            lines.sort(key=lambda x: (not any(x.flagged), -x.unsupported - x.discarded, x.source, x.entity_id))
            self._lines, self._shuffled, self._version = lines, None, version
            self._by_name = {(line.source, line.entity_id): line for line in lines}

    def find(self, source: str, entity_id: str) -> Line | None:
        return self._by_name.get((source, entity_id))

    def start(self, show: Show, search: str) -> Line | None:
        """Where a reviewer wants to begin, if not at the top: at the very name sought, or where the sample left off."""
        if show == "sample":
            return next((line for line in self.in_order(show) if line.sampled and not line.judged), None)
        named = (self.find(source, search.strip().removeprefix(f"{source}/")) for source in self._sources)
        return next(filter(None, named), None)

    def in_order(self, show: Show) -> list[Line]:
        if show == "sample" and self._shuffled is None:
            self._shuffled = shuffled(self._lines)
        return self._shuffled or [] if show == "sample" else self._lines

    def matching(self, show: Show, kind: Kind | None, search: str) -> Iterator[tuple[int, Line]]:
        """With each line's rank among all. Only a search of all finds an entity that has nothing to decide on."""
        kinds = slice(None) if kind is None else slice(KINDS.index(kind), KINDS.index(kind) + 1)
        search = search.strip().casefold()
        any_line = show == "sample" or (show == "all" and kind is None and search)
        for rank, line in enumerate(self.in_order(show)):
            flagged = show != "decided" and any(line.flagged[kinds])
            unreviewed = show in ("open", "all") and any(line.unreviewed[kinds])
            decided = show in ("decided", "all") and any(line.decided[kinds])
            names = f"{line.source} {line.entity_id}\n{line.source}/{line.entity_id}\n{line.video}" if search else ""
            if (any_line or flagged or unreviewed or decided) and search in names.casefold():
                yield rank, line


def shuffled(lines: Iterable[Line]) -> list[Line]:
    """The engine's own narratives, in an order that nobody chose, and that holds as other entities come and go."""
    return sorted((line for line in lines if line.sampled), key=lambda x: digest("sample", x.source, x.entity_id))


def track_marks(corrections: Iterable[Correction]) -> dict[str, TrackMark]:
    """By entity. The corrections are in the order in which they were made."""
    marks: dict[str, TrackMark] = {}
    for each in corrections:
        marks.setdefault(each.entity_id, "corrected" if each.captioned else "")
        for name in each.pieces:
            marks.setdefault(name, "piece")
    return marks


def lines_of(snapshot: Snapshot) -> list[Line]:
    counted = {
        "unsupported": snapshot.columns(NARRATIVE_SENTENCES, ["entity_id", "support"]).filter(
            pl.col("support") == "none"
        ),
        "discarded": snapshot.columns(VERDICTS, ["entity_id", "picked"]).filter(pl.col("picked") == "distractor"),
        "narrative": pl.concat(snapshot.columns(x, ["entity_id"]) for x in (NARRATIVES, NARRATIVE_SUBJECTS)).unique(),
        "fact": snapshot.columns(FACT_SUBJECTS, ["entity_id"]),
        "question": snapshot.columns(QUESTION_SUBJECTS, ["entity_id"]),
    }
    frame = snapshot.columns(ENTITIES, ["video", "entity_id"])
    for name, rows in counted.items():
        frame = frame.join(rows.group_by("entity_id").len(name), on="entity_id", how="left")
    lines = {
        name: Line(snapshot.source, video, name, unsupported, discarded, tuple(n), narrative="unreviewed" * n[0])
        for video, name, unsupported, discarded, *n in frame.fill_null(0).iter_rows()
    }
    # A track that was dropped as wrong can still be found by its name, to take that back.
    for video, corrections in Corrections(snapshot.tables.store, snapshot.source).standing().items():
        for name in (each.entity_id for each in corrections):
            lines.setdefault(name, Line(snapshot.source, video, name, 0, 0, (0, 0, 0)))
        for name, mark in track_marks(corrections).items():
            if name in lines:
                lines[name].track = mark
    by_shard = defaultdict(list)
    for decision in Decisions(snapshot.tables.store, snapshot.source).current():
        name = decision.entity_id
        line = lines.setdefault(name, Line(snapshot.source, decision.video, name, 0, 0, (0, 0, 0)))
        by_shard[shard_of(line.video)].append(decision)
    for decisions in by_shard.values():
        video, names = lines[decisions[0].entity_id].video, {each.entity_id for each in decisions}
        for name, subjects in subjects_of(snapshot, video, names, decisions).items():
            lines[name].update(subjects)
    return list(lines.values())
