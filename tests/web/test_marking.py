"""tp2's written question, from the first mark to a second look, in the real service."""

import shutil
from copy import copy

import pytest

from graders.course.folder import Course
from graders.notebook.master import grade_id
from graders.notebook.model_answers import filled
from graders.store.ledger import nbgraders_gradebook
from tests.support import arbres, as_bytes, blank, model, submit
from tests.web.service import Service, exported, form, until

pytestmark = pytest.mark.long

(WRITTEN,) = {grade_id(c) for c in blank("tp2").cells if c.cell_type == "markdown"} & {
    *model("tp2")
}
QUESTION = f"/marking/tp2/tp2/{WRITTEN}"
ANA, MARK = "/course/tp2/students/ana", f"mark tp2/tp2/{WRITTEN}"
FEEDBACK = "/tp/tp2/feedback/tp2"
GRADES = {"ana": "awaiting_mark", "bob": 19.5, "eve": 19.5, "ida": 18, "tom": 19.75}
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


def grades(service):
    return exported(service.folder, "tp2")


def item_forms(page):
    """The last form adds an item."""
    return page.select("form[action$=rubric]")


def logged(service, who, student, change):
    rows = service.visitor("instructor").page("/course/tp2/log").select("tr:has(td)")
    lines = [[cell.text for cell in row.select("td")[1:]] for row in rows]
    return any(
        line[:2] == [who, student] and "Question 1" in line[2] and line[3].startswith(change)
        for line in lines
    )


@pytest.fixture(scope="module")
def marked(serving):
    """Bob and Eve have two items of the rubric, and Tom a deduction. Ana awaits her mark."""
    texts = {"ana": "Cinq.", "bob": "Deux.", "eve": "Deux. \n", "ida": None, "tom": TRAP}
    with serving("tp2") as service:
        for student, text in texts.items():
            service.visitor(student).attempt(answering(text), "tp2")
        page = screen(ada := service.visitor("ada"), "Deux.")
        for points, comment in (("0,5", "Profondeur."), ("1", "Justifié."), ("−0,25", "Flou.")):
            page = ada.submit(item_forms(page)[-1], points=points, comment=comment)
        for key in "12":
            page = press(ada, page, item(page, key))
        page = ada.submit(form(screen(ada, "alert(1)"), "/direction"), action="deduct")
        press(ada, page, item(page, "3"))
    return service.folder, service.tokens


def served_copy(marked, folder):
    root, tokens = marked
    return Service(shutil.copytree(root, folder / "course"), tokens, "--jobs", "1")


@pytest.fixture(scope="module")
def shared(marked, tmp_path_factory):
    """For the tests that change nothing."""
    with served_copy(marked, tmp_path_factory.mktemp("shared")) as started:
        yield started


@pytest.fixture
def service(marked, tmp_path):
    with served_copy(marked, tmp_path) as started:
        yield started


def test_marks_are_made_of_their_items_in_either_direction(shared):
    assert screen(shared.visitor("ada"), "Deux.").select_one("#score").text == "1.5 / 2"
    assert grades(shared) == GRADES


def test_identical_answers_are_one_pile_beside_the_marking_guide(shared):
    page = screen(shared.visitor("ada"), "Deux.")
    assert "2 submissions" in page.h2.text and "0,5 point" in page.text


def test_blank_answers_are_a_pile_of_their_own(shared):
    assert "Blank" in screen(shared.visitor("ada"), "Nothing was written").h2.text


def test_a_marker_can_hide_the_names(shared):
    page = screen(ada := shared.visitor("ada"), "Deux.")
    assert "Bob" in page.text and "Bob" not in press(ada, page, "names").text


def test_an_answer_runs_no_script_on_the_marking_page(shared):
    page = screen(shared.visitor("ada"), "alert(1)")
    assert not page.select("#answer :is(script, [onerror], [href^=javascript])")


def test_a_marker_is_told_who_else_has_the_answer_on_screen(shared):
    screen(shared.visitor("ada"), "Cinq.")
    assert "ada has this answer on screen" in screen(shared.visitor("max"), "Cinq.").text


@pytest.mark.parametrize(("typed", "why"), [("5", "not between 0 and 2"), ("abc", "not a number")])
def test_an_impossible_mark_is_refused(shared, typed, why):
    ada = shared.visitor("ada")
    assert why in press(ada, screen(ada, "Cinq."), "next", 400, mark=typed).text


def test_a_student_sees_no_mark_before_the_feedback_is_published(shared):
    bob = shared.visitor("bob")
    assert "19,5" not in bob.page().text and bob.get(FEEDBACK).status_code == 403


