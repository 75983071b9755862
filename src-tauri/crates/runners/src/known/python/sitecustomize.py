"""Python imports this at start-up. It starts Umpire's hooks, then the sitecustomize that it hides."""

import os
import sys


def _start():  # type: () -> None
    here = os.path.dirname(os.path.abspath(__file__))
    if sys.version_info >= (3, 8) and os.environ.get("UMPIRE_SUITE"):
        # The hook's bytecode goes to a folder of Umpire's.
        writes_none, sys.dont_write_bytecode = sys.dont_write_bytecode, False
        import _umpire

        _umpire.install(writes_none)
        sys.dont_write_bytecode = writes_none
    sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != here]
    ours = sys.modules.pop("sitecustomize")
    try:
        import sitecustomize  # noqa: F401
    except ImportError as error:
        sys.modules["sitecustomize"] = ours
        if "sitecustomize" not in str(error):
            raise


_start()
