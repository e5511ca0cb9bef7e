"""Join a recipe's data sets, keep the benchmarks out, and draw one epoch."""

import random
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from motionatlas_dagster.config.recipe import Recipe
from motionatlas_dagster.context import CheckResult, Context, StageContext, Work
from motionatlas_dagster.core.hashing import digest, seed_from
from motionatlas_dagster.engine.cast.tables import GROUP_NARRATIVES
from motionatlas_dagster.engine.tables import CAPTION_DATASET
from motionatlas_dagster.errors import SetupError
from motionatlas_dagster.runner.work import Rejection, Unit
from motionatlas_dagster.training.job import EXAMPLES
from motionatlas_dagster.training.lookalikes import LIKENESSES, Lookalikes
from motionatlas_dagster.training.prepared import (
    Prepared,
    benchmark_frames,
    lookalikes,
    prepared_benchmarks,
    prepared_sets,
    recipe_of,
    recipe_stage,
    training_frames,
)
from motionatlas_dagster.training.tables import MIXTURE, MIXTURE_SETS, MixtureRow, MixtureSet

MAX_VALIDATION = 512


def no_benchmark_video(context: Context) -> CheckResult:
    """No stored example shows a video of a benchmark that is registered now, under whatever name or encoding."""
    benchmarks = prepared_benchmarks(context)
    known, stored = lookalikes(benchmarks), {row.example_id for row in context.tables.rows(MIXTURE, context.partition)}
    found = sum(
        f"{name}/{example.example_id}" in stored and bool(known.match(likeness))
        for name, prepared in prepared_sets(context).items()
        for example, likeness in prepared.examples()
    )
    figures = {"benchmarks": ", ".join(benchmarks), "examples found in them": found}
    return not found, f"{found} examples show a benchmark's video", figures


@recipe_stage(
    reads=[EXAMPLES, LIKENESSES, CAPTION_DATASET],
    optional=[GROUP_NARRATIVES],
    writes=[MIXTURE, MIXTURE_SETS],
    prerequisites=lambda context: [(spec, context.partition) for spec in (benchmark_frames, training_frames)],
    checks=[no_benchmark_video],
    version=1,
)
def training_mixture(context: StageContext) -> Work:
    """One epoch of a recipe's examples, clear of every registered benchmark."""
    recipe, benchmarks, sets = recipe_of(context), prepared_benchmarks(context), prepared_sets(context)
    settings = recipe.model_dump(include={"seed", "ablation", "validation_share", "shuffle_captions"})
    fingerprint = {"settings": settings | {"weights": [data.weight for data in recipe.data.values()]}}
    # An unusable row moves no version, yet it must be counted.
    stamps = [
        {name: [e.manifest.version, e.manifest.total("counts")] for name, e in of.items()} for of in (sets, benchmarks)
    ]
    units = [Unit("mixture", "", digest(stamps))]
    return Work(lambda _: mix(recipe, sets, lookalikes(benchmarks)), fingerprint, units=units.copy)


@dataclass
class _Pool:
    rows: list[tuple[str, MixtureRow]] = field(default_factory=list)
    """Each with the hash of its video."""
    unusable: list[Rejection] = field(default_factory=list)
    leaked: list[Rejection] = field(default_factory=list)


def mix(recipe: Recipe, sets: dict[str, Prepared], known: Lookalikes) -> Iterator[MixtureRow | MixtureSet | Rejection]:
    pools = {name: _pool(recipe, name, prepared, known) for name, prepared in sets.items()}
    held_out = _held_out([video for pool in pools.values() for video, _ in pool.rows], recipe)
    train = {name: [row for video, row in pool.rows if video not in held_out] for name, pool in pools.items()}
    if not (total := sum(map(len, train.values()))):
        raise SetupError(f"no example is left to train on under ablation = {recipe.ablation!r}")
    weights = {name: recipe.data[name].weight or len(rows) for name, rows in train.items() if rows}
    for name, pool in pools.items():
        wanted = round(total * weights.get(name, 0) / sum(weights.values()))
        drawn = _draw(train[name], wanted, recipe.shuffle_captions, random.Random(seed_from(recipe.seed, name)))
        validation = [replace(row, split="validation") for video, row in pool.rows if video in held_out]
        yield from drawn + validation
        yield from pool.unusable + pool.leaked
        counts = len(pool.rows), len(pool.unusable), len(pool.leaked), wanted, len(validation)
        yield MixtureSet(name, sets[name].manifest.version, *counts)


def _pool(recipe: Recipe, name: str, prepared: Prepared, known: Lookalikes) -> _Pool:
    pool = _Pool(unusable=[Rejection(f"{name}/{entry.item}", entry.reason) for entry in prepared.rejections()])
    for example, likeness in prepared.examples():
        example_id = f"{name}/{example.example_id}"
        if twin := known.match(likeness):
            pool.leaked.append(Rejection(example_id, f"{example.video} shows {twin}"))
        else:
            row = MixtureRow(**vars(replace(example, example_id=example_id)), dataset=name, split="train", copies=1)
            pool.rows.append((likeness.media_hash, row))
    if not pool.rows:
        dropped = [*pool.leaked, *pool.unusable]
        why = (
            f"{len(dropped)} were dropped, such as {dropped[0].item}: {dropped[0].reason}" if dropped else "it is empty"
        )
        raise SetupError(f"data.{name} has no usable row: {why}")
    pool.rows = [pair for pair in pool.rows if not (pair[1].region and recipe.ablation == "general_only")]
    return pool


def _held_out(videos: list[str], recipe: Recipe) -> set[str]:
    """Whole videos, told by content, so that none is trained on under another set's name."""
    counts = Counter(videos)
    room, held_out = min(MAX_VALIDATION, int(recipe.validation_share * len(videos))), set()
    for video in sorted(counts, key=lambda video: digest(recipe.seed, video)):
        if counts[video] <= room:
            held_out.add(video)
            room -= counts[video]
    return held_out


def _draw(rows: list[MixtureRow], wanted: int, shuffle_captions: bool, chance: random.Random) -> list[MixtureRow]:
    """No example comes a second time until every one has come once."""
    rows = chance.sample(sorted(rows, key=lambda row: row.example_id), len(rows))
    if shuffle_captions:
        single = [index for index, row in enumerate(rows) if len(row.answers) == 1]
        answers = [rows[index].answers for index in single]
        for index, others in zip(single, answers[1:] + answers[:1], strict=True):
            rows[index] = replace(rows[index], answers=others)
    each, extra = divmod(wanted, max(1, len(rows)))
    return [replace(row, copies=copies) for index, row in enumerate(rows) if (copies := each + (index < extra))]
