"""A reference that draws must open no window in the process that grades."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def no_windows() -> Iterator[None]:
    """In a notebook, where the author tries the checks, the backend stays the author's."""
    matplotlib, ipython = sys.modules.get("matplotlib"), sys.modules.get("IPython")
    if ipython and ipython.get_ipython():
        yield
    elif matplotlib:
        if dict.get(matplotlib.rcParams, "backend") != "agg":
            matplotlib.use("agg")
        yield
    else:  # the reference may import it. The setting must not reach the kernels that we start.
        before = os.environ.get("MPLBACKEND")
        os.environ["MPLBACKEND"] = "agg"
        try:
            yield
        finally:
            del os.environ["MPLBACKEND"]
            os.environ.update({"MPLBACKEND": before} if before else {})
