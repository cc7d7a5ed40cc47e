"""Asking the user.

A question ends the call, and the host makes it again from the start once it has the answer. Ask
before changing anything.
"""

from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar

from . import shapes

T = TypeVar("T")

# The context of the request that is running.
CONTEXT: dict[str, Any] = {}


class InputRequired(BaseException):
    """Carries questions to the host, past any `except Exception`."""

    def __init__(self, forms: str, state: str) -> None:
        self.forms = forms
        self.state = state


@dataclass
class Question(Generic[T]):
    message: str
    # A dataclass or TypedDict of strings, numbers, booleans and enums.
    form: type[T]


@dataclass
class Answer(Generic[T]):
    action: Literal["accept", "decline", "cancel"]
    # The filled form, if the user accepted.
    value: T | None = None

    def __bool__(self) -> bool:
        return self.action == "accept"


def ask(key: str, message: str, form: type[T]) -> Answer[T]:
    """Asks the user to fill in `form`. `key` tells this question from the call's others."""
    return ask_all({key: Question(message, form)})[key]


def ask_all(questions: dict[str, Question[Any]], state: str = "") -> dict[str, Answer[Any]]:
    """Asks several questions in one round. `state()` gives `state` back in the next."""
    given, answers, unanswered = CONTEXT.get("answers", {}), {}, {}
    for key, question in questions.items():
        if not shapes.is_record(question.form):
            raise TypeError(f"the form of question {key} must be a dataclass or a TypedDict")
        schema, load = shapes.of(question.form)
        if key not in given:
            unanswered[key] = {"message": question.message, "requestedSchema": schema}
        elif given[key]["action"] == "accept":
            answers[key] = Answer("accept", load(given[key].get("content") or {}))
        else:
            answers[key] = Answer(given[key]["action"])
    if unanswered:
        raise InputRequired(shapes.dump(unanswered), state)
    return answers


def state() -> str | None:
    """The state that the last round of `ask_all` left."""
    return CONTEXT.get("state")


def can_ask() -> bool:
    """Whether the client can put a question to the user. Asking one that can't fails the call."""
    return bool(CONTEXT.get("canAsk"))
