"""Students' text and outputs, made harmless: Formgrader shows them inside the instructor's Lab."""

import re
from collections.abc import Container
from typing import Any

import nh3

_TAG = re.compile(r"<(?=[A-Za-z/!?])")
_UNSAFE_LINK = re.compile(
    r"\](?=[(:])(?!.\s*(?:https?://|attachment:|[\w./-]+\.(?:png|jpe?g|gif)[)\s]))"
)
_ATTACHMENT = re.compile(r"(?<=\])([(:]\s*attachment:)([\w.%-]+(?![^)\s]))?", re.ASCII)
_TEX_LINK = re.compile(r"\\(?=href|require|style|class|cssId|unicode|mmlToken)")
_BASE64 = re.compile(r"[A-Za-z0-9+/=\s]+")
_IMAGES = ("image/png", "image/jpeg")


def inert_markdown(text: str, attached: Container[str]) -> str:
    """A space breaks each tag and each doubtful link, and changes neither code nor formulas."""
    # Formgrader cannot show a notebook that refers to a missing attachment.
    text = _ATTACHMENT.sub(lambda link: link[0] if link[2] in attached else f" {link[0]}", text)
    return _TEX_LINK.sub(r"\\ ", _UNSAFE_LINK.sub("] ", _TAG.sub("< ", text)))


def _images(data: Any) -> dict[str, str]:
    found = [(kind, data.get(kind)) for kind in _IMAGES] if isinstance(data, dict) else []
    return {kind: text for kind, text in found if isinstance(text, str) and _BASE64.fullmatch(text)}


def inert_attachments(attachments: dict[str, Any]) -> dict[str, Any]:
    named = {name: data for name, data in attachments.items() if name.isprintable()}
    return {name: images for name, data in named.items() if (images := _images(data))}


def inert_output(output: dict[str, Any]) -> dict[str, Any]:
    """An output in the notebook format, with only text, pictures and cleaned HTML."""
    if (given := output.get("data")) is None:
        return output
    data = {"text/plain": given.get("text/plain") or " ", **_images(given)}
    if "text/html" in given:
        data["text/html"] = nh3.clean(
            given["text/html"], url_schemes={"https"}, url_relative="deny"
        )
    return output | {"data": data}
