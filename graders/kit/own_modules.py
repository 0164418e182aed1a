"""The modules beside the notebook. Python keeps each as imported; the grader reads it anew."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

from .messages import Message, message


class OwnModules:
    def __init__(self) -> None:
        self._imported: dict[str, tuple[object, Path, bytes]] = {}
        """For each, its spec, which a reload replaces, its file, and what the file held then."""

    def note(self) -> None:
        """To be called when the kernel may have imported or reloaded some."""
        folder = f"{Path.cwd()}{os.sep}"
        for name, module in list(sys.modules.items()):
            spec = vars(module).get("__spec__") if type(module) is ModuleType else None
            file = str(getattr(spec, "origin", ""))
            is_own = file.endswith(".py") and file.startswith(folder + name.partition(".")[0])
            if is_own and self._imported.get(name, (None,))[0] is not spec:
                self._imported[name] = spec, Path(file), _content(Path(file))

    def stale(self, used: Iterable[Any]) -> Message | None:
        """Why those of these values that come from such modules are not what the files say."""
        self.note()
        own = [value for value in used if _module_of(value) in self._imported]
        for _, file, content in self._imported.values() if own else ():
            if _content(file) != content:
                return message("check.module-changed", file=file.name)
        for function in (value for value in own if isinstance(value, FunctionType)):
            file = self._imported[function.__module__][1]
            now = getattr(sys.modules.get(function.__module__), function.__qualname__, function)
            is_from_file = function.__code__.co_filename == str(file)
            if is_from_file and getattr(now, "__code__", function.__code__) != function.__code__:
                return message("check.module-changed", file=file.name)
        return None


def _module_of(value: Any) -> str:
    return value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", "")


def _content(file: Path) -> bytes:
    return file.read_bytes() if file.is_file() else b""
