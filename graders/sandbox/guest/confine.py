"""Entering the confinement that the host has prepared."""

import ctypes
import os
import struct

from graders.sandbox.guest import timers

_PR_SET_CHILD_SUBREAPER, _PR_SET_NO_NEW_PRIVS = 36, 38
_SET_MODE_FILTER, _NEW_LISTENER, _WAIT_KILLABLE = 1, 8, 32
_CAPABILITY_VERSION = 0x20080522


def enter(ruleset: int, program: bytes, restrict_self: int, seccomp: int, reached: bool) -> int:
    """Confine this process and its forks for good. Returns what the warden listens on.

    `restrict_self` and `seccomp` are the numbers of those system calls. `reached` is whether the
    system lets the warden look into this process.
    """
    if reached:
        timers.spare_waits_for_the_warden()
    libc = ctypes.CDLL(None, use_errno=True)
    # Orphans come back here, where they are reaped.
    _checked("prctl", libc.prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
    _checked("prctl", libc.prctl(_PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
    # Without capabilities, root too is held to the resource limits.
    header = ctypes.create_string_buffer(struct.pack("Ii", _CAPABILITY_VERSION, 0))
    _checked("capset", libc.capset(header, bytes(24)))
    _checked("landlock_restrict_self", libc.syscall(restrict_self, ruleset, 0))
    os.close(ruleset)
    code = ctypes.create_string_buffer(program)
    described = struct.pack("HP", len(program) // 8, ctypes.addressof(code))
    # Once the warden acts in a caller's place, no signal should end the wait for its answer.
    flags = _NEW_LISTENER | _WAIT_KILLABLE
    if (listener := int(libc.syscall(seccomp, _SET_MODE_FILTER, flags, described))) >= 0:
        return listener  # from Linux 5.19
    return _checked("seccomp", libc.syscall(seccomp, _SET_MODE_FILTER, _NEW_LISTENER, described))


def _checked(call: str, result: int) -> int:
    if result < 0:
        number = ctypes.get_errno()
        os.write(2, f"\n{call} {number}".encode())  # the host names the cause from this
        raise OSError(number, os.strerror(number))
    return result
