"""The text of the blocks that declare the adopted exercises."""

import ast
import copy
import textwrap
from collections import defaultdict
from collections.abc import Iterator, Sequence

from graders.adopt.comparisons import called_name, is_assertion
from graders.adopt.examples import Candidate, Examples
from graders.adopt.reading import Tests, blanked, changed, parsed, reads

_MOST_LITERALS = 30
_WIDTH = 80


def blocks(candidates: Sequence[Candidate]) -> dict[int, str]:
    """The block that opens each cell, by the cell's place."""
    pieces: dict[int, list[str]] = defaultdict(list)
    for candidate in candidates:
        like, hidden = (list(_listed(candidate, hidden, pieces)) for hidden in (False, True))
        lists = {key: own for key, own in (("like", like), ("hidden_like", hidden)) if own}
        pieces[candidate.examples[-1].tests.place].append(_declaration(candidate, lists))
    return {place: _block("\n".join(own)) for place, own in pieces.items()}


def _declaration(candidate: Candidate, lists: dict[str, list[str]]) -> str:
    options = [f"{option}={_bracketed('[', items, ']')}" for option, items in lists.items()]
    if tolerance := candidate.tolerance:
        options.append(f"rtol={tolerance.rtol:g}, atol={tolerance.atol:g}")
    if any(call.is_changeable for examples in candidate.examples for call in examples.calls):
        options.append("may_change=True")  # an assert that forbids it has stayed
    return _bracketed("Exercise(", [candidate.name, *options], ")")


def _bracketed(opening: str, items: list[str], closing: str) -> str:
    if len(line := ", ".join(items)) <= _WIDTH:
        return f"{opening}{line}{closing}"
    lines = textwrap.indent("".join(f"{item},\n" for item in items), "    ")
    return f"{opening}\n{lines}{closing}"


def _block(code: str) -> str:
    imports = {"np.array(": "import numpy as np", "Exercise(": "from graders.judge import Exercise"}
    needed = [line for use, line in imports.items() if use in code]
    return "\n".join(["### BEGIN CHECKS", *needed, code, "### END CHECKS"])


def _listed(candidate: Candidate, hidden: bool, pieces: dict[int, list[str]]) -> Iterator[str]:
    """The items of `like` or of `hidden_like`. What they need is added to `pieces`."""
    wanted = candidate.digests(hidden)
    long: dict[int, list[Examples]] = defaultdict(list)
    for examples in candidate.examples:
        own = {call.args: call.literal for call in examples.calls if call.args in wanted}
        if not hidden:
            own = {args: text for args, text in own.items() if args in examples.shown}
        wanted = wanted - {*own}
        if all(own.values()) and len(own) <= _MOST_LITERALS:
            yield from own.values()
        else:
            long[examples.tests.place].append(examples)
    for number, (place, sites) in enumerate(long.items(), 1):
        name = f"{'hidden_' * hidden}{candidate.name}_examples{f'_{number}' * (number > 1)}"
        pieces[place].append(_set_up(name, sites[0].tests, [own.site for own in sites], hidden))
        yield f"*{name}"


def _set_up(name: str, tests: Tests, sites: list[ast.Call], hidden: bool) -> str:
    """Code that makes the calls' arguments as the test did. It is a function, so that its names
    hide none of the notebook's."""
    body = parsed(blanked(tests.source, set() if hidden else tests.hidden)) or []
    places = {(site.lineno, site.col_offset) for site in sites}
    needed: set[str] = set()
    kept: list[ast.stmt] = []
    for statement in reversed(list(_yielding(body, places, tests.theirs))):
        yields = any(isinstance(node, ast.Yield) for node in ast.walk(statement))
        if yields or changed(statement) & needed:
            kept.insert(0, statement)
            needed |= reads(statement)
    code = ast.unparse(ast.Module(kept, []))
    if all(isinstance(getattr(line, "value", None), ast.Yield) for line in kept):
        return f"{name} = [{', '.join(line.removeprefix('yield ') for line in code.splitlines())}]"
    return f"def {name}():\n{textwrap.indent(code, '    ')}\n{name} = list({name}())"


def _yielding(
    body: list[ast.stmt], places: set[tuple[int, int]], theirs: set[str]
) -> Iterator[ast.stmt]:
    """The set-up, with the arguments of each call yielded in its place."""
    for statement in body:
        calls = [node for node in ast.walk(statement) if isinstance(node, ast.Call)]
        own = [call for call in calls if (call.lineno, call.col_offset) in places]
        own = [call for call in own if isinstance(call.func, ast.Name)]
        if own and isinstance(statement, ast.FunctionDef):
            yield from _yielding(statement.body, places, theirs)
        elif own and isinstance(statement, ast.For):
            loop = copy.copy(statement)
            loop.body = list(_yielding(statement.body, places, theirs))
            yield loop
        elif own:
            for call in own:
                args = [*call.args, *(keyword.value for keyword in call.keywords)]
                yield ast.Expr(ast.Yield(ast.Tuple(args, ast.Load())))
        elif not (is_assertion(statement) or reads(statement) & theirs):
            yield from [statement] * (
                called_name(getattr(statement, "value", statement)) != "print"
            )
