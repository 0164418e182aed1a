"""First and last names, from a sheet to nbgrader's roster."""

import pytest
from nbgrader.api import Gradebook

from graders.commands.opening import links
from graders.course.folder import Course
from graders.errors import ArbresError
from graders.lms.names import first_and_last


def enrolled(course, sheet):
    (path := course.parent / "roster.csv").write_text(sheet, "utf-8")
    links(Course.open(course), course.parent / "links.csv", None, path, [], [], [], [])
    with Gradebook(f"sqlite:///{course}/gradebook.db") as gradebook:
        return [(student.first_name, student.last_name) for student in gradebook.students]


@pytest.mark.parametrize(
    "sheet",
    [
        "id,first name,last name\nm,Marie Claire,Van Damme",
        "Nom;Prénom\nVan Damme;Marie  Claire ",
        'Student,ID\n"Van Damme, Marie Claire",7',
        "LastName,FirstName,ID,SIS Login ID\nVan Damme,Marie Claire,7,m",
        'name,canvas_user_id\n"Van Damme, Marie Claire",7',
        'name,email\n"Van Damme, Marie Claire",m@x.example',
        "Prénom(s);Nom;Adresse mail\nMarie Claire;Van Damme;m@x.example",
        "First,Last,id\nMarie Claire,Van Damme,m\nMarie Claire,Van Damme,m",
    ],
)
def test_names_of_several_words_are_kept_as_the_sheet_parts_them(course, sheet):
    assert enrolled(course, sheet) == [("Marie Claire", "Van Damme")]


def test_a_last_name_with_no_first_name_stays_whole(course):
    assert enrolled(course, "id,first name,last name\nm,,Van Damme") == [("", "Van Damme")]


def test_a_sheet_that_parts_a_name_mends_a_guess_and_no_guess_undoes_it(course):
    whole = "id,name\nm,Marie Claire Dupont"
    assert enrolled(course, whole) == [("Marie", "Claire Dupont")]
    enrolled(course, "id,first name,last name\nm,Marie Claire,Dupont")
    assert enrolled(course, whole) == [("Marie Claire", "Dupont")]


@pytest.mark.parametrize(
    ("first", "last"),
    [
        ("Marie Claire", "VAN DAMME"),
        ("Marie C.", "DUPONT"),
        ("LÉA", "DUPONT"),
        ("John", "Smith, Jr."),
        ("John", "Smith III"),
        ("Léa", ""),
    ],
)
def test_a_whole_name_is_parted_at_its_capitals_or_its_first_space(first, last):
    assert first_and_last(f"{first} {last}".strip()) == (first, last)


def test_a_last_name_in_capitals_may_come_first():
    assert first_and_last("VAN DAMME Marie Claire") == ("Marie Claire", "VAN DAMME")


def test_an_id_is_not_given_to_a_second_person(course):
    enrolled(course, "id,name,email\n1,Lea Dupont,l@x.example")
    with pytest.raises(ArbresError, match="the id 1 is already that of Lea Dupont"):
        enrolled(course, "id,name,email\n1,Zoe Abel,z@x.example")


def test_a_new_address_does_not_silently_make_a_second_student(course):
    enrolled(course, "name,email\nLea Dupont,l@x.example")
    with pytest.raises(ArbresError, match="may be lea-dupont with a new address"):
        enrolled(course, "name,email\nLea Dupont,new@x.example")
    assert len(enrolled(course, "id,name,email\nlea-dupont,Lea Dupont,new@x.example")) == 1


def test_a_dash_for_an_email_joins_nobody(course):
    enrolled(course, "id,name,email\n1,Lea Dupont,-")
    assert len(enrolled(course, "id,name,email\n2,Zoe Abel,-")) == 2
