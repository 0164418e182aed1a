"""A practice result, laid out by section and cut to the level that the instructor has chosen."""

from dataclasses import dataclass, field
from itertools import zip_longest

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
        names = [name for name in section.exercises if name in practice.exercises]
        tests = [ran[name] for name in section.tests if name in ran]
        if not window.shows("hints"):
            tests = [replace(test, failures=[]) for test in tests]
        if (names or tests) and window.shows("score"):
            verdicts = [_cut(practice.exercises[name], window) for name in names]
            titles = [Markup("<code>{}</code>").format(name) for name in names]
            lines = zip_longest(titles if names[1:] else [section.title], verdicts, [tests])
            early.lines.extend(Line(title, verdict, own or []) for title, verdict, own in lines)
        else:
            early.left_out.append(section.title)
        faults = filter(None, map(practice.bad_forms.get, section.exercises))
        early.bad_forms.extend((section.title, fault) for fault in faults)
        if section.cell in practice.blank.get(part.notebook, ()):
            early.blank.append(section.title)
    return early


def _cut(verdict: Verdict, window: WindowSettings) -> Verdict:
    if not window.shows("counterexamples"):
        verdict = replace(verdict, counterexample=None)
    return verdict if window.shows("hints") else replace(verdict, hint=None, notes=[])
