"""What a stage is handed. It reaches only the tables, settings and models that it declares."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Self, cast

from motionatlas_dagster.context.prompts import Prompts
from motionatlas_dagster.errors import SetupError
from motionatlas_dagster.models.gateway import Model, Models
from motionatlas_dagster.store.table import Partition, Table
from motionatlas_dagster.store.tables import Tables
from motionatlas_dagster.workspace import Workspace
from motionatlas_dagster.workspace.settings import Settings
from motionatlas_dagster.workspace.source import Source

Role = Literal["captioner", "referee", "editor", "judge", "verifier"]


@dataclass(frozen=True)
class Reach:
    tables: Collection[Table[Any]]
    settings: Sequence[str]
    """Sections, such as "crop", or single settings, such as "crop.padding"."""
    models: Sequence[Role]
    workspace: bool
    """It reads the workspace's files, or models that are named there."""


@dataclass(frozen=True)
class StageContext:
    partition: Partition
    tables: Tables
    _settings: Settings
    _workspace: Workspace
    _models: Callable[[Settings], Models]
    own_source: Source | None = field(default=None, kw_only=True)
    """For a source that is not registered."""
    _prompt_values: Mapping[str, object] | None = field(default=None, kw_only=True)
    _reach: Reach | None = field(default=None, kw_only=True)
    opened: list[Model] = field(default_factory=list, kw_only=True, compare=False)
    """The models that were asked for by role."""

    def limited_to(self, reach: Reach) -> "StageContext":
        tables, shared = replace(self.tables, declared=reach.tables), (self._settings, self._workspace, self._models)
        return StageContext(self.partition, tables, *shared, own_source=self.own_source, _reach=reach)

    def at(self, partition: Partition) -> Self:
        return replace(self, partition=partition)

    def varied(self, prompt_values: Mapping[str, object] | None = None, **sections: object) -> Self:
        """For a stage that runs others within itself: with those sections of the settings, and values for prompts."""
        settings = self._settings.model_copy(update=sections)
        return replace(self, _settings=settings, _prompt_values=prompt_values or self._prompt_values)

    @cached_property
    def settings(self) -> Settings:
        return cast(Settings, _Declared(self._settings, self._reach.settings)) if self._reach else self._settings

    @property
    def workspace(self) -> Workspace:
        if self._reach and not self._reach.workspace:
            raise LookupError("the stage does not declare that it reads the workspace")
        return self._workspace

    @cached_property
    def source(self) -> Source:
        return self.own_source or self._workspace.source(self.partition["source"])

    @cached_property
    def prompts(self) -> Prompts:
        return Prompts(self._workspace.home / "prompts", self._prompt_values, self.partition.get("source"))

    def model_name(self, role: Role) -> str:
        if self._reach and role not in self._reach.models:
            raise LookupError(f"the stage does not declare that it asks the {role}")
        return str(getattr(self._settings.models, role))

    def model(self, role: Role) -> Model:
        """Asked for while a stage is set up, it becomes part of that stage's fingerprint."""
        model = self._models(self._settings).get(self.model_name(role))
        if model not in self.opened:
            self.opened.append(model)
        return model

    def seeing_model(self, role: Literal["captioner", "referee"]) -> Model:
        if (model := self.model(role)).kind == "entailment":
            raise SetupError(f"models.{role}: {model.name} reads only text, but the {role} must see pictures")
        if model.kind == "embedding":
            raise SetupError(f"models.{role}: {model.name} only matches pictures with texts, but the {role} must write")
        return model

    def model_named(self, name: str) -> Model:
        if self._reach and not self._reach.workspace:
            raise LookupError("the stage does not declare that it asks models by name")
        return self._models(self._settings).get(name)


class _Declared:
    """Stands for the settings, or one section of them, with only the names in `names`."""

    def __init__(self, section: object, names: Sequence[str], prefix: str = "") -> None:
        self._section, self._names, self._prefix = section, names, prefix

    def __getattr__(self, key: str) -> Any:
        if key.startswith("_"):
            raise AttributeError(key)
        if (name := self._prefix + key) in self._names:
            return getattr(self._section, key)
        if any(each.startswith(f"{name}.") for each in self._names):
            return _Declared(getattr(self._section, key), self._names, f"{name}.")
        raise LookupError(f"the stage does not declare that it reads the setting {name}")
