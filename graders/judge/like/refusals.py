"""What a release refuses of examples and of their arguments, each with its remedy."""

import inspect
import re
from collections.abc import Iterator, Sequence
from random import Random
from typing import Any

from graders.judge.cases import declared, drawn
from graders.judge.exercise import DeclarationError, Exercise, Item
from graders.judge.like.arguments import for_self_check, is_generator, reseeded
from graders.judge.properties import visible
from graders.judge.verdict import DRAWN, OWN_GROUPS
from graders.kit.made import MADE, Made
from graders.kit.own_figures import with_blank_plots
from graders.kit.plain import Opaque, decode, encode, identity, leaves
from graders.kit.trial import Args, outcome_of

_FEW = 4
_SEEDING = {"default_rng", "RandomState", "Random", "seed", "random"}
_DRAWING = {
    *("permutation", "permuted", "shuffle", "choice", "choices", "sample", "integers", "randint"),
    *("randrange", "rand", "randn", "uniform", "normal", "standard_normal", "gauss", "binomial"),
    *("multinomial", "multivariate_normal", "exponential", "poisson", "random_sample"),
}


def refuse_unfit(items: Sequence[Item]) -> None:
    names = {item.name for item in items}
    for exercise in (item for item in items if isinstance(item, Exercise)):
        for args in _fixed(exercise):
            _refuse_shipped_answers(exercise, args, names)
        for args in exercise.like:
            _refuse_objects(exercise, args)
        if exercise.like and _is_beaten_by_a_table(exercise):
            raise DeclarationError(
                f"{exercise.name}: no case with another result could be drawn like its examples, "
                "so a table of their results would earn full marks. Add examples that differ "
                "more, or some that students do not see, with hidden_like=."
            )


def _fixed(exercise: Exercise) -> list[Args]:
    return [*exercise.examples, *(args for group in exercise.groups for args in group.cases)]


def _refuse_shipped_answers(exercise: Exercise, args: Args, names: set[str]) -> None:
    for arg in (arg for arg in args if isinstance(arg, Made)):
        for name in names & {*re.findall(r"^(?:def )?(\w+)(?:\(| = )", arg.setup, re.MULTILINE)}:
            raise DeclarationError(
                f"{exercise.name}: a function among its arguments uses {name}, a model answer, "
                "which students must not see. Give a function written for the purpose."
            )


def _refuse_objects(exercise: Exercise, args: Args) -> None:
    for arg in map(for_self_check, with_blank_plots(visible(args))):
        parts = [] if isinstance(arg, MADE) else leaves(decode(encode(arg)))
        for part in (part for part in parts if isinstance(part, Opaque)):
            raise DeclarationError(
                f"{exercise.name}: an example holds a {part.kind}, which the self-check cannot "
                "carry. Give plain data, and make the object from it in drive=."
            )


def _is_beaten_by_a_table(exercise: Exercise) -> bool:
    known = {identity(args) for args in exercise.like}
    if (
        not exercise.likeness
        or len(exercise.likeness.examples) < len(exercise.like)
        or any(identity(args) not in known for args in exercise.hidden_like)
        or any(group.draw for group in exercise.groups if group.key not in OWN_GROUPS)
        or any(not group.public for group in exercise.groups if group.key not in OWN_GROUPS)
    ):
        return False
    group = next(group for group in exercise.groups if group.key == DRAWN)
    if not (cases := drawn(exercise, group, "public", _FEW)):
        return True
    results = {identity(case.accepted) for case in (*cases, *declared(exercise, exercise.like))}
    return len(results) == 1 and not exercise.holds


def refuse_unstated_draws(items: Sequence[Item], statement: str) -> None:
    """A right answer that draws with other calls than the model's gets another result."""
    for exercise in (item for item in items if isinstance(item, Exercise) and not item.holds):
        calls = sorted(random_calls(exercise))
        if unnamed := [call for call in calls if not re.search(rf"\b{call}\b", statement)]:
            raise DeclarationError(
                f"{exercise.name}: its result depends on how the random numbers are drawn, so a "
                f"right answer that does not call `{unnamed[0]}` as the model does would be marked "
                f"wrong. Name {' and '.join(f'`{call}`' for call in calls)} in the statement, and "
                "say how to call it, or judge the result by its properties, with holds=."
            )


def random_calls(exercise: Exercise) -> set[str]:
    """The calls by which the model draws numbers on which its result depends."""
    with_generator = [args for args in _fixed(exercise) if any(map(is_generator, args))]
    names = set(_names(inspect.unwrap(exercise.reference), set()))
    calls = names & _DRAWING or names & {"random"}
    if not with_generator:
        return calls if exercise.has_examples and names & _SEEDING else set()
    model, random = exercise.task.driven(exercise.reference), Random(0)
    for args in map(visible, with_generator[:_FEW]):
        results = (outcome_of(model, reseeded(args, random)).value for _ in range(_FEW))
        if len({*map(identity, results)}) > 1:
            return calls
    return set()


def _names(reference: Any, seen: set[Any]) -> Iterator[str]:
    """Those that its code uses, with that of the functions beside it which it calls."""
    functions = vars(reference).values() if inspect.isclass(reference) else [reference]
    for function in (f for f in functions if inspect.isfunction(f) and f not in seen):
        seen.add(function)
        for code in (codes := [function.__code__]):
            codes += filter(inspect.iscode, code.co_consts)
            yield from code.co_names
            for other in map(function.__globals__.get, code.co_names):
                if inspect.isfunction(other) and other.__module__ == function.__module__:
                    yield from _names(other, seen)
