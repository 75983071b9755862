"""Sees lines run before Python 3.12, where a trace function would slow all code down and displace the project's own.

A watched file is compiled with the expression `MARK.hex` before each statement, on that statement's line. That is
harmless wherever the code ends up. To arm it, the constant is swapped for one whose `hex` marks the line, and then
turns its own instructions into a jump over them.
"""

from __future__ import annotations

import builtins
import os
import sys

from . import bytecode, files, lines

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType, FrameType
    from typing import Any

MARK = b"Umpire's probe"
_FUTURE_FLAGS = 0x1FE0000
# Whether instructions lie in the code object itself.
_IS_INLINE = sys.version_info >= (3, 11)
_compile = compile
_probes: dict[str, bytes] = {}


def start() -> None:
    """Every loader of source calls `compile`, be it Python's, pytest's or the project's own."""
    for name in ("__module__", "__name__", "__qualname__", "__doc__"):
        setattr(compile_with_probes, name, getattr(_compile, name))
    builtins.compile = compile_with_probes  # type: ignore[assignment]
    loading: Any = sys.modules["_frozen_importlib_external"]
    loading._compile_bytecode = arming(loading._compile_bytecode)
    bytecode.is_probed = lines.is_watched
    script = getattr(sys, "argv", [""])[0]
    if os.path.isfile(script) and lines.map_of(script) is not None:
        sys.setprofile(_take_over_script)


def compile_with_probes(
    source: Any, filename: Any, mode: str, flags: int = 0, dont_inherit: bool = False, optimize: int = -1, **rest: Any
) -> Any:
    if not dont_inherit:
        flags |= sys._getframe(1).f_code.co_flags & _FUTURE_FLAGS

    def build(source: Any, more_flags: int = 0) -> Any:
        return _compile(source, filename, mode, flags | more_flags, True, optimize, **rest)

    try:
        if mode != "exec" or flags & lines.ONLY_AST:
            return build(source)
        path = os.fsdecode(filename)
        if not lines.is_watched(path):
            lines.map_of(path)
            return build(source)
        with lines.NoCollection():
            try:
                tree = source if hasattr(source, "body") else build(source, lines.ONLY_AST)
                lines.map_of(path, (source, tree))
                code = _with_probes(tree, build)
                del tree
            except RecursionError:
                # Python compiles deeper expressions from text than from a tree.
                code = build(source)
        return _armed(code)
    except SyntaxError as error:
        # Its trace should end at the caller.
        error.__traceback__ = None
        raise


def _with_probes(tree: Any, build: Callable[[Any], CodeType]) -> CodeType:
    """The tree may be the caller's, and is left as it was."""
    from .statements import ast, blocks, first_line, is_inert

    def probe(line: int) -> Any:
        place = {"lineno": line, "end_lineno": line, "col_offset": 0, "end_col_offset": 0}
        return ast.Expr(ast.Attribute(ast.Constant(MARK, None, **place), "hex", ast.Load(), **place), **place)

    originals = [(block, block[:]) for block, is_compiled in blocks(tree) if not is_compiled]
    probed: set[int] = set()
    try:
        for block, statements in originals:
            block.clear()
            waiting = []
            for node in statements:
                line = first_line(node)
                if line not in probed and not is_inert(node):
                    probed.add(line)
                    waiting.append(probe(line))
                # Nothing may come before a future import.
                if getattr(node, "module", None) != "__future__":
                    block += waiting
                    waiting.clear()
                block.append(node)
            block += waiting
        return build(tree)
    finally:
        for block, statements in originals:
            block[:] = statements


def arming(read_bytecode: Callable[..., Any]) -> Callable[..., Any]:
    """Stored bytecode has the plain constant."""

    def read_and_arm(*args: Any, **options: Any) -> Any:
        code = read_bytecode(*args, **options)
        return code if code is None or lines.map_of(code.co_filename) is None else _armed(code)

    return read_and_arm


