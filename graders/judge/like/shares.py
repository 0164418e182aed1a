"""A share of the rows, such as a test set's. If it is a whole number of rows in every example,
the examples do not say how to round it, so it is a whole number of rows in every case."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from random import Random

from graders.judge.like.likeness import Likeness
from graders.kit.trial import Args


@dataclass(frozen=True)
class Share:
    position: int
    rows: int
    """The position of the argument whose rows it counts."""

    def is_whole(self, args: Args) -> bool:
        """It must be so in floats too, from either end: `int(0.29 * 100)` is 28."""
        if len(args) <= max(self.position, self.rows):
            return True
        share, length = args[self.position], len(args[self.rows])
        return bool((share * length) % 1 == 0 and ((1 - share) * length) % 1 == 0)

    def replaced(self, args: Args, share: float) -> Args:
        return (*args[: self.position], share, *args[self.position + 1 :])

    def made_whole(self, args: Args, likeness: Likeness, random: Random) -> Args:
        """The arguments stay as they are if no share in the examples' range is whole."""
        if self.is_whole(args):
            return args
        length, pool = len(args[self.rows]), likeness.pools[(self.position,)]
        shares = filter(pool.admits, (count / length for count in range(1, length)))
        whole = list(filter(self.is_whole, (self.replaced(args, share) for share in shares)))
        other = random.choice(whole or [args])
        return other if likeness.keeps_relations(likeness.tree(other)) else args


def possible_shares(likeness: Likeness) -> Iterator[Share]:
    """The numbers between 0 and 1 that give a whole number of rows in every example."""
    for position in range(max(map(len, likeness.examples))):
        examples = [args for args in likeness.examples if len(args) > position]
        if all(isinstance(args[position], float) and 0 < args[position] < 1 for args in examples):
            sequences = (places[0][0] for places in likeness.in_step if len(places[0]) == 1)
            shares = (Share(position, rows) for rows in sequences if isinstance(rows, int))
            yield from [share for share in shares if _is_nearly_whole(share, examples)][:1]


def _is_nearly_whole(share: Share, examples: Sequence[Args]) -> bool:
    try:
        counts = [args[share.position] * len(args[share.rows]) for args in examples]
    except (TypeError, IndexError):  # as for a file, or an argument that an example omits
        return False
    return all(math.isclose(count, round(count)) for count in counts)
