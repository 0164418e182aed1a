"""The ways in which an assert says that two values are equal or close, read from its code."""

import ast
from collections.abc import Callable
from dataclasses import dataclass, field, replace

_ABSOLUTE = ("abs", "fabs", "absolute", "norm")
_LARGEST = ("max", "amax")
_ROUNDING = ("round", "around")
_SEQUENCES = ("list", "tuple", "array", "asarray", "tolist")
_TRUTHS = ("asserttrue", "assertfalse", "ok")
_OPPOSITES: dict[type, ast.cmpop] = {ast.NotEq: ast.Eq(), ast.Gt: ast.LtE(), ast.GtE: ast.Lt()}


@dataclass(frozen=True, eq=False)
class Comparison:
    got: ast.expr
    """The side that may be a result of the student's function."""
    expected: ast.expr | None = None
    """None where the assert only takes the result as true or false."""
    helper: ast.expr | None = None
    """The function that compares, such as `np.allclose`. Only the run tells which one it is."""
    options: dict[str, ast.expr] = field(default_factory=dict)
    """What sets the tolerance: a helper's further arguments, by name or by place, or else
    `atol`, `rtol` or `digits`."""
    is_listed: bool = False
    """Whether the result is first made a list or an array."""

    @property
    def given(self) -> list[ast.expr]:
        """All that the result is held against."""
        return [*filter(None, [self.expected, self.helper]), *self.options.values()]


IsResult = Callable[[ast.expr], bool]


def called_name(node: ast.AST) -> str:
    """The last name of the function that a call calls, or nothing."""
    match node:
        case ast.Call(ast.Name(name) | ast.Attribute(_, name)):
            return name
    return ""


def _only_prints(body: list[ast.stmt]) -> bool:
    return all(isinstance(s, ast.Expr) and called_name(s.value) == "print" for s in body)


def _only_fails(body: list[ast.stmt]) -> bool:
    return isinstance(body[-1], ast.Raise) and _only_prints(body[:-1])


def _negated(test: ast.expr) -> ast.expr:
    match test:
        case ast.UnaryOp(ast.Not(), inner):
            return inner
        case ast.Compare(a, [operator], [b]) if type(operator) in _OPPOSITES:
            return ast.Compare(a, [_OPPOSITES[type(operator)]], [b])
    return ast.UnaryOp(ast.Not(), test)


def _bare(statement: ast.AST) -> ast.AST:
    """The assert that a `try` or an `if` stands for, where it only words the failure."""
    match statement:
        case ast.Try([inner], handlers, success, []) if _only_prints(success):
            if is_assertion(inner) and all(_only_fails(handler.body) for handler in handlers):
                return _bare(inner)
        case ast.If(test, failure, success) if _only_fails(failure) and _only_prints(success):
            return ast.Assert(_negated(test))
    return statement


def is_assertion(statement: ast.AST) -> bool:
    statement = _bare(statement)
    if isinstance(statement, ast.Expr):
        name = called_name(statement.value).lower()
        return name.startswith("assert") or name in ("eq_", "ok_")
    return isinstance(statement, ast.Assert)


def comparisons(statement: ast.stmt, is_result: IsResult) -> list[Comparison]:
    """Those that make up an assertion; none unless each of them compares a whole result."""
    tests: list[Comparison | None] = []
    match _bare(statement):
        case ast.Assert(test):
            tests = [_of_test(part, is_result) for part in _conjuncts(test)]
        case ast.Expr(ast.Call(_, [first, *_]) as call):
            if called_name(call).lower().replace("_", "") in _TRUTHS:
                is_negated = "false" in called_name(call).lower()
                test = ast.UnaryOp(ast.Not(), first) if is_negated else first
                tests = [_of_test(part, is_result) for part in _conjuncts(test)]
            else:
                tests = [_of_helper(call, is_result)]
    return list(filter(None, tests)) if all(tests) else []


def _conjuncts(test: ast.expr) -> list[ast.expr]:
    is_and = isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And)
    return test.values if isinstance(test, ast.BoolOp) and is_and else [test]


