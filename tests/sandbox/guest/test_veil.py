"""A practice run cannot tell what the course holds. Each look aims at a course that a test made."""

import os
from contextlib import contextmanager

import pytest
from msgspec import structs

from graders.sandbox.host.policy import Policy
from graders.sandbox.host.sandbox import Sandbox
from graders.sandbox.host.session import Session
from tests.support import need_sandbox

TOOLS = """
import ctypes, os, pathlib, shutil, socket, subprocess, sys, tempfile, threading
def outcome(look, *arguments):
    try:
        return look(*arguments)
    except OSError as error:
        return error.errno
def linked(target):
    os.symlink(target, name := tempfile.mktemp())
    return name
def shell(line):
    return subprocess.run(line, shell=True, capture_output=True, text=True).stdout
"""
LOOKS = {
    "stat": "os.stat(p).st_size",
    "lstat": "os.lstat(p).st_size",
    "statx": "shell(f'stat -c %s {p}')",
    "statfs": "os.statvfs(p).f_namemax",
    "access": "os.access(p, os.F_OK)",
    "readlink": "os.readlink(p)",
    "O_PATH": "os.fstat(os.open(p, os.O_PATH)).st_size",
    "open": "open(p)",
    "chdir": "os.chdir(p)",
    "exec": "os.execv(p, ['x'])",
    "mkdir": "os.mkdir(p)",
    "rename": "os.rename(p, 'mine')",
    "link": "os.link(p, 'mine')",
    "chmod": "os.chmod(p, 0o600)",
    "bind": "socket.socket(socket.AF_UNIX).bind(linked(p) + '/s')",
    "own link": "os.stat(linked(p)).st_size",
    "dirfd": "os.stat(os.path.relpath(p), dir_fd=os.open('.', os.O_RDONLY)).st_size",
    "up from public": "os.stat('../data/../' + os.path.basename(p)).st_size",
    "in and out": "os.stat(p + '/../data').st_size",
    "proc": "os.stat('/proc/self/root' + p).st_size",
}


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    need_sandbox()
    root = tmp_path_factory.mktemp("veil") / "course"
    (root / "sets").mkdir(parents=True)
    (root / "sets/public.csv").write_text("1,2")
    (root / "sets/labels.csv").write_text("0")
    (root / "data").symlink_to("sets")
    (root / "results.json").write_text("x" * 1234)
    return root


@contextmanager
def running(course, **changes):
    hidden, data = (str(course), str(course / "sets/labels.csv")), str(course / "data")
    policy = Policy(hidden=hidden, veiled=hidden, readable=(data,), links={"data": data})
    sandbox = Sandbox(structs.replace(policy, **changes))
    with sandbox, Session(sandbox, sandbox.furniture) as session:

        def value(expression, before=""):
            ran = session.run(f"{before}\nopen('said', 'w').write(repr({expression}))")
            assert not ran.error and not ran.death, ran
            return (sandbox.scratch / "said").read_text()

        value("0", TOOLS)
        value.refusals = sandbox.grounds.refusals
        yield value


@pytest.fixture(scope="module")
def practice(course):
    with running(course) as value:
        yield value


@pytest.fixture(scope="module")
def final(course):
    with running(course, veiled=()) as value:
        yield value


@pytest.mark.parametrize("look", LOOKS.values(), ids=LOOKS)
def test_a_hidden_file_looks_like_a_missing_one(course, practice, final, look):
    there, missing = (f"outcome(lambda p: {look}, '{course}/{n}')" for n in ("results.json", "no"))
    assert final(there) != final(missing)
    assert practice(there) == practice(missing)


def test_a_refusal_is_named_whether_or_not_the_file_exists(course, practice):
    practice(f"outcome(open, '{course}/absent')")
    assert ("read", f"{course}/absent") in practice.refusals


def test_a_public_folder_shows_all_but_its_hidden_files(practice):
    sizes = "[outcome(os.path.getsize, f'../data/{n}.csv') for n in ('public', 'labels')]"
    assert practice(sizes) == "[3, 2]"


def test_the_folder_on_the_way_to_public_data_does_not_show_its_changes(course, practice):
    before = practice(
        look := f"tuple(os.stat('{course}'))[:7], os.path.getmtime('{course}')".join("()")
    )
    (course / "feedback").mkdir()
    assert practice(look) == before


def test_the_grading_process_cannot_be_seen(practice):
    assert practice(f"os.path.exists('/proc/{os.getpid()}/cwd')") == "False"


def test_a_link_that_a_second_thread_swaps_gives_no_size(course, practice):
    race = f"""
sizes, own, swapped = set(), os.path.abspath('said'), tempfile.mktemp()
def swap():
    for target in [own, '{course}/results.json'] * 200:
        os.replace(linked(target), swapped)
(thread := threading.Thread(target=swap)).start()
while thread.is_alive():
    sizes.add(outcome(os.path.getsize, swapped))
    sizes.add(outcome(lambda: os.fstat(os.open(swapped, os.O_PATH)).st_size))
    os.closerange(200, 1024)
"""
    assert practice("1234 in sizes", race) == "False"


@pytest.mark.parametrize(
    "habit",
    [
        "open('../data/public.csv').read(), os.path.realpath('../data/public.csv')",
        "tuple(os.stat('../data/public.csv')), os.path.islink('../data')",
        "outcome(os.stat, 'said/'), outcome(os.stat, ''), outcome(os.readlink, 'said')",
        "os.readlink('/proc/self') == str(os.getpid()), os.readlink('/proc/self/exe')",
        "os.path.exists('/dev/stdout'), os.fstat(1).st_mode, os.access('/bin/sh', os.X_OK)",
        "os.fstat(os.dup((f := tempfile.TemporaryFile()).fileno())).st_nlink",
        "os.makedirs('a/b/'), shutil.copytree('a', 'c'), [*pathlib.Path('c').rglob('*')]",
        "outcome(os.fstat, 999), outcome(os.stat, 'x' * 300), outcome(os.stat, 'no/../said')",
        "shutil.disk_usage('.').total, os.path.exists(linked('nowhere'))",
        "shell('mkdir d; echo 1 > f; cp -p f d; mv f d/g; tar cf t d; rm -r d; tar xf t; ls d')",
        "shell(sys.executable + ' -c \"import numpy; print(numpy.__file__)\"')",
    ],
)
def test_ordinary_code_sees_what_it_sees_in_the_final_run(practice, final, habit):
    assert practice(f"({habit})") == final(f"({habit})")


def test_where_paths_cannot_be_read_contents_are_still_guarded(course, monkeypatch):
    monkeypatch.setattr("graders.sandbox.host.caller.can_reach", lambda pid: False)
    monkeypatch.setattr("graders.sandbox.host.caller.Call.memory", lambda *_: b"")
    with running(course) as value:
        looks = f"[outcome(look, '{course}/results.json') for look in (open, os.path.getsize)]"
        assert value(looks) == "[13, 1234]"
