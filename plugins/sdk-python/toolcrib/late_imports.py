"""Lets a call import modules, although their files exist only while the plugin is built.

The standard library imports much on first use, codecs included, so its source is kept in memory.
"""

import pkgutil
import sys
import zlib
from collections.abc import Iterable
from importlib.abc import SourceLoader
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import spec_from_loader

# Large, and of no use without a screen, a terminal or processes.
LEFT_OUT = {"ensurepip", "idlelib", "pydoc_data", "test", "tkinter", "turtle", "turtledemo", "venv"}


class Kept(SourceLoader):
    def __init__(self) -> None:
        self.paths: dict[str, str] = {}
        self.sources: dict[str, bytes] = {}

    def add(self, modules: Iterable[pkgutil.ModuleInfo]) -> None:
        for finder, name, _ in modules:
            spec = finder.find_spec(name, None)
            if not (spec and isinstance(spec.loader, SourceFileLoader)):
                continue
            if name not in sys.modules:
                path = self.paths[name] = spec.loader.path
                self.sources[path] = zlib.compress(spec.loader.get_data(path), 1)
            self.add(pkgutil.iter_modules(spec.submodule_search_locations or [], f"{name}."))

    def find_spec(self, name: str, *_: object, **__: object) -> ModuleSpec | None:
        return spec_from_loader(name, self) if name in self.paths else None

    def get_filename(self, name: str) -> str:
        return self.paths[name]

    def get_data(self, path: str) -> bytes:
        return zlib.decompress(self.sources[path])


def keep(project: str) -> None:
    """Keeps the standard library, the project's modules, and the rest of each imported package."""
    own = {module.name for module in pkgutil.iter_modules([project])}
    wanted = (sys.stdlib_module_names - LEFT_OUT) | own | sys.modules.keys()
    kept = Kept()
    kept.add([module for module in pkgutil.iter_modules() if module.name in wanted])
    sys.meta_path.insert(sys.meta_path.index(PathFinder), kept)
