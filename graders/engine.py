"""Which engine this is."""

import hashlib
from functools import cache
from importlib.metadata import version
from pathlib import Path


@cache
def engine_digest() -> str:
    """Changes with any of the code that could move a grade, with no version to bump."""
    package = Path(__file__).parent
    folders = ("grading", "judge", "kit", "notebook", "sandbox", "../arbres_ref")
    paths = sorted(path for folder in folders for path in (package / folder).rglob("*.py"))
    code = b"".join(path.read_bytes() for path in paths)
    return f"{version('arbres')}+{hashlib.sha256(code).hexdigest()[:16]}"
