"""Drawn cases that many fail who pass all the examples: the statement may not cover them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from graders.judge.verdict import DRAWN, EXAMPLES, HIDDEN_EXAMPLES, Verdict
from graders.reports.answers import Answer, ReportedSection
from graders.reports.lessons import linked, signs

_FEWEST, _LEAST_SHARE = 3, 0.2


@dataclass(frozen=True)
class DoubtfulCases:
    part: ReportedSection
    passing: int
    """How many answers pass all the examples."""
    alike: list[list[Answer]]
    """Those of them that fail a drawn case, by the way in which they do, the commonest first."""

    @property
    def failing(self) -> int:
        return sum(map(len, self.alike))


def doubtful_cases(work: Mapping[ReportedSection, Sequence[Answer]]) -> list[DoubtfulCases]:
    found = []
    for part, answers in work.items():
        passing = [
            a for a in answers if a.verdict and _passes(a.verdict, EXAMPLES, HIDDEN_EXAMPLES)
        ]
        failing = [a for a in passing if a.verdict and _fails_a_drawn_case(a.verdict)]
        if len(failing) >= max(_FEWEST, _LEAST_SHARE * len(passing)):
            alike = linked(failing, lambda answer: signs(answer.verdict) if answer.verdict else [])
            found.append(DoubtfulCases(part, len(passing), sorted(alike, key=len, reverse=True)))
    return found


def _passes(verdict: Verdict, *keys: str) -> bool:
    groups = [group for group in verdict.groups if group.key in keys]
    return bool(groups) and all(group.passed == group.total for group in groups)


def _fails_a_drawn_case(verdict: Verdict) -> bool:
    failed = (group.key for group in verdict.groups if group.passed < group.total)
    return DRAWN in failed and verdict.counterexample is not None
