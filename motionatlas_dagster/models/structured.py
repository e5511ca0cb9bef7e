"""Structured replies: the schema that is sent, and the reading of what comes back."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, Literal, TypeVar, cast, get_args, get_origin

from pydantic import BaseModel, ValidationError

from motionatlas_dagster.errors import CallFailed

Shape = TypeVar("Shape", bound=BaseModel)
_FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL)


@lru_cache(maxsize=256)
def schema_of(shape: type[BaseModel]) -> dict[str, Any]:
    """The shape's JSON schema with every object closed and every field required. Callers must not change it."""
    return _strict(shape.model_json_schema())


def with_field_meanings(prompt: str, shape: type[BaseModel]) -> str:
    """vLLM and llama.cpp use a schema only to constrain the output, so their models never read its descriptions."""
    return f"{prompt}\n\nReply with one JSON object. Its fields:\n" + "\n".join(_meanings(shape, "", {}))


def _meanings(shape: type[BaseModel], indent: str, told: dict[object, str]) -> Iterator[str]:
    for name, field in shape.model_fields.items():
        listed = get_origin(field.annotation) in (list, Sequence)
        kind = get_args(field.annotation)[0] if listed else field.annotation
        nested = isinstance(kind, type) and issubclass(kind, BaseModel)
        form = ["a list"] if listed else []
        form += [" | ".join(get_args(kind))] if get_origin(kind) is Literal else []
        form += [f"as {told[kind]}"] if kind in told else []
        form += ["true | false"] if kind is bool else []
        meaning = f": {field.description}" if field.description else ""
        yield f"{indent}- {name}" + (f" ({', '.join(form)})" if form else "") + meaning
        if nested and kind not in told:
            told[kind] = name
            yield from _meanings(cast(type[BaseModel], kind), indent + "  ", told)


def _strict(schema: dict[str, Any]) -> dict[str, Any]:
    if "$ref" in schema:
        return {"$ref": schema["$ref"]}
    strict = {key: value for key, value in schema.items() if key not in ("default", "discriminator", "uniqueItems")}
    if "oneOf" in strict:
        strict["anyOf"] = strict.pop("oneOf")
    for key in strict.keys() & {"properties", "$defs"}:
        strict[key] = {name: _strict(inner) for name, inner in strict[key].items()}
    if "anyOf" in strict:
        strict["anyOf"] = [_strict(inner) for inner in strict["anyOf"]]
    if "items" in strict:
        strict["items"] = _strict(strict["items"])
    if strict.get("type") == "object":
        strict.update(additionalProperties=False, required=list(strict.get("properties", ())))
    return strict


def parse(text: str, shape: type[Shape]) -> Shape:
    if fenced := _FENCED.fullmatch(text.strip()):
        text = fenced[1]
    try:
        try:
            return shape.model_validate_json(text)
        except ValidationError as error:
            return shape.model_validate_json(_recased(text, error))
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "the reply"
        raise CallFailed(f"the reply is not a valid {shape.__name__}: {place}: {first['msg']}") from None


def _recased(text: str, error: ValidationError) -> str:
    """Anthropic's models may change the capitals of an enumerated value. Nothing else is repaired."""
    slips = error.errors()
    if any(slip["type"] not in ("literal_error", "enum") or not slip["loc"] for slip in slips):
        raise error
    value = json.loads(text)
    for slip in slips:
        allowed = re.findall(r"'([^']*)'", slip["ctx"]["expected"])
        matches = [option for option in allowed if option.casefold() == str(slip["input"]).casefold()]
        holder = value
        try:
            for step in slip["loc"][:-1]:
                holder = holder[step]
            (holder[slip["loc"][-1]],) = matches
        except (LookupError, TypeError, ValueError):
            raise error from None
    return json.dumps(value)
