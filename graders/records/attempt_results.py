"""The result of each hand-in, whether or not it counts. All of them can be recomputed."""

from pathlib import Path

from graders.course.folder import Course
from graders.files import Files, write_atomically
from graders.records.hand_in import id_of
from graders.records.results import RESULTS, Result, read_result


class AttemptResults:
    """Those under one state of the checks, given by its digest."""

    def __init__(self, course: Course, assignment: str, checks: str) -> None:
        self._root, self._checks = course.private / "attempts" / assignment, checks

    def _folder(self, student: str, id: str) -> Path:
        return self._root / student / id

    def result(self, student: str, id: str) -> Result | None:
        found = read_result(self._folder(student, id))
        return found if found and found.checks_digest == self._checks else None

    def copies(self, student: str, id: str) -> dict[str, bytes]:
        return {path.name: path.read_bytes() for path in self._folder(student, id).glob("*.ipynb")}

    def write(self, result: Result, copies: Files) -> None:
        folder = self._folder(result.student, id_of(result.submission_digest))
        for old in (folder / RESULTS, *folder.glob("*.ipynb")):
            old.unlink(missing_ok=True)
        for name, content in {**copies, RESULTS: result.to_json()}.items():
            write_atomically(folder / name, content)
