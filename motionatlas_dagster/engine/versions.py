"""Each set of settings that a source was captioned under is kept as a version: a copy of its stages' manifests.

Table files are named by their content and never changed, so a version takes no space until its files are superseded.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from motionatlas_dagster.context import Context
from motionatlas_dagster.context.declaration import leading_to
from motionatlas_dagster.core.hashing import digest
from motionatlas_dagster.engine.pipeline import PIPELINE
from motionatlas_dagster.engine.reviews.decisions import now
from motionatlas_dagster.engine.tables import CAPTION_DATASET, NARRATIVES
from motionatlas_dagster.errors import InputError
from motionatlas_dagster.store.manifest import CALLS, Manifest, stages_behind
from motionatlas_dagster.store.tables import Tables
from motionatlas_dagster.workspace.settings import Settings

RECORD = "version.json"
FORGOTTEN = "forgotten"
"""Left in a forgotten version's folder, so that its number is never another's."""
ROLES = ("captioner", "referee", "editor", "verifier")
KEPT_AFTER = (NARRATIVES.stage, CAPTION_DATASET.stage)
STAGES = leading_to(*KEPT_AFTER, PIPELINE["group_narratives"].name)
PROMPTS = sorted(file.name for file in Path(__file__).with_name("prompts").glob("*.j2"))
_SHAPING = leading_to(NARRATIVES.stage)
_SECTIONS = {name.partition(".")[0] for spec in STAGES.values() for name in spec.settings} - {"models", "compute"}


class Version(BaseModel):
    source: str
    number: int
    made_at: datetime
    built_under: str
    """A hash of the fingerprint of each stage that shapes the narratives: its code, settings, prompts and models."""
    pilot: int | None
    narratives: int
    settings: dict[str, dict[str, Any]]
    """By section. Of tables that were built before versions were kept, only the models are known."""
    prompts: dict[str, str] | None = None
    """The text of each that was not the built-in one, by its file's name. None: not known."""

    def tables(self, beside: Tables) -> Tables:
        return replace(beside, root=f"versions/{self.source}/{self.number}")

    def manifests(self, beside: Tables) -> list[Manifest]:
        found = (self.tables(beside).manifest(stage, {"source": self.source}) for stage in STAGES)
        return [manifest for manifest in found if manifest]

    def differences(self, settings: Mapping[str, Mapping[str, Any]]) -> Iterator[tuple[str, str, Any]]:
        """The section, name and value of each of its settings that is otherwise in `settings`."""
        for section, values in self.settings.items():
            others = settings.get(section, {})
            yield from ((section, name, value) for name, value in values.items() if others.get(name, value) != value)

    def changes_from(self, other: "Version") -> dict[str, tuple[Any, Any]]:
        """Each setting and prompt that differs: as `other` has it, and as this one does."""
        changes = {
            f"{section}.{name}": (other.settings[section][name], value)
            for section, name, value in self.differences(other.settings)
        }
        if self.prompts is not None and other.prompts is not None:
            for file in sorted(self.prompts | other.prompts):
                old, new = (
                    f"edited {digest(each[file])[:6]}" if file in each else "built in"
                    for each in (other.prompts, self.prompts)
                )
                changes |= {file: (old, new)} if old != new else {}
        return changes


def shaping(settings: Settings) -> dict[str, dict[str, Any]]:
    """The settings that shape a caption."""
    roles = {role: getattr(settings.models, role) for role in ROLES}
    return {"models": roles, **settings.model_dump(mode="json", include=_SECTIONS)}


def versions_of(tables: Tables, source: str) -> list[Version]:
    """Oldest first."""
    found = []
    for key in (key for key in tables.store.keys(f"versions/{source}") if key.endswith(f"/{RECORD}")):
        try:
            found.append(Version.model_validate_json(tables.store.read(key)))
        except ValidationError:
            raise InputError(f"{tables.store.uri(key)}: damaged. Restore it, or delete its folder") from None
    return sorted(found, key=lambda version: version.number)


def version_numbered(tables: Tables, source: str, number: int) -> Version:
    known = {version.number: version for version in versions_of(tables, source)}
    if number not in known:
        there = f"There are: {', '.join(map(str, known))}" if known else "A finished run makes one"
        raise InputError(f"{source} has no version {number}. {there}")
    return known[number]


