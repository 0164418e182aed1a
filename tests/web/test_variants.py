"""Variants in the service."""

import io
import json
import zipfile

import pytest

from graders.course.folder import Course
from graders.records.standing import standings
from graders.store.variants import seen_by, variants_of
from tests.blocks import TP
from tests.support import arbres
from tests.variants import DRAW, answered, n_in, squares
from tests.web.service import STUDENTS, Service, enrol, form, until

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    root = squares(tmp_path_factory.mktemp("variants") / "course", count=2)
    arbres(root, "release", TP)
    tokens = enrol(root)
    with Service(root, tokens, "--jobs", "1") as running:
        assert running.visitor("ana").get(f"/tp/{TP}/work").status_code == 404
        assert running.visitor("instructor").get(f"/course/{TP}/preview").status_code == 200
        assert seen_by(Course.open(root), TP) == {}
        arbres(root, "open", TP)
        yield running


def hand_in(visitor, **cells):
    version = visitor.get(f"/api/{TP}/draft").json()["version"]
    visitor.put(f"/api/{TP}/draft", json={"version": version, "cells": cells}).raise_for_status()
    return visitor.post(f"/api/{TP}/draft/attempts").raise_for_status().json()["id"]


def test_each_student_works_is_graded_and_is_marked_on_their_own_values(service):
    course, people = Course.open(service.folder), [service.visitor(s) for s in ("ana", "bob")]
    own = [n_in(visitor.get(f"/tp/{TP}/handout").text) for visitor in people]
    assert own[0] != own[1]
    for visitor, n, other in zip(people, own, own[::-1], strict=True):
        page = visitor.page(f"/tp/{TP}/work")
        assert f"Square {n}" in page.text and str(other) not in page.text
        code = f"def shifted(x):\n    return x + {n}"
        id = hand_in(visitor, a=f"square = {own[0] ** 2}\nprint(n)", b=code, why="It just is.")
        ran = visitor.post(f"/api/{TP}/run", json={"cell": "a"}).json()
        assert "".join(ran["outputs"][0]["text"]) == f"{n}\n"
        assert visitor.post(f"/api/{TP}/run", json={"cell": "u"}).json()["states"]["u"] == "passed"
        assert n_in(visitor.get(f"/tp/{TP}/work/file").text) == n
        assert visitor.result(id, TP) == {"status": "graded", "score": 3}
    until(lambda: all(s.result for s in standings(course, TP, ["ana", "bob"])))
    assert [s.result.score for s in standings(course, TP, ["ana", "bob"])] == [7, 3]

    marker, cited = service.visitor("ada"), set()
    page = marker.page(f"/marking/{TP}/{TP}/why")
    for _ in own:
        assert "of 2" in page.select_one("#place").text
        n = n_in(page.select_one("#values").text)
        assert f"Must cite {n}." in page.select_one("#guide").text
        cited.add(n)
        page = marker.submit(page.select_one("#mark"), action="next")
    assert cited == {*own}
    instructor = service.visitor("instructor")
    assert "right for variant" in instructor.page(f"/course/{TP}/students/bob").text

    eve = service.visitor("eve")
    borrowed = answered(service.folder, people[0].get(f"/tp/{TP}/handout").text)
    assert eve.result(eve.hand_in(borrowed, TP).json()["id"], TP)["status"] == "needs_review"

    arbres(service.folder, "close", TP)
    arbres(service.folder, "publish", TP, "--model-answers")
    feedback = people[1].page(f"/tp/{TP}/feedback/{TP}").text
    assert f"Because {own[1]} is large" in feedback and "right for" not in feedback


@pytest.mark.slow
def test_the_instructor_downloads_the_handouts_and_is_asked_before_they_change(service):
    instructor, course = service.visitor("instructor"), Course.open(service.folder)
    assert instructor.page(f"/course/{TP}").select_one('a[href$="/variants"]')
    asked = form(instructor.page(f"/course/{TP}/variants"), "/handouts")
    sent = instructor.post(asked["action"], data={"token": asked.input["value"]})
    archive, before = zipfile.ZipFile(io.BytesIO(sent.content)), variants_of(course, TP)
    for student in STUDENTS:
        cells = json.loads(archive.read(f"{student}/{TP}.ipynb"))["cells"]
        assert any(before[seen_by(course, TP)[student] - 1].code in c["source"] for c in cells)

    squares(service.folder, DRAW.replace("1000, 9999", "10, 99"), count=2)
    here = f"/course/{TP}/release"
    instructor.submit(form(instructor.page(here), "/release"), sure="yes")
    question = until(lambda: instructor.page(here).select_one("#seen"))
    assert "5 students have already seen" in question.text and variants_of(course, TP) == before
    instructor.submit(question.form, variants="change")
    until(lambda: instructor.page(here).select_one("#check"))
    assert variants_of(course, TP) != before
    assert n_in(service.visitor("ana").get(f"/tp/{TP}/handout").text) < 100
