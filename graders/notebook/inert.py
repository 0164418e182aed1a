"""Students' text and outputs, made harmless: Formgrader shows them inside the instructor's Lab."""

import re
from collections.abc import Container
from typing import Any

import nh3

from graders.notebook.attachments import DATA_URL, images

_TAG = re.compile(r"<(?=[A-Za-z/!?])")
_UNSAFE_LINK = re.compile(
    r"\](?=[(:])(?!.\s*(?:https?://|attachment:|[\w./-]+\.(?:png|jpe?g|gif)[)\s]))"
)
_ATTACHMENT = re.compile(r"(?<=\])([(:]\s*attachment:)([\w.%-]+(?![^)\s]))?", re.ASCII)
_TEX_LINK = re.compile(r"\\(?=href|require|style|class|cssId|unicode|mmlToken)")
_SHOWN = ("image/png", "image/jpeg")  # as an output, by Formgrader


def inert_markdown(text: str, attached: Container[str]) -> str:
    """A space breaks each tag and each doubtful link, and changes neither code nor formulas."""
    # Formgrader cannot show a notebook that refers to a missing attachment.
    text = _ATTACHMENT.sub(lambda link: link[0] if link[2] in attached else f" {link[0]}", text)
    return _TEX_LINK.sub(r"\\ ", _UNSAFE_LINK.sub("] ", _TAG.sub("< ", text)))


def inert_output(output: dict[str, Any]) -> dict[str, Any]:
    """An output in the notebook format, with only text, pictures and cleaned HTML."""
    if (given := output.get("data")) is None:
        return output
    pictures = images(given)
    shown = {kind: text for kind, text in pictures.items() if kind in _SHOWN}
    data = {"text/plain": given.get("text/plain") or " ", **shown}
    if pictures and not shown:  # in an <img>, an SVG runs nothing and loads nothing
        data["text/html"] = '<img src="data:{};base64,{}">'.format(*pictures.popitem())
    elif "text/html" in given:
        data["text/html"] = nh3.clean(
            given["text/html"],
            url_schemes={"https", "data"},
            url_relative="deny",
            attribute_filter=_own_pictures_only,
        )
    return output | {"data": data}


def _own_pictures_only(_tag: str, name: str, value: str) -> str | None:
    if name == "src":
        return value if DATA_URL.fullmatch(value) else None
    return value if name not in ("href", "cite") or value.startswith("https:") else None
