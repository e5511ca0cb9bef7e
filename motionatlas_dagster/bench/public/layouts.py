"""Which public benchmark a folder or file holds."""

from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from motionatlas_dagster.bench.files import at
from motionatlas_dagster.bench.public import readers
from motionatlas_dagster.bench.public.exam import PublicExam
from motionatlas_dagster.bench.public.item import Download, PublicItem
from motionatlas_dagster.errors import InputError

Reader = Callable[[Path, Download], Iterator[PublicItem]]

_TOMATO = ("count", "direction", "rotation", "shape&trend", "velocity&frequency", "visual_cues")
_TEMPCOMPASS = ("multi-choice", "yes_no", "caption_matching", "captioning")
_TVBENCH = (
    *("action_antonym", "action_count", "action_localization", "action_sequence", "egocentric_sequence"),
    *("moving_direction", "object_count", "object_shuffle", "scene_transition", "unexpected_action"),
)
LAYOUTS: dict[str, tuple[Reader, list[str]]] = {
    "MotionBench": (readers.motionbench, ["video_info.meta.jsonl"]),
    "TOMATO": (readers.tomato, [f"{name}.json" for name in _TOMATO]),
    "FAVOR-Bench": (readers.favor, ["video_perspective.json"]),
    "TempCompass": (readers.tempcompass, [f"{name}.json" for name in _TEMPCOMPASS]),
    "TVBench": (readers.tvbench, [f"{name}.json" for name in _TVBENCH]),
    "NExT-QA": (readers.nextqa, ["test.csv", "val.csv"]),
    "DREAM-1K": (readers.dream, ["DREAM-1k.jsonl"]),
}


def read_public(path: Path) -> PublicExam:
    download = Download(path)
    with at(path):
        found = {name: files for name, (_, names) in LAYOUTS.items() if (files := download.annotations(*names))}
    if not found:
        known = ", ".join(f"{names[0]} ({name})" for name, (_, names) in LAYOUTS.items())
        raise InputError(f"{path}: not a benchmark. Expected mcqs.jsonl (MotionAtlas-Bench) or one of: {known}")
    if len(found) > 1:
        raise InputError(f"{path}: holds {' and '.join(found)}; name the folder of one")
    ((name, files),) = found.items()
    # NExT-QA's two files are splits, never one benchmark: a folder means its test split.
    files, expected = (files[:1], 1) if name == "NExT-QA" else (files, len(LAYOUTS[name][1]))
    items = tuple(item for file in files for item in LAYOUTS[name][0](file, download))
    if not items:
        raise InputError(f"{files[0]}: holds no question with a public answer")
    key, count = Counter(item.id for item in items).most_common(1)[0]
    if count > 1:
        raise InputError(f"{files[0]}: the question id {key} is used {count} times")
    return PublicExam(items, "" if len(files) == expected else f"{len(files)} of {name}'s {expected} question files")
