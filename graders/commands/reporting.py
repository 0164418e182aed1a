"""`arbres report`."""

import os
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from graders.commands.output import progress, say
from graders.commands.standings import refuse_other_language
from graders.course.folder import Course
from graders.files import write_atomically
from graders.grading.executors import in_parallel
from graders.records.standing import Standing
from graders.reports.class_report import report_html
from graders.reports.feedback import Feedback


def report(course: Course, assignment: str) -> None:
    refuse_other_language(course, assignment)
    path = course.root / "reports" / f"{assignment}.html"
    # Not in feedback/, which may be missing or old, and from which nbgrader releases.
    folder = path.with_name(f"{assignment}-copies")
    linked: dict[Path, tuple[Standing, str]] = {}

    def link(standing: Standing, notebook: str) -> str:
        name = f"{standing.student}/{notebook}.html"
        linked[folder / name] = standing, notebook
        return quote(os.fsencode(f"{folder.name}/{name}"))

    with course.locked():
        page = report_html(course, assignment, link)
        _write_copies(Feedback(course, assignment), linked)
        write_atomically(path, page.encode(errors="replace"))
        for old in {*folder.glob("*/*.html")} - {*linked}:
            old.unlink()
            with suppress(OSError):  # the folder has other pages
                old.parent.rmdir()
    say(f"Open the class report: {path}")


def _write_copies(feedback: Feedback, linked: dict[Path, tuple[Standing, str]]) -> None:
    def write(path: Path) -> None:
        write_atomically(path, feedback.page(*linked[path]))

    if linked:
        with in_parallel(write, list(linked)) as written:
            list(progress(written, len(linked), "Writing"))
