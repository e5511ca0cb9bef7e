"""What can be scored: a model, a file of ready captions, or the engine's own narratives."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import AliasChoices, BaseModel, ConfigDict, Field

from motionatlas_dagster.bench import names
from motionatlas_dagster.bench.exam import Case
from motionatlas_dagster.bench.files import read_jsonl
from motionatlas_dagster.core.paths import typed_path
from motionatlas_dagster.engine.cast.tables import MENTIONS
from motionatlas_dagster.engine.tables import NARRATIVES
from motionatlas_dagster.engine.versions import version_numbered
from motionatlas_dagster.errors import InputError
from motionatlas_dagster.language.subject import opening
from motionatlas_dagster.models.names import parse_name
from motionatlas_dagster.store.table import Item
from motionatlas_dagster.store.tables import Tables
from motionatlas_dagster.workspace import Workspace
from motionatlas_dagster.workspace.settings import is_key

PROVIDERS = ("local:", "openai:", "anthropic:")
NARRATIVES_KEY = "narratives"


@dataclass(frozen=True)
class Contestant:
    kind: Literal["model", "captions", "narratives"]
    target: str
    """A model's name, a file's path, or SOURCE[@VERSION]. Narratives with no source are of each sample's own."""

    @property
    def name(self) -> str:
        return self.target if self.kind == "model" else f"{self.kind}:{self.target}".rstrip(":")


@dataclass(frozen=True)
class Ready:
    """Text that exists already. Where there is none, `problem` says why."""

    text: str = ""
    problem: str = ""


class _Caption(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    sample_id: str = Field(validation_alias=AliasChoices("sample_id", "entity_id", "id", "idx"))
    text: str | None = Field(validation_alias=AliasChoices("pred_caption", "caption", "text", "reply"))
    error: str | None = None


def checkpoint_key(workspace: Workspace, text: str) -> str:
    """The partition key for a model, a checkpoint folder, a captions file, `narratives[:SOURCE][@N]` or a key."""
    path = typed_path(text.removeprefix("local:"))
    if text == NARRATIVES_KEY or (not text.startswith(PROVIDERS) and _known(workspace, text)):
        return text
    if own := re.fullmatch(rf"{NARRATIVES_KEY}(?::(.*?))?(@\d{{1,9}})?", text):
        source = "" if own[1] is None else workspace.source(own[1]).name
        return register(workspace, Contestant("narratives", source + (own[2] or "")))
    if not text.startswith(PROVIDERS) and path.is_file():
        return register(workspace, Contestant("captions", str(path.resolve())))
    if path.is_dir():
        if path.resolve().parent == workspace.checkpoints.folder.resolve() and _known(workspace, path.name):
            return path.name
        return register(workspace, Contestant("model", f"local:{path.resolve()}"))
    if text.startswith(PROVIDERS) or "://" in text:
        parse_name(text)
        return register(workspace, Contestant("model", text))
    raise InputError(
        f"{text}: no such file, folder or checkpoint. A model is named local:HUB_ID_OR_FOLDER, "
        "openai:MODEL[@BASE_URL] or anthropic:MODEL[@BASE_URL]"
    )


def register(workspace: Workspace, contestant: Contestant) -> str:
    """A key that names this contestant and never another."""
    if contestant.kind == "captions":
        path = Path(contestant.target)
        wish = f"captions-{path.parent.name if path.stem == 'captions' else path.stem}"
    elif contestant.kind == "narratives":
        wish = contestant.name.replace("@", "-v")
    else:
        wish = Path(contestant.target).name if contestant.target.startswith("local:") else contestant.name.split("@")[0]
    taken = {NARRATIVES_KEY, *workspace.checkpoints.names()}
    return names.claim(workspace, "checkpoints", wish, [contestant.kind, contestant.target], taken)


def contestant_of(workspace: Workspace, key: str) -> Contestant:
    if (found := _known(workspace, key)) is None:
        raise InputError(
            f"no checkpoint is called {key}: it is not in {workspace.checkpoints.uri('')}, nor was it scored"
        )
    return found


def ready_texts(contestant: Contestant, cases: Sequence[Case], tables: Tables) -> dict[str, Ready]:
    """One for every case."""
    if contestant.kind == "captions":
        return _from_file(Path(contestant.target), cases)
    named, _, number = contestant.target.partition("@")
    sources, items = {case.id: named or case.source for case in cases}, dict[tuple[str, str], Item]()
    for source in set(sources.values()) - {""}:
        own = version_numbered(tables, source, int(number)).tables(tables) if number else tables
        items |= {(source, item.id): item for item in own.items([NARRATIVES, MENTIONS], {"source": source})}
    found = {case.id: _in_its_names(items.get((sources[case.id], case.entity_id)), case) for case in cases}
    if not any(found.values()):
        searched = ", ".join(sorted(set(sources.values()))) or "a source"
        raise InputError(
            f"none of this benchmark's entities has a narrative in {searched}. "
            "Add its clips as a source, run that, and name it: narratives:SOURCE"
        )
    return {
        key: Ready(text, "" if text else "no narrative: filtered out, rejected or not run")
        for key, text in found.items()
    }


def _in_its_names(item: Item | None, case: Case) -> str:
    """A scored model is told what the questions call each entity. The engine was not, so its own names are replaced."""
    text, names = item.one(NARRATIVES).text if item else "", dict(case.names)
    for row in reversed(item.rows(MENTIONS)) if item else ():
        if name := names.get(row.mentioned_id):
            text = text[: row.start] + (opening(name) if text[row.start].isupper() else name) + text[row.end :]
    return text


def _known(workspace: Workspace, key: str) -> Contestant | None:
    if key == NARRATIVES_KEY:
        return Contestant("narratives", "")
    if record := names.look_up(workspace, "checkpoints", key):
        return Contestant(*record)
    folder = workspace.checkpoints.folder / key
    if is_key(key):
        workspace.checkpoints.pull(key)
    return Contestant("model", f"local:{folder}") if is_key(key) and folder.is_dir() else None


def _from_file(path: Path, cases: Sequence[Case]) -> dict[str, Ready]:
    """A failed row may be followed by its retry. Two captions for one sample, or one for none, are a mix-up."""
    known = {case.entity_id: case.id for case in cases if case.entity_id} | {case.id: case.id for case in cases}
    found: dict[str, Ready] = {}
    for place, row in read_jsonl(path, _Caption):
        if (key := known.get(row.sample_id.strip())) is None:
            raise InputError(f"{place}: the benchmark has no sample {row.sample_id!r}; its first is {cases[0].id!r}")
        text, earlier = "" if row.error else (row.text or "").strip(), found.get(key, Ready()).text
        if text and earlier and text != earlier:
            raise InputError(f"{place}: a second, different caption for sample {row.sample_id}")
        if not earlier:
            found[key] = Ready(text, "" if text else f"{place}: {row.error or 'the caption is empty'}")
    if not found:
        raise InputError(f"{path}: holds no captions")
    return {case.id: found.get(case.id, Ready(problem=f"{path}: no caption for this sample")) for case in cases}
