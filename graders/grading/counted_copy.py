"""From a student's hand-ins to the one graded copy that counts."""

from collections.abc import Iterator, Sequence
from itertools import takewhile

from msgspec import structs

from graders.grading.autograded import Autograded
from graders.grading.executors import Job
from graders.grading.one_submission import Graded, for_review
from graders.notebook.choose_attempt import choose
from graders.notebook.effort import Effort, effort_in
from graders.notebook.expected_cells import Skeleton
from graders.notebook.notices import NeedsReview, Notice
from graders.records.hand_in import HandIn
from graders.records.results import Result


class Contest:
    """Under `attempts = "best"` it has several hand-ins; otherwise one."""

    def __init__(self, folders: Autograded, student: str) -> None:
        self._folders, self._student = folders, student
        latest = folders.hand_ins.keep(student, folders.hand_ins.latest(student))
        self._hand_ins = folders.hand_ins.to_grade(student, latest)
        self._chosen = folders.hand_ins.chosen(student)
        self._graded = {
            hand_in.digest: for_review(folders.plan, student, hand_in.files, cause)
            for hand_in in self._hand_ins
            if (cause := hand_in.cause or self._slip(hand_in))
        }

    def _slip(self, hand_in: HandIn) -> Notice | None:
        """An older submission, or a blank one after real work, counts only if the staff say so."""
        if len(self._hand_ins) > 1 or hand_in.id == self._chosen:
            return None
        if later := self._folders.hand_ins.overtaking(self._student, hand_in):
            return Notice("overtaken", self._folders.course.local_time(later))
        every, skeletons = self._folders.hand_ins.every(self._student), self._folders.plan.skeletons
        if not (earlier := list(takewhile(lambda other: other.id != hand_in.id, every))):
            return None
        for skeleton in skeletons:
            effort = _effort(skeleton, skeletons, hand_in)
            if effort is None or effort == Effort.ANSWERED:
                continue
            if any((_effort(skeleton, skeletons, other) or 0) > effort for other in earlier):
                return Notice("blank-after-work", f"{skeleton.name}.ipynb")
        return None

    def jobs(self) -> Iterator[Job]:
        waiting = [hand_in for hand_in in self._hand_ins if hand_in.digest not in self._graded]
        return (("grade", self._student, hand_in.files) for hand_in in waiting)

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
        is_chosen = self._hand_ins[best].id == self._chosen
        result = structs.replace(entered[best].result, is_chosen=is_chosen)
        if len(attempts) > 1:
            result = structs.replace(result, attempts=attempts)
        folders.write(Graded(result, entered[best].files), self._hand_ins[best].files)
        return result


def _effort(skeleton: Skeleton, skeletons: Sequence[Skeleton], hand_in: HandIn) -> Effort | None:
    """None if the notebook needs review, for which grading names a better cause."""
    others = {other.name for other in skeletons} - {skeleton.name}
    try:
        rebuilt = choose(skeleton, hand_in.files, others)
    except NeedsReview:
        return None
    if not any(slot.is_answer or slot.is_task for slot in skeleton.slots):
        return None
    return effort_in(skeleton, rebuilt) if rebuilt else Effort.BLANK
