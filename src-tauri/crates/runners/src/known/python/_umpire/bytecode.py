"""Says where a file's bytecode is kept. `bytecode.rs` has the part for a Python without the hook.

Python takes bytecode for fresh if the source has the same size and second, which two edits can share. So the
project's is kept in a folder that is named after the source's text, and a library's stays in its usual place.
"""

from __future__ import annotations

import os
import sys

from . import files, serving, suite

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_KEPT = os.path.join(os.path.dirname(files.HOOKS), "python-bytecode", "by-text")
# Tests replace these.
_isdir, _listdir, _remove, _rmdir = os.path.isdir, os.listdir, os.remove, os.rmdir

# Whether a file is compiled with probes.
is_probed: Callable[[str], bool] = lambda _path: False


def install() -> None:
    loading: Any = sys.modules["_frozen_importlib_external"]
    usual = loading.cache_from_source

    def cache_from_source(path: Any, *args: Any, **options: Any) -> str:
        name = os.path.basename(usual(path, *args, **options))
        return os.path.join(folder_for(os.fspath(path)), name)

    loading.cache_from_source = cache_from_source


def store_for_start_up() -> None:
    """What Python imports ahead of the hook is looked for under PYTHONPYCACHEPREFIX alone."""
    for name, module in list(sys.modules.items()) if sys.pycache_prefix else ():
        spec = vars(module).get("__spec__") if type(module) is type(sys) else None
        if spec and spec.cached and files.is_library(spec.origin) and not os.path.exists(spec.cached):
            try:
                spec.loader.get_code(name)
            except (AttributeError, ImportError, OSError):
                pass  # It is compiled at each start.


def folder_for(path: str) -> str:
    source = files.source_of(path)
    if source is not None:
        serving.catch_up(source)
    elif files.is_library(path):
        return os.path.join(os.path.dirname(path), "__pycache__")
    try:
        text = files.read(path)
    except (OSError, ValueError):
        text = b""
    # Tests make modules in temporary folders, which no later run has use for.
    home = _KEPT if source else os.path.join(suite.FOLDER, "bytecode")
    versions = os.path.join(home, files.digest(os.fsencode(path), b"probed" if is_probed(path) else b""))
    folder = os.path.join(versions, files.digest(text))
    if not _isdir(folder):
        _drop_all_but(folder, versions)
    return folder


def _drop_all_but(folder: str, versions: str) -> None:
    try:
        for old in {os.path.join(versions, name) for name in _listdir(versions)} - {folder}:
            for name in _listdir(old):
                _remove(os.path.join(old, name))
            _rmdir(old)
    except OSError:
        pass  # There is none, or another process is at it.
