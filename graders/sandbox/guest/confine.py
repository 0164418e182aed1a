"""Linux confinement: Landlock for files, seccomp for the rest. Built once, entered by each fork."""

import ctypes
import errno
import os
import signal
import socket
import struct
import termios
from collections.abc import Iterable
from pathlib import Path

import pyseccomp
from py_landlock import AccessFs, landlock_sys
from py_landlock.abi import get_supported_fs
from pyseccomp import EQ, LT, MASKED_EQ, Arg

# Everything not named here fails with ENOSYS. Missing on purpose: setsid and setpgid (the process
# group is how everything gets killed), ptrace, io_uring, shared memory, fallocate, truncate.
ALLOWED = """
access alarm arch_prctl brk chdir clock_getres clock_gettime clock_nanosleep close close_range
copy_file_range dup dup2 dup3 epoll_create epoll_create1 epoll_ctl epoll_pwait epoll_wait eventfd2
execve exit exit_group faccessat faccessat2 fadvise64 fchdir fdatasync fstat fstatfs fsync
ftruncate futex get_robust_list getcpu getcwd getdents64 getegid geteuid getgid getgroups
getitimer getpeername getpgid getpgrp getpid getppid getrandom getresgid getresuid getrlimit
getrusage getsockname getsockopt gettid gettimeofday getuid lseek lstat madvise membarrier mmap
mprotect mremap msync munmap nanosleep newfstatat pause pipe pipe2 poll ppoll pread64 pselect6
pwrite64 read readlink readlinkat readv recvfrom recvmsg rename renameat renameat2 restart_syscall
rmdir rseq rt_sigaction rt_sigpending rt_sigprocmask rt_sigreturn rt_sigsuspend rt_sigtimedwait
sched_getaffinity sched_yield select sendfile sendmsg sendto set_robust_list set_tid_address
setitimer shutdown sigaltstack stat statfs statx sysinfo time times umask uname unlink unlinkat
wait4 waitid write writev
"""
REFUSED = "socket connect bind chown fchown fchownat utimensat"
# Landlock does not cover these. They succeed and do nothing, so that `shutil.copy` works.
IGNORED = "chmod fchmod fchmodat"
WATCHED = "clone fork vfork kill tgkill mkdir mkdirat symlink symlinkat"
"""Calls that wait for the warden's answer."""

_F_DUPFD_CLOEXEC, _F_SETOWN = 1030, 8
_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER, _PR_SET_NO_NEW_PRIVS = 1, 36, 38
_SET_MODE_FILTER, _NEW_LISTENER = 1, 8
_CAPABILITY_VERSION = 0x20080522

_libc = ctypes.CDLL(None, use_errno=True)


def _checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def syscall_number(name: str) -> int:
    """The call's number on this machine; negative if there is no such call."""
    return int(pyseccomp.resolve_syscall(pyseccomp.Arch.NATIVE, name))


class Confinement:
    """Rules prepared in the template, so that a fork only has to enter them."""

    def __init__(self, readable: Iterable[Path], listable: Iterable[Path], scratch: Path) -> None:
        self.ruleset = _landlock_ruleset(readable, listable, scratch)
        self._filter = _seccomp_filter()
        self._seccomp = syscall_number("seccomp")
        self.syscalls = {syscall_number(name): name for name in (*WATCHED.split(), "openat")}
        # Orphans come back to the template, which can then wait until none is left.
        _checked(_libc.prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))

    def enter(self) -> int:
        """Confine this process for good. Returns the descriptor that the warden listens on."""
        _checked(_libc.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0))
        _checked(_libc.prctl(_PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
        # Without capabilities, root too is held to the resource limits.
        header = ctypes.create_string_buffer(struct.pack("Ii", _CAPABILITY_VERSION, 0))
        _checked(_libc.capset(header, bytes(24)))
        landlock_sys.restrict_self(self.ruleset, None)
        os.close(self.ruleset)
        code = ctypes.create_string_buffer(self._filter)
        program = struct.pack("HP", len(self._filter) // 8, ctypes.addressof(code))
        return _checked(_libc.syscall(self._seccomp, _SET_MODE_FILTER, _NEW_LISTENER, program))


def _landlock_ruleset(
    readable: Iterable[Path], listable: Iterable[Path], scratch: Path
) -> landlock_sys.RulesetFd:
    handled = get_supported_fs(landlock_sys.get_abi_version())
    attributes = landlock_sys.RulesetAttr()
    attributes.handled_access_fs = handled
    ruleset = landlock_sys.create_ruleset(attributes)

    def allow(path: Path, access: AccessFs) -> None:
        rule = landlock_sys.PathBeneathAttr()
        rule.allowed_access = access & handled & (handled if path.is_dir() else ~AccessFs.READ_DIR)
        rule.parent_fd = os.open(path, os.O_PATH)
        if rule.allowed_access:
            landlock_sys.add_rule(ruleset, rule)
        os.close(rule.parent_fd)

    for path in readable:
        allow(path, AccessFs.READ_FILE | AccessFs.READ_DIR | AccessFs.EXECUTE)
    for path in listable:
        allow(path, AccessFs.READ_DIR)
    allow(Path(os.devnull), AccessFs.READ_FILE | AccessFs.WRITE_FILE | AccessFs.TRUNCATE)
    allow(scratch, handled)
    return ruleset


def _seccomp_filter() -> bytes:
    rules = pyseccomp.SyscallFilter(pyseccomp.ERRNO(errno.ENOSYS))

    def add(action: int, names: str, *conditions: Arg) -> None:
        for name in names.split():
            if syscall_number(name) >= 0:
                rules.add_rule(action, name, *conditions)

    add(pyseccomp.ALLOW, ALLOWED)
    add(pyseccomp.ERRNO(errno.EPERM), REFUSED)
    add(pyseccomp.ERRNO(0), IGNORED)
    add(pyseccomp.NOTIFY, WATCHED)
    add(pyseccomp.ALLOW, "prlimit64", Arg(0, EQ, 0))
    # A connected stream pair, as asyncio makes, cannot be pointed at any other socket.
    add(pyseccomp.ALLOW, "socketpair", Arg(1, MASKED_EQ, 0xF, socket.SOCK_STREAM))
    # Later commands and other ioctls can signal an outside process or change a file's flags.
    add(pyseccomp.ALLOW, "fcntl", Arg(1, LT, _F_SETOWN))
    add(pyseccomp.ALLOW, "fcntl", Arg(1, EQ, _F_DUPFD_CLOEXEC))
    for request in ("TCGETS", "TIOCGWINSZ", "FIONREAD", "FIONBIO", "FIOCLEX", "FIONCLEX"):
        add(pyseccomp.ALLOW, "ioctl", Arg(1, EQ, getattr(termios, request)))
    altering = os.O_CREAT | os.O_TRUNC | (os.O_TMPFILE & ~os.O_DIRECTORY)
    add(pyseccomp.ALLOW, "openat", Arg(2, MASKED_EQ, altering, 0))
    for flags in (os.O_CREAT, os.O_TRUNC, os.O_CREAT | os.O_TRUNC):
        add(pyseccomp.NOTIFY, "openat", Arg(2, MASKED_EQ, altering, flags))
    with os.fdopen(os.memfd_create("filter"), "w+b") as file:
        rules.export_bpf(file)
        file.seek(0)
        return file.read()
