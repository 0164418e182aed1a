"""nbgrader reads a course's path as a URL and as a pattern. Here it is made to read a path."""

import glob
import os
import sys
from pathlib import Path
from types import SimpleNamespace

from nbgrader.coursedir import CourseDirectory


def take_paths_literally() -> None:
    """No setting reaches these, so nbgrader's modules are changed: those imported so far."""
    CourseDirectory._db_url_default = _db_url
    for name, module in list(sys.modules.items()):
        if name.startswith("nbgrader.") and getattr(module, "glob", None) is glob:
            vars(module)["glob"] = SimpleNamespace(glob=_matches)


def _db_url(directory: CourseDirectory) -> str:
    path = str(Path(directory.root, "gradebook.db"))
    return "sqlite:///" + path.replace("%", "%25").replace("?", "%3F")


def _matches(pattern: str) -> list[str]:
    """As `glob.glob`, but a folder that exists under its very name is not a pattern."""
    ends = (at for at in reversed(range(len(pattern))) if pattern[at] == os.sep)
    end = next((at for at in ends if os.path.isdir(pattern[:at])), 0)  # noqa: PTH112
    return glob.glob(glob.escape(pattern[:end]) + pattern[end:])  # noqa: PTH207
