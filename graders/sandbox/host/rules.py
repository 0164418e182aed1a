"""Linux confinement: Landlock for files, seccomp for the rest. The guest only enters it."""

import errno
import os
import signal
import socket
import termios
from collections.abc import Iterable
from pathlib import Path

import pyseccomp
from py_landlock import AccessFs, landlock_sys
from py_landlock.abi import get_supported_fs
from pyseccomp import EQ, LT, MASKED_EQ, NE, Arg

from graders.sandbox.host.caller import PATHS
from graders.sandbox.host.lookups import ENTERING, LOOKS

# Everything not named here fails with ENOSYS. Missing on purpose: ptrace, io_uring, and memory that
# no process is charged for (System V segments, memfd).
ALLOWED = """
accept accept4 access alarm arch_prctl brk chdir clock_getres clock_gettime clock_nanosleep close
close_range copy_file_range dup dup2 dup3 epoll_create epoll_create1 epoll_ctl epoll_pwait
epoll_wait eventfd2 execve exit exit_group faccessat faccessat2 fadvise64 fchdir fdatasync flock
fstat fstatfs fsync ftruncate futex get_robust_list getcpu getcwd getdents64 getegid geteuid getgid
getgroups getitimer getpeername getpgid getpgrp getpid getppid getpriority getrandom getresgid
getresuid getrlimit getrusage getsid getsockname getsockopt gettid gettimeofday getuid listen lseek
lstat madvise membarrier mincore mmap mprotect mremap msync munmap nanosleep newfstatat pause pipe
pipe2 poll ppoll pread64 preadv pselect6 pwrite64 pwritev read readlink readlinkat readv recvfrom
recvmsg restart_syscall rseq rt_sigpending rt_sigprocmask rt_sigreturn rt_sigsuspend
rt_sigtimedwait sched_get_priority_max sched_get_priority_min sched_getaffinity sched_getparam
sched_getscheduler sched_yield select sendfile sendmsg sendto set_robust_list set_tid_address
setitimer setsockopt shutdown sigaltstack stat statfs statx sysinfo time timer_create timer_delete
timer_settime times umask uname wait4 waitid write writev
"""
# As on a file system without them, so that `shutil.copy2` works.
UNSUPPORTED = " ".join(
    f"{how}{verb}xattr" for how in ("", "l", "f") for verb in ("get", "list", "set", "remove")
)
# Landlock does not cover these. They succeed and do nothing, so that archives can be unpacked.
IGNORED = "chown fchown lchown fchownat"
WATCHED = " ".join([*PATHS, "bind clone connect fork kill setpgid setsid tgkill vfork"])
"""Calls that wait for the warden's answer."""

_F_DUPFD_CLOEXEC, _F_SETOWN = 1030, 8
_ABI_OF_TRUNCATE = 3


def _number(name: str) -> int:
    """The call's number on this machine; negative if there is no such call."""
    return int(pyseccomp.resolve_syscall(pyseccomp.Arch.NATIVE, name))


class Rules:
    def __init__(
        self, readable: Iterable[Path], listable: Iterable[Path], scratch: Path, veils: bool
    ) -> None:
        lookups = [*LOOKS, *ENTERING] if veils else []
        self.ruleset = _landlock_ruleset(readable, listable, scratch)
        self.entry = (
            _seccomp_filter(lookups),
            _number("landlock_restrict_self"),
            _number("seccomp"),
            veils,
        )
        """What the guest's `confine.enter` takes after the ruleset."""
        self.syscalls = {
            _number(name): name for name in (*WATCHED.split(), *lookups, "socket", "rt_sigaction")
        }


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


def _seccomp_filter(lookups: list[str]) -> bytes:
    rules = pyseccomp.SyscallFilter(pyseccomp.ERRNO(errno.ENOSYS))

    def add(action: int, names: str, *conditions: Arg) -> None:
        for name in names.split():
            if _number(name) >= 0:
                rules.add_rule(action, name, *conditions)

    add(pyseccomp.ALLOW, " ".join(name for name in ALLOWED.split() if name not in lookups))
    add(pyseccomp.NOTIFY, " ".join(lookups))
    add(pyseccomp.ERRNO(errno.ENOTSUP), UNSUPPORTED)
    add(pyseccomp.ERRNO(0), IGNORED)
    covered = landlock_sys.get_abi_version() >= _ABI_OF_TRUNCATE
    add(pyseccomp.NOTIFY, WATCHED if covered else WATCHED.replace("truncate", ""))
    add(pyseccomp.ALLOW, "prlimit64 sched_setaffinity", Arg(0, EQ, 0))
    add(pyseccomp.ALLOW, "rt_sigaction", Arg(0, NE, signal.SIGCHLD))
    add(pyseccomp.NOTIFY, "rt_sigaction", Arg(0, EQ, signal.SIGCHLD))
    add(pyseccomp.ALLOW, "fallocate", Arg(1, EQ, 0))
    # A local stream socket reaches only what the warden connects it to.
    stream = Arg(1, MASKED_EQ, 0xF, socket.SOCK_STREAM)
    add(pyseccomp.ALLOW, "socket socketpair", Arg(0, EQ, socket.AF_UNIX), stream)
    add(pyseccomp.NOTIFY, "socket", Arg(0, NE, socket.AF_UNIX))
    # Later commands and other ioctls can signal an outside process or change a file's flags.
    add(pyseccomp.ALLOW, "fcntl", Arg(1, LT, _F_SETOWN))
    add(pyseccomp.ALLOW, "fcntl", Arg(1, EQ, _F_DUPFD_CLOEXEC))
    for request in ("TCGETS", "TIOCGWINSZ", "FIONREAD", "FIONBIO", "FIOCLEX", "FIONCLEX"):
        add(pyseccomp.ALLOW, "ioctl", Arg(1, EQ, getattr(termios, request)))
    with os.fdopen(os.memfd_create("filter"), "w+b") as file:
        rules.export_bpf(file)
        file.seek(0)
        return file.read()
