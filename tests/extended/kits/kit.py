"""Uses every part of the Python SDK. kit.js offers the same, so one test drives both."""

import os
import random
import urllib.error
import urllib.request
from dataclasses import dataclass, field
from datetime import date
from enum import Enum
from pathlib import Path
from typing import Annotated, Literal, NotRequired, TypedDict

import toolcrib
from toolcrib import Content, Reply, ToolError, prompt, resource, tool

toolcrib.needs(env=["REGION"])


@dataclass
class Total:
    total: float


@tool(read_only=True, title="Sum")
def total(terms: Annotated[list[float], "What to add"], start: float = 0.5) -> Total:
    """Adds numbers."""
    return Total(start + sum(terms))


@tool
def media() -> Reply[Total]:
    return Reply(
        "look",
        Content.image(b"\x00\xff", "image/png"),
        Content.audio(b"\x01", "audio/wav"),
        Content.resource("kit://a", "text/plain", "é"),
        Content.link("kit://b", "b"),
        structured=Total(1),
    )


@tool
def echo(text: str) -> str:
    return text


@tool
def double(number: int) -> int:
    return number * 2


@tool
def not_a_number() -> Total:
    return Total(float("nan"))


@tool
def dice() -> float:
    return random.random()


@tool
def region() -> str:
    if "REGION" not in os.environ:
        raise ToolError("No region.")
    return os.environ["REGION"]


@tool
def count() -> None:
    toolcrib.progress(1, 2, "half")


@tool
def machines() -> int:
    return len(toolcrib.gpus().machines)


@tool(requires="write")
def withheld() -> None:
    pass


@dataclass
class Order:
    size: Literal["small", "large"]
    count: int = 1


@tool
def order() -> str:
    try:
        answer = toolcrib.ask("order", "Which size?", Order)
    except Exception:  # noqa: BLE001 (must not catch the question)
        return "swallowed"
    return f"{answer.value.count} {answer.value.size}" if answer else answer.action


@tool
def fetch(url: str, body: str | None = None) -> str:
    request = urllib.request.Request(url, body and body.encode(), {"X-Kit": "yes"})
    try:
        with urllib.request.urlopen(request, timeout=20) as response:
            return f"{response.status} {response.read().decode()}"
    except urllib.error.HTTPError as response:
        return f"{response.status} {response.read().decode()}"


@resource("kit://notes/{name}", mime_type="text/plain", complete={"name": lambda t: [t + "b"]})
def note(name: str) -> str:
    return f"note {name}"


@resource("kit://logo", mime_type="image/png")
def logo() -> bytes:
    return b"\x00\xff"


@prompt(complete={"topic": lambda typed: [typed + "1", typed + "2"]})
def teach(topic: str) -> list[str | Content]:
    return [f"Teach me {topic}.", Content.text("Gladly.").said_by_assistant()]


# The rest is Python's alone.


class Color(Enum):
    RED = "red"


@dataclass
class Circle:
    radius: float
    tags: list[str] = field(default_factory=list)


class Square(TypedDict):
    side: int
    color: NotRequired[Color]


@tool
def typed(
    shapes: list[Circle | Square],
    day: date,
    corner: tuple[int, str],
    label: str | None,
    limit: Annotated[int, {"minimum": 1}] = 3,
) -> str:
    return repr((shapes, day, corner, label, limit))


@tool
def recode(source: Path, target: Path, encoding: str) -> str:
    import shlex

    target.write_text(source.read_text(encoding))
    return shlex.join(sorted(os.listdir(target.parent)))


@tool
def resolve(path: Path) -> str:
    import zoneinfo  # noqa: F401 (needs a module with an odd name)

    return str(path.resolve())
