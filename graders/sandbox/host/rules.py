"""Linux confinement: Landlock for files, seccomp for the rest. The guest only enters it."""

import errno
import os
import signal
import socket
import tempfile
import termios
from collections.abc import Iterable
from pathlib import Path

import pyseccomp
from py_landlock import AccessFs, landlock_sys
from py_landlock.abi import get_supported_fs
from pyseccomp import EQ, LT, MASKED_EQ, NE, Arg

from graders.sandbox.host.caller import PATHS
from graders.sandbox.host.lookups import ENTERING, LOOKS

# The warden refuses and notes a call that is not named in this file. Missing on purpose:
# ptrace, io_uring, and memory that no process is charged for (System V segments, memfd).
ALLOWED = """
accept accept4 access alarm arch_prctl brk capget chdir clock_getres clock_gettime clock_nanosleep
close close_range copy_file_range dup dup2 dup3 epoll_create epoll_create1 epoll_ctl epoll_pwait
epoll_pwait2 epoll_wait eventfd eventfd2 exit exit_group faccessat faccessat2 fadvise64 fchdir
fdatasync flock fstat fstatfs fsync ftruncate futex get_robust_list getcpu getcwd getdents
getdents64 getegid geteuid getgid getgroups getitimer getpeername getpgid getpgrp getpid getppid
getpriority getrandom getresgid getresuid getrlimit getrusage getsid getsockname getsockopt gettid
gettimeofday getuid ioprio_get listen lseek lstat madvise membarrier mincore mlock mmap mprotect
mremap msync munlock munlockall munmap nanosleep newfstatat pause pipe pipe2 poll ppoll pread64
preadv preadv2 pselect6 pwrite64 pwritev pwritev2 read readahead readlink readlinkat readv recvfrom
recvmmsg recvmsg restart_syscall rseq rt_sigpending rt_sigprocmask rt_sigreturn rt_sigsuspend
rt_sigtimedwait sched_get_priority_max sched_get_priority_min sched_getaffinity sched_getattr
sched_getparam sched_getscheduler sched_rr_get_interval sched_yield select sendfile sendmmsg
sendmsg sendto set_robust_list set_tid_address setgid setitimer setregid setresgid setresuid
setreuid setrlimit setsockopt setuid shutdown sigaltstack signalfd signalfd4 splice stat statfs
statx sync_file_range sysinfo tee time timer_create timer_delete timer_getoverrun timer_gettime
timer_settime timerfd_create timerfd_gettime timerfd_settime times umask uname wait4 waitid write
writev
"""
# As on a kernel without them. Libraries try these first, and get the same result another way.
ABSENT = "clone3 fchmodat2 get_mempolicy mbind openat2 pidfd_open pkey_alloc set_mempolicy"
# As on a file system without them, so that `shutil.copy2` works.
UNSUPPORTED = " ".join(
    f"{how}{verb}xattr" for how in ("", "l", "f") for verb in ("get", "list", "set", "remove")
)
# These succeed and do nothing, so that archives can be unpacked and `nice` runs its command.
IGNORED = "chown fchown lchown fchownat setpriority sync syncfs"
WATCHED = """
bind clone connect creat fork ioctl kill open prlimit64 rt_sigaction sched_setaffinity setsid socket
tgkill tkill vfork
"""
"""Calls that the warden decides where the filter does not allow them, as it does the `PATHS`."""

_F_SETOWN = 8
_FILE_CONTROLS = (36, 37, 38, 1030, 1031, 1032)  # F_OFD_*, F_DUPFD_CLOEXEC and F_*PIPE_SZ
# The signal at a parent's death, a thread's name, a mapping's name, and what only reads a setting.
_PROCESS_CONTROLS = (1, 2, 15, 16, 0x53564D41, 3, 21, 23, 27, 39)
_LANDLOCK_RESTRICT_SELF = 446  # on every processor; an older libseccomp does not know its name
_ABI_OF_TRUNCATE = 3


def _number(name: str) -> int:
    """The call's number on this machine; negative if there is no such call."""
    return int(pyseccomp.resolve_syscall(pyseccomp.Arch.NATIVE, name))


def name_of(number: int) -> str:
    try:
        return str(pyseccomp.resolve_syscall(pyseccomp.Arch.NATIVE, number).decode())
    except ValueError:
        return f"number {number}"


class Rules:
    def __init__(
        self, readable: Iterable[Path], listable: Iterable[Path], scratch: Path, veils: bool
    ) -> None:
        lookups = [*LOOKS, *ENTERING] if veils else []
        self.entry = (_seccomp_filter(lookups), _LANDLOCK_RESTRICT_SELF, _number("seccomp"))
        """What the guest's `confine.enter` takes after the ruleset."""
        self.ruleset = _landlock_ruleset(readable, listable, scratch)
        self.syscalls = {_number(name): name for name in (*WATCHED.split(), *PATHS, *lookups)}
        """The calls that the warden may allow."""
        if landlock_sys.get_abi_version() < _ABI_OF_TRUNCATE:
            del self.syscalls[_number("truncate")]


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
    rules = pyseccomp.SyscallFilter(pyseccomp.NOTIFY)

    def add(action: int, names: str, *conditions: Arg) -> None:
        for name in names.split():
            if _number(name) >= 0:
                rules.add_rule(action, name, *conditions)

    add(pyseccomp.ALLOW, " ".join(name for name in ALLOWED.split() if name not in lookups))
    add(pyseccomp.ERRNO(errno.ENOSYS), ABSENT)
    add(pyseccomp.ERRNO(errno.ENOTSUP), UNSUPPORTED)
    add(pyseccomp.ERRNO(0), IGNORED)
    add(pyseccomp.ALLOW, "prlimit64 sched_setaffinity", Arg(0, EQ, 0))
    add(pyseccomp.ALLOW, "rt_sigaction", Arg(0, NE, signal.SIGCHLD))
    add(pyseccomp.ALLOW, "fallocate", Arg(1, EQ, 0))
    # A local stream socket reaches only what the warden connects it to.
    stream = Arg(1, MASKED_EQ, 0xF, socket.SOCK_STREAM)
    add(pyseccomp.ALLOW, "socket socketpair", Arg(0, EQ, socket.AF_UNIX), stream)
    # Other commands and ioctls can signal an outside process or change a file's flags.
    add(pyseccomp.ALLOW, "fcntl", Arg(1, LT, _F_SETOWN))
    for command in _FILE_CONTROLS:
        add(pyseccomp.ALLOW, "fcntl", Arg(1, EQ, command))
    for option in _PROCESS_CONTROLS:
        add(pyseccomp.ALLOW, "prctl", Arg(0, EQ, option))
    for request in ("TCGETS", "TIOCGWINSZ", "FIONREAD", "FIONBIO", "FIOCLEX", "FIONCLEX"):
        add(pyseccomp.ALLOW, "ioctl", Arg(1, EQ, getattr(termios, request)))
    with tempfile.TemporaryFile() as file:
        rules.export_bpf(file)
        file.seek(0)
        return file.read()
