"""A handout for each student, for variants without the service."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

from graders.authoring.handout import HANDOUTS, download
from graders.course.folder import Course
from graders.errors import ArbresError
from graders.files import write_atomically
from graders.store.registered import students_of
from graders.store.variants import deal, seen_by, variants_of


def _downloads(course: Course, assignment: str) -> Callable[[int], tuple[str, bytes]]:
    variants = variants_of(course, assignment)
    return cache(lambda number: download(course, assignment, variants[number - 1]))


def own_handouts(course: Course, assignment: str) -> dict[str, bytes]:
    """By `STUDENT/FILE`, for the whole roster. Each student has then seen their variant."""
    if not variants_of(course, assignment):
        raise ArbresError(
            f"{assignment} was not released with variants, so one file suits every student: run "
            f"`arbres handout {assignment}`."
        )
    if not (students := students_of(course)):
        raise ArbresError(
            "The roster is empty. Add the students first, with `arbres links --roster FILE` or "
            "on the Students page."
        )
    file_of = _downloads(course, assignment)
    file_of(1)  # if this fails, nothing is dealt
    dealt = deal(course, assignment, students)
    return {f"{student}/{file_of(n)[0]}": file_of(n)[1] for student, n in dealt.items()}


def write_own_handouts(course: Course, assignment: str) -> tuple[Path, int]:
    """Returns their folder, and how many there are."""
    folder = course.root / HANDOUTS / assignment
    with course.locked():
        made = {folder / name: c for name, c in own_handouts(course, assignment).items()}
        for path, content in made.items():
            write_atomically(path, content)
        for path in {*_written(course, assignment)} - {*made}:
            path.unlink()
    return folder, len(made)


def are_outdated(course: Course, assignment: str) -> bool:
    """Whether a student's file in `handouts/` is not what the release now gives them."""
    if not (paths := _written(course, assignment)):
        return False
    seen, file_of = seen_by(course, assignment), _downloads(course, assignment)
    owned = ((path, seen.get(path.parent.name)) for path in paths)
    return any(not number or path.read_bytes() != file_of(number)[1] for path, number in owned)


def _written(course: Course, assignment: str) -> list[Path]:
    folder = course.root / HANDOUTS / assignment
    return [*folder.glob(f"*/{assignment}.ipynb"), *folder.glob(f"*/{assignment}.zip")]
