"""The slips that students make, as changes to a model answer, each with the kind that it is of.

They serve only to name a wrong answer. `arbres check` proves the fewer changes of `mutants.py`.
"""

import ast
import copy
import re
from collections.abc import Callable, Container, Iterator
from typing import Any

SLIPS = (
    *("boundary", "axis", "ddof", "mean-sum", "extreme", "direction", "join", "missing", "base"),
    *("and-or", "off-by-one", "statistic", "transposition", "reversed", "sign", "term", "factor"),
    *("function", "operator", "condition", "option", "variable", "step", "swap", "size"),
)
"""The most telling first. The hint of each is the message `hint.slip-KIND`."""

Change = tuple[str, ast.AST]

_COMPARISONS: dict[type, list[tuple[str, Any]]] = {
    ast.Lt: [("boundary", ast.LtE), ("reversed", ast.Gt), ("reversed", ast.GtE)],
    ast.LtE: [("boundary", ast.Lt), ("reversed", ast.Gt), ("reversed", ast.GtE)],
    ast.Gt: [("boundary", ast.GtE), ("reversed", ast.Lt), ("reversed", ast.LtE)],
    ast.GtE: [("boundary", ast.Gt), ("reversed", ast.Lt), ("reversed", ast.LtE)],
    ast.Eq: [("reversed", ast.NotEq)],
    ast.NotEq: [("reversed", ast.Eq)],
    ast.In: [("reversed", ast.NotIn)],
    ast.NotIn: [("reversed", ast.In)],
}
_OPERATORS: dict[type, list[tuple[str, Any]]] = {
    ast.Add: [("sign", ast.Sub)],
    ast.Sub: [("sign", ast.Add)],
    ast.Mult: [("operator", ast.Div), ("operator", ast.Add)],
    ast.Div: [("operator", ast.Mult), ("operator", ast.FloorDiv)],
    ast.FloorDiv: [("operator", ast.Div), ("operator", ast.Mod)],
    ast.Mod: [("operator", ast.FloorDiv)],
    ast.Pow: [("operator", ast.Mult)],
    ast.MatMult: [("operator", ast.Mult)],
    ast.And: [("and-or", ast.Or)],
    ast.Or: [("and-or", ast.And)],
    ast.BitAnd: [("and-or", ast.BitOr)],
    ast.BitOr: [("and-or", ast.BitAnd)],
}
_CONFUSED = (
    ("mean-sum", "mean sum"),
    *(("extreme", pair) for pair in ("min max", "argmin argmax", "idxmin idxmax")),
    *(("extreme", pair) for pair in ("minimum maximum", "nsmallest nlargest", "cummin cummax")),
    *(("statistic", names) for names in ("mean median", "std var", "sum count size nunique")),
    *(("statistic", names) for names in ("max argmax idxmax", "min argmin idxmin")),
    *(("missing", names) for names in ("nanmean mean", "nansum sum", "count size", "ffill bfill")),
    ("base", "log log2 log10"),
    ("and-or", "any all"),
    ("direction", "head tail"),
    ("reversed", "isna notna"),
)
_REDUCTIONS = "sum mean std var min max argmin argmax median norm any all cumsum prod"
_OPTIONS: tuple[tuple[str, str, str, tuple[Any, ...]], ...] = (
    ("axis", _REDUCTIONS, "axis", (0, 1)),
    ("ddof", "std var cov nanstd", "ddof", (0, 1)),
    ("direction", "sort_values sort_index rank value_counts", "ascending", (True, False)),
    ("direction", "sorted sort", "reverse", (True, False)),
    ("direction", "drop_duplicates", "keep", ("first", "last", False)),
    ("join", "merge join", "how", ("inner", "left", "right", "outer")),
    ("missing", "dropna", "how", ("any", "all")),
    ("missing", "groupby value_counts", "dropna", (True, False)),
)
_WHEN_LEFT_OUT = {
    **dict.fromkeys(["dropna", "fillna", "nan_to_num", "skipna"], "missing"),
    **dict.fromkeys(["abs", "sqrt", "exp", "log", "log2", "square", "round", "clip"], "function"),
    **dict.fromkeys(["axis", "keepdims"], "axis"),
    "transpose": "transposition",
    "reversed": "direction",
}
_REPEATED = ("boundary", "axis", "ddof", "extreme", "base", "swap")
"""Whoever makes one of these slips tends to make it wherever it can be made."""
_SIZE = re.compile(r"len\(\w+\)|\w+\.(size|shape\[\d\])")


