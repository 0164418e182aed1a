"""What to teach again. Every point that the class lost belongs to exactly one lesson."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Literal

from graders.judge.verdict import Verdict
from graders.kit.observations import OBSERVATIONS
from graders.reports.answers import Answer, ReportedSection

Kind = Literal["blank", "named", "unnamed", "tests", "by-hand"]

_BLANK = ("stub", "unanswered")
_UNREADABLE = ("form.number", "form.letters")
# These say how a result is off, not what was done, so answers are not grouped by them alone.
_VAGUE = (None, "factor", "offset", "imprecise", *OBSERVATIONS)
_ERROR = re.compile(r"\w*(Error|Exception)|<[a-z-]+>")


@dataclass(frozen=True, eq=False)
class Lesson:
    """Answers to one part that lost points for one reason, as far as can be told."""

    part: ReportedSection
    kind: Kind
    answers: list[Answer]

    @cached_property
    def lost(self) -> float:
        return sum(_lost(self.part, answer) for answer in self.answers)

    @property
    def unmarked(self) -> int:
        return sum(answer.score is None for answer in self.answers)

    @cached_property
    def variants(self) -> list[list[Answer]]:
        """Those that show the very same fault, the commonest first; in each, the shortest first."""
        shortest_first = sorted(self.answers, key=lambda answer: len(answer.text))
        alike = linked(shortest_first, partial(_symptoms, self.part, self.kind))
        return sorted(alike, key=len, reverse=True)

    def answers_after(self, variants: int) -> list[Answer]:
        return [answer for rarer in self.variants[variants:] for answer in rarer]

    @property
    def failed(self) -> list[str]:
        """The test cells, or the groups of cases, that every one of them fails."""
        first, *others = {_failed(self.part, answer): None for answer in self.answers}
        return [name for name in first if all(name in other for other in others)]


def lessons(part: ReportedSection, answers: Sequence[Answer]) -> list[Lesson]:
    """The costliest first."""
    by_kind: dict[Kind, list[Answer]] = defaultdict(list)
    for answer in answers:
        if _lost(part, answer) > 1e-9:
            by_kind[_kind(part, answer)].append(answer)
    return ranked(
        Lesson(part, kind, alike)
        for kind, found in by_kind.items()
        for alike in linked(found, partial(_reasons, part, kind))
    )


def ranked(found: Iterable[Lesson]) -> list[Lesson]:
    return sorted(found, key=lambda lesson: (-round(lesson.lost, 6), -len(lesson.answers)))


def linked(
    answers: Sequence[Answer], keys: Callable[[Answer], Sequence[Hashable]]
) -> list[list[Answer]]:
    """The sets of answers that have a key in common, directly or through others, in their order."""
    parent: dict[Hashable, Hashable] = {}

    def root(key: Hashable) -> Hashable:
        while (above := parent.setdefault(key, key)) != key:
            parent[key] = parent[above]
            key = parent[key]
        return key

    for answer in answers:
        for key in keys(answer):
            parent[root(answer)] = root(key)
    sets = defaultdict(list)
    for answer in answers:
        sets[root(answer)].append(answer)
    return list(sets.values())


def is_named(verdict: Verdict) -> bool:
    return verdict.mistake not in _VAGUE


def raised(verdict: Verdict) -> str:
    """The error in its counterexample, if it gave no result there."""
    got = verdict.counterexample.got if verdict.counterexample else ""
    return got if _ERROR.fullmatch(got) else ""


def signs(verdict: Verdict) -> list[Hashable]:
    """Either is enough to tell one fault: the same results on all cases, or on the smallest."""
    found = verdict.counterexample
    if not found:
        return [verdict.behaviour or verdict.mistake]
    # Different results are all shown as `<plot>`, so what was told of them must agree too.
    is_abridged = not raised(verdict) and ("<" in found.got or "…" in found.got)
    told = repr(found.failure or found.text) if is_abridged else ""
    return [verdict.behaviour or verdict.mistake, (repr(found.args), found.got, told)]


def _lost(part: ReportedSection, answer: Answer) -> float:
    """A mark to come is no loss, unless the answer is blank."""
    return sum(
        points * _is_blank(part, answer)
        if (mark := answer.marks[name]) is None
        else max(points - mark, 0)
        for name, points in part.section.points.items()
    )


def _is_blank(part: ReportedSection, answer: Answer) -> bool:
    if answer.verdict and answer.verdict.mistake != "missing":
        is_unreadable = answer.verdict.advice and answer.verdict.advice.id in _UNREADABLE
        return answer.verdict.mistake in _BLANK and not is_unreadable
    is_empty = not (answer.text.strip() or answer.cell.extras)
    return part.asks_answer and bool(answer.cells) and is_empty


def _kind(part: ReportedSection, answer: Answer) -> Kind:
    if _is_blank(part, answer) and not any(answer.marks[n] for n in _by_hand(part, answer)):
        return "blank"
    if answer.verdict and answer.verdict.score < answer.verdict.max_score:
        return "named" if is_named(answer.verdict) else "unnamed"
    return "tests" if _failed(part, answer) else "by-hand"


def _by_hand(part: ReportedSection, answer: Answer) -> list[str]:
    """The cells whose mark is not the automatic one: the answer was found somewhere else."""
    known = (name for name in part.section.points if name in answer.cells)
    return [name for name in known if answer.marks[name] != answer.cells[name].score]


def _failed(part: ReportedSection, answer: Answer) -> tuple[str, ...]:
    groups = answer.verdict.groups if answer.verdict else []
    tests = (name for name in part.section.tests if name in answer.cells)
    return (
        *(group.label for group in groups if group.passed < group.total),
        *(name for name in tests if (answer.cells[name].score or 0) < part.section.points[name]),
    )


def _reasons(part: ReportedSection, kind: Kind, answer: Answer) -> list[Hashable]:
    """One bug, written by many hands, seldom gives the same results on every case. So unnamed
    answers also go together if they fail the same groups of cases in the same manner."""
    if answer.verdict and kind == "named":
        return [answer.verdict.mistake]
    if answer.verdict and kind == "unnamed":
        manner = answer.verdict.mistake, raised(answer.verdict), _failed(part, answer)
        return [*signs(answer.verdict), manner]
    return [_failed(part, answer) if kind == "tests" else kind]


def _symptoms(part: ReportedSection, kind: Kind, answer: Answer) -> list[Hashable]:
    if answer.verdict and kind in ("named", "unnamed"):
        return signs(answer.verdict)
    if kind == "tests":
        return [tuple(answer.cells[name].error for name in _failed(part, answer))]
    return [answer.comment if kind == "by-hand" else kind]
