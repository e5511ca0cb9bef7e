"""The stages behind a mixture: each data set's frames, and each benchmark's thumbnails."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from motionatlas_dagster.bench.build.checklists import CHECKLIST_TABLES
from motionatlas_dagster.bench.catalog import media_of, registered
from motionatlas_dagster.bench.grounding import CAPTION_PROMPT, TAGGED_PROMPT
from motionatlas_dagster.config.recipe import DataSet, Recipe
from motionatlas_dagster.context import StageContext, Work, stage
from motionatlas_dagster.core.hashing import digest
from motionatlas_dagster.core.paths import typed_path
from motionatlas_dagster.engine.cast.captions import objections
from motionatlas_dagster.engine.cast.tables import GROUP_NARRATIVES, GROUP_SUBJECTS
from motionatlas_dagster.engine.reviews.tables import NARRATIVE_SUBJECTS, REVIEWS
from motionatlas_dagster.engine.tables import CAPTION_DATASET, ENTITIES, TRACKS
from motionatlas_dagster.errors import InputError, RunStopped
from motionatlas_dagster.runner.work import Unit
from motionatlas_dagster.sources.files import stamp_of
from motionatlas_dagster.sources.index import IndexWriter, indexed
from motionatlas_dagster.sources.listing import Problem
from motionatlas_dagster.store.manifest import Entry, Manifest
from motionatlas_dagster.store.table import Partition, values_of
from motionatlas_dagster.store.tables import Tables
from motionatlas_dagster.training.frames import Renderer
from motionatlas_dagster.training.job import EXAMPLES, ExampleRow
from motionatlas_dagster.training.lookalikes import LIKENESSES, Likeness, Lookalikes, likeness_of
from motionatlas_dagster.training.record_files import MediaFinder, common_folder, record_files, with_subsets
from motionatlas_dagster.training.records import read_records


@dataclass(frozen=True)
class Prepared:
    tables: Tables
    manifest: Manifest

    def examples(self) -> Iterator[tuple[ExampleRow, Likeness]]:
        own = [replace(table, stage=self.manifest.stage) for table in (EXAMPLES, LIKENESSES)]
        for item in self.tables.items(own, self.manifest.partition):
            yield from zip(item.rows(EXAMPLES), item.rows(LIKENESSES), strict=True)

    def rejections(self) -> Iterator[Entry]:
        return self.tables.entries(self.manifest.stage, self.manifest.partition, "rejected")


def recipe_of(context: StageContext) -> Recipe:
    """The partition's recipe, with the data sets that it reads spelt out."""
    name, recipes = context.partition["recipe"], context.settings.recipes
    if name not in recipes:
        known = f"There are: {', '.join(recipes)}" if recipes else "There is none yet"
        raise InputError(f"{context.workspace.settings_file}: no recipe is called {name}. {known}")
    recipe, sources = recipes[name], context.workspace.source_names()
    captioned = [source for source in sources if context.tables.manifest("caption_dataset", {"source": source})]
    data = recipe.data or dict.fromkeys(captioned, DataSet())
    if recipe.ablation == "general_only":
        data = {key: each for key, each in data.items() if each.path}
    for key, source in ((key, each.groups) for key, each in data.items() if each.groups):
        if source not in sources or not context.tables.manifest(GROUP_NARRATIVES.stage, {"source": source}):
            mend = f"run `motionatlas run {source}` first" if source in sources else f"no source is called {source}"
            raise InputError(f"recipe {name}: data.{key} has no groups: {mend}")
    for key in (key for key, each in data.items() if not (each.path or each.groups) and key not in captioned):
        mend = f"run `motionatlas run {key}` first" if key in sources else "it has no path, and no source has that name"
        raise InputError(f"recipe {name}: data.{key} has no captions: {mend}")
    if not data:
        raise InputError(f"recipe {name} has no data: run a source, or give [recipes.{name}.data.NAME] a path")
    return recipe.model_copy(update={"data": dict(sorted(data.items()))})


recipe_stage = partial(stage, settings=["recipes", "score"], workspace=True, partitioned_by="recipe", group="training")


@recipe_stage(
    reads=[CAPTION_DATASET, NARRATIVE_SUBJECTS, ENTITIES, TRACKS],
    optional=[GROUP_NARRATIVES, GROUP_SUBJECTS, REVIEWS],
    writes=[EXAMPLES, LIKENESSES],
    scope="video",
    decodes_video=True,
    version=3,
)
def training_frames(context: StageContext) -> list[Work]:
    """Each of the recipe's data sets as examples, with their frames rendered. Recipes that show it alike share them."""
    workspace, works = context.workspace, []
    fingerprint = {"settings": None, "prompt": context.prompts.fingerprint(CAPTION_PROMPT)}
    for data in _data_sets(context).values():
        work = partial(Work, fingerprint=fingerprint, item_of=_item_of, partition=data.partition, variant=data.variant)
        if data.of_groups:
            source, prompt = workspace.source(data.partition["source"]), context.prompts.fingerprint(TAGGED_PROMPT)
            render, units = partial(data.renderer.of_groups, source, context.tables), _group_units(context, data)
            works.append(work(render, units=units.copy, fingerprint=fingerprint | {"prompt": prompt}))
        elif data.files:
            units = list(_units(data.files, data.root, workspace.cache, data.renderer))
            works.append(work(data.renderer.of_records, units=units.copy))
        else:
            works.append(work(partial(data.renderer.of_source, workspace.source(data.partition["source"]))))
    return works


