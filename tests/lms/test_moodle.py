"""The files that Moodle wrote, from `collect` to the two uploads."""

import shutil
from dataclasses import replace
from datetime import timedelta

import pytest
from nbgrader.api import Gradebook

from graders.course.folder import Course
from graders.intake.addresses import ADDRESSES
from graders.intake.roster import PARTICIPANTS
from tests.lms.files import command, read_csv, unzipped
from tests.support import DATA, arbres, configure, refusal, run

MOODLE = DATA / "moodle"
DUE = "2026-12-23 17:42"
LEA_EXTENDED = "Extension granted until: Sunday, 27 December 2026, 5:42 PM"
NOE_DUE = ',,"Sunday, 27 December 2026, 5:42 PM"'


def edited(course, name, *changes):
    text = (MOODLE / f"{name}.csv").read_text("utf-8")
    for old, new in changes:
        assert old in text
        text = text.replace(old, new)
    (course / "in.csv").write_text(text, "utf-8")
    return "in.csv"


def collect(course, name, *changes):
    sheet = edited(course, name, *changes)
    return command(course, "collect", "ps", MOODLE / f"{name}.zip", "--worksheet", sheet)


def export(course, name, *changes):
    """The grades, in the order of the sheet, and what was said."""
    sheet = edited(course, name, *changes)
    said = command(course, "export", "ps", "-o", "out.csv", "--worksheet", sheet)
    before, after = read_csv(course / sheet), read_csv(course / "out.csv")
    at = next(at for at, title in enumerate(after[0]) if title in ("Grade", "Note"))
    assert [[*row[:at], *row[at + 1 :]] for row in after] == [
        [*row[:at], *row[at + 1 :]] for row in before
    ]
    return [row[at] for row in after[1:]], said


def feedback(course):
    said = command(course, "feedback", "ps")
    files = unzipped(course / "reports/ps-feedback.zip")
    ending = "_assignsubmission_file_retour.html"
    return {name.removesuffix(ending): page.decode() for name, page in files.items()}, said


def extensions(course):
    """In days, as nbgrader has them."""
    with Gradebook(f"sqlite:///{course}/gradebook.db") as gradebook:
        found = gradebook.assignment_submissions("ps")
        return {s.student_id: s.extension / timedelta(1) for s in found if s.extension}


@pytest.mark.parametrize(
    ("name", "expected", "files"),
    [
        ("individual", ["14", "4.67", "0"], ["Léa Dupont_9", "Noé DArc_8", "Zoé Müller_7"]),
        ("individual-fr", ["14", "4.67", "0"], ["Léa Dupont_16", "Noé DArc_18", "Zoé Müller_19"]),
        ("blind", ["14", "4.67", "0"], ["Participant_11", "Participant_14", "Participant_13"]),
    ],
)
def test_each_student_gets_their_grade_and_their_page(course, name, expected, files):
    command(course, "due", "ps", DUE)
    assert "Could not place: 0" in collect(course, name)
    arbres(course, "grade", "ps")
    grades, said = export(course, name)
    assert grades == [*expected, "", ""]
    assert said.index("modified more recently in Moodle") < said.index("then upload the feedback")
    assert list(feedback(course)[0]) == files


@pytest.mark.long
def test_a_group_gets_one_file_under_its_own_number_unless_its_grades_differ(course):
    command(course, "due", "ps", DUE)
    collect(course, "groups")
    arbres(course, "grade", "ps")
    assert export(course, "groups")[0] == ["14", "14", "4.67", "4.67", "0"]
    assert "5 unchanged" in command(course, "collect", "ps", MOODLE / "groups.zip")
    pages, said = feedback(course)
    assert list(pages) == ["Binôme B_2", "Binôme A_1"]
    assert "Zoé Müller, Max Roy" in pages["Binôme A_1"] and "Léa" not in pages["Binôme A_1"]
    assert "eva-blanc (Moodle's default group cannot" in said

    command(course, "extend", "ps", "max-roy", "2026-12-27 12:00")
    pages, said = feedback(course)
    assert list(pages) == ["Binôme B_2"] and "zoe-muller, max-roy (one file would reach" in said

    ADDRESSES.write(opened := Course.open(course), "ps", {})  # as before they were recorded
    assert "a group's number, which is not known" in command(course, "feedback", "ps")
    assert not (course / "reports/ps-feedback.zip").exists()

    people = PARTICIPANTS.read(opened, "ps").items()  # as before groups were recorded
    PARTICIPANTS.write(opened, "ps", {n: replace(person, group="") for n, person in people})
    assert "If this is group work, do not upload it" in command(course, "feedback", "ps")


