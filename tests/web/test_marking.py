"""tp2's written question, from the first mark to a second look, in the real service."""

from copy import copy

import pytest

from graders.course.folder import Course
from graders.notebook.master import grade_id
from graders.notebook.model_answers import filled
from graders.store.ledger import nbgraders_gradebook
from tests.support import arbres, as_bytes, blank, model, submit
from tests.web.service import exported, form, until

pytestmark = pytest.mark.long

(WRITTEN,) = {grade_id(c) for c in blank("tp2").cells if c.cell_type == "markdown"} & {
    *model("tp2")
}
QUESTION = f"/marking/tp2/tp2/{WRITTEN}"
TRAP = "<script>alert(1)</script> <img src=x onerror=alert(1)> [a](javascript:alert(1))"


def answering(text, **others):
    answers = model("tp2") | others | {WRITTEN: text}
    return filled(blank("tp2"), {name: code for name, code in answers.items() if code})


def screen(marker, words):
    """The one that shows these words, found as a marker would."""
    page = marker.page(QUESTION)
    for _ in range(10):
        if words in page.select_one("#answer").text:
            return page
        page = press(marker, page, "next")
    raise AssertionError(f"no copy has {words!r}")


def press(marker, page, action, status=200, **typed):
    return marker.submit(page.select_one("#mark"), status, action=action, **typed)


def reply(boss, page, text, status=200, **typed):
    sheet = copy(form(page, "/marks"))
    sheet["action"] = sheet.select_one("[formaction]")["formaction"]
    return boss.submit(sheet, status, **{sheet.textarea["name"]: text}, **typed)


def item(page, key):
    return page.select_one(f'[data-key="{key}"]')["value"]


def test_a_question_is_marked_published_and_looked_at_again(serving):
    with serving("tp2") as service:
        short_questions_are_left_out_of_early_results(service)
        for student, text in {"bob": "Deux.", "eve": "Deux. \n", "ida": None, "tom": TRAP}.items():
            service.visitor(student).attempt(answering(text), "tp2")
        identical_answers_follow_their_rubric_items(service)
        two_markers_never_overwrite_each_other(service)
        an_answer_handed_in_again_goes_back_in_the_queue(service)
        a_copy_that_needs_review_is_settled(service)
        marks_appear_once_published_and_may_be_questioned(service)
        before = exported(service.folder, "tp2")
        service.kill()
        service.start()
        csv = service.visitor("instructor").get("/course/tp2/export")
        assert exported(service.folder, "tp2") == before
        assert csv.content == (service.folder.parent / "grades.csv").read_bytes()


def short_questions_are_left_out_of_early_results(service):
    ana = service.visitor("ana")
    shown = []
    for guess in ("q_feuilles = 16", "q_feuilles = 12"):
        score, page = ana.attempt(answering("Cinq.", q_feuilles=guess), "tp2")
        page.select_one(".callout.good").extract()  # the receipt
        shown.append((score, page.text))
    assert shown[0] == shown[1] and shown[0][0] == 15
    assert ana.get("/tp/tp2/feedback/tp2").status_code == 403


def identical_answers_follow_their_rubric_items(service):
    ada = service.visitor("ada")
    page = screen(ada, "Deux.")
    assert "2 submissions" in page.h2.text and "Bob" in page.text and "0,5 point" in page.text
    assert "Bob" not in press(ada, page, "names").text
    for points, comment in (("0,5", "Bonne profondeur."), ("1", "Justifié."), ("−0,25", "Flou.")):
        page = ada.submit(page.select("form[action$=rubric]")[-1], points=points, comment=comment)
    for key in "12":
        page = press(ada, page, item(page, key))
    assert page.select_one("#score").text == "1.5 / 2"
    trap = screen(ada, "alert(1)")
    assert not trap.select("#answer :is(script, [onerror], [href^=javascript])")
    trap = ada.submit(form(trap, "/direction"), action="deduct")
    press(ada, trap, item(trap, "3"))
    assert "Blank" in screen(ada, "Nothing was written").h2.text
    grades = {"ana": "awaiting_mark", "bob": 19.5, "eve": 19.5, "ida": 18, "tom": 19.75}
    assert exported(service.folder, "tp2") == grades

    stale = page.select("form[action$=rubric]")[0]
    ada.submit(stale, points="0.75", comment="Profondeur juste.")
    assert "just changed this item" in ada.submit(stale, 409, points="0").text
    assert exported(service.folder, "tp2") == grades | {"bob": 19.75, "eve": 19.75}


