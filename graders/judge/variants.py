"""Declaring that each student has values of their own."""

import hashlib
import keyword
import sys
from collections.abc import Callable, Mapping
from random import Random
from typing import Any

from msgspec import Struct

from graders.judge.exercise import DeclarationError, blamed
from graders.judge.variant_values import Unwritable, as_code, as_text
from graders.kit.chance import draws_put_back, seeded

MOST_VARIANTS, MOST_CHARACTERS = 500, 100_000
_TRIES = 30  # to draw values that no earlier variant has

IMPOSED: list[str] = []
"""While the source is run on a variant, the code of that variant."""
MADE: list["Variants"] = []
"""What the running notebook has declared."""


class Variant(Struct, frozen=True):
    number: int
    code: str
    """It defines the values. The model answer and the student's notebook both run it."""
    texts: dict[str, str]
    """What stands for each `{{ name }}`."""
    checks: str = ""
    """The self-check's file."""
    varying: list[str] = []
    """The exercises that are not the same in all the variants."""


class Variants:
    """`draw(random)` gives a dict of names and values. They are defined here, with sample values,
    and in each student's notebook with the student's own."""

    def __init__(self, draw: Callable[[Random], Mapping[str, Any]], count: int = 20) -> None:
        if not callable(draw):
            raise DeclarationError(
                'Variants takes a function, as in lambda random: {"n": random.randint(10, 99)}.'
            )
        if type(count) is not int or not 1 <= count <= MOST_VARIANTS:
            raise DeclarationError(f"The count= of Variants is a number from 1 to {MOST_VARIANTS}.")
        self.draw, self.count = draw, count
        self.values = _defined_by(IMPOSED[-1] if IMPOSED else self._code("sample")[0])
        sys._getframe(1).f_globals.update(self.values)
        MADE[:] = [*MADE[-1:], self]

    def drawn(self, seed: str) -> list[Variant]:
        """They differ, as far as the draw allows. A higher count leaves the first ones alone."""
        variants: list[Variant] = []
        for number in range(1, self.count + 1):
            for attempt in range(_TRIES):
                code, names = self._code(own := f"{seed}/{number}/{attempt}")
                if all(code != other.code for other in variants):
                    break
            if self._code(own)[0] != code:
                raise DeclarationError(
                    "The draw of Variants gives other values when it is called again with the "
                    "same generator. Take all chance from that generator, and keep no state."
                )
            if variants and (odd := sorted({*names} ^ {*variants[0].texts})):
                raise DeclarationError(f"The draw of Variants gives {odd[0]} only at times.")
            values = _defined_by(code)
            variants.append(Variant(number, code, {name: as_text(values[name]) for name in names}))
        return variants

    def _code(self, seed: str) -> tuple[str, list[str]]:
        """With the names that it defines. The global generators follow the seed too."""
        whole = int.from_bytes(hashlib.sha256(seed.encode()).digest()[:4])
        with draws_put_back(), seeded(whole), blamed("the draw of Variants", "Mend it."):
            values = self.draw(Random(seed))
        if not isinstance(values, Mapping) or not values:
            raise DeclarationError('The draw of Variants must return a dict, such as {"n": 12}.')
        for name in values:
            if not isinstance(name, str) or not name.isidentifier() or keyword.iskeyword(name):
                raise DeclarationError(f"Variants: {name!r} cannot be the name of a variable.")
        try:
            code = as_code(dict(values))
        except Unwritable as error:
            raise DeclarationError(f"Variants: {error}.") from None
        if len(code) > MOST_CHARACTERS:
            raise DeclarationError(
                f"A variant takes over {MOST_CHARACTERS:,} characters. Draw a seed or the numbers "
                "of some rows, and make the data from those in a locked cell."
            )
        return code, list(values)

    def _ipython_display_(self) -> None:
        """A declaration that ends a cell shows nothing."""


def _defined_by(code: str) -> dict[str, Any]:
    values: dict[str, Any] = {}
    exec(code, values)
    del values["__builtins__"]
    return values
