"""A course's own Python, data and nbgrader settings."""

import json
import math
import os
import stat
import subprocess
import sys
import sysconfig
import tempfile

import pytest
from nbgrader.api import Gradebook

from graders.course.access import readable_paths
from graders.course.folder import Course
from graders.course.stock_settings import unapplied
from graders.errors import ArbresError
from graders.grading.assignment_plan import load_plan
from graders.grading.one_submission import grade_submission
from graders.sandbox.host.policy import Policy
from graders.sandbox.host.sandbox import Sandbox
from tests.ordinary import TP, answer, check, copy_of, hand_in, make
from tests.support import Grading, arbres, as_bytes, configure, need_sandbox, refusal, results


def opened(root, *lines):
    configure(root, *lines)
    return Course.open(root)


@pytest.fixture
def other_python(tmp_path, monkeypatch):
    """A kernel, started by a script, that has IPython, a package of its own and nothing of ours."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "env"], check=True)
    (site,) = (tmp_path / "env").glob("lib/*/site-packages")
    (site / "only_here.py").write_text("K = 1")
    ours = ("arbres", "msgspec", "numpy", "psutil", "py_landlock", "pyseccomp")
    for entry in os.scandir(sysconfig.get_path("purelib")):
        if not entry.name.startswith(ours) and not entry.name.endswith(".pth"):
            (site / entry.name).symlink_to(entry.path)
    script = tmp_path / "activate.sh"
    script.write_text(f'export ACTIVE=yes; exec {tmp_path}/env/bin/python "$@"')
    argv = ["sh", str(script), "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    spec = {"argv": argv, "display_name": "Own", "language": "python", "env": {"DATA": "here"}}
    (folder := tmp_path / "jupyter/kernels/own").mkdir(parents=True)
    (folder / "kernel.json").write_text(json.dumps(spec))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path / "jupyter"))


OWN = [
    answer("import only_here, os"),
    check("assert (only_here.K, os.environ['DATA'], os.environ['ACTIVE']) == (1, 'here', 'yes')"),
]


@pytest.mark.parametrize("how", [{"kernel": "own"}, {}], ids=["kernelspec", "setting"])
def test_the_courses_kernel_chooses_the_interpreter_and_its_environment(
    other_python, tmp_path, how
):
    root = make(tmp_path / "c", OWN, "" if how else "c.Execute.kernel_name = 'own'", **how)
    with Grading(root, TP) as grading:
        assert grading.files({"n.ipynb": copy_of(root)}).result.score == 1


def test_a_kernel_that_is_not_installed_is_named(tmp_path):
    root = make(tmp_path, OWN, kernel="conda-env-ml")
    with pytest.raises(
        ArbresError, match=r"no usable kernel 'conda-env-ml'.*c.Execute.kernel_name"
    ):
        load_plan(Course.open(root), TP, confined=False)


@pytest.mark.parametrize(
    ("line", "seconds"),
    [
        ("", 30),
        ("c.ExecutePreprocessor.timeout = 300", 300),
        ("c.ExecutePreprocessor.timeout = None", math.inf),
        ("c.Execute.timeout = -1", math.inf),
        ("c.Execute.timeout = 7; c.ExecutePreprocessor.timeout = 9", 7),
        ("c.Execute.timeout = 7; c.Limits.cell_seconds = 3", 3),
    ],
)
def test_the_time_out_is_nbgraders(tmp_path, line, seconds):
    limits = opened(tmp_path, line).limits
    assert limits.cell_seconds == seconds
    assert limits.notebook_seconds >= min(6 * seconds, 1800)


@pytest.mark.parametrize(
    ("line", "named"),
    [
        (
            "c.Execute.timeout = 5; c.Execute.startup_timeout = 9; c.IgnorePattern.enabled = True",
            [],
        ),
        ("from graders.course.settings import use_arbres; use_arbres(c)", []),
        ("c.Execute.extra_arguments = ['--pylab']", ["c.Execute.extra_arguments"]),
        ("c.ExecutePreprocessor.timeout_func = len", ["c.ExecutePreprocessor.timeout_func"]),
        (
            "c.Autograde.autograde_preprocessors = ['mine.Lint']",
            ["c.Autograde.autograde_preprocessors"],
        ),
        (
            "c.Autograde.sanitize_preprocessors.append('mine.Fix')",
            ["c.Autograde.sanitize_preprocessors"],
        ),
        ("c.OverwriteCells.enabled = False", ["c.OverwriteCells.enabled"]),
    ],
)
def test_a_setting_that_is_not_applied_is_named(tmp_path, line, named):
    assert list(unapplied(opened(tmp_path, line).config)) == named


PLUGINS = """
from nbgrader.plugins import BasePlugin

class Half(BasePlugin):
    def late_submission_penalty(self, student_id, score, total_seconds_late):
        return score / 2

def after(assignment, student, notebooks):
    open("hooked.txt", "a").write(f"{assignment} {student} {len(notebooks)}")
