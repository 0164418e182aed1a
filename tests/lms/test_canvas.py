"""Canvas's files, as its source writes and reads them."""

import nbformat
import pytest

from tests.lms.files import command, read_csv, sheet, unzipped, zipped
from tests.ordinary import copy_of
from tests.support import arbres

IDENTITY = ["ID", "SIS User ID", "SIS Login ID", "Section"]
CLASS = [("Dupont", "Léa", "11"), ("Roy", "Max", "12"), ("=Noir", "Ana", "13")]


def gradebook(course, split=False):
    def names(last, first):
        cells = [last, first] if split else [f"{last}, {first}"]
        return [f'="{cell}"' if cell.startswith("=") else cell for cell in cells]

    titles = ["LastName", "FirstName"] if split else ["Student"]
    header = [*titles, *IDENTITY, "Notes", "Quiz (6)", "PS (7)", "Current Score"]
    points = ["    Points Possible", *[""] * (len(header) - 4), "5.00", "30.00", "(read only)"]
    rows = [[*names(*who), n, f"s{n}", f"u{n}", "A", "", "4.00", "", "80"] for *who, n in CLASS]
    (course / "in.csv").write_bytes(sheet(points, *rows, header=header))
    return "in.csv"


def collect(course, files, *options):
    work = {name: copy_of(course, "ps", ans=f"def f(x): return {r}") for name, r in files.items()}
    (course / "in.zip").write_bytes(zipped(work))
    said = command(course, "collect", "ps", "in.zip", *options)
    arbres(course, "grade", "ps", "--jobs", 1)
    return said


def export(course, split=False):
    said = command(course, "export", "ps", "-o", "out.csv", "--worksheet", gradebook(course, split))
    return read_csv(course / "out.csv"), said


def feedback(course):
    assert "Re-upload submissions" in command(course, "feedback", "ps")
    return unzipped(course / "reports/ps-feedback.zip")


def test_split_names_match_and_only_our_column_goes_back(course):
    files = {"dupontléa_LATE_11_901_ps-1.ipynb": "x+1", "noirana_13_903_ps.ipynb": "2"}
    assert "group" not in collect(course, files, "--worksheet", gradebook(course, split=True))
    assert export(course, split=True)[0] == [
        ["LastName", "FirstName", *IDENTITY, "PS (7)"],
        ["Points Possible", "", "", "", "", "", "30.00"],
        ["Dupont", "Léa", "11", "s11", "u11", "A", "30"],
        ["Roy", "Max", "12", "s12", "u12", "A", ""],
        ['\'="=Noir"', "Ana", "13", "s13", "u13", "A", "10"],
    ]
    returned = feedback(course)
    assert returned.keys() == files.keys()
    notebook = nbformat.reads(returned["dupontléa_LATE_11_901_ps-1.ipynb"].decode(), 4)
    nbformat.validate(notebook)
    page = (course / "feedback/lea-dupont/ps/ps.html").read_text("utf-8")
    assert notebook.cells[0].outputs[0].data["text/html"] == page


@pytest.mark.long
def test_a_groups_grade_goes_to_all_its_members_once_they_are_known(course):
    said = collect(course, {"binôme1_12_901_ps.ipynb": "2"}, "--worksheet", gradebook(course))
    for words in (said, export(course)[1]):
        assert "binôme1_12_901_ps.ipynb seems to be a group's, but only max-roy" in words
    groups = sheet(
        ["Dupont, Léa", "11", "Binôme 1"],
        ["Roy, Max", "12.0", "Binôme 1"],
        ["=Noir, Ana", "13", "team_11"],
        header=["name", "canvas_user_id", "group_name"],
    )
    (course / "groups.csv").write_bytes(groups)
    files = {"binôme1_12_901_ps.ipynb": "2", "team_11_13_902_ps.ipynb": "0"}
    collect(course, files, "--worksheet", "groups.csv")
    rows, said = export(course)
    assert [row[-1] for row in rows[2:]] == ["10", "10", "0"] and "group" not in said
    assert feedback(course).keys() == files.keys()
    collect(course, {"binôme1_11_903_ps.ipynb": "x+1"}, "--worksheet", gradebook(course))
    assert [row[-1] for row in export(course)[0][2:]] == ["30", "30", "0"]


def test_anonymous_work_passes_to_its_author_once_canvas_shows_the_names(course):
    files = {"anon_aB3xZ_901_ps.ipynb": "x+1", "LATE_anon_Ab3xz_902_ps.ipynb": "2"}
    assert "2 new" in collect(course, files)
    assert "2 unchanged" in command(course, "collect", "ps", "in.zip")
    assert feedback(course).keys() == files.keys()
    assert "once Canvas shows the names: anon-ab3xz, anon-ab3xz-2" in export(course)[1]
    named = {"roymax_12_901_ps.ipynb": "x+1", "dupontléa_LATE_11_902_ps.ipynb": "2"}
    said = collect(course, named, "--worksheet", gradebook(course))
    assert "anon-ab3xz, with any manual marks, went to max-roy" in said
    rows, said = export(course)
    assert [row[-1] for row in rows[2:]] == ["10", "30", ""] and "anon" not in said
