"""What a run would rebuild and why, and what that would cost. It sends no call and changes no table."""

import json
import math
import tempfile
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from motionatlas_dagster.context import Context, StageSpec
from motionatlas_dagster.engine.entities import Reading
from motionatlas_dagster.engine.finding.tables import FOUND_TRACKS
from motionatlas_dagster.models.gateway import Model
from motionatlas_dagster.models.protocol import Reply
from motionatlas_dagster.planning.dry_run import DryRun, Due
from motionatlas_dagster.planning.footage import Footage
from motionatlas_dagster.planning.usage import Usage, assumed, earlier_builds, learnt, pass_rate
from motionatlas_dagster.runner.work import Stage, Unit
from motionatlas_dagster.sources.listing import Listing
from motionatlas_dagster.store.manifest import Manifest

FIGURES = ("calls", "calls_margin", "input_tokens", "output_tokens", "usd", "seconds")
UNREAD = ""
"""Stands for all the entities of videos that have not been read. No entity has this id."""


@dataclass(frozen=True)
class Step:
    """One asset of one source. A figure is None where it is unknown."""

    source: str
    asset: str
    why: str | None
    """None where the asset is up to date."""
    entities: int = 0
    model: str | None = None
    calls: int | None = 0
    calls_margin: int | None = 0
    """Half the width of a 95% interval, for the luck of which entities were learnt from."""
    input_tokens: int | None = 0
    output_tokens: int | None = 0
    usd: float | None = 0.0
    seconds: float | None = 0.0
    basis: str | None = None
    asked_anew: bool = False
    """It was built before, but a change here or upstream makes its questions new, so no stored reply answers."""


@dataclass(frozen=True)
class Flow:
    """The entities that leave a stage with an outcome still unknown, each with the chance that it gets that far."""

    weights: Mapping[str, float]
    variance: float = 0.0
    anew: bool = False
    """A setting has changed here or upstream, so questions asked before will not come again."""


def plan(context: Context, pipeline: Mapping[str, StageSpec]) -> Iterator[Step]:
    """Leaves `context`'s models unable to send."""
    context.models.send_nothing()
    flows: dict[str, Flow] = {}
    footage = Footage(context)
    with tempfile.TemporaryDirectory(prefix="motionatlas-plan-") as scratch:
        dry_run = DryRun(context.tables, context.partition, Path(scratch), context.run.retry_rejected)
        scratch_context = replace(context, tables=dry_run.tables)
        for name, make in pipeline.items():
            stage = make(scratch_context)
            if stage.before_entities:
                yield _finding(stage, dry_run.run(stage, (), scratch_context.only_for(stage)), footage)
                continue
            sources = {
                table.stage: flows[table.stage] for table in (*stage.needs, *stage.optional) if table.stage in flows
            }
            arriving = _joined(sources.values())
            due = dry_run.run(stage, arriving.weights, scratch_context.only_for(stage))
            weights = dict.fromkeys(due.open, 1.0) | dict(arriving.weights)
            unread = _entities_in(due.unread, context)
            if unread := unread + (footage.entities() if name == "entities" else 0):
                weights[UNREAD] = min(unread, context.run.pilot or math.inf)
            flow = Flow(weights, arriving.variance, arriving.anew or bool(due.changed))
            builds = earlier_builds(context.tables, name, context.partition)
            why = _why(due, [upstream for upstream in flows if upstream in sources and flows[upstream].weights])
            if name == "entities" and footage.seconds and due.built_before:
                why = "follows found_tracks"
            expected, settled = sum(weights.values()), due.causes.total() - len(due.open)
            # The captions that are held while their videos are read again are those of the entities expected.
            overlap = min(weights.get(UNREAD, 0), settled) if stage.holds_over else 0
            entities = unread if unread or due.unread else expected + settled - overlap
            step = Step(
                context.partition["source"], name, why, round(entities), asked_anew=due.built_before and flow.anew
            )
            yield _estimated(step, context, stage, builds, flow, due) if weights else step
            flows[name] = _passed_on(flow, context, stage, builds)


def total(steps: Sequence[Step]) -> dict[str, Any]:
    """The sum of each figure. One with an unknown part is unknown."""
    parts = {name: [getattr(step, name) for step in steps] for name in FIGURES}
    return {name: None if None in values else sum(values) for name, values in parts.items()}


def _finding(stage: Stage, due: Due, footage: Footage) -> Step:
    follows = footage.seconds > 0
    footage.add(due.unread)
    seconds, basis = footage.time_for(stage.name)
    why = _why(due, []) if not follows or due.changed or not due.built_before else "has new input"
    length = (
        f"{footage.seconds:,.0f} s of video" if footage.seconds < 600 else f"{footage.seconds / 60:,.0f} min of video"
    )
    return Step(
        footage.context.partition["source"], stage.name, why and f"{why}; {length}", seconds=seconds, basis=basis
    )


def _joined(flows: Collection[Flow]) -> Flow:
    weights: dict[str, float] = {}
    for flow in flows:
        for item, weight in flow.weights.items():
            weights[item] = min(weight, weights.get(item, weight))
    return Flow(weights, max((flow.variance for flow in flows), default=0), any(flow.anew for flow in flows))


