"""A student's pages tell the deadline that is enforced, and what lateness costs."""

from datetime import UTC, datetime, timedelta

import pytest

from graders.course.folder import Course
from graders.intake.receive import receive
from graders.store.windows import change_window
from tests.support import arbres, as_bytes, configure, model, refusal, solved
from tests.web.service import Service, enrol, exported, form, until

OTHER = solved(gini=f"{model()['gini']}\n# again")


def in_hours(hours):
    return datetime.now(UTC) + timedelta(hours=hours)


def typed(hours):
    return f"{in_hours(hours):%Y-%m-%d %H:%M} UTC"


def served(course, due, *settings, handed_in=()):
    configure(course, *settings)
    tokens = enrol(course)
    arbres(course, "due", "tp1", typed(due))
    for student in handed_in:
        receive(
            Course.open(course),
            "tp1",
            student,
            {"tp1.ipynb": as_bytes(solved())},
            in_hours(due - 1),
        )
    arbres(course, "open", "tp1")
    return Service(course, tokens, "--jobs", "1")


@pytest.mark.long
def test_an_extension_is_honoured_until_the_student_has_seen_the_feedback(course):
    with served(course, -1, handed_in=["ana", "bob"]) as service:
        ana, bob, eve = map(service.visitor, ("ana", "bob", "eve"))
        until(lambda: exported(course)["bob"] == 20)
        change_window(Course.open(course), "tp1", published=True)
        assert ana.hand_in(OTHER).status_code == 403 and "Fermé" in eve.page().text
        bob.page("/tp/tp1/feedback/tp1")
        said = {s: arbres(course, "extend", "tp1", s, typed(48)) for s in ("ana", "bob", "eve")}
        assert ["seen its feedback" in text for text in said.values()] == [False, True, False]
        for student in (ana, eve):
            assert "Ouvert" in (text := student.page().text) and "Aucun dépôt en retard" in text
            assert student.hand_in(OTHER).status_code == 200
            assert student.get("/tp/tp1/feedback/tp1").status_code == 403
        assert "Date limite" not in bob.page().text and bob.hand_in(OTHER).status_code == 403
        boss = service.visitor("instructor")
        boss.submit(form(boss.page("/course/tp1"), "/state"), action="withdraw")
        late = service.visitor("tom")
        assert [s.hand_in(solved()).status_code for s in (ana, bob, late)] == [200, 403, 403]
        assert bob.get("/tp/tp1/feedback/tp1").status_code == 403


@pytest.mark.long
def test_within_the_grace_nothing_is_called_late(course):
    grace = "c.LatePenalty.grace_minutes = 120", "c.LatePenalty.percent_per_day = 10"
    with served(course, -1, *grace) as service:
        ana, boss = service.visitor("ana"), service.visitor("instructor")
        assert "120 min" in (text := ana.page().text) and "10\xa0%" in text
        _, page = ana.attempt(solved())
        until(lambda: exported(course)["ana"] == 20)
        change_window(Course.open(course), "tp1", published=True)
        assert ana.hand_in(solved()).status_code == 200
        arbres(course, "close", "tp1")
        for seen in (page, ana.page(), ana.page("/tp/tp1/feedback/tp1")):
            assert "en retard" not in seen.text and "après votre date" not in seen.text
        assert "late" not in boss.page("/course/tp1").select("table")[-1].text
        assert "late" not in arbres(course, "status", "tp1")


@pytest.mark.long
def test_a_late_submission_is_told_what_it_costs_or_that_it_will_not_count(course):
    rules = "c.Arbres.attempts = 'last-on-time'", "c.LatePenalty.percent_per_day = 10"
    with served(course, -30, *rules, handed_in=["ana"]) as service:
        ana, bob = service.visitor("ana"), service.visitor("bob")
        assert "ne comptera pas" in ana.page().text
        assert "il ne compte donc pas" in ana.attempt(OTHER)[1].text
        assert "coûte 4 sur 20" in bob.page().text
        assert "coûte 4 sur 20" in bob.attempt(OTHER)[1].text
        until(lambda: [exported(course)[s] for s in ("ana", "bob")] == [20, 16])


