"""The folders of `autograded/`: what is in one, and whether it is still true."""

import os
import shutil
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from graders.course.folder import Course
from graders.files import fill, mode_of, write_atomically
from graders.grading.assignment_plan import Plan
from graders.grading.one_submission import Graded, companions
from graders.records.hand_ins import HandIns
from graders.records.results import RESULTS, Result, read_result

_WORTH_ANOTHER_TRY = ("unforeseen", "killed", "busy")


@dataclass(frozen=True)
class Autograded:
    course: Course
    plan: Plan

    @cached_property
    def hand_ins(self) -> HandIns:
        return HandIns(self.course, self.plan.assignment)

    def folder(self, student: str) -> Path:
        return self.course.folder("autograded", self.plan.assignment, student)

    def is_fresh(self, student: str, result: Result | None) -> bool:
        return (
            result is not None
            and (result.student, result.checks_digest) == (student, self.plan.digest)
            and not (result.cause and result.cause.kind in _WORTH_ANOTHER_TRY)
            and self.hand_ins.counted(result) is not None
            and all(
                (self.folder(student) / f"{name}.ipynb").exists()
                for name, cells in result.notebooks.items()
                if any(cell.answer is not None for cell in cells.values())
            )
        )

    def write(self, graded: Graded, submitted: dict[str, bytes]) -> None:
        student, folder = graded.result.student, self.folder(graded.result.student)
        written = companions(self.plan, submitted) | graded.files
        # results.json comes last: until it is replaced, the submission still counts as to do.
        written[RESULTS] = graded.result.to_json()
        if not (before := read_result(folder)) or before.to_json() != written[RESULTS]:
            stale = self.course.folder("feedback", self.plan.assignment, student)
            shutil.rmtree(stale, ignore_errors=True)
        for old in sorted(folder.rglob("*"), reverse=True):
            if old.is_dir() and not old.is_symlink():
                if not any(old.iterdir()):
                    old.rmdir()
            elif old.relative_to(folder).as_posix() not in written:
                old.unlink()
        self._link_side_files(folder, [name for name in self.plan.support if name not in written])
        for name, content in written.items():
            write_atomically(folder / name, content)
        self.course.share(folder)

    def _link_side_files(self, folder: Path, names: list[str]) -> None:
        """The whole class shares one copy of each."""
        for parent in {name.rpartition("/")[0] for name in names}:
            (folder / parent).mkdir(parents=True, exist_ok=True)
        for name in names:
            try:
                os.link(f"{self._side_files}/{name}", f"{folder}/{name}")
            except OSError:  # the file system has no hard links
                (folder / name).write_bytes(self.plan.support[name])

    @cached_property
    def _side_files(self) -> Path:
        versions = self.course.private / "side-files" / self.plan.assignment
        if not (current := versions / self.plan.support_digest).is_dir():
            shutil.rmtree(versions, ignore_errors=True)
            fill(draft := versions / "draft", self.plan.support)
            for name, content in self.plan.support.items():
                (draft / name).chmod(mode_of(content) & 0o555)
            draft.rename(current)
        return current
