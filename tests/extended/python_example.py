"""Builds one of the Python plugins in examples/plugins, and serves it with its README's config."""

import os
import re
import shutil
import sys
from contextlib import contextmanager

from conftest import ROOT, Home


@contextmanager
def served(name, path):
    """The home and a client. The folders that the README grants exist, under the home."""
    home = Home(path)
    project = path / name
    shutil.copytree(ROOT / "examples/plugins" / name, project, ignore=shutil.ignore_patterns(".*"))
    config = re.search(r"```toml\n(.*?)```", (project / "README.md").read_text(), re.DOTALL)[1]
    for folder in re.findall(r'"~/(.*?)"', config):
        (path / folder).mkdir(parents=True, exist_ok=True)
    home.config(config)
    built = home.run("dev", name, "--once", env=os.environ | home.env | {"VIRTUAL_ENV": sys.prefix})
    assert built.returncode == 0, built.stderr
    try:
        yield home, home.serve()
    finally:
        home.stop_all()


def error(result):
    assert result["isError"], result
    return result["content"][0]["text"]
