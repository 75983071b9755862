"""Whose a file is: the project's, a library's, or a copy of the project's that was installed as a library."""

from __future__ import annotations

import os
from _imp import source_hash
from _io import FileIO  # Tests replace `open`.

WORKSPACE = os.environ["UMPIRE_SUITE_WORKSPACE"]
HOOKS = os.path.dirname(os.path.dirname(__file__))

_realpath, _exists = os.path.realpath, os.path.exists
_NOT_THE_PROJECTS = (os.path.dirname(os.__file__) + os.sep, HOOKS + os.sep)
_PACKAGES = "-packages" + os.sep
_USUAL_ROOTS = [os.path.join(WORKSPACE, folder) for folder in ("src", "", "lib", "python")]

_real: dict[str, str] = {}
_roots: dict[str, list[str]] = {}
# Sources that are looked for wherever they lie in the project, by their file name.
sought: dict[str, list[str]] = {}
# For each installed file that has been asked about, the source with the same text, if there is one.
_sources: dict[str, str | None] = {}
# The source of each installed copy.
copies: dict[str, str] = {}
# The sources that an installed file is named after, and differs from.
outdated: set[str] = set()


def read(path: str) -> bytes:
    with FileIO(path) as file:
        return file.readall()


def digest(*parts: bytes) -> str:
    return source_hash(0, b"\0".join(parts)).hex()


def real(path: str) -> str:
    if not os.path.isabs(path):
        return _realpath(path)
    if path not in _real:
        _real[path] = _realpath(path)
    return _real[path]


def is_library(path: str) -> bool:
    return path.startswith(_NOT_THE_PROJECTS) or "site-packages" in path or "dist-packages" in path


def source_of(path: str) -> str | None:
    """The file of the project that this is, or is a copy of."""
    if is_library(path):
        if path not in _sources:
            _sources[path] = _original_of(path)
        return _sources[path]
    if path.startswith("<"):
        return None
    path = real(path)
    return path if path.startswith(WORKSPACE + os.sep) else None


def roots_with(name: str) -> list[str]:
    """The folders of the project that hold a package or module of this name."""
    if name not in _roots:
        _roots[name] = [root for root in _USUAL_ROOTS if _exists(os.path.join(root, name))]
    return _roots[name]


def _original_of(installed: str) -> str | None:
    _, found, inside = installed.rpartition(_PACKAGES)
    if not found or not inside.endswith(".py"):
        return None
    candidates = [os.path.join(root, inside) for root in roots_with(inside.partition(os.sep)[0])]
    elsewhere = [each for each in sought.get(inside.rpartition(os.sep)[2], ()) if each.endswith(os.sep + inside)]
    for candidate in candidates + elsewhere:
        source = real(candidate)
        try:
            is_same = read(source) == read(installed)
        except OSError:
            continue
        if is_same and not is_library(source):
            copies[installed] = source
            return source
        # A file of the project may merely share a library's name.
        is_in_a_package = _exists(candidate[: -len(inside)] + "__init__.py")
        if candidate in candidates or os.sep in inside and not is_in_a_package:
            outdated.add(source)
    return None


def naming_sources(text: str) -> str:
    """A trace, with each installed copy called by its source."""
    for copy, source in list(copies.items()):
        inside = copy.rpartition(_PACKAGES)[2]
        if inside in text:
            text = text.replace(copy, source)
            if copy.startswith(WORKSPACE + os.sep):
                text = text.replace(os.path.relpath(copy), os.path.relpath(source))
    return text
