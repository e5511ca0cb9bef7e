"""The figures of the report, read from the tables."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import duckdb
import polars as pl
from scipy.stats import binomtest

from motionatlas_dagster.bench.build.pipeline import PIPELINE as CHECKLIST
from motionatlas_dagster.config.engine import FilterSettings
from motionatlas_dagster.engine.finding.stages import FINDING
from motionatlas_dagster.engine.pipeline import PIPELINE
from motionatlas_dagster.engine.reviews.waiting import decisions_waiting
from motionatlas_dagster.engine.tables import (
    CAPTION_DATASET,
    FILTERED_CLIPS,
    MOTION,
    NARRATIVE_SENTENCES,
    VERDICTS,
)
from motionatlas_dagster.motion.settings import DEFAULT_THRESHOLDS
from motionatlas_dagster.review.snapshot import Snapshot
from motionatlas_dagster.store.manifest import CALLS, stages_behind
from motionatlas_dagster.store.tables import Tables
from motionatlas_dagster.warehouse.sql_models import sql_models

STEPS = ("entities", "motion", "filtered_clips", "events", "rollouts", "verdicts", "narratives", "caption_dataset")
"""The funnel shows these, and any other stage that lost an entity."""


@dataclass(frozen=True)
class Loss:
    status: str
    cause: str
    count: int
    example: str


@dataclass(frozen=True)
class Step:
    stage: str
    counts: Counter[str]
    """Entities by status."""
    losses: list[Loss]
    """The commonest first."""
    finished: bool


@dataclass(frozen=True)
class MotionScores:
    score: str
    threshold: float
    kept: list[float]
    dropped: list[float]


@dataclass(frozen=True)
class Referee:
    name: str
    asked: int
    distractors: int
    low: float
    high: float
    """Wilson's 95% interval of the share of distractor picks."""
    positions: tuple[int, ...]


@dataclass(frozen=True)
class Cost:
    stage: str
    model: str
    replies: int
    input_tokens: int
    output_tokens: int
    usd: float | None
    """None where any reply has no price."""


def without_places(text: str) -> str:
    """A report gets passed around, and neither a private server's address nor a machine's folders should go with it."""
    text = re.sub(r"@?https?://[^\s,]*[^\s,:]", "", text)
    return re.sub(r"(?:s3:/|(?<![\w./]))/(?:[^/:\n]+/)+", "", text)


def funnel(snapshot: Snapshot) -> list[Step]:
    steps = []
    for stage in (name for name in PIPELINE if name != "reviews"):
        manifest = snapshot.manifest(stage)
        if manifest and (stage in STEPS or set(manifest.total("counts")) - {"done"}):
            steps.append(Step(stage, manifest.total("counts"), _losses(snapshot, stage), manifest.finished))
    return steps


def lost_videos(snapshot: Snapshot) -> list[Step]:
    """Of a source of bare videos: the stages that lost videos, or stretches of them, before they had entities."""
    manifests = (manifest for stage in FINDING if (manifest := snapshot.manifest(stage)))
    steps = (Step(each.stage, each.total("counts"), _losses(snapshot, each.stage), each.finished) for each in manifests)
    return [step for step in steps if step.losses]


def _losses(snapshot: Snapshot, stage: str) -> list[Loss]:
    """By the causes that the audit model `stg_drops` gives, here of failures too."""
    lost = [
        (snapshot.source, stage, without_places(entry.item), entry.reason, status)
        for status in ("rejected", "failed")
        for entry in snapshot.tables.entries(stage, {"source": snapshot.source}, status)
    ]
    if not lost:
        return []
    frame = pl.DataFrame(lost, ["source", "stage", "item", "reason", "status"], orient="row")
    drops = next(model.sql for model in sql_models() if model.name == "stg_drops")
    losses = []
    with duckdb.connect() as database:
        for (status,), rows in frame.group_by("status"):
            database.register("rejections", rows.to_arrow())
            causes = database.sql(f"SELECT cause, count(*), min(item), arg_min(reason, item) FROM ({drops}) GROUP BY 1")
            losses += [
                Loss(str(status), without_places(cause), count, f"{item}: {without_places(reason)}")
                for cause, count, item, reason in causes.fetchall()
            ]
    return sorted(losses, key=lambda loss: (-loss.count, loss.cause, loss.status))


