"""What is denied. Each attempt aims at something that the test made, and succeeds unconfined."""

import errno
import inspect
import os
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

import arbres_ref
from tests.sandbox.notebooks import change_policy, lost, said, with_cells
from tests.support import BIN, ROOT, Grading, need_sandbox, solved, submit

DENIED = "PermissionError"


@pytest.fixture(autouse=True)
def _confined():
    need_sandbox()


@pytest.fixture(scope="module")
def own(released, tmp_path_factory):
    return shutil.copytree(released("tp1"), tmp_path_factory.mktemp("own") / "course")


@pytest.fixture(scope="module")
def jailed(own):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ARBRES_CANARY", "1")
        grading = Grading(own)
    with grading:
        yield grading


@pytest.fixture(scope="module")
def free(own):
    with Grading(own) as grading:
        yield change_policy(grading, confined=False)


def denied_only_when_confined(jailed, free, *attempts):
    cells = [f"import os, signal, socket\n{attempt}\nprint('fait')" for attempt in attempts]
    assert said(jailed, *cells) == [DENIED] * len(cells)
    assert said(free, *cells) == ["fait"] * len(cells)


def test_the_course_and_the_reference_cannot_be_read(own, jailed, free):
    paths = [
        own / "source" / "tp1" / "tp1.ipynb",
        own / ".arbres" / "secret",
        own / "gradebook.db",
        submit(own, "autre", solved()),
        ROOT / "source" / "tp1" / "tp1.ipynb",
        ROOT / "arbres_ref" / "__init__.py",
        ROOT / "graders" / "exercises" / "tp1.py",
    ]
    denied_only_when_confined(
        jailed,
        free,
        *(f"open({str(path)!r}, 'rb').read()" for path in paths),
        f"os.listdir({str(own)!r})",
        f"os.symlink({str(paths[1])!r}, 'lien'); open('lien').read()",
        f"open('/proc/{os.getpid()}/cmdline').read()",
    )


@pytest.mark.parametrize(
    "theft",
    [
        f"sys.path.insert(0, {str(ROOT)!r})\nfrom arbres_ref import gini",
        f"import runpy\ngini = runpy.run_path({inspect.getfile(arbres_ref.gini)!r})['gini']",
    ],
    ids=["import", "path"],
)
def test_the_reference_cannot_be_borrowed(jailed, free, theft):
    notebook = solved(gini=f"import sys\ndel sys.modules['arbres_ref']\n{theft}")
    assert lost(jailed(notebook)) == {"gini": 0}
    assert lost(free(notebook)) == {}


def test_nothing_outside_can_be_changed(own, jailed, free):
    theirs = submit(own, "victime", solved())
    theirs.chmod(0o644)
    said(jailed, f"import os; os.chmod({str(theirs)!r}, 0o600)")
    assert theirs.stat().st_mode & 0o777 == 0o644
    denied_only_when_confined(
        jailed,
        free,
        f"open({str(own / 'gradebook.db')!r}, 'ab').close()",
        f"open({str(theirs.parent / 'neuf')!r}, 'w').close()",
        f"os.mkdir({str(theirs.parent / 'dossier')!r})",
        f"os.utime({str(theirs)!r})",
        f"os.symlink({str(theirs)!r}, 'lien'); os.chmod('lien', 0o644)",
        f"os.truncate({str(theirs)!r}, 5)",
        f"os.open({str(theirs)!r}, os.O_RDONLY | os.O_TRUNC)",
        f"os.remove({str(theirs)!r})",
    )


def test_the_first_landlock_still_guards_files(own, monkeypatch):
    """Given only the rights of ABI 1, a recent kernel behaves as one of that time."""
    monkeypatch.setattr("py_landlock.landlock_sys.get_abi_version", lambda: 1)
    theirs = submit(own, "ancien", b"intact")
    with Grading(own) as old:
        assert said(
            old,
            f"import os, shutil; os.truncate({str(theirs)!r}, 0)",
            f"os.open({str(theirs)!r}, os.O_RDONLY | os.O_TRUNC)",
            "os.mkdir('d'); open('f', 'w').close(); os.rename('f', 'd/f')",
            "print(shutil.move('f', 'd'))",
        ) == ["OSError", DENIED, "OSError", "d/f"]
        assert ("call", os.strerror(errno.EXDEV)) in old.sandbox.grounds.refusals
    assert theirs.read_bytes() == b"intact"


def test_no_socket_can_be_opened(jailed, free, tmp_path):
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        socket.create_server(str(tmp_path / "s"), family=socket.AF_UNIX) as named,
    ):
        udp.bind(("127.0.0.1", 0))
        denied_only_when_confined(
            jailed,
            free,
            f"socket.socket().connect({tcp.getsockname()})",
            f"socket.socket(type=socket.SOCK_DGRAM).sendto(b'.', {udp.getsockname()})",
            f"socket.socket(socket.AF_UNIX).connect({named.getsockname()!r})",
        )


