"""Do narratives state the direction that the script gave? The default engine against the paper's preset.

    python -m benchmarks.directions

It captions the `scenes` benchmark in $MOTIONATLAS_HOME with the workspace's models, so after `motionatlas ablate` in
that workspace it makes no model call. Directions are read by the plain patterns below and not by the engine's own
reader of claims, whose blind spots would otherwise hide the very mistakes that it let through.
"""

import argparse
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, groupby
from pathlib import Path

from motionatlas_dagster.bench.build.ablation import FULL, Ablation
from motionatlas_dagster.bench.build.scripted import SCENES, scene_questions, scenes_benchmark
from motionatlas_dagster.bench.checklist import Benchmark, Sample
from motionatlas_dagster.bench.judge import open_judge
from motionatlas_dagster.bench.metrics import summarise
from motionatlas_dagster.bench.scoring import score_captions
from motionatlas_dagster.cli.console import progress_bars, show, show_table
from motionatlas_dagster.context import Run
from motionatlas_dagster.engine.pipeline import build_all
from motionatlas_dagster.engine.tables import NARRATIVES
from motionatlas_dagster.scenes.suite import read_truth, write_scenes
from motionatlas_dagster.scenes.truth import Truth
from motionatlas_dagster.workspace import Workspace
from motionatlas_dagster.workspace.settings import SourceSettings

AXES = {"left": "horizontal", "right": "horizontal", "up": "vertical", "down": "vertical"}
AXES |= {"nearer": "depth", "farther": "depth"}
_GOES = r"(?:mov|roll|go|head|travel|driv|slid|drift|float|fl[yi]|bounc|jump|mak\w+ its way)\w*(?: \w+ly)?"
_US = r"the (?:camera|viewer)"
_PICTURE = r"(?:frame|screen|image|picture|scene)"
_NOT_A_HEIGHT = r"(?! (?:and (?:up|down)|(?:an?|the) (?:\w+ )?(?:road|street|path|lane|field|sidewalk)))"
PATTERNS = {
    **{
        side: rf"\b(?:to|towards?) (?:the |its )?{side}\b(?! of (?!the {_PICTURE}))"
        rf"|\b{side}wards?\b|\b{_GOES} {side}\b"
        for side in ("left", "right")
    },
    "up": rf"\b{_GOES} up\b{_NOT_A_HEIGHT}|\b(?:upwards?|ris(?:es|ing)|ascend\w*)\b",
    "down": rf"\b{_GOES} down\b{_NOT_A_HEIGHT}|\b(?:downwards?|fall(?:s|ing)|descend\w*|sink\w*|dropp?(?:s|ing))\b",
    "nearer": rf"\b(?:closer|nearer)\b(?! to (?!{_US}))|\b(?:towards?|approach\w+) {_US}",
    "farther": rf"\b(?:f[au]rther )?away\b(?! from (?!{_US}))|\breced\w+",
}
_CAMERA_CLAUSE = re.compile(r"(?:^|\b(?:then|and|while|as) |, )the camera\b.*")


def directions_in(text: str) -> list[str]:
    """In the order in which they are said. What is said of the camera does not count."""
    about_it = ". ".join(_CAMERA_CLAUSE.sub("", sentence.strip()) for sentence in text.lower().split("."))
    found = ((match.start(), way) for way, pattern in PATTERNS.items() for match in re.finditer(pattern, about_it))
    return [way for _, way in sorted(found)]


def mark(text: str, truth: Truth) -> str:
    """Wrong: it says a direction that the actor never takes, or a turn's two directions in the wrong order.

    Right: it says every scripted direction, and none that is wrong. Anything else is unstated.
    """
    said, complete = directions_in(text), True
    for axis in dict.fromkeys(AXES.values()):
        scripted = _without_repeats([way for e in truth.events if (way := e.scripted.get(axis, "")) in AXES])
        told = _without_repeats([way for way in said if AXES[way] == axis])
        if axis == "vertical" and truth.plot in ("hop", "bounce"):
            continue
        if told != scripted[: len(told)] and not (len(told) == 1 and told[0] in scripted):
            return "wrong"
        complete &= told == scripted
    return "right" if complete else "unstated"


def has_direction(truth: Truth) -> bool:
    return any(event.scripted.get(axis) == way for event in truth.events for way, axis in AXES.items())


def _without_repeats(ways: list[str]) -> list[str]:
    return [way for way, _ in groupby(ways)]


def on_the_benchmark(run: Run) -> Iterator[tuple[str, dict[int, str], Path]]:
    for result in Ablation(run, SCENES).arms([FULL, "paper"]):
        yield result.arm, result.captions, scenes_benchmark(run.workspace.home)


def on_new_scenes(run: Run, first_seed: int) -> Iterator[tuple[str, dict[int, str], Path]]:
    name = f"seeds-{first_seed}"
    write_scenes(folder := run.workspace.home / "scenes" / name, range(first_seed, first_seed + 46))
    run.workspace.add_source(name, SourceSettings(path=str(folder)))
    build_all(context := run.context({"source": name}, {"filter": {"threshold": 0}}))
    truths, narratives = read_truth(folder), context.tables.rows(NARRATIVES, context.partition)
    yield FULL, {truths[row.entity_id].seed: row.text for row in narratives}, folder


def accuracy(run: Run, captions: dict[int, str], truths: list[Truth]) -> str:
    """On the questions that the `scenes` benchmark would ask of these scenes."""
    samples = tuple(Sample(truth.seed, truth.video, Path(truth.video), "{}") for truth in truths)
    benchmark, context = Benchmark(samples, tuple(chain(*map(scene_questions, truths)))), run.context({})
    score = summarise(score_captions(benchmark, captions, open_judge(context.model("judge"), context.prompts)))
    interval = f"{score.accuracy:.1%} ({score.accuracy_low:.1%} to {score.accuracy_high:.1%})"
    return f"{interval}: {score.correct} right, {score.wrong} wrong, {score.miss} unanswered"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--list", action="store_true", help="Print each narrative with its mark.")
    parser.add_argument("--first-seed", type=int, help="Mark the default engine alone, on 46 scenes from this seed.")
    arguments, rows = parser.parse_args(), []
    with progress_bars() as progress, Run(Workspace.from_environment(), progress=progress) as run:
        arms = on_the_benchmark(run) if arguments.first_seed is None else on_new_scenes(run, arguments.first_seed)
        for arm, captions, folder in arms:
            truths = list(read_truth(folder).values())
            directed = [truth for truth in truths if has_direction(truth)]
            if len(captions) < len(truths):
                raise SystemExit(f"{arm} has {len(captions)} narratives for {len(truths)} scenes; run it again")
            marks = {truth.seed: mark(captions[truth.seed], truth) for truth in truths}
            counts = Counter(marks[truth.seed] for truth in directed)
            invented = sum(marks[truth.seed] == "wrong" for truth in truths if not has_direction(truth))
            shares = (f"{counts[name]} ({counts[name] / len(directed):.1%})" for name in ("right", "wrong", "unstated"))
            rows.append([arm, len(directed), *shares, f"{invented} of {len(truths) - len(directed)}"])
            rows[-1].append(accuracy(run, captions, truths))
            for truth in truths if arguments.list else ():
                ways = [[way for way, axis in AXES.items() if e.scripted.get(axis) == way] for e in truth.events]
                show(f"{arm} {truth.seed} {truth.plot} {ways} {marks[truth.seed]}: {captions[truth.seed]}")
    show_table(["engine", "scenes", "right", "wrong", "unstated", "direction where there is none", "checklist"], rows)


if __name__ == "__main__":
    main()
