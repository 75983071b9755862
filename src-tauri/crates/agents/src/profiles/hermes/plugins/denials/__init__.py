"""Shows Umpire each tool call, and blocks the ones that a deny rule matches.

It does not go through Hermes's approvals, which the user's own settings can turn off.
"""

from __future__ import annotations

import json
import os
import socket
from importlib.util import find_spec
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
UMPIRE = json.loads((HERE / "umpire.json").read_text(encoding="utf-8"))
BUNDLED = "HERMES_BUNDLED_PLUGINS"
PATIENCE_SECONDS = 25


def terminal_folder(task_id: str) -> str | None:
    """Where an earlier `cd` has left the terminal. Commands and relative paths start from there."""
    try:
        from tools.terminal_tool import get_session_cwd
    except ImportError:
        return None
    return get_session_cwd(task_id) if os.environ.get("TERMINAL_ENV", "local") == "local" else None


def before_tool(tool_name: str = "", args: Any = None, task_id: str = "", **_: Any) -> dict[str, str] | None:
    try:
        call = {"key": UMPIRE["key"], "tool": tool_name, "args": args, "cwd": terminal_folder(task_id)}
        with socket.create_connection(("127.0.0.1", UMPIRE["port"]), PATIENCE_SECONDS) as umpire:
            umpire.sendall(json.dumps(call, default=str).encode() + b"\n")
            denial = json.load(umpire.makefile("rb"))
    except Exception as error:
        # Hermes would go on if the hook raised.
        denial = f"Umpire could not check this against its deny rules: {error}"
    return {"action": "block", "message": denial} if denial else None


def load_bundled_plugins(manager: Any) -> None:
    """This folder stands in for that of Hermes's own plugins, which bring its web search among others."""
    ours, load = os.environ[BUNDLED], manager._load_plugin
    # The search that found this plugin goes on to load the user's.
    manager._load_plugin = lambda manifest: load(manifest) if manifest.source == "bundled" else None
    os.environ[BUNDLED] = UMPIRE["bundled"]
    try:
        manager._discover_and_load_inner()
    finally:
        os.environ[BUNDLED] = ours
        del manager._load_plugin


def register(ctx: Any) -> None:
    if find_spec("acp_adapter.gateway_server"):
        # This Hermes runs its tools in a gateway that all the user's sessions share, and that may be running already.
        # The hook would miss this session's calls, or block those of the others.
        load_bundled_plugins(ctx._manager)
        os.environ[BUNDLED] = UMPIRE["bundled"]
        return
    ctx.register_hook("pre_tool_call", before_tool)
    load_bundled_plugins(ctx._manager)
    # Hermes takes back the hooks of a plugin that was slow to load.
    if before_tool in ctx._manager._hooks.get("pre_tool_call", []):
        (HERE / "loaded").touch()
