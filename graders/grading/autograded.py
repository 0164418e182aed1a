"""Writing a student's folder in `autograded/`, from the ledger."""

import os
import shutil
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from graders.course.folder import Course
from graders.files import Files, fill, mode_of, write_atomically
from graders.grading.assignment_plan import Plan
from graders.grading.one_submission import companions
from graders.store.results import RESULTS, Result


@dataclass(frozen=True)
class Autograded:
    course: Course
    plan: Plan

    def folder(self, student: str) -> Path:
        return self.course.folder("autograded", self.plan.assignment, student)

    def shows(self, result: Result, notebooks: Collection[str]) -> bool:
        folder = self.folder(result.student)
        is_whole = all((folder / name).is_file() for name in (RESULTS, *notebooks))
        return is_whole and (folder / RESULTS).read_bytes() == result.to_json()

    def write(self, result: Result, notebooks: Files, submitted: dict[str, bytes]) -> None:
        student, folder = result.student, self.folder(result.student)
        # results.json comes last: until it is replaced, the folder is still to write.
        written = {**companions(self.plan, submitted), **notebooks, RESULTS: result.to_json()}
        if not self.shows(result, ()):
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
