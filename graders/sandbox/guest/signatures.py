"""A student may rename parameters, or add some. A stand-in knows only the statement's."""

import inspect
from collections.abc import Callable
from typing import Any

Stated = dict[str, bool]
"""The statement's parameters, and whether each is required."""
Call = tuple[tuple[Any, ...], dict[str, Any]]
Translator = Callable[[tuple[Any, ...], dict[str, Any]], Call]


def translator(function: Any, stated: Stated) -> Translator:
    """From a call of the student's `function` to the same call as the statement would have it."""
    try:
        own = inspect.signature(function)
    except (TypeError, ValueError):
        own = inspect.Signature()
    usual = range(sum(stated.values()), len(stated) + 1)
    named = [p for p in own.parameters.values() if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    theirs = {
        name: own.parameters.get(name, in_its_place)
        for name, in_its_place in zip(stated, named, strict=False)
    }

    def translate(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Call:
        if (not kwargs and len(args) in usual) or len(theirs) < len(stated):
            return args, kwargs
        try:
            given = own.bind(*args, **kwargs).arguments
        except TypeError:
            return args, kwargs
        return (), {
            name: given.get(parameter.name, parameter.default)
            for name, parameter in theirs.items()
            if parameter.name in given or stated[name]
        }

    return translate
