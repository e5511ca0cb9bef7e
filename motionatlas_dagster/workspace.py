"""The folder that holds a user's settings, tables, pictures and replies."""

import os
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import tomlkit
from filelock import FileLock
from pydantic import ValidationError

from motionatlas_dagster.engine.source import Source
from motionatlas_dagster.errors import InputError
from motionatlas_dagster.settings import Layer, Overrides, Settings, SourceSettings, check_name, explain, resolve
from motionatlas_dagster.store.blobs import FolderStore, Store, write_atomically

FORMAT = 1
"""The version of what a workspace holds. A change that old workspaces do not fit needs a migration."""


@dataclass(frozen=True)
class Workspace:
    home: Path

    @classmethod
    def from_environment(cls) -> Self:
        return cls(Path(os.environ.get("MOTIONATLAS_HOME") or "motionatlas-data").expanduser().absolute())

    @property
    def settings_file(self) -> Path:
        return self.home / "motionatlas.toml"

    @property
    def locks(self) -> Path:
        return self.home / "locks"

    @property
    def cache(self) -> Path:
        """For what is rebuilt when missing, such as the index of a large annotation file."""
        return self.home / "cache"

    @cached_property
    def store(self) -> Store:
        store = FolderStore(self.home)
        if not store.exists("FORMAT"):
            store.write("FORMAT", f"{FORMAT}\n".encode())
        if (found := store.read("FORMAT").decode(errors="replace").strip()) != str(FORMAT):
            raise InputError(f"{store.uri('FORMAT')}: this workspace has format {found}; this release reads {FORMAT}")
        return store

    def settings(self, source: str | None = None, overrides: Overrides | None = None) -> Settings:
        """The settings for all sources, or for one."""
        document = self._document()
        layers: list[tuple[str, Layer]] = [
            (str(self.settings_file), {key: value for key, value in document.items() if key != "sources"})
        ]
        if source is not None:
            own = {
                key: value for key, value in self._table_of(source, document).items() if key in Settings.model_fields
            }
            layers.append((f"{self.settings_file}, [sources.{source}]", own))
        return resolve(layers + (overrides or Overrides()).layers())

    def source_names(self) -> list[str]:
        return [check_name(name, "source") for name in self._document()["sources"]]

    def source(self, name: str) -> Source:
        table = self._table_of(name, self._document())
        try:
            own = SourceSettings.model_validate({k: v for k, v in table.items() if k not in Settings.model_fields})
        except ValidationError as error:
            problem = explain(error, SourceSettings, also=Settings.model_fields)
            raise InputError(f"{self.settings_file}, [sources.{name}]: {problem}") from None
        return Source(name, self.home / Path(own.path).expanduser(), own.format, own.fps, self.cache)

    def add_source(self, name: str, source: SourceSettings) -> None:
        """Register it, or point an existing name at it. That name's other settings stay."""
        check_name(name, "source")
        with self.editing() as document:
            sources = document.setdefault("sources", tomlkit.table(is_super_table=True))
            if twin := next((other for other in sources if other != name and other.lower() == name.lower()), None):
                raise InputError(f"{name} differs from the source {twin} only by case; some disks would mix them up")
            sources.setdefault(name, tomlkit.table()).update(source.model_dump(exclude_defaults=True))

    @contextmanager
    def editing(self) -> Iterator[tomlkit.TOMLDocument]:
        """Change the settings file, keeping the user's comments and order."""
        self._document()
        self.store.exists("FORMAT")
        with self.lock("settings"):
            document = tomlkit.parse(self._text())
            yield document
            write_atomically(self.settings_file, tomlkit.dumps(document).encode())

    def lock(self, name: str) -> FileLock:
        """Held against other processes that use this folder, and freed when its holder dies."""
        self.locks.mkdir(parents=True, exist_ok=True)
        return FileLock(self.locks / f"{name}.lock")

    def _text(self) -> str:
        try:
            return self.settings_file.read_text(encoding="utf-8-sig")
        except FileNotFoundError:
            return ""
        except UnicodeDecodeError:
            raise InputError(f"{self.settings_file}: not UTF-8 text. Save it as UTF-8") from None
        except OSError as error:
            raise InputError(f"{self.settings_file}: cannot be read: {error.strerror}") from None

    def _document(self) -> dict[str, Any]:
        try:
            document = {"sources": {}} | tomllib.loads(self._text())
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"{self.settings_file}: not valid TOML: {error}") from None
        sources = document["sources"]
        if not isinstance(sources, dict) or not all(isinstance(table, dict) for table in sources.values()):
            raise InputError(f'{self.settings_file}: a source is a table, [sources.NAME], with path = "..." in it')
        return document

    def _table_of(self, source: str, document: dict[str, Any]) -> dict[str, Any]:
        if source not in document["sources"]:
            known = f"There are: {', '.join(document['sources'])}" if document["sources"] else "There is none yet"
            raise InputError(f"{self.settings_file}: no source is called {source}. {known}; `motionatlas add` adds one")
        return dict(document["sources"][source])
