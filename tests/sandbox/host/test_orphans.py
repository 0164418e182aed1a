"""No process of a sandbox outlives its host, whatever state it is in and whoever dies first."""

import contextlib
import os
import shutil
import subprocess
import sys

import psutil
import pytest

from tests.support import need_sandbox
from tests.web.service import until

pytestmark = pytest.mark.long

HOST = """
import os, sys
from graders.sandbox.host import process
from graders.sandbox.host.policy import Policy
from graders.sandbox.host.sandbox import Sandbox
from graders.sandbox.host.session import Session

def wait(*_):
    print(sandbox.home, flush=True)
    sys.stdin.read()

sandbox = Sandbox(Policy(confined=sys.argv[1] != "unconfined"))
session = Session(sandbox, sandbox.furniture)
session.run("kept = 1")
checkpoint = session.park(2**20)
if sys.argv[1] == "while forking":
    process.groups.is_in = wait  # the last step before `branch` has the new fork's number
fork = checkpoint.fork({})
fork.send(("run", "while True: pass", 0, None))
fork.allow(0.01, 100)
try:
    fork.receive()
except process.Death:
    wait()
"""


@contextlib.contextmanager
def running(case):
    """A host, its zygote, and the blank, checkpoint and fork below that."""
    need_sandbox()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HOST, case], text=True, **pipes) as host:
        home = host.stdout.readline().strip()
        zygote, *forks = psutil.Process(host.pid).children(recursive=True)
        try:
            assert len(forks) == 3
            yield host, zygote, forks, home
        finally:
            for process in (zygote, *forks):
                with contextlib.suppress(psutil.Error):
                    process.kill()
            shutil.rmtree(home, ignore_errors=True)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("case", ["confined", "unconfined", "while forking"])
def test_forks_end_though_the_zygote_died_before_the_host(case):
    with running(case) as (host, zygote, forks, _):
        if case == "while forking":
            forks[-1].suspend()
        zygote.kill()
        until(lambda: has_ended(zygote))
        host.kill()
        until(lambda: all(map(has_ended, forks)))


def test_a_stopped_zygote_wakes_to_clear_away():
    with running("confined") as (host, zygote, forks, home):
        zygote.suspend()
        until(lambda: zygote.status() == psutil.STATUS_STOPPED)
        host.kill()
        until(lambda: all(map(has_ended, [zygote, *forks])))
        assert not os.path.lexists(home)
