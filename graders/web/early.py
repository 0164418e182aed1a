"""What a student may see of an attempt while hand-ins are still taken.

All of it is chosen here, and the page gets nothing else of the result.
"""

import re
from dataclasses import dataclass

from markupsafe import Markup
from msgspec.structs import replace

from graders.judge.verdict import Counterexample, Verdict
from graders.kit.messages import Message, message
from graders.records.attempt_results import AttemptResults
from graders.records.desks import Desk
from graders.records.results import Result
from graders.web.edition import Part, Released
from graders.web.site import Site
from graders.web.turns import Job

_QUOTES_THEIR_CODE = re.compile(r"note\.(cell-error|line-differs)|notice\.(refused|cell-stopped)")
_OF_THE_EXAMPLE = ("note.line-differs", "note.line-hangs")


@dataclass(frozen=True)
class Line:
    title: Markup
    score: float
    max_score: float
    verdict: Verdict | None
    tests: list[tuple[float, float]]
    """The score and the maximum of each ordinary test."""


@dataclass(frozen=True)
class Early:
    cause: Message | None = None
    """Why it has no score."""
    lines: tuple[Line, ...] = ()
    notices: tuple[Message, ...] = ()
    unanswered: tuple[Markup, ...] = ()
    """The short questions that have no usable answer."""
    leaves_out: bool = False
    """Whether there are short questions, or answers to mark by hand."""

    @property
    def score(self) -> float | None:
        return round(sum(line.score for line in self.lines), 6) if self.lines else None

    @property
    def max_score(self) -> float:
        return sum(line.max_score for line in self.lines)


def result_of(site: Site, job: Job) -> Result | None:
    """None while it waits, and then it is seen to."""
    if site.dispatcher.is_under_way(job):
        return None
    checks = site.dispatcher.checks(job.assignment)
    results = AttemptResults(site.course, job.assignment, checks or "")
    if not (result := results.result(job.student, job.id)):
        site.dispatcher.grade(job)
    return result


def early(released: Released, desk: Desk, result: Result) -> Early:
    def is_safe(said: Message) -> bool:
        return not (released.hides_tests and _QUOTES_THEIR_CODE.match(said.id))

    if result.cause:
        told = result.cause.message
        return Early(told if is_safe(told) else message("notice.unforeseen"))
    lines, unanswered = [], []
    for part in released.parts:
        verdict = result.exercises.get(part.section.exercise or "")
        if part.is_question and verdict and verdict.mistake == "unanswered":
            unanswered.append(part.section.title)
        if not part.is_question and (verdict or part.section.tests) and desk.shows("score"):
            kept = verdict and replace(verdict, remarks=list(filter(is_safe, verdict.remarks)))
            lines.append(_line(part, result, _verdict(kept, released, desk) if kept else None))
    notices = filter(is_safe, (notice.message for notice in result.repairs))
    leaves_out = any(part.is_question or part.marked_cell for part in released.parts)
    return Early(None, tuple(lines), tuple(notices), tuple(unanswered), leaves_out)


def _line(part: Part, result: Result, verdict: Verdict | None) -> Line:
    cells = result.notebooks.get(part.notebook, {})
    tests = [
        (cells[name].score or 0 if name in cells else 0, part.section.points[name])
        for name in part.section.tests
    ]
    counted = [*tests, *([(verdict.score, verdict.max_score)] if verdict else [])]
    score, max_score = map(sum, zip(*counted, strict=True))
    return Line(part.section.title, score, max_score, verdict, tests)


def _verdict(verdict: Verdict, released: Released, desk: Desk) -> Verdict:
    words = released.course.words
    example = verdict.counterexample if desk.shows("counterexamples") else None
    remarks = verdict.remarks if desk.shows("hints") else []
    if verdict.counterexample and not example and desk.shows("hints"):
        remarks = [*remarks, message("site.example-withheld")]
    if example and released.hides_tests:
        example = _without_their_result(example)
    return Verdict(
        verdict.score,
        verdict.max_score,
        advice=verdict.advice if desk.shows("hints") else None,
        counterexample=example,
        groups=verdict.groups,
        remarks=[said for said in remarks if example or said.id not in _OF_THE_EXAMPLE],
        credit=verdict.credit,
    ).worded(words)


def _without_their_result(example: Counterexample) -> Counterexample:
    """It could hold whatever their code had read."""
    said = "site.expected" if example.expected else "site.fails-here"
    return Counterexample(
        args=[],
        expected="",
        got="",
        failure=message(said, expected=example.expected),
        line=example.line,
        tables=[table for table in example.tables if not table.role],
        trees=[tree for tree in example.trees if not tree.role],
    )
