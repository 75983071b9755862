"""Reports tests and executed lines to Umpire. Uses only the standard library."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False  # Importing `typing` would slow the start of every program.
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


def install() -> None:
    from importlib import _bootstrap_external

    from . import serving, suite

    # Each run has an empty bytecode folder, so that no stale file is read. Libraries do not need that.
    in_fresh_folder = _bootstrap_external.cache_from_source

    def cache_from_source(path: str, *args: Any, **options: Any) -> str:
        serving.before_loading(os.fspath(path))
        cached = in_fresh_folder(path, *args, **options)
        if not suite.is_library(os.fspath(path)):
            return cached
        return os.path.join(os.path.dirname(path), "__pycache__", os.path.basename(cached))

    _bootstrap_external.cache_from_source = cache_from_source  # type: ignore[assignment]

    from . import children, lines, pytest_hook, unittest_hook

    patches: dict[str, Callable[[Any], None]] = {
        "_pytest.assertion.rewrite": pytest_hook.patch_rewriting,
        "_pytest.config": pytest_hook.patch,
        "subprocess": children.patch,
        "unittest.runner": unittest_hook.patch_runner,
        "unittest.main": unittest_hook.patch_main,
    }
    serving.prepare()
    if suite.COVERAGE:
        lines.start()
        patches["coverage.control"] = lines.patch_coverage_package
    sys.meta_path.insert(0, AfterImport(patches))


class AfterImport:
    """Calls a function on a module once it is imported, so that start-up imports no runner."""

    def __init__(self, patches: dict[str, Callable[[Any], None]]) -> None:
        self.patches = patches

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        patch = self.patches.pop(name, None)
        if patch is None:
            return None
        from importlib.machinery import PathFinder

        spec: Any = PathFinder.find_spec(name, path, target)
        if spec is None:
            return None
        execute = spec.loader.exec_module

        def exec_module(module: Any) -> None:
            execute(module)
            patch(module)

        spec.loader.exec_module = exec_module
        return spec
