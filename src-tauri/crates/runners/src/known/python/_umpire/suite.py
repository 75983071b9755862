"""What Umpire asked for, and the stream of events that answers it."""

from __future__ import annotations

import os
import sys

from . import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TextIO

FOLDER = os.environ["UMPIRE_SUITE"]
COVERAGE = os.environ.get("UMPIRE_SUITE_COVERAGE") == "1"
# Set while a runner is at work. A runner that a test starts is that test's business.
INSIDE = "UMPIRE_SUITE_INSIDE"
# How much of each end of a message is sent. An event must fit in the line that Umpire reads.
_MESSAGE_END = 20_000

# Tests replace these.
_open, _random, _getpid = open, os.urandom, os.getpid
_noted_modules: set[str] = set()
_noted_files: list[str] = []
# The source of each installed copy that a kept runner keeps up to date.
followed_copies: dict[str, str] = {}


def new_file(extension: str) -> TextIO:
    return _open(os.path.join(FOLDER, _random(8).hex() + extension), "w", encoding="utf-8", errors="replace")


def listed(name: str) -> set[str] | None:
    try:
        return set(filter(None, files.read(os.path.join(FOLDER, name)).decode().split("\n")))
    except FileNotFoundError:
        return None


def home_of(file: str) -> str:
    """Tests may be installed with the package, and run from there."""
    return files.source_of(file) or files.real(file)


def id_of(file: str, path: list[str]) -> str:
    return "::".join([os.path.relpath(home_of(file), files.WORKSPACE).replace(os.sep, "/"), *path])


def wanted() -> set[str]:
    """The ids of the tests to run. Empty for all."""
    return listed("only") or set()


def wanted_files() -> set[str]:
    return {os.path.normpath(os.path.join(files.WORKSPACE, each.partition("::")[0])) for each in wanted()}


def excused() -> set[str] | None:
    """The tests whose failure says nothing about a variant. None if no variant is tried."""
    return listed("excused")


def is_terse() -> bool:
    return os.path.exists(os.path.join(FOLDER, "terse"))


def ends_the_run(file: str, path: list[str]) -> bool:
    """Whether this test's failure is all that Umpire wants to know."""
    ids = excused()
    return ids is not None and id_of(file, path) not in ids


class Session:
    """One runner's work. Events are flushed as they happen, so an early exit leaves no `end`."""

    running = False
    has_run = False

    def __init__(self, runner: str) -> None:
        import json

        self.encode = json.JSONEncoder(ensure_ascii=False).encode
        self.runner = runner
        self.open()
        os.environ[INSIDE] = runner
        Session.running = Session.has_run = True

    def open(self) -> None:
        self.pid = _getpid()
        self.file = new_file(".events")
        self.send("start", runner=self.runner)

    def reopen(self) -> None:
        """In a forked child, which reports by itself."""
        self.file.close()
        self.open()

    @classmethod
    def is_nested(cls) -> bool:
        return cls.running or INSIDE in os.environ

    def send(self, kind: str, **fields: Any) -> None:
        message = fields.get("message")
        if message:
            if len(message) > 2 * _MESSAGE_END:
                message = message[:_MESSAGE_END] + "\n...\n" + message[-_MESSAGE_END:]
            fields["message"] = files.naming_sources(message)
        if _getpid() == self.pid:
            self.file.write(self.encode({"type": kind, **fields}) + "\n")
            self.file.flush()

    def close(self, complete: bool, lists_files: bool = True) -> None:
        if lists_files:
            self.send("loaded", files=loaded_files(followed_copies))
        if complete:
            self.send("end")
        self.file.close()
        os.environ.pop(INSIDE, None)
        Session.running = False

    def end_with(self, error: BaseException) -> None:
        """The tests did not load."""
        self.send("loadError", message=describe(error))
        self.close(complete=True)


def loaded_files(copies: dict[str, str]) -> list[str]:
    """Those of the imported modules that are no library's, and the sources of those that are among `copies`.

    The main module is the runner's own launcher.
    """
    modules = map(sys.modules.get, sys.modules.keys() - _noted_modules)
    # Looking into a lazy module would import it.
    plain = (each for each in modules if type(each) is type(sys) and each is not sys.modules.get("__main__"))
    paths = (vars(each).get("__file__") for each in plain)
    paths = (copies.get(path, path) for path in paths if isinstance(path, str))
    return _noted_files + [files.real(path) for path in paths if not files.is_library(path)]


def note_loaded() -> None:
    """Before a fork, since a child copies the memory of each module that it looks at."""
    _noted_files[:] = loaded_files(followed_copies)
    _noted_modules.update(sys.modules)


def describe(error: BaseException) -> str:
    import traceback

    return "".join(traceback.format_exception(type(error), error, error.__traceback__))
