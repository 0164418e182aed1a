"""Drawing arguments that are like some examples."""

from collections.abc import Sequence
from random import Random
from typing import Any

from graders.kit.trial import Args


class Likeness:
    """The `draw` of the group that an exercise's examples make."""

    def __init__(self, examples: Sequence[Args], reference: Any) -> None:
        self.examples, self.reference = examples, reference

    def __call__(self, random: Random) -> Args:
        return tuple(
            _scaled(arg, random.choice([2, 3, 4, 5])) for arg in random.choice(self.examples)
        )


def _scaled(value: Any, factor: int) -> Any:
    if type(value) is list:
        return [_scaled(item, factor) for item in value]
    is_number = type(value) in (int, float) or getattr(value, "dtype", None) == "f8"
    return value * factor if is_number else value
