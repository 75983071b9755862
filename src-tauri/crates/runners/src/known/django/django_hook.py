"""Django runs its tests through unittest's runner. This adds what comes before that, and its worker processes."""

from __future__ import annotations

import os
import sys

from . import serving, suite, unittest_hook

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

# The process whose workers report to Umpire.
_PARENT = "UMPIRE_SUITE_DJANGO"


def patch_management(module: Any) -> None:
    execute = module.ManagementUtility.execute

    def execute_and_report(utility: Any) -> Any:
        if utility.argv[1:2] != ["test"] or suite.Session.is_nested():
            return execute(utility)
        serving.fork_for_each_job(_warm_up)
        return _reporting_errors(lambda: execute(utility))

    module.ManagementUtility.execute = execute_and_report


def _warm_up() -> None:
    """These need no settings."""
    import django.db.migrations  # noqa: F401
    import django.test.runner  # noqa: F401


def _reporting_errors(start: Callable[[], Any]) -> Any:
    """Settings, models, migrations and system checks are all loaded ahead of the tests."""
    try:
        return start()
    except Exception as error:
        if not suite.Session.has_run:
            suite.Session("unittest").end_with(error)
        raise


def patch_runner(module: Any) -> None:
    run_tests, build_suite = module.DiscoverRunner.run_tests, module.DiscoverRunner.build_suite
    run_parallel, run_in_worker = module.ParallelTestSuite.run, module.RemoteTestRunner.run

    def run_tests_and_report(runner: Any, *args: Any, **options: Any) -> Any:
        if suite.Session.is_nested():
            return run_tests(runner, *args, **options)
        return _reporting_errors(lambda: run_tests(runner, *args, **options))

    def build_wanted_suite(runner: Any, *args: Any, **options: Any) -> Any:
        if suite.Session.is_nested():
            return build_suite(runner, *args, **options)
        runner.failfast = runner.pdb = False
        if suite.wanted():
            # A few tests are not worth a database for each worker.
            runner.parallel = min(runner.parallel, 1)
        return unittest_hook.load_wanted(runner.test_loader, lambda: build_suite(runner, *args, **options))

    def run_with_reporting_workers(tests: Any, result: Any) -> Any:
        listener = getattr(result, "umpire_listener", None)
        if listener is None:
            return run_parallel(tests, result)
        listener.is_muted, os.environ[_PARENT] = True, str(os.getpid())
        try:
            return run_parallel(tests, result)
        finally:
            listener.is_muted = False
            os.environ.pop(_PARENT, None)

    def run_and_report(runner: Any, tests: Any) -> Any:
        """Django tells the parent of no subtest that passes, and gives up at a failure that it cannot pickle."""
        parent = sys.modules["multiprocessing"].parent_process()
        if parent is None or os.environ.get(_PARENT) != str(parent.pid):
            return run_in_worker(runner, tests)
        session, make_result = suite.Session("unittest"), runner.resultclass

        def make_listening_result() -> Any:
            result = make_result()
            result.check_picklable = result.check_subtest_picklable = lambda *_: None
            return unittest_hook.Listener(session).attach(result)

        runner.resultclass = make_listening_result
        result = run_in_worker(runner, tests)
        session.close(complete=not result.shouldStop, lists_files=False)
        result.events[:] = map(_fit_to_send, result.events)
        return result

    module.DiscoverRunner.run_tests, module.DiscoverRunner.build_suite = run_tests_and_report, build_wanted_suite
    module.ParallelTestSuite.run, module.RemoteTestRunner.run = run_with_reporting_workers, run_and_report


def _fit_to_send(event: tuple[Any, ...]) -> tuple[Any, ...]:
    """A worker's event for its parent, with the words of an error that cannot be pickled."""
    import pickle

    if not isinstance(event[-1], tuple):
        return event
    try:
        pickle.loads(pickle.dumps(event))
        return event
    except Exception:
        words = (Exception, Exception(suite.describe(event[-1][1])), None)
        return ("addFailure", event[1], words) if event[0] == "addSubTest" else (*event[:-1], words)
