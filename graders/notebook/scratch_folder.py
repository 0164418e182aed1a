"""A copy of an assignment's folder, in which its source and then its reference run."""

import contextlib
import functools
import os
import shutil
import sys
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import psutil

from graders.files import Files, fill

_PREFIX = "arbres-source-"
_TURN = threading.RLock()  # the current folder is the whole process's


class ScratchFolder:
    def __init__(self, files: Files) -> None:
        _remove_abandoned()
        self._folder = tempfile.TemporaryDirectory(prefix=f"{_PREFIX}{os.getpid()}-")
        self.path = Path(self._folder.name).resolve() / "source"
        self.path.mkdir()
        fill(self.path, files)
        self._modules: dict[str, Any] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        """A cluster's worker makes its own."""
        paths = filter(Path.is_file, self.path.rglob("*"))
        return type(self), ({p.relative_to(self.path).as_posix(): p.read_bytes() for p in paths},)

    def inside(self, function: Any) -> Any:
        """The function, made to find the files and the modules that lie beside the notebook."""
        if not callable(function) or isinstance(function, type):
            return function

        @functools.wraps(function)
        def placed(*args: Any, **kwargs: Any) -> Any:
            return self._call(functools.partial(function, *args, **kwargs))

        return placed

    def _call(self, function: Callable[[], Any]) -> Any:
        """Its modules are known only during the call, as another assignment may have namesakes."""
        with _TURN, contextlib.chdir(self.path):
            sys.path.insert(0, folder := str(self.path))
            sys.modules.update(self._modules)
            known = len(sys.modules)
            try:
                return function()
            finally:
                sys.path.remove(folder)
                for name, module in list(sys.modules.items())[known:]:
                    if str(getattr(module, "__file__", "")).startswith(folder):
                        self._modules[name] = module
                for name in self._modules:
                    sys.modules.pop(name, None)


def _remove_abandoned() -> None:
    """Those of workers that were stopped."""
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}[0-9]*-*"):
        owner = folder.name.removeprefix(_PREFIX).partition("-")[0]
        if owner.isdecimal() and not psutil.pid_exists(int(owner)):
            shutil.rmtree(folder, ignore_errors=True)
