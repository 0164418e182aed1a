"""What an exercise is, and how an answer is compared, shrunk, diagnosed and scored.

No I/O and no nbgrader. These names are the whole API for declaring exercises.
"""

from graders.judge.exercise import (
    Exercise,
    Group,
    Mistake,
    Oversight,
    Question,
    Variable,
    WrongAnswer,
)
from graders.judge.like.examples import Call
from graders.judge.properties import Hidden, at_least, at_most, required
from graders.judge.variants import Variants

__all__ = [
    "Call",
    "Exercise",
    "Group",
    "Hidden",
    "Mistake",
    "Oversight",
    "Question",
    "Variable",
    "Variants",
    "WrongAnswer",
    "at_least",
    "at_most",
    "required",
]
