"""Text into HTML. Whoever wrote the text, what comes out is inert and loads nothing."""

import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

import nh3
import pygments
from markdown_it import MarkdownIt
from markupsafe import Markup, escape
from pygments.formatters.html import HtmlFormatter
from pygments.lexers.python import PythonLexer

from graders.kit.messages import Words
from graders.kit.typography import french_spacing
from graders.notebook.attachments import DATA_URL, attached
from graders.notebook.inert import TAG
from graders.reports.pictures import Gallery
from graders.reports.shielding import NOTHING, PRODUCTS, SIGNS, WHOLE_TAG, Shielded
from graders.reports.tex_macros import Macro

_ADDRESSES = {"href": ("http://", "https://"), "src": ("data:image/",)}
_CLEANER = nh3.Cleaner(
    attributes={"a": {"href"}, "img": {"src", "alt"}, "ol": {"start"}, "details": {"open"}}
    | {cell: {"colspan", "rowspan"} for cell in ("td", "th")},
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
        (r"<pre>", r"<pre tabindex=0>"),
    )
]
_IN_A_CHAPTER = [(re.compile(r"<(/?)h1>"), r"<\1h2>"), *_ACCESSIBLE[2:]]
_Changes = list[tuple[re.Pattern[str], str]]
PICTURE = re.compile(r'!\[([^\[\]"<>]{0,200})\]\(([^\s()"<>]+)\)')
"""`attached` writes an <img> so, even within a block of HTML, where Markdown is not read."""
_TAGS = re.compile(rf"(<!--.*?-->|{TAG.pattern})|<", re.I | re.S)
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
    macros: dict[str, Macro] | None = None,
) -> Markup:
    """An answer, as JupyterLab shows it. But `a*b*c` and `a <b et c> d` lose nothing."""
    text, pictures = attached(text, attachments or {})
    return _rendered(_TYPED.render, Shielded(text, PRODUCTS, macros), words, pictures, gallery)


def comment_markdown(text: str, words: Words, inline: bool = False) -> Markup:
    """A comment or a rubric item. It was typed with no preview, so its lines and signs stay."""
    text, pictures = attached(text, {})
    render = _COMMENT.renderInline if inline else _COMMENT.render
    html = _rendered(render, Shielded(text, f"{PRODUCTS}|{SIGNS}"), words, pictures)
    return _without_controls(html) if inline else html


def master_markdown(
    text: str, attachments: Mapping[str, Any], words: Words, macros: dict[str, Macro] | None = None
) -> Markup:
    """A statement, with its harmless tags and its attached pictures."""
    text, pictures = attached(text, attachments)
    return _rendered(_MASTER.render, Shielded(text, NOTHING, macros), words, pictures)


def chapter_markdown(
    text: str,
    attachments: Mapping[str, Any],
    words: Words,
    macros: dict[str, Macro],
    gallery: Gallery,
) -> Markup:
    """A statement that is the page itself, and so keeps its headings, from the second level."""
    text, pictures = attached(text, attachments)
    shielded = Shielded(text, NOTHING, macros)
    return _rendered(_MASTER.render, shielded, words, pictures, gallery, _IN_A_CHAPTER)


def title_markdown(text: str, words: Words) -> Markup:
    """One line of a master."""
    return _without_controls(_rendered(_MASTER.renderInline, Shielded(text), words, {}))


def latex_output(text: str, macros: dict[str, Macro] | None = None) -> Markup:
    """What `Math`, `Latex` or SymPy displays: formulas, and plain text between them."""
    shielded = Shielded(text, NOTHING, macros, is_markdown=False)
    return Markup(shielded.restored(str(escape(shielded.text))))


def html_output(html: str, words: Words, gallery: Gallery) -> Markup:
    """A table, or any other HTML that a cell displays. Its pictures count in the page's budget."""

    def picture(tag: re.Match[str]) -> str:
        if not tag[0].startswith("<img"):
            return tag[0]
        url, title = DATA_URL.search(tag[0]), words("page.untitled-picture")
        return _or_left_out(gallery.tag({url[1]: url[2]} if url else {}, title), title, words)

    return Markup(_accessible(WHOLE_TAG.sub(picture, _CLEANER.clean(html))))


def _rendered(
    render: Callable[[str, dict[str, Any]], str],
    shielded: Shielded,
    words: Words,
    pictures: Mapping[str, Any],
    gallery: Gallery | None = None,
    changes: _Changes = _ACCESSIBLE,
) -> Markup:
    env = {"attachments": pictures, "words": words, "gallery": gallery or Gallery()}
    html = _CLEANER.clean(render(shielded.text, env | {"shielded": shielded}))
    return Markup(_accessible(shielded.restored(html), changes))


def _accessible(html: str, changes: _Changes = _ACCESSIBLE) -> str:
    for pattern, better in changes:
        html = pattern.sub(better, html)
    return html


def _without_controls(html: str) -> Markup:
    """For a line that may end up in a link or a button."""
    return Markup(re.sub(r"""</?a\b(?:"[^"]*"|[^">])*>|(?<=") tabindex="0"(?=>)""", "", html))


def _picture(address: str, alt: str, env: Mapping[str, Any]) -> str:
    words, gallery = env["words"], env["gallery"]
    title = alt.strip() or words("page.untitled-picture")
    if address.startswith(_ADDRESSES["href"]):
        return (
            f'<a href="{escape(address)}">{escape(words("page.picture-online", title=title))}</a>'
        )
    if address.startswith("attachment:"):
        tag = gallery.tag(env["attachments"].get(address.removeprefix("attachment:"), {}), title)
    else:
        tag = gallery.file_tag(env["shielded"].as_typed(address), title)
    return _or_left_out(tag, title, words)


def _or_left_out(tag: Markup | None, title: str, words: Words) -> str:
    return str(tag or f"<em>{escape(words('page.picture-left-out', title=title))}</em>")


def _parser(is_typed: bool, breaks: bool = False) -> MarkdownIt:
    def image(_renderer: Any, tokens: Any, index: int, _options: Any, env: Any) -> str:
        return _picture(tokens[index].attrs["src"], tokens[index].content, env)

    def tags(_renderer: Any, tokens: Any, index: int, _options: Any, env: Any) -> str:
        html = tokens[index].content
        if is_typed:
            html = _TAGS.sub(lambda tag: tag[1] or "&lt;", html)
        return PICTURE.sub(lambda found: _picture(found[2], found[1], env), html)

    parser = MarkdownIt("commonmark", {"breaks": breaks}).enable(["table", "strikethrough"])
    for name, rule in (("image", image), ("html_inline", tags), ("html_block", tags)):
        parser.add_render_rule(name, rule)
    return parser


_MASTER, _TYPED = _parser(is_typed=False), _parser(is_typed=True)
_COMMENT = _parser(is_typed=True, breaks=True).disable(["html_block", "lheading", "reference"])
