"""Adds a plugin to the outermost pytest run."""

from __future__ import annotations

import os
import sys

from . import bytecode, serving, suite

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any


def patch(module: Any) -> None:
    prepare = module._prepareconfig

    def prepare_with_plugin(args: Any = None, plugins: Any = None, **options: Any) -> Any:
        if suite.Session.is_nested():
            return prepare(args, plugins, **options)
        session = suite.Session("pytest")
        try:
            return prepare(args, [*(plugins or []), plugin(session)], **options)
        except module.ConftestImportFailure as failure:
            session.end_with(failure.__cause__ or failure)
            raise
        except Exception as error:
            session.end_with(error)
            raise

    module._prepareconfig = prepare_with_plugin


def patch_rewriting(module: Any) -> None:
    """Pytest compiles tests and plugins itself, and keeps their bytecode itself."""
    module.get_cache_dir = lambda file: type(file)(bytecode.folder_for(str(file)))
    probes = sys.modules.get("_umpire.probes")
    if probes and hasattr(module, "_read_pyc"):
        module._read_pyc = probes.arming(module._read_pyc)


def split_id(node_id: str) -> tuple[str, list[str], str]:
    """`file::Class::name[row]` as its file, name path and row."""
    file, _, rest = node_id.partition("::")
    names, bracket, row = rest.partition("[")
    return file, names.split("::"), row[:-1] if bracket else ""


def outcome_of(report: Any) -> str:
    if report.skipped:
        return "expectedFailure" if hasattr(report, "wasxfail") else "skipped"
    return report.outcome


def message_of(report: Any) -> str:
    """Umpire keeps the two ends of a long message, so its source listings go before its places do."""
    if report.longrepr is None:
        return ""
    import re

    text: str = report.longreprtext
    if len(text) < 3_500 or "\nE   " not in text:
        return text
    return "\n".join(line for line in text.split("\n") if re.match(r"E |> |\S.*\.py:\d+: ", line))


def paths_to_collect(arguments: list[str]) -> set[str]:
    """Empty if no wanted file is under the arguments, since pytest fails when it finds no test."""
    from pathlib import Path

    files = [Path(file) for file in suite.wanted_files() if os.path.isfile(file)]
    paths = {str(path) for file in files for path in (file, *file.parents)}
    return paths if any(os.path.realpath(each.partition("::")[0]) in paths for each in arguments) else set()


def has_plugin_at_start(manager: Any) -> bool:
    """Another maker's plugin may start threads, workers or a database there, which jobs must not share."""
    hooks = ("load_initial_conftests", "cmdline_main", "configure", "sessionstart", "plugin_registered")
    plugins = (each.function for hook in hooks for each in getattr(manager.hook, f"pytest_{hook}").get_hookimpls())
    return not all(getattr(each, "__module__", "").startswith(("_pytest.", "_umpire.")) for each in plugins)


def warm_up(config: Any) -> None:
    from contextlib import suppress
    from importlib import import_module

    for name in ("faulthandler", "pdb", "readline", "unittest"):
        with suppress(ImportError):
            import_module(name)
    # Each session searches every name of pytest's own modules for fixtures, which is a third of a short one.
    for module in config.pluginmanager.get_plugins():
        if type(module) is type(os) and module.__name__.startswith("_pytest."):
            module.__dir__ = [name for name, value in vars(module).items() if is_fixture(value)].copy


def is_fixture(value: object) -> bool:
    """Up to pytest 8.3 a fixture is a marked function."""
    return type(value).__name__.startswith("FixtureFunction") or hasattr(value, "_pytestfixturefunction")


