"""Pictures as <img> tags that hold their own data, within a budget. An SVG there runs nothing."""

import base64
import io
import warnings
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import unquote

from markupsafe import Markup
from PIL import Image, ImageOps

from graders.notebook.attachments import SVG

PAGE_BYTES = 6_000_000
MOST_PICTURES = 100
_KEPT_BYTES = 400_000  # a larger picture is reduced
_LARGEST_SVG, _LARGEST_FILE = 2_000_000, 30_000_000
_MOST_PIXELS, _LONGEST_SIDE = 64_000_000, 1600
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP")


class Gallery:
    """The pictures of one page. `folder` holds the files handed in beside the notebook."""

    def __init__(self, folder: Path | None = None) -> None:
        self._folder, self._room, self._left = folder, PAGE_BYTES, MOST_PICTURES

    def tag(self, bundle: Mapping[str, str], alt: str) -> Markup | None:
        """`bundle` is base64 by kind. None if it is no picture, or if the page is full."""
        for kind, text in bundle.items():
            try:
                return self._tag(base64.b64decode(text), kind == SVG, alt)
            except ValueError:
                continue
        return None

    def file_tag(self, address: str, alt: str) -> Markup | None:
        if not self._folder:
            return None
        try:
            path = (self._folder / unquote(address)).resolve()
            if path.is_relative_to(self._folder.resolve()) and path.stat().st_size < _LARGEST_FILE:
                return self._tag(path.read_bytes(), path.suffix.lower() == ".svg", alt)
        except (OSError, ValueError):
            pass
        return None

    def _tag(self, content: bytes, is_svg: bool, alt: str) -> Markup | None:
        self._left -= 1
        if self._left < 0 or not (fitted := _svg(content) if is_svg else _raster(content)):
            return None
        kind, content = fitted
        if len(content) > self._room:
            return None
        self._room -= len(content)
        data = base64.b64encode(content).decode()
        return Markup('<img src="data:{};base64,{}" alt="{}">').format(kind, data, alt)


def _svg(content: bytes) -> tuple[str, bytes] | None:
    return (SVG, content) if len(content) <= _LARGEST_SVG and b"<svg" in content else None


def _raster(content: bytes) -> tuple[str, bytes] | None:
    """Its true kind, and itself or a reduced copy."""
    try:
        with warnings.catch_warnings(action="ignore"):
            image = Image.open(io.BytesIO(content), formats=_FORMATS)
            if image.width * image.height > _MOST_PIXELS:
                return None
            if len(content) <= _KEPT_BYTES and max(image.size) <= 3 * _LONGEST_SIDE:
                return f"image/{image.format}".lower().replace("mpo", "jpeg"), content
            image.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE), reducing_gap=1)
            upright = ImageOps.exif_transpose(image).convert("RGBA")
        paper, reduced = Image.new("RGB", upright.size, "white"), io.BytesIO()
        paper.paste(upright, mask=upright)
        paper.save(reduced, "JPEG", quality=80)
    except Exception:  # Pillow's errors on a damaged file have no common base
        return None
    return "image/jpeg", reduced.getvalue()
