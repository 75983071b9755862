"""Keeps the hook in a Python that a test starts with a PYTHONPATH of its own."""

from __future__ import annotations

import os
import sys

from . import suite

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def patch(module: Any) -> None:
    from functools import wraps

    start = module.Popen.__init__

    @wraps(start)
    def start_with_hook(self: Any, args: Any, *rest: Any, **options: Any) -> None:
        env = os.environ if options.get("env") is None else options["env"]
        is_python = isinstance(args, (list, tuple)) and args and str(args[0]) == sys.executable
        if is_python and "UMPIRE_SUITE" in env:
            theirs = os.fsdecode(env.get("PYTHONPATH", ""))
            if theirs.split(os.pathsep)[0] != suite.HOOKS:
                options["env"] = {**env, "PYTHONPATH": os.pathsep.join(filter(None, [suite.HOOKS, theirs]))}
        start(self, args, *rest, **options)

    module.Popen.__init__ = start_with_hook
