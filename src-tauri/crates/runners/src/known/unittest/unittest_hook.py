"""Listens to the outermost run of unittest's text runner."""

from __future__ import annotations

import os
import sys

from . import serving, suite

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_IS_COROUTINE = 0x80  # Among a code object's flags. The module `inspect` is slow to import.


def patch_main(module: Any) -> None:
    parse = module.TestProgram.parseArgs

    def parse_and_load(program: Any, argv: list[str]) -> None:
        if suite.Session.is_nested():
            return parse(program, argv)
        serving.fork_for_each_job()

        def load() -> Any:
            parse(program, argv)
            return program.test

        try:
            if program.module is None:
                load_wanted(program.testLoader, load)
            else:
                load()
        except Exception as error:
            suite.Session("unittest").end_with(error)
            raise

    module.TestProgram.parseArgs = parse_and_load


def load_wanted(loader: Any, load: Callable[[], Any]) -> Any:
    """Discovers tests in the wanted files alone, unless that misses some that are wanted."""
    files, matches = suite.wanted_files(), getattr(loader, "_match_path", None)
    if files and matches:
        loader._match_path = lambda name, path, pattern: matches(name, path, pattern) and suite.home_of(path) in files
        try:
            tests = load()
        finally:
            del loader._match_path
        if suite.wanted() <= {suite.id_of(*place_of(test)) for test in cases_of(tests)}:
            return tests
    return load()


def patch_runner(module: Any) -> None:
    run = module.TextTestRunner.run

    def run_and_report(runner: Any, tests: Any) -> Any:
        if suite.Session.is_nested():
            return run(runner, tests)
        serving.decline()
        session = suite.Session("unittest")
        make_result = runner._makeResult
        runner._makeResult = lambda: Listener(session).attach(make_result())
        runner.failfast = False
        result = None
        try:
            result = run(runner, select(tests, session))
            return result
        finally:
            del runner._makeResult
            session.close(complete=result is not None and not result.shouldStop)

    module.TextTestRunner.run = run_and_report


def cases_of(test: Any) -> list[Any]:
    import unittest

    if isinstance(test, unittest.TestSuite):
        return [case for child in test for case in cases_of(child)]
    return [test] if isinstance(test, unittest.TestCase) else []


def select(tests: Any, session: suite.Session) -> Any:
    import unittest

    wanted = suite.wanted()
    if not wanted:
        return tests
    cases = cases_of(tests)
    kept = [test for test in cases if not is_failed_import(test) and suite.id_of(*place_of(test)) in wanted]
    if not kept:
        return tests
    session.send("partial")
    return unittest.TestSuite(kept + [test for test in cases if is_failed_import(test)])


def is_failed_import(test: Any) -> bool:
    return type(test).__name__ == "_FailedTest"


def place_of(test: Any) -> tuple[str, list[str]]:
    if hasattr(test, "_dt_test"):
        return test._dt_test.filename or "", [test._dt_test.name]
    owner = type(test)
    file = getattr(sys.modules.get(owner.__module__), "__file__", None) or owner.__module__
    return file, [*owner.__qualname__.split("."), test._testMethodName]


def file_of_module(name: str) -> str | None:
    """Where a module that failed to import is."""
    files = (os.path.join(os.path.abspath(folder), *name.split(".")) + ".py" for folder in sys.path)
    return next(map(suite.home_of, filter(os.path.isfile, files)), None)


class Listener:
    def __init__(self, session: suite.Session) -> None:
        self.session = session
        # Worker processes report the tests themselves.
        self.is_muted = False

    def attach(self, result: Any) -> Any:
        self.stop = result.stop
        result.umpire_listener = self
        for name in dir(self):
            if name.startswith("add"):
                setattr(result, name, self.both(getattr(self, name), getattr(result, name)))
        return result

    def both(self, ours: Callable[..., Any], theirs: Callable[..., Any]) -> Callable[..., Any]:
        def call(*args: Any, **options: Any) -> Any:
            if not self.is_muted:
                ours(*args, **options)
            return theirs(*args, **options)

        return call

    def row(self, test: Any, outcome: str, message: str | None = None) -> None:
        case = getattr(test, "test_case", test) if type(test).__name__ == "_SubTest" else test
        if is_failed_import(case):
            self.session.send("loadError", scope=file_of_module(case._testMethodName), message=message)
        elif not hasattr(case, "_testMethodName"):
            # A class's or a module's set-up.
            if outcome == "failed":
                self.session.send("loadError", message=f"{case}\n{message}")
        elif type(case).__name__ != "ModuleSkipped":
            file, path = place_of(case)
            code = getattr(getattr(case, case._testMethodName, None), "__code__", None)
            self.session.send(
                "row",
                file=suite.home_of(file),
                line=code.co_firstlineno if code and code.co_filename == file else None,
                path=path,
                doctest=hasattr(case, "_dt_test"),
                label="" if case is test else test._subDescription(),
                outcome=outcome,
                message=message,
            )
            if outcome == "failed" and suite.ends_the_run(file, path):
                self.stop()

    def addSuccess(self, test: Any) -> None:
        method = getattr(test, getattr(test, "_testMethodName", ""), None)
        if getattr(getattr(method, "__code__", None), "co_flags", 0) & _IS_COROUTINE and not awaits(test):
            self.row(test, "skipped", "This async test never ran: its class is not an IsolatedAsyncioTestCase.")
        else:
            self.row(test, "passed")

    def addFailure(self, test: Any, err: Any) -> None:
        self.row(test, "failed", suite.describe(err[1]))

    addError = addFailure

    def addSubTest(self, test: Any, subtest: Any, err: Any) -> None:
        if err is None:
            self.row(subtest, "passed")
        else:
            self.addFailure(subtest, err)

    def addSkip(self, test: Any, reason: str) -> None:
        self.row(test, "skipped", str(reason))

    def addExpectedFailure(self, test: Any, err: Any) -> None:
        self.row(test, "expectedFailure")

    def addUnexpectedSuccess(self, test: Any) -> None:
        self.row(test, "failed", "This test is marked as an expected failure, and it passed.")


def awaits(test: Any) -> bool:
    """Any class that takes over the calling of its tests may await them."""
    import unittest

    return any(
        getattr(type(test), name, None) is not getattr(unittest.TestCase, name, None)
        for name in ("run", "__call__", "_callTestMethod")
    )
