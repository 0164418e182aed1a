"""The Jinja environment of every page. A template extends `page.html`, which holds the style."""

from functools import cache, partial

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from graders.kit.exhibits import caption
from graders.kit.messages import Words
from graders.kit.sketches import as_narrow_svg, as_svg, spread
from graders.reports.markup import (
    code_spans,
    comment_markdown,
    highlighted,
    html_output,
    latex_output,
    typed_markdown,
    without_blobs,
)
from graders.reports.tex_macros import definitions

LONGEST_CELL = 20_000


@cache
def templates(words: Words) -> Environment:
    """In a template, `words` gives plain text, and `say` the same with its code marked up."""
    environment = Environment(
        loader=PackageLoader("graders.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals.update(
        caption=caption, words=words, say=lambda said, **values: code_spans(words(said, **values))
    )
    environment.globals["longest_cell"] = LONGEST_CELL
    environment.filters.update(
        as_svg=lambda drawn: Markup(as_svg(drawn)),
        as_narrow_svg=lambda drawn: Markup(as_narrow_svg(drawn)),
        spread=spread,
        without_blobs=without_blobs,
        code_spans=code_spans,
        highlighted=highlighted,
        markdown=partial(typed_markdown, words=words),
        comment=partial(comment_markdown, words=words),
        html_output=partial(html_output, words=words),
        latex_output=latex_output,
        macros=definitions,
    )
    return environment
