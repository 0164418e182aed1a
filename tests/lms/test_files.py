"""What is written over, encodings, locales and permissions."""

import os
import shutil
import stat
import subprocess

import pytest

from graders.files import fill
from tests.lms.files import FRENCH, command, read_csv, row, sheet, zipped
from tests.ordinary import copy_of
from tests.support import BIN, DATA, as_bytes, refusal, run


def test_export_writes_over_no_worksheet_but_its_own_and_keeps_the_mode(course):
    theirs = {
        "moodle.csv": (DATA / "moodle/individual-fr.csv").read_bytes(),
        "canvas.csv": sheet(["Roy, Max", "12", "", "too long"], header=["Student", "ID", "PS (7)"]),
    }
    header = [*FRENCH, "Commentaires de feedback"]
    fill(course, theirs | {"in.csv": sheet([*row(1, "=1+1", "@x"), "- bien"], header=header)})
    for name, options in (("moodle.csv", []), ("canvas.csv", ["--worksheet", "in.csv"])):
        assert "would overwrite" in refusal(course, "export", "ps", "-o", name, *options)
        assert (course / name).read_bytes() == theirs[name]
    (course / "out.csv").touch(0o600)
    command(course, "export", "ps", "-o", "out.csv", "--worksheet", "in.csv")
    assert read_csv(course / "out.csv")[1] == [*row(1, "'=1+1", "'@x"), "- bien"]
    command(course, "export", "ps", "-o", "out.csv")
    assert stat.S_IMODE((course / "out.csv").stat().st_mode) == 0o600


def test_an_assumed_encoding_is_said_and_the_right_one_mends_the_names(course):
    roster = sheet(["e1", "Léa Dupont"], header=["id", "name"], encoding="mac-roman")
    fill(course, {"in.csv": roster, "e1.ipynb": b"{}"})
    args = ("collect", "ps", "e1.ipynb", "--worksheet", "in.csv")
    assert "cp1252 was assumed. It then has the name LŽa Dupont" in command(course, *args)
    said = command(course, *args, "--encoding", "mac-roman")
    assert "Léa Dupont" in said and "assumed" not in said
    assert "Unknown encoding" in refusal(course, *args, "--encoding", "apple")
    assert "is not in utf-8" in refusal(course, *args, "--encoding", "utf-8")


@pytest.fixture
def latin1(tmp_path):
    name = "fr_FR.ISO-8859-1"
    making = ["localedef", "-i", "fr_FR", "-f", "ISO-8859-1", tmp_path / name]
    if not shutil.which("localedef") or subprocess.run(making, capture_output=True).returncode:
        pytest.skip("no Latin-1 locale can be made here")
    return os.environ | {"LOCPATH": str(tmp_path), "LC_ALL": name, "PYTHONUTF8": "0"}


@pytest.mark.long
def test_a_latin1_locale_gives_the_same_files_and_grades(course, latin1):
    course = course.rename(course.with_name(os.fsdecode("été".encode("latin-1"))))
    work = copy_of(course, "ps", ans="def f(x): return x + int(open('é€.txt').read())")
    folder = "Michał Léa_3_assignsubmission_file"
    fill(course, {"in.zip": zipped({f"{folder}/ps.ipynb": work, f"{folder}/é€.txt": b"1"})})
    fill(course, {os.fsdecode("in/Zoé.ipynb".encode("latin-1")): as_bytes(copy_of(course, "ps"))})
    said = run(course, "arbres", "collect", "ps", "in.zip", env=latin1, encoding="latin-1").stdout
    assert "Micha\\u0142 Léa" in said
    for args in (["collect", "ps", "in"], ["grade", "ps"]):
        run(course, "arbres", *args, env=latin1, encoding="latin-1")
    command(course, "export", "ps", "-o", "out.csv")
    assert [(line[1], line[-2]) for line in read_csv(course / "out.csv")[1:]] == [
        ("Michał Léa", "3"),
        ("Zoé", "3"),
    ]


def test_an_unreadable_folder_stops_collect_before_any_write(course):
    fill(course / "in", {"ana/ps.ipynb": b"{}", "bob/ps.ipynb": b"{}"})
    (course / "in/bob").chmod(0)
    as_user = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] * (os.geteuid() == 0)
    args = [*as_user, BIN / "arbres", "collect", "ps", "in"]
    done = subprocess.run(args, cwd=course, capture_output=True, text=True)
    (course / "in/bob").chmod(0o700)
    assert done.stderr.startswith("Error: in/bob cannot be read (Permission denied), so nothing")
    assert not (course / "submitted").exists()
