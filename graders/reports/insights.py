"""What a class's results say: the figures of the class report, without any HTML."""

import statistics
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from graders.records.standing import Standing
from graders.reports.answers import Answer, ReportedSection
from graders.reports.lessons import Lesson, lessons

BINS = 10
_LEAST_FOR_DISCRIMINATION = 5


@dataclass(frozen=True)
class Grades:
    """Of final grades only."""

    count: int
    mean: float
    median: float
    bins: list[int]


@dataclass(frozen=True)
class Insight:
    part: ReportedSection
    marked: int
    success: float | None
    """The share of the marked submissions that have full marks."""
    mean: float | None
    discrimination: float | None
    """The correlation between this score and the rest of the submission's."""
    lessons: list[Lesson]

    @property
    def lost(self) -> float:
        return sum(lesson.lost for lesson in self.lessons)


def final_grades(everyone: Sequence[Standing], max_score: float) -> Grades | None:
    if not (scores := [s.score for s in everyone if s.score is not None]):
        return None
    centre = statistics.fmean(scores), statistics.median(scores)
    return Grades(len(scores), *centre, distribution(scores, max_score))


def distribution(scores: Sequence[float], max_score: float) -> list[int]:
    """How many scores lie in each tenth of the scale; the last includes the maximum."""
    bins = Counter(min(max(int(BINS * s / (max_score or 1) + 1e-9), 0), BINS - 1) for s in scores)
    return [bins[index] for index in range(BINS)]


def insights(work: Mapping[ReportedSection, Sequence[Answer]]) -> list[Insight]:
    graded = {part: answers for part, answers in work.items() if part.section.points}
    # A part that is marked in some submissions only would make the others look weak.
    settled = [p for p, answers in graded.items() if all(a.score is not None for a in answers)]
    totals: dict[str, float] = {}
    for answer in (answer for part in settled for answer in graded[part]):
        student = answer.standing.student
        totals[student] = totals.get(student, 0) + (answer.score or 0)
    return [_insight(part, answers, totals, part in settled) for part, answers in graded.items()]


def _insight(
    part: ReportedSection, answers: Sequence[Answer], totals: Mapping[str, float], in_totals: bool
) -> Insight:
    marked = {a.standing.student: score for a in answers if (score := a.score) is not None}
    scores = list(marked.values())
    rests = [totals.get(student, 0) - score * in_totals for student, score in marked.items()]
    varied = len(set(scores)) > 1 and len({round(rest, 6) for rest in rests}) > 1
    enough = varied and len(scores) >= _LEAST_FOR_DISCRIMINATION
    return Insight(
        part,
        len(scores),
        statistics.fmean(score >= part.max_score - 1e-9 for score in scores) if scores else None,
        statistics.fmean(scores) if scores else None,
        statistics.correlation(scores, rests) if enough else None,
        lessons(part, answers),
    )
