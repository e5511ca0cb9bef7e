"""What made a source's captions, from the record of its stages."""

import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

from motionatlas_dagster.bench.build.pipeline import PIPELINE as CHECKLIST
from motionatlas_dagster.context import Context
from motionatlas_dagster.context.declaration import needed
from motionatlas_dagster.engine.finding.stages import FINDING
from motionatlas_dagster.engine.pipeline import PIPELINE
from motionatlas_dagster.engine.versions import in_force
from motionatlas_dagster.errors import MotionAtlasError
from motionatlas_dagster.store.manifest import CALLS, Manifest

STAGES = {**FINDING, **PIPELINE, **CHECKLIST}
SECTIONS = {
    "track",
    "motion",
    "filter",
    "overview",
    "events",
    "measure",
    "relations",
    "crop",
    "caption",
    "bootstrap",
    "global_caption",
}
"""The settings that shape a caption."""


@dataclass
class Provenance:
    name: str
    layout: str
    settings: dict[str, Any]
    edited_prompts: list[str]
    stages_by_model: dict[str, list[str]] = field(default_factory=dict)
    rejected: dict[str, int] = field(default_factory=dict)
    unfinished: int = 0
    outdated: int = 0
    other_settings: list[str] = field(default_factory=list)
    """Stages that were built with other settings, prompts or models than those in force."""
    behind: list[str] = field(default_factory=list)
    """Stages whose input has changed since they were built."""
    reviews: Counter[str] = field(default_factory=Counter)
    """The exported captions, by review status."""


def provenance_of(given: Context) -> Provenance:
    """Captions that are a version are told of under its settings, whatever has been set since."""
    version = in_force(given.tables, given.source.name)
    context = given.run.context(given.partition, version.settings) if version else given
    settings = context.settings.model_dump(mode="json", include=SECTIONS)
    settings["track"]["model"] = public_name(settings["track"]["model"])
    if context.source.bare:
        detect = context.settings.detect
        settings["detect"] = detect.model_dump(mode="json") | {"model": public_name(detect.model)}
    if (pose := context.settings.pose).model:
        settings["pose"] = pose.model_dump(mode="json") | {"model": public_name(pose.model)}
    prompts = sorted(version.prompts or ()) if version else []
    found = Provenance(context.source.name, context.source.format or "recognised", settings, prompts)
    for stage in needed(STAGES, context.source):
        if not (manifest := context.tables.manifest(stage, context.partition)):
            continue
        counts = manifest.total("counts")
        if stage not in CHECKLIST:
            found.unfinished += counts["failed"] + counts["waiting"]
        if counts["rejected"]:
            found.rejected[stage] = counts["rejected"]
        models = {reply.model for shard in manifest.shards.values() for _, reply in context.tables.read(CALLS, shard)}
        for model in sorted(set(map(public_name, models))):
            found.stages_by_model.setdefault(model, []).append(stage)
        _compare(given if stage in CHECKLIST else context, manifest, found)
    return found


def public_name(model: str) -> str:
    """A card is published, so it names no server and no folder of this machine."""
    provider, name = re.findall(r"^(local:|openai:|anthropic:)?(.*?)(?:@https?://.*)?$", model)[0]
    return str(provider + (PurePath(name).name if name.startswith(("/", "~", ".")) else name))


def _compare(context: Context, manifest: Manifest, found: Provenance) -> None:
    try:
        stage = STAGES[manifest.stage](context)
        if stage.hashes != manifest.fingerprint:
            found.other_settings.append(stage.name)
        # The source itself may be gone or changed: the export describes it as it was read.
        if stage.name in ("videos", "entities"):
            return
        pending = context.pending(stage)
    except MotionAtlasError:
        found.other_settings.append(manifest.stage)
        return
    pending.fingerprint = manifest.fingerprint
    if pending.is_behind():
        found.behind.append(stage.name)
