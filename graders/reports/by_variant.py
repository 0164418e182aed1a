"""What the class report says of variants: their means, and answers that suit another."""

import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from graders.judge.variants import Variant
from graders.records.standing import Standing
from graders.reports.answers import Answer, ReportedSection

_CHANCE = 0.05
_FEWEST = 3


@dataclass(frozen=True)
class VariantMean:
    number: int
    graded: int
    mean: float | None
    """Of the parts that are marked in every submission."""
    final: float | None
    """Of the final grades."""
    stands_out: bool


@dataclass(frozen=True)
class Borrowed:
    """An answer that is wrong for its own variant, and right for others."""

    part: ReportedSection
    name: str
    answer: Answer
    variants: list[int]


def _variant(standing: Standing) -> int | None:
    return (standing.result and standing.result.variant) or None


def settled(work: Mapping[ReportedSection, Sequence[Answer]]) -> list[ReportedSection]:
    """The parts that are marked in every submission, on which all can be compared."""
    return [part for part, answers in work.items() if all(a.score is not None for a in answers)]


def variant_means(
    variants: Sequence[Variant],
    graded: Sequence[Standing],
    work: Mapping[ReportedSection, Sequence[Answer]],
) -> list[VariantMean]:
    """A mean stands out if chance would put any of them so far in under 5% of classes."""
    totals = {standing.student: 0.0 for standing in graded}
    for answer in (answer for part in settled(work) for answer in work[part]):
        totals[answer.standing.student] += answer.score or 0
    spread = statistics.pstdev(totals.values()) if totals else 0
    limit = statistics.NormalDist().inv_cdf(1 - _CHANCE / 2 / max(len(variants), 1))
    means = []
    for variant in variants:
        theirs = [standing for standing in graded if _variant(standing) == variant.number]
        own = [totals[standing.student] for standing in theirs]
        finals = [standing.score for standing in theirs if standing.score is not None]
        mean, stands_out = statistics.fmean(own) if own else None, False
        if mean is not None and spread and _FEWEST <= len(own) < len(totals):
            error = spread * ((len(totals) - len(own)) / (len(totals) - 1) / len(own)) ** 0.5
            stands_out = abs(mean - statistics.fmean(totals.values())) > limit * error
        final = statistics.fmean(finals) if finals else None
        means.append(VariantMean(variant.number, len(own), mean, final, stands_out))
    return means


def borrowed(
    work: Mapping[ReportedSection, Sequence[Answer]],
) -> list[tuple[Standing, list[Borrowed]]]:
    """By student. Those with the most answers that suit one same variant come first."""
    found: dict[str, list[Borrowed]] = {}
    for part, answers in work.items():
        for answer in answers:
            others = (answer.standing.result and answer.standing.result.right_for) or {}
            for name in (name for name in part.section.exercises if name in others):
                own = Borrowed(part, name, answer, others[name])
                found.setdefault(answer.standing.student, []).append(own)

    def weight(own: list[Borrowed]) -> float:
        numbers = {number for each in own for number in each.variants}
        return max(sum(1 / len(e.variants) for e in own if n in e.variants) for n in numbers)

    return [(own[0].answer.standing, own) for own in sorted(found.values(), key=weight)[::-1]]
