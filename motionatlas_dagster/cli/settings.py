"""motionatlas settings"""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, get_args

import typer

from motionatlas_dagster.cli import options
from motionatlas_dagster.cli.console import show_json, show_table

if TYPE_CHECKING:
    from pydantic import BaseModel
    from pydantic.fields import FieldInfo


def settings(
    source: Annotated[str | None, typer.Argument(help="Include this source's own settings.")] = None,
    model: options.Model = None,
    preset: options.Preset = None,
    assignments: options.Set = None,
    as_json: options.Json = False,
) -> None:
    """List every setting, with its value and meaning. Rows with NAME give the defaults of a table that you name."""
    from motionatlas_dagster.workspace import Workspace
    from motionatlas_dagster.workspace.settings import Overrides

    found = Workspace.from_environment().settings(source, Overrides(preset, model, tuple(assignments or ())))
    if as_json:
        show_json(found.model_dump(mode="json"))
    else:
        show_table(["setting", "value", "meaning"], _rows(found, ""))


def _rows(section: "BaseModel", prefix: str) -> Iterator[tuple[str, str, str]]:
    values = section.model_dump(mode="json")
    for name, field in type(section).model_fields.items():
        if hasattr(inner := getattr(section, name), "model_dump"):
            yield from _rows(inner, f"{prefix}{name}.")
        else:
            yield prefix + name, _shown(values[name]), _meaning(field)
            for entry in get_args(field.annotation)[1:] if isinstance(inner, dict) else ():
                yield from _entry_rows(entry, f"{prefix}{name}.NAME.")


def _entry_rows(entry: type, prefix: str) -> Iterator[tuple[str, str, str]]:
    """What each named table of a section takes, such as a recipe, with the defaults."""
    for name, field in getattr(entry, "model_fields", {}).items():
        default = None if field.is_required() else field.get_default(call_default_factory=True)
        if default is not None and hasattr(default, "model_dump"):
            yield from _rows(default, f"{prefix}{name}.")
            continue
        yield prefix + name, "required" if field.is_required() else _shown(default), _meaning(field)
        for inner in get_args(field.annotation)[1:] if isinstance(default, dict) else ():
            yield from _entry_rows(inner, f"{prefix}{name}.NAME.")


def _shown(value: object) -> str:
    return "unset" if value is None else json.dumps(value, ensure_ascii=False)


def _meaning(field: "FieldInfo") -> str:
    return " ".join((field.description or "").split())