@pytest.mark.long
def test_extensions_and_own_due_dates_are_honoured_and_drafts_are_named(course):
    name = "drafts-and-extensions"
    said = collect(course, name)
    assert "never submitted, and are graded all the same: lea-dupont, noe-d-arc, zoe-muller" in said
    assert "will apply once you set one" in said
    arbres(course, "grade", "ps")
    said = command(course, "due", "ps", DUE)
    assert "Extension until 2026-12-27 17:42 Europe/Zurich, from Moodle: lea-dupont" in said
    assert "Own due date of 2026-12-27 17:42 Europe/Zurich, from Moodle: noe-d-arc" in said
    assert export(course, name)[0] == ["20", "6.67", "0", "", ""]

    removed = (LEA_EXTENDED, "3 days late")
    grades, said = export(course, name, removed)
    assert grades[0] == "20" and "which this worksheet lacks" in said
    assert "back to the common due date: lea-dupont" in collect(course, name, removed)
    assert export(course, name, removed)[0][0] == "14"
    grades, said = export(course, name)
    assert grades[0] == "20" and "from Moodle: lea-dupont" in said
    with Gradebook(f"sqlite:///{course}/gradebook.db") as gradebook:
        assert gradebook.find_submission("ps", "lea-dupont").late_submission_penalty == 0

    earlier = (NOE_DUE, NOE_DUE.replace("Sunday, 27", "Monday, 21"))
    assert "Own due date of 2026-12-21" in collect(course, name, earlier)
    command(course, "due", "ps", DUE)
    assert export(course, name, earlier)[0][1] == "3.33"
    command(course, "due", "ps", "2026-12-25 17:42")
    grades, said = export(course, name, earlier)
    assert grades[:2] == ["20", "6"] and "due date in Moodle is 2026-12-23 17:42" in said


def test_an_extension_of_the_instructors_is_told_from_moodles(course):
    name = "drafts-and-extensions"
    without = [(LEA_EXTENDED, ""), (NOE_DUE, NOE_DUE.replace("27", "23"))]
    command(course, "due", "ps", DUE)
    collect(course, name, *without)
    for student, day in (("lea-dupont", 24), ("noe-d-arc", 30), ("zoe-muller", 25)):
        command(course, "extend", "ps", student, f"2026-12-{day} 17:42")
    assert "`arbres extend` stands, 2026-12-30" in collect(course, name)
    assert extensions(course) == {"lea-dupont": 4, "noe-d-arc": 7, "zoe-muller": 2}
    collect(course, name, *without)
    assert extensions(course) == {"lea-dupont": 1, "noe-d-arc": 7, "zoe-muller": 2}
    collect(course, name)
    command(course, "extend", "ps", "lea-dupont", "none")
    assert "stands, the common due date: lea-dupont" in collect(course, name)
    assert "lea-dupont" not in extensions(course)


@pytest.mark.long
@pytest.mark.parametrize(
    "away", ["2027-03-01 12:00", "2026-12-27 17:42", "2026-12-01 12:00", "none"]
)
@pytest.mark.parametrize("comes_back_through_nbgrader", [False, True])
def test_moving_the_due_date_and_back_loses_no_extension(course, away, comes_back_through_nbgrader):
    name = "drafts-and-extensions"
    command(course, "due", "ps", DUE)
    collect(course, name, (LEA_EXTENDED, ""))
    for student in ("lea-dupont", "zoe-muller"):
        command(course, "extend", "ps", student, "2026-12-25 17:42")
    collect(course, name)
    command(course, "due", "ps", away)
    if comes_back_through_nbgrader:
        configure(course, "from graders.course.settings import use_arbres", "use_arbres(c)")
        run(course, "nbgrader", "db", "assignment", "add", "ps", "--duedate=2026-12-23 16:42 UTC")
    else:
        command(course, "due", "ps", DUE)
    assert extensions(course) == {"lea-dupont": 4, "noe-d-arc": 4, "zoe-muller": 2}
    collect(course, name, (LEA_EXTENDED, ""), (NOE_DUE, NOE_DUE.replace("27", "23")))
    assert extensions(course) == {"lea-dupont": 2, "zoe-muller": 2}


