"""From an example as its author writes it to a tuple of arguments."""

import inspect
from collections.abc import Callable
from typing import Any

from graders.judge.properties import visible
from graders.kit.trial import Args


class Call:
    """An example that names some of its arguments, as in `Call(X, y, steps=5)`."""

    def __init__(self, /, *args: Any, **keywords: Any) -> None:
        self.args, self.keywords = args, keywords


def signature_of(reference: Any, drive: Callable[..., Any] | None) -> inspect.Signature:
    """The parameters that the arguments of a case fill."""
    if drive:
        return inspect.Signature(list(inspect.signature(drive).parameters.values())[1:])
    return inspect.signature(reference) if callable(reference) else inspect.Signature()


def as_arguments(example: Any, signature: inspect.Signature) -> Args:
    """Raises TypeError if the example does not fit the parameters."""
    if isinstance(example, Call):
        return _in_order(example, signature)
    if type(example) is tuple:
        try:
            _positional(signature).bind(*visible(example))
        except TypeError:
            if len(signature.parameters) != 1 or not example:
                raise
        else:
            return example
    _positional(signature).bind(example)
    return (example,)


def _positional(signature: inspect.Signature) -> inspect.Signature:
    """A case gives keyword-only arguments in their order too."""
    parameters = list(signature.parameters.values())
    if _is_variadic(signature):
        return signature
    return inspect.Signature(
        [p.replace(kind=p.POSITIONAL_ONLY) for p in parameters], __validate_parameters__=False
    )


def _is_variadic(signature: inspect.Signature) -> bool:
    return any(p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD) for p in signature.parameters.values())


def _in_order(call: Call, signature: inspect.Signature) -> Args:
    """The defaults fill the gaps before the last argument that it names."""
    shown = visible(call.args)
    bound = signature.bind(*shown, **call.keywords)
    if not call.keywords:
        return call.args
    parameters = signature.parameters
    if _is_variadic(signature) and bound.kwargs:
        raise TypeError("only a drive= can give keywords to a function with *args or **kwargs")
    if _is_variadic(signature):
        return (*bound.args, *(arg for arg in call.args if not visible((arg,))))
    last = max(map(list(parameters).index, bound.arguments))
    bound.apply_defaults()
    hidden = (arg for arg in call.args if not visible((arg,)))
    return (*list(bound.arguments.values())[: last + 1], *hidden)
