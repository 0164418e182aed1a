"""Hides the real package from every Python that the tests start, as the CLI does for itself.

Importing it takes seconds, and jsonschema does without it."""

raise ImportError("hidden from the tests")
