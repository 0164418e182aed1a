"""A practice result, laid out by section and cut to the level that the instructor has chosen."""

from dataclasses import dataclass, field

from markupsafe import Markup
from msgspec.structs import replace

from graders.judge.verdict import Verdict
from graders.kit.messages import Message
from graders.store.practice import Practice, VisibleTest
from graders.store.windows import WindowSettings
from graders.web.released import Released


@dataclass(frozen=True)
class Line:
    title: Markup
    verdict: Verdict | None
    tests: list[VisibleTest]

    @property
    def score(self) -> float:
        return sum(test.score for test in self.tests) + (self.verdict.score if self.verdict else 0)

    @property
    def max_score(self) -> float:
        judged = self.verdict.max_score if self.verdict else 0
        return sum(test.max_score for test in self.tests) + judged


@dataclass(frozen=True)
class Early:
    cause: Message | None = None
    """Why it has no score."""
    lines: list[Line] = field(default_factory=list)
    notices: list[Message] = field(default_factory=list)
    bad_forms: list[tuple[Markup, Message]] = field(default_factory=list)
    blank: list[Markup] = field(default_factory=list)
    """The written answers that are left blank."""
    left_out: list[Markup] = field(default_factory=list)
    """The sections that have no practice score."""

    @property
    def score(self) -> float | None:
        return round(sum(line.score for line in self.lines), 6) if self.lines else None

    @property
    def max_score(self) -> float:
        return sum(line.max_score for line in self.lines)


def laid_out(released: Released, window: WindowSettings, practice: Practice) -> Early:
    if practice.cause:
        return Early(practice.cause.message)
    early = Early(notices=[notice.message for notice in practice.repairs])
    for part in released.parts:
        section, ran = part.section, practice.tests.get(part.notebook, {})
        verdict = practice.exercises.get(section.exercise or "")
        tests = [ran[name] for name in section.tests if name in ran]
        if not window.shows("hints"):
            tests = [replace(test, failures=[]) for test in tests]
        if (verdict or tests) and window.shows("score"):
            early.lines.append(Line(section.title, verdict and _cut(verdict, window), tests))
        else:
            early.left_out.append(section.title)
        if fault := practice.bad_forms.get(section.exercise or ""):
            early.bad_forms.append((section.title, fault))
        if section.cell in practice.blank.get(part.notebook, ()):
            early.blank.append(section.title)
    return early


def _cut(verdict: Verdict, window: WindowSettings) -> Verdict:
    if not window.shows("counterexamples"):
        verdict = replace(verdict, counterexample=None)
    return verdict if window.shows("hints") else replace(verdict, hint=None, notes=[])
