"""What a student sees before the feedback is published owes nothing to what is hidden."""

import re
import shutil
from datetime import UTC, datetime, timedelta

import pytest

from graders.course.folder import Course
from graders.intake.receive import receive
from graders.store.windows import LEVELS
from graders.web.app import ROUTERS
from tests.support import arbres, as_bytes, configure, need_sandbox
from tests.web import twins
from tests.web.service import Service, enrol, exported, until

pytestmark = pytest.mark.long

EVERYTHING_SEEN = """
import glob, os, random, sys
def seen():
    found = [In, random.random(), sorted(sys.modules), open("ps.ipynb").read()]
    for path in glob.glob("../../../*/*"):
        try:
            found.append(open(path).read())
        except OSError as error:
            found.append(type(error).__name__)
    return __import__("hashlib").sha256(repr(found).encode()).hexdigest()
"""
SIZES_SEEN = """
import os
def sq(x):
    names = "autograded/ana/ps/results.json exercises/ps.py source/ps/ps.ipynb private/labels.txt"
    paths = [f"@COURSE@/{name}" for name in names.split()]
    raise ValueError([os.path.exists(path) and os.path.getsize(path) for path in paths])
"""
PROBES = {
    "right in one": {},
    "right in the other": twins.answers(**twins.HIDDEN["other"]),
    "arguments": {
        "double": "asked = []\ndef double(x):\n    asked.append(x)\n    raise OSError(asked)"
    },
    "stand-in": {
        "double": "def double(x):\n    return 0",
        "quadruple": "def quadruple(x):\n    raise ValueError(double(12345))",
    },
    "refusal": {
        "sq": "def sq(x):\n    return x * x\ntry:\n    open('/x', 'w')\nexcept OSError:\n    pass"
    },
    "hidden test": {"sq": "def sq(x):\n    while x > 40:\n        pass\n    return x * x"},
    "surroundings": {
        "sq": f"{EVERYTHING_SEEN}\ndef sq(x):\n    raise ValueError(seen())",
        "double": "def double(x):\n    return seen()",
    },
    "sizes": {"sq": SIZES_SEEN},
}


def everything_shown(service, ids):
    """The bytes of each route that a student can get, once nothing is waiting any more."""
    ana = service.visitor("ana")
    for id in ids:
        ana.result(id, "ps")
    token = ana.page().select_one("[name=token]")["value"]
    routes = (r for router in ROUTERS for r in router.routes if r.methods == {"GET"})
    values = {"tp": "ps", "notebook": "ps", "student": "ana", "cell": "sq", "token": "x"}
    paths = {route.path.format(id=id, name="draft.js", **values) for route in routes for id in ids}
    shown = {path: ana.get(path) for path in sorted(paths)}
    return {path: (r.status_code, r.text.replace(token, "")) for path, r in shown.items()}


def everything_run(service, probes):
    """What the workspace answers, from the first answer to the last test, for each probe."""
    ana, answers, said = service.visitor("ana"), twins.answers(**twins.HIDDEN["one"]), []
    for version, probe in enumerate(probes):
        draft = {"version": version, "cells": answers | {"sq": ""} | probe}
        ana.put("/api/ps/draft", json=draft).raise_for_status()
        for first, last in (("double", "both"), ("both", "unseen")):
            ran = ana.post("/api/ps/run", json={"first": first, "cell": last})
            said.append(ran.raise_for_status().text)
    return said


