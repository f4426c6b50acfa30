import os
import subprocess
import sys
import sysconfig
from pathlib import Path
from textwrap import dedent

import pytest

from sparsegev.core.registry import registry


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A folder that counts as installed. `site(name, source)` adds a one-module plugin to it."""
    folder = tmp_path / "site"
    folder.mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)
    monkeypatch.syspath_prepend(folder)

    def install(name, source=None, points=None):
        if source is not None:
            (folder / f"{name}.py").write_text(dedent(source))
        info = folder / f"{name.replace('-', '_')}-1.0.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
        lines = [f"{key} = {value}" for key, value in (points or {name: name}).items()]
        (info / "entry_points.txt").write_text("\n".join(["[sparsegev]", *lines]))
        monkeypatch.syspath_prepend(folder)
        registry.cache_clear()

    registry.cache_clear()
    yield install
    registry.cache_clear()
    for name, module in list(sys.modules.items()):
        if str(vars(module).get("__file__")).startswith(str(tmp_path)):
            del sys.modules[name]


@pytest.fixture
def script():
    """Run the installed `sparsegev` script, which does not have the current folder on its path."""
    path = Path(sysconfig.get_path("scripts")) / "sparsegev"
    return lambda *arguments: subprocess.run([path, *arguments], capture_output=True, text=True, check=False)
