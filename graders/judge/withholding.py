"""Keeping from students the examples that would tell them the value of a graded variable."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from graders.judge.cases import declared
from graders.judge.exercise import Exercise, Item
from graders.judge.properties import visible
from graders.kit.plain import count, decode, encode, identity
from graders.kit.trial import Args

_TELLING = 3  # values: a smaller argument can equal an answer by chance, and is not marked as it


def without_giveaways(items: Mapping[str, Item]) -> dict[str, Item]:
    variables = (item for item in items.values() if isinstance(item, Exercise) and item.variable)
    values = {v.name: v.reference for v in variables if not (v.drive or v.holds)}
    answers = {_plain(part): name for name, value in values.items() for part in _parts(value)}
    return {
        name: _withheld(item, answers) if answers and isinstance(item, Exercise) else item
        for name, item in items.items()
    }


def _withheld(exercise: Exercise, answers: Mapping[str, str]) -> Exercise:
    """Such an example becomes a hidden one. If only its result tells, cases are still drawn like
    its arguments."""
    shown: list[Args] = []
    hidden: list[Args] = []
    drawn_like, given_away = [], []
    for args in exercise.like:
        parts = (p for arg in visible(args) for p in _parts(arg) if count(p) >= _TELLING)
        names = [answers[text] for text in map(_plain, parts) if text in answers]
        if not (names or exercise.holds):
            results = declared(exercise, [args])[0].accepted
            parts = (part for result in results for part in _parts(result))
            names = [answers[text] for text in map(_plain, parts) if text in answers]
            drawn_like += [args] * bool(names)
        (hidden if names else shown).append(args)
        given_away += names
    if not hidden:
        return exercise
    return replace(
        exercise,
        like=shown,
        hidden_like=[*exercise.hidden_like, *hidden],
        drawn_like=drawn_like,
        withholds=list(dict.fromkeys(given_away)),
    )


def _parts(value: Any) -> Iterator[Any]:
    """The value and, if it only bundles tables or lists, each of those."""
    if not isinstance(value, bool):
        yield value
    if isinstance(value, (tuple, dict)):
        members = value.values() if isinstance(value, dict) else value
        yield from (m for m in members if isinstance(m, float) or count(m) >= _TELLING)


def _plain(value: Any) -> str:
    return identity(decode(encode(value, raw=memoryview)))