def in_force(tables: Tables, source: str) -> Version | None:
    """The version whose narratives the source has now."""
    partition = {"source": source}
    if not (present := tables.manifest(NARRATIVES.stage, partition)):
        return None
    mark = _built_under(_manifests(tables, source)), present.version
    for version in reversed(versions_of(tables, source)):
        own = version.tables(tables).manifest(NARRATIVES.stage, partition)
        if own and (version.built_under, own.version) == mark:
            return version
    return None


def keep(context: Context, stage: str) -> None:
    """After one of KEPT_AFTER. Under an earlier version's settings it brings that up to date, unless it loses by it."""
    if stage == NARRATIVES.stage:
        _keep(context, context.run.pilot, shaping(context.settings), context.prompts.edited(PROMPTS))
    # Reviews can be applied alone, under other settings than those that made the narratives.
    elif version := in_force(context.tables, context.partition["source"]):
        _keep(context, version.pilot, version.settings, version.prompts)


def keep_earlier_work(context: Context) -> None:
    """Before a run: captions that were made before versions were kept are about to be replaced."""
    source = context.partition["source"]
    if context.tables.manifest(NARRATIVES.stage, context.partition) and not _last_number(context.tables, source):
        models: dict[str, str] = {}
        for manifest in _manifests(context.tables, source):
            if (roles := STAGES[manifest.stage].models) and roles[0] not in models:
                replies = (row for shard in manifest.shards.values() for _, row in context.tables.read(CALLS, shard))
                models |= {str(roles[0]): reply.model} if (reply := next(replies, None)) else {}
        _keep(context, None, {"models": models}, None)


def forget(tables: Tables, version: Version) -> None:
    root = version.tables(tables).root
    keys = sorted(tables.store.keys(root), key=lambda key: not key.endswith(RECORD))
    tables.store.write(f"{root}/{FORGOTTEN}", b"")
    for key in keys:
        tables.store.delete(key)


def _last_number(tables: Tables, source: str) -> int:
    folders = (key.split("/")[2:] for key in tables.store.keys(f"versions/{source}"))
    return max((int(own[0]) for own in folders if own[0].isdecimal() and own[-1] in (RECORD, FORGOTTEN)), default=0)


def _keep(
    context: Context, pilot: int | None, settings: dict[str, dict[str, Any]], prompts: dict[str, str] | None
) -> None:
    tables, source = context.tables, context.partition["source"]
    manifests = _manifests(tables, source)
    narratives = sum(each.total("counts")["done"] for each in manifests if each.stage == NARRATIVES.stage)
    shaped = _shaping_ones(manifests)
    if not narratives or not all(manifest.finished for manifest in shaped):
        return
    pilot = pilot if any(manifest.total("counts")["waiting"] for manifest in shaped) else None
    unsettled = any(manifest.total("counts")["failed"] for manifest in shaped)
    with context.workspace.lock(f"versions-{source}"):
        known, built_under = versions_of(tables, source), _built_under(manifests)
        same = next((each for each in known if (each.built_under, each.pilot) == (built_under, pilot)), None)
        if same and unsettled and same.narratives > narratives:
            return
        number = same.number if same else _last_number(tables, source) + 1
        version = Version(
            source=source,
            number=number,
            made_at=now(),
            built_under=built_under,
            pilot=pilot,
            narratives=narratives,
            settings=settings,
            prompts=prompts,
        )
        own, behind = version.tables(tables), stages_behind(manifests)
        for manifest in manifests:
            if manifest.stage in _SHAPING or (manifest.finished and manifest.stage not in behind):
                own.publish(manifest)
        tables.store.write(f"{own.root}/{RECORD}", version.model_dump_json(indent=2).encode())


def _manifests(tables: Tables, source: str) -> list[Manifest]:
    return [manifest for stage in STAGES if (manifest := tables.manifest(stage, {"source": source}))]


def _shaping_ones(manifests: list[Manifest]) -> list[Manifest]:
    return [manifest for manifest in manifests if manifest.stage in _SHAPING]


def _built_under(manifests: list[Manifest]) -> str:
    return digest({manifest.stage: manifest.fingerprint for manifest in _shaping_ones(manifests)})
