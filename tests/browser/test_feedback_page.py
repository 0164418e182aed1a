"""The feedback page as a student sees it: on a screen, on a phone and on paper."""

import base64
import re
import shutil
import subprocess

import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell

from graders.kit.messages import Words
from graders.kit.sketches import sketch
from graders.reports.environment import templates
from tests.browser.accessible import PHONE, assert_accessible
from tests.reports.essay import CODE, SVG, TASK, TEST, WHY, hand_in, png, release_essay
from tests.reports.test_feedback import FORGETS_EMPTY, mark, path_of
from tests.support import arbres, model, solved, submit

pytestmark = pytest.mark.long

WIDE_CODE = "def double(x):\n    return x + x  # " + "très long " * 30 + "FINDUCODE"
SUM = " + ".join(f"x_{{{n}}}" for n in range(40))
COLUMNS = [f"colonne{n}" for n in range(15)] + ["FINDUTABLEAU"]
ANSWER = rf"""# Ma réponse
#### Le calcul
$$\begin{{aligned}} u_n &= \frac{{\cancel{{2}} n}}{{\cancel{{2}} (n + 1)}} \\
\lim u_n + 0 &= \boxed{{1}} \end{{aligned}}$$
$$S = {SUM} + \text{{FINDELASOMME}}$$

| | {" | ".join(COLUMNS)} |
|{"---|" * 17}
| a |{" 1 |" * 16}

![un schéma](attachment:a.png) ![](attachment:b.svg) ![](photo.png) ![](https://example.org/a.png)
"""
PLOT = "import matplotlib.pyplot as plt\nplt.plot([1, 2, 4]);"


def test_a_page_with_pictures_and_formulas_reads_everywhere(course, new_page, tmp_path):
    release_essay(course)
    attached = {"a.png": {"image/png": png(size=(1500, 200))}, "b.svg": {"image/svg+xml": SVG}}
    below = {
        TEST: [new_code_cell(f"from IPython.display import SVG\nSVG({SVG!r})")],
        WHY: [new_markdown_cell("La SUITEDELAREPONSE.")],
        TASK: [new_code_cell(PLOT)],
    }
    notebook = hand_in(course, "s", {CODE: WIDE_CODE, WHY: ANSWER}, attached, below)
    notebook.with_name("photo.png").write_bytes(base64.b64decode(png("purple")))
    arbres(course, "grade", "ps")
    mark(course, ("ps", "ps", "s"), WHY, 3, "Bien : $u_n \\to 1$.")
    arbres(course, "feedback", "ps")

    page, asked = new_page(), []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(address := path_of(course, "s", "ps").as_uri())
    widths = page.eval_on_selector_all("img", "all => all.map(image => image.naturalWidth)")
    assert widths[:4] == [90, 1500, 90, 60] and len(widths) == 5 and widths[4] > 300
    assert asked == [address] and page.title() != "ran"
    assert "cell-" not in page.inner_text("main")
    signs = page.locator("mtable mo", has_text="=").all()
    first, second = (sign.bounding_box() for sign in signs)
    assert first["x"] == pytest.approx(second["x"], abs=1) and first["y"] < second["y"]
    ends = [
        page.locator("mtr > mtd:first-child > :last-child").nth(n).bounding_box() for n in (0, 1)
    ]
    assert all(0 < first["x"] - end["x"] - end["width"] < 10 for end in ends)
    struck = page.locator("menclose").first
    crossed = struck.screenshot()
    struck.evaluate("element => element.removeAttribute('notation')")
    assert struck.screenshot() != crossed
    page.reload()
    assert_accessible(page)

    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext is not on the PATH")
    page.set_viewport_size(PHONE)
    page.pdf(path=tmp_path / "page.pdf", format="A4")
    printed = subprocess.check_output(["pdftotext", "-raw", tmp_path / "page.pdf", "-"], text=True)
    words = ["Pourquoiconverge", "FINDUCODE", "FINDELASOMME", "FINDUTABLEAU", "SUITEDELAREPONSE"]
    assert [word for word in words if word not in re.sub(r"\s", "", printed)] == []


def test_a_page_of_verdicts_and_repairs_is_accessible(course, new_page):
    submit(course, "s", solved(gini=FORGETS_EMPTY, sce="def sce(:"), name="copie.ipynb")
    submit(course, "broken", b"{")
    arbres(course, "grade", "tp1")
    arbres(course, "feedback", "tp1")
    page = new_page()
    for student in ("s", "broken"):
        page.goto(path_of(course, student).as_uri())
        assert_accessible(page)


def test_trees_are_drawn_side_by_side_and_fit_a_phone(released, new_page, tmp_path):
    course = shutil.copytree(released("tp2"), tmp_path / "course")
    forgetful = model("tp2")["pousser"].replace("feuille_min, gain_min)", "1, 0)")
    submit(course, "s", solved("tp2", pousser=forgetful), "tp2")
    arbres(course, "grade", "tp2")
    arbres(course, "feedback", "tp2")
    page = new_page()
    page.goto(path_of(course, "s", "tp2").as_uri())
    expected, got = (tree.bounding_box() for tree in page.locator("figure svg:visible").all())
    assert expected["y"] == got["y"] and expected["x"] + expected["width"] < got["x"]
    assert page.locator("figure rect[stroke-width='3']:visible").count() == 2
    assert_accessible(page)


@pytest.mark.parametrize("leaves", [2, 5, 8])
@pytest.mark.parametrize("screen", [PHONE, {"width": 1280, "height": 800}], ids=["phone", "desk"])
def test_a_tree_is_whole_and_its_text_is_not_shrunk(new_page, screen, leaves):
    def tree(size):
        if size == 1:
            return {"classe": 1, "effectif": 12}
        half = size // 2
        return {"variable": 0, "seuil": 2.5, "gauche": tree(half), "droite": tree(size - half)}

    card = """{% extends "page.html" %}{% from "exhibits.html" import strip %}
    {% block main %}<section class="card"><div class="callout bad">{{ strip([], [tree]) }}
    </div></section>{% endblock %}"""
    page = new_page()
    page.set_viewport_size(screen)
    page.set_content(templates(Words("fr")).from_string(card).render(tree=sketch(tree(leaves), "")))
    drawn = page.locator("svg:visible")
    assert drawn.locator("rect").count() == 2 * leaves - 1
    assert drawn.evaluate("svg => svg.getScreenCTM().a") == 1
    assert drawn.bounding_box()["width"] <= page.locator(".grids").bounding_box()["width"]
