"""Bad input to the command line."""

import os

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from graders.cli import app
from graders.course.folder import Course
from graders.errors import ArbresError
from tests.support import arbres, configure, refusal, results, run, solved, submit


def test_help_does_not_import_nbgrader(tmp_path):
    done = run(tmp_path, "arbres", "--help", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert "typer" in done.stderr
    assert "nbgrader" not in done.stderr


@pytest.mark.parametrize("command", ["", *get_command(app).commands])
def test_help_gives_no_flag_a_value(command):
    shown = CliRunner().invoke(app, [*command.split(), "--help"])
    assert shown.exit_code == 0 and "Show this message" in shown.output
    assert "<bool>" not in shown.output


def test_each_bad_input_gets_one_line_that_names_it(course, tmp_path):
    assert "No course" in refusal(tmp_path, "grade", "tp1")
    assert "'tp99'" in refusal(course, "grade", "tp99")
    submit(course, "a", solved())
    assert "nobody" in refusal(course, "grade", "tp1", "--student", "nobody")
    configure(course, "c.Limits.cell_seconds = 'long'")
    assert "cell_seconds" in refusal(course, "grade", "tp1")
    (course / "source/tp1/tp1.ipynb").write_text("{")
    assert "tp1.ipynb" in refusal(course, "release", "tp1")
    configure(course, "c.Limits = (")
    assert "nbgrader_config.py" in refusal(course, "grade", "tp1")


def test_a_bad_submission_stops_no_other_whatever_the_number_of_jobs(course):
    submit(course, "a", b"\xff not a notebook")
    submit(course, "b", solved())
    submit(course, "c", solved(sce="def sce(valeurs):\n    return 7"))
    runs = []
    for jobs in (1, 2):
        arbres(course, "grade", "tp1", "--force", "--jobs", jobs)
        cells = [results(course, student)["notebooks"]["tp1"].values() for student in "bc"]
        runs.append([[cell["score"] for cell in own if cell["max_score"]] for own in cells])
    assert runs[0] == runs[1]
    right, wrong = runs[0]
    assert results(course, "a")["cause"]
    assert 0 < sum(filter(None, wrong)) < sum(filter(None, right)) == 20


@pytest.mark.parametrize(
    ("line", "remedy"),
    [
        ("c.LatePenalty.percent_per_days = 10", "has: grace_minutes"),
        ("c.LatePenality.percent_per_day = 10", "write c.LatePenalty"),
        ("c.Arbres.time_zone = 'UTC'", "has: sandbox, timezone"),
    ],
)
def test_a_misspelt_setting_is_refused(course, line, remedy):
    configure(course, line)
    with pytest.raises(ArbresError, match=remedy):
        Course.open(course)


@pytest.mark.long
def test_settings_that_use_nbgrader_get_all_of_it_in_a_command_that_imports_little(course):
    with (course / "nbgrader_config.py").open("a") as settings:
        settings.write(
            "\nimport sys\nprint('nbconvert' in sys.modules)"
            "\nimport requests, nbgrader.server_extensions.formgrader.formgrader as served"
            "\nprint(requests.codes.ok, served.FormgradeExtension.__name__)\n"
        )
    done = run(course, "arbres", "status", "tp1", cold=True)
    assert done.stdout.startswith("False\n200 FormgradeExtension\ntp1"), done.stderr
