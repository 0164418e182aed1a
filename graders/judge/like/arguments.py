"""From the generators, functions, files and tensors that an author gives to what can travel."""

import copy
import random
from collections.abc import Callable, Collection
from contextlib import suppress
from fractions import Fraction
from typing import Any

from graders.judge.portable import expression_of
from graders.kit.made import DataFile, Made
from graders.kit.showing import literal
from graders.kit.tables import is_a
from graders.kit.trial import Args, outcome_of

_GENERATORS = {
    "np.random.default_rng": "import numpy as np",
    "np.random.RandomState": "import numpy as np",
    "random.Random": "import random",
}
_NO_FILE = ("FileNotFoundError", "NotADirectoryError", "OSError")


def _generator(maker: str, seed: int) -> Made:
    return Made(f"{maker}({seed})", _GENERATORS[maker])


def is_generator(arg: Any) -> bool:
    return isinstance(arg, Made) and arg.code.partition("(")[0] in _GENERATORS


def reseeded(args: Args, source: random.Random) -> Args:
    return tuple(
        _generator(arg.code.partition("(")[0], source.randrange(10_000))
        if is_generator(arg)
        else arg
        for arg in args
    )


def with_generators(args: Args) -> Args:
    """With the code that makes one in the place of each generator, which is not consumed."""
    return tuple(map(_as_generator, args))


def _as_generator(arg: Any) -> Any:
    if type(arg) is random.Random:
        return _generator("random.Random", copy.deepcopy(arg).randrange(10_000))
    if is_a(arg, "numpy.random", "Generator"):
        return _generator("np.random.default_rng", _seed_of(arg))
    if is_a(arg, "numpy.random", "RandomState"):
        return _generator("np.random.RandomState", int(copy.deepcopy(arg).randint(10_000)))
    return arg


def _seed_of(generator: Any) -> int:
    """The author's own seed, if the generator is still as that seed made it."""
    bits = generator.bit_generator
    seed = getattr(getattr(bits, "seed_seq", None), "entropy", None)
    if type(seed) is int and seed < 2**64 and repr(type(bits)(seed).state) == repr(bits.state):
        return seed
    return int(copy.deepcopy(generator).integers(10_000))


def for_self_check(arg: Any) -> Any:
    """The grader pickles these, but the self-check's cases are JSON."""
    if type(arg) in (set, frozenset):
        return Made(f"{type(arg).__name__}({literal(sorted(arg, key=repr))})")
    if type(arg) is Fraction:
        return Made(repr(arg), "from fractions import Fraction")
    return Made(repr(arg)) if type(arg) in (bytes, complex, range) else arg


def with_functions(args: Args, private: Collection[Any]) -> Args:
    """With its source in the place of each function. Raises NotPortable."""
    return tuple(
        Made(*expression_of(arg, private)) if callable(arg) and hasattr(arg, "__name__") else arg
        for arg in args
    )


def with_files(args: Args, model: Callable[..., Any]) -> Args:
    """With its content in the place of each file's name, if the model does read that file."""
    found = list(args)
    for position, arg in enumerate(args):
        if file := DataFile.named(arg):
            with suppress(Exception):  # a wrong case is refused later, with its cause
                without = (*args[:position], file.absent(), *args[position + 1 :])
                error = outcome_of(model, without).error
                if error in _NO_FILE or (error and not outcome_of(model, args).error):
                    found[position] = file
    return tuple(found)
