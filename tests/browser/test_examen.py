"""The course's exam, sat in the page with answers that the reference works out from its data."""

import shutil

import pytest
from playwright.sync_api import expect

import arbres_ref as ref
from graders.course.folder import Course
from graders.records.standing import standings
from tests.browser.test_workspace import cell, write
from tests.support import arbres, model
from tests.web.service import Service, enrol, until

pytestmark = pytest.mark.long
EXAM, SWISS = "examen", str.maketrans("_.", "\N{RIGHT SINGLE QUOTATION MARK},")


def results_on(courriels, poids, seuil_mots, seuil_majuscules, loyers, surface):
    left = [y for x, y in courriels if x[0] <= seuil_mots]
    right = [y for x, y in courriels if x[0] > seuil_mots]
    leaf = [y for x, y in loyers if x <= surface]
    correct = [(x[1] > seuil_majuscules) == y for x, y in courriels]
    return {
        "gini_gauche": ref.gini(left),
        "gain_coupure": ref.gain(left, right, "entropie"),
        "seuil_loyers": ref.coupure_regression(loyers)[0],
        "loyer_predit": sum(leaf) / len(leaf),
        "alpha": ref.etape_adaboost(poids, correct)[0],
    }


def test_the_exam_is_sat_from_the_page_alone(released, tmp_path, new_page):
    folder = shutil.copytree(released(EXAM), tmp_path / "course")
    tokens = enrol(folder)
    arbres(folder, "open", EXAM, "--minutes", 90)
    with Service(folder, tokens, "--jobs", "1") as service:
        (page := new_page()).goto(service.link("ana"))
        page.goto(f"{service.url}/tp/{EXAM}/work")
        page.locator("main button").first.click()
        expect(shown := cell(page, "your-variant").locator("pre")).to_be_visible()
        exec(shown.inner_text(), {}, data := {})
        assert "{{" not in page.locator("#chapter").inner_text()
        for name, value in results_on(**data).items():
            cell(page, name).locator("[type=text]").fill(f"{value:_.3f}".translate(SWISS))
        write(page, "racine", f"racine = {ref.meilleure_coupure(data['courriels'])[:2]}")
        for name in ("seuils_utilises", "marge"):
            write(page, name, model(EXAM)[name])
        cell(page, "discussion").locator("textarea").fill("L'arbre apprend le bruit.")
        page.get_by_role("button", name="Tout exécuter").click()
        expect(page.locator("nav .state.passed, nav .state.answered")).to_have_count(9)
        page.get_by_role("button", name="Rendre").click()
        expect(page.locator("#told")).to_contain_text("Travail rendu")
        result = until(lambda: standings(Course.open(folder), EXAM, ["ana"])[0].result)
        assert (result.score, result.max_score, result.repairs) == (17, 20, [])
