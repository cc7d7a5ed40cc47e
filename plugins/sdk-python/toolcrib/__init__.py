"""Write a toolcrib plugin as typed functions.

Each call runs in a fresh copy of the interpreter as it was once `plugin.py` had been imported, so
nothing in memory outlives a call. Importing this package needs no sandbox, so a plugin's functions
can be tested with any Python.
"""

from .asking import Answer, Question, ask, ask_all, can_ask, state
from .files import save
from .host import gpus, progress
from .items import needs, prompt, resource, tool
from .reply import Content, Reply, ToolError

__all__ = [
    "Answer",
    "Content",
    "Question",
    "Reply",
    "ToolError",
    "ask",
    "ask_all",
    "can_ask",
    "gpus",
    "needs",
    "progress",
    "prompt",
    "resource",
    "save",
    "state",
    "tool",
]
