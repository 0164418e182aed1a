"""From a Moodle zip to grades for the LMS, deadlines included."""

import shutil
import zipfile
from dataclasses import replace

import nbformat
import pytest
from nbgrader.api import Gradebook

from graders.commands.exporting import export
from graders.course.folder import Course
from graders.errors import ArbresError
from graders.intake.roster import PARTICIPANTS
from graders.notebook.master import grade_id
from graders.records.export import Scale
from tests.lms.files import ENGLISH, FRENCH, read_csv, row, sheet, zipped
from tests.support import arbres, blank, configure, model, refusal, solved, submit

ODD = "=Zoé, [+], O'Neil"
ROWS = [
    row(1, "Léa Dupont", "lea@example.org", "vendredi 15 janvier 2027, 23:59"),
    row(2, ODD, "zoe@example.org", "dimanche 17 janvier 2027, 08:00"),
    row(3, "Max Roy", "max@example.org"),
    row(4, "Eve Blanc", "eve@example.org", grade="80,00"),
    row(5, "Ana Noir", "ana@example.org"),
]


@pytest.fixture(scope="module")
def graded(released, tmp_path_factory):
    folder = shutil.copytree(released("tp1"), tmp_path_factory.mktemp("lms") / "course")
    handed_in = [solved(sce="sce = len"), solved(), blank(), b"{"]
    files = {
        f"{name}_{number.removeprefix('Participant')}_assignsubmission_file/tp1.ipynb": notebook
        for (number, name, *_), notebook in zip(ROWS, handed_in, strict=False)
    }
    (folder / "in.zip").write_bytes(zipped(files))
    (folder / "in.csv").write_bytes(sheet(*ROWS))
    said = arbres(folder, "collect", "tp1", "in.zip", "--worksheet", "in.csv")
    assert "Handed in: 4" in said and "Did not hand in: 1\n  ana-noir" in said
    arbres(folder, "grade", "tp1")
    return folder


@pytest.fixture
def course(graded, tmp_path):
    return shutil.copytree(graded, tmp_path / "course")


def exported(course, worksheet=None, separator=",", **options):
    (course / "in.csv").write_bytes(worksheet or b"")
    export(
        Course.open(course), "tp1", course / "out.csv", worksheet and course / "in.csv", **options
    )
    return read_csv(course / "out.csv", separator)


def test_the_plain_csv_writes_zero_only_for_a_real_zero(course):
    submit(course, "tardif", solved())
    arbres(course, "export", "tp1", "-o", "out.csv", "--scale", "1:6:0.25")
    header, *rows = read_csv(course / "out.csv")
    lines = {line[0]: dict(zip(header, line, strict=True)) for line in rows}
    assert {
        who: [line[k] for k in ("status", "sce", "score", "grade")] for who, line in lines.items()
    } == {
        "ana-noir": ["absent", "", "", ""],
        "eve-blanc": ["needs_review", "", "", ""],
        "lea-dupont": ["graded", "0", "16", "5"],
        "max-roy": ["graded", "0", "0", "1"],
        "tardif": ["not_graded", "", "", ""],
        "zoe-o-neil": ["graded", "4", "20", "6"],
    }
    assert lines["zoe-o-neil"]["name"] == f"'{ODD}"


@pytest.mark.parametrize(
    "saved",
    [
        sheet(*ROWS),
        sheet(*ROWS, separator=";", encoding="cp1252"),
        sheet(*ROWS, separator="\t", encoding="utf-16"),
        b"sep=;\r\nNotes du TP 1;;\r\n;;\r\n"
        + sheet(*ROWS, [""] * 10, separator=";", encoding="utf-8"),
    ],
    ids=["moodle", "excel", "unicode text", "title lines"],
)
def test_the_worksheet_is_filled_in_however_it_was_saved(course, saved):
    grades = ["80", "100", "0", "", ""]
    expected = [[*line[:5], grade, *line[6:]] for line, grade in zip(ROWS, grades, strict=True)]
    expected[1][1] = f"'{ODD}"
    assert exported(course, saved) == [FRENCH, *expected]


def test_an_english_worksheet_is_scaled_with_a_dot(course):
    line = ["Participant 1", "Léa Dupont", "", "", "", "", "6.00", "Yes", "-", "-"]
    assert exported(course, sheet(line, header=ENGLISH))[1][:6] == [*line[:5], "4.8"]


def test_a_canvas_gradebook_keeps_its_rows_and_its_decimal_comma_but_no_other_assignment(course):
    header = ["Student", "ID", "SIS Login ID", "TP 1 : Coupures (31)", "TP 10 (32)"]
    rows = [
        ["", "", "", "Manual Posting", ""],
        ["Points Possible", "", "", "12,00", "5,00"],
        ["Dupont, Léa", "11", "lea@example.org", "", "3,50"],
        ["Roy, Max", "12", "mroy", "EX", ""],
    ]
    filled = exported(course, sheet(*rows, header=header, separator=";"), ";")
    rows[2][3] = "9,6"
    assert filled == [line[:4] for line in (header, *rows)]


