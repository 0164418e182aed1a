"""Students' text and outputs, made harmless: Formgrader shows them inside the instructor's Lab."""

import re
from collections.abc import Container, Iterator, Mapping
from html import escape
from typing import Any

import nh3

from graders.kit.messages import Message, Words, message
from graders.notebook.attachments import CODE, DATA_URL, SVG, images, without_tags

_FORMATTING = (
    "a|b|big|blockquote|br|caption|center|code|dd|del|details|div|dl|dt|em|figcaption|figure|font|"
    "h[1-6]|hr|i|ins|kbd|li|mark|ol|p|pre|s|small|span|strike|strong|sub|summary|sup|table|tbody|"
    "td|tfoot|th|thead|tr|tt|u|ul"
)
_ATTRIBUTE = r"""\s+(?:[\w-]+\s*=\s*(?:"[^"<>]*"|'[^'<>]*'|[^\s"'<>]+)|open|border)"""
TAG = re.compile(rf"<(/?(?:{_FORMATTING}))(?:{_ATTRIBUTE})*+\s*/?>", re.I)
"""A tag that formats text. Any other `<` is a comparison, or a word such as `<class 'int'>`."""
_OTHER_TAG = re.compile(rf"<(?=[A-Za-z/!?])(?!/?(?:{_FORMATTING})>)", re.I)
_FRAME = re.compile(r"\s*</?(?:center|div|figure|p)>\s*", re.I)
_UNSAFE_LINK = re.compile(
    r"\](?=[(:])(?!.\s*(?:https?://|attachment:|data:image/(?:png|jpeg|gif);"
    r"|[\w./-]+\.(?:png|jpe?g|gif)[)\s]))"
)
_ATTACHMENT = re.compile(r"(?<=\])([(:]\s*attachment:)([\w.%-]+(?![^)\s]))?", re.ASCII)
_TEX_LINK = re.compile(r"\\(?=href|require|style|class|cssId|unicode|mmlToken)")
_HARMLESS_REQUIRE = re.compile(r"\\require\{(?:cancel|color|enclose|AMS[a-z]+)\}")

_SHOWN = ("image/png", "image/jpeg")  # as an output, by Formgrader
_CHART, _SCRIPT = message("copy.chart"), message("copy.script")
_MEDIA, _FRAMED = message("copy.media"), message("copy.framed")
_PICTURE, _WIDGET = message("copy.picture"), message("copy.widget")
_BY_TYPE = {
    "plotly|vega|bokeh|holoviews|geo\\+json": _CHART,
    "widget": _WIDGET,
    "javascript": _SCRIPT,
    "^(audio|video)/": _MEDIA,
    "pdf": message("copy.pdf"),
    "^image/": _PICTURE,
}
_BY_TAG = {
    "<(audio|video)\\b": _MEDIA,
    "<(iframe|object|embed)\\b": _FRAMED,
    "<(script|canvas)\\b": _SCRIPT,
}
_LIVE_TAGS = {"script", "style", "title", "audio", "video", "iframe", "object", "canvas", "svg"}
_CHART_LIBRARY = re.compile(r"plotly|vega-?embed|bokeh", re.I)
_BARE_OBJECT = re.compile(r"\s*(<[\w.]+( object)?( at 0x\w+)?>)?\s*")
_SVG_EDGE = re.compile(r"<svg\b|</svg\s*>")
_UNQUOTED = re.compile(r"""(\s[\w:-]{1,40}=)([\w.#%-]+)(?=[^<>]{0,500}>)""")
_DRAWING = re.compile(r"<(path|rect|circle|ellipse|line|poly|text|image)")


def inert_markdown(text: str, attached: Container[str]) -> str:
    """Formatting tags lose their attributes. A space breaks any other, and each doubtful link."""
    parts = CODE.split(text)
    parts[::2] = [TAG.sub(_bare, part) for part in parts[::2]]
    if "![" in text:  # Markdown shows no picture within a block of HTML
        parts[::2] = [_FRAME.sub("\n\n", part) for part in parts[::2]]
    text = _inert_latex("".join(parts))
    # Formgrader cannot show a notebook that refers to a missing attachment.
    text = _ATTACHMENT.sub(lambda link: link[0] if link[2] in attached else f" {link[0]}", text)
    return _UNSAFE_LINK.sub("] ", _OTHER_TAG.sub("< ", text))


def _bare(tag: re.Match[str]) -> str:
    return tag[0] if tag[1] in ("a", "A") else f"<{tag[1]}>"  # a link's address stays in sight


def _inert_latex(text: str) -> str:
    return _TEX_LINK.sub(r"\\ ", _HARMLESS_REQUIRE.sub("", text))


