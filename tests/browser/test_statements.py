"""The statements in JupyterLab, in a window as narrow as half a laptop's screen."""

import re

import nbformat
import pytest
from playwright.sync_api import expect

from tests.support import ROOT, SHIPPED

TOO_WIDE = """cells => cells.flatMap(cell => {
    const edge = cell.getBoundingClientRect().right;
    return [...cell.querySelectorAll("mjx-math, table")]
        .filter(part => part.getBoundingClientRect().right > edge)
        .map(part => part.textContent);
})"""


@pytest.mark.long
def test_no_formula_or_table_overflows_a_narrow_window(tmp_path, start_lab, new_page):
    sources = [nbformat.read(ROOT / "source" / tp / f"{tp}.ipynb", 4) for tp in SHIPPED]
    texts = [c.source for each in sources for c in each.cells if c.cell_type == "markdown"]
    wide = [p for text in texts for p in text.split("\n\n") if p.startswith(("$$", "|"))]
    cell = nbformat.v4.new_markdown_cell("\n\n".join(wide))
    kernel = {"kernelspec": sources[0].metadata.kernelspec}
    nbformat.write(nbformat.v4.new_notebook(cells=[cell], metadata=kernel), tmp_path / "all.ipynb")

    page = new_page(viewport={"width": 700, "height": 900})
    page.goto(start_lab(tmp_path, "reader").url("lab/tree/all.ipynb"))
    formulas = sum(len(re.findall(r"\$\$.+?\$\$", text, re.DOTALL)) for text in texts)
    expect(page.locator('mjx-container[display="true"]')).to_have_count(formulas)
    expect(page.locator("#filebrowser")).to_be_visible()  # it takes a third of the width
    page.evaluate("document.fonts.ready")
    assert page.locator(".jp-MarkdownOutput").evaluate_all(TOO_WIDE) == []
