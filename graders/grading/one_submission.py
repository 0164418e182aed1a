"""Grading one submission: from its bytes to a result and graded files, with no database."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import PurePosixPath
from typing import Any

from msgspec import UNSET

from graders.errors import ArbresError
from graders.grading.assignment_plan import Plan
from graders.grading.graded_notebook import graded_notebook, running_notebook
from graders.grading.other_variants import values_of
from graders.grading.run_notebook import Execution, Harmless, TimedFailure, notice_of, to_run
from graders.grading.sessions import start_session
from graders.grading.turns import turn
from graders.judge.judge import Unwatched
from graders.judge.properties import DriveError, PropertyError
from graders.judge.verdict import Verdict
from graders.lms.archive import common_folder, is_notebook
from graders.notebook.choose_attempt import choose, without_checkpoints
from graders.notebook.expected_cells import Skeleton
from graders.notebook.modules import with_modules
from graders.notebook.notices import NeedsReview, Notice
from graders.notebook.repair import Rebuilt, rebuild
from graders.notebook.self_checks import KIT
from graders.notebook.submitted_cells import Cell
from graders.notebook.syntax import MAX_CHARACTERS
from graders.sandbox.host.process import Killed
from graders.sandbox.host.refusals import Refusal
from graders.sandbox.host.sandbox import Sandbox
from graders.sandbox.host.session import OverBudget
from graders.sandbox.host.wire import Trick
from graders.sandbox.host.workspace import with_folders
from graders.store.folders import RESERVED, digest, stamp_in, time_of
from graders.store.results import RESULTS, CellResult, Result

_NOTHING = Harmless()
_REPEATS = 3  # of a test that measures time, for as long as the machine is busy


@dataclass(frozen=True)
class Graded:
    result: Result
    files: dict[str, bytes]
    """The graded notebooks."""
    met: Harmless = _NOTHING
    """What would be harmless in any submission, if this were the model answer."""


def grade_submission(
    plan: Plan,
    sandbox: Sandbox,
    student: str,
    files: dict[str, bytes],
    harmless: Harmless | None = _NOTHING,
) -> Graded:
    """Never fails because of the submission: what cannot be graded needs review.

    For `harmless`, see `Execution`.
    """
    if plan.variants:
        return for_review(plan, student, files, Notice("no-variant"))
    try:
        return _undisturbed(
            plan, sandbox, partial(_graded, plan, sandbox, student, files, harmless)
        )
    except NeedsReview as review:
        return for_review(plan, student, files, review.cause)
    except PropertyError as error:
        kind = "drive" if isinstance(error, DriveError) else "property"
        return for_review(plan, student, files, NeedsReview(kind, error).cause)
    except Unwatched as error:
        return for_review(plan, student, files, NeedsReview("seen-unwatched", error).cause)
    except OverBudget:
        return for_review(plan, student, files, notice_of(Refusal("notebook_seconds")))
    except (ArbresError, OSError):
        raise  # the course's fault or the machine's, so it concerns every student
    except Exception as error:
        return for_review(plan, student, files, NeedsReview("unforeseen", repr(error)).cause)


def _undisturbed(plan: Plan, sandbox: Sandbox, run: Callable[[bool], Graded]) -> Graded:
    """Run again after what may be the machine's fault. `run` is told whether it repeats a test."""
    kills = repeats = 0
    while True:
        try:
            with turn(alone=bool(repeats) and not plan.is_practice, is_urgent=plan.is_practice):
                return run(bool(repeats))
        except Killed:
            sandbox.restart()
            if (kills := kills + 1) > 1:
                raise NeedsReview("killed") from None
        except TimedFailure:
            repeats += 1
        except NeedsReview as review:
            if review.cause.kind != "busy" or (repeats := repeats + 1) > _REPEATS:
                raise


def for_review(plan: Plan, student: str, files: dict[str, bytes], cause: Notice) -> Graded:
    """No score, and notebooks that name the cause, which Formgrader can still mark by hand."""
    graded_files = {}
    for skeleton in plan.skeletons:
        rebuilt = None
        if cause.shows_work:
            with suppress(NeedsReview):  # one notebook among several may be unreadable
                rebuilt = chosen_notebook(plan, skeleton, files)
        rebuilt = rebuilt or rebuild(skeleton, [])
        graded_files[f"{skeleton.name}.ipynb"] = graded_notebook(skeleton, rebuilt, {}, {}, [cause])
    result = Result(status="needs_review", cause=cause, **_identity(plan, student, files, []))
    return Graded(result, graded_files)


def chosen_notebook(plan: Plan, skeleton: Skeleton, files: dict[str, bytes]) -> Rebuilt | None:
    if skeleton.modules and not (skeleton.is_to_fill or any(map(is_notebook, files))):
        return rebuild(
            skeleton,
            [Cell(s.kind, s.visible, s.id, s.labels if s.grade_id else {}) for s in skeleton.slots],
        )
    rebuilt = choose(skeleton, files, {other.name for other in plan.skeletons} - {skeleton.name})
    written = (piece for piece in (to_run(rebuilt) if rebuilt else ()) if not piece.is_masters)
    if any(len(piece.source) > MAX_CHARACTERS for piece in written):
        raise NeedsReview("too-large", f"{MAX_CHARACTERS:,} characters in a code cell")
    return rebuilt