def test_french_spellings_are_read_and_an_unreadable_extension_stops(course):
    lea = 'lea@example.org,"Remis pour évaluation - En retard de 3 jours'
    draft = "lea@example.org,\"Brouillon (non remis) - Prolongation accordée jusqu'au\xa0: {}"
    own = [
        ('"Feedback comments"', '"Date de remise"'),
        (",-,\n", ',-,"mercredi 23 décembre 2026, 17:42"\n'),
        ('23 décembre 2026, 17:42"\nParticipant19', '25 décembre 2026, 17:42"\nParticipant19'),
    ]
    command(course, "due", "ps", DUE)
    sheet = edited(course, "individual-fr", (lea, draft.format("la semaine prochaine")))
    error = refusal(course, "collect", "ps", MOODLE / "individual-fr.zip", "--worksheet", sheet)
    assert "line 2: 'la semaine prochaine' is not a date" in error
    extended = (lea, draft.format("dimanche 27 décembre 2026, 17:42"))
    assert "graded all the same: lea-dupont." in collect(course, "individual-fr", extended, *own)
    assert extensions(course) == {"lea-dupont": 4, "noe-d-arc": 2}


def test_export_lists_what_it_withdraws_and_where_moodle_knows_better(course):
    command(course, "due", "ps", DUE)
    collect(course, "individual")
    arbres(course, "grade", "ps")
    assert "Withdrawn" not in export(course, "individual")[1]
    (course / "submitted/lea-dupont/ps/ps.ipynb").write_text("{")
    shutil.rmtree(course / "submitted/zoe-muller")
    noe = 'noe@example.org,"Submitted for grading - 3 days late -  - ",,20.00,Yes,"Saturday, 26'
    again = 'noe@example.org,"Submitted for grading -  - ",,20.00,Yes,"Sunday, 27'
    grades, said = export(course, "individual", (noe, again))
    assert grades == ["", "4.67", "", "", ""]
    assert "by hand.\n  lea-dupont  was 14  Léa Dupont\n  zoe-muller  was 0 " in said
    assert "collect again): noe-d-arc" in said and "c.Arbres.timezone): noe-d-arc" in said


@pytest.mark.long
def test_a_corrected_group_or_a_missing_time_leaves_no_wrong_grade_unsaid(course):
    configure(course, "c.Arbres.attempts = 'best'")
    command(course, "due", "ps", DUE)
    untimed = shutil.copytree(course, course.with_name("untimed"))
    collect(course, "groups")
    arbres(course, "grade", "ps")
    late = '"Submitted for grading - 3 days late -  - "'
    moved = (f'lea@example.org,{late},"Binôme B"', f'lea@example.org,{late},"Binôme A"')
    left = (f'noe@example.org,{late},"Binôme B"', 'noe@example.org,"No submission","Binôme C"')
    stays = (f'max@example.org,{late},"Binôme A"', f'max@example.org,{late},"Binôme B"')
    assert "and autograded/): noe-d-arc." in collect(course, "groups", moved, left, stays)
    arbres(course, "grade", "ps")
    grades, said = export(course, "groups", moved, left, stays)
    assert (grades[0], grades[3]) == ("4.67", "14") and "No submission for Moodle" in said

    command(untimed, "collect", "ps", MOODLE / "individual.zip")
    arbres(untimed, "grade", "ps")
    grades, said = export(untimed, "individual")
    assert not any(grades) and "collect with --worksheet" in said
