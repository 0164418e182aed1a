"""The feedback pages as the zip that Moodle's "Upload multiple feedback files" takes."""

import io
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from graders.course.folder import Course
from graders.files import write_atomically
from graders.intake.roster import participants
from graders.lms.layouts import moodle_feedback_name


def write_moodle_zip(
    course: Course, assignment: str, pages: Mapping[str, Sequence[Path]]
) -> Path | None:
    """`pages` are by student. There is no zip unless the work was collected from Moodle."""
    if not (numbered := participants(course, assignment)):
        return None
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for person in numbered.values():
            theirs = pages.get(person.student_id, ())
            for page in theirs:
                title = course.words("page.file") + ("" if len(theirs) == 1 else f"-{page.stem}")
                archive.write(page, moodle_feedback_name(person, title))
    path = course.root / "reports" / f"{assignment}-feedback.zip"
    write_atomically(path, buffer.getvalue())
    return path
