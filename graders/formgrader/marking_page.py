"""The page on which a submission is marked. Its formulas are MathML, so it needs no network."""

from copy import deepcopy
from importlib.resources import files
from pathlib import Path
from typing import Any

from bs4 import BeautifulSoup
from jinja2 import DictLoader, pass_context
from nbconvert.exporters import HTMLExporter
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath
from nbformat import NotebookNode

from graders.reports.markup import PICTURE, latex_output
from graders.reports.shielding import PRODUCTS, Shielded
from graders.reports.tex_macros import Macro, definitions


def script(*names: str) -> str:
    folder = Path(__file__).with_name("scripts")
    return "".join(f"<script>{(folder / f'{n}.js').read_text('utf-8')}</script>" for n in names)


class _Renderer(IPythonRenderer):
    def block_html(self, html: str) -> str:
        return super().block_html(PICTURE.sub(lambda found: self.image(found[1], found[2]), html))


class MarkingPage(HTMLExporter):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)  # type: ignore[no-untyped-call]
        # Formgrader's template loads MathJax through this macro, after its own scripts.
        style = (files("graders.reports") / "templates" / "math.css").read_text("utf-8")
        ours = f"<style>{style}</style>{script('refusals', 'marks')}"
        macro = f"{{% macro mathjax() %}}{{% raw %}}{ours}{{% endraw %}}{{% endmacro %}}"
        self.extra_loaders = [DictLoader({"mathjax.html.j2": macro})]
        self._macros: dict[str, Macro] = {}

    def from_notebook_node(  # type: ignore[override]
        self, nb: NotebookNode, resources: dict[str, Any] | None = None, **options: Any
    ) -> tuple[str, dict[str, Any]]:
        """Formgrader's template leaves the LaTeX of an output to MathJax, so it is typeset here."""
        nb = deepcopy(nb)
        self._macros = definitions("\n".join(c.source for c in nb.cells if c.cell_type != "code"))
        for data in (o.get("data", {}) for cell in nb.cells for o in cell.get("outputs", ())):
            if "text/latex" in data:
                data.setdefault("text/html", str(latex_output(data["text/latex"], self._macros)))
        return super().from_notebook_node(nb, resources, **options)

    @pass_context
    def markdown2html(self, context: Any, source: str) -> str:
        attachments = context.get("cell", {}).get("attachments", {})
        renderer = _Renderer(escape=False, attachments=attachments)
        shielded = Shielded(source, PRODUCTS, self._macros)
        html = shielded.restored(MarkdownWithMath(renderer=renderer).render(shielded.text))
        return str(BeautifulSoup(html, "html.parser"))  # a tag left open ends with its cell