def plugin(events: suite.Session) -> object:
    import pytest

    class Umpire:
        root = ""
        complete = False

        def __init__(self) -> None:
            self.finished = 0
            self.rows: dict[str, Any] = {}
            self.session: Any = None
            # The wanted files and the folders above them. If empty, all is collected.
            self.to_collect: set[str] = set()

        @pytest.hookimpl(hookwrapper=True, tryfirst=True)
        def pytest_load_initial_conftests(self, early_config: Any) -> Iterator[None]:
            # The plugins are loaded by now, and nothing of the project's.
            def fork() -> None:
                if serving.fork_for_each_job(lambda: warm_up(early_config)):
                    events.reopen()

            serving.put_off(fork)
            if has_plugin_at_start(early_config.pluginmanager):
                serving.catch_up()
            yield

        @pytest.hookimpl(tryfirst=True)
        def pytest_cmdline_main(self, config: Any) -> None:
            self.root = str(config.rootdir)
            option = config.option
            option.maxfail = 0
            option.continue_on_collection_errors = True
            option.usepdb = option.looponfail = option.stepwise = option.stepwise_skip = False
            if getattr(option, "tbstyle", "") in ("no", "line"):
                option.tbstyle = "short"
            # An empty cache leaves nothing in the project, and makes `--last-failed` run everything.
            getattr(config, "_inicache", {})["cache_dir"] = os.path.join(suite.FOLDER, "pytest")

        @pytest.hookimpl(hookwrapper=True, tryfirst=True)
        def pytest_collection(self, session: Any) -> Iterator[None]:
            serving.catch_up()
            self.session = session
            self.to_collect = paths_to_collect(session.config.args)
            if suite.is_terse():
                # A listing of the source takes longer than most tests.
                session.config.option.tbstyle = "no"
                session.config.option.no_summary = True
            yield

        if hasattr(pytest, "version_tuple"):  # From pytest 7.

            def pytest_ignore_collect(self, collection_path: Any) -> bool | None:
                if not self.to_collect or collection_path.name == "__init__.py":
                    return None
                if os.path.realpath(collection_path) in self.to_collect:
                    return None
                events.send("partial")
                return True

        @pytest.hookimpl(trylast=True)
        def pytest_collection_modifyitems(self, items: list[Any]) -> None:
            wanted = suite.wanted()
            if wanted:
                kept = [item for item in items if suite.id_of(str(item.fspath), split_id(item.nodeid)[1]) in wanted]
                if kept:
                    items[:] = kept
                    events.send("partial")

        def pytest_collectreport(self, report: Any) -> None:
            if report.failed:
                file = os.path.join(self.root, split_id(report.nodeid)[0])
                scope = suite.home_of(file) if os.path.isfile(file) else None
                events.send("loadError", scope=scope, message=report.longreprtext)

        def pytest_runtest_logreport(self, report: Any) -> None:
            outcome = outcome_of(report)
            if outcome == "rerun":
                self.rows.pop(report.nodeid, None)
                return
            context: Any = getattr(report, "context", None)
            if hasattr(context, "kwargs"):
                label = " ".join(filter(None, [context.msg, *(f"{k}={v}" for k, v in context.kwargs.items())]))
                self.send_row(report, outcome, label or "subtest")
            elif report.when == "call" or outcome != "passed":
                earlier = self.rows.get(report.nodeid)
                if earlier is None or not earlier.failed:
                    self.rows[report.nodeid] = report
            if report.when == "teardown":
                self.finished += 1
                verdict = self.rows.pop(report.nodeid, None)
                if verdict is not None:
                    self.send_row(verdict, outcome_of(verdict))

        def send_row(self, report: Any, outcome: str, subtest: str = "") -> None:
            file, path, row = split_id(report.nodeid)
            declared_in, line, title = report.location
            inherited = declared_in != file and os.path.normpath(declared_in) != os.path.normpath(file)
            events.send(
                "row",
                file=suite.home_of(os.path.join(self.root, file)),
                line=None if line is None or inherited else line + 1,
                path=path,
                doctest=title.startswith("[doctest]"),
                label=" ".join(filter(None, [row, subtest])),
                outcome=outcome,
                message=message_of(report) or None,
            )
            if outcome == "failed" and suite.ends_the_run(os.path.join(self.root, file), path):
                self.session.shouldfail = "Umpire needs only the first failure."

        def pytest_sessionfinish(self, session: Any, exitstatus: int) -> None:
            # `pytest.exit(returncode=0)` ends a session as if nothing were amiss.
            interrupted = exitstatus in (2, 3)
            self.complete = not interrupted and self.finished >= session.testscollected

        def pytest_unconfigure(self) -> None:
            events.close(self.complete)

    return Umpire()
