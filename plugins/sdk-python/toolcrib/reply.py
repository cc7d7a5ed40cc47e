"""What a tool, resource or prompt may return."""

import dataclasses
from base64 import b64encode
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from . import shapes

T = TypeVar("T")


class ToolError(Exception):
    """A failure that the plugin expects. The model sees only its message, and nothing is logged."""


@dataclass(frozen=True)
class Content:
    """One part of a reply, as an MCP content block. In a prompt, one message."""

    block: dict[str, Any]

    @staticmethod
    def text(text: str) -> "Content":
        return Content({"type": "text", "text": text})

    @staticmethod
    def image(data: bytes, mime_type: str) -> "Content":
        return Content({"type": "image", "data": b64encode(data).decode(), "mimeType": mime_type})

    @staticmethod
    def audio(data: bytes, mime_type: str) -> "Content":
        return Content(Content.image(data, mime_type).block | {"type": "audio"})

    @staticmethod
    def resource(uri: str, mime_type: str, data: str | bytes) -> "Content":
        """A resource, embedded whole."""
        body = {"text": data} if isinstance(data, str) else _blob(data)
        return Content({"type": "resource", "resource": {"uri": uri, "mimeType": mime_type} | body})

    @staticmethod
    def link(uri: str, name: str) -> "Content":
        """A resource that the client can read if it wants to."""
        return Content({"type": "resource_link", "uri": uri, "name": name})

    def said_by_assistant(self) -> "Content":
        """Makes a prompt's message the assistant's rather than the user's."""
        return Content(self.block | {"role": "assistant"})


class Reply(Generic[T]):
    """Content, and the same result as structured data. `-> Reply[T]` publishes the schema of T."""

    def __init__(self, *content: str | Content, structured: T | None = None) -> None:
        self.content = content
        self.structured = structured


def of(result: Any, kind: str) -> Reply[Any]:
    """The reply for what a function of this kind returned."""
    match result:
        case Reply():
            return result
        case None:
            return Reply()
        case str() | Content():
            return Reply(result)
        case bytes() if kind == "resource":
            return Reply(Content(_blob(result)))
        case list() if kind == "prompt" or any(isinstance(part, Content) for part in result):
            return Reply(*result)
        case _ if kind == "tool" and (isinstance(result, dict) or dataclasses.is_dataclass(result)):
            return Reply(structured=result)
    return Reply(shapes.dump(result))


def _blob(data: bytes) -> dict[str, str]:
    return {"blob": b64encode(data).decode()}
