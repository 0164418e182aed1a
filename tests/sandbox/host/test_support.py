"""On other machines than ours, the sandbox starts or says truly why it cannot."""

import errno
import os
import subprocess
import sys

import pytest

from graders.errors import ArbresError
from graders.sandbox.host.policy import Policy
from graders.sandbox.host.sandbox import Sandbox, why_unconfined
from tests.support import arbres, need_sandbox, solved, submit

ASK = "from graders.sandbox.host.sandbox import why_unconfined; print(why_unconfined())"
FILTER = """
import os, pyseccomp
rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
rules.add_rule(pyseccomp.{}, {!r})
rules.load()
"""
# Python and the libraries are loaded first, since they would look for the rest of macOS.
MAC = """
import fcntl, io, os, sys
import graders.commands.checking, graders.cli, graders.course.mounts
sys.platform = "darwin"
sys.modules.update(pyseccomp=None, py_landlock=None)
for name in "O_PATH O_TMPFILE memfd_create pidfd_open pipe2 sched_getaffinity fdatasync".split():
    vars(os).pop(name, None)
del fcntl.F_SETSIG
graders.course.mounts.MOUNTS /= "absent"

def without_proc(file, *args, real=io.open, **options):
    if str(file).startswith("/proc"):
        raise FileNotFoundError(file)
    return real(file, *args, **options)

io.open = without_proc  # which pathlib uses, and psutil does not
graders.cli.main()
"""


def python(source, *arguments, folder=None):
    command = [sys.executable, "-c", source, *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


@pytest.fixture(autouse=True)
def _confined():
    need_sandbox()


@pytest.mark.long
@pytest.mark.parametrize(
    ("action", "call", "cause"),
    [
        (f"ERRNO({errno.ENOSYS})", "landlock_create_ruleset", "offers no Landlock"),
        (f"ERRNO({errno.EOPNOTSUPP})", "landlock_create_ruleset", "`lsm=` boot parameter"),
        (f"ERRNO({errno.EPERM})", "landlock_create_ruleset", "refused Landlock"),
        (f"ERRNO({errno.EPERM})", "landlock_restrict_self", "refused `landlock_restrict_self`"),
        (f"ERRNO({errno.EINVAL})", "seccomp", "seccomp"),
        ("NOTIFY", "acct", "already holds the one seccomp listener"),
    ],
)
def test_what_the_system_refuses_is_named(action, call, cause):
    assert cause in python(FILTER.format(action, call) + ASK).stdout


def test_a_missing_libseccomp_is_named():
    hidden = (
        "import ctypes.util as util; find = util.find_library\n"
        "util.find_library = lambda name: None if name == 'seccomp' else find(name)\n"
    )
    assert "libseccomp was not found" in python(hidden + ASK).stdout


def test_a_python_without_memfd_confines(monkeypatch):
    """As conda-forge's."""
    monkeypatch.delattr(os, "memfd_create", raising=False)
    assert why_unconfined() == ""


def test_another_failure_neither_blames_the_system_nor_lifts_the_sandbox(monkeypatch):
    monkeypatch.delattr(os, "O_PATH")
    with Sandbox(Policy()) as sandbox, pytest.raises(ArbresError, match="O_PATH") as caught:
        sandbox.blank()
    assert "--no-sandbox" not in str(caught.value)
    assert type(caught.value) is ArbresError  # so neither the demo nor `check` goes on without


@pytest.mark.long
def test_check_needs_no_flag_on_a_mac(tmp_path):
    for command in ("init .", "new stats", "release stats"):
        arbres(tmp_path, *command.split())
    done = python(MAC, "check", "stats", folder=tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "this is macOS" in done.stdout and "stats: proved" in done.stdout


@pytest.mark.long
def test_grade_refuses_on_a_mac(course):
    submit(course, "eleve", solved())
    done = python(MAC, "grade", "tp1", folder=course)
    assert done.returncode == 1 and "this is macOS" in done.stderr
