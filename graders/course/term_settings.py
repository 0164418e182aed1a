"""`c.Term`: how the assignments add up."""

import math
from dataclasses import dataclass

from graders.course.browser_rules import RULES, read_rules
from graders.course.folder import CONFIG, Course
from graders.errors import ArbresError


@dataclass(frozen=True)
class TermSettings:
    weights: dict[str, float]
    absent_is_zero: bool
    drop_lowest: int

    @classmethod
    def of(cls, course: Course) -> "TermSettings":
        given, known = course.config.Term, course.assignments()
        weights, absent = given.get("weights", {}), given.get("absent")
        dropped = given.get("drop_lowest", 0)
        if not isinstance(weights, dict) or not all(map(_is_weight, weights.values())):
            raise _wrong(
                "weights", weights, 'a number from 0 up for each assignment, as in {"tp1": 3}'
            )
        if unknown := [name for name in weights if name not in known]:
            is_from_browser = "Term.weights" in read_rules(course.root)
            where = f"{RULES} (save the service's Rules page again)" if is_from_browser else CONFIG
            raise ArbresError(
                f"c.Term.weights in {where} names {unknown[0]!r}, which is not an assignment. "
                f"This course has: {', '.join(known)}."
            )
        if absent not in ("zero", "hold", None):
            raise _wrong(
                "absent", absent, '"zero", or "hold" for an absence to hold the total back'
            )
        if type(dropped) is not int or dropped < 0:
            raise _wrong("drop_lowest", dropped, "a count, such as 1")
        return cls(dict(weights), absent == "zero", dropped)

    def weight(self, assignment: str, max_score: float) -> float:
        """With no weights at all, the total is the sum of the points."""
        return self.weights.get(assignment, 1) if self.weights and max_score else max_score


def slip_days(course: Course) -> int:
    """The late days that each student may use in the term without a penalty."""
    if type(days := course.config.Term.get("slip_days", 0)) is not int or days < 0:
        raise _wrong("slip_days", days, "a count of days, such as 3")
    return days


def _is_weight(value: object) -> bool:
    return isinstance(value, (int, float)) and not isinstance(value, bool) and 0 <= value < math.inf


def _wrong(setting: str, value: object, expected: str) -> ArbresError:
    return ArbresError(f"c.Term.{setting} in {CONFIG} is {value!r:.80}: write {expected}.")
