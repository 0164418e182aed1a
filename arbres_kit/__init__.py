"""Lets a notebook of `source/` or `release/` run where it lies, with no kit beside it.

A released folder that holds its own `arbres_kit` never comes here, as Python finds that one first.
"""

import os

# The sandbox imports a notebook's libraries ahead of time, and must never hold the reference.
if os.environ.get("NBGRADER_EXECUTION") == "autograde":
    raise ModuleNotFoundError(f"No module named {__name__!r}", name=__name__)

from graders.authoring.source_kit import import_source_kit

import_source_kit()
