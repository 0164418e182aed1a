"""From arguments to a case: inside the contract, with its right result and its seed."""

import copy
import hashlib
import inspect
import itertools
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from random import Random
from typing import Any

from graders.judge.exercise import DeclarationError, Exercise, Group, blamed, require_tuples
from graders.judge.like.candidates import cases_like, is_fair
from graders.judge.like.tolerance import is_single_precision, tolerance_for
from graders.judge.properties import Hidden, Property, visible
from graders.judge.verdict import DRAWN
from graders.kit.chance import seeded
from graders.kit.made import MADE, called, opened
from graders.kit.messages import Words
from graders.kit.own_figures import drawing, no_windows, with_blank_plots, with_plots
from graders.kit.plain import MAX_ITEMS, SCALARS, Opaque, count, decode, encode, identity, leaves
from graders.kit.shapes import fitted, form_of
from graders.kit.showing import summarised
from graders.kit.tables import is_table
from graders.kit.trial import Args, Case

_ATTEMPTS_PER_CASE = 50
# numpy and pandas raise ValueError for these slips, which must not pass for the contract's edge.
_SLIP = re.compile("broadcast|^matmul|not aligned|truth value|cannot reshape|^Length of values")
_DRAW_REMEDY = (
    "Mend it. It gets a random.Random: for numpy's generator, write "
    "np.random.default_rng(random.getrandbits(64))."
)


class Unmet(Exception):
    """The reference's own result does not have the property."""


def size(args: Args) -> tuple[int, int]:
    """Orders inputs from the easiest to read."""
    return count(args), len(repr(summarised(args)))


def seed_of(*names: object) -> int:
    return int.from_bytes(hashlib.sha256(repr(names).encode()).digest()[:4])


def solved(exercise: Exercise, args: Args, seed: int) -> Case | None:
    """The case for `args`, or None if they are outside the contract."""
    shown = with_blank_plots(visible(args))
    try:
        with seeded(seed), warnings.catch_warnings(action="ignore"), no_windows():
            if is_table(inside := called(exercise.valid, shown)):
                raise DeclarationError(f"{exercise.name}: valid= returns one bool: use .all().")
            if not inside:
                return None
            result_of = exercise.task.driven(exercise.reference)
            with opened(shown) as given:
                accepted = (
                    exercise.accepted(*given)
                    if exercise.accepted
                    else [drawing(result_of, given, _kept)]
                )
    except ValueError as error:
        if _SLIP.search(str(error)):
            raise
        return None
    if not isinstance(accepted, Iterable):
        raise DeclarationError(f"{exercise.name}: accepted= returns the list of the right results.")
    results = decode(encode(list(accepted), raw=memoryview))
    if any(isinstance(leaf, Opaque) for leaf in leaves(results)):
        raise DeclarationError(
            f"{_call(exercise, args):.120} is not plain data: return numbers, text, lists, tuples, "
            "dicts, arrays or frames. For an object, give a drive= that returns what it computes."
        )
    if not exercise.holds:
        scale = _scale(exercise, shown, results)
        return Case(shown, results, scale, seed, **exercise.comparison)
    hidden = [arg.value for arg in args if isinstance(arg, Hidden)]
    sized = (arg for arg in (*shown, *hidden) if isinstance(arg, (list, tuple)) or is_table(arg))
    form = form_of(results[0], {*map(len, sized)})
    holds = Property(exercise.name, exercise.holds, args, seed)
    for measure in (m for m in holds.measures(fitted(results[0], form)) if not m):
        raise Unmet(Words("en")(measure.told))
    return Case(shown, results, 1.0, seed, form, holds, hidden, may_change=exercise.may_change)


def _kept(result: Any) -> Any:
    """It must outlast the call's figures and files."""
    return with_plots(
        list(itertools.islice(result, MAX_ITEMS)) if isinstance(result, Iterator) else result
    )


def _scale(exercise: Exercise, args: Args, results: Sequence[Any]) -> Any:
    if exercise.has_examples and not (exercise.tolerance or exercise.has_scale):
        return tolerance_for(results, is_single_precision(args))
    return exercise.tolerance or called(exercise.scale, args)


def made_up(exercise: Exercise, args: Args, seed: int) -> Case | None:
    """As `solved`, for arguments that were made smaller. They must stay like the examples."""
    return (
        None if exercise.likeness and not is_fair(exercise, args) else solved(exercise, args, seed)
    )


def declared(exercise: Exercise, cases: Sequence[Args], secret: str = "public") -> list[Case]:
    """Fixed cases, which must be inside the contract."""
    found = []
    for place, args in enumerate(cases):
        try:
            case = _checked(exercise, args, seed_of(secret, exercise.name, place))
        except Unmet as unmet:
            raise DeclarationError(_fails_property(exercise, unmet)) from unmet
        if case is None:
            raise DeclarationError(
                f"{_call(exercise, args):.120} is outside the contract: "
                f"remove the case, or mend valid= or the reference.{_why_not(exercise, args)}"
            )
        found.append(case)
    return found


