"""The tolerance that an assert allows, and the one that its exercise is given."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

from graders.kit.compare import Tolerance
from graders.kit.plain import TOLERANCE

FINEST = 1e-12
"""Two right answers can differ by about this much, on a case that the author did not choose."""
EXACT = Tolerance(0, 0)

_WORDING = ("msg", "err_msg", "verbose", "obj", "equal_nan", "nan_ok", "strict")
_LABELS = ("check_dtype", "check_names", "check_index_type", "check_column_type", "check_exact")
_PANDAS = {"rtol": 1e-5, "atol": 1e-8}
# The options that follow the two values, in order, with their defaults.
_HELPERS: dict[str, dict[str, Any]] = {
    "math isclose": {"rel_tol": 1e-9, "abs_tol": 0},
    "cmath isclose": {"rel_tol": 1e-9, "abs_tol": 0},
    "numpy isclose": {"rtol": 1e-5, "atol": 1e-8},
    "numpy allclose": {"rtol": 1e-5, "atol": 1e-8},
    "numpy array_equal": {},
    "numpy assert_allclose": {"rtol": 1e-7, "atol": 0},
    "numpy assert_almost_equal": {"decimal": 7},
    "numpy assert_array_almost_equal": {"decimal": 6},
    "numpy assert_approx_equal": {"significant": 7},
    "numpy assert_equal": {},
    "numpy assert_array_equal": {},
    "pandas assert_frame_equal": _PANDAS,
    "pandas assert_series_equal": _PANDAS,
    "_pytest approx": {"rel": None, "abs": None},
    "nose eq_": {},
    "unittest assertAlmostEqual": {"places": 7, "msg": None, "delta": None},
    **{
        f"unittest assert{kind}Equal": {}
        for kind in ("", "List", "Tuple", "Dict", "Sequence", "MultiLine")
    },
}


def helper_name(helper: object) -> str:
    package = str(getattr(helper, "__module__", "")).partition(".")[0]
    return f"{package} {getattr(helper, '__name__', '')}"


def allowed(helper: str, given: Mapping[str, Any]) -> Tolerance | None:
    """None if that helper, with those options, is not known to test equality or closeness."""
    if helper:
        if (defaults := _HELPERS.get(helper)) is None:
            return None
        places = dict(zip(map(str, range(len(defaults))), defaults, strict=False))
        given = defaults | {places.get(key, key): value for key, value in given.items()}
        if {key for key in given if not key.isdigit()} - {*defaults, *_WORDING, *_LABELS}:
            return None
    match {key: value for key, value in given.items() if value is not None}:
        case {"delta": most}:
            return Tolerance(0, float(most))
        case {"digits": digits} | {"places": digits}:
            return Tolerance(0, 0.5 * 10.0**-digits)
        case {"decimal": digits}:
            return Tolerance(0, 1.5 * 10.0**-digits)
        case {"significant": digits}:
            return Tolerance(10.0 ** (1 - digits), 0)
        case options if helper == "_pytest approx":
            relative = options.get("rel", 0 if "abs" in options else 1e-6)
            return Tolerance(float(relative), float(options.get("abs", 1e-12)))
        case options:
            return Tolerance(
                float(options.get("rtol", options.get("rel_tol", 0))),
                float(options.get("atol", options.get("abs_tol", 0))),
            )


def widened(tolerance: Tolerance, got: Iterable[Any], expected: Iterable[Any]) -> Tolerance:
    """An assert measures from its expected value, and the judge from the model's. So that all
    that passed still does, the distance between those two is added."""
    rtol, atol = tolerance.rtol, tolerance.atol
    for a, b in zip(got, expected, strict=False):
        if not all(isinstance(x, (int, float)) and math.isfinite(x) for x in (a, b)):
            continue
        relative, gap = tolerance.rtol * abs(b), abs(a - b)
        if 100 * gap > relative + tolerance.atol >= gap:
            if relative > tolerance.atol:
                rtol = max(rtol, tolerance.rtol + gap / abs(b))
            else:
                atol = max(atol, tolerance.atol + gap)
    return Tolerance(rtol, atol)


def loosest(tolerances: Iterable[Tolerance], size: float, is_whole: bool) -> Tolerance | None:
    """For results whose largest number is `size`. None stands for the judge's own tolerance."""
    rtol, atol = (
        max(values) for values in zip(*((t.rtol, t.atol) for t in tolerances), strict=True)
    )
    is_exact = not (rtol or atol)
    if is_exact and is_whole:
        return EXACT if size * TOLERANCE > 1e-3 else None
    unit = min(size, 1) or 1  # the judge's own would take any tiny result for another
    if is_exact and unit > 1e-3:
        return None
    least = TOLERANCE if is_exact or max(rtol, atol / unit) >= TOLERANCE else FINEST
    return Tolerance(_rounded_up(max(rtol, least)), _rounded_up(max(atol, least * unit)))


def _rounded_up(value: float) -> float:
    step = 10.0 ** (math.floor(math.log10(value)) - 1)
    return float(f"{math.ceil(value / step - 1e-6) * step:.2g}")
