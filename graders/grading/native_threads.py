"""One thread for OpenMP and BLAS. Their pools do not survive a fork, and each core has a job."""

import sys
from contextlib import AbstractContextManager, nullcontext

from threadpoolctl import threadpool_limits


def one_thread() -> AbstractContextManager[object]:
    """For the libraries that are loaded: at once, and for good unless it is used as a context."""
    return threadpool_limits(1) if "numpy" in sys.modules else nullcontext()
