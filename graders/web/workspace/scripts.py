"""The page's scripts: our own modules, and CodeMirror from the package nbclassic."""

import gzip
from functools import cache
from importlib.metadata import distribution
from importlib.resources import files
from pathlib import Path

from fastapi import APIRouter, HTTPException, Request, Response

from graders.store.folders import short_digest

router = APIRouter()
_EDITOR = (
    "lib/codemirror.js",
    "mode/python/python.js",
    "addon/edit/matchbrackets.js",
    "addon/comment/comment.js",
)


def _of_codemirror(name: str) -> str:
    path = distribution("nbclassic").locate_file(f"nbclassic/static/components/codemirror/{name}")
    return Path(str(path)).read_text("utf-8")


@cache
def editor_style() -> str:
    return _of_codemirror("lib/codemirror.css")


@cache
def _scripts() -> dict[str, tuple[str, bytes, bytes]]:
    """By name: a digest, the script, and the script compressed."""
    own = files("graders.web.workspace").joinpath("scripts").iterdir()
    found = {path.name: path.read_bytes() for path in own}
    found["codemirror.js"] = "\n".join(map(_of_codemirror, _EDITOR)).encode()
    return {name: (f'"{short_digest(js)}"', js, gzip.compress(js)) for name, js in found.items()}


@router.get("/scripts/{name}")
def script(request: Request, name: str) -> Response:
    if name not in _scripts():
        raise HTTPException(404)
    digest, content, compressed = _scripts()[name]
    headers = {"ETag": digest, "Cache-Control": "no-cache", "Vary": "Accept-Encoding"}
    if request.headers.get("If-None-Match") == digest:
        return Response(None, 304, headers)
    if "gzip" in request.headers.get("Accept-Encoding", ""):
        content, headers = compressed, headers | {"Content-Encoding": "gzip"}
    return Response(content, 200, headers, "text/javascript")
