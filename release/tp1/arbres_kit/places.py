"""Where two plain values first differ: in which item and, in a tree, at which node.

A tree is a dict with fields and subtrees. A subtree is the value of a key, as in
`{"threshold": 2, "left": {...}, "right": {...}}`, or an item of a dict or a list of them.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from .compare import same

Node = dict[Any, Any]
Path = tuple[Any, ...]


def _held(value: Any) -> Node:
    """The subtrees, if that is all that `value` holds."""
    items = dict(enumerate(value)) if isinstance(value, list) else value
    is_holder = isinstance(items, dict) and all(isinstance(x, dict) for x in items.values())
    return items if is_holder else {}


def subtrees(node: Node) -> Node:
    """By the key that leads to each."""
    found: Node = {}
    for key, value in node.items():
        found |= _held(value) or ({key: value} if isinstance(value, dict) else {})
    return found


def fields(node: Node) -> Node:
    return {k: v for k, v in node.items() if not (isinstance(v, dict) or _held(v))}


def is_tree(value: Any) -> bool:
    """A lone leaf is only a dict."""
    if not isinstance(value, dict) or not fields(value):
        return False
    return len(subtrees(value)) > 1 or any(map(_held, value.values()))


@dataclass(frozen=True)
class Place:
    path: Path
    got: Any
    expected: Any
    """What each value has at `path`."""
    branch: Path | None = None
    """If those are trees, the way from their roots to the first node that differs."""

    @property
    def nodes(self) -> tuple[Node, Node]:
        got, expected = self.got, self.expected
        for key in self.branch or ():
            got, expected = subtrees(got)[key], subtrees(expected)[key]
        return got, expected


def subscripts(path: Path) -> str:
    return "".join(f"[{key!r}]" for key in path)


def first_difference(got: Any, expected: Any, scale: Any, path: Path = ()) -> Place:
    """Of two values that differ. Lists of different lengths are compared as far as both go."""
    items = []
    if isinstance(got, dict) and isinstance(expected, dict):
        if is_tree(got) or is_tree(expected):
            return Place(path, got, expected, _branch(got, expected, scale))
        if got.keys() == expected.keys():
            items = [(key, got[key], item, scale) for key, item in expected.items()]
    elif isinstance(got, (list, tuple)) and isinstance(expected, (list, tuple)):
        each = isinstance(scale, (list, tuple)) and len(scale) == len(expected)
        scales = scale if each else [scale] * len(expected)
        items = list(zip(range(len(got)), got, expected, scales, strict=False))
    for key, theirs, right, within in items:
        if not same(theirs, right, within):
            return first_difference(theirs, right, within, (*path, key))
    return Place(path, got, expected)


def _branch(got: Node, expected: Node, scale: Any) -> Path:
    theirs, right = subtrees(got), subtrees(expected)
    alike = got.keys() == expected.keys() and theirs.keys() == right.keys()
    if alike and same(fields(got), fields(expected), scale):
        for key, subtree in right.items():
            if not same(theirs[key], subtree, scale):
                return key, *_branch(theirs[key], subtree, scale)
    return ()