@recipe_stage(reads=CHECKLIST_TABLES, writes=[LIKENESSES], decodes_video=True, version=2)
def benchmark_frames(context: StageContext) -> list[Work]:
    """Thumbnails of every registered benchmark's videos, by which training is kept clear of them."""
    works = []
    for name in registered(context.workspace):
        units = [Unit(str(media), str(media), stamp_of(media), media) for media in sorted(media_of(context, name))]
        if not units:
            raise InputError(f"benchmark {name}: none of its videos is there, so training cannot be kept clear of them")
        works.append(Work(likeness_of, {"settings": None}, units=units.copy, partition={"benchmark": name}))
    return works


def prepared_sets(context: StageContext) -> dict[str, Prepared]:
    sets = _data_sets(context).items()
    return {name: _stored(context, f"{EXAMPLES.stage}_{data.variant}", data.partition) for name, data in sets}


def prepared_benchmarks(context: StageContext) -> dict[str, Prepared]:
    return {name: _stored(context, LIKENESSES.stage, {"benchmark": name}) for name in registered(context.workspace)}


def lookalikes(benchmarks: dict[str, Prepared]) -> Lookalikes:
    return Lookalikes(
        (f"{likeness.item} of the benchmark {name}", likeness)
        for name, prepared in benchmarks.items()
        for likeness in prepared.tables.rows(LIKENESSES, prepared.manifest.partition)
    )


@dataclass(frozen=True)
class _DataSet:
    renderer: Renderer
    variant: str
    """Stands for how it shows a clip."""
    partition: Partition
    files: list[Path] = field(default_factory=list)
    """Empty for a source's own captions."""
    root: Path = Path()
    of_groups: bool = False


def _data_sets(context: StageContext) -> dict[str, _DataSet]:
    recipe, home, found = recipe_of(context), context.workspace.home, {}
    view = recipe.view_over(context.settings.score)
    for name, data in recipe.data.items():
        seed = recipe.seed if data.fraction < 1 else 0
        renderer = Renderer(context.tables.store, view, home / "prompts", data.fraction, seed)
        variant = digest(view.model_dump(), data.fraction, seed)[:8]
        if data.groups:
            found[name] = _DataSet(renderer, f"groups_{variant}", {"source": data.groups}, of_groups=True)
            continue
        if data.path is None:
            found[name] = _DataSet(renderer, variant, {"source": name})
            continue
        files = record_files(path := (home / typed_path(data.path)).resolve())
        root = home / typed_path(data.media) if data.media else common_folder(files)
        partition = {"data": f"{path.stem[:60]}-{digest(str(path), str(root))[:8]}"}
        found[name] = _DataSet(renderer, variant, partition, files, root)
    return found


def _stored(context: StageContext, name: str, partition: Partition) -> Prepared:
    manifest = context.tables.manifest(name, partition)
    if manifest is None or not manifest.finished:
        raise RunStopped(f"{' '.join(partition.values())}: its frames are not ready. Run it again")
    if failed := list(context.tables.entries(name, partition, "failed")):
        first = f"{failed[0].item}: {failed[0].reason}"
        raise RunStopped(f"{' '.join(partition.values())}: {len(failed)} items failed, such as {first}. Run it again")
    return Prepared(context.tables, manifest)


def _item_of(row: ExampleRow | Likeness) -> str:
    return row.item if isinstance(row, Likeness) else row.example_id


def _group_units(context: StageContext, data: _DataSet) -> list[Unit]:
    """One for each video that has groups."""
    stamps: dict[str, list[object]] = {}
    for item in context.tables.items([GROUP_NARRATIVES, GROUP_SUBJECTS, ENTITIES, REVIEWS], data.partition):
        rows = (*item.rows(GROUP_NARRATIVES), *item.rows(GROUP_SUBJECTS), *item.rows(ENTITIES), *objections(item))
        stamps.setdefault(item.video, []).extend(map(values_of, rows))
    videos = {row.video for row in context.tables.rows(GROUP_NARRATIVES, data.partition)}
    return [Unit(video, video, digest(stamps[video]), video) for video in sorted(videos) if data.renderer.takes(video)]


def _units(files: list[Path], root: Path, cache: Path, renderer: Renderer) -> Iterator[Unit]:
    finder = MediaFinder(root)
    for entry in indexed(cache, "training-2", files, partial(_fill, files)):
        if isinstance(entry, Problem):
            yield Unit(entry.item, entry.item, entry.reason, entry)
            continue
        kind, name, *whose = entry.key
        if renderer.takes(name):
            media = None if kind == "embedded" else finder.find(name, *whose)
            yield Unit(digest(entry.key), name, digest(entry.digest, stamp_of(media)), (entry, media))


def _fill(files: list[Path], index: IndexWriter) -> None:
    for file, subset in with_subsets(files):
        for place, record in read_records(file, subset):
            if isinstance(record, InputError):
                index.problem(place, str(record))
                continue
            kind = "video" if record.video else "image" if record.image else "embedded"
            key = [kind, record.video or record.image or place, record.source, *([subset] if subset else [])]
            index.video(key)
            index.add(key, record.model_dump())
