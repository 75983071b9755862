"""Runs the tests again and again from one start of the runner. `variants/server.rs` has the other side."""

from __future__ import annotations

import os
import sys

from . import suite

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_FOLDER = os.path.join(suite.FOLDER, "serve")
# If Umpire asks for nothing this long, it is gone.
_IDLE_SECONDS = 60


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
    if not _is_as_new():
        _leave_declined()
    import gc
    import itertools

    warm_up()
    sys.stdout.flush()
    sys.stderr.flush()
    # Or else each child copies every page of memory in its first collection.
    gc.freeze()
    gc.enable()
    _mark(_FOLDER, "ready")
    for number in itertools.count(1):
        job = os.path.join(_FOLDER, str(number))
        _wait_for(job)
        _forget_bytecode(job)
        child = os.fork()
        if child == 0:
            _begin(job)
            break
        os.waitpid(child, 0)
        _end_group(child)
        _forget_bytecode(job)
        _mark(job, "done")
    return True


def _claim() -> bool:
    try:
        os.mkdir(os.path.join(_FOLDER, "claimed"))
    except OSError:
        return False
    return True


def _mark(folder: str, name: str) -> None:
    open(os.path.join(folder, name), "w").close()


def _is_as_new() -> bool:
    """A child would keep the project's old code, and lose every other thread."""
    threading = sys.modules.get("threading")
    return (
        hasattr(os, "fork")
        and not any(map(suite.is_project, suite.loaded_files()))
        and (threading is None or threading.active_count() == 1)
        and sys.pycache_prefix == os.path.join(suite.FOLDER, "bytecode")
    )


def _wait_for(job: str) -> None:
    import time

    give_up = time.monotonic() + _IDLE_SECONDS
    while not os.path.exists(job):
        if os.path.exists(os.path.join(_FOLDER, "closed")) or time.monotonic() > give_up:
            os._exit(0)
        time.sleep(0.001)


def _forget_bytecode(job: str) -> None:
    """Python goes by a source's size and second, which two variants can share. Other files stay compiled."""
    with open(os.path.join(job, "file"), encoding="utf-8") as file:
        start = os.path.splitext(os.path.basename(file.read()))[0] + "."
    for folder, _, names in os.walk(os.path.join(suite.FOLDER, "bytecode")):
        for name in names:
            if name.startswith(start):
                os.remove(os.path.join(folder, name))


def _begin(job: str) -> None:
    import atexit

    os.setpgid(0, 0)
    suite.FOLDER = job
    # This runs after the tests' own handlers, and saves taking the interpreter apart.
    atexit.register(_leave, os._exit)


def _leave(exit_now: Callable[[int], object]) -> None:
    try:
        sys.stdout.flush()
    finally:
        exit_now(0)


def _end_group(leader: int) -> None:
    """What a test left running has the last variant's code."""
    import signal

    try:
        os.killpg(leader, signal.SIGKILL)
    except OSError:
        pass