def test_the_page_exports_the_file_that_the_command_does(shared):
    grades(shared)
    csv = shared.visitor("instructor").get("/course/tp2/export")
    assert csv.content == (shared.folder.parent / "grades.csv").read_bytes()


def test_the_class_report_is_served(shared):
    report = shared.visitor("instructor").page("/course/tp2/report")
    assert "Faire pousser: class report" in report.title.text and "Formgrader" not in report.text
    assert report.a["href"] == "/course/tp2"


def test_short_questions_are_left_out_of_early_results(service):
    ana, shown = service.visitor("ana"), []
    for guess in ("q_feuilles = 16", "q_feuilles = 12"):
        score, page = ana.attempt(answering("Cinq.", q_feuilles=guess), "tp2")
        page.select_one(".callout.good").extract()  # the receipt
        shown.append((score, page.text))
    assert shown[0] == shown[1] and shown[0][0] == 15


def test_marks_follow_their_item_and_the_log_says_so(service):
    ada = service.visitor("ada")
    ada.submit(item_forms(ada.page(QUESTION))[0], points="0.75")
    assert grades(service) == GRADES | {"bob": 19.75, "eve": 19.75}
    assert logged(service, "ada, by the rubric", "Bob Testbob", f"{WRITTEN}: 1.5 → 1.75")


def test_an_item_that_has_just_changed_is_not_overwritten(service):
    stale = item_forms((ada := service.visitor("ada")).page(QUESTION))[0]
    ada.submit(stale, points="0.75")
    assert "just changed this item" in ada.submit(stale, 409, points="0").text
    assert grades(service)["bob"] == 19.75


def test_two_markers_never_overwrite_each_other(service):
    ada, max = service.visitor("ada"), service.visitor("max")
    hers, his = screen(ada, "Cinq."), screen(max, "Cinq.")
    press(ada, hers, "next", mark="0,5", note="Trop profond.")
    refused = press(max, his, "full", 409, note="Bien.")
    assert "by ada" in refused.select_one("[role=alert]").text and "Bien." in refused.textarea.text
    assert grades(service)["ana"] == 18.5 and logged(
        service, "ada", "Ana Testana", f"{WRITTEN}: none → 0.5"
    )


def test_a_mark_typed_in_formgrader_yields_to_no_stale_page_and_no_item(service):
    page = screen(ada := service.visitor("ada"), "Deux.")
    with nbgraders_gradebook(Course.open(service.folder)) as gradebook:
        gradebook.find_grade(WRITTEN, "tp2", "tp2", "eve").manual_score = 1
        gradebook.db.commit()
    press(ada, page, "zero", 409)
    ada.submit(item_forms(page)[1], points="1,25")
    assert grades(service) == GRADES | {"bob": 19.75, "eve": 19}


def test_the_students_page_does_not_overwrite_a_mark_that_has_just_changed(service):
    stale = form((boss := service.visitor("instructor")).page(ANA), "/marks")
    boss.submit(stale, **{MARK: "1,5"})
    boss.submit(stale, 409, **{MARK: "2"})
    assert grades(service)["ana"] == 19.5


def test_a_mark_outlasts_a_kill(service):
    press(ada := service.visitor("ada"), screen(ada, "Cinq."), "full")
    service.kill()
    service.start()
    assert grades(service) == GRADES | {"ana": 20}


def test_an_answer_handed_in_again_goes_back_in_the_queue(service):
    ada = service.visitor("ada")
    stale = press(ada, screen(ada, "Cinq."), "names", mark="0,5", note="Trop profond.")
    service.visitor("ana").attempt(answering("Deux, finalement."), "tp2")
    press(ada, stale, "full", 409)
    page = ada.page(QUESTION)
    assert "finalement" in page.text and "The earlier answer had 0.5" in page.text
    assert "1 to mark" in page.text and grades(service)["ana"] == "awaiting_mark"
    assert "All 5 marked" in press(ada, page, "unmarked", mark="0,5", note="Trop profond.").text
    assert grades(service)["ana"] == 18.5
    feedback = service.visitor("instructor").page(f"{ANA}/feedback/tp2")
    assert "Trop profond." in feedback.text and not feedback.select(".earlier")


def test_a_mark_stays_when_another_answer_is_handed_in_again(service):
    service.visitor("bob").attempt(answering("Deux.", q_loyer="q_loyer = 1"), "tp2")
    assert grades(service)["bob"] == 18.5


