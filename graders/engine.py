"""Which engine this is."""

import hashlib
from functools import cache
from importlib.metadata import version
from pathlib import Path


@cache
def engine_digest() -> str:
    """Changes with any of our code, so that there is no version to bump."""
    installed = Path(__file__).parent.parent
    found = {
        path for name in ("graders", "arbres_ref") for path in installed.glob(f"{name}/**/*.py")
    }
    paths = sorted(found - {*installed.glob("graders/bundled/**/*.py")}, key=Path.as_posix)
    code = "".join(path.read_text("utf-8") for path in paths)  # the same with Windows line endings
    return f"{version('arbres')}+{hashlib.sha256(code.encode()).hexdigest()[:16]}"