def two_markers_never_overwrite_each_other(service):
    ada, max = service.visitor("ada"), service.visitor("max")
    hers, his = screen(ada, "Cinq."), screen(max, "Cinq.")
    assert "ada has this answer on screen" in his.text
    assert "not between 0 and 2" in press(ada, hers, "next", 400, mark="5").text
    assert "not a number" in press(ada, hers, "next", 400, mark="abc").text
    press(ada, hers, "next", mark="0,5", note="Trop profond.")
    refused = press(max, his, "full", 409, note="Bien.")
    assert "by ada" in refused.select_one("[role=alert]").text and "Bien." in refused.textarea.text
    assert exported(service.folder, "tp2")["ana"] == 18.5

    page = screen(ada, "Deux.")
    with nbgraders_gradebook(Course.open(service.folder)) as gradebook:  # as Formgrader does
        gradebook.find_grade(WRITTEN, "tp2", "tp2", "eve").manual_score = 1
        gradebook.db.commit()
    press(ada, page, "zero", 409)
    ada.submit(page.select("form[action$=rubric]")[1], points="1,25")
    assert [exported(service.folder, "tp2")[student] for student in ("bob", "eve")] == [20, 19]
    log = [row.text for row in service.visitor("instructor").page("/course/tp2/log").select("tr")]
    assert any(f"adaana{WRITTEN}: none → 0.5" in row for row in log)
    assert any(f"ada, by the rubricbob{WRITTEN}: 1.75 → 2" in row for row in log)


def an_answer_handed_in_again_goes_back_in_the_queue(service):
    ada = service.visitor("ada")
    stale = screen(ada, "Cinq.")
    service.visitor("ana").attempt(answering("Deux, finalement."), "tp2")
    service.visitor("bob").attempt(answering("Deux.", q_loyer="q_loyer = 1"), "tp2")
    press(ada, stale, "full", 409)
    page = ada.page(QUESTION)
    assert "finalement" in page.text and "The earlier answer had 0.5" in page.text
    assert "1 to mark" in page.text
    assert exported(service.folder, "tp2")["ana"] == "awaiting_mark"
    assert "All 5 marked" in press(ada, page, "unmarked", mark="0,5", note="Trop profond.").text
    assert [exported(service.folder, "tp2")[student] for student in ("ana", "bob")] == [18.5, 19]


def a_copy_that_needs_review_is_settled(service):
    boss, folder = service.visitor("instructor"), service.folder
    for student in ("kim", "lea"):
        submit(folder, student, b"{", "tp2")
    boss.submit(form(boss.page("/course/tp2"), "/state"), action="grade")
    until(lambda: len(boss.page("/course/tp2").select("#needs-you a")) == 2)
    page = boss.page("/course/tp2/students/kim")
    assert boss.get(page.find("a", string="Download tp2.ipynb")["href"]).content == b"{"
    boss.submit(form(page, "/marks"), **{f["name"]: "0,5" for f in page.select("input.short")})
    upload = {"notebook": ("x.ipynb", as_bytes(answering(None)))}
    boss.submit(form(boss.page("/course/tp2/students/lea"), "/notebook"), files=upload)
    until(lambda: exported(folder, "tp2")["lea"] == 18)
    assert exported(folder, "tp2")["kim"] == 0.5 * len(page.select("input.short"))
    assert (folder / ".arbres/hand-ins/tp2/lea").is_dir()


def marks_appear_once_published_and_may_be_questioned(service):
    ana, bob, boss = map(service.visitor, ("ana", "bob", "instructor"))
    assert "18,5" not in ana.page().text
    boss.submit(form(boss.page("/course/tp2"), "/settings"), due="2020-01-01T10:00")
    extension = form(boss.page("/course/tp2/students/bob"), "/extension")
    boss.submit(extension, until="2099-01-01T10:00")
    boss.submit(form(boss.page("/course/tp2"), "/state"), action="publish")
    assert bob.get("/tp/tp2/feedback/tp2").status_code == 403
    assert (
        bob.page().select("input[type=file]")
        and ana.hand_in(answering("!"), "tp2").status_code == 403
    )

    ana.page("/tp/tp2/feedback/tp2")  # after which an extension opens nothing
    assert "only changes their penalty" in arbres(
        service.folder, "extend", "tp2", "ana", "2099-01-01 10:00"
    )
    assert ana.hand_in(answering("!"), "tp2").status_code == 403

    home, feedback = ana.page(), ana.page("/tp/tp2/feedback/tp2")
    assert "18,5 / 20" in home.text and "Trop profond." in feedback.text
    assert not feedback.select(".earlier") and "MARK SCHEME" not in feedback.text
    asking = form(home, "/second-looks")
    ana.submit(asking, part=f"tp2/{WRITTEN}", why=TRAP)
    ana.submit(asking, 409, part=f"tp2/{WRITTEN}", why="Encore.")
    page = boss.page(boss.page("/course/tp2").select_one("#needs-you a")["href"])
    assert TRAP in page.text and not page.select("main script")
    boss.submit(form(page, "/marks"), **{f"mark tp2/tp2/{WRITTEN}": "1,5"})
    boss.submit(form(page, "/marks"), 409, **{f"mark tp2/tp2/{WRITTEN}": "2"})
    reply(boss, boss.page("/course/tp2/students/ana"), "Un point de plus.")
    assert "Un point de plus." in ana.page().text and "19,5 / 20" in ana.page().text
    assert "tp2: class report" in boss.page("/course/tp2/report").title.text
