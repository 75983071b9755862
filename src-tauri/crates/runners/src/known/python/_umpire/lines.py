"""Records which files of the project are loaded, and which lines of the watched ones run. `lines.rs` reads it.

A watched file has a map with a byte for each line, which all processes share through a file. So a line is on
record as soon as it runs, also in a process that is then killed.
"""

from __future__ import annotations

import gc
import os
import sys

from . import files, suite

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mmap import mmap
    from types import CodeType
    from typing import Any

ONLY_AST = 0x400  # A flag of `compile`.
_FOLDER = os.path.join(suite.FOLDER, "python")
# No kind of tool has these numbers of `sys.monitoring` set aside.
_TOOLS = (4, 3)
# Tests replace these.
_compile, _exists, _random, _replace = compile, os.path.exists, os.urandom, os.replace

# `None` for all files.
_watched: set[str] | None = None
_loaded: set[str] = set()
_maps: dict[str, mmap] = {}
_tool: int | None = None


def start() -> None:
    import atexit

    global _watched
    listed = suite.listed("watched")
    if listed is not None:
        _watched = {os.path.normpath(os.path.join(files.WORKSPACE, path)) for path in listed}
        for path in _watched:
            files.sought.setdefault(os.path.basename(path), []).append(path)
    if hasattr(sys, "monitoring"):
        _monitor(sys.monitoring)
    else:
        from . import probes

        probes.start()
    atexit.register(_finish)
    leave = os._exit

    # Children of multiprocessing end this way.
    def finish_and_leave(status: int) -> Any:
        try:
            _finish()
        finally:
            leave(status)

    os._exit = finish_and_leave


def _monitor(monitoring: Any) -> None:
    """From Python 3.12 each event can be switched off at its place, once it has come."""
    global _tool
    tool = _tool = next((each for each in _TOOLS if not monitoring.get_tool(each)), None)
    if tool is None:
        return
    disable, line_event, set_local_events = monitoring.DISABLE, monitoring.events.LINE, monitoring.set_local_events
    maps: dict[str, Any] = {}

    def on_start(code: CodeType, _offset: int) -> Any:
        name = code.co_filename
        if name not in maps:
            try:
                maps[name] = map_of(name)
            except Exception:
                return None  # The stack is full, or Python is shutting down and has emptied this module.
        if maps[name] is not None:
            set_local_events(tool, code, line_event)
        return disable

    def on_line(code: CodeType, line: int) -> Any:
        ran = maps[code.co_filename]
        if line < len(ran):
            ran[line] = 1
        return disable

    monitoring.use_tool_id(tool, "umpire")
    monitoring.register_callback(tool, monitoring.events.PY_START, on_start)
    monitoring.register_callback(tool, line_event, on_line)
    monitoring.set_events(tool, monitoring.events.PY_START)


def _python_source(path: str) -> str | None:
    """Template engines compile their output under the template's name."""
    try:
        source = files.source_of(path)
        if source and (source.endswith((".py", ".pyw")) or files.read(source).startswith(b"#!")):
            return source
    except (OSError, ValueError):
        pass
    return None


def _is_wanted(source: str | None) -> bool:
    return source is not None and (_watched is None or source in _watched)


def is_watched(path: str) -> bool:
    return _is_wanted(_python_source(path))


def map_of(path: str, parsed: tuple[Any, Any] = (None, None)) -> mmap | None:
    """Notes that the file is loaded. If it is watched, gives the map in which to mark its lines.

    `parsed` is a text and its tree, if the caller has them.
    """
    source = _python_source(path)
    if source is None:
        return None
    _loaded.add(source)
    if source not in _maps and _is_wanted(source):
        try:
            _maps[source] = _open_map(source, parsed)
        except Exception:
            pass  # The tests must go on. `_finish` reports the file.
    return _maps.get(source)


def _open_map(source: str, parsed: tuple[Any, Any]) -> mmap:
    from mmap import mmap

    text = files.read(source)
    name = os.path.join(_FOLDER, files.digest(os.fsencode(source), text))
    if not _exists(name + ".statements"):
        with NoCollection():
            tree = parsed[1] if type(parsed[0]) is bytes and parsed[0] == text else _parse(source, text)
            _write(name + ".statements", [source, *_statements(source, tree)])
            del tree
    size = len(text.splitlines()) + 1
    with files.FileIO(name + ".ran", "a+") as file:
        if file.tell() < size:
            file.truncate(size)
        return mmap(file.fileno(), size)


class NoCollection:
    """A tree is many objects and no garbage, and looking for some takes longer than to parse."""

    def __enter__(self) -> None:
        self.was_enabled = gc.isenabled()
        gc.disable()

    def __exit__(self, *_: object) -> None:
        if self.was_enabled:
            gc.enable()


def _parse(source: str, text: bytes) -> Any:
    import warnings

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return _compile(text, source, "exec", ONLY_AST, True)


def _statements(source: str, tree: Any) -> list[str]:
    from .statements import blocks, first_line, is_inert, last_line

    found = list(blocks(tree))
    if any(is_compiled for _, is_compiled in found):
        doubt(source, "A decorator compiles some of its functions, whose lines cannot be seen.")
    return [f"{first_line(node)} {last_line(node)}" for block, _ in found for node in block if not is_inert(node)]


def doubt(source: str, reason: str) -> None:
    """Lines of the file may have run unseen."""
    _write_new(".doubt", [source, reason])


def _write(path: str, rows: list[str]) -> None:
    draft = os.path.join(_FOLDER, _random(8).hex())
    with files.FileIO(draft, "w") as file:
        file.write("\n".join(rows).encode("utf-8", "replace"))
    _replace(draft, path)


def _write_new(extension: str, rows: list[str]) -> None:
    try:
        _write(os.path.join(_FOLDER, _random(8).hex() + extension), rows)
    except OSError:
        pass  # The run is over, and this process outlived it.


def _finish() -> None:
    imported = suite.loaded_files(files.copies)
    sources = _loaded.union(filter(None, map(_python_source, imported)))
    lost_events = _tool is not None and not sys.monitoring.get_events(_tool)  # type: ignore[attr-defined]
    for source in filter(_is_wanted, sources):
        if source not in _maps or lost_events:
            doubt(source, "It was loaded in a way that hides its lines from Umpire.")
    for source in filter(_is_wanted, files.outdated - sources):
        doubt(source, "The tests load an installed copy that differs from it.")
    for built in (path for path in imported if path.endswith((".so", ".pyd", ".pyc"))):
        source = os.path.join(os.path.dirname(built), os.path.basename(built).partition(".")[0] + ".py")
        if _is_wanted(source):
            doubt(source, "The tests load a compiled form of it.")
    outside = [path for path in imported if files.source_of(path) is None]
    if sources or outside:
        _write_new(".loaded", [*sources, *outside])
