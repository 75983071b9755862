"""Reports tests and executed lines to Umpire. Uses only the standard library."""

from __future__ import annotations

import sys

TYPE_CHECKING = False  # Importing `typing` would slow the start of every program.
if TYPE_CHECKING:
    from typing import Any

# For a module of a runner's: the hook that changes it once it is imported, and the function that does so.
_PATCHES = {
    "_pytest.assertion.rewrite": ("pytest_hook", "patch_rewriting"),
    "_pytest.config": ("pytest_hook", "patch"),
    "coverage.inorout": ("bystanders", "patch_coverage"),
    "django.core.management": ("django_hook", "patch_management"),
    "django.test.runner": ("django_hook", "patch_runner"),
    "subprocess": ("bystanders", "patch_subprocess"),
    "tox.execute.request": ("tox_hook", "patch"),
    "unittest.main": ("unittest_hook", "patch_main"),
    "unittest.runner": ("unittest_hook", "patch_runner"),
}


def install(writes_no_bytecode: bool) -> None:
    from . import bytecode, serving, suite

    if writes_no_bytecode:
        bytecode.store_for_start_up()
    bytecode.install()
    serving.prepare()
    if suite.COVERAGE:
        from . import lines

        lines.start()
    sys.meta_path.insert(0, AfterImport())
    for name in _PATCHES.keys() & sys.modules.keys():
        _patch(name, sys.modules[name])


def _patch(name: str, module: Any) -> None:
    hook, function = _PATCHES[name]
    writes_none, sys.dont_write_bytecode = sys.dont_write_bytecode, False
    try:
        patches = __import__(f"{__name__}.{hook}", fromlist=[function])
    finally:
        sys.dont_write_bytecode = writes_none
    getattr(patches, function)(module)


class AfterImport:
    """Patches a module once it is imported, so that start-up imports no runner and no runner's hook."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name not in _PATCHES:
            return None
        from importlib.machinery import PathFinder

        spec: Any = PathFinder.find_spec(name, path, target)
        if spec is None or not hasattr(spec.loader, "exec_module"):
            return None
        execute = spec.loader.exec_module

        def exec_module(module: Any) -> None:
            execute(module)
            # A zip file's modules share one loader.
            if module.__name__ == name:
                _patch(name, module)

        spec.loader.exec_module = exec_module
        return spec
