"""Each role's way through the service, in Chromium."""

import shutil

import pytest
from playwright.sync_api import expect

from tests.browser.accessible import PHONE, assert_accessible
from tests.support import arbres, as_bytes, model
from tests.web.service import Service, enrol, exported
from tests.web.test_marking import TRAP, answering

pytestmark = pytest.mark.long


def test_a_student_hands_in_an_assistant_marks_and_the_instructor_publishes(
    released, new_page, tmp_path
):
    course = shutil.copytree(released("tp2"), tmp_path / "course")
    tokens, complaints = enrol(course), []
    arbres(course, "open", "tp2")

    def enter(who, **options):
        page = new_page(**options)
        page.on("console", lambda said: complaints.append(said.text))
        page.on("dialog", lambda dialog: complaints.append(dialog.message))
        page.goto(service.link(who))
        assert tokens[who] not in page.url
        return page

    def hand_in(page, content):
        file = {"name": "tp2 (1).ipynb", "mimeType": "application/json", "buffer": content}
        page.set_input_files("input[type=file]", file)
        page.get_by_role("button", name="Rendre").click()

    def follow(page, name):
        with page.expect_navigation():
            page.get_by_role("link", name=name).first.click()
        assert not complaints  # such as of a style that the policy refused
        assert_accessible(page)
        complaints.clear()  # axe-core's own

    with Service(course, tokens, "--jobs", "1") as service:
        ana = enter("ana", viewport=PHONE)
        hand_in(ana, b"%PDF")
        expect(ana.get_by_role("alert")).to_contain_text("illisible")
        complaints.clear()
        follow(ana, "Retour")
        forgetful = model("tp2")["pousser"].replace("feuille_min, gain_min)", "1, 0)")
        hand_in(ana, as_bytes(answering(TRAP, pousser=forgetful)))
        expect(ana.locator("#score")).to_have_text("14 / 15")
        expect(ana.locator("figure svg:visible")).to_have_count(2)
        assert_accessible(ana)
        for student, text in {"bob": "Deux.", "eve": "Trois."}.items():
            service.visitor(student).attempt(answering(text), "tp2")

        ada = enter("ada")
        follow(ada, "Question 1")
        ada.get_by_label("Points").fill("0,5")
        ada.get_by_label("New item's comment").fill("Un début.")
        ada.get_by_role("button", name="Add").click()
        expect(ada.locator("[data-key='1']")).to_be_visible()
        for left in (2, 1):
            ada.wait_for_load_state()
            ada.keyboard.press("1")
            expect(ada.locator("#score")).to_have_text("0.5 / 2")
            ada.wait_for_load_state()
            ada.keyboard.press("Enter")
            expect(ada.locator("#score")).to_have_text("– / 2")
            expect(ada.locator("#place")).to_contain_text(f"{left} to mark")
        follow(ada, "The whole notebook")
        follow(ada, "Back to the answer")
        ada.evaluate(  # both keys at once, the second while the page is still loading
            "['1', 'Enter'].forEach(key => document.body.dispatchEvent("
            "new KeyboardEvent('keydown', {key, bubbles: true})))"
        )
        expect(ada.locator("main")).to_contain_text("All 3 marked")
        assert [exported(course, "tp2")[s] for s in ("ana", "bob", "eve")] == [17.5, 18.5, 18.5]

        boss = enter("instructor")
        assert_accessible(boss)
        follow(boss, "Faire pousser")
        boss.get_by_role("button", name="Publish the feedback").click()
        expect(boss.locator("#audience")).to_contain_text("3 students can read it at once")
        assert_accessible(boss)
        complaints.clear()
        boss.get_by_label("Include the model answers").check()
        boss.get_by_role("button", name="Publish").click()
        follow(boss, "Log of changes")
        follow(boss, "← TP")
        follow(boss, "Class report")

        follow(ana, "Retour")
        ana.get_by_text("Demander la relecture").click()
        ana.get_by_label("Que faut-il revoir").fill("Relisez-moi.")
        ana.get_by_role("button", name="Envoyer").click()
        expect(ana.locator("main")).to_contain_text("En attente de réponse")
        boss.go_back()
        boss.reload()
        follow(boss, "Ana Testana")
        boss.get_by_label("Your reply").fill("C'est relu.")
        boss.get_by_role("button", name="Reply").click()
        expect(boss.locator(".callout.accent")).to_have_text("C'est relu.")
        follow(ana, "Mes TP")
        expect(ana.locator("main")).to_contain_text("C'est relu.")
        follow(ana, "Voir la correction")
        expect(ana.locator("#grade")).to_have_text("17,5 / 20")
        expect(ana.locator(".model").first).to_contain_text("def ")
