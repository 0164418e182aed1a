"""Students' text and outputs, made harmless: Formgrader shows them inside the instructor's Lab."""

import re
from collections.abc import Container
from typing import Any

import nh3

from graders.sandbox.wire import Error, Output, Stream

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


def inert_output(output: Output, count: int) -> dict[str, Any]:
    """An output in the notebook format, with only text, pictures and cleaned HTML."""
    if isinstance(output, Stream):
        return {"output_type": "stream", "name": output.name, "text": output.text}
    if isinstance(output, Error):
        return {
            "output_type": "error",
            "ename": output.name,
            "evalue": output.message,
            "traceback": output.traceback,
        }
    data = {"text/plain": output.data.get("text/plain") or " ", **_images(output.data)}
    if "text/html" in output.data:
        data["text/html"] = nh3.clean(
            output.data["text/html"], url_schemes={"https"}, url_relative="deny"
        )
    if output.result:
        return {
            "output_type": "execute_result",
            "execution_count": count,
            "data": data,
            "metadata": {},
        }
    return {"output_type": "display_data", "data": data, "metadata": {}}
