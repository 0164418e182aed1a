"""Grading the source before any submission: what fails the model would fail every right answer."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import msgspec
from msgspec import Struct

from graders.course.folder import Course
from graders.files import write_atomically
from graders.grading.assignment_plan import Plan
from graders.grading.one_submission import Graded, grade_submission
from graders.grading.run_notebook import Harmless, notice_of
from graders.kit.messages import Words
from graders.notebook.model_answers import lacks_answer
from graders.sandbox.host.sandbox import Sandbox
from graders.store.folders import digest

_DATA = "Put the file in the assignment's source/, or name its folder in c.Arbres.readable."
_REMEDIES = {
    "ModuleNotFoundError": "Install it for the kernel {kernel}, or choose the course's own with "
    "c.Execute.kernel_name. A module outside the assignment needs c.Arbres.readable.",
    "FileNotFoundError": _DATA,
    "PermissionError": _DATA,
    "TimeoutError": "Raise c.Limits.cell_seconds, or c.Execute.timeout if that is not set.",
    "MemoryError": "Raise c.Limits.memory_mb.",
}
_STDERR = "stderr"
_OTHER_REMEDIES = {
    _STDERR: "That fails a test in nbgrader: silence it, or set "
    "c.IgnorePattern.enabled and c.IgnorePattern.pattern.",
    "KeyError": "Mend the source. If that is an environment variable, set it in the kernelspec.",
}


class ModelOutcome(Struct, frozen=True):
    problem: str = ""
    """Why no submission should be graded."""
    note: str = ""
    harmless: Harmless = Harmless()


@dataclass(frozen=True)
class _Trouble:
    cell: str
    name: str
    message: str
    after_blank: bool
    """Whether the source does not give the answer that comes before it."""

    @property
    def excusable(self) -> bool:
        """Whether a missing answer could be its cause."""
        return self.name not in _REMEDIES or (self.after_blank and self.name == "FileNotFoundError")


def check_model(plan: Plan, sandbox: Sandbox) -> ModelOutcome:
    graded = grade_submission(plan, sandbox, "model", plan.model, harmless=None)
    if cause := graded.result.cause:
        return ModelOutcome(f"The model answer cannot be graded: {cause.english}.")
    unproved: list[str] = []
    lost: list[str] = []
    why = ""
    troubles: list[_Trouble] = []
    blank = unanswered = False  # the last answer cell; any that no passing test has followed
    for notebook, results in graded.result.notebooks.items():
        for cell in json.loads(graded.files.get(f"{notebook}.ipynb", b"{}")).get("cells", ()):
            if cell["cell_type"] != "code":
                continue
            labels = cell["metadata"].get("nbgrader", {})
            name = labels.get("grade_id") or repr(cell["source"].strip().split("\n")[0][:40])
            result = results.get(name)
            if result and result.answer is not None:
                blank = result.untouched or lacks_answer(result.answer)
                unanswered |= blank
            is_test = result is not None and result.answer is None and bool(result.max_score)
            failed = result is not None and is_test and result.score == 0
            troubles += _troubles(cell, name, failed, blank)
            if failed and unanswered and all(trouble.excusable for trouble in troubles):
                unproved.append(name)
            elif failed:
                why = why or _why(
                    graded, plan.checked(notebook, name), name, troubles, plan.kernels[notebook]
                )
                lost.append(f"{name}, in {notebook}.ipynb")
            elif is_test and not unproved:
                unanswered = False
    if lost:
        others = f" It also fails {'; '.join(lost[1:])}." if lost[1:] else ""
        problem = f"The model answer earns nothing from {lost[0]}. {why}{others}"
        return ModelOutcome(problem, harmless=Harmless(tricks=graded.met.tricks))
    note = f"The source has no model answer to check these tests with: {', '.join(unproved)}."
    return ModelOutcome(note=note if unproved else "", harmless=graded.met)


def on_all(outcomes: Iterable[tuple[int, ModelOutcome]]) -> ModelOutcome:
    """One outcome for those of the variants, each given with its number."""
    found = dict(sorted(outcomes, key=lambda pair: pair[0]))
    failed = [number for number, outcome in found.items() if outcome.problem]
    named = f"On variant{'s' * bool(failed[1:])} {', '.join(map(str, failed))}"
    met = [outcome.harmless for outcome in found.values()]
    return ModelOutcome(
        f"{named}: {found[failed[0]].problem}" if failed else "",
        max(outcome.note for outcome in found.values()),
        Harmless(
            list(dict.fromkeys(refusal for each in met for refusal in each.refusals)),
            list(dict.fromkeys(trick for each in met for trick in each.tricks)),
        ),
    )


def _troubles(cell: dict[str, Any], name: str, failed: bool, blank: bool) -> Iterator[_Trouble]:
    errors = [output for output in cell["outputs"] if "ename" in output]
    for error in errors[:1]:
        yield _Trouble(name, error["ename"], error["evalue"] or _line(error), blank)
    said = [output["text"] for output in cell["outputs"] if output.get("name") == _STDERR]
    if failed and said and not errors:
        yield _Trouble(name, _STDERR, said[0], blank)


def _line(error: dict[str, Any]) -> str:
    """The one that raised it."""
    frame = error["traceback"][-2:-1] or [""]
    return "".join(frame[0].splitlines()[1:2])


def _why(
    graded: Graded, checked: list[str], test: str, troubles: list[_Trouble], kernel: str
) -> str:
    told = [f"{notice_of(refusal).english}." for refusal in graded.met.refusals[:3]]
    refused = " ".join(sentence[0].upper() + sentence[1:] for sentence in told)
    verdict = next((graded.result.exercises[name] for name in checked), None)
    if verdict and not troubles:
        found = verdict.worded(Words("en")).counterexample
        remedy = "Mend the model answer or the declaration, or raise c.Limits.exercise_seconds."
        return " ".join(filter(None, [found.text[:400] if found else "", refused, remedy]))
    if not troubles:
        return refused or "The test gives 0 points."
    # A lesson may show an error on purpose, so one that the setting explains comes first.
    first = next((t for t in troubles if t.name in _REMEDIES), troubles[0])
    remedy = (_REMEDIES | _OTHER_REMEDIES).get(first.name, "Mend the source, and release it again.")
    shown = dict.fromkeys([first, *(t for t in troubles if t.cell == test)])
    errors = (
        f"In the cell {t.cell}, {t.name}: {' '.join(t.message.split())[:200]}." for t in shown
    )
    return " ".join(filter(None, [*errors, refused, remedy.format(kernel=kernel)]))


class _Kept(Struct):
    of: str
    outcome: ModelOutcome


class ModelCache:
    """The last outcome that let grading go on, for as long as nothing that it rests on changes."""

    def __init__(self, course: Course, plan: Plan) -> None:
        self._path = course.private / "model" / f"{plan.assignment}.json"
        self._key = f"{plan.digest} {digest(plan.model)}"

    def read(self) -> ModelOutcome | None:
        try:
            kept = msgspec.json.decode(self._path.read_bytes(), type=_Kept)
        except (FileNotFoundError, ValueError, msgspec.DecodeError):
            return None
        return kept.outcome if kept.of == self._key else None

    def write(self, outcome: ModelOutcome) -> None:
        if not outcome.problem:
            write_atomically(self._path, msgspec.json.encode(_Kept(self._key, outcome)))