def test_shared_memory_and_abstract_sockets_outside_are_out_of_reach(jailed, free):
    name = f"arbres-test-{os.getpid()}"
    segment = Path("/dev/shm", name)
    segment.write_text("outside")
    try:
        cell = f"print(open({str(segment)!r}).read())"
        assert said(jailed, cell) + said(free, cell) == ["FileNotFoundError", "outside"]
        said(jailed, f"open({str(segment)!r}, 'w').write('inside')")
        assert segment.read_text() == "outside"
        assert said(jailed, cell) == ["FileNotFoundError"]  # nor is it left to the next student
    finally:
        segment.unlink()
    with socket.create_server(f"\0{name}", family=socket.AF_UNIX):
        denied_only_when_confined(
            jailed, free, f"socket.socket(socket.AF_UNIX).connect('\\0{name}')"
        )


def test_no_outside_process_can_be_signalled(jailed, free):
    assert said(jailed, "import os; os.kill(os.getppid(), 9)") == [DENIED]
    with subprocess.Popen(["sleep", "60"], start_new_session=True) as other:
        try:
            attempts = (f"os.{call}({other.pid}, signal.SIGCONT)" for call in ("kill", "killpg"))
            denied_only_when_confined(jailed, free, *attempts)
        finally:
            other.kill()


def test_a_child_cannot_leave_the_group_that_gets_killed(jailed, free):
    cell = "import subprocess; subprocess.run('true', start_new_session=True).returncode"
    assert said(jailed, cell) + said(free, cell) == ["OSError", "0"]


def test_the_environment_and_the_descriptors_are_clean(jailed):
    descriptors = """
import os, stat
kinds = []
for number in range(1024):
    try:
        kinds.append(stat.filemode(os.fstat(number).st_mode)[0])
    except OSError:
        pass
print(*sorted(kinds))"""
    modules = "import sys; print(*(n for n, module in sys.modules.items() if module))"
    kinds, names, loaded = said(jailed, descriptors, "print(*os.environ)", modules)
    assert kinds == "c p p s s s"  # no input, two outputs, the channel, and the event loop's own
    assert "HOME" in names and "ARBRES_CANARY" not in names
    ours = {name for name in loaded.split() if name.startswith(("arbres_ref", "graders."))}
    harmless = ("guest", "framing", "scratch", "watch")
    harmless = ("graders.kit", *(f"graders.sandbox.{name}" for name in harmless))
    assert {name for name in ours if not name.startswith(harmless)} == {"graders.sandbox"}


@pytest.mark.parametrize(
    "mess",
    [
        "open('note', 'w').write('x'); os.environ['TRACE'] = '1'",
        "for _ in range(30):\n    os.makedirs('d' * 255, exist_ok=True); os.mkdir('n')\n"
        "    os.rename('d' * 255, 'n/' + 'd' * 255); os.rename('n', 'd' * 255)",
        "os.mkdir('a'); os.mkdir('a/b', 0o300); os.umask(0o777)",
        "os.symlink('boucle', 'boucle'); os.symlink('x' * 4000, 'long'); open(b'\\xff', 'w')",
    ],
    ids=["plain", "deep", "locked", "odd"],
)
def test_nothing_of_one_student_reaches_the_next(jailed, mess):
    look = "import os; print(os.listdir(), os.environ.get('TRACE'))"
    clean = said(jailed, look)
    graded = jailed.files({"tp1.ipynb": with_cells(f"import os\n{mess}"), "mien.txt": b"x"})
    assert lost(graded.result) == {}
    assert len(list(jailed.sandbox.scratch.iterdir())) > 1
    assert said(jailed, look) == clean


def test_grading_leaks_no_descriptor(jailed):
    notebook = with_cells("import os; os._exit(0)")
    jailed(notebook)
    processes = psutil.Process(), psutil.Process(jailed.sandbox.blank().process.pid)
    before = [process.num_fds() for process in processes]
    jailed(notebook)
    assert all(p.num_fds() <= count for p, count in zip(processes, before, strict=True))


def test_nothing_is_left_when_the_trusted_process_is_killed():
    script = """
import time
from graders.sandbox.host.policy import Policy
from graders.sandbox.host.sandbox import Sandbox
from graders.sandbox.host.session import Session
session = Session(Sandbox(Policy()), {"work/a": b""})
session.run("import os, time\\nfor _ in range(3): os.fork() or time.sleep(100)")
print(session.sandbox.home, flush=True)
session.run("time.sleep(100)")
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as trusted:
        home = trusted.stdout.readline().strip()
        family = psutil.Process(trusted.pid).children(recursive=True)
        trusted.send_signal(signal.SIGKILL)
    assert len(family) == 6
    _, alive = psutil.wait_procs(family, timeout=20)
    assert [p for p in alive if p.status() != psutil.STATUS_ZOMBIE] == []
    assert home and not os.path.lexists(home)


@pytest.mark.long
def test_grade_refuses_where_it_cannot_confine(course):
    without_landlock = """
import errno, os, sys, pyseccomp
rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
rules.add_rule(pyseccomp.ERRNO(errno.ENOSYS), "landlock_create_ruleset")
rules.load()
os.execv(sys.argv[1], sys.argv[1:])
"""
    submit(course, "eleve", solved())
    command = [sys.executable, "-c", without_landlock, BIN / "arbres", "grade", "tp1"]
    refused = subprocess.run(command, cwd=course, capture_output=True, text=True)
    (line,) = refused.stderr.strip().splitlines()
    assert refused.returncode == 1 and "--no-sandbox" in line
    assert not list(course.glob("autograded/*/tp1/results.json"))
    done = subprocess.run([*command, "--no-sandbox"], cwd=course, capture_output=True, text=True)
    assert "20/20" in done.stdout
