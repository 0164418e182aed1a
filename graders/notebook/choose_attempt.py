"""Which of the submitted files is the notebook to grade."""

from collections.abc import Collection
from pathlib import PurePosixPath
from typing import TypeVar

from graders.lms.archive import is_notebook
from graders.notebook.earlier_release import renamed_exercises
from graders.notebook.expected_cells import Skeleton
from graders.notebook.notices import NeedsReview, Notice
from graders.notebook.repair import Rebuilt, rebuild
from graders.notebook.self_checks import KIT
from graders.notebook.submitted_cells import read_cells
from graders.notebook.work_in_text import answers_left_in_text

T = TypeVar("T")
CHECKPOINTS = ".ipynb_checkpoints"
_MAX_NOTEBOOKS = 20


def without_checkpoints(files: dict[str, T]) -> dict[str, T]:
    return {name: data for name, data in files.items() if CHECKPOINTS not in name.split("/")}


def choose(skeleton: Skeleton, files: dict[str, bytes], others: Collection[str]) -> Rebuilt | None:
    """The student's one notebook; None if only the assignment's `others` notebooks are there.

    Jupyter's checkpoints count only where no notebook has an answer in it.
    """
    saved = without_checkpoints(files)
    checkpoints = {name: data for name, data in files.items() if name not in saved}
    if not checkpoints:
        return _among(skeleton, saved, others)
    chosen = _among(skeleton, saved, others) if any(map(is_notebook, saved)) else None
    if chosen and chosen.is_answered:
        return chosen
    try:
        earlier = _among(skeleton, checkpoints, [f"{name}-checkpoint" for name in others])
    except NeedsReview as review:
        if chosen and review.cause.kind == "other-assignment":
            return chosen
        raise
    return earlier if earlier and (earlier.is_answered or not chosen) else chosen


def _among(skeleton: Skeleton, files: dict[str, bytes], others: Collection[str]) -> Rebuilt | None:
    expected = f"{skeleton.name}.ipynb"
    names = sorted(filter(is_notebook, files), key=lambda name: (name != expected, name))
    if not names:
        found = {"".join(name.partition(f"{KIT}/")[:2]) for name in files}
        raise NeedsReview("no-notebook", ", ".join(sorted(found)) or "nothing")
    if len(names) > _MAX_NOTEBOOKS + len(others):
        raise NeedsReview("too-large", f"{_MAX_NOTEBOOKS} notebooks")
    candidates: dict[str, Rebuilt] = {}
    for name in names:
        if PurePosixPath(name).stem not in others:
            cells, notices = read_cells(name, files[name], skeleton.kernel)
            candidates[name] = rebuild(skeleton, cells)
            candidates[name].notices[:0] = dict.fromkeys(notices)
            if left := answers_left_in_text(skeleton, cells, candidates[name]):
                raise NeedsReview("work-in-text", ", ".join(left))
            renamed = renamed_exercises(skeleton, cells, candidates[name])
            if renamed and candidates[name].belongs:
                raise NeedsReview("earlier-release", ", ".join(renamed))
    ours = {name: rebuilt for name, rebuilt in candidates.items() if rebuilt.belongs}
    worked = {name: rebuilt for name, rebuilt in ours.items() if rebuilt.work}
    if not worked:
        # Beside a blank notebook, or none, a notebook with work in it may be the intended one.
        strays = [name for name, rebuilt in candidates.items() if rebuilt.work and name not in ours]
        if expected in strays or (not others and (strays or not ours)):
            raise NeedsReview("other-assignment", ", ".join(strays or candidates))
    if len({tuple(rebuilt.work) for rebuilt in worked.values()}) > 1:
        raise NeedsReview("several-attempts", ", ".join(worked))
    for name, rebuilt in (worked or ours).items():
        if name not in (expected, f"{skeleton.assignment}.ipynb"):  # a handout's name
            rebuilt.notices.insert(0, Notice("renamed", name.encode(errors="replace").decode()))
        return rebuilt
    return None
