"""A slip never replaces real work: an older or a blank submission must be chosen to count."""

from contextlib import suppress

from graders.grading.assignment_plan import Plan
from graders.grading.one_submission import chosen_notebook
from graders.notebook.effort import Effort, effort_in
from graders.notebook.expected_cells import Skeleton
from graders.notebook.modules import file_for, is_untouched
from graders.notebook.notices import NeedsReview, Notice
from graders.records.history import History, Rule
from graders.store.archive import Lost
from graders.store.facts import Submission
from graders.store.inbox import Inbox

SLIPS = ("overtaken", "blank-after-work", "text-after-code")


def slip_in(
    submission: Submission, history: History, rule: Rule, plan: Plan, inbox: Inbox
) -> Notice | None:
    if later := rule.overtaking(history, submission):
        return Notice("overtaken", rule.deadlines.course.local_time(later))

    def effort(skeleton: Skeleton, each: Submission) -> Effort | None:
        """None if the notebook needs review, for which grading names a better cause."""
        with suppress(NeedsReview):
            rebuilt = chosen_notebook(plan, skeleton, inbox.files(each))
            return effort_in(skeleton, rebuilt) if rebuilt else Effort.BLANK
        return None

    def has_work(module: str, stub: bytes, each: Submission) -> bool:
        files = inbox.files(each)
        return any(not is_untouched(stub, files[name]) for name in file_for(module, files))

    for skeleton in plan.skeletons:
        own = effort(skeleton, submission) if skeleton.is_to_fill else None
        if own is not None and own != Effort.ANSWERED:
            try:
                is_slip = any((effort(skeleton, e) or 0) > own for e in history.beside(submission))
            except Lost:  # it may well have had work in it
                is_slip = True
            if is_slip:
                kind = "text-after-code" if own == Effort.NO_CODE else "blank-after-work"
                return Notice(kind, f"{skeleton.name}.ipynb")
    for module, stub in plan.skeletons[0].modules.items():
        try:
            others = (has_work(module, stub, each) for each in history.beside(submission))
            is_slip = not has_work(module, stub, submission) and any(others)
        except Lost:
            is_slip = True
        if is_slip:
            return Notice("blank-after-work", module)
    return None
