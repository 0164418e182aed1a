"""From a student's hand-ins to the one graded copy that counts."""

from collections.abc import Iterator

from msgspec import structs

from graders.grading.autograded import Autograded
from graders.grading.executors import Job
from graders.grading.one_submission import Graded, for_review
from graders.records.results import Result


class Contest:
    """Under `attempts = "best"` it has several hand-ins; otherwise one."""

    def __init__(self, folders: Autograded, student: str) -> None:
        self._folders, self._student = folders, student
        folders.hand_ins.keep(student, latest := folders.hand_ins.latest(student))
        self._hand_ins = folders.hand_ins.to_grade(student, latest)
        self._graded = {
            hand_in.digest: for_review(folders.plan, student, hand_in.files, hand_in.cause)
            for hand_in in self._hand_ins
            if hand_in.cause
        }

    def jobs(self) -> Iterator[Job]:
        return (("grade", self._student, h.files) for h in self._hand_ins if not h.cause)

    def enter(self, graded: Graded) -> None:
        self._graded[graded.result.submission_digest] = graded

    @property
    def is_over(self) -> bool:
        return len(self._graded) == len(self._hand_ins)

    def write(self) -> Result:
        entered = [self._graded[hand_in.digest] for hand_in in self._hand_ins]
        attempts = [graded.result.attempt for graded in entered]
        folders = self._folders
        best = folders.hand_ins.best(
            self._student, self._hand_ins, attempts, folders.plan.max_score
        )
        result = entered[best].result
        if len(attempts) > 1:
            result = structs.replace(result, attempts=attempts)
        folders.write(Graded(result, entered[best].files), self._hand_ins[best].files)
        return result
