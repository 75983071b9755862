"""Makes Hermes ask Umpire before each command. Does nothing unless Umpire started Hermes."""

from __future__ import annotations

import json
import os
import re
from typing import Any

# Each tool that can run something, and the argument that says what.
ASKING = {"terminal": "command", "execute_code": "code", "process": "data", "process_manage": "data"}
NO_SUBAGENTS = "A subagent's result cannot reach you here. Do this part yourself."
NO_RELATIVE_PATHS = "Your terminal has left the project's top folder, so give absolute paths."
PATCH_HEADER = re.compile(r"^\s*\*\*\*\s*\w+\s+File:(.+)", re.MULTILINE)


def moved_to(task_id: str) -> str | None:
    """Where an earlier `cd` has left the terminal. Commands and relative paths start from there."""
    try:
        from tools.terminal_tool import get_session_cwd

        folder = get_session_cwd(task_id) if os.environ.get("TERMINAL_ENV", "local") == "local" else None
        return folder if folder and not os.path.samefile(folder, ".") else None
    except (ImportError, OSError):
        # Hermes would go on without asking if the hook raised.
        return None


def has_relative_path(args: dict[str, Any]) -> bool:
    headers = PATCH_HEADER.findall(str(args.get("patch", "")))
    paths = [str(args.get("path") or ""), *(path.strip() for header in headers for path in header.split("->"))]
    return any(path and not os.path.isabs(os.path.expanduser(path)) for path in paths)


def before_tool(
    tool_name: str = "", args: dict[str, Any] | None = None, task_id: str = "", **_: Any
) -> dict[str, str] | None:
    args = args or {}
    if tool_name == "delegate_task":
        return {"action": "block", "message": NO_SUBAGENTS}
    # Hermes would ask about one file and write another.
    if tool_name in ("write_file", "patch") and has_relative_path(args) and moved_to(task_id):
        return {"action": "block", "message": NO_RELATIVE_PATHS}
    if tool_name not in ASKING or (ASKING[tool_name] == "data" and not args.get("data")):
        return None
    folder = args.get("workdir") or moved_to(task_id)
    call = {"tool": tool_name, "text": str(args.get(ASKING[tool_name], "")), "cwd": str(folder) if folder else None}
    # As numbers, because Hermes masks whatever looks like a secret, and a rule must see the real command.
    return {"action": "approve", "message": f"umpire:{list(json.dumps(call).encode())}"}


def register(ctx: Any) -> None:
    if os.environ.get("UMPIRE_APPROVALS") == "1":
        ctx.register_hook("pre_tool_call", before_tool)
