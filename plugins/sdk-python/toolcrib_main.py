"""The component's entry point: the WIT exports, for whatever `plugin.py` declares."""

import importlib
import json
import os
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from componentize_py_types import Err
from toolcrib import Content, Reply, ToolError, asking, items, late_imports, reply, shapes, web
from wit_world.imports import environment
from wit_world.imports import toolcrib_plugin_types as wit


def _list(kind: str) -> list[dict[str, Any]]:
    return [item.listing for item in items.ITEMS[kind].values()]


def _use(kind: str, request: Any) -> Any:
    item = items.ITEMS[kind][request.name]
    return reply.of(item.function(**item.load_arguments(json.loads(request.arguments))), kind)


def _suggest(request: Any) -> Reply[None]:
    typed = asking.CONTEXT
    suggest = items.ITEMS[typed["kind"]][request.name].completers.get(typed["argument"])
    return Reply(*map(str, suggest(typed["value"]))) if suggest else Reply()


def _answer(request: Any, run: Callable[[], Reply[Any]]) -> Any:
    # The build's folders are gone, and looking for them would be reported as a refused read.
    sys.path.clear()
    # Python believes that it starts in `/`, which would make `Path.resolve` wrong.
    if folder := environment.initial_cwd():
        with suppress(OSError):
            os.chdir(folder)
    asking.CONTEXT.update(json.loads(request.context))
    try:
        result = run()
        structured = None if result.structured is None else _whole(shapes.dump(result.structured))
        return wit.Reply([_content(part) for part in result.content], structured)
    except asking.InputRequired as asked:
        stop = wit.Stop_InputRequired(wit.Questions(asked.forms, asked.state))
    except BaseException as error:  # noqa: BLE001 (any failure is a tool error)
        stop = wit.Stop_Error(_whole(_describe(error)))
    raise Err(stop)


def _content(part: object) -> Any:
    if isinstance(part, Content):
        return wit.Content_Block(_whole(shapes.dump(part.block)))
    return wit.Content_Text(_whole(part if isinstance(part, str) else shapes.dump(part)))


def _whole(text: str) -> str:
    """Half of a surrogate pair, as broken JSON can hold, can't cross to the host."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def _describe(error: BaseException) -> str:
    if isinstance(error, ToolError):
        return str(error)
    if isinstance(error, ModuleNotFoundError):
        error.add_note("A package is built in only if a module imports it at the top.")
    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals is globals():
        frames = frames.tb_next
    traceback.print_exception(type(error), error, frames)
    message = f"{type(error).__name__}: {error}".removesuffix(": ")
    return "\n".join([message, *getattr(error, "__notes__", [])])


class Tools:
    def list_tools(self) -> str:
        return LISTS["tool"]

    def call_tool(self, request: Any) -> Any:
        return _answer(request, lambda: _use("tool", request))


class Resources:
    def list_resources(self) -> str:
        return LISTS["resource"]

    def read_resource(self, request: Any) -> Any:
        return _answer(request, lambda: _use("resource", request))


class Prompts:
    def list_prompts(self) -> str:
        return LISTS["prompt"]

    def get_prompt(self, request: Any) -> Any:
        return _answer(request, lambda: _use("prompt", request))


class Completions:
    def complete(self, request: Any) -> Any:
        return _answer(request, lambda: _suggest(request))


web.install()
sys.meta_path.append(native := late_imports.NativeCode())
project = os.path.dirname(importlib.import_module("plugin").__file__ or "")
sys.meta_path.remove(native)
late_imports.keep(project)
# Made now, so that a default that isn't JSON fails the build.
LISTS = {
    "tool": shapes.dump({"tools": _list("tool"), "needs": items.NEEDS}),
    "resource": shapes.dump(_list("resource")),
    "prompt": shapes.dump(_list("prompt")),
}