@pytest.mark.long
def test_after_publication_an_attempts_page_is_true_and_leads_to_the_feedback(course):
    with served(course, -30, "c.LatePenalty.percent_per_day = 10") as service:
        ana = service.visitor("ana")
        ids = [ana.hand_in(nb).json()["id"] for nb in (solved(sce="sce = len"), solved())]
        until(lambda: exported(course)["ana"] == 16)
        change_window(Course.open(course), "tp1", published=True)
        assert [ana.result(id)["score"] for id in ids] == [16, 20]
        earlier, counted = (ana.page(f"/tp/tp1/attempts/{id}") for id in ids)
        assert "un autre de vos dépôts" in earlier.text and "lui donne 16 / 20" in earlier.text
        assert counted.select_one("#score").text == "16 / 20"
        for page in (earlier, counted):
            assert "entraînement" not in page.text and "publiée" not in page.text
            ana.page(page.find("b", string="Voir la correction").parent["href"])


def test_an_assignment_is_not_opened_while_it_would_give_away_anothers_answers(course):
    arbres(course, "release", "tp2")
    arbres(course, "open", "tp1")
    arbres(course, "due", "tp1", typed(1))
    assert "supplies answers of tp1" in refusal(course, "open", "tp2")
    arbres(course, "due", "tp1", typed(-1))
    assert "takes submissions" in arbres(course, "open", "tp2")


@pytest.mark.long
def test_a_deadline_is_not_moved_past_the_opening_of_an_assignment_that_holds_its_answers(course):
    arbres(course, "release", "tp2")
    (roster := course.parent / "sections.csv").write_text("id,section\nana,Mon\n")
    arbres(course, "links", "-o", course.parent / "links.csv", "--roster", roster)
    arbres(course, "open", "tp1", "--until", typed(1))
    arbres(course, "open", "tp2", "--from", typed(2))
    for later in (["--until", typed(3)], ["--section", "Mon", "--until", typed(3)]):
        assert "First schedule it after" in refusal(course, "open", "tp1", *later)
    arbres(course, "due", "tp1", typed(1))
    arbres(course, "open", "tp1", "--until", "none")
    before = arbres(course, "due", "tp1")
    for whose in ([], ["--section", "Mon"]):
        assert "tp2 supplies answers of tp1" in refusal(course, "due", "tp1", typed(3), *whose)
    assert arbres(course, "due", "tp1") == before
    arbres(course, "open", "tp2", "--from", typed(4))
    arbres(course, "due", "tp1", typed(3))


@pytest.mark.long
def test_the_page_warns_before_it_gives_away_anothers_answers(course):
    arbres(course, "release", "tp2")
    with served(course, 1) as service:
        boss = service.visitor("instructor")
        titles = [boss.page(f"/course/{tp}").h1.text for tp in ("tp1", "tp2")]
        boss.submit(form(boss.page("/course/tp2/publish"), "/state"), 409)
        warned = boss.submit(form(boss.page("/course/tp2"), "/state"), 409, action="open")
        assert all(title in warned.select_one("#giveaways").text for title in titles)
        assert service.visitor("ana").get("/tp/tp2/handout").status_code == 404
        boss.submit(form(warned, "/state"))
        assert service.visitor("ana").get("/tp/tp2/handout").status_code == 200

        arbres(course, "release", "tp4")
        arbres(course, "due", "tp1", typed(-1))
        assert "By then they can read tp2" in arbres(course, "extend", "tp1", "ana", typed(5))
        arbres(course, "close", "tp2")
        assert "still runs: ana" in arbres(course, "open", "tp4", "--from", typed(2))
        asked = form(boss.page("/course/tp4/schedule"), "/schedule")
        warned = boss.submit(asked, 409, **{"from": ""})
        assert service.visitor("ana").get("/tp/tp4/handout").status_code == 403
        boss.submit(form(warned, "/schedule"))
        assert service.visitor("ana").get("/tp/tp4/handout").status_code == 200