def _inside(node: ast.expr, names: tuple[str, ...]) -> ast.expr | None:
    """The `x` of `name(x)`, `np.name(x)` or `x.name()`."""
    if called_name(node) in names:
        match node:
            case ast.Call(_, [inner], []) | ast.Call(ast.Attribute(inner), [], []):
                return inner
    return None


def _of_test(test: ast.expr, is_result: IsResult) -> Comparison | None:
    match test:
        case ast.UnaryOp(ast.Not(), inner) | inner if is_result(inner):
            return Comparison(inner)
    while every := _inside(test, ("all",)):
        test = every
    match test:
        case ast.Compare(a, [ast.Eq()], [b]):
            return _of_equality(a, b, is_result) or _of_equality(b, a, is_result)
        case ast.Compare(a, [ast.Is()], [ast.Constant(None | bool()) as b]):
            return _paired(a, b, is_result)
        case ast.Compare(gap, [ast.Lt() | ast.LtE()], [most]) | ast.Compare(
            most, [ast.Gt() | ast.GtE()], [gap]
        ):
            return _of_gap(gap, most, is_result)
        case ast.Call(ast.Attribute(a, "equals"), [b], []):
            return _paired(a, b, is_result)
        case ast.Call():
            return _of_helper(test, is_result)
    return None


def _paired(
    a: ast.expr, b: ast.expr, is_result: IsResult, **options: ast.expr
) -> Comparison | None:
    for got, expected in ((a, b), (b, a)):
        inner = _inside(got, _SEQUENCES)
        if is_result(inner or got):
            return Comparison(inner or got, expected, None, options, is_listed=bool(inner))
    return None


def _of_equality(a: ast.expr, b: ast.expr, is_result: IsResult) -> Comparison | None:
    if isinstance(b, ast.Call) and called_name(b) == "approx" and b.args:
        return _of_helper(ast.Call(b.func, [a, *b.args], b.keywords), is_result)
    if isinstance(a, ast.Call) and called_name(a) in _ROUNDING:
        args = [*a.args, *(keyword.value for keyword in a.keywords)]
        if isinstance(a.func, ast.Attribute) and is_result(a.func.value):
            args.insert(0, a.func.value)
        match [*args, ast.Constant(0)], b:
            case [ast.BinOp(x, ast.Sub(), y), digits, *_], ast.Constant(0):
                return _paired(x, y, is_result, digits=digits)
            case [x, digits, *_], _ if is_result(x):
                return Comparison(x, b, None, {"digits": digits})
    return _paired(a, b, is_result)


def _of_gap(gap: ast.expr, most: ast.expr, is_result: IsResult) -> Comparison | None:
    gap, kind = _inside(gap, _LARGEST) or gap, "atol"
    if isinstance(gap, ast.BinOp) and isinstance(gap.op, ast.Div):
        divisor = _inside(gap.right, _ABSOLUTE) or gap.right
        gap, kind = gap.left, "rtol"
    match _inside(gap, _ABSOLUTE):
        case ast.BinOp(ast.BinOp(a, ast.Sub(), b), ast.Div(), divisor) if kind == "atol":
            kind = "rtol"
        case ast.BinOp(a, ast.Sub(), b):
            pass
        case _:
            return None
    found = _paired(a, b, is_result, **{kind: most})
    if found and found.expected and kind == "rtol":
        return found if ast.dump(divisor) == ast.dump(found.expected) else None
    return found


def _of_helper(call: ast.Call, is_result: IsResult) -> Comparison | None:
    is_spread = any(isinstance(arg, ast.Starred) for arg in call.args)
    if len(call.args) < 2 or is_spread or not all(keyword.arg for keyword in call.keywords):
        return None
    options = {str(place): arg for place, arg in enumerate(call.args[2:])}
    options |= {str(keyword.arg): keyword.value for keyword in call.keywords}
    found = _paired(call.args[0], call.args[1], is_result)
    return found and replace(found, helper=call.func, options=options)
