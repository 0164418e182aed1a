"""The results of one plan: whether a stored one still stands, and adding another to the ledger."""

from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec import structs

from graders.course.folder import Course
from graders.course.hooks import call_hook, hook_of
from graders.files import Files, fill
from graders.grading.assignment_plan import Plan
from graders.grading.one_submission import Graded, for_review
from graders.grading.slips import SLIPS
from graders.notebook.notices import Notice
from graders.records.history import History, partners_with
from graders.store import journal
from graders.store.archive import Lost
from graders.store.facts import StoredResult, Submission, new_key
from graders.store.folders import digest
from graders.store.inbox import Inbox
from graders.store.recorded import graded_notebook, result_of, stored_result

_WORTH_ANOTHER_TRY = ("unforeseen", "killed", "busy", "lost")


class PlanResults:
    """With `retries`, a result that may be the machine's fault does not stand."""

    def __init__(self, course: Course, plan: Plan, retries: bool) -> None:
        self.course, self.plan, self.inbox = course, plan, Inbox(course, plan.assignment)
        self._retried = _WORTH_ANOTHER_TRY if retries else ()

    def stands(self, result: StoredResult) -> bool:
        if result.checks != self.plan.digest or result.cause in self._retried:
            return False
        is_whole = all(graded_notebook(self.course, result, name) for name in result.files)
        return is_whole and result_of(self.course, result) is not None

    def is_run(self, result: StoredResult | None) -> bool:
        """Whether this is what running its submission today would give."""
        return bool(result and result.cause not in SLIPS and self.stands(result))

    def files_of(self, submission: Submission) -> tuple[dict[str, bytes], Notice | None]:
        """Its files, and why it cannot be run, if it cannot."""
        try:
            return self.inbox.files(submission), submission.cause
        except Lost:
            return {}, Notice("lost", submission.id)

    def to_run(
        self, submission: Submission, history: History
    ) -> tuple[dict[str, bytes], Notice | None]:
        """As `files_of`, for a final run. The course's hook changes the latest submission in
        `submitted/`; an earlier one that it has not changed is given to it here, as a copy."""
        files, cause = self.files_of(submission)
        is_earlier = submission is not history.rows[-1] and submission.route != "hook"
        if cause or not (is_earlier and hook_of(self.course, "Autograde", "pre")):
            return files, cause
        with TemporaryDirectory() as name:
            fill(folder := Path(name), files)
            who = submission.assignment, submission.student
            call_hook(self.course, "Autograde", "pre", *who, folder)
            return files | {path.name: path.read_bytes() for path in folder.glob("*.ipynb")}, None

    def add(self, submission: Submission, graded: Graded, compared: str = "") -> None:
        """It may come from the run of a partner's copy of the submission."""
        own = structs.replace(graded.result, student=submission.student)
        result = stored_result(self.course, submission, own, graded.files, compared)
        journal.append(self.course, [result])

    def borrow(
        self, submission: Submission, history: History, files: Files, compared: str = ""
    ) -> bool:
        """Add the result that a partner has for these same files, if one has it."""
        for theirs in partners_with(self.course, submission, history):
            stored = (twin := theirs.find(submission.id)) and theirs.results.get(twin.key)
            result = stored and self.is_run(stored) and result_of(self.course, stored)
            if stored and result and result.submission_digest == digest(files):
                notebooks = {n: graded_notebook(self.course, stored, n) for n in stored.files}
                self.add(submission, Graded(result, notebooks), compared)
                return True
        return False

    def add_review(
        self, submission: Submission, cause: Notice, variant: int | None, compared: str = ""
    ) -> None:
        files = self.files_of(submission)[0]
        graded = for_review(self.plan.of(variant), submission.student, files, cause)
        known = {"submission_digest": submission.digest, "submitted_at": submission.time}
        self.add(
            submission, Graded(structs.replace(graded.result, **known), graded.files), compared
        )

    def add_again(self, result: StoredResult, compared: str) -> None:
        """The same result, now that its submission is known not to be a slip."""
        journal.append(self.course, [structs.replace(result, key=new_key(), compared=compared)])
