"""Grading one submission: from its bytes to a result and graded files, with no database."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from graders.errors import ArbresError
from graders.grading.assignment_plan import Plan
from graders.grading.graded_copy import graded_copy
from graders.grading.run_notebook import Execution
from graders.judge.verdict import Verdict
from graders.lms.archive import common_folder, is_notebook
from graders.notebook.choose_attempt import choose
from graders.notebook.notices import NeedsReview, Notice
from graders.notebook.repair import rebuild
from graders.notebook.self_checks import KIT
from graders.records.deadlines import read_timestamp
from graders.records.results import RESULTS, CellResult, Result
from graders.records.submitted_files import RESERVED, TIMESTAMP, digest
from graders.sandbox.host.process import Sandbox
from graders.sandbox.host.session import Session


@dataclass(frozen=True)
class Graded:
    result: Result
    files: dict[str, bytes]
    """What goes into the autograded folder, beside results.json."""


def grade_submission(plan: Plan, sandbox: Sandbox, student: str, files: dict[str, bytes]) -> Graded:
    """Never fails because of the submission: what cannot be graded needs review."""
    try:
        return _graded(plan, sandbox, student, files)
    except NeedsReview as review:
        return for_review(plan, student, files, review.cause)
    except (ArbresError, OSError):
        raise  # the course's fault or the machine's, so it concerns every student
    except Exception as error:
        return for_review(plan, student, files, NeedsReview("unforeseen", repr(error)).cause)


def for_review(plan: Plan, student: str, files: dict[str, bytes], cause: Notice) -> Graded:
    """No score, and blank copies that name the cause, which Formgrader can still mark by hand."""
    copies = {
        f"{skeleton.name}.ipynb": graded_copy(
            skeleton, rebuild(skeleton, []).pieces, {}, {}, [cause]
        )
        for skeleton in plan.skeletons
    }
    result = Result(status="needs_review", cause=cause, **_identity(plan, student, files, []))
    return Graded(result, _companions(plan, files) | copies)


def _graded(plan: Plan, sandbox: Sandbox, student: str, files: dict[str, bytes]) -> Graded:
    companions = _companions(plan, files)
    names = {skeleton.name for skeleton in plan.skeletons}
    chosen = [choose(skeleton, files, names - {skeleton.name}) for skeleton in plan.skeletons]
    if not any(chosen):
        raise NeedsReview("other-assignment", ", ".join(filter(is_notebook, files)))
    copies: dict[str, bytes] = {}
    exercises: dict[str, Verdict] = {}
    notebooks: dict[str, dict[str, CellResult]] = {}
    repairs: list[Notice] = []
    for skeleton, rebuilt in zip(plan.skeletons, chosen, strict=True):
        if rebuilt is None:  # as in nbgrader, one missing notebook among several scores 0
            repairs.append(Notice("notebook-missing", f"{skeleton.name}.ipynb"))
            graded = [slot for slot in skeleton.slots if slot.points is not None]
            notebooks[skeleton.name] = {s.grade_id: CellResult(0, s.points) for s in graded}
            continue
        with Session(sandbox, companions) as session:
            execution = Execution(skeleton, rebuilt, session)
            execution.run_cells()
            verdicts = execution.verdicts(plan)
        notices = rebuilt.notices + execution.notices
        copy = graded_copy(skeleton, rebuilt.pieces, execution.outputs, verdicts, notices)
        copies[f"{skeleton.name}.ipynb"] = copy
        notebooks[skeleton.name] = execution.cell_results(verdicts)
        exercises |= verdicts
        repairs += notices
    untouched = {verdict.mistake for verdict in exercises.values() if verdict.groups} == {"stub"}
    if untouched and (extra := _own_files(plan, files)):
        raise NeedsReview("work-elsewhere", ", ".join(extra))
    score = sum(cell.score or 0 for cells in notebooks.values() for cell in cells.values())
    result = Result(
        status="graded",
        score=round(score, 6),
        exercises=exercises,
        notebooks=notebooks,
        **_identity(plan, student, files, repairs),
    )
    return Graded(result, companions | copies)


def _identity(
    plan: Plan, student: str, files: dict[str, bytes], repairs: list[Notice]
) -> dict[str, Any]:
    submitted_at: datetime | None = None
    if stamp := files.get(TIMESTAMP, b"").decode("utf-8-sig", "replace").strip():
        try:
            submitted_at = read_timestamp(stamp, plan.zone)
        except ArbresError:
            repairs = [*repairs, Notice("bad-timestamp", stamp[:60])]
    return {
        "assignment": plan.assignment,
        "student": student,
        "max_score": plan.max_score,
        "repairs": repairs,
        "submitted_at": submitted_at,
        "submission_digest": digest(files),
        "checks_digest": plan.digest,
    }


def _own_files(plan: Plan, files: dict[str, bytes]) -> list[str]:
    """Those that are neither notebooks nor part of the release, in whatever folder."""
    usual = (KIT, "requirements.txt", *RESERVED, *plan.support)
    return sorted(
        name
        for name in files
        if not is_notebook(name) and not any(f"/{known}/" in f"/{name}/" for known in usual)
    )


def _companions(plan: Plan, files: dict[str, bytes]) -> dict[str, bytes]:
    """The files beside the notebook: the student's, unless they are in the way of ours."""
    copies = (f"{skeleton.name}.ipynb" for skeleton in plan.skeletons)
    reserved = {RESULTS, KIT, *RESERVED, *plan.support, *copies}

    def in_the_way(name: str) -> bool:
        return any(
            f"{name}/".startswith(f"{ours}/") or ours.startswith(f"{name}/") for ours in reserved
        )

    folder = common_folder(tuple(name.split("/")) for name in files if is_notebook(name))
    wrapper = "".join(f"{part}/" for part in folder)
    beside = {n.removeprefix(wrapper): data for n, data in files.items() if n.startswith(wrapper)}
    theirs = {n: data for n, data in beside.items() if not is_notebook(n) and not in_the_way(n)}
    return theirs | {name: files[name] for name in RESERVED if name in files} | plan.support
