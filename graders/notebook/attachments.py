"""The pictures of a Markdown cell, however they were put there, as plain attachments."""

import base64
import hashlib
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

SVG = "image/svg+xml"
KINDS = ("image/png", "image/jpeg", "image/gif", "image/webp", SVG)
DATA_URL = re.compile(r"data:(image/[\w+.-]{1,20});base64,([A-Za-z0-9+/=]+)")

Attachments = dict[str, dict[str, str]]
"""A cell's pictures are keyed by name, then by media type, and held in base64."""

_BASE64 = re.compile(r"[A-Za-z0-9+/=]+")
_PLAIN_NAME = re.compile(r"[\w.-]+", re.ASCII)
_TAG = re.compile(r"""<img\b[^<>]{0,500}?\bsrc\s*=\s*["']?([^\s"'<>]+)[^<>]{0,500}>""", re.I)
_ALT = re.compile(r"""\balt\s*=\s*(["'])([^\[\]]{0,200}?)\1""", re.I)
CODE = re.compile(r"(```.*?```|`[^`\n]+`)", re.S)
_PASTED = re.compile(rf"(\][(:] ?)?{DATA_URL.pattern}")


def images(bundle: Any) -> dict[str, str]:
    """The pictures of an attachment or an output, by kind, in base64."""
    found = {}
    for kind in KINDS if isinstance(bundle, dict) else ():
        lines = bundle.get(kind) if isinstance(bundle.get(kind), list) else [bundle.get(kind)]
        text = "".join(line for line in lines if isinstance(line, str))
        if kind == SVG and "<" in text:
            found[kind] = base64.b64encode(text.encode(errors="replace")).decode()
        elif _BASE64.fullmatch(text := "".join(text.split())):
            found[kind] = text
    return found


def without_pasted(text: str) -> tuple[str, Attachments]:
    """A pasted data: URL becomes a reference to an attachment, named after its content."""
    pasted: Attachments = {}

    def reference(url: re.Match[str]) -> str:
        bundle = {url[2].replace("jpg", "jpeg"): url[3]}
        pasted[name := _name(bundle)] = bundle
        return f"{url[1]}attachment:{name}" if url[1] else f"![](attachment:{name})"

    if "data:image/" in text:
        text = _PASTED.sub(reference, without_tags(text))
    return text, pasted


def attached(text: str, attachments: Mapping[str, Any]) -> tuple[str, Attachments]:
    """The text with each picture as `![…](attachment:NAME)`, and those that it refers to."""
    text, pasted = without_pasted(without_tags(text))
    kept: Attachments = {}
    for name, bundle in sorted({**attachments, **pasted}.items(), key=lambda kv: -len(kv[0])):
        plain = name if _PLAIN_NAME.fullmatch(name) else _name(bundle)
        text = renamed(text, name, plain)
        if f"attachment:{plain}" in text and (found := images(bundle)):
            kept[plain] = found
    return text, kept


def joined(
    text: str, attachments: Mapping[str, Any], more: str, others: Mapping[str, Any]
) -> tuple[str, dict[str, Any]]:
    """Two cells as one. Both may call their picture `image.png`."""
    together = dict(attachments)
    for name, bundle in others.items():
        free = name if together.get(name, bundle) == bundle else _name(bundle)
        more, together[free] = renamed(more, name, free), bundle
    return f"{text}\n\n{more}", together


def renamed(text: str, old: str, new: str) -> str:
    if old == new or not old:
        return text
    spellings = (old, *(quote(old, safe, errors="replace") for safe in ("", "!#$&'()*+,/:;=?@")))
    return re.sub(f"attachment:({'|'.join(map(re.escape, spellings))})", f"attachment:{new}", text)


def _name(bundle: Any) -> str:
    return f"picture-{hashlib.sha256(ascii(bundle).encode()).hexdigest()[:16]}"


def without_tags(text: str) -> str:
    """<img> is how a picture is resized in a notebook. Within code, it is only text."""

    def as_markdown(tag: re.Match[str]) -> str:
        alt = _ALT.search(tag[0])
        return f"![{alt[2] if alt else ''}]({tag[1]})"

    parts = CODE.split(text)
    return "".join(p if index % 2 else _TAG.sub(as_markdown, p) for index, p in enumerate(parts))
