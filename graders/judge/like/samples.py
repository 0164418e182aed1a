"""A part of a large example, which is quicker to learn from and to draw from."""

from random import Random

from graders.judge.shrink_tables import taken
from graders.kit.tables import is_table
from graders.kit.trial import Args

_ROWS = 240


def sampled(args: Args) -> Args:
    """The arguments of one length lose the same rows, unless another has that many columns."""
    tables = [arg for arg in args if is_table(arg) or type(arg) is list]
    widths = {n for table in filter(is_table, tables) for n in table.shape[1:]}
    kept = {}
    for length in {*map(len, tables)} - widths:
        rows = max([_ROWS, *(2 * arg for arg in args if type(arg) is int and arg <= length)])
        if length > rows:
            kept[length] = range(Random(length).randrange(length // rows), length, length // rows)
    return tuple(
        taken(arg, kept[len(arg)], 0) if any(arg is t for t in tables) and len(arg) in kept else arg
        for arg in args
    )