def _graded(
    plan: Plan,
    sandbox: Sandbox,
    student: str,
    files: dict[str, bytes],
    harmless: Harmless | None,
    is_repeat: bool,
) -> Graded:
    chosen = [chosen_notebook(plan, skeleton, files) for skeleton in plan.skeletons]
    if not any(chosen):
        raise NeedsReview("other-assignment", ", ".join(filter(is_notebook, files)))
    last = [rebuilt for rebuilt in chosen if rebuilt][-1]
    graded_files: dict[str, bytes] = {}
    exercises: dict[str, Verdict] = {}
    notebooks: dict[str, dict[str, CellResult]] = {}
    repairs: list[Notice] = []
    tricks: list[Trick] = []
    right_for: dict[str, list[int]] = {}
    own = with_modules(plan.skeletons[0].modules, companions(plan, files))
    added, left = dict(own), None
    sandbox.grounds.refusals.clear()
    for skeleton, rebuilt in zip(plan.skeletons, chosen, strict=True):
        name = f"{skeleton.name}.ipynb"
        if rebuilt is None:  # as in nbgrader, one missing notebook among several scores 0
            repairs.append(Notice("notebook-missing", name))
            graded = [slot for slot in skeleton.slots if slot.points is not None]
            notebooks[skeleton.name] = {s.grade_id: CellResult(0, s.points) for s in graded}
            continue
        added[name], pieces = running_notebook(skeleton, rebuilt.pieces), to_run(rebuilt)
        cells = [piece.source for piece in pieces]
        session, done = start_session(
            plan, sandbox, student, skeleton.name, cells, added, left, afresh=is_repeat
        )
        with session:
            execution = Execution(plan, skeleton, rebuilt, session, harmless, own, is_repeat)
            execution.run_cells({pieces[index]: run for index, run in done.items()})
            verdicts = execution.verdicts()
            if rebuilt is not last and (left := session.left()) is None:
                raise NeedsReview(notice_of(Refusal("disk_mb")).kind)
            right_for |= execution.right_for(verdicts)
        added = {}
        notices = rebuilt.notices + execution.notices
        graded_files[name] = graded_notebook(
            skeleton, rebuilt, execution.outputs, verdicts, notices
        )
        notebooks[skeleton.name] = execution.cell_results()
        exercises |= verdicts
        repairs += notices
        tricks += execution.tricks
    untouched = {verdict.mistake for verdict in exercises.values() if verdict.groups} == {"stub"}
    if untouched and (extra := _own_files(plan, files)):
        raise NeedsReview("work-elsewhere", ", ".join(extra))
    score = sum(cell.score or 0 for cells in notebooks.values() for cell in cells.values())
    result = Result(
        status="graded",
        score=round(score, 6),
        exercises=exercises,
        notebooks=notebooks,
        values_of=next(filter(None, (values_of(plan, r.other_values) for r in chosen if r)), UNSET),
        right_for=right_for or UNSET,
        **_identity(plan, student, files, repairs),
    )
    return Graded(
        result, graded_files, Harmless(list(sandbox.grounds.refusals), list(dict.fromkeys(tricks)))
    )


def _identity(
    plan: Plan, student: str, files: dict[str, bytes], repairs: list[Notice]
) -> dict[str, Any]:
    submitted_at = time_of(files, plan.zone)
    if not submitted_at and (stamp := stamp_in(files)):
        repairs = [*repairs, Notice("bad-timestamp", stamp[:60])]
    return {
        "assignment": plan.assignment,
        "student": student,
        "max_score": plan.max_score,
        "repairs": repairs,
        "submitted_at": submitted_at,
        "submission_digest": digest(files),
        "checks_digest": plan.digest,
        "basis": plan.fingerprint,
        "variant": plan.variant or UNSET,
    }


def _own_files(plan: Plan, files: dict[str, bytes]) -> list[str]:
    """Those that are neither notebooks nor part of the release, in whatever folder."""
    usual = {"requirements.txt", *RESERVED, *plan.support, *plan.skeletons[0].modules}

    def is_usual(parts: list[str]) -> bool:
        return KIT in parts or any("/".join(parts[i:]) in usual for i in range(len(parts)))

    return sorted(name for name in files if not is_notebook(name) and not is_usual(name.split("/")))


def companions(plan: Plan, files: dict[str, bytes]) -> dict[str, bytes]:
    """The student's files beside the notebook, unless they are in the way of ours."""
    files = without_checkpoints(files)
    folder = common_folder(tuple(name.split("/")) for name in files if is_notebook(name))
    wrapper = "".join(f"{part}/" for part in folder)
    beside = {n.removeprefix(wrapper): data for n, data in files.items() if n.startswith(wrapper)}
    theirs = {n: data for n, data in beside.items() if not is_notebook(n) and n not in RESERVED}
    if theirs:
        graded_files = (f"{skeleton.name}.ipynb" for skeleton in plan.skeletons)
        ours = {RESULTS, KIT, *RESERVED, *plan.support, *graded_files}
        taken = with_folders(dict.fromkeys(ours, b""))
        theirs = {
            name: data
            for name, data in theirs.items()
            if name not in taken and ours.isdisjoint(map(str, PurePosixPath(name).parents))
        }
    return theirs | {name: files[name] for name in RESERVED if name in files}