def test_what_would_give_wrong_grades_is_refused(course):
    scaled = [[*ROWS[0][:6], "Acquis", *ROWS[0][7:]]]
    for saved, cause in (
        (sheet(row(77, "Léa Dupont")), "none of the participants"),
        (sheet(*scaled), "not a positive number"),
    ):
        with pytest.raises(ArbresError, match=cause):
            exported(course, saved)
    assert not (course / "out.csv").exists()


def test_only_a_csv_file_is_ever_written(course):
    before = (course / "gradebook.db").read_bytes()
    with pytest.raises(ArbresError, match="ending in"):
        export(Course.open(course), "tp1", course / "gradebook.db")
    assert (course / "gradebook.db").read_bytes() == before


def statuses(course):
    return {line[0]: (line[3], line[-2]) for line in exported(course)[1:]}


def test_a_mark_given_before_a_resubmission_counts_only_once_confirmed(course):
    def in_formgrader(student, cell, score):
        with Gradebook(f"sqlite:///{course}/gradebook.db") as gradebook:
            grade = gradebook.find_grade(cell, "tp1", "tp1", student)
            grade.manual_score, grade.needs_manual_grade = score, False
            gradebook.db.commit()

    in_formgrader("lea-dupont", "test_sce", 1)
    in_formgrader("zoe-o-neil", "test_sce", 3)
    submit(course, "lea-dupont", solved())
    submit(course, "zoe-o-neil", solved(gini=f"{model()['gini']}  # relu"))
    assert "confirm in Formgrader: lea-dupont\n" in arbres(course, "grade", "tp1")
    found = statuses(course)
    assert (found["lea-dupont"], found["zoe-o-neil"]) == (("awaiting_mark", ""), ("graded", "19"))
    in_formgrader("lea-dupont", "test_sce", 1)
    assert statuses(course)["lea-dupont"] == ("graded", "17")


@pytest.mark.long
def test_a_change_of_points_leaves_no_grade_until_the_next_grading(course):
    master = nbformat.read(course / "source/tp1/tp1.ipynb", 4)
    next(c for c in master.cells if grade_id(c) == "test_gini").metadata.nbgrader.points = 8
    nbformat.write(master, course / "source/tp1/tp1.ipynb")
    arbres(course, "release", "tp1")
    assert statuses(course)["zoe-o-neil"] == ("not_graded", "")
    assert "restored" not in arbres(course, "grade", "tp1")
    assert statuses(course)["zoe-o-neil"] == ("graded", "24")


def test_a_sheet_that_reveals_blind_names_is_filled_in_by_number(course):
    numbers = PARTICIPANTS.read(opened := Course.open(course), "tp1")
    PARTICIPANTS.write(opened, "tp1", numbers | {"1": replace(numbers["1"], name="")})
    assert exported(course, sheet(row(1, "Ana Noir", "ana@example.org")))[1][5] == "80"


def test_the_feedback_zip_names_each_participant_as_moodle_wants(course):
    arbres(course, "feedback", "tp1")
    with zipfile.ZipFile(course / "reports/tp1-feedback.zip") as archive:
        expected = [
            f"{r[1]}_{n}_assignsubmission_file_retour.html" for n, r in enumerate(ROWS[:4], 1)
        ]
        assert archive.namelist() == expected
        assert (
            archive.read(expected[0]) == (course / "feedback/lea-dupont/tp1/tp1.html").read_bytes()
        )


def test_a_half_step_goes_to_the_student():
    assert [Scale.parse("1:6:0,5").grade(share) for share in (0, 0.54, 0.55, 1.2)] == [1, 3.5, 4, 6]


def test_a_late_penalty_is_stored_and_an_extension_recomputes_it(course):
    def penalties():
        with Gradebook(f"sqlite:///{course}/gradebook.db") as gradebook:
            found = gradebook.assignment_submissions("tp1")
            return {
                s.student_id: s.late_submission_penalty for s in found if s.late_submission_penalty
            }

    configure(course, "c.LatePenalty.percent_per_day = 10")
    assert "ambiguous" in refusal(course, "due", "tp1", "01/02/2027 12:00")
    said = arbres(course, "due", "tp1", "2027-01-15 23:59")
    assert "No submission time is known for 2 submissions" in said
    assert penalties() == {"zoe-o-neil": 4}
    assert exported(course, sheet(*ROWS))[2][5] == "80"
    arbres(course, "extend", "tp1", "zoe-o-neil", "2027-01-16 23:59")
    assert penalties() == {"zoe-o-neil": 2}
    arbres(course, "due", "tp1", "2027-01-14 23:59")
    assert penalties() == {"lea-dupont": 1.6, "zoe-o-neil": 2}
    configure(course, "c.Arbres.timezone = 'Europe/Genève'")
    assert "Unknown time zone" in refusal(course, "due", "tp1", "2027-01-15 23:59")
