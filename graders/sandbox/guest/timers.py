"""Keeps a notebook's signal handlers from interrupting a call that waits for the warden.

In a kernel, `mkdir` never fails because a timer fires. Here it waits, so it would, unless the
handler has SA_RESTART. But that flag also restarts a `read` or a `wait` that the signal is meant to
end, before Python has run the handler. So the warden sends SIGURG, whose handler lacks the flag, to
a process that it finds in such a wait. Python then runs its pending handlers, and waits again.
"""

import importlib
import signal
from typing import Any

_RECURRING = ("SIGALRM", "SIGVTALRM", "SIGPROF", "SIGCHLD", "SIGUSR1", "SIGUSR2")


def spare_waits_for_the_warden() -> None:
    native: Any = importlib.import_module("_signal")  # `signal.signal` looks its function up there
    install, recurring = native.signal, [getattr(signal, name) for name in _RECURRING]

    def install_restarting(number: int, handler: Any) -> Any:
        if number not in recurring or not callable(handler):
            return install(number, handler)
        if not callable(signal.getsignal(signal.SIGURG)):
            install(signal.SIGURG, lambda *_: None)
        previous = install(number, handler)
        signal.siginterrupt(number, False)
        return previous

    native.signal = install_restarting
