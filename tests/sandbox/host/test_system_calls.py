"""A system call behaves as in a kernel, or else is noted as a refusal."""

import shutil
import socket
import subprocess

import pytest

from graders.sandbox.host.policy import Policy
from graders.sandbox.host.refusals import Refusal
from graders.sandbox.host.sandbox import Sandbox
from graders.sandbox.host.session import Session
from tests.support import need_sandbox

IMPORTS = "import contextlib, ctypes, fcntl, os, signal, socket, subprocess, threading, time\n"


@pytest.fixture(scope="module", params=["final", "practice"])
def sandbox(request, tmp_path_factory):
    need_sandbox()
    veiled = (str(tmp_path_factory.mktemp("veiled")),) if request.param == "practice" else ()
    with Sandbox(Policy(veiled=veiled)) as opened:
        yield opened


def run(sandbox, source):
    """What a cell prints or raises, and what is noted meanwhile."""
    with Session(sandbox, sandbox.furniture) as session:
        assert not session.run(IMPORTS).error
        session.refusals.clear()
        ran = session.run(source)
        text = "".join(getattr(output, "text", "") for output in ran.outputs).strip()
        return ran.death or (ran.error and ran.error.name) or text, list(session.refusals)


@pytest.mark.parametrize(
    "command",
    [
        "tar cf t.tar a && rm a && tar xf t.tar && cat a",
        "mkdir d && cp -a a d && tar czf t.tgz d && tar xzOf t.tgz",
        "gzip a && gunzip a.gz && sed -i s/x/y/ a && sort a",
        "sync && nice cat a",
    ],
)
def test_ordinary_programs_work_and_meet_no_refusal(sandbox, command):
    assert run(sandbox, f"!echo kept > a && {command}") == ("kept", [])


def test_creat_cannot_write_outside(sandbox, tmp_path):
    source = f"print(ctypes.CDLL(None).creat({bytes(tmp_path / 'new')!r}, 0o600))"
    assert run(sandbox, source) == ("-1", [Refusal("write", str(tmp_path / "new"))])
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize(
    ("source", "call"),
    [
        ("ctypes.CDLL(None).shmget(0, 0, 0)", "shmget"),
        ("ctypes.CDLL(None).inotify_init1(0)", "inotify_init1"),
        ("socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)", "socket"),
        ("socket.socketpair(type=socket.SOCK_DGRAM)", "socketpair"),
        ("fcntl.fcntl(1, fcntl.F_SETOWN, os.getpid())", "fcntl"),
        ("os.kill(os.getppid(), signal.SIGCONT)", "kill"),
    ],
)
def test_a_denied_call_is_noted_though_no_error_shows(sandbox, source, call):
    hushed = f"with contextlib.suppress(OSError): _ = {source}"
    assert run(sandbox, hushed) == ("", [Refusal("call", call)])


def test_a_socket_outside_is_noted(sandbox, tmp_path):
    with socket.create_server(str(tmp_path / "s"), family=socket.AF_UNIX):
        source = f"_ = socket.socket(socket.AF_UNIX).connect_ex({str(tmp_path / 's')!r})"
        assert run(sandbox, source) == ("", [Refusal("call", "connect to a socket outside")])


def test_a_program_outside_is_noted(sandbox, tmp_path):
    program = shutil.copy(shutil.which("true"), tmp_path)
    subprocess.run(program, check=True)
    assert run(sandbox, f"!{program} 2>/dev/null") == ("", [Refusal("read", program)])


def test_a_timer_interrupts_no_call_that_the_warden_decides(sandbox):
    source = """
ticks = []
signal.signal(signal.SIGALRM, lambda *_: ticks.append(1))
signal.setitimer(signal.ITIMER_REAL, 0.0002, 0.0002)
for _ in range(150):
    os.mkdir("d"); os.chmod("d", 0o700); os.rename("d", "e"); os.listdir("e"); os.stat("e")
    os.rmdir("e"); os.kill(os.getpid(), 0)
signal.setitimer(signal.ITIMER_REAL, 0)
print(bool(ticks))"""
    assert run(sandbox, source) == ("True", [])


@pytest.mark.parametrize(
    "wait",
    [
        "os.read(os.pipe()[0], 1)",
        "threading.Event().wait()",
        "subprocess.Popen(['sleep', '100']).wait()",
        "time.sleep(100)",
    ],
)
def test_an_alarm_still_ends_a_wait(sandbox, wait):
    source = f"""
signal.signal(signal.SIGALRM, lambda *_: 1 / 0)
signal.setitimer(signal.ITIMER_REAL, 0.05)
{wait}"""
    assert run(sandbox, source) == ("ZeroDivisionError", [])