def _passed_on(flow: Flow, context: Context, stage: Stage, builds: Sequence[Manifest]) -> Flow:
    if stage.units or not builds or not flow.weights:
        return flow
    if stage.name == "filtered_clips" and (context.settings.filter.threshold == 0 or context.run.pilot):
        return flow
    rate, count = pass_rate(context.tables, builds[0])
    # That none of a few entities passed does not show that none will.
    rate = rate or 1 / (count + 2)
    variance = flow.variance + (1 - rate) / (rate * max(1, count))
    return Flow({item: weight * rate for item, weight in flow.weights.items()}, variance, flow.anew)


def _entities_in(units: Iterable[Unit], context: Context) -> float:
    given = {unit.video: unit.payload.given for unit in units if isinstance(unit.payload, Reading)}
    if context.source.bare:
        return sum(row.video in given for row in context.tables.rows(FOUND_TRACKS, context.partition)) if given else 0
    listings = [each for each in given.values() if isinstance(each, Listing)]
    counts = [listing.entity_count for listing in listings if listing.entity_count is not None]
    if len(counts) == len(listings):
        return sum(counts)
    _, summary = context.source.summary()
    return sum(counts) + (len(listings) - len(counts)) * summary.entities / max(1, summary.videos)


def _company(context: Context) -> float:
    videos = [entry.video for entry in context.tables.entries("entities", context.partition, "done")]
    if videos:
        return 1 - len(set(videos)) / len(videos)
    _, summary = context.source.summary()
    return max(0.0, 1 - summary.videos / max(1, summary.entities))


def _why(due: Due, open_upstream: Sequence[str]) -> str | None:
    if not due.built_before:
        return "never built"
    if due.changed:
        return f"its {' and '.join(due.changed)} changed"
    wording = {"new": "not done yet", "changed": "with changed inputs", "failed": "failed last time"}
    reasons = [f"{due.causes[cause]} {words}" for cause, words in wording.items() if due.causes[cause]]
    if open_upstream:
        reasons.append(f"follows {open_upstream[-1]}")
    return "; ".join(reasons) or ("entities were removed" if due.rebuilt else None)


def _estimated(step: Step, context: Context, stage: Stage, builds: Sequence[Manifest], flow: Flow, due: Due) -> Step:
    count, named = sum(flow.weights.values()), json.dumps(stage.fingerprint, default=str)
    model = next((model for model in context.models.opened() if model.identity in named), None)
    if model is None:
        return replace(step, seconds=_seconds_without_calls(context, stage, builds, step.entities))
    guess = assumed(stage.name, context.settings, model, lambda: _company(context))
    lessons = (
        learnt(context.tables, build, stage, model, flow.anew or build.partition != context.partition)
        for build in builds
    )
    # A lesson of no calls at all is wrong where the dry run has just seen one that is needed.
    lesson = next((each for each in lessons if each and (each.calls or not due.open)), guess)
    usage = guess if guess and not guess.calls else lesson
    if usage is None:
        unknown: dict[str, Any] = dict.fromkeys(FIGURES)
        return replace(step, model=model.name, **unknown)
    if usage.calls:
        # An entity that was seen to lack a reply needs one call at least.
        count = max(count - due.replies_stored / usage.calls, min(count, len(due.open) / usage.calls))
    return _priced(replace(step, model=model.name), context, model, usage, count, flow.variance)


def _priced(step: Step, context: Context, model: Model, usage: Usage, count: float, variance: float) -> Step:
    settings, calls, remote = context.settings.models, usage.calls * count, model.kind == "remote"
    taken, given, read, written = (round(tokens * count) for tokens in usage.tokens or (0, 0, 0, 0))
    usd = None if remote and calls else 0.0
    if model.price and usage.tokens:
        usd = model.price.of(Reply("", taken, given, read, written), settings.batch)
    seconds = None
    if usage.seconds is not None and not (remote and settings.batch and calls):
        seconds = usage.seconds * count / max(1, min(model.concurrency, count))
        if remote and settings.requests_per_minute:
            seconds = max(seconds, 60 * calls / settings.requests_per_minute)
        if remote and settings.tokens_per_minute:
            seconds = max(seconds, 60 * (taken + given) / settings.tokens_per_minute)
    # The entities learnt from are one sample, and those still to do are another.
    spread = None if usage.variance is None else (usage.variance + variance) * (1 + usage.entities / max(1, count))
    return replace(
        step,
        calls=round(calls),
        calls_margin=0 if not calls else None if spread is None else round(1.96 * calls * math.sqrt(spread)),
        input_tokens=taken if usage.tokens else None,
        output_tokens=given if usage.tokens else None,
        usd=usd,
        seconds=seconds,
        basis=usage.basis,
    )


def _seconds_without_calls(context: Context, stage: Stage, builds: Sequence[Manifest], entities: int) -> float | None:
    build = next((build for build in builds if build.task_seconds is not None and not build.total("usage")), None)
    if build is None or build.task_seconds is None:
        return None
    if not stage.decodes_video:
        return build.task_seconds * entities
    ended = [entry.unit for entry in context.tables.entries(build.stage, build.partition, "done")]
    videos = entities * len(set(ended)) / len(ended) if ended else entities
    return build.task_seconds * videos / max(1, min(videos, context.settings.compute.width))
