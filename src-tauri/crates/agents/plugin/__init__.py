"""Makes Hermes ask Umpire before each command. Does nothing unless Umpire started Hermes."""

from __future__ import annotations

import json
import os
from typing import Any

# Each tool that can run something, and the argument that says what.
ASKING = {"terminal": "command", "execute_code": "code", "process": "data"}
NO_SUBAGENTS = "A subagent's result cannot reach you here. Do this part yourself."


def before_tool(tool_name: str = "", args: dict[str, Any] | None = None, **_: Any) -> dict[str, str] | None:
    args = args or {}
    if tool_name == "delegate_task":
        return {"action": "block", "message": NO_SUBAGENTS}
    if tool_name not in ASKING or (tool_name == "process" and not args.get("data")):
        return None
    folder = args.get("workdir")
    call = {"tool": tool_name, "text": str(args.get(ASKING[tool_name], "")), "cwd": str(folder) if folder else None}
    # As numbers, because Hermes masks whatever looks like a secret, and a rule must see the real command.
    return {"action": "approve", "message": f"umpire:{list(json.dumps(call).encode())}"}


def register(ctx: Any) -> None:
    if os.environ.get("UMPIRE_APPROVALS") == "1":
        ctx.register_hook("pre_tool_call", before_tool)
