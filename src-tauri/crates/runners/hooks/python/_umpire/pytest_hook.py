"""Adds a plugin to the outermost pytest run."""

from __future__ import annotations

import os

from . import lines, suite

TYPE_CHECKING = False
if TYPE_CHECKING:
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
            session.send("loadError", message=suite.describe(failure.__cause__ or failure))
            session.close(complete=True)
            raise
        except Exception as error:
            session.send("loadError", message=suite.describe(error))
            session.close(complete=True)
            raise

    module._prepareconfig = prepare_with_plugin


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
    import re

    text: str = report.longreprtext
    if len(text) < 3_500 or "\nE   " not in text:
        return text
    return "\n".join(line for line in text.split("\n") if re.match(r"E |> |\S.*\.py:\d+: ", line))


def plugin(events: suite.Session) -> object:
    import pytest

    class Umpire:
        root = ""
        complete = False

        def __init__(self) -> None:
            self.finished = 0
            self.rows: dict[str, Any] = {}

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

        @pytest.hookimpl(trylast=True)
        def pytest_collection_modifyitems(self, items: list[Any]) -> None:
            is_wanted = suite.wanted()
            if is_wanted:
                kept = [item for item in items if is_wanted(str(item.fspath), split_id(item.nodeid)[1])]
                if kept:
                    items[:] = kept
                    events.send("partial")

        def pytest_collectreport(self, report: Any) -> None:
            if report.failed:
                file = os.path.join(self.root, split_id(report.nodeid)[0])
                scope = file if os.path.isfile(file) else None
                events.send("loadError", scope=scope, message=report.longreprtext)

        def pytest_runtest_logstart(self) -> None:
            lines.resume()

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
            inherited = os.path.normpath(declared_in) != os.path.normpath(file)
            events.send(
                "row",
                file=os.path.join(self.root, file),
                line=None if line is None or inherited else line + 1,
                path=path,
                doctest=title.startswith("[doctest]"),
                label=" ".join(filter(None, [row, subtest])),
                outcome=outcome,
                message=message_of(report) or None,
            )

        def pytest_sessionfinish(self, session: Any, exitstatus: int) -> None:
            # `pytest.exit(returncode=0)` ends a session as if nothing were amiss.
            interrupted = exitstatus in (2, 3)
            self.complete = not interrupted and self.finished >= session.testscollected

        def pytest_unconfigure(self) -> None:
            events.close(self.complete)

    return Umpire()
