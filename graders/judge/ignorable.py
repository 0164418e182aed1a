"""Arguments that the reference uses, and that an answer could ignore at no cost."""

import dis
import inspect
from collections.abc import Iterator
from types import CodeType

from graders.judge.properties import PropertyError
from graders.judge.suite import Suite
from graders.kit.trial import Case, Trial, outcome_of


def ignorable_arguments(suite: Suite) -> Iterator[str]:
    """Each is tried with one value for all the cases, as an answer that never reads it has."""
    exercise = suite.exercise
    code = getattr(inspect.unwrap(exercise.drive or exercise.reference), "__code__", None)
    if code is None or (exercise.variable and not exercise.drive):
        return
    read = _read_by(code)
    for place, name in enumerate(exercise.parameters):
        given = [case.args[place] for case in suite.cases if place < len(case.args)]
        if name in read and all(_is_right_with(suite, c, place, given[:1]) for c in suite.cases):
            yield (
                f"the model uses {name}, but an answer that ignores it keeps full marks. "
                f"Add an example in which another {name} changes the result."
            )


def _read_by(code: CodeType) -> set[str]:
    steps = (step for step in dis.get_instructions(code) if step.opname.startswith("LOAD_"))
    names = (step.argval if isinstance(step.argval, tuple) else (step.argval,) for step in steps)
    return {name for own in names for name in own if isinstance(name, str)}


def _is_right_with(suite: Suite, case: Case, place: int, value: list[object]) -> bool:
    """A case that leaves the argument to its default is tried with that value too."""
    args = (*case.args[:place], *value, *case.args[place + 1 :])
    if len(case.args) < place:
        return True
    outcome = outcome_of(suite.exercise.task.driven(suite.exercise.reference), args, case.seed)
    try:
        return Trial(case, outcome).right
    except PropertyError:
        return False
