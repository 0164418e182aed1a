"""The small course with four students, for tests of groups."""

from datetime import UTC, datetime

from graders.course.folder import Course
from graders.intake.receive import receive
from graders.records.standing import standings
from tests.records import small_course
from tests.records.small_course import ANSWERS, TP, copy_with
from tests.support import arbres, as_bytes
from tests.web.service import enrol, form

STUDENTS = ("ana", "bob", "eve", "ida")
POINTS = {"right": 8, "wrong": 0}
WHY = f"mark {TP}/n/why"
_CODE = {"right": ANSWERS["right"], "wrong": "def twice(x):\n    return None"}


def make(root, attempts="last"):
    """The course, and the tokens."""
    small_course.make(root, attempts)
    arbres(root, "release", TP)
    return root, enrol(root, STUDENTS)


def regroup(root, **names):
    lines = ["id,group", *(f"{student},{name}" for student, name in names.items())]
    (path := root.parent / "groups.csv").write_text("\n".join(lines))
    return arbres(root, "groups", TP, path)


def notebook(root, why, code="right"):
    return as_bytes(copy_with(root, _CODE[code], why))


def hand_in(root, student, why, code="right", time=None, route="upload"):
    files = {"n.ipynb": notebook(root, why, code)}
    return receive(Course.open(root), TP, student, files, time or datetime.now(UTC), route=route)


def grades(root):
    """For those who have handed in: the grade, or else the status."""
    everyone = (each for each in standings(Course.open(root), TP) if each.handed_in)
    return {each.student: each.status if each.score is None else each.score for each in everyone}


def mark(instructor, student, points, alone=False):
    """On the student's page."""
    marks = form(instructor.page(f"/course/{TP}/students/{student}"), "/marks")
    return instructor.submit(marks, **{WHY: str(points), "alone n/why": "1" if alone else ""})


def draft(visitor):
    return visitor.get(f"/api/{TP}/draft").raise_for_status().json()


def type_in(visitor, text, version=None):
    version = draft(visitor)["version"] if version is None else version
    return visitor.put(f"/api/{TP}/draft", json={"version": version, "cells": {"why": text}})


def versions(visitor):
    """The written answer in each earlier version that the workspace offers."""
    path = f"/api/{TP}/draft/versions"
    numbers = [each["number"] for each in visitor.get(path).json()["versions"][1:]]
    return {visitor.get(path, params={"number": n}).json()["cells"].get("why") for n in numbers}


def invite(host, guest, status=200):
    return host.submit(host.page().select_one("form.invite"), status, other=guest, action="invite")


def accept(guest, status=200):
    return guest.submit(guest.page().select_one("form.invitation"), status, action="accept")


def leave(student):
    return student.submit(student.page().select_one("form.leave"), action="leave")
