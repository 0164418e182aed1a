"""The tolerance of an exercise that has examples and names none: rounding passes."""

from typing import Any

from graders.kit.compare import Tolerance
from graders.kit.plain import leaves, scalars
from graders.kit.tables import is_frame


def is_single_precision(value: Any) -> bool:
    for leaf in leaves(value):
        dtypes = leaf.dtypes if is_frame(leaf) else [getattr(leaf, "dtype", "")]
        if any(str(dtype).lower().endswith(("float32", "float16")) for dtype in dtypes):
            return True
    return False


def tolerance_for(result: Any, is_single: bool, is_nudged: bool = False) -> Tolerance:
    """Whole numbers are all but exact, unless they come from arguments that were nudged."""
    cells = [x for x in scalars(result) if type(x) in (int, float, complex) and x - x == 0]
    largest = max(map(abs, cells), default=0)
    if not is_nudged and all(type(x) is int for x in cells):
        return Tolerance(1e-12, 1e-9)
    if is_single or is_single_precision(result):
        return Tolerance(1e-4, 1e-5 * max(1, largest))
    return Tolerance(1e-6, 1e-9 * max(1, largest))