"""


def test_a_course_found_through_its_root_has_its_plugins_hooks_and_group(tmp_path):
    root = make(tmp_path / "course", [answer("x = 1"), check("assert x")], files={"d.csv": b"1"})
    (root / "course_plugins.py").write_text(PLUGINS)
    configure(
        root,
        "c.AssignLatePenalties.plugin_class = 'course_plugins.Half'",
        "c.Autograde.post_convert_hook = 'course_plugins.after'",
        "c.CourseDirectory.groupshared = True",
        "c.Execute.extra_arguments = ['--pylab']",
    )
    (elsewhere := tmp_path / "elsewhere").mkdir()
    configure(elsewhere, f"c.CourseDirectory.root = '{root}'")
    hand_in(root, "ana")
    (root / "submitted/ana/ps/timestamp.txt").write_text("2027-02-01 00:00:00 UTC")
    arbres(elsewhere, "due", TP, "2027-01-15 23:59")
    assert arbres(elsewhere, "grade", TP).startswith("Not applied")
    with Gradebook(f"sqlite:///{root}/gradebook.db") as gradebook:
        assert gradebook.find_submission(TP, "ana").late_submission_penalty == 0.5
    assert (root / "hooked.txt").read_text() == "ps ana 1"
    graded = root / "autograded/ana/ps"
    assert all(p.stat().st_mode & 0o2770 == 0o2770 for p in (graded, *graded.parents[:2]))
    assert all(path.stat().st_mode & stat.S_IWGRP for path in graded.iterdir())


@pytest.mark.parametrize("path", [".", "source/ps", "submitted", ".arbres", "gradebook.db", "link"])
def test_readable_never_opens_what_is_private(tmp_path, path):
    for folder in ("source/ps", "submitted", ".arbres"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "gradebook.db").touch()
    (tmp_path / "link").symlink_to("source")
    with pytest.raises(ArbresError, match="where answers, grades or students' work lie"):
        readable_paths(opened(tmp_path, f"c.Arbres.readable = ['{path}']"))


def test_a_readable_parent_opens_its_data_and_modules_but_not_the_course(tmp_path):
    need_sandbox()
    root = tmp_path / "course"
    (root / "data").mkdir(parents=True)
    (root / "data/k").write_text("1")
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/shared_module.py").write_text("K = 1")
    cells = [
        answer(f"import sys; sys.path.append('{tmp_path}/lib'); import shared_module"),
        check("assert shared_module.K == int(open('../../../data/k').read())"),
        check(
            f"""
            for path in ("source/ps/n.ipynb", "gradebook.db", ".arbres/secret"):
                try:
                    open(f"{root}/{{path}}")
                except PermissionError:
                    continue
                assert False
            """,
            "hidden",
        ),
    ]
    make(root, cells, f"c.Arbres.readable = ['{tmp_path}', 'data']")
    with Grading(root, TP) as grading:
        assert grading.files({"n.ipynb": copy_of(root)}).result.score == 2


def test_side_files_are_stored_once_and_a_copy_handed_back_is_not_read(tmp_path):
    cells = [answer("x = open('d/big.bin').read()"), check("assert x == 'given'")]
    root = make(tmp_path, cells, "c.Limits.submission_mb = 1", files={"d/big.bin": b"given"})
    for student in ("ana", "bob"):
        hand_in(root, student)
    (root / "submitted/bob/ps/d").mkdir()
    (root / "submitted/bob/ps/d/big.bin").write_bytes(bytes(2**21))
    arbres(root, "grade", TP)
    assert results(root, "bob", TP)["score"] == 1
    first, second = root.glob("autograded/*/ps/d/big.bin")
    assert first.samefile(second) and not first.samefile(root / "source/ps/d/big.bin")


def test_hidden_tests_between_the_courses_own_delimiters_are_not_on_disk(tmp_path):
    test = check("### DEBUT\nassert 'sec' + 'ret' not in seen, 'secret'\n### FIN")
    settings = "c.ClearHiddenTests.update(begin_test_delimeter='DEBUT', end_test_delimeter='FIN')"
    root = make(tmp_path, [answer("seen = open('n.ipynb').read()"), test], settings)
    with Grading(root, TP) as grading:
        assert grading.files({"n.ipynb": copy_of(root)}).result.score == 1


def test_readable_opens_neither_a_linked_source_nor_the_sandboxes(tmp_path):
    need_sandbox()
    steal = f"import os; seen = os.system('cat {tmp_path}/shared/ps/n.ipynb >/dev/null 2>&1') == 0"
    root = make(tmp_path / "course", [answer(steal), check("assert not seen")])
    (tmp_path / "shared").mkdir()
    (root / "source/ps").rename(tmp_path / "shared/ps")
    (root / "source/ps").symlink_to(tmp_path / "shared/ps")
    configure(root, f"c.Arbres.readable = ['{tmp_path}/shared']")
    with Grading(root, TP) as grading:
        assert grading.files({"n.ipynb": copy_of(root)}).result.score == 1
    with pytest.raises(ArbresError, match="where students' work is run"):
        Sandbox(Policy(readable=(tempfile.gettempdir(),)))


def test_a_hook_that_failed_is_called_at_the_next_run(tmp_path):
    hook = "lambda student, **_: open('log/hooked', 'a').write(student)"
    root = make(tmp_path, [answer("x = 1"), check("x;")], f"c.Autograde.post_convert_hook = {hook}")
    for student in ("ana", "bob"):
        hand_in(root, student)
    assert "post_convert_hook fails for ana" in refusal(root, "grade", TP)
    (root / "log").mkdir()
    for _ in range(2):
        assert "2 unchanged" in arbres(root, "grade", TP)
        assert (root / "log/hooked").read_text() == "anabob"


def test_a_notebook_that_reads_its_student_from_its_folder_finds_them(tmp_path):
    cells = [
        "import os\nme = os.getcwd().split('/')[-2]",
        answer("x = me"),
        check("assert x == me"),
    ]
    root = make(tmp_path, [*cells, check("assert open('d').read() == '1'", "d")], files={"d": b"1"})
    with Grading(root, TP) as grading:
        for student, score in (("ana", 2), ("bob", 1)):
            files = {"n.ipynb": as_bytes(copy_of(root, answer="x = 'ana'"))}
            assert (
                grade_submission(grading.plan, grading.sandbox, student, files).result.score
                == score
            )
