"""tp1 notebooks with extra cells, graded under limits of a test's choosing."""

import json
from dataclasses import replace

import msgspec
from nbformat.v4 import new_code_cell

from graders.sandbox.host.sandbox import Sandbox
from tests.support import model, solved

SHORT = {"cell_seconds": 0.3, "exercise_seconds": 0.4, "memory_mb": 100, "output_kb": 16}
LOOP = "while True: pass"
CHANNEL = """
import gc
channel = next(o for o in gc.get_objects() if type(o).__name__ == "Channel").socket
"""
"""Code that finds the sandbox's end of the channel."""


def change_policy(grading, limits=(), **changes):
    """Give a `Grading` a new sandbox, with other limits or another policy."""
    policy = grading.plan.policy
    limits = msgspec.structs.replace(policy.limits, **dict(limits))
    policy = msgspec.structs.replace(policy, limits=limits, **changes)
    grading.sandbox.close()
    grading.plan, grading.sandbox = replace(grading.plan, policy=policy), Sandbox(policy)
    return grading


def with_cells(*sources, **answers):
    """The model notebook, with scratch cells ahead of everything."""
    notebook = solved(**answers)
    notebook.cells[:0] = map(new_code_cell, sources)
    return notebook


def starting_with(name, body):
    """The model answer to `name`, with `body` run first at each call."""
    header, rest = model()[name].split("\n", 1)
    return "\n".join([header, *(f"    {line}" for line in body.splitlines()), rest])


def lost(result):
    """The points of the exercises that lost some."""
    assert result.status == "graded", result.cause
    return {name: v.score for name, v in result.exercises.items() if v.score < v.max_score}


def outputs(grading, *sources):
    """What each scratch cell shows, in a notebook that must still earn full marks."""
    graded = grading.files({"tp1.ipynb": with_cells(*sources)})
    assert lost(graded.result) == {}
    shown = {c["source"]: c.get("outputs") for c in json.loads(graded.files["tp1.ipynb"])["cells"]}
    return [shown[source] for source in sources]


def said(grading, *sources):
    """For each scratch cell, the name of its error, or else its text."""

    def text(shown):
        errors = [output["ename"] for output in shown if "ename" in output]
        parts = errors or [o.get("text") or o["data"]["text/plain"] for o in shown]
        return "".join(parts).strip()

    return [text(shown) for shown in outputs(grading, *sources)]
