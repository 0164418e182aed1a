"""What a worker of the workspace does. It has only the practice plan and the release."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any

from msgspec import structs

from graders.course.folder import Course
from graders.errors import ArbresError
from graders.files import Files
from graders.grading.assignment_plan import Plan, load_practice_plan
from graders.grading.on_demand import KEPT_WARM, Settings
from graders.grading.run_notebook import notice_of
from graders.grading.turns import turn
from graders.kit.messages import Message, message
from graders.notebook.notices import NeedsReview
from graders.notebook.shipped_kit import CHECKS
from graders.sandbox.host.process import Killed, Stopped
from graders.sandbox.host.refusals import Refusal
from graders.sandbox.host.sandbox import Sandbox
from graders.sandbox.host.session import OverBudget
from graders.store.drafts import Texts
from graders.store.folders import Folders
from graders.store.progress import Progress
from graders.store.variants import numbered, variants_of
from graders.workspace.beginnings import MOST_MB, Beginning, Beginnings, new_bytes
from graders.workspace.draft_run import DraftRun, Place
from graders.workspace.paper import Paper, papers_of
from graders.workspace.self_check import SelfCheck


@dataclass(frozen=True)
class Request:
    assignment: str
    student: str
    drafts: dict[str, Texts]
    """Of each notebook, up to the one that is asked for."""
    first: str
    last: str
    """The keys of the first and of the last cell to show."""
    positions: Sequence[int] = ()
    variant: int | None = None


@dataclass(frozen=True)
class Answer:
    outputs: list[dict[str, Any]] = field(default_factory=list)
    """Those of the last cell, in the notebook format."""
    html: dict[str, str] = field(default_factory=dict)
    """By key."""
    progress: dict[str, Progress] = field(default_factory=dict)
    lines: list[tuple[str, int]] = field(default_factory=list)
    problem: Message | None = None
    """Why the run did not reach its end."""
    seconds_saved: float = 0.0
    """What this worker can spare the student's next run."""


STOPPED = Answer(problem=message("work.stopped"))


class _Assignment:
    def __init__(self, settings: Settings, name: str, stop: Any, beginnings: Beginnings) -> None:
        course = Course.open(settings.folder)
        self._course, self._variants = course, variants_of(course, name)
        self.plan = _for_drawing(load_practice_plan(course, name, settings.confined))
        self.beginnings = beginnings
        self._given = cache(self._read)
        self._stop = stop
        self._sandbox: Sandbox | None = None

    def _read(self, number: int | None) -> tuple[dict[str, Paper], SelfCheck]:
        course, name = self._course, self.plan.assignment
        variant, checks = numbered(self._variants, number), course.folder("release", name) / CHECKS
        papers = papers_of(course, name, Folders(course, name).editable, variant)
        return papers, SelfCheck(checks, course.words, variant)

    def with_variant(self, number: int | None) -> tuple[Place, dict[str, Paper]]:
        self._sandbox = self._sandbox or Sandbox(self.plan.policy, self.plan.found)
        plan, (papers, self_check) = self.plan.of(number), self._given(number)
        place = Place(plan, self._sandbox, self.beginnings, self_check, lambda: self._stop.value)
        return place, papers

    def close(self) -> None:
        self.beginnings.forget()
        if self._sandbox:
            self._sandbox.close()
        self._sandbox = None

    def answer(self, request: Request) -> Answer:
        (place, papers), left = self.with_variant(request.variant), None
        place.sandbox.grounds.refusals.clear()
        *earlier, (name, texts) = request.drafts.items()
        for own, draft in earlier:
            left = self._left_by(DraftRun(place, request.student, papers[own], draft, left))
        run = DraftRun(place, request.student, papers[name], texts, left)
        run.until(request.first, request.last, request.positions)
        words = place.self_check.words
        html = {key: output.html(words).strip() for key, output in run.outputs.items()}
        return Answer(
            run.outputs[request.last].in_notebook_format(words), html, run.progress, run.lines
        )

    def _left_by(self, run: DraftRun) -> Files | None:
        """At grading, a notebook finds the files that the earlier ones have written."""
        if not run.may_write:
            return run.left
        if found := self.beginnings.find(digest := f"left {run.digests[-1]}"):
            return found.left
        left = run.whole()
        if left and (size := new_bytes(left, {})) < MOST_MB * 2**19:
            self.beginnings.keep(
                digest, Beginning(self.plan.assignment, run.student, None, size, 1, left=left)
            )
        return left


class Runs:
    """`stop` is a shared value, which the service sets to end the run that is under way."""

    def __init__(self, settings: Settings, stop: Any) -> None:
        self._settings, self._stop = settings, stop
        self._ready: dict[str, _Assignment] = {}
        self._kept: dict[str, Beginning] = {}

    def close(self) -> None:
        for assignment in self._ready.values():
            assignment.close()

    def _for(self, name: str) -> _Assignment:
        """Only the latest few assignments keep their sandboxes."""
        if not (found := self._ready.pop(name, None)):
            found = _Assignment(self._settings, name, self._stop, Beginnings(name, self._kept))
        self._ready[name] = found
        for idle in list(self._ready.values())[:-KEPT_WARM]:
            idle.close()
        return found

    def warm(self, name: str) -> None:
        """Do now what the first run would otherwise wait for."""
        place, papers = self._for(name).with_variant(1)
        for paper in papers.values():
            DraftRun(place, "", paper, {}).prepare()

    def forget_idle(self) -> None:
        for assignment in self._ready.values():
            assignment.beginnings.forget_idle()

    def run(self, request: Request) -> Answer:
        assignment = self._for(request.assignment)
        with turn(alone=False, is_urgent=True):
            answer = _answered(assignment, request)
        return replace(answer, seconds_saved=assignment.beginnings.seconds_saved(request.student))


def _answered(assignment: _Assignment, request: Request) -> Answer:
    """A killed process may be a beginning that the student's own code has broken."""
    for mend in (partial(assignment.beginnings.forget, request.student), assignment.close):
        try:
            return assignment.answer(request)
        except Killed:
            mend()
        except Stopped:
            return STOPPED
        except OverBudget:
            return Answer(problem=notice_of(Refusal("notebook_seconds")).message)
        except NeedsReview as review:
            return Answer(problem=review.cause.message)
        except (ArbresError, OSError):
            raise  # the course's fault or the machine's, so it concerns every student
        except Exception as error:
            return Answer(problem=NeedsReview("unforeseen", repr(error)).cause.message)
    return Answer(problem=message("work.killed"))


def _for_drawing(plan: Plan) -> Plan:
    """Grading skips the cells that only draw, so its sandbox does not load what they need."""
    code = [slot.source for skeleton in plan.skeletons for slot in skeleton.slots]
    files = {**plan.policy.library, **plan.support}
    code += [data.decode(errors="replace") for name, data in files.items() if name.endswith(".py")]
    has_displays = any(slot.display_only for k in plan.skeletons for slot in k.slots)
    wanted = {"ipywidgets": True, "matplotlib.pyplot": has_displays}
    needed = [m for m, may in wanted.items() if may and any(m in text for text in code)]
    preload = tuple(dict.fromkeys([*plan.policy.preload, *needed]))
    return replace(plan, policy=structs.replace(plan.policy, preload=preload))
