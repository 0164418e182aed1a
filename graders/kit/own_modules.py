"""The modules beside the notebook. Python keeps each as imported; the grader reads it anew."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType
from typing import Any

from .messages import Message, message


class OwnModules:
    def __init__(self) -> None:
        self._imported: dict[str, tuple[object, Path, bytes]] = {}
        """For each, its spec, which a reload replaces, its file, and what the file held then."""

    def note(self) -> None:
        """To be called when the kernel may have imported or reloaded some."""
        folder = str(Path.cwd())
        for name, module in list(sys.modules.items()):
            spec = vars(module).get("__spec__") if type(module) is ModuleType else None
            file = str(getattr(spec, "origin", ""))
            is_own = file.startswith(folder) and file.endswith(".py") and "-packages" not in file
            if is_own and self._imported.get(name, (None,))[0] is not spec:
                self._imported[name] = spec, Path(file), _content(Path(file))

    def stale(self, used: Iterable[Any]) -> Message | None:
        """Why those of these values that come from such modules are not what the files say."""
        self.note()
        own = [value for value in used if _module_of(value) in self._imported]
        for _, file, content in self._imported.values() if own else ():
            if _content(file) != content:
                return message("check.module-changed", file=file.name)
        for value in own:
            now = getattr(sys.modules.get(_module_of(value)), getattr(value, "__name__", ""), value)
            if getattr(now, "__code__", None) != getattr(value, "__code__", None):
                file = self._imported[_module_of(value)][1]
                return message("check.module-changed", file=file.name)
        return None


def _module_of(value: Any) -> str:
    return value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", "")


def _content(file: Path) -> bytes:
    return file.read_bytes() if file.is_file() else b""
