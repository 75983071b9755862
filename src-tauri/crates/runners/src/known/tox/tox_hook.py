"""Carries the hook into tox's environments, which get none of the variables that tox got."""

from __future__ import annotations

import os
import sys

from . import files, suite

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


def patch(module: Any) -> None:
    """Only an environment's commands get the hook. What tox builds and installs with is no test."""
    if suite.Session.is_nested():
        return
    ours = {name: value for name, value in os.environ.items() if name.startswith("UMPIRE_")}
    for name in ("UMPIRE_SUITE", "PYTHONPYCACHEPREFIX"):
        if name in os.environ:
            ours[name] = os.environ.pop(name)
    create = module.ExecuteRequest.__init__

    def create_with_hook(request: Any, *args: Any, **options: Any) -> None:
        create(request, *args, **options)
        # To provision is to start another tox, with the plugins that the project asks for.
        if request.run_id.startswith(("commands", "provision")):
            theirs = [each for each in request.env.get("PYTHONPATH", "").split(os.pathsep) if each != files.HOOKS]
            path = os.pathsep.join([files.HOOKS, *theirs] if any(theirs) else [files.HOOKS])
            request.env = {**request.env, **ours, "PYTHONPATH": path}

    module.ExecuteRequest.__init__ = create_with_hook


def follow_copies() -> Callable[[], None]:
    """For a kept runner. Gives what brings the installed package up to date, as each run of tox would."""
    environment = os.environ.get("TOX_ENV_DIR")
    for packages in sys.path:
        if environment and packages.startswith(environment + os.sep) and os.path.isdir(packages):
            for top in filter(files.roots_with, os.listdir(packages)):
                top = os.path.join(packages, top)
                for path in [top, *(os.path.join(folder, name) for folder, _, names in os.walk(top) for name in names)]:
                    if files.source_of(path) and path in files.copies:
                        suite.followed_copies[path] = files.copies[path]
    times = {source: os.stat(source).st_mtime_ns for source in suite.followed_copies.values()}

    def refresh() -> None:
        for copy, source in suite.followed_copies.items():
            if os.stat(source).st_mtime_ns != times[source] and files.read(source) != files.read(copy):
                # It may be a hard link into the installer's cache.
                os.remove(copy)
                with open(copy, "wb") as file:
                    file.write(files.read(source))

    return refresh
