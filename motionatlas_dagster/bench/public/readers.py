"""Thin readers of the public benchmarks' own annotation files."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from motionatlas_dagster.bench.files import at, read_json, read_jsonl
from motionatlas_dagster.bench.public.item import Download, PublicItem, position_of, split_options
from motionatlas_dagster.errors import InputError


class _Record(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)


class _Qa(_Record):
    question: str
    answer: str


class _MotionBenchQa(_Qa):
    uid: str
    start: str | None = None
    end: str | None = None


class _MotionBench(_Record):
    key: str = ""
    video_path: str
    question_type: str
    qa: list[_MotionBenchQa]


class _Tomato(_Record):
    question: str
    options: tuple[str, ...]
    answer: int
    key: str
    demonstration_type: str


class _FavorQa(_Record):
    task_type: str
    question: str
    options: tuple[str, ...]
    correct_answer: str


class _Favor(_Record):
    video_name: str
    questions: list[_FavorQa]


class _TvBench(_Qa):
    video: str
    candidates: tuple[str, ...]
    start: float | None = None
    end: float | None = None


class _NextQa(_Record):
    video: str
    question: str
    answer: int
    qid: str
    type: str
    a0: str
    a1: str
    a2: str
    a3: str
    a4: str


class _DreamInfo(_Record):
    events: tuple[str, ...]


class _Dream(_Record):
    idx: str
    vid: str
    dataset: str
    extra_info: _DreamInfo
    messages: list[dict[str, Any]] = Field(min_length=2)


def motionbench(file: Path, download: Download) -> Iterator[PublicItem]:
    for place, row in read_jsonl(file, _MotionBench):
        # The test split's answers are withheld.
        for qa in (qa for qa in row.qa if qa.answer.strip().upper() != "NA"):
            with at(f"{place}, {qa.uid}"):
                stem, labels, options = split_options(qa.question, "[A-Z]")
                cut = [] if qa.start is None else [f"{row.key}_{qa.start}_{qa.end}.mp4"]
                media, answer = download.find(*cut, row.video_path), position_of(qa.answer, labels)
                yield PublicItem(qa.uid, row.video_path, media, stem, options, answer, row.question_type)


def tomato(file: Path, download: Download) -> Iterator[PublicItem]:
    for key, row in read_json(file, dict[str, _Tomato]).items():
        with at(f"{file}, {key}"):
            video, labels = f"{row.demonstration_type}/{row.key}.mp4", (file.stem, row.demonstration_type)
            media = download.find(video)
            yield PublicItem(f"{file.stem}/{key}", video, media, row.question, row.options, row.answer, *labels)


def favor(file: Path, download: Download) -> Iterator[PublicItem]:
    for row in read_json(file, list[_Favor]):
        video = f"{row.video_name.removesuffix('.mp4')}.mp4"
        for number, qa in enumerate(row.questions):
            with at(f"{file}, {row.video_name}, question {number}"):
                key, answer = f"{row.video_name}/{number}", position_of(qa.correct_answer, qa.options)
                media = download.find(video)
                yield PublicItem(key, video, media, qa.question, qa.options, answer, qa.task_type, rule="contains")


def tempcompass(file: Path, download: Download) -> Iterator[PublicItem]:
    task = file.stem.lower()
    for name, dimensions in read_json(file, dict[str, dict[str, list[_Qa]]]).items():
        for dimension, questions in dimensions.items():
            for number, qa in enumerate(questions):
                with at(f"{file}, {name}, {dimension}, question {number}"):
                    yield PublicItem(
                        f"{task}/{name}/{dimension}/{number}",
                        f"{name}.mp4",
                        download.find(f"{name}.mp4"),
                        aspect=dimension,
                        source=task,
                        rule="judge" if task == "captioning" else "choice_or_judge",
                        **_tempcompass_question(task, qa),
                    )


def _tempcompass_question(task: str, qa: _Qa) -> dict[str, Any]:
    if task == "yes_no":
        options: tuple[str, ...] = ("yes", "no")
        return {
            "question": qa.question,
            "options": options,
            "labels": options,
            "answer_index": position_of(qa.answer, options),
        }
    label = {"multi-choice": "[A-Z]", "caption_matching": r"\w+ [A-Z\d]", "captioning": "Information [A-Z]"}[task]
    stem, labels, options = split_options(qa.question, label)
    given = split_options(qa.answer, "[A-Z]" if task == "captioning" else label)[1]
    if task == "captioning":
        # The model gets the question whole. The judge gets each piece of information without its braces and keys.
        stem, labels = qa.question, tuple(text[-1] for text in labels)
        options = tuple(map(_information, options))
    return {
        "question": stem,
        "options": options,
        "labels": labels,
        "answer_index": position_of(given[0] if given else qa.answer, labels),
    }


def _information(text: str) -> str:
    line = text.splitlines()[0] if text else ""
    values = re.findall(r""":\s*(['"])(.*?)\1\s*(?=,\s*['"]|\})""", line)
    return ": ".join(value for _, value in values) or line


def tvbench(file: Path, download: Download) -> Iterator[PublicItem]:
    for number, row in enumerate(read_json(file, list[_TvBench])):
        with at(f"{file}, question {number}"):
            video, answer = f"{file.stem}/{row.video}", position_of(row.answer, row.candidates)
            seconds = None if row.start is None or row.end is None else (row.start, row.end)
            key, media = f"{file.stem}/{number}", download.find(video)
            yield PublicItem(key, video, media, row.question, row.candidates, answer, file.stem, seconds=seconds)


def nextqa(file: Path, download: Download) -> Iterator[PublicItem]:
    with at(file), file.open(encoding="utf-8-sig", newline="") as text:
        try:
            reader = csv.DictReader(text, strict=True)
            records = [(reader.line_num, record) for record in reader if any(record.values())]
        except csv.Error as error:
            raise InputError(f"not CSV: {error}") from error
        if missing := [name for name in _NextQa.model_fields if name not in (reader.fieldnames or ())]:
            raise InputError(
                f"its first line lacks {', '.join(missing)}: it must name the columns, separated by commas"
            )
    for line, record in records:
        with at(f"{file}, line {line}"):
            if None in record:
                raise InputError("more cells than columns")
            row = _NextQa.model_validate(record)
            video, options = f"{row.video}.mp4", (row.a0, row.a1, row.a2, row.a3, row.a4)
            kind = {"C": "causal", "T": "temporal", "D": "descriptive"}.get(row.type[:1], row.type)
            yield PublicItem(
                f"{row.video}_{row.qid}", video, download.find(video), row.question, options, row.answer, kind
            )


def dream(file: Path, download: Download) -> Iterator[PublicItem]:
    for place, row in read_jsonl(file, _Dream):
        match row.messages[1]:
            case {"content": [{"reference": str(reference)}, *_]} if reference.strip():
                video, source, events = f"{row.vid}.mp4", row.dataset, row.extra_info.events
            case _:
                raise InputError(f"{place}: no reference caption at messages[1].content[0].reference")
        media = download.find(video)
        yield PublicItem(row.idx, video, media, "", source=source, rule="events", reference=reference, events=events)
