"""Patches for modules that run no tests."""

from __future__ import annotations

import os
import sys

from . import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def patch_subprocess(module: Any) -> None:
    """Keeps the hook in a Python that a test starts with a PYTHONPATH of its own."""
    from functools import wraps

    start = module.Popen.__init__

    @wraps(start)
    def start_with_hook(self: Any, args: Any, *rest: Any, **options: Any) -> None:
        env = os.environ if options.get("env") is None else options["env"]
        is_python = isinstance(args, (list, tuple)) and args and str(args[0]) == sys.executable
        if is_python and "UMPIRE_SUITE" in env:
            theirs = os.fsdecode(env.get("PYTHONPATH", ""))
            if theirs.split(os.pathsep)[0] != files.HOOKS:
                options["env"] = {**env, "PYTHONPATH": os.pathsep.join(filter(None, [files.HOOKS, theirs]))}
        start(self, args, *rest, **options)

    module.Popen.__init__ = start_with_hook


def patch_coverage(module: Any) -> None:
    """Keeps the hook out of the project's own coverage, whose total may have to reach a mark."""
    why_not: Any = getattr(getattr(module, "InOrOut", None), "check_include_omit_etc", None)

    def why_not_or_hook(self: Any, filename: str, *rest: Any, **options: Any) -> Any:
        is_hook = filename.startswith(files.HOOKS + os.sep)
        return "is Umpire's hook" if is_hook else why_not(self, filename, *rest, **options)

    if why_not:
        module.InOrOut.check_include_omit_etc = why_not_or_hook
