"""`%autoreload`, for the notebook's own modules. No other can change, and most cannot be read."""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any


class Reloader:
    def __init__(self, shell: Any) -> None:
        self._shell, self._is_on = shell, False
        self._sources: dict[str, bytes] = {}
        self._workspace = os.path.dirname(os.environ["HOME"]) + os.sep  # noqa: PTH120
        shell.extension_manager.loaded.add("autoreload")
        shell.register_magic_function(self._autoreload, "line", "autoreload")
        shell.register_magic_function(self._aimport, "line", "aimport")

    def _autoreload(self, line: str) -> None:
        mode = next((word.lower() for word in line.split() if not word.startswith("-")), "now")
        self._reload()
        if mode != "now" and self._is_on != (mode not in ("0", "off")):
            events, self._is_on = self._shell.events, not self._is_on
            (events.register if self._is_on else events.unregister)("pre_execute", self._reload)

    def _aimport(self, line: str) -> None:
        for name in map(str.strip, line.split(",")):
            if name and not name.startswith("-"):
                self._shell.user_ns[name.partition(".")[0]] = __import__(name)

    def _reload(self) -> None:
        for name, module in list(sys.modules.items()):
            file = vars(module).get("__file__") if type(module) is ModuleType else None
            if type(file) is str and file.startswith(self._workspace):
                with suppress(Exception):  # a module that is broken stays as it was
                    before, self._sources[name] = self._sources.get(name), Path(file).read_bytes()
                    if before not in (None, self._sources[name]):
                        from IPython.extensions.autoreload import superreload

                        superreload(module, old_objects={})