def drawn(
    exercise: Exercise, group: Group, secret: str, wanted: int, unmet: list[str] | None = None
) -> list[Case]:
    """Random cases inside the contract, the smallest first. `unmet` gains those left out because
    the reference fails the property there."""
    if group.draw is None:
        return []
    if group.key == DRAWN:
        return sorted(
            _like_the_examples(exercise, secret, wanted), key=lambda case: size(case.args)
        )
    cases: list[Case] = []
    unmet = [] if unmet is None else unmet
    for seed, args in _draws(exercise, group, secret, _ATTEMPTS_PER_CASE * wanted):
        try:
            cases += filter(None, [_checked(exercise, args, seed)])
        except Unmet as failure:
            unmet.append(str(failure))
            if len(unmet) > 10 + 2 * len(cases):
                raise DeclarationError(_fails_property(exercise, failure)) from failure
        if len(cases) == wanted:
            return sorted(cases, key=lambda case: size(case.args))
    raise DeclarationError(
        f"{exercise.name}: nearly all that {group.label!r} draws is outside the contract. "
        f"Mend draw=, valid= or the reference.{_why_not(exercise, args)}"
    )


def _like_the_examples(exercise: Exercise, secret: str, wanted: int) -> list[Case]:
    """There may be fewer than wanted, or none."""
    declared(exercise, exercise.like, secret)  # a wrong example is told before it is learnt from
    turns = itertools.count()

    def solve(args: Args) -> Case | None:
        with suppress(Unmet, DeclarationError):
            return _checked(exercise, args, seed_of(secret, exercise.name, DRAWN, next(turns)))
        return None

    return cases_like(exercise, Random(f"{secret}/{exercise.name}/{DRAWN}"), wanted, solve)


def _draws(exercise: Exercise, group: Group, secret: str, most: int) -> Iterator[tuple[int, Args]]:
    assert group.draw
    random = Random(f"{secret}/{exercise.name}/{group.id}")
    for turn in range(most):
        names = secret, exercise.name, group.id, turn
        # Another seed than the case's, or the student's code could draw the hidden labels again.
        with blamed(f"the draw= of {exercise.name}", _DRAW_REMEDY), seeded(seed_of("draw", *names)):
            args = group.draw(random)
        require_tuples([args], f"The draw= of {exercise.name}")
        yield seed_of(*names), exercise.portable(args, reads_files=False)


def _checked(exercise: Exercise, args: Args, seed: int) -> Case | None:
    shown = visible(args)
    if len(shown) < len(args) and not exercise.holds:
        raise DeclarationError(f"{exercise.name}: only holds= receives a Hidden. Give it one.")
    for leaf in (leaf for leaf in leaves(shown) if type(leaf) not in SCALARS):
        _require_sendable(exercise, leaf)
    before, unmet = identity(shown), None
    with blamed(_call(exercise, args), "Mend that code, or exclude it with valid=."):
        try:
            case = solved(exercise, args, seed)
        except Unmet as failure:
            unmet = failure
        except TypeError:
            _require_fitting_parameters(exercise, args)
            raise
    if unmet:
        raise unmet
    if identity(shown) != before:
        raise DeclarationError(
            f"The reference of {exercise.name} changes its arguments: copy them."
        )
    return case


def _require_fitting_parameters(exercise: Exercise, args: Args) -> None:
    shown = visible(args)
    if exercise.variable and shown and not exercise.drive:
        raise DeclarationError(
            f"{exercise.name} is a variable whose cases have arguments: say how to try it, as in "
            "drive=lambda model, Z: model.predict(Z)."
        )
    is_called = not (exercise.drive or exercise.variable)
    case = "a case's arguments but the Hidden ones" if len(shown) < len(args) else "a case"
    for what, function, gets, given in (
        ("valid=", exercise.valid, case, shown),
        (
            "the reference",
            is_called and not exercise.task.keywords and exercise.reference,
            case,
            shown,
        ),
        ("drive=", exercise.drive, f"the answer, then {case}", (None, *shown)),
        ("holds=", exercise.holds, "the result, then a whole case", (None, *args)),
    ):
        if not inspect.isfunction(function):
            continue
        try:
            inspect.signature(function).bind(*given)
        except TypeError as error:
            raise DeclarationError(
                f"{exercise.name}: {what} gets {gets}, which makes {len(given)} in all, but its "
                f"parameters are {inspect.signature(function)}. Mend them, or the groups' cases."
            ) from error


def _require_sendable(exercise: Exercise, leaf: object) -> None:
    if isinstance(leaf, Hidden):
        raise DeclarationError(f"{exercise.name}: a Hidden is a whole argument, not a part of one.")
    is_own = getattr(leaf, "__module__", "").startswith(
        ("course_exercises_", "arbres_ref", "graders")
    )
    if is_own and not isinstance(leaf, MADE):
        raise DeclarationError(
            f"{exercise.name}: the argument {leaf!r:.60} is made of the course's own code, which "
            "stays outside the sandbox. Give numbers, and make it from them in drive=."
        )


def _call(exercise: Exercise, args: Args) -> str:
    return f"{exercise.name}({', '.join(map(repr, summarised(args)))})"


def _fails_property(exercise: Exercise, unmet: Unmet) -> str:
    return (
        f"The reference of {exercise.name} does not satisfy holds=. {unmet} "
        "Ask for less, or mend the reference."
    )


def _why_not(exercise: Exercise, args: Args) -> str:
    """Libraries raise ValueError for many a slip, which would pass for the contract's edge."""
    try:
        if called(exercise.valid, shown := visible(args)):
            called(exercise.task.driven(exercise.reference), copy.deepcopy(shown))
    except ValueError as error:
        return f" It raises {error!r:.200}."
    return ""
