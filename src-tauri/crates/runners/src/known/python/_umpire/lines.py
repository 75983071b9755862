"""Records which lines of the project run, and at exit writes them out statement by statement."""

from __future__ import annotations

import os
import sys

from . import suite

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import CodeType, FrameType
    from typing import Any

_open = open
# For each file name in a code object, the lines that ran, or None if it is not the project's.
_ran: dict[str, Any] = {}
_paths: dict[str, str] = {}
_tracers: dict[str, Any] = {}
_tracing = False


def lines_of(file: str) -> set[int] | None:
    if file not in _ran:
        _ran[file] = None
        if suite.is_project(file):
            _ran[file] = set()
            _paths[file] = os.path.abspath(file)
    return _ran[file]


def start() -> None:
    import atexit

    if not start_monitoring():
        start_tracing()
    atexit.register(write)
    leave = os._exit

    # Children of multiprocessing end this way.
    def write_and_leave(status: int) -> Any:
        try:
            write()
        finally:
            leave(status)

    os._exit = write_and_leave


def start_monitoring() -> bool:
    """From Python 3.12 a line costs nothing after its first run."""
    monitoring = getattr(sys, "monitoring", None)
    tool = 4  # No kind of tool has this number set aside.
    if monitoring is None or monitoring.get_tool(tool):
        return False

    def on_start(code: CodeType, _offset: int) -> Any:
        if lines_of(code.co_filename) is not None:
            monitoring.set_local_events(tool, code, monitoring.events.LINE)
        return monitoring.DISABLE

    def on_line(code: CodeType, line: int) -> Any:
        _ran[code.co_filename].add(line)
        return monitoring.DISABLE

    monitoring.use_tool_id(tool, "umpire")
    monitoring.register_callback(tool, monitoring.events.PY_START, on_start)
    monitoring.register_callback(tool, monitoring.events.LINE, on_line)
    monitoring.set_events(tool, monitoring.events.PY_START)
    return True


def start_tracing() -> None:
    import threading

    global _tracing
    _tracing = True
    threading.settrace(on_call)
    sys.settrace(on_call)


def resume() -> None:
    """A debugger, a doctest or a RecursionError may have switched tracing off."""
    if _tracing and sys.gettrace() is None:
        sys.settrace(on_call)


def on_call(frame: FrameType, _event: str, _argument: object, tracers: dict[str, Any] = _tracers) -> Any:
    try:
        return tracers[frame.f_code.co_filename]
    except KeyError:
        file = frame.f_code.co_filename
        tracers[file] = None
        ran = lines_of(file)
        if ran is not None:
            add = ran.add

            def on_line(frame: FrameType, event: str, _argument: object) -> Any:
                if event == "line":
                    add(frame.f_lineno)
                return on_line

            tracers[file] = on_line
        return tracers[file]


def patch_coverage_package(module: Any) -> None:
    """Before Python 3.12 there is room for one tracer. If the project's own takes it, borrow its data."""
    save = module.Coverage.save

    def save_and_share(coverage: Any) -> None:
        save(coverage)
        data = coverage.get_data()
        for file in data.measured_files():
            ran = data.lines(file)
            if ran and lines_of(file) is not None:
                _ran[file].update(ran)

    if _tracing:
        module.Coverage.save = save_and_share


def statements(tree: Any) -> Iterator[range]:
    """The lines of each statement that does something, without those of the statements inside it."""
    import ast

    pending = list(tree.body)
    while pending:
        node = pending.pop()
        inner = [child for name in ("body", "orelse", "finalbody", "cases") for child in getattr(node, name, [])]
        for handler in getattr(node, "handlers", []):
            inner += handler.body
        condition = node.test if isinstance(node, ast.If) else None
        if "TYPE_CHECKING" in (getattr(condition, "id", None), getattr(condition, "attr", None)):
            pending += node.orelse
            continue
        pending += inner
        inert = (
            isinstance(node, (ast.Pass, ast.Global, ast.Nonlocal))
            or not isinstance(node, ast.stmt)
            or hasattr(node, "handlers")
            or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))
            or (isinstance(node, ast.AnnAssign) and node.value is None)
            or (isinstance(node, (ast.If, ast.While)) and isinstance(node.test, ast.Constant))
        )
        if not inert:
            last = min(first_line(child) for child in inner) - 1 if inner else node.end_lineno
            yield range(first_line(node), max(last, node.lineno) + 1)


def first_line(node: Any) -> int:
    node = getattr(node, "pattern", node)
    return min([node.lineno, *(decorator.lineno for decorator in getattr(node, "decorator_list", []))])


def write() -> None:
    sys.settrace(None)
    outside = [file for file in suite.loaded_files() if not suite.is_project(file)]
    if not _paths and not outside:
        return
    import ast
    import json
    import warnings

    files = []
    for name, path in list(_paths.items()):
        try:
            with _open(path, "rb") as file, warnings.catch_warnings():
                warnings.simplefilter("ignore")
                tree = ast.parse(file.read())
        except (OSError, SyntaxError, ValueError):
            continue  # A template, or a file that a test made and removed.
        ran: list[int] = []
        unrun: list[int] = []
        for span in statements(tree):
            (unrun if _ran[name].isdisjoint(span) else ran).extend(span)
        files.append({"file": path, "ran": ran, "unrun": unrun})
    try:
        with suite.new_file(".lines") as file:
            json.dump({"language": "python" if _paths else None, "files": files, "outside": outside}, file)
    except OSError:
        pass  # The run is over, and this process outlived it.
