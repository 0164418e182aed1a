"""Small automatic changes to a model answer. A sharp grader takes points from each of them."""

import ast
import copy
from collections.abc import Container, Iterator
from dataclasses import dataclass

_OPERATORS: dict[type[ast.AST], list[type[ast.AST]]] = {
    ast.Lt: [ast.LtE, ast.Gt],
    ast.LtE: [ast.Lt, ast.Gt],
    ast.Gt: [ast.GtE, ast.Lt],
    ast.GtE: [ast.Gt, ast.Lt],
    ast.Eq: [ast.NotEq],
    ast.NotEq: [ast.Eq],
    ast.In: [ast.NotIn],
    ast.NotIn: [ast.In],
    ast.Is: [ast.IsNot],
    ast.IsNot: [ast.Is],
    ast.Add: [ast.Sub],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Div],
    ast.Div: [ast.Mult, ast.FloorDiv],
    ast.FloorDiv: [ast.Div],
    ast.Mod: [ast.FloorDiv],
    ast.Pow: [ast.Mult],
    ast.And: [ast.Or],
    ast.Or: [ast.And],
}
_OPPOSITES = {"min": "max", "max": "min", "any": "all", "all": "any"}


@dataclass(frozen=True)
class Mutant:
    change: str
    """The changed expression before and after, as in `x <= s -> x < s`."""
    source: str


def mutants(source: str, lines: Container[int] | None = None) -> Iterator[Mutant]:
    """Every version of `source` with one comparison, constant or operator changed.

    With `lines`, counted from 1, only what starts on one of those lines is changed.
    """
    tree = ast.parse(source)
    nodes = list(ast.walk(tree))
    parents = {child: node for node in nodes for child in ast.iter_child_nodes(node)}
    for index, node in enumerate(nodes):
        if lines is not None and getattr(node, "lineno", 0) not in lines:
            continue
        for replacement in _replacements(node):
            twin = copy.deepcopy(tree)
            twins = list(ast.walk(twin))
            # A constant or a name means little alone, so the expression around it is shown.
            around = parents[node] if isinstance(node, (ast.Constant, ast.Name)) else node
            shown = twins[nodes.index(around)]
            _Replace(twins[index], replacement).visit(twin)
            after = replacement if around is node else shown
            yield Mutant(f"{_line(around)} -> {_line(after)}", ast.unparse(twin))


def _line(node: ast.AST) -> str:
    return ast.unparse(node).strip().splitlines()[0]


def _replacements(node: ast.AST) -> Iterator[ast.AST]:
    match node:
        case ast.Compare(left, ops, comparators):
            for i, op in enumerate(ops):
                for other in _OPERATORS[type(op)]:
                    yield ast.Compare(left, [*ops[:i], other(), *ops[i + 1 :]], comparators)  # type: ignore[list-item]
        case ast.BinOp() | ast.BoolOp() | ast.AugAssign():
            for other in _OPERATORS.get(type(node.op), []):
                changed = copy.copy(node)
                changed.op = other()  # type: ignore[assignment]
                yield changed
        case ast.UnaryOp(ast.Not() | ast.USub(), operand):
            yield operand
        case ast.Constant(bool(truth)):
            yield ast.Constant(not truth)
        case ast.Constant(int(number) | float(number)):
            yield ast.Constant(number + 1)
            if number == 1:
                yield ast.Constant(0)
        case ast.Name(name, ast.Load()) if name in _OPPOSITES:
            yield ast.Name(_OPPOSITES[name], ast.Load())


@dataclass
class _Replace(ast.NodeTransformer):
    old: ast.AST
    new: ast.AST

    def visit(self, node: ast.AST) -> ast.AST:
        return self.new if node is self.old else self.generic_visit(node)
