"""The Jinja environment of every page. A template extends `page.html`, which holds the style."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from graders.reports.markup import code_spans, highlighted, typed_markdown


def french_number(value: float) -> str:
    return f"{round(value, 2) + 0:g}".replace(".", ",").replace("-", "−")


TEMPLATES = Environment(
    loader=PackageLoader("graders.reports"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
TEMPLATES.filters.update(
    code_spans=code_spans,
    highlighted=highlighted,
    markdown=typed_markdown,
    french_number=french_number,
)
