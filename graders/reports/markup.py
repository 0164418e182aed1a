"""Text into HTML. Whoever wrote the text, what comes out is inert and loads nothing."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import nh3
import pygments
from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markupsafe import Markup, escape
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from pygments.formatters.html import HtmlFormatter
from pygments.lexers.python import PythonLexer

from graders.kit.messages import Words
from graders.kit.typography import french_spacing
from graders.notebook.attachments import attached
from graders.reports import formulas
from graders.reports.pictures import Gallery

_ADDRESSES = {"href": ("http://", "https://"), "src": ("data:image/",)}
_CLEANER = nh3.Cleaner(
    tags=nh3.ALLOWED_TAGS | formulas.TAGS,
    attributes={"a": {"href"}, "img": {"src", "alt"}, "ol": {"start"}, "mspace": {"width"}}
    | dict.fromkeys(formulas.TAGS - {"mspace"}, formulas.ATTRIBUTES),
    attribute_filter=lambda tag, name, value: (
        value if value.startswith(_ADDRESSES.get(name, "")) else None
    ),
    url_schemes={"http", "https", "data"},
)
# The page's outline stays its own, and what may scroll can be reached from the keyboard.
_ACCESSIBLE = [
    (re.compile(pattern), better)
    for pattern, better in (
        (r"<h[1-6]>", "<p><strong>"),
        (r"</h[1-6]>", "</strong></p>"),
        (r"<th></th>", "<td></td>"),
        (r'<(pre|math display="block")>', r"<\1 tabindex=0>"),
    )
]
_BARE_MATH = re.compile(
    r"(\\begin\{([a-zA-Z]+\*?)\}.{0,4000}?\\end\{\2\})|\\\\\[(.{1,4000}?)\\\\\]|\\\\\((.{1,4000}?)\\\\\)",
    re.S,
)
_BLOB = re.compile(r"([A-Za-z0-9+/]{40})[A-Za-z0-9+/]{960,}")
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


def without_blobs(text: str) -> str:
    """Pages of base64, as in a picture pasted into code, are cut short."""
    return _BLOB.sub(r"\1[…]", text) if len(text) > 1000 else text


def typed_markdown(
    text: str,
    words: Words,
    attachments: Mapping[str, Any] | None = None,
    gallery: Gallery | None = None,
) -> Markup:
    """An answer or a comment. Tags are shown as typed: `a <b` is a comparison."""
    return _rendered(_TYPED, text, attachments or {}, words, gallery or Gallery())


def master_markdown(text: str, attachments: Mapping[str, Any], words: Words) -> Markup:
    """A statement, with its harmless tags and its attached pictures."""
    return _rendered(_MASTER, text, attachments, words, Gallery())


def title_markdown(text: str, words: Words) -> Markup:
    """One line of a master. It may end up in a link, so it holds none."""
    env = {"attachments": {}, "words": words, "gallery": Gallery()}
    return Markup(re.sub(r"</?a\b[^>]*>", "", _CLEANER.clean(_MASTER.renderInline(text, env))))


def formula(latex: str, display: bool) -> str:
    return _CLEANER.clean(formulas.mathml(latex, display))


def _rendered(
    parser: MarkdownIt, text: str, attachments: Mapping[str, Any], words: Words, gallery: Gallery
) -> Markup:
    text, pictures = attached(text, attachments)
    env = {"attachments": pictures, "words": words, "gallery": gallery}
    html = _CLEANER.clean(parser.render(text, env))
    for pattern, better in _ACCESSIBLE:
        html = pattern.sub(better, html)
    return Markup(html)


def _picture(_renderer: Any, tokens: Any, index: int, _options: Any, env: Any) -> str:
    address, words, gallery = tokens[index].attrs["src"], env["words"], env["gallery"]
    title = tokens[index].content.strip() or words("page.untitled-picture")
    if address.startswith(_ADDRESSES["href"]):
        return (
            f'<a href="{escape(address)}">{escape(words("page.picture-online", title=title))}</a>'
        )
    if address.startswith("attachment:"):
        tag = gallery.tag(env["attachments"].get(address.removeprefix("attachment:"), {}), title)
    else:
        tag = gallery.file_tag(address, title)
    return str(tag or f"<em>{escape(words('page.picture-left-out', title=title))}</em>")


def _bare_math(state: StateInline, silent: bool) -> bool:
    r"""Jupyter also typesets an environment without dollars, `\\(…\\)` and `\\[…\\]`."""
    if not (found := _BARE_MATH.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        token = state.push("math_inline" if found[4] else "math_inline_double", "math", 0)
        token.content = found[1] or found[3] or found[4]
    state.pos = found.end()
    return True


def _parser(**options: bool) -> MarkdownIt:
    parser = MarkdownIt("commonmark", options).enable(["table", "strikethrough"])
    parser.use(
        dollarmath_plugin,
        allow_labels=False,
        double_inline=True,
        renderer=lambda latex, mode: formulas.mathml(latex, mode["display_mode"]),
    )
    parser.use(amsmath_plugin, renderer=lambda latex: formulas.mathml(latex, True))
    parser.inline.ruler.before("escape", "bare_math", _bare_math)
    parser.add_render_rule("image", _picture)
    return parser


_TYPED, _MASTER = _parser(html=False, breaks=True), _parser(html=True)
