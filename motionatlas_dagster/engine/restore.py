"""Bring a version back: its tables, and the settings under which a run leaves them alone."""

import json
from dataclasses import dataclass

import tomlkit

from motionatlas_dagster.context import Context
from motionatlas_dagster.engine.pipeline import PIPELINE
from motionatlas_dagster.engine.reviews.tables import REVIEWS
from motionatlas_dagster.engine.tables import CAPTION_DATASET
from motionatlas_dagster.engine.versions import STAGES, Version, shaping
from motionatlas_dagster.errors import InputError, MotionAtlasError
from motionatlas_dagster.store.tables import MANIFEST


@dataclass(frozen=True)
class Restored:
    settings: list[str]
    """Those that were written to the source's table, as NAME = VALUE."""
    still_differ: list[str]
    """The stages that the next run would build again all the same, as for a changed prompt."""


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
    return Restored(written, [name for name in STAGES if _differs(context, name)])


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


def _differs(context: Context, stage: str) -> bool:
    manifest = context.tables.manifest(stage, context.partition)
    try:
        wanted = STAGES[stage](context).hashes
    except MotionAtlasError:  # A model that cannot be opened here, for want of a key.
        return False
    return manifest is not None and wanted != manifest.fingerprint
