"""Runs the tests again and again from one start of the runner. `kept/server.rs` has the other side."""

from __future__ import annotations

import os
import sys

from . import files, suite

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_FOLDER = os.path.join(suite.FOLDER, "serve")
# If Umpire asks for nothing this long, it is gone.
_IDLE_SECONDS = 60
_SIGKILL = 9
# Tests replace these. Windows has no groups, and no server.
_getpid, _killpg = os.getpid, getattr(os, "killpg", os.kill)
_BY_TIME = os.path.join(os.path.dirname(files.HOOKS), "python-bytecode", "by-time")
_put_off: list[Callable[[], None]] = []
_not_yet_run: set[str | None] = set()


def prepare() -> None:
    """At the start of every Python."""
    if not os.path.isdir(_FOLDER) or os.path.isdir(os.path.join(_FOLDER, "claimed")):
        return
    import atexit
    import gc

    # A program that ends before the runner starts may have built what the tests use.
    atexit.register(decline)
    # Imports make little garbage, and looking for it is a sixth of their time.
    gc.disable()


def put_off(fork: Callable[[], None]) -> None:
    """The later the fork, the less each child does. It comes with `catch_up`, or before the project's first file."""
    if os.path.isdir(_FOLDER):
        _put_off.append(fork)
        if _loaded_sources():
            catch_up()


def catch_up(about_to_load: str | None = None) -> None:
    """From Python 3.15 a module is listed as loaded before its file is looked at, so the caller names that."""
    if _put_off:
        _not_yet_run.add(about_to_load)
        _put_off.pop()()


def decline() -> None:
    """If Umpire still waits for a server, there is none, and no use for this run."""
    if _claim():
        _leave_declined()


def _leave_declined() -> None:
    _mark(_FOLDER, "declined")
    os._exit(1)


def fork_for_each_job(warm_up: Callable[[], None] = lambda: None) -> bool:
    """Returns True in each job's child, which goes on as a new runner would. False if no server is wanted.

    `warm_up` does once what every child would do.
    """
    if not _claim():
        return False
    from . import tox_hook

    refresh_copies = tox_hook.follow_copies()
    if not _is_as_new():
        _leave_declined()
    import gc
    import itertools

    warm_up()
    suite.note_loaded()
    sys.stdout.flush()
    sys.stderr.flush()
    # Or else each child copies every page of memory in its first collection.
    gc.freeze()
    gc.enable()
    _mark(_FOLDER, "ready")
    # Each child is forked while the one before it works.
    working: tuple[int, str] | None = None
    for number in itertools.count(1):
        job = os.path.join(_FOLDER, str(number))
        child = os.fork()
        if child == 0:
            _begin(job)
            refresh_copies()
            break
        if working:
            _see_off(*working)
        working = (child, job)
    return True


def _claim() -> bool:
    try:
        os.mkdir(os.path.join(_FOLDER, "claimed"))
    except OSError:
        return False
    return True


def _mark(folder: str, name: str) -> None:
    open(os.path.join(folder, name), "w").close()


def _loaded_sources() -> set[str]:
    return set(filter(None, map(files.source_of, suite.loaded_files(suite.followed_copies))))


def _is_as_new() -> bool:
    """A child would keep the project's old code, and lose every other thread."""
    threading = sys.modules.get("threading")
    return (
        hasattr(os, "fork")
        and _loaded_sources() <= _not_yet_run
        and (threading is None or threading.active_count() == 1)
        and sys.pycache_prefix == _BY_TIME
    )


def _wait_for(job: str) -> None:
    import time

    give_up = time.monotonic() + _IDLE_SECONDS
    while not os.path.exists(job):
        if time.monotonic() > give_up:
            os._exit(1)
        time.sleep(0.001)


def _forget_bytecode(job: str) -> None:
    """A Python without the hook goes by a source's size and second, which two jobs can share."""
    with open(os.path.join(job, "changed"), encoding="utf-8") as file:
        starts = tuple(os.path.splitext(os.path.basename(path))[0] + "." for path in file.read().split("\0"))
    for folder, _, names in os.walk(_BY_TIME + files.WORKSPACE):
        for name in names:
            if name.startswith(starts):
                os.remove(os.path.join(folder, name))


def _begin(job: str) -> None:
    import atexit

    _wait_for(job)
    os.setpgid(0, 0)
    _forget_bytecode(job)
    suite.FOLDER = job
    # The project's goes to a folder of Umpire's, and spares the next job the compiling.
    sys.dont_write_bytecode = False
    # This runs after the tests' own handlers, and saves taking the interpreter apart.
    atexit.register(_leave, job, os.getpid())


def _leave(job: str, worker: int) -> None:
    # A test may have forked.
    if _getpid() == worker:
        try:
            sys.stdout.flush()
            _end(job)
        finally:
            _end_group(worker)


def _see_off(worker: int, job: str) -> None:
    os.waitpid(worker, 0)
    _end_group(worker)
    if not os.path.isdir(job):
        os._exit(1)
    if not os.path.exists(os.path.join(job, "done")):
        _end(job)


def _end(job: str) -> None:
    _forget_bytecode(job)
    _mark(job, "done")


def _end_group(leader: int) -> None:
    """What a test left running has this job's code."""
    try:
        _killpg(leader, _SIGKILL)
    except OSError:
        pass
