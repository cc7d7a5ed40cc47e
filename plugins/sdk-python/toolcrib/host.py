"""What the host offers beyond WASI."""

import sys
from typing import Any

from .reply import ToolError

if sys.platform == "wasi":
    from componentize_py_types import Err
    from wit_world.imports import gpu as host_gpu
    from wit_world.imports import progress as host_progress


def progress(done: float, total: float | None = None, message: str | None = None) -> None:
    """Tells the client how far the call has come. `done` must rise from one report to the next."""
    if sys.platform == "wasi":
        host_progress.report(float(done), None if total is None else float(total), message)


def gpus(machine: str | None = None) -> Any:
    """The `report` of gpu.wit, as dataclasses. Needs the `gpu` grant."""
    if sys.platform == "wasi":
        try:
            return host_gpu.query(machine)
        except Err as refusal:
            raise ToolError(refusal.value) from None
    raise ToolError("GPUs can be queried only from inside toolcrib.")
