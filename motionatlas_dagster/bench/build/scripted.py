"""The built-in benchmark: generated scenes, with keys from their scripts and never from a measurement."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from motionatlas_dagster.bench.build.balance import balance_keys
from motionatlas_dagster.bench.build.measured import points_to_ask, question_for
from motionatlas_dagster.bench.checklist import Benchmark, Mcq, Sample
from motionatlas_dagster.bench.released import generated
from motionatlas_dagster.media.track import Region, Size, Track
from motionatlas_dagster.scenes.suite import FIRST_REPORT_SEED, read_truth, script_for, write_scenes
from motionatlas_dagster.scenes.truth import Truth

SCENES = "scenes"
SCENE_COUNT = 46
"""Each of the suite's plots twice."""
EDITION = 2
"""Raise it whenever the scenes or their questions change: scores from two editions cannot be compared."""


def scene_questions(truth: Truth) -> list[Mcq]:
    """The sample's id is the scene's seed. Nothing is rendered."""
    places = {name: value for name, value in truth.whole.values.items() if name.endswith("_place")}
    points = points_to_ask(truth.whole.scripted | places, [event.scripted for event in truth.events])
    questions = [
        replace(
            question_for(point, f"the {truth.label}", len(truth.events), "script"),
            id=point.id_for(truth.entity_id),
            sample_id=truth.seed,
        )
        for point in points
    ]
    return balance_keys(questions, truth.entity_id)


def scenes_benchmark(home: Path, seeds: Sequence[int] | None = None) -> Path:
    """The benchmark's folder under the workspace `home`, generated on first use.

    It is in the released format, and is also a source (`records.jsonl`) whose entity ids are those of its samples.
    """
    seeds = range(FIRST_REPORT_SEED, FIRST_REPORT_SEED + SCENE_COUNT) if seeds is None else seeds
    folder = home / "benchmarks" / f"{SCENES}-{EDITION}-{seeds[0]}-{seeds[-1]}"
    return generated(folder, lambda folder: _benchmark(folder, seeds))


def _benchmark(folder: Path, seeds: Iterable[int]) -> Benchmark:
    records = map(json.loads, write_scenes(folder, seeds).read_text(encoding="utf-8").splitlines())
    truths = read_truth(folder)
    samples = []
    for record in records:
        truth = truths[record["id"]]
        track = track_of(record, script_for(truth.seed).size).to_json()
        media = folder / truth.video
        samples.append(Sample(truth.seed, truth.video, media, track, None, SCENES, truth.entity_id, truth.label))
    questions = balance_keys((mcq for truth in truths.values() for mcq in scene_questions(truth)), SCENES)
    return Benchmark(tuple(samples), tuple(questions))


def track_of(record: Mapping[str, Any], size: Size) -> Track:
    """Of a generated scene's record."""
    regions = {
        frame["frame_idx"]: Region.from_rle(frame["mask"]["counts"], size)
        if "mask" in frame
        else Region.from_xyxy(frame["bbox"], size)
        for frame in record["annotation"]["frames"]
    }
    return Track.from_annotated(size, regions)
