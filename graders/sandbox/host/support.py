"""What a system lacks to confine a process, and what its owner can do about that."""

import ctypes
import errno
import importlib
import os
import platform
import sys

from graders.errors import ArbresError

_IN_A_CONTAINER = "In a container, use a seccomp profile that allows it, and not gVisor."


class UnavailableError(ArbresError):
    """This machine cannot confine a process."""

    def __init__(self, cause: str) -> None:
        super().__init__(cause)
        self.cause = cause

    def __str__(self) -> str:
        return (
            f"The sandbox cannot start. {self.cause} "
            "To run students' code unconfined, pass --no-sandbox."
        )


def require_support() -> None:
    if sys.platform != "linux":
        system = "macOS" if sys.platform == "darwin" else sys.platform
        raise UnavailableError(f"It needs Linux, and this is {system}.")
    if cause := _landlock_problem() or _seccomp_problem():
        raise UnavailableError(cause)


def refused_entry(said: str) -> ArbresError:
    """`said` is what the guest wrote when it failed: the name of a system call and its errno."""
    call, _, number = said.strip().rpartition("\n")[2].partition(" ")
    if not number.isdecimal():
        return ArbresError("The kernel's Python failed as it entered the sandbox.")
    if call == "seccomp" and int(number) == errno.EBUSY:
        return UnavailableError(
            "Another program already holds the one seccomp listener that a process may have. "
            "Under WSL, use the NAT network, not the mirrored one. In a container, turn off the "
            "interception of system calls."
        )
    return UnavailableError(
        f"The system refused `{call}` ({os.strerror(int(number))}). {_IN_A_CONTAINER}"
    )


def _landlock_problem() -> str:
    from py_landlock import LandlockError, landlock_sys

    ctypes.set_errno(0)
    try:
        landlock_sys.get_abi_version()
    except LandlockError as error:
        if not (number := ctypes.get_errno()):  # the library has not asked the kernel
            return f"{error}."
        if number == errno.EOPNOTSUPP:
            return "Landlock is turned off: add `landlock` to the `lsm=` boot parameter of Linux."
        if number == errno.ENOSYS:
            return (
                f"Linux {platform.release()} offers no Landlock here. It needs 5.13 or later, "
                f"built with Landlock. {_IN_A_CONTAINER}"
            )
        return f"The system refused Landlock ({os.strerror(number)}). {_IN_A_CONTAINER}"
    return ""


def _seccomp_problem() -> str:
    try:
        pyseccomp = importlib.import_module("pyseccomp")
    except (RuntimeError, OSError):
        return "libseccomp was not found: install it (`libseccomp2` on Debian and Ubuntu)."
    try:
        pyseccomp.SyscallFilter(pyseccomp.NOTIFY)
    except OSError:
        return (
            "seccomp cannot notify here: libseccomp is older than 2.5, or the system refuses "
            f"`seccomp`. {_IN_A_CONTAINER}"
        )
    return ""
