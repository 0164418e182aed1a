"""A student does an assignment in the page."""

import io

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.browser.accessible import PHONE, assert_accessible
from tests.records import small_course
from tests.records.small_course import TP
from tests.support import arbres, model
from tests.web.conftest import serving  # noqa: F401
from tests.web.service import Service, enrol, until

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def service(serving):  # noqa: F811
    with serving("tp2", jobs=2) as started:
        yield started


def opened(page, service, who, tp="tp2"):
    page.on("pageerror", lambda error: pytest.fail(str(error)))
    page.goto(service.link(who))
    page.get_by_role("link", name="Travailler dans le navigateur").click()
    expect(page.locator("#saved")).to_have_text("Brouillon enregistré")
    return page


def cell(page, key):
    return page.locator(f'[data-key="{key}"]')


def write(page, key, text):
    cell(page, key).locator(".CodeMirror").click()
    page.keyboard.press("Control+a")
    page.keyboard.insert_text(text)


def text_of(page, key):
    return cell(page, key).locator(".CodeMirror").evaluate("box => box.CodeMirror.getValue()")


def saved(page):
    expect(page.locator("#saved")).to_have_text("Brouillon enregistré")


def do_it_all(page, tp):
    """Every answer is the model's, and every check passes."""
    for key, answer in model(tp).items():
        own = cell(page, key)
        value = answer.partition(" = ")[2].strip('"')
        if own.get_attribute("data-kind") != "code":
            own.locator("textarea").fill(answer)
        elif own.get_by_role("checkbox").count():
            for letter in value:
                own.get_by_label(letter, exact=True).check()
        elif own.locator("fieldset").count():
            own.locator("[type=text]").fill(value.replace(".", ","))
        else:
            write(page, key, answer)
    page.get_by_role("button", name="Tout exécuter").click()
    parts = page.locator("nav li").count()
    expect(page.locator("nav .state.passed, nav .state.answered")).to_have_count(parts)
    expect(page.locator(".tools .state", has_text="…")).to_have_count(0)
    expect(page.locator(".result .callout.bad")).to_have_count(0)


def test_a_student_does_tp2_and_hands_it_in(service, new_page):
    page = opened(new_page(), service, "ana")
    cell(page, "entropie").locator(".CodeMirror").click()
    page.keyboard.press("Control+a")
    page.keyboard.type("def entropie(e):\nreturn inconnu")
    page.keyboard.press("Shift+Enter")
    expect(cell(page, "test_entropie")).to_contain_text("NameError")
    assert text_of(page, "entropie").endswith("\n    return inconnu")
    expect(cell(page, "entropie").locator(".error-line")).to_have_count(1)
    page.keyboard.type("e")
    expect(cell(page, "test_entropie").locator(".result.stale")).to_be_visible()
    page.keyboard.press("Escape")
    expect(cell(page, "entropie").get_by_role("button", name="Exécuter")).to_be_focused()

    do_it_all(page, "tp2")
    assert page.locator(".result img").count() > 3
    slider = page.get_by_role("slider").first
    drawn = page.locator(".result:has(.slider) img").first
    before = drawn.get_attribute("src")
    slider.press("ArrowRight")
    expect(page.locator(".slider b").first).to_have_text("2")
    assert drawn.get_attribute("src") != before

    Image.new("RGB", (3000, 900), "teal").save(photo := io.BytesIO(), "JPEG")
    picture = {"name": "a.jpg", "mimeType": "image/jpeg", "buffer": photo.getvalue()}
    cell(page, "surapprentissage").locator("[type=file]").set_input_files(picture)
    expect(cell(page, "surapprentissage").locator(".preview img")).to_be_visible()
    cell(page, "test_entropie").get_by_role("button", name="+ Code").click()
    page.keyboard.type("entropie([0, 1])")
    page.keyboard.press("Shift+Enter")
    expect(page.locator(".added .result")).to_have_text("1.0")
    assert_accessible(page)

    expect(page.get_by_text("Modifications non rendues")).to_be_visible()
    page.get_by_role("button", name="Rendre").dblclick()
    expect(page.locator("#told")).to_contain_text("Travail rendu")
    page.reload()
    expect(page.locator("nav li").first).to_contain_text("vérification réussie")
    expect(page.get_by_text("Modifications non rendues")).to_be_hidden()
    page.get_by_role("link", name="Dernière remise").click()
    score, most = page.locator("#score").inner_text().split(" / ")
    assert score == most


