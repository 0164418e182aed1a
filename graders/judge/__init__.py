"""What an exercise is, and how an answer is compared, shrunk, diagnosed and scored.

No I/O and no nbgrader. These names are the whole API for declaring exercises.
"""

from graders.judge.exercise import Exercise, Group, Mistake, Oversight, Question, WrongAnswer

__all__ = ["Exercise", "Group", "Mistake", "Oversight", "Question", "WrongAnswer"]
