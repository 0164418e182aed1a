"""The page on which a submission is marked. Its formulas are MathML, so it needs no network."""

from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import DictLoader, pass_context
from nbconvert.exporters import HTMLExporter
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath

from graders.reports.markup import formula


def script(*names: str) -> str:
    folder = Path(__file__).with_name("scripts")
    return "".join(f"<script>{(folder / f'{n}.js').read_text('utf-8')}</script>" for n in names)


class _Renderer(IPythonRenderer):
    def inline_math(self, body: str) -> str:
        return formula(body, display=False)

    def block_math(self, body: str) -> str:
        return formula(body, display=True)

    def latex_environment(self, name: str, body: str) -> str:
        return formula(rf"\begin{{{name}}}{body}\end{{{name}}}", display=True)


class MarkingPage(HTMLExporter):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)  # type: ignore[no-untyped-call]
        # Formgrader's template loads MathJax through this macro, after its own scripts.
        style = (files("graders.reports") / "templates" / "math.css").read_text("utf-8")
        ours = f"<style>{style}</style>{script('refusals', 'marks')}"
        macro = f"{{% macro mathjax() %}}{{% raw %}}{ours}{{% endraw %}}{{% endmacro %}}"
        self.extra_loaders = [DictLoader({"mathjax.html.j2": macro})]

    @pass_context
    def markdown2html(self, context: Any, source: str) -> str:
        attachments = context.get("cell", {}).get("attachments", {})
        renderer = _Renderer(escape=False, attachments=attachments)
        return MarkdownWithMath(renderer=renderer).render(source)