def test_nothing_typed_is_lost(service, new_page):
    page = opened(new_page(viewport=PHONE), service, "bob")
    context, address = page.context, page.url
    page.on("dialog", lambda dialog: dialog.accept())
    context.route("**/api/**", lambda route: route.abort())
    write(page, "entropie", first := "first = 'typed without a network, and long enough to keep'")
    expect(page.locator("#saved")).to_contain_text("Pas encore enregistré")
    page.reload()
    expect(page.locator("#saved")).to_contain_text("Pas encore enregistré")
    context.unroute("**/api/**")
    saved(page)
    assert text_of(page, "entropie") == first

    context.clear_cookies()
    write(page, "predire", "second = 2")
    expect(page.locator("#saved")).to_contain_text("rouvrez votre lien")
    (other := context.new_page()).goto(service.link("bob"))
    saved(page)

    other.goto(address)
    assert text_of(other, "predire") == "second = 2"
    other.route("**/api/**", lambda route: route.abort())
    write(other, "entropie", "mine = 1")
    write(other, "pousser", "alone = 1")
    write(page, "entropie", "theirs = 1")
    saved(page)
    other.unroute("**/api/**")
    expect(cell(other, "entropie").locator(".conflict")).to_contain_text("theirs = 1")
    other.get_by_role("button", name="Garder la version ci-dessous").click()
    saved(other)
    draft = service.visitor("bob").get("/api/tp2/draft").json()["cells"]
    assert (draft["entropie"], draft["pousser"]) == ("mine = 1", "alone = 1")

    other.get_by_text("Versions précédentes", exact=True).click()
    other.locator("#versions button").last.click()
    expect(other.get_by_role("dialog")).to_contain_text(first)
    assert_accessible(other)
    other.get_by_role("button", name="Remplacer").click()
    until(lambda: text_of(other, "entropie") == first)


def test_the_instructor_previews_it_and_follows_the_lab(service, new_page):
    page = new_page()
    page.goto(service.link("instructor"))
    page.goto(f"{service.url}/course/tp2/preview")
    write(page, "entropie", "while True: pass")
    page.keyboard.press("Shift+Enter")
    page.get_by_role("button", name="Arrêter").click()
    expect(cell(page, "entropie")).to_contain_text("arrêtée")
    expect(page.get_by_role("button", name="Rendre")).to_have_count(0)
    eve = opened(new_page(), service, "eve")
    write(eve, "entropie", model("tp2")["entropie"].replace("log2", "log"))
    eve.keyboard.press("Shift+Enter")
    expect(eve.locator("nav li").first).to_contain_text("à corriger")
    for name in ("drafts", "lab"):
        page.goto(f"{service.url}/course/tp2/{name}")
        assert_accessible(page)
    expect(page.locator("#lab")).to_contain_text("Eve Testeve")
    assert "instructor" not in page.locator("#lab").inner_text()


@pytest.mark.slow
@pytest.mark.parametrize("tp", ["tp1", "tp7"])
def test_other_assignments_can_be_done_in_the_page(serving, new_page, tp):  # noqa: F811
    with serving(tp) as service:
        do_it_all(page := opened(new_page(), service, "ana"), tp)
        assert_accessible(page)


def test_what_was_typed_in_a_cell_that_a_release_removes_blocks_nothing(tmp_path, new_page):
    course = small_course.make(tmp_path / "course")
    tokens, source = enrol(course), course / "source" / TP / "n.ipynb"
    arbres(course, "open", TP)
    with Service(course, tokens, "--jobs", "1") as service:
        page = new_page()
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(service.link("ana"))
        page.goto(f"{service.url}/tp/{TP}/work")
        free = page.locator(".cell.free").get_attribute("data-key")
        source.write_text(source.read_text().replace("import verifier", "import verifier  # new"))
        arbres(course, "release", TP)
        until(lambda: free not in service.visitor("ana").get(f"/tp/{TP}/work").text)
        write(page, free, "helper = 41")
        expect(page.locator("#saved")).to_contain_text("reload the page")
        page.reload()
        expect(page.locator("#leftovers pre")).to_have_text("helper = 41")
        write(page, "twice", small_course.ANSWERS["right"])
        page.get_by_role("button", name="Hand in").click()
        expect(page.locator("#told")).to_contain_text("Handed in.")
        page.reload()
        page.get_by_role("button", name="Discard this text").click()
        expect(page.locator("#leftovers")).to_be_hidden()