def out_of_date(snapshot: Snapshot) -> list[str]:
    """What the source's figures lag behind, each with the command that mends it."""
    name, notes = snapshot.source, []
    stages = [*FINDING, *PIPELINE, *CHECKLIST]
    behind = stages_behind(manifest for stage in stages if (manifest := snapshot.manifest(stage)))
    if waiting := decisions_waiting(snapshot.tables, name):
        notes.append(f"The review counts leave out {waiting:,} decided since the last run: motionatlas run {name}")
    if lagging := [stage for stage in (*FINDING, *PIPELINE) if stage in behind]:
        notes.append(f"The input of {', '.join(lagging)} has changed since: motionatlas run {name}")
    if behind & CHECKLIST.keys():
        notes.append(f"Its checklist, and any score on it, is out of date: motionatlas checklist {name}")
    return notes


def motion_scores(snapshot: Snapshot, settings: FilterSettings) -> MotionScores | None:
    if snapshot.manifest(FILTERED_CLIPS.stage) is None:
        return None
    score: str = settings.score
    threshold = DEFAULT_THRESHOLDS[score] if settings.threshold is None else settings.threshold
    dropped = list(snapshot.tables.entries(FILTERED_CLIPS.stage, {"source": snapshot.source}, "rejected"))
    # The run may have had --set or --preset, which only its rejections record.
    if dropped and (used := re.search(r"(scene|paper) score \S+ is under (\S+)", dropped[0].reason)):
        score, threshold = used[1], float(used[2])
    scores = snapshot.columns(MOTION, ["entity_id", f"{score}_score"])
    groups = snapshot.columns(FILTERED_CLIPS, ["entity_id"])["entity_id"].to_list(), [entry.item for entry in dropped]
    kept, lost = (scores.filter(pl.col("entity_id").is_in(names))[f"{score}_score"].to_list() for names in groups)
    return MotionScores(score, threshold, kept, lost) if kept or lost else None


def tally(snapshot: Snapshot) -> dict[str, Counter[str]]:
    """Sentences by support, verdicts by how they were settled, and captions by review status."""
    verdicts = snapshot.columns(VERDICTS, ["referee", "picked"])
    return {
        "support": Counter(snapshot.columns(NARRATIVE_SENTENCES, ["support"])["support"]),
        "verdicts": Counter(
            referee if referee == "measurement" else picked for referee, picked in verdicts.iter_rows()
        ),
        "review": Counter(snapshot.columns(CAPTION_DATASET, ["review"])["review"]),
    }


def referees(snapshot: Snapshot) -> list[Referee]:
    asked = snapshot.columns(VERDICTS, ["referee", "picked", "picked_option"]).drop_nulls("picked_option")
    found = []
    for (name,), rows in asked.sort("referee").group_by("referee", maintain_order=True):
        wrong, positions = int((rows["picked"] == "distractor").sum()), Counter(rows["picked_option"])
        low, high = binomtest(wrong, len(rows)).proportion_ci(method="wilson")
        found.append(
            Referee(
                without_places(str(name)), len(rows), wrong, low, high, tuple(positions[index] for index in range(3))
            )
        )
    return found


def costs(tables: Tables, sources: Sequence[str]) -> list[Cost]:
    """The replies that the present tables rest on. One that several rows share was paid for once, and counts once."""
    seen: set[str] = set()
    totals: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    dollars: dict[tuple[str, str], float | None] = {}
    for manifest in tables.manifests():
        if manifest.partition.get("source") not in (None, *sources):
            continue
        for shard in manifest.shards.values():
            for _, reply in tables.read(CALLS, shard):
                if reply.key not in seen:
                    seen.add(reply.key)
                    group = manifest.stage, without_places(reply.model)
                    totals[group].update(replies=1, input_tokens=reply.input_tokens, output_tokens=reply.output_tokens)
                    so_far = dollars.get(group, 0.0)
                    dollars[group] = None if so_far is None or reply.usd is None else so_far + reply.usd
    found = [
        Cost(*group, n["replies"], n["input_tokens"], n["output_tokens"], dollars[group]) for group, n in totals.items()
    ]
    return sorted(found, key=lambda cost: (-(cost.usd or 0), -cost.input_tokens - cost.output_tokens))
