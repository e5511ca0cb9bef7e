"""Write finished captions as a dataset that other tools read."""

from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import TextIO

from motionatlas_dagster.bench.build.checklists import checklist_of
from motionatlas_dagster.bench.build.pipeline import PIPELINE as CHECKLIST
from motionatlas_dagster.bench.build.summary import joined
from motionatlas_dagster.bench.build.tables import MCQ_CHECKLISTS
from motionatlas_dagster.bench.checklist import Benchmark
from motionatlas_dagster.bench.released import write_released
from motionatlas_dagster.context import Context, Run
from motionatlas_dagster.core.hashing import digest
from motionatlas_dagster.engine.reviews.waiting import decisions_waiting
from motionatlas_dagster.errors import InputError, MotionAtlasError
from motionatlas_dagster.export.card import card
from motionatlas_dagster.export.chat import chat_file, write_dataset_info
from motionatlas_dagster.export.fiftyone import write_manifest
from motionatlas_dagster.export.folder import replacing, write_card
from motionatlas_dagster.export.groups import GroupFile
from motionatlas_dagster.export.options import SPLITS, Options
from motionatlas_dagster.export.parquet import ParquetFiles
from motionatlas_dagster.export.provenance import Provenance, provenance_of
from motionatlas_dagster.export.samples import check_built, samples_by_video
from motionatlas_dagster.export.video_files import Written, write_video_files


@dataclass
class Exported:
    captions: int = 0
    conversations: int = 0
    questions: int = 0
    groups: int = 0
    splits: dict[str, int] = field(default_factory=dict)
    """Captions in each that has any."""
    warnings: list[str] = field(default_factory=list)
    failed: list[str] = field(default_factory=list)
    """What is missing from the export because a clip could not be read, or was replaced."""


def export(run: Run, names: Sequence[str], out: Path, options: Options) -> Exported:
    """No model is called. Review decisions are those that the last run applied."""
    contexts, result = [run.context({"source": name}) for name in names], Exported()
    inputs = [run.workspace.home, *(context.source.path for context in contexts)]
    with ExitStack() as held:
        for name in sorted(names):
            held.enter_context(run.workspace.lock(f"source-{name}"))
        for context in contexts:
            check_built(context)
        made = [provenance_of(context) for context in contexts]
        with replacing(out, inputs, run.workspace.lock(f"export-{digest(str(out.resolve()))}")) as folder:
            _write_captions(contexts, made, folder, options, result)
            if result.failed and not result.captions:
                raise MotionAtlasError(f"no caption to export. {result.failed[0]}")
            if not result.captions:
                why = 'See why: motionatlas sql "SELECT stage, item, reason FROM rejections"'
                raise InputError(
                    f"{', '.join(names)}: no caption to export. {why if options.only is None else 'None meets --where'}"
                )
            origins = _checklists(contexts, folder / "checklist", options, result)
            views = {f"{c.settings.score.frames} frames, grounding `{c.settings.score.grounding}`" for c in contexts}
            text = card(made, folder, result.splits, "; ".join(sorted(views)), origins)
            if kept := write_card(text, folder):
                result.warnings.append(f"the card is written anew. Any edits of yours are in {kept}")
    result.warnings += [warning for source in made for warning in _warnings(source)]
    for name, context in zip(names, contexts, strict=True):
        if waiting := decisions_waiting(context.tables, name):
            mend = f"Apply them, and export again: motionatlas run {name}"
            result.warnings.append(f"{name}: this export leaves out {waiting:,} of the review's decisions. {mend}")
    if empty := [
        name for name, share in zip(SPLITS, options.shares or (), strict=False) if share and name not in result.splits
    ]:
        result.warnings.append(f"no video fell to {' or '.join(empty)}: there are too few for these shares")
    return result


