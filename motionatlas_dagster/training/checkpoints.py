"""From a recipe's mixture to its checkpoint."""

import shutil
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

from motionatlas_dagster.bench import names
from motionatlas_dagster.bench.contestants import NARRATIVES_KEY
from motionatlas_dagster.config.tuning import HOW_IT_RUNS, Tuning
from motionatlas_dagster.context import Context
from motionatlas_dagster.core.hashing import digest
from motionatlas_dagster.core.paths import typed_path
from motionatlas_dagster.errors import InputError, RunStopped
from motionatlas_dagster.models.card import Card, read_card, refuse_foreign, write_card
from motionatlas_dagster.models.local_files import find_model
from motionatlas_dagster.training.job import ExampleRow, Job
from motionatlas_dagster.training.mixture import training_mixture
from motionatlas_dagster.training.prepared import recipe_of
from motionatlas_dagster.training.process import run_trainer
from motionatlas_dagster.training.tables import MIXTURE, MIXTURE_SETS
from motionatlas_dagster.training.watch import checkpoints_folder
from motionatlas_dagster.workspace.settings import check_name

VERSION = 1
"""Raised when a change to the trainer changes the weights."""


def checked_tuning(context: Context) -> tuple[Tuning, list[str]]:
    """The recipe's tuning, and its base's versions. What would stop the trainer is refused before frames are made."""
    workspace, name = context.workspace, check_name(context.partition["recipe"], "recipe")
    tuning = recipe_of(context).tuning()
    if name == NARRATIVES_KEY or names.look_up(workspace, "checkpoints", name):
        raise InputError(f"recipe {name}: that name already stands for something that was scored; choose another")
    workspace.checkpoints.pull(name)
    refuse_foreign(checkpoints_folder(workspace) / name)
    written = tuning.base.removeprefix("local:")
    folder = (workspace.home / typed_path(written)).resolve()
    if folder == (checkpoints_folder(workspace) / name).resolve():
        raise InputError(f"recipe {name}: its base is its own checkpoint, which training would overwrite")
    base = find_model(
        str(folder) if folder.is_dir() else str(Path(written).resolve()) if Path(written).is_dir() else written
    )
    if not base.sees:
        raise InputError(f"recipe {name}: {tuning.base} takes no images, so it cannot be a base")
    if base.base and tuning.method == "lora":
        raise InputError(f"recipe {name}: {tuning.base} is an adapter, and LoRA needs a whole model as its base")
    return tuning.model_copy(update={"base": base.name}), base.versions()


def train_recipe(context: Context, environment: Mapping[str, str] | None = None) -> tuple[Card, bool]:
    """The checkpoint's card, and whether it had to be trained. A run that was cut short is resumed."""
    workspace, name = context.workspace, context.partition["recipe"]
    tuning, base_versions = checked_tuning(context)
    with workspace.lock(f"recipe-{name}"):
        pending = context.pending(training_mixture(context))
        if (mixture := pending.last) is None or (pending.dirty and not mixture.total("counts")["failed"]):
            raise RunStopped(f"recipe {name}: its mixture is out of date. Run it again")
        for entry in context.tables.entries(mixture.stage, context.partition, "failed"):
            raise RunStopped(f"recipe {name}: its mixture failed: {entry.reason}")
        splits: dict[str, list[ExampleRow]] = {"train": [], "validation": []}
        for row in context.tables.rows(MIXTURE, context.partition):
            splits[row.split] += [row] * row.copies
        shown = [[row.strip, row.prompts, row.answers] for row in splits["train"]]
        fingerprint = digest(VERSION, base_versions, tuning.model_dump(exclude={"base", *HOW_IT_RUNS}), shown)
        checkpoint = checkpoints_folder(workspace) / name
        data = {
            "mixture": mixture.version,
            "sets": [asdict(row) for row in context.tables.rows(MIXTURE_SETS, context.partition)],
            "clear_of": list(context.settings.benchmarks),
        }
        if (card := read_card(checkpoint)) and card.fingerprint == fingerprint:
            # The same examples may since have been found clear of a further benchmark.
            if card.data != data:
                write_card(card := card.model_copy(update={"data": data}), checkpoint)
            workspace.checkpoints.push(name)
            return card, False
        recipe = recipe_of(context)
        job = Job(
            name=name,
            tuning=tuning,
            base_versions=base_versions,
            fingerprint=fingerprint,
            folder=workspace.home / "training" / name / fingerprint[:12],
            checkpoint=checkpoint,
            features=workspace.cache / "features",
            recipe=recipe.model_dump(mode="json", exclude={"launcher"})
            | {"view": recipe.view_over(context.settings.score).model_dump()},
            data=data,
        )
        job.write(context.tables.store, splits["train"], splits["validation"])
        card = run_trainer(job, environment, lambda *steps: context.run.progress("training", context.partition, *steps))
        workspace.checkpoints.push(name)
        for abandoned in set(job.folder.parent.iterdir()) - {job.folder}:
            shutil.rmtree(abandoned, ignore_errors=True)
        return card, True
