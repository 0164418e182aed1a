"""LaTeX as the MathML that browsers draw. `math.css` adds what they leave out, such as strokes."""

import re
from xml.etree.ElementTree import Element, ParseError, SubElement, fromstring, tostring

import nh3
from math_core import LatexError, LatexToMathML

from graders.reports.tex_macros import LONGEST, Macro
from graders.reports.tex_spellings import respelt

_TAGS = {
    *("math", "mrow", "mi", "mn", "mo", "mtext", "mspace", "mfrac", "msqrt", "mroot", "mstyle"),
    *("msub", "msup", "msubsup", "munder", "mover", "munderover", "mtable", "mtr", "mtd"),
    *("mpadded", "mphantom", "menclose", "mmultiscripts", "mprescripts"),
}
_ATTRIBUTES = {
    *("display", "displaystyle", "mathvariant", "stretchy", "symmetric", "form", "accent"),
    *("linethickness", "movablelimits", "largeop", "notation", "scriptlevel", "accentunder"),
    *("minsize", "maxsize", "lspace", "rspace", "width", "style"),
}
_CLEANER = nh3.Cleaner(tags=_TAGS | {"b", "i", "code"}, attributes={"*": _ATTRIBUTES})
_CONVERTER = LatexToMathML(allow_unreliable_rendering=True, fancy_error=False)
# math-core bounds neither the size of what a definition gives, nor its own recursion.
_DEFINITION = re.compile(r"\\([egx]?def|(future)?let|[a-z]+command|global)(?![a-zA-Z])")
_MOST_NESTINGS = 800
_COLOUR = re.compile(r"color:(#[0-9A-F]{6})")
# Chromium draws a combining accent beside its letter, or not at all.
_SPACING = {"\N{COMBINING CIRCUMFLEX ACCENT}": "ˆ", "\N{COMBINING RIGHT ARROW ABOVE}": "→"}
_BREAKS, _SHORT = set("=<>≤≥≈≠+−⇒⇔⟹⟺→"), 10


def mathml(latex: str, display: bool, macros: dict[str, Macro]) -> str | None:
    """Inert markup, or None if the formula is not valid or could expand without end."""
    try:
        math = _converted(latex, display, macros)
        for element in math.iter():
            if element.tag in ("mover", "munder"):
                _mend_accent(element)
            elif element.tag == "mtable" and len(element):
                _mend_last_line(element)
            _move_style(element)
        _let_wrap(math)
        if display:
            math.set("tabindex", "0")  # it may scroll
        return tostring(math, encoding="unicode", short_empty_elements=False)
    except (LatexError, ParseError, RecursionError, ValueError):
        return None


def _converted(latex: str, display: bool, macros: dict[str, Macro]) -> Element:
    if len(latex) > LONGEST:
        raise ValueError("The formula is too long.")
    latex = respelt(latex, macros)
    if _DEFINITION.search(latex) or latex.count("{") + latex.count("\\") > _MOST_NESTINGS:
        raise ValueError("The formula could exhaust the converter.")
    markup = _CONVERTER.convert_with_local_state(latex, displaystyle=display)
    return fromstring(_CLEANER.clean(markup).replace("&nbsp;", "\xa0"))


def _mend_accent(element: Element) -> None:
    """Few fonts stretch an overline, so it becomes a border."""
    accent = element[-1]
    if accent.text == "\N{COMBINING LOW LINE}":
        element.attrib = {"notation": "top" if element.tag == "mover" else "bottom"}
        element.tag = "menclose"
        element.remove(accent)
    elif accent.text in _SPACING:
        accent.text = _SPACING[accent.text]
        element.set("accent", "false" if accent.text == "→" else "true")  # a smaller arrow


def _mend_last_line(table: Element) -> None:
    """The line below a table comes as an empty row, which is only one cell wide."""
    last = table[-1]
    if len(last) == 1 and not len(last[0]) and "border-top" in last[0].get("style", ""):
        table.set("style", f"{table.get('style', '')}border-bottom")
        table.remove(last)


def _move_style(element: Element) -> None:
    """The service's pages allow no `style` attribute, so `math.css` reads it in `data-style`."""
    style = element.attrib.pop("style", "")
    if colour := _COLOUR.match(style):
        element.set("mathcolor", colour[1])
    elif style:
        element.set("data-style", style.replace(" ", ""))


def _let_wrap(math: Element) -> None:
    """Cut a long formula before its signs, into rows that can wrap on a narrow page."""
    terms = list(math)
    del math[:]
    row, depth = SubElement(math, "mrow"), 0
    for term in terms:
        sign = term.text if term.tag == "mo" and len(terms) > _SHORT else None
        depth += (sign in ("(", "[", "{")) - (sign in (")", "]", "}"))
        after_operand = len(row) and (row[-1].tag != "mo" or row[-1].text in (")", "]", "|"))
        if sign in _BREAKS and after_operand and (depth <= 0 or len(row) > 2 * _SHORT):
            row = SubElement(math, "mrow")
            SubElement(row, "mi")  # so that the sign keeps the spacing of an infix
        row.append(term)
