"""Bring a version back: its tables, and the settings and prompts under which a run leaves them alone."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import tomlkit

from motionatlas_dagster.context import Context
from motionatlas_dagster.context.prompts import Prompts
from motionatlas_dagster.core.hashing import digest
from motionatlas_dagster.engine.pipeline import PIPELINE
from motionatlas_dagster.engine.reviews.tables import REVIEWS
from motionatlas_dagster.engine.tables import CAPTION_DATASET
from motionatlas_dagster.engine.versions import PROMPTS, STAGES, Version, shaping
from motionatlas_dagster.errors import InputError, MotionAtlasError
from motionatlas_dagster.store.blobs import write_atomically, writing
from motionatlas_dagster.store.tables import MANIFEST


@dataclass(frozen=True)
class Restored:
    settings: list[str]
    """Those that were written to the source's table, as NAME = VALUE."""
    prompts: list[str]
    """What was done to each file in the source's own folder of prompts."""
    still_differ: list[str]
    """The stages that the next run would build again all the same, as after an upgrade."""


def restore(context: Context, version: Version) -> Restored:
    """No model is called. Decisions made in review since then still apply."""
    tables, workspace = context.tables, context.workspace
    with workspace.lock(f"source-{version.source}"):
        manifests = [each for each in version.manifests(tables) if each.stage != REVIEWS.stage]
        for manifest in manifests:
            present = set(tables.store.keys(tables.folder(manifest.stage, manifest.partition)))
            wanted = {key for shard in manifest.shards.values() for key in shard.files.values()}
            if not manifest.finished or wanted - present:
                raise InputError(f"version {version.number} has lost part of {manifest.stage}, so nothing was changed")
        written = _pin(context, version)
        # An earlier release had fewer stages. Rows of the others would be read beside events that they are not of.
        for stage in STAGES.keys() - {REVIEWS.stage, *(manifest.stage for manifest in manifests)}:
            if tables.manifest(stage, context.partition):
                tables.store.delete(f"{tables.folder(stage, context.partition)}/{MANIFEST}")
        for manifest in manifests:
            tables.publish(manifest)
        context = context.run.context(context.partition)
        for stage in (REVIEWS.stage, CAPTION_DATASET.stage):
            context.build(PIPELINE[stage](context))
        prompts = []
        if version.prompts is not None and any(_differs(context, name) for name in STAGES):
            prompts = list(_pin_prompts(context, version.prompts))
    context = context.run.context(context.partition)
    return Restored(written, prompts, [name for name in STAGES if _differs(context, name)])


def _pin(context: Context, version: Version) -> list[str]:
    changes = list(version.differences(shaping(context.settings)))
    with context.workspace.editing() as document:
        own = document["sources"][version.source]
        for section, name, value in changes:
            # Inline, since a table under a header cannot stand in a source that is itself inline or dotted.
            table = own.setdefault(section, tomlkit.inline_table())
            if value is None:  # TOML has no such value.
                table.pop(name, None)
            else:
                table[name] = value
    return [f"{section}.{name} = {json.dumps(value)}" for section, name, value in changes if value is not None]


def _pin_prompts(context: Context, edited: Mapping[str, str]) -> Iterator[str]:
    """In the source's own folder, so that no other source is described again. A file in the way is kept beside it."""
    folder = context.workspace.home / "prompts"
    ours, shared = Prompts(), Prompts(folder)
    for file in sorted({*PROMPTS, *edited}):
        wanted, present = edited.get(file, ours.text(file) or ""), context.prompts.text(file)
        if wanted == present:
            continue
        if (path := folder / context.partition["source"] / file).exists():
            with writing(path):
                aside = path.replace(path.with_name(f"{path.name}.{digest(present)[:6]}.bak"))
            yield f"Moved {path} to {aside.name}"
        if wanted != shared.text(file):
            write_atomically(path, wanted.encode())
            yield f"Wrote {path}, which this source now uses in place of {folder / file}"


def _differs(context: Context, stage: str) -> bool:
    manifest = context.tables.manifest(stage, context.partition)
    try:
        wanted = STAGES[stage](context).hashes
    except MotionAtlasError:  # A model that cannot be opened here, for want of a key.
        return False
    return manifest is not None and wanted != manifest.fingerprint
