"""A source's code, made to break each tie the other way. An answer that then changes rests on one.

It knows `min`, `max`, `sorted` with a key, `argmin`, `argmax`, `idxmin`, `idxmax`, `most_common`,
`index(min(...))`, and the loop that keeps the best so far. It does not look inside libraries.
"""

import ast
import math
from collections import Counter
from collections.abc import Callable
from numbers import Real
from typing import Any

from graders.notebook import syntax

HELPER = "_arbres_other_way"
_EXTREMES = ("min", "max")
_PLACES = ("argmin", "argmax", "idxmin", "idxmax")
_OTHER: dict[type[ast.cmpop], type[ast.cmpop]] = {ast.Lt: ast.LtE, ast.Gt: ast.GtE}
_OTHER |= {loose: strict for strict, loose in _OTHER.items()}


class _Rewriter(ast.NodeTransformer):
    def visit_Call(self, node: ast.Call) -> ast.Call:
        match node:
            case ast.Call(ast.Attribute(_, "index"), [ast.Call(ast.Name("min" | "max"))]):
                chooses = True
            case ast.Call(ast.Name(name) | ast.Attribute(_, name)):
                chooses = name in (*_EXTREMES, *_PLACES, "sorted", "most_common")
            case _:
                chooses = False
        self.generic_visit(node)
        if chooses:
            node.func = ast.Call(ast.Name(HELPER, ast.Load()), [node.func], [])
        return node

    def visit_If(self, node: ast.If) -> ast.If:
        kept = [s for s in node.body if isinstance(s, ast.Assign)]
        for test in (t for t in ast.walk(node.test) if isinstance(t, ast.Compare)):
            sides = [_names(side) for side in (test.left, *test.comparators)]
            keeps_best = len(sides) == 2 and any(
                best & syntax.bound(statement) and new & _names(statement.value)
                for statement in kept
                for best, new in (sides, sides[::-1])
            )
            if keeps_best and type(test.ops[0]) in _OTHER:
                test.ops = [_OTHER[type(test.ops[0])]()]
        self.generic_visit(node)
        return node


def _names(node: ast.AST) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}


def rewritten(code: str) -> Any:
    """A tree to compile. It must be run with `other_way` under the name `HELPER`."""
    return ast.fix_missing_locations(_Rewriter().visit(ast.parse(code)))


def _ties(one: Any, other: Any) -> bool:
    if isinstance(one, Real) and isinstance(other, Real):
        return math.isclose(one, other, rel_tol=1e-9)
    if isinstance(one, tuple) and isinstance(other, tuple) and one and other:
        return _ties(one[0], other[0])
    return (one == other) is True


def _rival(keys: list[Any], chosen: int) -> int:
    tied = (at for at, key in enumerate(keys) if at != chosen and _ties(key, keys[chosen]))
    return next(tied, chosen)


def other_way(function: Callable[..., Any]) -> Callable[..., Any]:
    name, owner = getattr(function, "__name__", ""), getattr(function, "__self__", None)

    def call(*args: Any, **options: Any) -> Any:
        if function in (min, max) and (items := list(args[0] if len(args) == 1 else args)):
            keys = list(map(options.get("key") or (lambda item: item), items))
            return items[_rival(keys, function(range(len(items)), key=keys.__getitem__))]
        if function is sorted and options.get("key"):
            return function(list(args[0])[::-1], **options)
        if name == "most_common" and isinstance(owner, Counter):
            return Counter(dict(reversed(owner.items()))).most_common(*args, **options)
        found, values = function(*args, **options), owner if hasattr(owner, "ndim") else None
        if name == "index" and isinstance(owner, (list, tuple)):
            return _rival(list(owner), found)
        if (name in _PLACES and not hasattr(found, "__len__")) or name.startswith("idx"):
            values = args[0] if values is None else values
            if getattr(values, "ndim", 1) == 1:
                labels = list(values.index if name.startswith("idx") else range(len(values)))
                return labels[_rival(list(values), labels.index(found))]
        return found

    return call
