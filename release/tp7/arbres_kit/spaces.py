"""Non-breaking and invisible spaces, which come with pasted code and which Python refuses."""

from __future__ import annotations

import ast
import re
import warnings

_WIDE = "\u00a0\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u202f\u205f\u3000"
_INVISIBLE = "\u200b\u2060\ufeff"
_PLAIN = str.maketrans(_WIDE, " " * len(_WIDE), _INVISIBLE)
_FIELD = re.compile(r"\{\{|\{[^{}]*\}")
_TOKEN = re.compile(
    rf"""(?P<kept>\#[^\n]*|^[ \t]*(?:![^=]|%[A-Za-z%])[^\n]*)
    |(?P<string>(?:\b[rRbBfFuU]{{1,2}})?
        (?:(?P<long>'''|\"\"\")(?:\\.|[^\\])*?(?:(?P=long)|\\?\Z)
        |(?P<short>['"])(?:\\.|[^\\\n])*?(?:(?P=short)|\\?$)))
    |[{_WIDE}{_INVISIBLE}]""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)


def with_plain_spaces(code: str) -> str:
    """Comments, IPython's own lines and valid strings keep theirs."""
    if code.translate(_PLAIN) == code or _is_python(code):
        return code
    return _TOKEN.sub(_mended, code)


def _mended(token: re.Match[str]) -> str:
    text = token[0]
    if not token["string"]:
        return text if token["kept"] else text.translate(_PLAIN)
    if text.translate(_PLAIN) == text or _is_python(text):
        return text
    return _FIELD.sub(lambda field: field[0].translate(_PLAIN), text)  # an f-string's code


def _is_python(code: str) -> bool:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True