def slips(definition: ast.stmt, lines: Container[int]) -> list[tuple[str, ast.stmt]]:
    """Each version of a function or a class with one slip on one of `lines`, and its kind."""
    names = sorted({node.arg for node in ast.walk(definition) if isinstance(node, ast.arg)})
    # An exponent of 1 for 2 is a power left out, and no count that is off by one.
    powers = (node for node in ast.walk(definition) if isinstance(node, ast.BinOp))
    exponents = {node.right for node in powers if isinstance(node.op, ast.Pow)}
    parents = {kid: node for node in ast.walk(definition) for kid in ast.iter_child_nodes(node)}
    found = [
        (kind, _replaced(node, new, parents))
        for node in ast.walk(definition)
        if getattr(node, "lineno", 0) in lines and node not in exponents
        for kind, new in (*_changes(node, names), *_scaled(node, parents))
    ]
    found += _repeated(definition, lines)
    return sorted(found, key=lambda slip: SLIPS.index(slip[0]))


def _changes(node: ast.AST, names: list[str]) -> list[Change]:
    return [*_of_expression(node, names), *_of_call(node), *_of_statement(node)]


def _repeated(definition: ast.stmt, lines: Container[int]) -> Iterator[tuple[str, ast.stmt]]:
    """The versions with the same slip in every place where it applies."""
    sizes = {
        ast.unparse(node.targets[0])
        for node in ast.walk(definition)
        if isinstance(node, ast.Assign) and _SIZE.fullmatch(ast.unparse(node.value))
    }

    def summed(node: ast.AST) -> ast.AST | None:
        match node:
            case ast.Attribute(_, "mean"):
                return _with(node, attr="sum")
            case ast.BinOp(left, ast.Div(), right):
                divisor = ast.unparse(right)
                return left if divisor in sizes or _SIZE.fullmatch(divisor) else None
        return None

    def nth(kind: str, n: int) -> Callable[[ast.AST], ast.AST | None]:
        return lambda node: next(iter([x for k, x in _changes(node, []) if k == kind][n:]), None)

    ways = [(kind, nth(kind, n), 2) for kind in _REPEATED for n in (0, 1)]
    for kind, change, fewest in [("mean-sum", summed, 1), *ways]:
        rewriter = _Everywhere(change, lines)
        changed = rewriter.visit(copy.deepcopy(definition))
        if rewriter.places >= fewest:
            yield kind, changed


class _Everywhere(ast.NodeTransformer):
    def __init__(self, change: Callable[[ast.AST], ast.AST | None], lines: Container[int]) -> None:
        self._change, self._lines, self.places = change, lines, 0

    def visit(self, node: ast.AST) -> Any:
        self.generic_visit(node)
        new = self._change(node) if getattr(node, "lineno", 0) in self._lines else None
        self.places += new is not None
        return new or node


def _scaled(node: ast.AST, parents: dict[ast.AST, ast.AST]) -> Iterator[Change]:
    """A product, multiplied or divided by the length of its function's first argument."""
    if not (isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult)):
        return
    function: ast.AST | None = node
    while function and not isinstance(function, ast.FunctionDef):
        function = parents.get(function)
    given = function.args.args if isinstance(function, ast.FunctionDef) else []
    for name in [each.arg for each in given if each.arg != "self"][:1]:
        size = ast.Call(ast.Name("len"), [ast.Name(name)], [])
        yield from (("size", ast.BinOp(node, op, size)) for op in (ast.Mult(), ast.Div()))


def _replaced(old: ast.AST, new: ast.AST, parents: dict[ast.AST, ast.AST]) -> Any:
    """The whole tree with `new` for `old`. Only the nodes above it are copied."""
    if (parent := parents.get(old)) is None:
        return new
    fields = {
        name: [new if item is old else item for item in held] if isinstance(held, list) else new
        for name, held in ast.iter_fields(parent)
        if held is old or isinstance(held, list)
    }
    return _replaced(parent, _with(parent, **fields), parents)


def _with(node: ast.AST, **fields: Any) -> ast.AST:
    changed = copy.copy(node)
    vars(changed).update(fields)
    return changed


def _beside(node: ast.expr) -> list[ast.expr]:
    return [ast.BinOp(node, sign, ast.Constant(1)) for sign in (ast.Add(), ast.Sub())]


