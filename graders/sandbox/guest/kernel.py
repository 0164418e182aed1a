"""What a notebook finds in ipykernel beyond IPython: its variables, magics, debugger and comms."""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from typing import Any

from graders.sandbox.guest.reloading import Reloader

_ENVIRONMENT = {
    "TERM": "xterm-color",
    **dict.fromkeys(("CLICOLOR", "CLICOLOR_FORCE", "FORCE_COLOR"), "1"),
    **dict.fromkeys(("PAGER", "GIT_PAGER"), "cat"),
}
_INSTALLERS = ("pip", "conda", "mamba", "micromamba", "uv")
# All that these do happens in the browser.
_OF_THE_BROWSER = "autosave clear connect_info ed edit less man more qtconsole subshell".split()  # noqa: SIM905


class Kernel:
    """`get_ipython().kernel`. It is never shut down, so the cells that follow still run."""

    def __init__(self, shell: Any) -> None:
        self.shell = shell
        os.environ.update(_ENVIRONMENT)
        sys.breakpointhook = _nothing  # a kernel's waits for no debugger
        for name in (*_INSTALLERS, *_OF_THE_BROWSER):
            shell.register_magic_function(_nothing, "line", name)
        shell.extension_manager.load_extension("storemagic")
        Reloader(shell)
        with suppress(ImportError):
            self._listen_to_widgets()

    def get_parent(self, channel: str | None = None) -> dict[str, Any]:
        """The request that is being run. An `Output` widget names it to capture what it shows."""
        return {"header": {"msg_id": f"cell-{self.shell.outputs.cell}"}}

    def do_shutdown(self, restart: bool) -> dict[str, Any]:
        return {"status": "ok", "restart": restart}

    def _listen_to_widgets(self) -> None:
        import comm

        def publish(own: Any, msg_type: str, data: Any = None, *_: Any, **__: Any) -> None:
            state = data.get("state") if isinstance(data, dict) else None
            if msg_type == "comm_msg" and isinstance(state, dict) and "msg_id" in state:
                is_this_cell = state["msg_id"] == self.get_parent()["header"]["msg_id"]
                self.shell.outputs.capture(own.comm_id, is_this_cell)

        comm.DummyComm.publish_msg = publish  # type: ignore[method-assign,assignment]
        self.comm_manager = comm.get_comm_manager()


def _nothing(*args: Any, **kwargs: Any) -> None:
    return None
