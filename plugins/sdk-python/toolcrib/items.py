"""The decorators that make a function a tool, resource or prompt."""

import inspect
import typing
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypedDict, TypeVar, Unpack, overload

from . import shapes
from .reply import Reply

F = TypeVar("F", bound=Callable[..., Any])
Completers = Mapping[str, Callable[[str], Iterable[str]]]
Grant = Literal["read", "write", "gpu"]

HINTS = {
    "read_only": "readOnlyHint",
    "destructive": "destructiveHint",
    "idempotent": "idempotentHint",
}


class Options(TypedDict, total=False):
    name: str
    title: str
    description: str
    requires: Grant | list[Grant]


class ToolOptions(Options, total=False):
    read_only: bool
    destructive: bool
    idempotent: bool


class PromptOptions(Options, total=False):
    complete: Completers


class ResourceOptions(PromptOptions, total=False):
    mime_type: str


@dataclass
class Item:
    function: Callable[..., Any]
    load_arguments: Callable[[Any], Any]
    completers: Completers
    listing: dict[str, Any]


ITEMS: dict[str, dict[str, Item]] = {"tool": {}, "resource": {}, "prompt": {}}
NEEDS: dict[str, Any] = {}


def needs(
    *,
    read: bool = False,
    write: bool = False,
    gpu: bool = False,
    env: Sequence[str] = (),
    http: Sequence[str] = (),
) -> None:
    """Tells the operator what to grant. It grants nothing."""
    NEEDS.update(read=read, write=write, gpu=gpu, env=env, http=http)


@overload
def tool(function: F, /) -> F: ...
@overload
def tool(**options: Unpack[ToolOptions]) -> Callable[[F], F]: ...
def tool(function: Any = None, /, **options: Any) -> Any:
    """Makes a function a tool: its docstring is the description, and its types the schema."""
    decorate = _decorator("tool", ToolOptions, options)
    return decorate if function is None else decorate(function)


@overload
def prompt(function: F, /) -> F: ...
@overload
def prompt(**options: Unpack[PromptOptions]) -> Callable[[F], F]: ...
def prompt(function: Any = None, /, **options: Any) -> Any:
    """Makes a function a prompt. It returns one message, or a list of them."""
    decorate = _decorator("prompt", PromptOptions, options)
    return decorate if function is None else decorate(function)


def resource(uri: str, **options: Unpack[ResourceOptions]) -> Callable[[F], F]:
    """Makes a function a resource. The `{variables}` of `uri` are its parameters."""
    if not isinstance(uri, str):
        raise TypeError('a resource needs its URI, as in @resource("notes://{name}")')
    return _decorator("resource", ResourceOptions, options, uri)


def _decorator(
    kind: str, known: type, options: Mapping[str, Any], uri: str | None = None
) -> Callable[[F], F]:
    if unknown := options.keys() - (names := typing.get_type_hints(known)):
        raise TypeError(f"@{kind} has no option {min(unknown)}. It has: {', '.join(names)}")

    def decorate(function: F) -> F:
        name = options.get("name", function.__name__)
        if name in ITEMS[kind]:
            raise TypeError(f"there is already a {kind} named {name}")
        if inspect.iscoroutinefunction(function):
            raise TypeError(f"{name} can't be async: a plugin has no event loop")
        schema, load = shapes.of_parameters(function)
        requires = options.get("requires", [])
        listing = {
            "name": name,
            "title": options.get("title"),
            "description": options.get("description", inspect.getdoc(function)),
            "inputSchema": schema,
            "outputSchema": _output_schema(function) if kind == "tool" else None,
            "annotations": {hint: options.get(option) for option, hint in HINTS.items()},
            "requires": [requires] if isinstance(requires, str) else requires,
            "uri": uri,
            "mimeType": options.get("mime_type"),
        }
        ITEMS[kind][name] = Item(function, load, options.get("complete", {}), listing)
        return function

    return decorate


def _output_schema(function: Callable[..., Any]) -> shapes.Schema | None:
    returned = typing.get_type_hints(function).get("return")
    if typing.get_origin(returned) is Reply:
        (returned,) = typing.get_args(returned)
    return shapes.of(returned).schema if shapes.is_record(returned) else None
