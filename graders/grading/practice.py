"""The practice run: the same grading as the final run, on a plan that holds nothing hidden."""

import ast
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from typing import Any

from graders.grading.assignment_plan import Plan
from graders.grading.model_check import ModelOutcome
from graders.grading.one_submission import Graded, chosen_notebook
from graders.judge.exercise import FormOnly
from graders.kit.messages import message
from graders.notebook import syntax
from graders.notebook.effort import blank_by_hand
from graders.notebook.expected_cells import Skeleton, Slot
from graders.notebook.notices import NeedsReview
from graders.store.practice import Failure, Practice, VisibleTest

_MOST_FAILURES = 2


def model_problem(outcome: ModelOutcome) -> str:
    """Why the model answer fails its practice run, and the remedy; nothing if it passes."""
    if not (problem := outcome.problem):
        return ""
    return (
        "The model answer fails its practice run, which has only the release, the visible lines "
        "of the tests and c.Arbres.public. "
        f"{problem.replace('c.Arbres.readable', 'c.Arbres.public')} "
        "Data that students may see goes in c.Arbres.public, and what a visible test needs goes "
        "outside the hidden tests."
    )


def practice_of(plan: Plan, graded: Graded, files: dict[str, bytes]) -> Practice:
    """What is kept of a submission's `files`, as they were `graded` on the practice plan."""
    result = graded.result
    if result.cause:
        return Practice(checks=plan.digest, cause=result.cause)
    items = (item for skeleton in plan.skeletons for item in skeleton.points)
    formal = {item.name for item in items if isinstance(item, FormOnly)}
    verdicts = result.exercises.items()
    return Practice(
        checks=plan.digest,
        exercises={name: verdict for name, verdict in verdicts if name not in formal},
        tests={skeleton.name: _visible_tests(skeleton, graded) for skeleton in plan.skeletons},
        bad_forms={name: v.advice for name, v in verdicts if name in formal and v.advice},
        blank=dict(_blank(plan, files)),
        repairs=result.repairs,
    )


def _blank(plan: Plan, files: dict[str, bytes]) -> Iterator[tuple[str, list[str]]]:
    for skeleton in plan.skeletons:
        if any(slot.is_answer and slot.points for slot in skeleton.slots):
            with suppress(NeedsReview):
                if rebuilt := chosen_notebook(plan, skeleton, files):
                    yield skeleton.name, blank_by_hand(skeleton, rebuilt)


def _visible_tests(skeleton: Skeleton, graded: Graded) -> dict[str, VisibleTest]:
    """A test's failure is told with the errors of the cells since the test before it."""
    slots = {slot.grade_id: slot for slot in skeleton.slots if tests_something(slot)}
    scores = graded.result.notebooks[skeleton.name]
    failures: dict[str, list[Failure]] = {}
    earlier: list[Failure] = []
    for cell in json.loads(graded.files.get(f"{skeleton.name}.ipynb", b"{}")).get("cells", ()):
        labels, outputs = cell["metadata"].get("nbgrader", {}), cell.get("outputs", [])
        if labels.get("grade_id") in slots:
            failures[labels["grade_id"]] = [*earlier[-_MOST_FAILURES:], *_of_test(outputs)]
            earlier = []
        elif labels.get("solution") or not labels:
            earlier += (_error("site.cell-stopped", o) for o in outputs if "ename" in o)
    tests = {}
    for name, slot in slots.items():
        score, points = scores[name].score or 0, slot.points or 0
        tests[name] = VisibleTest(score, points, failures.get(name, []) if score < points else [])
    return tests


def tests_something(slot: Slot) -> bool:
    """Without its hidden lines, a test may be left with only a docstring and imports."""
    nodes = (node for statement in syntax.statements(slot.source) for node in ast.walk(statement))
    is_active = any(isinstance(node, (ast.Assert, ast.Call, ast.Raise)) for node in nodes)
    return slot.is_test and bool(slot.points) and not slot.items and is_active


def _of_test(outputs: list[dict[str, Any]]) -> list[Failure]:
    errors = [_error("site.test-stopped", output) for output in outputs if "ename" in output]
    warned = [output["text"] for output in outputs if output.get("name") == "stderr"]
    return errors[:1] or [Failure(message("site.test-warned"), text[:300]) for text in warned[:1]]


def _error(id: str, output: dict[str, Any]) -> Failure:
    detail = re.sub(r" \(<[^<>]*>, line \d+\)$", "", output["evalue"].strip())
    said = ": ".join(filter(None, [output["ename"], detail]))
    return Failure(message(id, error=said[:300].replace("`", "'")), _place(output["traceback"]))


def _place(traceback: list[str]) -> str:
    """The cell's own line and, if that called the notebook's functions, the last of theirs."""
    pairs = pairwise("\n".join(traceback).splitlines())
    lines = [code.strip() for place, code in pairs if place.lstrip().startswith('File "<')]
    return "\n".join(dict.fromkeys(lines[:1] + lines[-1:]))[:400]
