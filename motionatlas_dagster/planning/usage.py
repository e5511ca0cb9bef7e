"""What one entity takes in a stage: learnt from an earlier build where there is one, and otherwise assumed."""

import math
import statistics
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from motionatlas_dagster.config.engine import CropSettings, OverviewSettings
from motionatlas_dagster.core.calls import UsedReply
from motionatlas_dagster.engine.captioner import is_brief
from motionatlas_dagster.engine.cast.names import AT_A_TIME
from motionatlas_dagster.models.gateway import Model
from motionatlas_dagster.models.names import parse_name
from motionatlas_dagster.models.tokens import picture_tokens
from motionatlas_dagster.runner.work import Stage
from motionatlas_dagster.store.manifest import CALLS, LEDGER, Manifest
from motionatlas_dagster.store.table import Partition
from motionatlas_dagster.store.tables import Tables
from motionatlas_dagster.workspace.settings import Settings

ENOUGH_ENTITIES = 2000
ASSUMED_EVENTS = 3
ASSUMED_CONFLICTS = 2
ASSUMED_GROUPS = 0.4
"""For each entity that is not the first of its video."""
ASSUMED_PROMPT_TOKENS = 800
ASSUMED_OUTPUT_TOKENS = 400


@dataclass(frozen=True)
class Usage:
    """For one entity."""

    calls: float
    tokens: tuple[float, float, float, float] | None
    """Input, output, read from the prefix cache, written to it."""
    seconds: float | None
    basis: str
    entities: int = 0
    """How many it was learnt from."""
    variance: float | None = None
    """Of `calls` as an estimate of the mean, relative to its square. None where nothing was measured."""


def earlier_builds(tables: Tables, stage: str, partition: Partition) -> list[Manifest]:
    """Those that can be learnt from: this source's first, then the largest."""
    builds = [each for each in tables.manifests(stage) if _is_fair_sample(each)]
    return sorted(builds, key=lambda each: (each.partition != partition, -each.total("counts")["done"]))


def _is_fair_sample(build: Manifest) -> bool:
    """In a build that was stopped, or met an outage, the entities that ended are those that needed the fewest calls."""
    counts = build.total("counts")
    ended = counts["done"] + counts["rejected"]
    if build.finished:
        return ended > 10 * counts["failed"]
    return ended > max(ENOUGH_ENTITIES / 10, 10 * (counts["failed"] + counts["waiting"]))


def pass_rate(tables: Tables, build: Manifest) -> tuple[float, int]:
    """The share of its entities that a stage hands on, and how many that rests on."""
    statuses: dict[str, bool] = {}
    for shard in build.shards.values():
        if len(statuses) < ENOUGH_ENTITIES:
            for _, entry in tables.read(LEDGER, shard):
                # A rejected part of an entity, such as one question, has a name of its own.
                if entry.status == "done" or (entry.status == "rejected" and entry.unit in (entry.item, entry.video)):
                    statuses[entry.item] = entry.status == "done"
    return (statistics.fmean(statuses.values()) if statuses else 1.0), len(statuses)


def learnt(tables: Tables, build: Manifest, stage: Stage, model: Model, all_anew: bool) -> Usage | None:
    """None where that build's model was of another kind, and so was asked other things."""
    replies: dict[str, list[UsedReply]] = {}
    for shard in build.shards.values():
        if len(replies) < ENOUGH_ENTITIES:
            used = tables.by_item(CALLS, shard)
            ended = (entry.unit for _, entry in tables.read(LEDGER, shard) if entry.status in ("done", "rejected"))
            if stage.by_video:  # A video's calls are counted with its first entity.
                entries = [entry for _, entry in tables.read(LEDGER, shard) if entry.status == "done"]
                replies |= {entry.item: used.pop(entry.unit, []) for entry in entries}
            else:
                replies |= {unit: used.get(unit, []) for unit in ended}
    distinct = {reply.key: reply for own in replies.values() for reply in own}
    same_model = build.fingerprint.get("model") == stage.hashes.get("model")
    if not same_model and {reply.model.startswith("local:") for reply in distinct.values()} != {model.kind != "remote"}:
        return None
    # A question that several entities asked is paid for once. Those that only one asked show how often a further
    # entity asks something new (Good and Turing's estimate).
    askers = Counter(reply.key for own in replies.values() for reply in own)
    paid = [reply for key, reply in distinct.items() if all_anew or askers[key] == 1]
    count, each = len(replies), [len(own) for own in replies.values()]
    names = "input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens"
    taken, given, read, written = (sum(getattr(reply, name) for reply in paid) / count for name in names)
    same_settings = build.fingerprint == stage.hashes
    return Usage(
        calls=len(paid) / count,
        tokens=((taken, given, read, written) if same_model else (taken, given, 0, 0)) if taken or not paid else None,
        # A batch's replies are not timed.
        seconds=sum(reply.seconds for reply in paid) / count if same_model and all(r.seconds for r in paid) else None,
        basis=f"{count} entities of {build.partition['source']}" + ("" if same_settings else ", with other settings"),
        entities=count,
        variance=statistics.variance(each) / statistics.fmean(each) ** 2 / count if count > 1 and paid else None,
    )


def assumed(stage: str, settings: Settings, model: Model, company: Callable[[], float] = lambda: 0) -> Usage | None:
    """A rough guess from the settings alone; None for a stage that there is no guess for.

    `company` gives the share of the entities that are not the first of their video.
    """
    events = min(ASSUMED_EVENTS, settings.events.max_events)
    compared = events if settings.bootstrap.enabled else 0
    # The global caption comes in one reply with the events.
    joined = not (settings.caption.paper_prompts or is_brief(model, settings.caption))
    shapes: dict[str, tuple[float, OverviewSettings | CropSettings | None]] = {
        "events": (
            int(settings.events.max_events > 1 or (joined and settings.global_caption.enabled)),
            settings.overview,
        ),
        "rollouts": (events + compared, settings.crop),
        "conflicts": (compared, None),
        "verdicts": (compared * min(ASSUMED_CONFLICTS, settings.bootstrap.max_conflicts), settings.crop),
        "global_captions": (int(not joined), settings.overview),
        "confirmations": (compared, settings.crop),
        "narratives": (1, None),
    }
    if stage in ("names", "group_narratives"):
        brief, share = (
            is_brief(model, settings.caption),
            company() * settings.relations.enabled * settings.measure.enabled,
        )
        of_an_entity = sum(shapes[name][0] for name in ("rollouts", "conflicts", "verdicts", "confirmations")) + 2
        shapes["names"] = (min(1, 2 * share) if brief else min(share, max(1 - share, 1 / AT_A_TIME)), settings.crop)
        shapes["group_narratives"] = (
            ASSUMED_GROUPS * share * of_an_entity * (settings.relations.groups and not brief),
            settings.crop,
        )
    if stage not in shapes:
        return None
    calls, view = shapes[stage]
    if not calls:
        return Usage(0, (0, 0, 0, 0), 0, "no call is needed")
    if model.kind != "remote":
        return Usage(calls, None, None, "assumed")
    side = math.isqrt(view.max_pixels) if view else 0
    pictures = view.frames * picture_tokens(parse_name(model.name).provider, side, side) if view else 0
    return Usage(
        calls, (calls * (ASSUMED_PROMPT_TOKENS + pictures), calls * ASSUMED_OUTPUT_TOKENS, 0, 0), None, "assumed"
    )
