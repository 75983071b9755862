"""Listens to the outermost run of unittest's text runner."""

from __future__ import annotations

import os
import sys

from . import lines, serving, suite

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


def patch_main(module: Any) -> None:
    parse = module.TestProgram.parseArgs

    def parse_and_load(program: Any, argv: list[str]) -> None:
        if suite.Session.is_nested():
            return parse(program, argv)
        serving.fork_for_each_job()
        try:
            if not loads_wanted_files(program, lambda: parse(program, argv)):
                parse(program, argv)
        except Exception as error:
            session = suite.Session("unittest")
            session.send("loadError", message=suite.describe(error))
            session.close(complete=True)
            raise

    module.TestProgram.parseArgs = parse_and_load


def loads_wanted_files(program: Any, load: Callable[[], None]) -> bool:
    """Discovers tests in the wanted files alone, and tells whether that found all that are wanted."""
    files, loader = suite.wanted_files(), program.testLoader
    matches = getattr(loader, "_match_path", None)
    if not files or matches is None or program.module is not None:
        return False
    loader._match_path = lambda name, path, pattern: matches(name, path, pattern) and os.path.realpath(path) in files
    try:
        load()
    finally:
        del loader._match_path
    return suite.wanted() <= {suite.id_of(*place_of(test)) for test in cases_of(program.test)}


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
    return next(filter(os.path.isfile, files), None)


class Listener:
    def __init__(self, session: suite.Session) -> None:
        self.session = session

    def attach(self, result: Any) -> Any:
        self.stop = result.stop
        for name in dir(self):
            if name.startswith(("add", "start")):
                setattr(result, name, self.both(getattr(self, name), getattr(result, name)))
        return result

    @staticmethod
    def both(ours: Callable[..., Any], theirs: Callable[..., Any]) -> Callable[..., Any]:
        def call(*args: Any, **options: Any) -> Any:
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
                file=file,
                line=code.co_firstlineno if code and code.co_filename == file else None,
                path=path,
                doctest=hasattr(case, "_dt_test"),
                label="" if case is test else test._subDescription(),
                outcome=outcome,
                message=message,
            )
            if outcome == "failed" and suite.ends_the_run(file, path):
                self.stop()

    def startTest(self, test: Any) -> None:
        lines.resume()

    def addSuccess(self, test: Any) -> None:
        import inspect

        method = getattr(test, getattr(test, "_testMethodName", ""), None)
        if inspect.iscoroutinefunction(method) and not awaits(test):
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
