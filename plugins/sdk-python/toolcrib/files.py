"""Writing a file all or nothing. A call can be stopped at any point, by a limit or by the client."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


@contextmanager
def save(path: str | os.PathLike[str], *, overwrite: bool = False) -> Iterator[BinaryIO]:
    """A binary file that appears at `path`, whole, if the `with` block ends without an exception.

    Raises FileExistsError if something is there already, unless `overwrite` is set.
    """
    target = Path(path)
    # Renaming onto a link would replace the link. `exists` is false for a loop of them.
    while overwrite and target.is_symlink() and target.exists():
        target = target.parent / target.readlink()
    replaces = _taken(target, overwrite)
    # The host hides a `.private` draft from other users until it has the old file's mode.
    draft = target.parent / f".toolcrib-draft-{os.urandom(8).hex()}{'.private' * replaces}"
    try:
        with open(draft, "xb") as file:
            yield file
            file.flush()
            os.fsync(file)
        _taken(target, overwrite)
        draft.replace(target)
    except BaseException as error:
        with suppress(OSError):
            draft.unlink()
        if isinstance(error, OSError) and error.filename == str(draft):
            raise OSError(error.errno, error.strerror, str(target)) from None
        raise


def _taken(target: Path, overwrite: bool) -> bool:
    taken = os.path.lexists(target)
    if taken and not overwrite:
        raise FileExistsError(f"{target} exists")
    return taken
