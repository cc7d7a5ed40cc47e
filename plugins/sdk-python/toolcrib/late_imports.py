"""Lets a call import modules, although their files exist only while the plugin is built.

The standard library imports much on first use, codecs included, so its source is kept in memory.
Tracebacks and warnings quote their lines from the same copy.
"""

import linecache
import os
import pkgutil
import sys
import zlib
from collections.abc import Iterable, Sequence
from importlib.abc import SourceLoader
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import decode_source, spec_from_loader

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
            if name not in sys.modules or name.partition(".")[0] not in sys.stdlib_module_names:
                path = self.paths[name] = spec.loader.path
                self.sources[path] = zlib.compress(spec.loader.get_data(path), 1)
            self.add(pkgutil.iter_modules(spec.submodule_search_locations or [], f"{name}."))

    def find_spec(self, name: str, *_: object, **__: object) -> ModuleSpec | None:
        return spec_from_loader(name, self) if name in self.paths else None

    def get_filename(self, name: str) -> str:
        return self.paths[name]

    def get_data(self, path: str) -> bytes:
        return zlib.decompress(self.sources[path])

    def lines(self, filename: str, module_globals: object = None) -> list[str]:
        kept = filename in self.sources
        return decode_source(self.get_data(filename)).splitlines(keepends=True) if kept else []


class NativeCode:
    """Asked last during the build. Left alone, a package such as NumPy blames a bad install."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> None:
        stem = name.rpartition(".")[2]
        for folder in filter(os.path.isdir, path or sys.path):
            for file in os.listdir(folder):
                if file.startswith(f"{stem}.") and file.endswith((".so", ".pyd")):
                    cause = f"{name} is native code, which a plugin can't run"
                    raise ModuleNotFoundError(f"{cause}. Use a pure-Python package", name=name)


def keep(project: str) -> None:
    """Keeps the standard library, the project's modules, and the rest of each imported package."""
    own = {module.name for module in pkgutil.iter_modules([project])}
    wanted = (sys.stdlib_module_names - LEFT_OUT) | own | sys.modules.keys()
    # The one standard module that is not in that list. `zoneinfo` needs it.
    wanted |= {"_sysconfigdata__wasi_wasm32-wasi"}
    kept = Kept()
    kept.add([module for module in pkgutil.iter_modules() if module.name in wanted])
    sys.meta_path.insert(sys.meta_path.index(PathFinder), kept)
    # Left alone it looks for the files, which the host would report as a refused read.
    linecache.clearcache()
    linecache.updatecache = kept.lines
