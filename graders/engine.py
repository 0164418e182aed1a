"""Digests of our own code, so that there is no version number to bump."""

import hashlib
from collections.abc import Iterable
from functools import cache
from importlib.metadata import version
from pathlib import Path

_PACKAGE = Path(__file__).parent

# The code that turns a submission's bytes into a result. tests/test_engine.py follows its imports,
# and fails on a module that is neither here nor left out there with a reason.
_ENGINE = (
    "judge/**/*.py",
    "kit/*.py",
    "kit/locale/*/*/arbres.mo",
    "kit/locale/*/*/notices.mo",
    "notebook/**/*.py",
    "sandbox/**/*.py",
    "course/access.py",
    "course/stock_settings.py",
    "files.py",
    "grading/assignment_plan.py",
    "grading/examiner.py",
    "grading/graded_notebook.py",
    "grading/judge_notebook.py",
    "grading/model_check.py",
    "grading/native_threads.py",
    "grading/one_submission.py",
    "grading/ordinary_tests.py",
    "grading/other_variants.py",
    "grading/practice.py",
    "grading/run_notebook.py",
    "grading/sessions.py",
    "grading/timed_tests.py",
    "grading/turns.py",
    "grading/watches.py",
    "limits.py",
)


def engine_files() -> list[Path]:
    """The files whose change can change the result of any assignment."""
    return [path for pattern in _ENGINE for path in _PACKAGE.glob(pattern)]


@cache
def engine_digest() -> str:
    """The digest of the engine, which is part of the fingerprint of every result."""
    return code_digest(engine_files())


@cache
def installation_digest() -> str:
    """The version and all the code of the distribution, ready-made assignments included.

    Two processes that exchange pickled plans must agree on it.
    """
    packages = (_PACKAGE, _PACKAGE.with_name("arbres_ref"))
    files = {path for package in packages for path in package.rglob("*.py")}
    files -= {*_PACKAGE.glob("bundled/**/*.py")}
    return f"{version('arbres')}+{code_digest(files | {*engine_files()})}"


def code_digest(files: Iterable[Path]) -> str:
    """The digest of installed files. It depends on neither their folder nor their line endings."""
    named = {path.relative_to(_PACKAGE.parent).as_posix(): path for path in files}
    digest = hashlib.sha256()
    for name in sorted(named):
        digest.update(f"\0{name}\0".encode() + _content(named[name]))
    return digest.hexdigest()[:16]


@cache
def _content(path: Path) -> bytes:
    """A process keeps the code that it imported, so it reads each file only once too."""
    return path.read_bytes().replace(b"\r\n", b"\n")
