"""What a student's cells displayed, wherever their work is read."""

import nbformat
import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell
from nbgrader.server_extensions.formgrader.handlers import template_path

from graders.formgrader.marking_page import MarkingPage
from tests.reports.test_feedback import page as feedback_page
from tests.support import arbres
from tests.web.test_marking import WRITTEN, answering, item_forms, screen

pytestmark = pytest.mark.long

DISPLAYS = r"""
from IPython.display import JSON, Markdown, Math, display
import pandas
display(Markdown("Le **" + "gras" * 2 + r"** et $\sqrt{7}$."), Math(r"\sqrt[3]{8}"))
display(pandas.DataFrame({"colonne": [6 * 7]}), JSON({"clé": 6 * 9}))
display({"application/vnd.plotly.v1+json": {"data": []}}, raw=True)
"""


@pytest.fixture(scope="module")
def pages(serving):
    notebook = answering("Voir les sorties.")
    names = [cell.metadata.get("nbgrader", {}).get("grade_id") for cell in notebook.cells]
    notebook.cells.insert(names.index(WRITTEN) + 1, new_code_cell(DISPLAYS))
    with serving("tp2") as service:
        service.visitor("ana").attempt(notebook, "tp2")
        marking = screen(ada := service.visitor("ada"), "Voir les sorties.")
        marking = ada.submit(item_forms(marking)[-1], points="1", comment="a*b*c vaut $x^2$")
        whole = ada.page(marking.select_one("a[href$=notebook]")["href"])
    arbres(service.folder, "feedback", "tp2")
    graded = nbformat.read(service.folder / "autograded/ana/tp2/tp2.ipynb", 4)
    exporter = MarkingPage(template_name="formgrade", extra_template_basedirs=[template_path])
    html, _ = exporter.from_notebook_node(graded, {"index": 0, "total": 1, "base_url": ""})
    return {
        "marking": marking,
        "notebook": whole,
        "feedback": feedback_page(service.folder, "ana", "tp2"),
        "formgrader": BeautifulSoup(html, "html.parser"),
    }


@pytest.fixture(params=["marking", "notebook", "feedback", "formgrader"])
def page(request, pages):
    return pages[request.param]


def test_markdown_is_shown(page):
    assert page.find("strong", string="grasgras").parent.msqrt.text == "7"


def test_a_formula_is_shown(page):
    assert page.mroot.text == "83"


def test_a_table_and_json_are_shown(page):
    assert page.find("td", string="42") and '"clé": 54' in page.text


def test_a_chart_is_named_and_no_object_is(page):
    assert page.select_one("em:-soup-contains('notebook')").text.startswith("[Graphique interactif")
    assert "<IPython" not in page.text


def test_a_rubric_item_is_typeset(pages):
    item = pages["marking"].select_one(".items button")
    assert item.msup and "a*b*c" in item.text
