"""Arguments that make fair cases for an exercise with examples."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from random import Random
from weakref import WeakKeyDictionary

from graders.judge.exercise import Exercise
from graders.judge.like.coincidences import coincidences, counts
from graders.judge.like.drawing import draw
from graders.judge.like.likeness import Likeness
from graders.judge.like.screening import Screen
from graders.kit.made import called
from graders.kit.own_figures import with_blank_plots
from graders.kit.plain import identity
from graders.kit.trial import Args, Case

_DRAWS_PER_CASE, _DRAWS_IN_VAIN, _MOST_RUNS_PER_CASE = 12, 60, 6
_ENOUGH = 3
_SCREENS: WeakKeyDictionary[Exercise, dict[bool, Screen]] = WeakKeyDictionary()


def screen_of(exercise: Exercise, is_loose: bool = False) -> Screen:
    screens = _SCREENS.setdefault(exercise, {})
    if is_loose not in screens:
        assert exercise.likeness
        screen = _screen(
            exercise, screen_of(exercise).likeness.loosened if is_loose else exercise.likeness
        )
        if not is_loose and (found := coincidences(screen, exercise.parameters)):
            freed = Likeness(exercise.likeness.examples, exercise.reference, by_chance=found)
            screen = _screen(exercise, freed)
        screens[is_loose] = screen
    return screens[is_loose]


def _screen(exercise: Exercise, likeness: Likeness) -> Screen:
    model = exercise.task.driven(exercise.reference)
    is_compared = not (exercise.holds or exercise.accepted)
    return Screen(likeness, model, is_compared, counts(likeness, exercise.parameters))


def cases_like(
    exercise: Exercise, random: Random, wanted: int, solve: Callable[[Args], Case | None]
) -> list[Case]:
    """Up to `wanted` cases, none of which is an example."""
    seen = {identity(with_blank_plots(args)) for args in (*exercise.like, *exercise.hidden_like)}
    cases: list[Case] = []
    for is_loose in (False, True):
        screen = screen_of(exercise, is_loose)
        most = screen.affordable(wanted)
        for args in _fair(exercise, screen, random, most, seen):
            cases += filter(None, [solve(args)])
            if len(cases) == most:
                break
        if len(cases) >= min(_ENOUGH, most):
            break
    return cases


def _fair(
    exercise: Exercise, screen: Screen, random: Random, wanted: int, seen: set[str]
) -> Iterator[Args]:
    """No result is that of more than half of them, so that a constant gains little."""
    results: Counter[str] = Counter()
    in_vain = runs = 0
    for _ in range(_DRAWS_PER_CASE * max(wanted, 10)):
        if (in_vain := in_vain + 1) > _DRAWS_IN_VAIN or runs > _MOST_RUNS_PER_CASE * wanted:
            return
        try:
            args = draw(screen.likeness, random)
        except (ValueError, TypeError):  # the values do not fit the types of a table
            continue
        for share in screen.shares:
            args = share.made_whole(args, screen.likeness, random)
        if (key := identity(with_blank_plots(args))) in seen or not _is_valid(exercise, args):
            continue
        seen.add(key)
        runs += 1
        if not (run := screen.run(args)) or 2 * results[result := identity(run.value)] >= wanted:
            continue
        if screen.is_steady(args, run.value):
            results[result] += 1
            in_vain = 0
            yield args


def _is_valid(exercise: Exercise, args: Args) -> bool:
    with suppress(Exception):  # a contract need not foresee what is drawn
        return bool(called(exercise.valid, args))
    return False


def is_fair(exercise: Exercise, args: Args) -> bool:
    """Whether arguments that shrinking made up could have been drawn."""
    screen = screen_of(exercise)
    if not (screen.likeness.allows(args) and _is_valid(exercise, args)):
        return False
    return (run := screen.run(args)) is not None and screen.is_steady(args, run.value)
