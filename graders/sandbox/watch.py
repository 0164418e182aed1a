"""What the host asks the guest to look out for while a cell runs."""

from __future__ import annotations

from typing import NamedTuple


class Watch(NamedTuple):
    """For a cell that the student wrote, or for an ordinary test."""

    is_test: bool
    helpers: frozenset[str]
    """The names that the tests take from the course's cells, or from the builtins."""
    side_modules: frozenset[str]
    """The course's modules beside the notebook, by dotted name."""
    results: bool = False
    """Whether to try what the student's code gives the test, and the variables below."""
    variables: frozenset[str] = frozenset()
    mocks: bool = False
    """Whether a library's wildcard, such as `mock.ANY`, may come from the student."""


SLIDER = "application/x.arbres.slider"
"""The type of the output by which a cell tells of one of its controls."""
