"""Type annotations as JSON Schemas, and values to and from JSON."""

import dataclasses
import inspect
import json
import types
import typing
from collections.abc import Callable, Mapping, Sequence
from datetime import date, datetime
from enum import Enum
from pathlib import Path, PurePath
from typing import Annotated, Any, Literal, NamedTuple

Schema = dict[str, Any]

PLAIN = {str: "string", int: "integer", float: "number", bool: "boolean", type(None): "null"}


class Shape(NamedTuple):
    schema: Schema
    # Makes the Python value from JSON that the host has checked against the schema.
    load: Callable[[Any], Any] = lambda value: value


def dump(value: object) -> str:
    return json.dumps(
        value, default=_as_json, ensure_ascii=False, allow_nan=False, separators=(",", ":")
    )


def _as_json(value: Any) -> object:
    match value:
        case Enum():
            return value.value
        case date():
            return value.isoformat()
        case PurePath():
            return str(value)
        case set() | frozenset():
            return list(value)
        case _ if dataclasses.is_dataclass(value):
            return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    raise TypeError(f"a {type(value).__name__} can't be written as JSON")


def is_record(annotation: Any) -> bool:
    return dataclasses.is_dataclass(annotation) or typing.is_typeddict(annotation)


def of_parameters(function: Callable[..., Any]) -> Shape:
    """An object with a property for each parameter. It loads as keyword arguments."""
    hints = typing.get_type_hints(function, include_extras=True)
    shapes, required = {}, []
    implied: dict[str, None] = {}
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            raise TypeError(f"`{parameter}` of {function.__name__} must be a named parameter")
        shape = shapes[name] = of(hints.get(name, Any))
        if parameter.default is not parameter.empty:
            # A dataclass shows a default_factory as a placeholder.
            if repr(parameter.default) != "<factory>":
                shape.schema["default"] = parameter.default
        elif {"type": "null"} in shape.schema.get("anyOf", ()):
            implied[name] = None
        else:
            required.append(name)
    schema, load = _object(shapes, required)
    return Shape(schema, lambda value: implied | load(value))


def of(annotation: Any) -> Shape:
    kind, parts = typing.get_origin(annotation) or annotation, typing.get_args(annotation)
    if hasattr(annotation, "__value__"):  # Made by a `type` statement.
        return of(annotation.__value__)
    if kind in (Any, object):
        return Shape({})
    if kind is None:
        return of(type(None))
    if kind is Annotated:
        shape = of(parts[0])
        for note in parts[1:]:
            shape.schema.update({"description": note} if isinstance(note, str) else note)
        return shape
    if kind in (typing.Required, typing.NotRequired):
        return of(parts[0])
    if kind in (int, float):
        return Shape({"type": PLAIN[kind]}, kind)
    if kind in PLAIN:
        return Shape({"type": PLAIN[kind]})
    if kind is Path:
        return Shape({"type": "string"}, _path)
    if kind in (date, datetime):
        form = "date" if kind is date else "date-time"
        return Shape({"type": "string", "format": form}, kind.fromisoformat)
    if kind is Literal:
        return Shape({"enum": list(parts)})
    if isinstance(kind, type) and issubclass(kind, Enum):
        return Shape({"enum": [member.value for member in kind]}, kind)
    if kind in (typing.Union, types.UnionType):
        return _union([of(part) for part in parts])
    if kind is tuple and parts and parts[-1] is not ...:
        return _tuple([of(part) for part in parts])
    if kind in (list, Sequence, tuple, set, frozenset):
        item, collect = of(parts[0] if parts else Any), list if kind is Sequence else kind
        return Shape({"type": "array", "items": item.schema}, lambda v: collect(map(item.load, v)))
    if kind in (dict, Mapping) and parts[:1] in ((), (str,)):
        item = of(parts[1] if parts else Any)
        schema = {"type": "object", "additionalProperties": item.schema}
        return Shape(schema, lambda value: {key: item.load(value[key]) for key in value})
    if is_record(kind):
        return _record(kind)
    raise TypeError(
        f"{annotation} has no JSON form. Use str, int, float, bool, Path, date, datetime, Literal, "
        "an Enum, a dataclass, a TypedDict, or a union, list, tuple, set or dict[str, ...] of them"
    )


def _path(text: str) -> Path:
    if text == "~" or text.startswith("~/"):
        raise ValueError(f"`~` isn't expanded. Give a full path, or one relative to {Path.cwd()}")
    return Path(text)


_expanding: list[type] = []


def _record(kind: Any) -> Shape:
    if kind in _expanding:
        raise TypeError(f"{kind.__name__} contains itself, which many clients can't describe")
    _expanding.append(kind)
    try:
        if dataclasses.is_dataclass(kind):
            build: Any = kind
            schema, load = of_parameters(build)
            return Shape(schema, lambda value: build(**load(value)))
        hints = typing.get_type_hints(kind, include_extras=True)
        required = [name for name in hints if name in kind.__required_keys__]
        return _object({name: of(hint) for name, hint in hints.items()}, required)
    finally:
        _expanding.pop()


def _object(shapes: dict[str, Shape], required: list[str]) -> Shape:
    properties = {name: shape.schema for name, shape in shapes.items()}
    return Shape(
        {"type": "object", "properties": properties, "required": required},
        lambda value: {name: shapes[name].load(value[name]) for name in value},
    )


def _tuple(items: list[Shape]) -> Shape:
    size = {"minItems": len(items), "maxItems": len(items)}
    return Shape(
        {"type": "array", "prefixItems": [item.schema for item in items]} | size,
        lambda values: tuple(item.load(value) for item, value in zip(items, values, strict=True)),
    )


def _union(choices: list[Shape]) -> Shape:
    def load(value: Any) -> Any:
        return next((one.load(value) for one in choices if _fits(value, one.schema)), value)

    return Shape({"anyOf": [choice.schema for choice in choices]}, load)


def _fits(value: Any, schema: Schema) -> bool:
    """Tells a union's choices apart."""
    match value, schema:
        case _, {"anyOf": choices}:
            return any(_fits(value, choice) for choice in choices)
        case _, {"enum": values}:
            return value in values
        case dict(), {"properties": fields, "required": required}:
            named = set(required) <= value.keys() <= fields.keys()
            return named and all(_fits(value[name], fields[name]) for name in value)
        case dict(), {"additionalProperties": item}:
            return all(_fits(part, item) for part in value.values())
        case list(), {"prefixItems": items}:
            return len(value) == len(items) and all(map(_fits, value, items))
        case list(), {"items": item}:
            return all(_fits(part, item) for part in value)
        case _, {"type": kind}:
            return kind == PLAIN.get(type(value)) or (kind, type(value)) == ("number", int)
    return True
