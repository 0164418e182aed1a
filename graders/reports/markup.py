"""Text into HTML. Whoever wrote the text, what comes out is inert and loads nothing."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import nh3
import pygments
from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from markupsafe import Markup, escape
from mdit_py_plugins.dollarmath import dollarmath_plugin
from pygments.formatters.html import HtmlFormatter
from pygments.lexers.python import PythonLexer

from graders.kit.messages import Words, message
from graders.kit.typography import french_spacing

_MATH_TAGS = {
    *("math", "mrow", "mi", "mn", "mo", "mtext", "mspace", "mfrac", "msqrt", "mroot", "mstyle"),
    *("msub", "msup", "msubsup", "munder", "mover", "munderover", "mtable", "mtr", "mtd"),
    *("mpadded", "mphantom", "menclose"),
}
_MATH_ATTRIBUTES = {
    *("display", "displaystyle", "mathvariant", "stretchy", "fence", "form", "accent"),
    *("linethickness", "columnalign", "movablelimits"),
}
_ADDRESSES = {"href": ("http://", "https://"), "src": ("data:image/",)}
_CLEANER = nh3.Cleaner(
    tags=nh3.ALLOWED_TAGS | _MATH_TAGS,
    attributes={"a": {"href"}, "img": {"src", "alt"}, "ol": {"start"}, "mspace": {"width"}}
    | dict.fromkeys(_MATH_TAGS - {"mspace"}, _MATH_ATTRIBUTES),
    attribute_filter=lambda tag, name, value: (
        value if value.startswith(_ADDRESSES.get(name, "")) else None
    ),
    url_schemes={"http", "https", "data"},
)
_MACRO = re.compile(r"\\(def|(re)?newcommand|newenvironment|DeclareMathOperator)")
_LONGEST_FORMULA = 2000
_LEXER, _FORMATTER = PythonLexer(), HtmlFormatter(nowrap=True)


def code_spans(text: str) -> Markup:
    """Plain text, with its `backticks` as <code> and no line break before : ; ? or !"""
    parts = re.split(r"`([^`]+)`", text)
    return Markup().join(
        Markup("<code>{}</code>").format(part) if index % 2 else french_spacing(part)
        for index, part in enumerate(parts)
    )


@lru_cache(maxsize=1024)
def highlighted(code: str) -> Markup:
    """Python, for the inside of a <pre>."""
    return Markup(pygments.highlight(code, _LEXER, _FORMATTER).rstrip("\n"))


def typed_markdown(text: str, words: Words) -> Markup:
    """An answer or a comment. Tags are shown as typed: `a <b` is a comparison."""
    return Markup(_CLEANER.clean(_TYPED.render(text, {"attachments": {}, "words": words})))


def master_markdown(text: str, attachments: Mapping[str, Any], words: Words) -> Markup:
    """A statement, with its harmless tags and its attached pictures."""
    html = _MASTER.render(text, {"attachments": attachments, "words": words})
    return Markup(_CLEANER.clean(html))


def formula(latex: str, display: bool) -> str:
    return _CLEANER.clean(_formula(latex, display))


@lru_cache(maxsize=1024)
def _formula(latex: str, display: bool) -> str:
    """MathML, or the source where it is not valid or where macros could expand without end."""
    as_typed = f"<code>{escape(latex)}</code>"
    if len(latex) > _LONGEST_FORMULA or _MACRO.search(latex):
        return as_typed
    try:
        return convert(latex, display="block" if display else "inline")
    except Exception:  # latex2mathml's errors have no common base
        return as_typed


def _picture(_renderer: Any, tokens: Any, index: int, _options: Any, env: Any) -> str:
    picture = tokens[index]
    attached = env["attachments"].get(picture.attrs["src"].removeprefix("attachment:"), {})
    for kind, data in attached.items():
        source = escape(f"data:{kind};base64,{data}")
        return f'<img src="{source}" alt="{escape(picture.content)}">'
    missing = env["words"]("page.picture", title=picture.content or message("page.see-notebook"))
    return f"<em>{escape(missing)}</em>"


def _parser(**options: bool) -> MarkdownIt:
    parser = MarkdownIt("commonmark", options).enable(["table", "strikethrough"])
    parser.use(
        dollarmath_plugin,
        allow_labels=False,
        double_inline=True,
        renderer=lambda latex, mode: _formula(latex, mode["display_mode"]),
    )
    parser.add_render_rule("image", _picture)
    return parser


_TYPED, _MASTER = _parser(html=False, breaks=True), _parser(html=True)
