"""Running a course from the browser."""

import base64
import csv

import pytest

from graders.course.folder import Course
from graders.store.backups import latest
from tests import ordinary
from tests.lms.files import ENGLISH, row, sheet
from tests.records import small_course
from tests.records.small_course import ANSWERS, TP, copy_with
from tests.support import arbres, configure, refusal, run
from tests.web.service import Service, exported, form, links, until

pytestmark = pytest.mark.long


def test_the_instructor_needs_no_terminal(tmp_path):
    root = small_course.make(tmp_path / "course")
    cells = [small_course.new_markdown_cell("# Counting"), ordinary.answer("x = 1")]
    ordinary.write([*cells, ordinary.check("assert x == 2", points=10)], root / "source/b/n.ipynb")
    arbres(root, "due", TP, "2020-01-15 12:00")
    arbres(root, "open", TP)
    with Service(root, links(root), "--jobs", "1") as service:
        boss = service.visitor("instructor")
        a_release_starts_once_and_shows_what_its_check_found(boss)
        a_roster_is_shown_before_it_is_added(boss)
        a_revoked_link_is_replaced_once(service, boss)
        service.visitor("ana").attempt(copy_with(root, ANSWERS["right"], "Because."), TP)
        small_course.mark(root, "ana", 2)
        a_refused_release_says_why_after_asking(boss)
        the_late_rule_holds_everywhere(boss)
        two_tabs_keep_both_changes(boss)
        the_term_is_the_one_that_the_command_exports(boss)
        a_worksheet_is_filled_as_the_command_fills_it(boss)
        an_edit_of_the_file_stops_the_course_until_someone_chooses(boss)
        logged = boss.page("/course/-/log").text + service.log.read_text()
        assert not any(token in logged for token in service.tokens.values())


def settled(boss, tp):
    return until(lambda: not (p := boss.page(f"/course/{tp}/release")).select("[data-ready]") and p)


def a_release_starts_once_and_shows_what_its_check_found(boss):
    assert boss.page("/course").find("a", string="Counting")["href"] == "/course/b/release"
    button = form(boss.page("/course/b/release"), "/release")
    assert boss.submit(button).select("[data-ready]")
    assert "Only the first" in boss.submit(button).text
    assert "the model answer earns 0/10" in settled(boss, "b").select_one("#check").text
    assert "Only the first" in boss.submit(button).text
    assert boss.page("/course/b/log").text.count("released") == 1
    assert boss.page("/course").find("a", string="Counting")["href"] == "/course/b"


def a_refused_release_says_why_after_asking(boss):
    source = boss.folder / "source" / TP / "n.ipynb"
    kept = source.read_text()
    source.write_text(kept.replace("### END SOLUTION", ""))
    asked = boss.submit(form(boss.page(f"/course/{TP}/release"), "/release"))
    assert "1 student has already" in asked.text and not settled(boss, TP).select("[role=alert]")
    boss.submit(form(asked, "/release"))
    assert "solution" in settled(boss, TP).select_one("[role=alert]").text.lower()
    source.write_text(kept)


def a_roster_is_shown_before_it_is_added(boss):
    pasting, uploading = boss.page("/course/-/students").select('form[action$="/roster"]')
    refused = boss.submit(pasting, 400, pasted="Zoe Roy, zoe@example.org")
    assert "needs the columns" in refused.text and "Zoe Roy" in refused.textarea.text
    file = "Classe 1\nPrénom;Nom;Courriel\nLéa;Dupont;lea@example.org\n".encode("mac-roman")
    shown = boss.submit(uploading, files={"sheet": ("a.csv", file)}, encoding="mac-roman")
    assert "Léa Dupont" in shown.text and "Léa" not in boss.page("/course/-/students").text
    for _ in range(2):
        added = boss.submit(form(shown, "/confirm"))
    assert "Added 1 student." in added.text and "3 students" in added.text
    assert (
        "is already that of" in boss.submit(form(added, "/students"), 400, last="X", id="ana").text
    )
    assert "Link of Zoe Roy" in boss.submit(form(added, "/students"), first="Zoe", last="Roy").text
    assert "choose another" in boss.submit(form(added, "/assistants"), 400, assistant="ana").text
    address = boss.submit(form(added, "/assistants"), assistant="Ada L").select_one("#link")[
        "value"
    ]
    listed = {
        r["id"]: r["url"] for r in csv.DictReader(boss.get("/course/-/links.csv").text.splitlines())
    }
    assert listed["Ada L"] == address
    assert {id: url.rpartition("/")[2] for id, url in listed.items()} == links(boss.folder)