def inert_output(output: dict[str, Any], words: Words) -> dict[str, Any]:
    """An output in the notebook format, with its `text/plain` and at most one richer form.

    What has no inert form is replaced by a sentence that says what it was.
    """
    if (given := output.get("data")) is None:
        return output
    return output | {"data": {"text/plain": given.get("text/plain") or " ", **_form(given, words)}}


def _form(given: Mapping[str, str], words: Words) -> dict[str, str]:
    """The form that JupyterLab would choose, among those that can be kept."""
    pictures, plain = images(given), given.get("text/plain", "")
    raster = {kind: text for kind, text in pictures.items() if kind in _SHOWN}
    lost = _first(_BY_TYPE, [kind for kind in given if kind not in pictures])
    html = given.get("text/html")
    if html is not None and "sk-text-repr-fallback" not in html:  # scikit-learn's needs its CSS
        kept, lost_in_html = _inert_html(html)
        lost = lost if lost_in_html and lost == _CHART else lost_in_html or lost
        if _is_visible(kept):
            return raster | {
                "text/html": kept + (_note(lost_in_html, words) if lost_in_html else "")
            }
    if (text := given.get("text/markdown")) is not None:
        return {"text/markdown": inert_markdown(without_tags(text), ())}
    if (text := given.get("text/latex")) is not None:
        return {"text/latex": _OTHER_TAG.sub("< ", _inert_latex(text))}
    if pictures:  # in an <img>, an SVG runs nothing and loads nothing
        return raster or {"text/html": _img(*pictures.popitem())}
    if text := given.get("application/json") or given.get("text/vnd.mermaid"):
        return {"text/html": f"<pre>{escape(text)}</pre>"}
    is_bare = _BARE_OBJECT.fullmatch(plain)
    if is_bare and not lost:
        if html is not None:  # a style sheet, or an empty frame for the next output
            return {"text/html": ""}
        if given.keys() != {"text/plain"} or plain.startswith("<IPython."):
            lost = message("copy.other-output")
    if not lost:
        return {}
    said = "" if is_bare or lost == _CHART else f"<pre>{escape(plain)}</pre>"
    return {"text/html": said + _note(lost, words)}


def _first(kinds: Mapping[str, Message], texts: list[str]) -> Message | None:
    found = (k for sign, k in kinds.items() for text in texts if re.search(sign, text, re.I))
    return next(found, None)


def _note(lost: Message, words: Words) -> str:
    return f"<p><em>{escape(words('copy.not-shown', what=lost), quote=False)}</em></p>"


def _inert_html(html: str) -> tuple[str, Message | None]:
    """The HTML that can be kept, and what had to be left out."""
    html = "".join(_with_svg_as_img(html))
    lost = _first(_BY_TAG, [html])
    if lost == _SCRIPT and _CHART_LIBRARY.search(html):
        lost = _CHART
    kept = nh3.clean(
        html,
        clean_content_tags=_LIVE_TAGS,
        url_schemes={"https", "data"},
        url_relative="deny",
        attribute_filter=_own_pictures_only,
    )
    kept, elsewhere = re.subn(r'<img(?: (?!src=)[\w-]+="[^"<>]*")*>', "", kept)
    return kept, lost or (_PICTURE if elsewhere else None)


def _with_svg_as_img(html: str) -> Iterator[str]:
    at = start = depth = 0
    for edge in _SVG_EDGE.finditer(html):
        start = start if depth else edge.start()
        depth = max(0, depth + (1 if edge[0] == "<svg" else -1))
        svg = "" if depth else html[start : edge.end()]
        if _DRAWING.search(svg) and "<symbol" not in svg:  # a set of icons shows nothing
            if "xmlns=" not in svg.partition(">")[0]:
                svg = _UNQUOTED.sub(r'\1"\2"', svg)  # HTML takes those, and XML does not
                svg = svg.replace("<svg", '<svg xmlns="http://www.w3.org/2000/svg"', 1)
            yield html[at:start] + _img(SVG, images({SVG: svg})[SVG])
            at = edge.end()
    yield html[at:]


def _img(kind: str, content: str) -> str:
    return f'<img src="data:{kind};base64,{content}">'


def _is_visible(html: str) -> bool:
    return bool(re.search(r"<(img|hr)\b|(^|>)\s*[^\s<]", html))


def _own_pictures_only(_tag: str, name: str, value: str) -> str | None:
    if name == "src":
        return value if DATA_URL.fullmatch(value) else None
    return value if name not in ("href", "cite") or value.startswith("https:") else None