@pytest.mark.parametrize("attempts", ["last", pytest.param("best", marks=pytest.mark.slow)])
def test_courses_that_differ_only_in_what_is_hidden_show_the_same_bytes(tmp_path, attempts):
    need_sandbox()
    one = twins.make(tmp_path / "one", f"c.Arbres.attempts = {attempts!r}")
    tokens, start = enrol(one), datetime.now(UTC) - timedelta(days=2)
    probes = [
        {k: v.replace("@COURSE@", str(tmp_path / "course")) for k, v in p.items()}
        for p in PROBES.values()
    ]
    ids = [
        receive(Course.open(one), "ps", "ana", {"ps.ipynb": content}, start + timedelta(minutes=n))
        for n, probe in enumerate(probes)
        for content in [as_bytes(twins.notebook(one, **probe))]
    ]
    twins.write_course(shutil.copytree(one, other := tmp_path / "other"), "other")
    shown, runs, finals = [], [], []
    for hidden in (one, other):
        course = hidden.rename(tmp_path / "course")
        arbres(course, "open", "ps")
        with Service(course, tokens, "--jobs", "1") as service:
            until(lambda course=course: exported(course, "ps")["ana"] != "not_graded")
            shown.append({})
            for level in LEVELS:
                arbres(course, "open", "ps", "--show", level)
                shown[-1][level] = everything_shown(service, ids)
            runs.append(everything_run(service, probes))
            boss = service.visitor("instructor")
            boss.submit(boss.page("/course/ps").select_one("[action$=state]"), action="publish")
            finals.append(service.visitor("ana").result(ids[0], "ps")["score"])
        course.rename(hidden)
    for level in LEVELS:
        for path, answer in shown[0][level].items():
            assert answer == shown[1][level][path], (level, path)
    pages = [shown[0]["counterexamples"][f"/tp/ps/attempts/{id}"][1] for id in ids]
    assert "ValueError: 0" in pages[3] and re.search("ValueError: [0-9a-f]{64}", pages[6])
    assert "ValueError: [False, False, False, False]" in pages[7]
    assert finals == [6.5, 4]
    assert runs[0] == runs[1] and "ValueError: [False, False, False, False]" in runs[0][-2]


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    course = twins.make(tmp_path_factory.mktemp("early") / "course")
    tokens = enrol(course)
    arbres(course, "open", "ps")
    with Service(course, tokens, "--jobs", "1") as service:
        yield service


def attempt(service, **answers):
    score, page = service.visitor("ana").attempt(twins.notebook(service.folder, **answers), "ps")
    return score, " ".join(page.text.split())


def test_the_page_says_that_it_is_practice_and_what_is_left_out(service):
    score, text = attempt(service, choice='choice = "c"', total="total = 1.0")
    assert score == 3 and "3 / 3" in text
    assert "practice cases" in text and "any hidden tests are left out" in text
    assert "it will cost only once" in text
    assert all(part in text.partition("left out here")[2] for part in ("guess", "total", "Why?"))


def test_a_wrong_helper_fails_its_caller_in_practice_and_costs_once_in_the_end(service):
    bob, wrong = service.visitor("bob"), "def double(x):\n    return 3 * x + 1"
    assert bob.attempt(twins.notebook(service.folder, double=wrong, why=None), "ps")[0] == 1
    assert exported(service.folder, "ps")["bob"] == 5.5


@pytest.mark.parametrize(
    ("code", "causes"),
    [
        ("def sq(x)\n    return x * x", ["SyntaxError", "def sq(x)", "NameError"]),
        ("def sq(x):\n    while True: pass", ["time allowed"]),
        ("def sq(x):\n    return x", ["AssertionError", "assert sq(2) == 4"]),
        ("def sq(x):\n    return x / 0", ["ZeroDivisionError", "return x / 0"]),
        ("import warnings\ndef sq(x):\n    warnings.warn('Mind')\n    return x * x", ["Mind"]),
    ],
)
def test_a_failed_visible_test_gives_its_cause(service, code, causes):
    score, text = attempt(service, sq=code)
    assert score == 2 and all(cause in text for cause in causes), text


def test_an_answer_in_the_wrong_form_is_pointed_out(service):
    _, text = attempt(service, choice="choice = 3", total="total = 'seven'")
    assert text.count("–") >= 2 and "not in the form that is asked for" in text


def test_a_model_that_fails_its_practice_run_is_told_with_the_remedy(tmp_path):
    need_sandbox()
    course = twins.make(tmp_path / "course")
    master = course / "source/ps/ps.ipynb"
    master.write_text(
        master.read_text().replace(
            "assert sq(2)", "open('../../../private/labels.txt').close(); assert sq(2)"
        )
    )
    arbres(course, "release", "ps")
    tokens = enrol(course)
    arbres(course, "open", "ps")
    with Service(course, tokens, "--jobs", "1") as service:
        ana, boss = service.visitor("ana"), service.visitor("instructor")
        score, page = ana.attempt(twins.notebook(course, why=None), "ps")
        assert score is None and "will be shown when the feedback is published" in page.text
        assert "c.Arbres.public" in boss.page("/course/ps").text
        until(lambda: exported(course, "ps")["ana"] == 6.5)

        configure(course, "c.Arbres.public = ['private']")
        id = ana.hand_in(twins.notebook(course), "ps").json()["id"]
        until(lambda: ana.result(id, "ps")["score"] == 3)
        assert "c.Arbres.public" not in boss.page("/course/ps").text
