"""The reference as it would be along the wrong axis of its first matrix, or along none."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from graders.judge.exercise import Exercise
from graders.kit.plain import with_tables
from graders.kit.tables import is_array, is_table
from graders.kit.trial import Case

_MOST_BYTES = 2**25


def along_other_axes(exercise: Exercise, cases: Sequence[Case]) -> list[Callable[..., Any]]:
    matrices = [n for n, arg in enumerate(cases[0].args) if is_table(arg) and arg.ndim == 2]
    if not matrices or exercise.holds or sum(case.table_bytes for case in cases) > _MOST_BYTES:
        return []
    right = exercise.task.driven(exercise.reference)

    def on(changed: Callable[[Any], Any], undone: Callable[[Any, Any], Any], *args: Any) -> Any:
        matrix = args[matrices[0]]
        if len(matrix) * max(matrix.shape) > _MOST_BYTES // 8:
            raise ValueError("a result may be square in its rows")
        other = changed(matrix)
        result = right(*(other if n == matrices[0] else arg for n, arg in enumerate(args)))
        return with_tables(
            result, lambda t: undone(t, matrix) if t.shape == other.shape else _lone(t)
        )

    ways = [partial(on, lambda matrix: matrix.T, lambda table, _: table.T)]
    if is_array(cases[0].args[matrices[0]]) and max(c.args[matrices[0]].size for c in cases) < 2000:
        ways += [
            partial(on, lambda m, s=shape: m.reshape(s), lambda table, m: table.reshape(m.shape))  # type: ignore[misc]
            for shape in ((-1, 1), (1, -1))
        ]
    return list(ways)


def _lone(table: Any) -> Any:
    return table.item() if table.size == 1 else table
