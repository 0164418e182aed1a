"""What each student of the small course deserves by the manual's rules, with no product code.

A time is a number of hours from the start of the sequence, which lasts less than one.
"""

import math
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Submission:
    id: str
    content: bytes = field(repr=False)
    code: str
    why: str
    """The written answer, which is empty if it was left blank."""
    time: float


@dataclass(frozen=True)
class Mark:
    why: str
    """The written answer to which it was given."""
    points: float
    items: frozenset[str] = frozenset()


@dataclass
class Decisions:
    """What the staff have decided, which is all that a restore takes back."""

    due: float
    extensions: dict[str, float] = field(default_factory=dict)
    marks: dict[str, Mark] = field(default_factory=dict)
    rubric: dict[str, float] = field(default_factory=dict)
    choices: dict[str, tuple[Submission, int]] = field(default_factory=dict)
    """The submission that was chosen, and how many the student had at that time."""


@dataclass
class Model:
    attempts: str
    decisions: Decisions
    submissions: dict[str, list[Submission]]
    """By student, in the order in which they came."""
    checks: dict[str, int] = field(default_factory=lambda: {"edge": -1, "probe": 5})
    is_open: bool = True
    is_published: bool = False
    takes_late: bool = True
    readers: set[str] = field(default_factory=set)

    def deadline(self, student):
        return max(self.decisions.due, self.decisions.extensions.get(student, -math.inf))

    def takes_from(self, student):
        is_in_time = self.deadline(student) > 0 and student not in self.readers
        return self.is_open and (self.takes_late or is_in_time)

    def shows_feedback(self, student):
        return self.is_published and not self.takes_from(student)

    def automatic(self, submission):
        wrong_edge = submission.code == "positive" and self.checks["edge"] < 0
        wrong_probe = submission.code == "small" and self.checks["probe"] > 1000
        return 8 - 2 * wrong_edge - 4 * wrong_probe

    def kept(self, student, submission):
        """The share of the points that the delay leaves: each day begun costs a quarter."""
        days = math.ceil((submission.time - self.deadline(student)) / 24)
        return min(1, max(0, 1 - days / 4))

    def current(self, student):
        """The latest submission, unless the staff have chosen another since."""
        chosen, seen = self.decisions.choices.get(student, (None, 0))
        return chosen if seen == len(self.submissions[student]) else self.submissions[student][-1]

    def counted(self, student):
        *earlier, last = every = self.submissions[student]
        rivals = [*sorted(earlier, key=lambda each: each.time), last]
        chosen, seen = self.decisions.choices.get(student, (None, 0))
        if chosen:
            rivals = [chosen, *(each for each in rivals if each in every[seen:])]
        if self.attempts == "best":
            return max(reversed(rivals), key=lambda each: self._promise(student, each))
        if self.attempts == "last-on-time" and (on_time := self._on_time(student, every)):
            rivals = [each for each in rivals if each in on_time or each == chosen]
        return rivals[-1]

    def _promise(self, student, submission):
        """Its points after the penalty, with full marks for a written answer."""
        points = self.automatic(submission) + 2 * bool(submission.why)
        return points * self.kept(student, submission)

    def _on_time(self, student, submissions):
        return [each for each in submissions if self.kept(student, each) == 1]

    def is_overtaken(self, student):
        """Whether the submission that would count is dated before another that could."""
        counted = self.counted(student)
        chosen, seen = self.decisions.choices.get(student, (None, 0))
        if self.attempts == "best" or counted == chosen:
            return False
        others = self.submissions[student][seen:]
        if self.attempts == "last-on-time" and self.kept(student, counted) == 1:
            others = self._on_time(student, others)
        return any(
            other.time > counted.time and other.content != counted.content for other in others
        )

    def valid_mark(self, student):
        """A mark counts if it is for the answer that counts, and its items still give it."""
        mark = self.decisions.marks.get(student)
        is_for_it = mark and mark.why == self.counted(student).why
        return (
            mark if is_for_it and (not mark.items or self._sum(mark.items) == mark.points) else None
        )

    def deserved(self, student):
        """The grade, or else the status."""
        if self.is_overtaken(student):
            return "needs_review"
        counted, mark = self.counted(student), self.valid_mark(student)
        if not mark and (counted.why or student in self.decisions.marks):
            return "awaiting_mark"
        points = self.automatic(counted) + (mark.points if mark else 0)
        return points * self.kept(student, counted)

    def choose(self, student, submission):
        """With None, the rule decides again."""
        self.decisions.choices.pop(student, None)
        if submission:
            self.decisions.choices[student] = submission, len(self.submissions[student])

    def type_mark(self, student, points):
        self.decisions.marks[student] = Mark(self.counted(student).why, points)

    def press(self, student, item):
        mark = self.valid_mark(student)
        self._give(student, (mark.items if mark else frozenset()) ^ {item})

    def edit_item(self, item, points):
        """With None, the item is removed. Only the marks that count today follow it."""
        marks = {student: self.valid_mark(student) for student in self.submissions}
        if points is None:
            del self.decisions.rubric[item]
        else:
            self.decisions.rubric[item] = points
        for student, mark in marks.items():
            if mark and item in mark.items:
                self._give(student, mark.items.intersection(self.decisions.rubric))

    def _give(self, student, items):
        self.decisions.marks.pop(student, None)
        if items:
            self.decisions.marks[student] = Mark(self.counted(student).why, self._sum(items), items)

    def _sum(self, items):
        return min(2, sum(self.decisions.rubric.get(item, 0) for item in items))