@pytest.fixture
def kims_page(service):
    """Her notebook cannot be read, and needs review."""
    boss = service.visitor("instructor")
    submit(service.folder, "kim", b"{", "tp2")
    boss.submit(form(boss.page("/course/tp2"), "/state"), action="grade")
    return boss.page(until(lambda: boss.page("/course/tp2").select_one("#needs-you a"))["href"])


def test_a_review_is_settled_by_marking_every_cell(service, kims_page):
    boss, fields = service.visitor("instructor"), kims_page.select("input.short")
    boss.submit(form(kims_page, "/marks"), **{field["name"]: "0,5" for field in fields})
    assert grades(service)["kim"] == 0.5 * len(fields) > 0


def test_a_review_is_settled_by_a_mended_notebook_and_the_original_is_kept(service, kims_page):
    boss, upload = service.visitor("instructor"), ("x.ipynb", as_bytes(answering(None)))
    boss.submit(form(kims_page, "/notebook"), files={"notebook": upload})
    until(lambda: grades(service)["kim"] == 18)
    assert boss.get(kims_page.find("a", string="Download tp2.ipynb")["href"]).content == b"{"


@pytest.fixture
def published(service):
    """The due date has passed, but not Bob's extension. Ana has 0.5 and a comment."""
    boss, ada = service.visitor("instructor"), service.visitor("ada")
    press(ada, screen(ada, "Cinq."), "next", mark="0,5", note="Trop profond.")
    boss.submit(form(boss.page("/course/tp2"), "/settings"), due="2020-01-01T10:00")
    boss.submit(form(boss.page("/course/tp2/students/bob"), "/extension"), until="2099-01-01T10:00")
    boss.submit(form(boss.page("/course/tp2/publish"), "/state"))
    return service


def test_published_feedback_has_the_mark_and_its_comment_but_no_guide(published):
    feedback = (ana := published.visitor("ana")).page(FEEDBACK)
    assert "18,5 / 20" in ana.page().text and "Trop profond." in feedback.text
    assert "MARK SCHEME" not in feedback.text and not feedback.select(".model")

    boss = published.visitor("instructor")
    asked = boss.page("/course/tp2/publish")
    assert "1 student can still hand in" in asked.text and not asked.select("[checked]")
    boss.submit(form(asked, "/state"), model_answers="yes")
    models = "".join(each.text for each in ana.page(FEEDBACK).select(".model"))
    assert "def pousser(" in models and "q_loyer = 2900" in models
    guide = screen(boss, "Cinq.").select_one("#guide .prose").text.strip()[:40]
    assert guide not in models and "SOLUTION" not in models
    assert published.visitor("bob").get(FEEDBACK).status_code == 403

    boss.submit(form(boss.page("/course/tp2"), "/state"), action="withdraw")
    assert ana.get(FEEDBACK).status_code == 403
    assert not boss.page("/course/tp2/publish").select("[checked]")
    arbres(published.folder, "publish", "tp2")
    assert not ana.page(FEEDBACK).select(".model")
    arbres(published.folder, "publish", "tp2", "--model-answers")
    assert ana.page(FEEDBACK).select(".model")


def test_publishing_ends_submissions_but_for_those_whose_extension_runs(published):
    ana, bob = map(published.visitor, ("ana", "bob"))
    assert ana.hand_in(answering("!"), "tp2").status_code == 403
    assert bob.page().select("input[type=file]") and bob.get(FEEDBACK).status_code == 403


def test_an_extension_opens_nothing_to_a_student_who_has_read_the_feedback(published):
    (ana := published.visitor("ana")).page(FEEDBACK)
    said = arbres(published.folder, "extend", "tp2", "ana", "2099-01-01 10:00")
    assert "only changes their penalty" in said
    assert ana.hand_in(answering("!"), "tp2").status_code == 403


def ask_second_look(student, why, status=200):
    student.submit(form(student.page(), "/second-looks"), status, part=f"tp2/{WRITTEN}", why=why)


def test_a_second_look_is_asked_only_once_at_a_time(published):
    ask_second_look(ana := published.visitor("ana"), "Pourquoi ?")
    ask_second_look(ana, "Encore.", 409)


def test_a_second_look_reaches_the_instructor_as_text_and_the_reply_comes_back(published):
    ana, boss = map(published.visitor, ("ana", "instructor"))
    ask_second_look(ana, TRAP)
    page = boss.page(boss.page("/course/tp2").select_one("#needs-you a")["href"])
    assert TRAP in page.text and not page.select("main script")
    reply(boss, page, "Un point de plus.", **{MARK: "1,5"})
    assert "Un point de plus." in (home := ana.page()).text and "19,5 / 20" in home.text
