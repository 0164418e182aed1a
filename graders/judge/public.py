"""What the self-check needs, precomputed so that no reference reaches the student."""

import dataclasses
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from graders.judge.cases import declared, drawn, made_up, size
from graders.judge.exercise import DeclarationError, Exercise, Item, Question
from graders.judge.like.arguments import for_self_check
from graders.judge.like.refusals import refuse_unfit
from graders.judge.shrink_tables import first_rows
from graders.judge.suite import Patterns
from graders.judge.verdict import OWN_GROUPS
from graders.kit.made import as_plain
from graders.kit.plain import encode, identity, leaves
from graders.kit.plots import Plot
from graders.kit.shapes import whole_form
from graders.kit.tables import is_tensor
from graders.kit.trial import Case, Outcome

_DRAWN, _KEPT, _FOR_FORM = 30, 16, 3
_MOST_BYTES = 20_000


def without_hidden_examples(exercise: Exercise) -> Exercise | None:
    """The exercise as if it had no `hidden_like`. None if it then has no case."""
    if not exercise.hidden_like:
        return exercise
    is_drawn = exercise.like or any(exercise.drawn_like)
    if not is_drawn and all(group.key in OWN_GROUPS for group in exercise.groups):
        return None
    return exercise.changed(hidden_like=())


def _is_compared(exercise: Exercise) -> bool:
    """The result of a function with no argument is its whole answer, as a variable's value is."""
    is_constant = exercise.like and not any(exercise.like)
    return not (exercise.holds or exercise.variable or is_constant)


def public_cases(exercise: Exercise) -> list[Case]:
    """The public groups, the examples, and small cases drawn with a seed that is no secret."""
    if not (public := without_hidden_examples(exercise)):
        return []
    exercise = public
    fixed = [args for group in exercise.groups if group.public for args in group.cases]
    wanted, kept = (_DRAWN, _KEPT) if _is_compared(exercise) else (_FOR_FORM, _FOR_FORM)
    random = [case for g in exercise.groups for case in drawn(exercise, g, "public", wanted)]
    if exercise.likeness:  # where few cases exist, the self-check must not give them all away
        kept = min(kept, len(random) // 2) if _is_compared(exercise) else kept
    random.sort(key=lambda case: size(case.args))
    cases = declared(exercise, [*fixed, *exercise.examples])
    cases += _light(exercise, random[:kept])
    # With nothing drawn, only the arguments are shown, which the student's code gets anyway.
    cases = cases or declared(exercise, [args for g in exercise.groups for args in g.cases][:1])
    return list({identity(case.args): case for case in cases or random[:1]}.values())


def _light(exercise: Exercise, cases: list[Case]) -> Iterator[Case]:
    """A release holds only the first rows of large tables."""
    for case in cases:
        if case.table_bytes <= _MOST_BYTES or (case.hidden and case is cases[0]):
            yield case
        elif not case.hidden:
            with suppress(Exception):  # a contract need not foresee it
                yield from filter(None, [made_up(exercise, first_rows(case.args), case.seed)])


def public_checks(items: Iterable[Item]) -> dict[str, Any]:
    """The content of the kit's checks file. A question, a variable and a property give their
    form only."""
    items = list(items)
    refuse_unfit(items)
    packages = {bar for i in items if isinstance(i, Exercise) for bar in i.barred_packages}
    return {
        item.name: {"form": item.choices}
        if isinstance(item, Question)
        else _checks(item, sorted(packages))
        for item in items
    }


def _checks(exercise: Exercise, packages: list[str]) -> dict[str, Any]:
    cases = public_cases(exercise)
    is_compared = bool(cases) and _is_compared(exercise)
    is_void = bool(cases) and all(case.accepted[0] is None for case in cases)
    if is_void and (exercise.drive or any(case.table_bytes for case in cases)):
        returns = "drive" if exercise.drive else "reference"
        raise DeclarationError(f"The {returns} of {exercise.name} gives only None: add a return.")
    plots = [leaf for case in cases for leaf in leaves(case.accepted[0]) if isinstance(leaf, Plot)]
    if plots and not any(panel.marks for plot in plots for panel in plot.panels):
        raise DeclarationError(
            f"The plot of {exercise.name} has no line, point, bar or image to compare, so an empty "
            "one would pass. Declare it once it is drawn, or mark it by hand if it is only text."
        )
    patterns = Patterns(exercise, cases) if is_compared else None
    return {
        "task": dataclasses.asdict(exercise.task) | {"barred_packages": packages},
        "needs": [needed.name for needed in exercise.dependencies],
        "cases": [encode(_compared(case) if is_compared else _formal(case)) for case in cases],
        "comparison": exercise.comparison,
        "tensors": [
            [number, place, arg.requires_grad]
            for number, case in enumerate(cases)
            for place, arg in enumerate(case.args)
            if is_tensor(arg)
        ],
        "lookalikes": [
            {"id": known.id, "hint": known.hint, "outcomes": list(map(_encoded, known.outcomes))}
            for known in (patterns.lookalikes if patterns else ())
            if any(known.outcomes)
        ],
        "zones": [
            dataclasses.asdict(z) for z in (patterns.zones if patterns else ()) if any(z.inside)
        ],
    }


def _compared(case: Case) -> list[Any]:
    scale = vars(case.scale) if dataclasses.is_dataclass(case.scale) else case.scale
    args = tuple(as_plain(for_self_check(arg)) for arg in case.args)
    return [args, case.accepted, scale, case.seed]


def formal(case: Case) -> Case:
    """The case with the form of its result, and nothing else of it."""
    return Case(
        case.args, [None], 1.0, case.seed, case.form or whole_form(case.accepted[0], case.ignore)
    )


def _formal(case: Case) -> list[Any]:
    return [*_compared(bare := formal(case)), bare.form]


def _encoded(outcome: Outcome | None) -> Any:
    return outcome and encode([outcome.value, outcome.error])
