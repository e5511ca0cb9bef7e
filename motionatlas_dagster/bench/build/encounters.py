"""The built-in benchmark of several entities: generated 3D scenes, with keys from their scripts."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from motionatlas_dagster.bench.build.balance import balance_keys
from motionatlas_dagster.bench.build.related import relation_questions
from motionatlas_dagster.bench.build.scripted import track_of
from motionatlas_dagster.bench.checklist import Benchmark, Mcq, Sample, Tagged
from motionatlas_dagster.bench.released import generated
from motionatlas_dagster.facts.relation import MUTUAL, Relation
from motionatlas_dagster.language.names import Looks, at_edge, told_apart
from motionatlas_dagster.language.relations import worth_telling
from motionatlas_dagster.media.track import Track
from motionatlas_dagster.scenes.encounters.suite import REPORT_SEEDS, entity_id, read_encounter, write_scenes
from motionatlas_dagster.scenes.encounters.truth import Encounter
from motionatlas_dagster.scenes.perspective.script import SIZE

ENCOUNTERS = "encounters"
SEEDS = REPORT_SEEDS[:36]
"""Each plot three times."""
EDITION = 1
"""Raise it whenever the scenes or their questions change: scores from two editions cannot be compared."""
MOST_ASKED = 6


def encounters_benchmark(home: Path, seeds: Sequence[int] = SEEDS) -> Path:
    """Its folder, generated on first use. It is in the released format, and is also a source (`records.jsonl`)."""
    folder = home / "benchmarks" / f"{ENCOUNTERS}-{EDITION}-{seeds[0]}-{seeds[-1]}"
    return generated(folder, lambda folder: _benchmark(folder, seeds))


def _benchmark(folder: Path, seeds: Iterable[int]) -> Benchmark:
    by_video = defaultdict(list)
    for record in map(json.loads, write_scenes(folder, seeds).read_text(encoding="utf-8").splitlines()):
        by_video[record["video"]].append(record)
    samples, questions = list[Sample](), list[Mcq]()
    for seed, (video, records) in zip(seeds, by_video.items(), strict=True):
        tracks = {record["id"]: track_of(record, SIZE) for record in records}
        truth = read_encounter(folder, seed)
        names = script_names(truth, tracks)
        for number, own, asked in _questions(truth, names):
            tagged = tuple(Tagged(key, names[key], tracks[key].to_json()) for key in sorted(names, key=own.__ne__))
            sample = Sample(10 * seed + number, video, folder / video, tagged[0].annotation, None, ENCOUNTERS, own)
            samples.append(replace(sample, label=truth.cast[number].kind, tagged=tagged))
            questions += [replace(mcq, sample_id=sample.sample_id) for mcq in asked]
    return Benchmark(tuple(samples), tuple(balance_keys(questions, ENCOUNTERS)))


def script_names(truth: Encounter, tracks: Mapping[str, Track]) -> dict[str, str]:
    """By kind, and by where or when each is first seen."""
    looks = {}
    for number, thing in enumerate(truth.cast):
        if track := tracks.get(key := entity_id(truth.script.seed, number)):
            x1, _, x2, _ = box = track.box(track.frames[0], (1, 1))
            start = track.frames[0] / truth.script.fps
            looks[key] = Looks(f"the {thing.kind}", start, (x1 + x2) / 2, starts_at_edge=at_edge(box))
    return told_apart(looks)


def true_relations(truth: Encounter) -> list[Relation]:
    ids = [entity_id(truth.script.seed, number) for number in range(len(truth.cast))]
    return [Relation(ids[each.entity], ids[each.other], each.relation, each.start, each.end) for each in truth.plain]


def _questions(truth: Encounter, names: Mapping[str, str]) -> Iterator[tuple[int, str, list[Mcq]]]:
    """Of each entity that moves. Only those are kept in which it matters who is who."""
    numbers = {entity_id(truth.script.seed, number): number for number in range(len(truth.cast))}
    plain = [each for each in true_relations(truth) if each.parties <= names.keys()]

    def is_false(actor: str, relation: str, other: str) -> bool:
        return not truth.ever_allows(numbers[actor], numbers[other], relation)

    for own in (key for key in names if abs(truth.cast[numbers[key]].course[[0, -1]].T @ (1, -1)).max() > 1):
        told = worth_telling([each for each in plain if own in each.parties], own, MOST_ASKED)
        told = [
            each for each in told if each.relation in MUTUAL or is_false(each.other_id, each.relation, each.actor_id)
        ]
        asked = relation_questions(own, told, names, is_false, "script")
        if kept := [mcq for mcq in asked if mcq.attribute == "identity" or mcq.id.split("/")[3] not in MUTUAL]:
            yield numbers[own], own, kept
