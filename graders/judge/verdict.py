"""What the judge concludes, as facts. Words come later: see `Verdict.worded`."""

from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from graders.kit.messages import Message, Words
from graders.kit.showing import Grid
from graders.kit.sketches import Sketch

OWN_GROUPS = EXAMPLES, HIDDEN_EXAMPLES, DRAWN = "group.examples", "group.hidden", "group.drawn"
"""The keys of the groups that examples make. The catalogues have their labels."""


class GroupScore(Struct, frozen=True):
    label: str
    score: float
    max_score: float
    passed: int
    total: int
    key: str = ""


class Counterexample(Struct, frozen=True, kw_only=True):
    args: list[Any]
    """As JSON, in which tuples become lists; `code` is exact."""
    expected: str
    got: str
    earlier: list[list[Any]] = []
    """The arguments of the calls that must come first, for a function that keeps state."""
    failure: Message | None = None
    line: Message | None = None
    """Python to paste into the notebook."""
    tables: list[Grid] = []
    """The arguments that are tables; then a wrong table, after the right one."""
    trees: list[Sketch] = []
    """Likewise."""
    text: str = ""
    """`failure`, worded."""
    code: str = ""
    """`line`, worded."""

    def worded(self, words: Words) -> "Counterexample":
        if not self.failure:
            return self
        return replace(self, text=words(self.failure), code=words(self.line) if self.line else "")


class Verdict(Struct, frozen=True):
    score: float
    max_score: float
    mistake: str | None = None
    advice: Message | None = None
    counterexample: Counterexample | None = None
    groups: list[GroupScore] = []
    remarks: list[Message] = []
    stand_ins: list[str] = []
    """The failed exercises that this one calls, and for which the judge stood in."""
    behaviour: str | None = None
    """Equal for two wrong answers that fail alike on every case."""
    hint: str | None = None
    """`advice`, worded."""
    notes: list[str] = []
    """`remarks`, worded."""
    credit: float = 0.0
    """The part of the score that is partial credit."""

    def worded(self, words: Words) -> "Verdict":
        """With its texts filled in from its facts. One stored without facts keeps its texts."""
        return replace(
            self,
            groups=[
                replace(group, label=words(group.key)) if group.key in OWN_GROUPS else group
                for group in self.groups
            ],
            hint=words(self.advice) if self.advice else self.hint,
            notes=list(map(words, self.remarks)) or self.notes,
            counterexample=self.counterexample and self.counterexample.worded(words),
        )
