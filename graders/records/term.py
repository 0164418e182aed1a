"""The term's total. It is final only if each of its parts is."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from graders.course.term_settings import TermSettings
from graders.lms.table import as_text, csv_bytes, number
from graders.records.export import Scale
from graders.records.standing import Standing, Status

_FIRST_TO_MEND: tuple[Status, ...] = ("not_graded", "needs_review", "awaiting_mark", "absent")
_TITLES = ("student", "name", "email", "status", "score", "max_score", "grade", "remarks")


@dataclass(frozen=True)
class TermPart:
    assignment: str
    standing: Standing
    weight: float
    excused: bool
    share: float | None
    """Of the assignment's maximum; None while it is not final."""
    remark: str = ""

    @property
    def counts(self) -> bool:
        return self.weight > 0 and not self.excused

    @property
    def points(self) -> float | None:
        return None if self.excused or self.share is None else self.standing.score or 0


@dataclass(frozen=True)
class Total:
    parts: list[TermPart]
    status: Status | Literal["excused"]
    dropped: list[TermPart]
    score: float | None
    max_score: float

    @property
    def remarks(self) -> str:
        def said(part: TermPart) -> str:
            state = "" if part.standing.status == "graded" else part.standing.status
            words = [state, part.remark, "dropped" * (part in self.dropped)]
            return "excused" if part.excused else ", ".join(filter(None, words))

        return "; ".join(f"{part.assignment} {said(part)}" for part in self.parts if said(part))


def part_of(
    assignment: str, standing: Standing, settings: TermSettings, excused: bool, may_come: str
) -> TermPart:
    """`may_come` is why an absence is not yet certain, if it is not."""
    weight, share, remark = settings.weight(assignment, standing.max_score), standing.share, ""
    if standing.status == "absent" and settings.absent_is_zero:
        may_come = standing.problem or may_come
        share, remark = (None, may_come) if may_come else (0, "counted as 0")
    return TermPart(assignment, standing, weight, excused, share, remark)


def total_of(parts: list[TermPart], drop_lowest: int) -> Total:
    """Excused parts leave first. Then the lowest shares do, but never the last part."""
    counted = [part for part in parts if part.counts]
    if not counted:
        return Total(parts, "excused", [], None, 0)
    if waiting := {part.standing.status for part in counted if part.share is None}:
        status = next(status for status in _FIRST_TO_MEND if status in waiting)
        return Total(parts, status, [], None, sum(part.weight for part in counted))
    # Of equally low shares, the heavier costs the student more.
    ranked = sorted(counted, key=lambda part: (round(part.share or 0, 9), -part.weight))
    cut = min(drop_lowest, len(ranked) - 1)
    score = sum((part.share or 0) * part.weight for part in ranked[cut:])
    return Total(parts, "graded", ranked[:cut], score, sum(part.weight for part in ranked[cut:]))


def term_csv(assignments: Sequence[str], totals: Sequence[Total], scale: Scale | None) -> bytes:
    def precise(value: float | None) -> str:  # weights may add up to as little as 1
        return "" if value is None else f"{value:.6f}".rstrip("0").rstrip(".")

    titles = [f"{name} (TP)" if name in _TITLES else as_text(name) for name in assignments]
    figures = ["score", "max_score", *(["grade"] if scale else [])]
    rows = [["student", "name", "email", "status", *titles, *figures, "remarks"]]
    for total in totals:
        who = total.parts[0].standing
        row = [*map(as_text, (who.student, who.name, who.email)), total.status]
        row += ["" if part.points is None else number(part.points) for part in total.parts]
        row += [precise(total.score), precise(total.max_score)]
        if scale:
            row.append(
                "" if total.score is None else number(scale.grade(total.score / total.max_score))
            )
        rows.append([*row, as_text(total.remarks)])
    return csv_bytes(rows)
