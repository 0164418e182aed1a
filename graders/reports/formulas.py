"""LaTeX as the MathML that browsers draw. `math.css` adds what they leave out, such as strokes."""

import re
from functools import lru_cache
from html import unescape
from xml.etree.ElementTree import Element, SubElement, tostring

from latex2mathml.converter import convert_to_element
from markupsafe import escape

TAGS = {
    *("math", "mrow", "mi", "mn", "mo", "mtext", "mspace", "mfrac", "msqrt", "mroot", "mstyle"),
    *("msub", "msup", "msubsup", "munder", "mover", "munderover", "mtable", "mtr", "mtd"),
    *("mpadded", "mphantom", "menclose"),
}
ATTRIBUTES = {
    *("display", "displaystyle", "mathvariant", "stretchy", "fence", "form", "accent"),
    *("linethickness", "columnalign", "movablelimits", "notation", "scriptlevel", "accentunder"),
    *("columnlines", "rowlines", "columnspacing", "minsize", "maxsize", "lspace", "rspace"),
}

_LONGEST = 4000
_MACRO = re.compile(r"\\(def|(re)?newcommand|newenvironment|DeclareMathOperator)")
_ALIGNED = ("align*", "")
_ENVIRONMENTS = {
    **dict.fromkeys(("align", "aligned", "alignat", "alignedat", "flalign", "split"), _ALIGNED),
    **dict.fromkeys(("gather", "gathered", "multline"), ("array", "{c}")),
    "eqnarray": ("array", "{rcl}"),
    "dcases": ("cases", ""),
}
_EDGE = re.compile(r"\\(begin|end)\s*\{([a-zA-Z]+)\*?\}((?:(?<=at\})|(?<=at\*\}))\{\d+\})?")
_GROUP = r"\{(?:[^{}]|\{[^{}]*\})*\}"
_SPELLINGS = [
    (re.compile(pattern), known)
    for pattern, known in (
        (r"\\(begin|end)\{(equation\*?|displaymath)\}|\\(nonumber|notag)\b|\\label\{[^{}]*\}", ""),
        (r"\\require\{[^{}]*\}", ""),
        (r"\\\\\[[\d.]+[a-z]{2}\]", r"\\\\"),
        (rf"\\cancelto\s*({_GROUP})\s*({_GROUP})", r"{\\cancel\2}^\1"),
        (r"\\(mathds|mathbbm)\b", r"\\mathbb"),
        (r"\\bm\b", r"\\boldsymbol"),
        (r"\\arg(min|max)(?![a-zA-Z])", r"\\operatorname*{arg\1}"),
        (r"\\tag\*?\{([^{}]*)\}", r"\\qquad\\text{(\1)}"),
    )
]
_BREAKS, _SHORT = set("=<>≤≥≈≠+−⇒⇔⟹⟺→"), 10


@lru_cache(maxsize=1024)
def mathml(latex: str, display: bool) -> str:
    """Not yet cleaned. The source is shown if it is not valid, or could expand without end."""
    as_typed = f"<code>{escape(latex)}</code>"
    if len(latex) > _LONGEST or _MACRO.search(latex):
        return as_typed
    try:
        math = convert_to_element(_respelt(latex), display="block" if display else "inline")
    except Exception:  # latex2mathml's errors have no common base
        return as_typed
    for element in math.iter():
        element.text = element.text and unescape(element.text)
        if element.tag == "mi" and (element.text or "").startswith("\\") and element.text != "\\":
            return as_typed  # an unknown command
    _let_wrap(math)
    return tostring(math, encoding="unicode", short_empty_elements=False)


def _respelt(latex: str) -> str:
    """In the words that latex2mathml knows."""

    def edge(found: re.Match[str]) -> str:
        if found[2] not in _ENVIRONMENTS:
            return found[0]
        name, columns = _ENVIRONMENTS[found[2]]
        return rf"\begin{{{name}}}{columns}" if found[1] == "begin" else rf"\end{{{name}}}"

    for pattern, known in _SPELLINGS:
        latex = pattern.sub(known, latex)
    outside = re.sub(rf"(?s)\\begin\b.*\\end\b|\\substack{_GROUP}", "", latex)
    if r"\\" in outside:  # browsers break no line outside a table
        latex = rf"\begin{{gathered}}{latex}\end{{gathered}}"
    return _EDGE.sub(edge, latex)


def _let_wrap(math: Element) -> None:
    """Cut a long formula before its signs, into rows that can wrap on a narrow page."""
    if len(math) != 1 or math[0].tag != "mrow" or len(terms := list(math[0])) <= _SHORT:
        return
    math.remove(math[0])
    row, depth = SubElement(math, "mrow"), 0
    for term in terms:
        sign = term.text if term.tag == "mo" else None
        depth += (sign in ("(", "[", "{")) - (sign in (")", "]", "}"))
        after_operand = len(row) and (row[-1].tag != "mo" or row[-1].text in (")", "]", "|"))
        if sign in _BREAKS and after_operand and (depth <= 0 or len(row) > 2 * _SHORT):
            row = SubElement(math, "mrow")
            SubElement(row, "mi")  # so that the sign keeps the spacing of an infix
        row.append(term)