def _armed(module: CodeType) -> CodeType:
    def arm(code: Any) -> Any:
        constants = [
            arm(each) if type(each) is code_type else probe if type(each) is bytes and each == MARK else each
            for each in code.co_consts
        ]
        # Functions with the same instructions may share them, and one's jump must not be the other's.
        own = {} if _IS_INLINE else {"co_code": bytes(bytearray(code.co_code))}
        return code.replace(co_consts=tuple(constants), **own)

    code_type, probe = type(module), probe_for(module.co_filename)
    if MARK not in [each for each in module.co_consts if type(each) is bytes]:
        lines.doubt(files.source_of(module.co_filename) or "", "It could not be compiled with Umpire's probes.")
    return arm(module)


def probe_for(path: str) -> bytes:
    if path not in _probes:
        ran = lines.map_of(path)
        if ran is None:
            return MARK
        # A probe may run while Python shuts down, when modules are empty.
        size, caller, retire = len(ran), sys._getframe, _retirer()

        class Probe(bytes):
            @property
            def hex(self) -> None:  # type: ignore[override]
                frame = caller(1)
                line = frame.f_lineno
                if line < size:
                    ran[line] = 1
                retire(frame)

            def __reduce__(self) -> Any:
                """For a function that is sent to another process, which may have no hook."""
                hook = f"__import__('sys').modules.get({__name__!r})"
                return eval, (f"{hook}.probe_for({path!r}) if {hook} else {MARK!r}", {})

        _probes[path] = Probe(MARK)
    return _probes[path]


def _retirer() -> Callable[[FrameType], None]:
    """Gives what overwrites the probe that a frame is at. Where it cannot, the probe stays, and only costs time."""
    try:
        from _ctypes import _SimpleCData
    except ImportError:
        return lambda _frame: None
    if sys.implementation.name != "cpython":
        return lambda _frame: None

    class Byte(_SimpleCData):  # type: ignore[type-arg]
        _type_ = "c"

    instruction_at = (Byte * 2).from_address
    # These are the same from Python 3.8 to 3.11.
    pop_top, load_const, load_attr, jump_forward, extended_arg = 1, 100, 106, 110, 144
    is_inline = _IS_INLINE
    # From LOAD_ATTR to POP_TOP, in bytes. Python 3.11 has a cache between them.
    gap = 10 if is_inline else 2
    unit = 2 if sys.version_info >= (3, 10) else 1
    header = type(_retirer.__code__).__basicsize__ if is_inline else bytes.__basicsize__ - 1
    address_of, as_bytes = id, bytes

    def retire(frame: FrameType) -> None:
        code, at = frame.f_code, frame.f_lasti
        text = code.co_code
        first, last = at - 2, at + gap
        if text[at] != load_attr or text[first] != load_const or text[last] != pop_top:
            return
        base = address_of(code if is_inline else text) + header
        if instruction_at(base + first).raw != text[first:at]:
            return
        while first > 0 and text[first - 2] == extended_arg:
            first -= 2
        instruction_at(base + first).raw = as_bytes((jump_forward, (last - first) // unit))

    return retire


def _take_over_script(frame: FrameType, _event: str, _argument: object) -> None:
    """Python compiles the script on its command line without `compile`. As that starts, this runs in its place."""
    if frame.f_globals is vars(sys.modules["__main__"]):
        sys.setprofile(None)
        sys.call_tracing(_run_script, (frame.f_code.co_filename, frame.f_globals))


def _run_script(path: str, names: dict[str, Any]) -> None:
    try:
        exec(compile_with_probes(files.read(path), path, "exec", dont_inherit=True), names)
    except Exception as error:
        trace = error.__traceback__ and error.__traceback__.tb_next
        sys.excepthook(type(error), error.with_traceback(trace), trace)
        raise SystemExit(1) from None
    raise SystemExit