def a_revoked_link_is_replaced_once(service, boss):
    def asking(id, role):
        return form(boss.page(f"/course/-/link/revoke?id={id}&role={role}"), "/revoke")

    bob, button = service.visitor("bob"), asking("bob", "student")
    assert bob.get("/").status_code == 200
    first, second = (boss.submit(button).select_one("#link")["value"] for _ in range(2))
    assert bob.get("/").status_code == 401 and first == second and bob.page(first)
    assert "Ada L" not in boss.submit(asking("Ada L", "assistant")).text
    assert "your way in" in boss.submit(asking("instructor", "instructor")).text
    assert service.visitor().get(service.link("instructor")).status_code == 401


def rules_form(boss):
    return form(boss.page("/course/-/rules"), "/rules")


def the_late_rule_holds_everywhere(boss):
    root, written = boss.folder, (boss.folder / "nbgrader_config.py").read_text()
    assert exported(root, TP)["ana"] == 0
    backup = latest(root).number
    assert "from 0 to 100" in boss.submit(rules_form(boss), 400, percent="nan").text
    assert "ana, 0/10 -> 10/10" in boss.submit(rules_form(boss), percent="0").text
    run(root, "nbgrader", "export", "--to", path := root.parent / "nbgrader.csv")
    scores = {
        (r["assignment"], r["student_id"]): r["score"]
        for r in csv.DictReader(path.read_text().splitlines())
    }
    assert float(scores[TP, "ana"]) == 10 == exported(root, TP)["ana"]
    assert "is 0, as set in the browser" in run(root, "arbres", "restore", backup).stderr
    assert exported(root, TP)["ana"] == 10 and "25 → 0" in boss.page("/course/-/log").text
    assert (root / "nbgrader_config.py").read_text() == written


def two_tabs_keep_both_changes(boss):
    tab = rules_form(boss)
    boss.submit(tab, weight_b="3")
    boss.submit(tab, absent="zero", **{f"weight-{TP}": "0,5"})
    refused = boss.submit(tab, 409, weight_b="2")
    assert refused.select_one("[name=weight-b]")["value"] == "2"
    assert Course.open(boss.folder).config.Term == {"absent": "zero", "weights": {"b": 3, TP: 0.5}}


def the_term_is_the_one_that_the_command_exports(boss):
    def total():
        return boss.page("/course/-/term").select_one(".term td.number").text

    def press():
        fields = boss.page("/course/-/excuses/ana").select_one("[name=tp][value=b]")
        boss.submit(fields.parent)

    assert total() == "0.5 / 3.5"
    press()
    assert total() == "0.5 / 0.5"
    arbres(boss.folder, "export", "b", TP, "--scale", "1:6", "-o", path := boss.folder / "term.csv")
    assert boss.get(f"/course/-/term?tp=b&tp={TP}&scale=1:6&export=1").content == path.read_bytes()
    press()
    assert total() == "0.5 / 3.5" and "no longer excused" in boss.page("/course/b/log").text
    assert "A scale is" in boss.page("/course/-/term?tp=b&scale=six", 400).text


def a_worksheet_is_filled_as_the_command_fills_it(boss):
    content = sheet(row(1, "ana", "ana@example.org"), row(2, "bob"), header=ENGLISH)
    (given := boss.folder.parent / "sheet.csv").write_bytes(content)
    sending = form(boss.page(f"/course/{TP}/worksheet"), "/worksheet")
    done = boss.submit(sending, files={"sheet": ("sheet.csv", content)})
    arbres(boss.folder, "export", TP, "--worksheet", given, "-o", path := boss.folder / "out.csv")
    assert (
        base64.b64decode(done.select_one("[download]")["href"].split(",")[1]) == path.read_bytes()
    )
    assert "1 final grade." in done.text and "bob" in done.select_one("#without").text
    refused = boss.submit(sending, 400, files={"sheet": ("list.csv", b"Name\nana")})
    assert "list.csv is neither a Moodle worksheet" in refused.text


def an_edit_of_the_file_stops_the_course_until_someone_chooses(boss):
    configure(boss.folder, "c.LatePenalty.percent_per_day = 50")
    assert "has since set it to 50" in refusal(boss.folder, "status")
    assert "has since set it to 50" in boss.page("/course/-/term", 400).text
    assert "has since set it to 50" in boss.page("/course").text
    boss.submit(form(boss.page("/course/-/rules"), "/choose"), keep="yes")
    assert exported(boss.folder, TP)["ana"] == 10
    boss.submit(boss.page("/course/-/rules").select_one("[value$=percent_per_day]").parent)
    assert exported(boss.folder, TP)["ana"] == 0
