"""Which statements of a file do something, and which lines each has."""

from __future__ import annotations

import _ast as ast  # The module `ast` takes as long to import as a small file takes to parse.

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

# Decorators that read a function's bytecode, and run something else in its place.
_COMPILERS = {"cfunc", "compile", "guvectorize", "jit", "jitclass", "njit", "stencil", "vectorize"}
_DECLARATIONS = "Import ImportFrom ClassDef FunctionDef AsyncFunctionDef Assign AnnAssign TypeAlias Try Pass".split()


def blocks(tree: Any) -> Iterator[tuple[list[Any], bool]]:
    """Each list of statements, outer ones first, with whether a decorator compiles it."""
    compilers = _COMPILERS.difference(node.name for node in tree.body if hasattr(node, "decorator_list"))
    pending = [(tree.body, False)]
    while pending:
        block, is_compiled = pending.pop()
        for node in block:
            if _is_for_type_checkers(node):
                pending.append((node.orelse, is_compiled))
            elif hasattr(node, "body") or hasattr(node, "cases"):
                has_compiler = not compilers.isdisjoint(map(_name_of, getattr(node, "decorator_list", ())))
                for part in (node, *getattr(node, "handlers", ()), *getattr(node, "cases", ())):
                    inner = (getattr(part, name, None) for name in ("body", "orelse", "finalbody"))
                    pending += [(each, is_compiled or has_compiler) for each in inner if each]
        yield block, is_compiled


def is_inert(node: Any) -> bool:
    kind = type(node)
    if kind is ast.Expr:
        return type(node.value) is ast.Constant
    if kind is ast.If or kind is ast.While:
        return type(node.test) is ast.Constant or _is_for_type_checkers(node)
    if kind is ast.AnnAssign:
        return node.value is None
    return kind in (ast.Pass, ast.Global, ast.Nonlocal) or hasattr(node, "handlers")


def first_line(node: Any) -> int:
    decorators = getattr(node, "decorator_list", None)
    return (decorators[0] if decorators else node).lineno


def last_line(node: Any) -> int:
    """Without the statements inside it."""
    if hasattr(node, "cases"):
        return max(node.lineno, node.cases[0].pattern.lineno - 1)
    return max(node.lineno, first_line(node.body[0]) - 1) if hasattr(node, "body") else node.end_lineno


def _is_for_type_checkers(node: Any) -> bool:
    is_named_so = type(node) is ast.If and _name_of(node.test) == "TYPE_CHECKING"
    return is_named_so and all(map(_only_declares, node.body))


def _only_declares(node: Any) -> bool:
    if type(node) is ast.If:
        return all(map(_only_declares, node.body + node.orelse))
    if type(node) is ast.Expr:
        return type(node.value) is ast.Constant
    return type(node).__name__ in _DECLARATIONS


def _name_of(node: Any) -> str | None:
    node = getattr(node, "func", node)
    return getattr(node, "id", None) or getattr(node, "attr", None)
