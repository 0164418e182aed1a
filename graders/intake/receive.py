"""One hand-in into `submitted/`, so that neither a kill nor a full disk loses any.

It is written whole beside the student's folder, as RECEIVED. Only renaming is then left, which
`finish_receiving` does again after a kill.
"""

import shutil
from collections.abc import Collection, Mapping
from datetime import datetime
from pathlib import Path

from graders.course.folder import Course
from graders.course.layout import beside
from graders.course.state import write_state
from graders.files import fill, flush
from graders.intake.write_submitted import collected_digests, collected_file, set_aside
from graders.records.hand_ins import HandIns
from graders.records.submitted_files import TIMESTAMP

_RECEIVED = "received"


def receive(
    course: Course,
    assignment: str,
    student: str,
    files: Mapping[str, bytes | Path],
    time: datetime | None,
    notebooks: Collection[str] = (),
) -> str:
    """Returns its id, once it is on disk. On an OSError, the one before still stands.

    Those of the assignment's `notebooks` that it lacks are carried over from the `current` one.
    """
    folder = course.folder("submitted", assignment, student)
    draft, received = beside(folder, "receiving"), beside(folder, _RECEIVED)
    stamp = {TIMESTAMP: f"{time:%Y-%m-%d %H:%M:%S.%f} UTC".encode()} if time else {}
    with course.lock("receiving"):
        others = {*notebooks} - {*files}
        if others and (before := HandIns(course, assignment).current(student)):
            files = {**{name: before.paths[name] for name in others & {*before.paths}}, **files}
        try:
            shutil.rmtree(draft, ignore_errors=True)
            fill(draft, {**files, **stamp})
            flush(*draft.iterdir(), draft)
            shutil.rmtree(received, ignore_errors=True)
            draft.rename(received)
            return _finish(course, assignment, student)
        except OSError:
            shutil.rmtree(draft, ignore_errors=True)
            if folder.is_dir():
                shutil.rmtree(received, ignore_errors=True)
            raise


def finish_receiving(course: Course, assignment: str) -> None:
    for student in course.hidden_beside("submitted", assignment, _RECEIVED):
        with course.lock("receiving"):
            if beside(course.folder("submitted", assignment, student), _RECEIVED).is_dir():
                _finish(course, assignment, student)


def _finish(course: Course, assignment: str, student: str) -> str:
    hand_ins, folder = HandIns(course, assignment), course.folder("submitted", assignment, student)
    new, old = hand_ins.read(beside(folder, _RECEIVED)), beside(folder, "old")
    before = hand_ins.latest(student) if folder.is_dir() else None
    is_kept = before and hand_ins.is_kept(student, before) and _names(folder) == {*before.digests}
    if student in (collected := collected_digests(course, assignment)):
        del collected[student]  # or `collect` would take the new files for a repair of its own
        write_state(collected_file(course, assignment), collected)
    if (kept := hand_ins.keep(student, new).folder) != new.folder:
        flush(
            *kept.iterdir(),
            *(path for path in (kept, *kept.parents) if course.root in path.parents),
        )
    shutil.rmtree(old, ignore_errors=True)
    if is_kept:
        folder.rename(old)
    else:
        set_aside(course, assignment, student)
    new.folder.rename(folder)
    flush(*(path for path in folder.parents if course.root in path.parents))
    shutil.rmtree(old, ignore_errors=True)
    course.share(folder)
    return new.id


def _names(folder: Path) -> set[str]:
    return {path.name for path in folder.iterdir()}
