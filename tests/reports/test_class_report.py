import cProfile
import pstats
from dataclasses import replace
from random import Random
from urllib.parse import unquote, urldefrag

import msgspec
import numpy as np
import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_markdown_cell

from graders.course.folder import Course
from graders.records.standing import standings
from graders.reports import class_report
from graders.reports.insights import distribution
from tests.reports.classes import CUBED, HOSTILE, MARKUP, ODD, UNGUARDED, grade_class, report, texts
from tests.reports.essay import CODE, TASK, TEST, WHY, hand_in, release_essay
from tests.reports.test_feedback import mark
from tests.support import arbres, blank, model, results, solved, submit

DOUBLE = "def double(x):\n    return 2 * x"


def test_each_score_falls_in_its_tenth():
    assert distribution([0, 1.99, 2, 6, 19, 20, 22], 20) == [2, 1, 0, 1, 0, 0, 0, 0, 0, 3]


@pytest.mark.long
def test_the_report_counts_mistakes_and_links_to_readable_copies(course):
    copies = {
        "a": solved(),
        "b": solved(gini=UNGUARDED),
        HOSTILE: solved(gini=f"{UNGUARDED}  # {MARKUP}"),
        "d": solved(gini=CUBED, sce=f"def sce(v):\n    return {MARKUP!r}"),
        "f": blank(),
        "g": b"{",
    }
    for student, notebook in copies.items():
        submit(course, student, notebook)
    arbres(course, "grade", "tp1")
    submit(course, "h", solved())
    page = report(course)

    assert page.find(["script", "img"]) is None and MARKUP in page.text
    graded = [results(course, student) for student in list(copies)[:5]]
    gini, totals = np.array([[r["exercises"]["gini"]["score"], r["score"]] for r in graded]).T
    correlation = np.corrcoef(gini, totals - gini)[0, 1]
    assert texts(page, "#exercises tbody tr:first-child > *") == [
        *("gini", f"{20 - gini.sum():g}", "20%", ""),
        *(f"{round(gini.mean(), 2):g} / 4", f"{correlation:.2f}", "5"),
    ]
    assert any("2 of 5" in li and "la liste vide" in li for li in texts(page, "#teach li"))
    assert f"{100 - totals.sum():g} in all" in page.select_one("#teach").text
    assert "g: tp1.ipynb is not a readable notebook" in page.select_one("#human li").text
    assert texts(page, "#human details")[0] == "To grade with arbres grade (new or changed): 1 h"

    links = {urldefrag(a["href"]) for a in page("a")}
    assert any(HOSTILE in unquote(address) for address, _ in links)
    for address, anchor in links:
        path = course / "reports" / (unquote(address) or "tp1.html")
        target = BeautifulSoup(path.read_text(), "html.parser")
        assert target.h1 and (not anchor or target.find(id=anchor))

    submit(course, "b", solved())
    report(course)
    assert not (course / "reports/tp1-copies/b").exists()


@pytest.mark.long
def test_an_unnamed_bug_and_blank_answers_lead_if_they_cost_most(course):
    sce = model()["sce"]
    powers = ["(v - moyenne) ** 4", "pow(moyenne - v, 4)", "((v - moyenne) ** 2) ** 2"]
    bugs = [sce.replace("(v - moyenne) ** 2", power) for power in powers]
    bugs.append(bugs[0].replace("return 0.0", "return None"))
    answers = {f"bug{n}": {"sce": code} for n, code in enumerate(bugs)}
    answers |= {f"blank{n}": {"etape_adaboost": ""} for n in range(2)}
    grade_class(course, answers | {f"named{n}": {"gini": UNGUARDED} for n in range(5)})
    html = class_report.report_html(Course.open(course), "tp1", lambda s, n: f"/{s.student}/{n}")
    page = BeautifulSoup(html, "html.parser")

    assert page.find("a", string="bug0")["href"] == "/bug0/tp1#sce-section"
    assert not (course / "reports").exists()
    first, second, third = texts(page, "#teach li")
    assert first.startswith("sce, 4 of 11") and "No named mistake" in first
    assert second == "etape_adaboost, 2 of 11, 8 points lost Left blank, or at the stub."
    assert third.startswith("gini, 5 of 11") and "Avez-vous prévu la liste vide" in third
    assert texts(page, "#blank") == ["2 blank answers in all, for 8 points: etape_adaboost (2)."]


def test_provisional_grades_stay_out_of_the_mean(course):
    release_essay(course)
    hand_in(course, "marked", {CODE: DOUBLE, WHY: "Elle est croissante et majorée."})
    hand_in(course, "waiting", {CODE: "def double(x):\n    return x", WHY: "Parce que."})
    hand_in(course, "below", {CODE: DOUBLE}, below={WHY: [new_markdown_cell("Ma réponse.")]})
    hand_in(course, "blank", {CODE: DOUBLE})
    arbres(course, "grade", "ps")
    mark(course, ("ps", "ps", "marked"), WHY, 2, f"Majorée par quoi ? {MARKUP}")
    mark(course, ("ps", "ps", "marked"), TASK, 1)
    page = report(course, "ps")

    assert texts(page, "#mean, #median") == ["4 mean of 1 final grade, out of 5", "4 median"]
    assert "3 provisional grades" in page.select_one("#grades").text
    blanks, *others = texts(page, "#teach li")
    assert blanks.startswith("La limite") and "1 of 4, 3 points lost Left blank" in blanks
    assert len(others) == 2 and page.script is None
    assert f"Failing {TEST}" in others[0] and "Majorée par quoi" in others[1]


@pytest.mark.slow
def test_the_work_grows_as_the_class_does(course, monkeypatch):
    grade_class(course, {"a": {"gini": UNGUARDED}, "b": {"gini": CUBED}, "c": {"sce": ODD}}, 1)
    opened = Course.open(course)
    models = standings(opened, "tp1")

    def variation(number):
        """Students go by twos, who share a long comment and a fault of their own."""
        like, random = models[number // 2 % len(models)], Random(number // 2)
        words = " ".join("".join(random.choices("abcdefgh", k=5)) for _ in range(20))
        cells = {
            name: msgspec.structs.replace(cell, answer=f"# {words}\n{cell.answer}")
            for name, cell in like.result.notebooks["tp1"].items()
        }
        verdicts = {
            name: msgspec.structs.replace(verdict, behaviour=verdict.behaviour and words)
            for name, verdict in like.result.exercises.items()
        }
        result = msgspec.structs.replace(like.result, notebooks={"tp1": cells}, exercises=verdicts)
        return replace(like, student=f"s{number}", result=result)

    def cost(size):
        everyone = list(map(variation, range(size)))
        monkeypatch.setattr(class_report, "standings", lambda *_: everyone)
        with cProfile.Profile() as profile:
            html = class_report.report_html(opened, "tp1", lambda s, _: s.student)
        assert html.count('<details class="pair">') == size // 2
        return np.array([pstats.Stats(profile).total_calls, len(html)])

    cost(10)  # compiles the templates
    assert all(cost(3000) < 11 * cost(300))