def _write_captions(
    contexts: list[Context], made: list[Provenance], folder: Path, options: Options, result: Exported
) -> None:
    captions, talks, labelled = Counter[str | None](), Counter[str | None](), []
    with ExitStack() as files:
        groups = files.enter_context(closing(GroupFile(folder)))

        @cache
        def rows(split: str | None) -> ParquetFiles:
            return files.enter_context(closing(ParquetFiles(folder, split)))

        @cache
        def chat(split: str | None) -> TextIO:
            return files.enter_context((folder / chat_file(split)).open("w", encoding="utf-8", newline="\n"))

        for context, source in zip(contexts, made, strict=True):
            for written in _videos(context, options, folder, prefixed=len(contexts) > 1):
                result.failed += written.failed
                labelled += written.labelled
                groups.add(context, written.samples)
                for sample in written.samples:
                    rows(sample.split).add(sample, written.clips.get(sample.id))
                    source.reviews[sample.caption.review] += 1
                    source.outdated += sample.caption.outdated
                    captions[sample.split] += 1
                    if line := written.conversations.get(sample.id):
                        chat(sample.split).write(line)
                        talks[sample.split] += 1
    if talks:
        write_dataset_info(folder, talks)
    if labelled:
        write_manifest(folder, labelled)
    result.captions, result.conversations = captions.total(), talks.total()
    result.groups = groups.count
    if groups.withheld:
        result.warnings.append(
            f"this export leaves out {groups.withheld:,} of the groups' narratives: a member's caption was edited or "
            "rejected, or its track has changed"
        )
    result.splits = {name: captions[name] for name in SPLITS if captions[name]}


def _videos(context: Context, options: Options, folder: Path, prefixed: bool) -> Iterator[Written]:
    threads, done = context.settings.compute.width, 0
    manifest = context.tables.manifest("caption_dataset", context.partition)
    total = manifest.total("counts")["done"] if manifest else 0
    total = total if options.only is None else len(options.only.get(context.source.name, ()))
    videos = samples_by_video(context, options, prefixed)
    with ThreadPoolExecutor(threads) as pool:
        while batch := list(islice(videos, 4 * threads)):
            yield from pool.map(partial(write_video_files, context, options, folder), batch)
            context.run.progress("export", context.partition, done := done + sum(map(len, batch)), total)


def _checklists(contexts: list[Context], folder: Path, options: Options, result: Exported) -> Counter[str]:
    checklists = []
    for context in contexts:
        if context.tables.manifest(MCQ_CHECKLISTS.stage, context.partition):
            try:
                checklists.append(_chosen(checklist_of(context.tables, context.source), options))
            except MotionAtlasError as error:
                result.warnings.append(f"No checklist is exported for {context.source.name}: {error}")
    if not (checklists := [each for each in checklists if each.samples]):
        return Counter()
    benchmark = joined(checklists)
    write_released(benchmark, folder)
    result.questions = len(benchmark.questions)
    return Counter(mcq.key_origin for mcq in benchmark.questions)


def _chosen(checklist: Benchmark, options: Options) -> Benchmark:
    if options.only is None:
        return checklist
    samples = {x.sample_id: x for x in checklist.samples if x.entity_id in options.only.get(x.source, ())}
    return Benchmark(tuple(samples.values()), tuple(mcq for mcq in checklist.questions if mcq.sample_id in samples))


def _warnings(source: Provenance) -> Iterator[str]:
    if source.behind:
        commands = dict.fromkeys("checklist" if stage in CHECKLIST else "run" for stage in source.behind)
        yield (
            f"{source.name} is out of date: the input of {', '.join(source.behind)} has changed. "
            f"Bring it up to date, and export again: "
            + " && ".join(f"motionatlas {command} {source.name}" for command in commands)
        )
    if source.outdated:
        yield (
            f"{source.outdated:,} captions of {source.name} are from before a pilot or an unfinished run. Their "
            "sentences have no times or support, and their facts may be missing. Finish the run, or restore their "
            f"version: motionatlas versions {source.name}"
        )
    elif source.unfinished:
        yield f"{source.name} is unfinished: some entities have no caption yet"
    if source.other_settings:
        yield (
            f"{source.name}: {', '.join(source.other_settings)} used other settings, prompts or code than those in "
            "force, and the card says so. If the run had --model, --preset or --set, give export the same"
        )
