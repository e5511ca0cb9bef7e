"""The folder in which MotionAtlas-Bench was released. Ours adds fields that its evaluator ignores."""

import gzip
import json
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from filelock import FileLock
from pydantic import BaseModel, ConfigDict, Field, StrictInt

from motionatlas_dagster.bench.checklist import Benchmark, Mcq, Option, Role, Sample, Tagged, track_from
from motionatlas_dagster.bench.files import at, jsonl_bytes, read_jsonl
from motionatlas_dagster.bench.masks import masks_from_track
from motionatlas_dagster.bench.roles import infer_roles
from motionatlas_dagster.core.hashing import digest
from motionatlas_dagster.errors import InputError, RunStopped
from motionatlas_dagster.media.folder import list_images
from motionatlas_dagster.media.render import TAGS
from motionatlas_dagster.store.blobs import write_atomically

QUESTIONS_FILE = "mcqs.jsonl"
MASKS_FILE = "target_masks.jsonl.gz"
_OUR_FIELDS = ("event_count", "aspect", "attribute", "key_origin", "subject", "topic")


class _Question(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: str
    sample_id: int = Field(ge=-(2**63), lt=2**63)
    event_id: Any = None
    video_path: str = Field(min_length=1)
    video_type: str | None = None
    question: str = Field(min_length=1)
    options: list[str]
    answer_index: StrictInt | str
    answer: str | None = None
    target_entity: Any = None
    option_roles: list[Role] | None = None
    option_statements: list[str] | None = None
    event_count: int | None = None
    aspect: str | None = None
    attribute: str | None = None
    key_origin: str | None = None
    subject: str | None = None
    topic: str | None = None
    names: tuple[str, ...] = Field((), max_length=len(TAGS))
    source: str | None = None
    entity_id: str | None = None
    fps: float | None = Field(None, gt=0)

    @property
    def label(self) -> str:
        name = self.target_entity.get("name") if isinstance(self.target_entity, dict) else self.target_entity
        return name if isinstance(name, str) else ""


class _Tagged(BaseModel):
    entity_id: str
    name: str
    masks: dict[str, Any]


class _Masks(BaseModel):
    sample_id: int
    masks: dict[str, Any]
    tagged: list[_Tagged] = Field([], max_length=len(TAGS))


def read_released(folder: Path) -> Benchmark:
    """A fault in the questions refuses the folder. A sample's video and masks are checked when its frames are drawn."""
    masks = _read_masks(folder)
    samples: dict[int, Sample] = {}
    questions: dict[str, Mcq] = {}
    for place, row in read_jsonl(folder / QUESTIONS_FILE, _Question):
        with at(place):
            if row.id in questions:
                raise InputError(f"id {row.id!r} is used twice")
            questions[row.id] = _mcq(row)
            video = row.video_path.replace("\\", "/")
            annotation, tagged = masks.get(row.sample_id, ("{}", ()))
            labels = row.source or "", row.entity_id or "", row.label, row.video_type or ""
            sample = Sample(row.sample_id, video, folder / video, annotation, row.fps, *labels, tagged=tagged)
            if (earlier := samples.setdefault(row.sample_id, sample)).video != video:
                raise InputError(f"sample {row.sample_id} has the video {video}, but earlier had {earlier.video}")
    if not questions:
        raise InputError(f"{folder / QUESTIONS_FILE}: holds no questions")
    return Benchmark(tuple(samples.values()), tuple(questions.values()))


def write_released(benchmark: Benchmark, folder: Path) -> None:
    """Media outside `folder` are copied into it. The questions are written last, so a folder that has them is whole."""
    paths = {media: _place_media(media, folder) for media in {sample.media for sample in benchmark.samples}}
    samples = {sample.sample_id: sample for sample in benchmark.samples}
    masks = list(map(_masks_row, samples.values()))
    write_atomically(folder / MASKS_FILE, gzip.compress(jsonl_bytes(masks), mtime=0))
    rows = [_row(mcq, samples[mcq.sample_id], paths[samples[mcq.sample_id].media]) for mcq in benchmark.questions]
    write_atomically(folder / QUESTIONS_FILE, jsonl_bytes(rows))


def generated(folder: Path, make: Callable[[Path], Benchmark]) -> Path:
    """The folder of a built-in benchmark. On first use `make` films its scenes there."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_name(f"{folder.name}.lock")):
        if not (folder / QUESTIONS_FILE).is_file():
            write_released(make(folder), folder)
    return folder


def _masks_row(sample: Sample) -> dict[str, Any]:
    tagged = [
        {"entity_id": each.entity_id, "name": each.name, "masks": masks_from_track(track_from(each.annotation))}
        for each in sample.tagged
    ]
    row = {"sample_id": sample.sample_id, "masks": masks_from_track(sample.track())}
    return row | {"tagged": tagged} if tagged else row


def _read_masks(folder: Path) -> dict[int, tuple[str, tuple[Tagged, ...]]]:
    # Browsers and archive tools often unpack a .gz on the way.
    packed, unpacked = folder / MASKS_FILE, folder / MASKS_FILE.removesuffix(".gz")
    masks: dict[int, tuple[str, tuple[Tagged, ...]]] = {}
    # Ready captions are judged without masks, so the file may be absent.
    file = next((file for file in (packed, unpacked) if file.exists()), None)
    for place, row in read_jsonl(file, _Masks) if file else ():
        if row.sample_id in masks:
            raise InputError(f"{place}: sample_id {row.sample_id} is used twice")
        tagged = tuple(Tagged(each.entity_id, each.name, json.dumps(each.masks)) for each in row.tagged)
        masks[row.sample_id] = json.dumps(row.masks), tagged
    return masks


def _mcq(row: _Question) -> Mcq:
    roles = row.option_roles or infer_roles(row.options)
    statements = row.option_statements or [""] * len(row.options)
    if not len(roles) == len(statements) == len(row.options):
        raise InputError(f"option_roles and option_statements need one entry for each of {len(row.options)} options")
    if isinstance(row.answer_index, str) and not row.answer_index.strip().isdecimal():
        raise InputError(f"answer_index is {row.answer_index!r}; it is the key's position, from 0")
    ours: dict[str, Any] = {"subject": row.label} | row.model_dump(include=set(_OUR_FIELDS), exclude_none=True)
    mcq = Mcq(
        row.id,
        row.sample_id,
        row.question,
        tuple(map(Option, row.options, roles, statements)),
        int(row.answer_index),
        row.event_id if isinstance(row.event_id, int) and row.event_id >= 0 else None,
        names=row.names,
        **ours,
    )
    if row.answer in row.options and row.options[mcq.answer_index] != row.answer:
        raise InputError(f"answer is option {row.options.index(row.answer)}, but answer_index is {mcq.answer_index}")
    return mcq


def _row(mcq: Mcq, sample: Sample, video_path: str) -> dict[str, Any]:
    return {
        "id": mcq.id,
        "sample_id": mcq.sample_id,
        "event_id": mcq.event_id,
        "video_path": video_path,
        "video_type": "images" if sample.media.is_dir() else "video",
        "target_entity": {"name": sample.label},
        "question": mcq.question,
        "options": [option.text for option in mcq.options],
        "answer": mcq.options[mcq.answer_index].text,
        "answer_index": mcq.answer_index,
        "option_roles": [option.role for option in mcq.options],
        "option_statements": [option.statement for option in mcq.options],
        **{name: getattr(mcq, name) for name in _OUR_FIELDS},
        **({"names": mcq.names} if mcq.names else {}),
        "source": sample.source,
        "entity_id": sample.entity_id,
        "fps": sample.fps,
    }


def _place_media(media: Path, folder: Path) -> str:
    if media.resolve().is_relative_to(folder.resolve()):
        return media.resolve().relative_to(folder.resolve()).as_posix()
    name = f"videos/{digest(str(media))[:8]}-{media.name}"
    # The released evaluator sorts frames as text, so their copies are numbered with equal widths.
    frames = enumerate(list_images(media)) if media.is_dir() else None
    copies = {file: f"{name}/{number:07}{file.suffix.lower()}" for number, file in frames} if frames else {media: name}
    for file, target in copies.items():
        try:
            (folder / target).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, folder / target)
        except OSError as error:
            raise RunStopped(f"{file}: cannot be copied to {folder / target}: {error.strerror}") from error
    return name