def _of_expression(node: ast.AST, names: list[str]) -> Iterator[Change]:
    if isinstance(node, (ast.BinOp, ast.BoolOp, ast.AugAssign)):
        for kind, other in _OPERATORS.get(type(node.op), ()):
            yield kind, _with(node, op=other())
    match node:
        case ast.Compare(_, ops):
            for n, op in enumerate(ops):
                for kind, other in _COMPARISONS.get(type(op), ()):
                    yield kind, _with(node, ops=[*ops[:n], other(), *ops[n + 1 :]])
            # Always true, then always false, with the shape that it had.
            yield "condition", ast.BinOp(node, ast.BitOr(), ast.Constant(True))
            yield "condition", ast.BinOp(node, ast.BitAnd(), ast.Constant(False))
        case ast.BinOp(left, ast.Add() | ast.Sub(), right):
            is_one = isinstance(right, ast.Constant) and right.value == 1
            yield from [("off-by-one" if is_one else "term", left), ("term", right)]
            yield "sign", _with(node, left=right, right=left)
        case ast.BinOp(left, ast.Mult(), right):
            yield from [("factor", left), ("factor", right)]
        case ast.BinOp(left, ast.Div(), right):
            yield from [("factor", left), ("operator", _with(node, left=right, right=left))]
            yield from (("off-by-one", _with(node, right=other)) for other in _beside(right))
        case ast.BinOp(left, ast.Pow()):
            yield from [("function", left), ("function", ast.Call(ast.Name("abs"), [left], []))]
        case ast.BinOp(left, ast.BitAnd() | ast.BitOr(), right) | ast.BoolOp(_, [left, right]):
            yield from [("condition", left), ("condition", right)]
        case ast.UnaryOp(op, operand):
            yield "sign" if isinstance(op, ast.USub) else "reversed", operand
        case ast.Constant(bool(truth)):
            yield "option", ast.Constant(not truth)
        case ast.Constant(int(number)):
            yield from (("off-by-one", ast.Constant(number + step)) for step in (1, -1))
        case ast.Slice():
            for end in ("lower", "upper"):
                for other in _beside(getattr(node, end)) if getattr(node, end) else ():
                    yield "off-by-one", _with(node, **{end: other})
            if node.step:
                yield "direction", _with(node, step=None)
        case ast.Attribute(value, "T"):
            yield "transposition", value
        case ast.Subscript(value, ast.Compare() | ast.BinOp() | ast.Call(), ast.Load()):
            yield "condition", value
        case ast.IfExp(_, body, otherwise):
            yield from [("condition", body), ("condition", otherwise)]
        case ast.ListComp() | ast.GeneratorExp() | ast.DictComp() if node.generators[-1].ifs:
            *outer, last = node.generators
            yield "condition", _with(node, generators=[*outer, _with(last, ifs=[])])
        case ast.Name(name, ast.Load()) if name in names and name != "self":
            yield from (("variable", ast.Name(x)) for x in names if x not in (name, "self"))


def _of_call(node: ast.AST) -> Iterator[Change]:
    if not isinstance(node, ast.Call) or not isinstance(node.func, (ast.Name, ast.Attribute)):
        return
    field = "id" if isinstance(node.func, ast.Name) else "attr"
    name = getattr(node.func, field)
    for kind, confused in _CONFUSED:
        for other in confused.split() if name in confused.split() else ():
            if other != name:
                yield kind, _with(node, func=_with(node.func, **{field: other}))
    for kind, functions, option, values in _OPTIONS:
        kept = [keyword for keyword in node.keywords if keyword.arg != option]
        for value in values if name in functions.split() else ():
            yield kind, _with(node, keywords=[*kept, ast.keyword(option, ast.Constant(value))])
    for keyword in node.keywords:
        others = [other for other in node.keywords if other is not keyword]
        yield _WHEN_LEFT_OUT.get(keyword.arg or "", "option"), _with(node, keywords=others)
    inputs = [*node.args[:2], *([node.func.value] if isinstance(node.func, ast.Attribute) else [])]
    yield from ((_WHEN_LEFT_OUT.get(name, "step"), given) for given in inputs)
    if name in _REDUCTIONS.split() and node.args and isinstance(node.args[-1], ast.Constant):
        for axis in (None, 0, 1, 2):
            yield "axis", _with(node, args=[*node.args[:-1], ast.Constant(axis)])
    if name in ("range", "arange"):
        bounds = node.args if len(node.args) > 1 else [ast.Constant(0), *node.args]
        for shifted in zip(*map(_beside, bounds[:2]), strict=True):
            yield "off-by-one", _with(node, args=[*shifted, *bounds[2:]])
    elif len(node.args) > 1:
        yield "swap", _with(node, args=[node.args[1], node.args[0], *node.args[2:]])
        for n, bound in enumerate(node.args):
            for beside in _beside(bound):
                yield "off-by-one", _with(node, args=[*node.args[:n], beside, *node.args[n + 1 :]])


def _of_statement(node: ast.AST) -> Iterator[Change]:
    if isinstance(node, ast.If):
        yield from (("condition", _with(node, test=ast.Constant(t))) for t in (True, False))
    elif isinstance(node, (ast.Assign, ast.AugAssign, ast.Expr, ast.Break)):
        yield "step", ast.Pass()
    if isinstance(node, ast.Assign) and isinstance(node.value, ast.BinOp):
        yield "sign", _with(node, value=ast.UnaryOp(ast.USub(), node.value))
    if isinstance(node, ast.AugAssign):
        yield "term", ast.Assign([node.target], node.value, lineno=node.lineno)
