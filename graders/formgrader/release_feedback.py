"""Release Feedback, which sends a page only while it says what is true today."""

from pathlib import Path

from bs4 import BeautifulSoup
from nbgrader.exchange.default import ExchangeReleaseFeedback

from graders.course.folder import Course
from graders.course.selection import selected_assignments, selected_students
from graders.errors import ArbresError
from graders.records.standing import Standing, standings
from graders.records.windows import refuse_early_feedback
from graders.reports.feedback import Feedback


class ReleaseFeedback(ExchangeReleaseFeedback):  # type: ignore[misc]
    def copy_files(self) -> None:
        course = Course.of(self)
        try:
            with course.locked():
                held = [s for a in selected_assignments(course) for s in self._send(course, a)]
        except ArbresError as error:
            self.fail(str(error))
        if held:
            self.fail(f"No feedback was released to {', '.join(held)}.")

    def _send(self, course: Course, assignment: str) -> list[str]:
        """Returns those whose feedback is held back."""
        refuse_early_feedback(course, assignment, f"run `arbres publish {assignment} --now` first")
        writer, held = Feedback(course, assignment), []
        steps = ("submitted", "feedback")
        asked = {s for step in steps for s in selected_students(course, step, assignment)}
        for standing in standings(course, assignment, sorted(asked)):
            folder = course.folder("feedback", assignment, standing.student)
            if not standing.handed_in and not any(folder.glob("*.html")):
                continue
            if fault := self._fault(writer, standing, folder):
                self.log.error("%s: %s.", standing.student, fault)
                held.append(standing.student)
            else:
                self.src_path = str(folder)
                super().copy_files()
        return held

    def _fault(self, writer: Feedback, standing: Standing, folder: Path) -> str:
        if not standing.handed_in:
            return "there is nothing in submitted/ any more"
        if not standing.result:
            cause = standing.why or "this submission is not graded"
            return f"{cause}. Autograde it, then generate its feedback"
        if not any(folder.glob("*.html")):
            return "there is no page yet. Generate its feedback"
        if "graders." in str(self.config.GenerateFeedback.exporter_class):
            for name, page in writer.pages(standing).items():
                # A hook may have added to the page.
                written = (folder / name).read_bytes() if (folder / name).is_file() else b""
                if written != page and _text(page) not in _text(written):
                    return "the page is out of date. Generate its feedback again"
        return ""


def _text(page: bytes) -> str:
    main = BeautifulSoup(page.decode(errors="replace"), "html.parser").main
    return main.get_text() if main else ""
