"""Which paths students' code must never read, and which ones the course opens to it."""

import os
from pathlib import Path

from graders.course.folder import Course
from graders.course.layout import BACKUPS, STATE
from graders.errors import ArbresError

_STEPS = ("source", "submitted", "autograded", "feedback", "solution")
_OURS = (STATE, BACKUPS, ".git", "exercises", "reports")
_OPENING = ("readable", "public")


def private_paths(course: Course) -> list[Path]:
    """The parts of the course that hold answers, grades or students' work, wherever they lie."""
    paths = [course.root / getattr(course.directory, f"{step}_directory") for step in _STEPS]
    if any(map(course.config.Arbres.get, _OPENING)):  # they may hold what a folder links to
        source, *others = paths
        inner = [*source.glob("*"), *source.glob("*/*.ipynb")]
        inner += [path for step in others for deep in ("*", "*/*") for path in step.glob(deep)]
        paths += filter(Path.is_symlink, inner)
    paths += [course.root / name for name in _OURS]
    paths.append(Path(course.config.Exchange.get("root", "/usr/local/share/nbgrader/exchange")))
    return [path.resolve() for path in (*paths, *filter(None, [course.gradebook_file]))]


def readable_paths(course: Course) -> list[Path]:
    """What the final run may read."""
    return list(dict.fromkeys(path for setting in _OPENING for path in _listed(course, setting)))


def public_paths(course: Course) -> list[Path]:
    """What students may see, and so a practice run may read."""
    return _listed(course, "public")


def _listed(course: Course, setting: str) -> list[Path]:
    """Each path as it is written: a link in it is not followed."""
    listed = course.config.Arbres.get(setting, [])
    if not isinstance(listed, (list, tuple)) or not all(isinstance(p, (str, Path)) for p in listed):
        raise ArbresError(f'c.Arbres.{setting} is a list of paths, as in ["/srv/data"].')
    paths = [Path(os.path.normpath(course.root / Path(entry).expanduser())) for entry in listed]
    private = [*private_paths(course), Path(__file__).resolve().parents[1]]
    for path in paths:
        if not path.exists():
            raise ArbresError(f"c.Arbres.{setting} names {path}, which does not exist.")
        if (real := path.resolve()) == course.root or any(map(real.is_relative_to, private)):
            raise ArbresError(
                f"c.Arbres.{setting} names {path}, where answers, grades or students' work lie. "
                "Give the data a folder of its own, and name that."
            )
    return paths


def readable_state(course: Course) -> list[tuple[str, int, int]]:
    """The name, size and date of each file that the final run may read."""
    private = {*private_paths(course), course.root}
    found, pending = [], [path.resolve() for path in readable_paths(course)]
    while pending:
        if (path := pending.pop()) in private or path.name == "__pycache__" or path.is_symlink():
            continue
        if not path.is_dir():
            found.append((path.name, path.stat().st_size, path.stat().st_mtime_ns))
        elif os.access(path, os.R_OK | os.X_OK):
            pending += sorted(path.iterdir())
    return found
