"""What JupyterLab's MathJax reads and math-core does not, in the words that math-core knows."""

import re

from PIL import ImageColor

from graders.reports.tex_macros import Macro, argument, expanded

_SIZES = ("tiny", "scriptsize", "footnotesize", "small", "normalsize", "large", "Large", "LARGE")
_SYNONYMS = {
    **{rf"\{name}": Macro("") for name in (*_SIZES, "huge", "Huge", "nonumber", "notag", "hfill")},
    **{rf"\{name}": Macro("", 1) for name in ("label", "require", "vspace")},
    **{rf"\{name}": Macro(r"\text") for name in ("mbox", "hbox")},
    **{rf"\{name}": Macro(r"\mathbb") for name in ("mathds", "mathbbm")},
    **{rf"\{name}": Macro(r"\\") for name in ("newline", "cr")},
    **{rf"\{name}": Macro("{#2}", 2, "") for name in ("smash", "bbox")},
    **{rf"\{name}": Macro(rf"\text{{{name}}}") for name in ("TeX", "LaTeX")},
    **{rf"\{name}": Macro(r"\ldots") for name in ("dotsc", "dotso")},
    **{rf"\{name}": Macro(r"\cdots") for name in ("dotsb", "dotsi", "dotsm")},
    r"\displaylines": Macro(r"\begin{gathered}#1\end{gathered}", 1),
    r"\pmb": Macro(r"\boldsymbol"),
    r"\substack": Macro(r"\begin{subarray}{c}#1\end{subarray}", 1),
    r"\matrix": Macro(r"\begin{matrix}#1\end{matrix}", 1),
    r"\pmatrix": Macro(r"\begin{pmatrix}#1\end{pmatrix}", 1),
    r"\cases": Macro(r"\begin{cases}#1\end{cases}", 1),
    r"\cancelto": Macro(r"{\cancel{#2}}^{#1}", 2),
    r"\colorbox": Macro(r"\boxed{\text{#2}}", 2),
    r"\textcolor": Macro(r"{\color[#1]{#2}#3}", 3, ""),
    r"\href": Macro("{#2}", 2),
}
_ENVIRONMENTS = {
    **dict.fromkeys(("align", "alignat", "alignedat", "flalign", "split"), ("aligned", "")),
    **dict.fromkeys(("gather", "multline"), ("gathered", "")),
    "eqnarray": ("darray", "{rcl}"),
    "smallmatrix": ("matrix", ""),
}
_EDGE = re.compile(r"\\(begin|end)\s*\{([a-zA-Z]+)\*?\}((?:(?<=at\})|(?<=at\*\}))\{\d+\})?")
_GROUP = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}"
_SPELLINGS = [
    (re.compile(pattern), known)
    for pattern, known in (
        (r"\\(begin|end)\{(equation\*?|displaymath)\}", " "),
        (r"\\\\\[[\d.]+[a-z]{2}\]", r"\\\\"),
        (r"\\tag\s*\{([^{}]*)\}", r"\\qquad\\text{(\1)}"),
        (r"\\tag\*\s*\{([^{}]*)\}", r"\\qquad\\text{\1}"),
        (r"\\(left|right|[bB]igg?[lr]?)\s*<", r"\\\1\\langle "),
        (r"\\(left|right|[bB]igg?[lr]?)\s*>", r"\\\1\\rangle "),
        (r"(\\begin\{(?:aligned|gathered|array)\})\[[tbc]\]", r"\1"),
        (rf"\\operatorname\*?(?=\{{[^{{}}]*\\(?:math|text))({_GROUP})", r"\\mathop{\\mathrm\1}"),
        (rf"\\mathop\s*({_GROUP})\s*(?:\\limits\s*)?_\s*({_GROUP}|\\?\w+)", r"\\underset{\2}\1\\,"),
        (r"\\color\[\]", r"\\color"),
    )
]
_COLOUR = re.compile(r"\\color\s*\{(#[0-9a-fA-F]{3}|#[0-9a-fA-F]{6}|[a-z]+)\}")
_TEXT = re.compile(r"\\text(?:rm|bf|it|sf|tt|normal)?(?=\s*\{)")
_MATH_IN_TEXT = re.compile(r"(?<!\\)\$(.+?)\$|\\\((.+?)\\\)", re.S)
_NESTING = re.compile(r"\\(?:begin|end|left|right)(?![a-zA-Z])|\\.|[{}]")


def respelt(latex: str, macros: dict[str, Macro]) -> str:
    """The same formula. Raises ValueError if it is not well formed."""
    latex = expanded(latex, _SYNONYMS | macros)
    for pattern, known in _SPELLINGS:
        latex = pattern.sub(known, latex)
    latex = _with_plain_texts(_COLOUR.sub(_in_rgb, latex))
    if _has_lines(latex):  # browsers break no line outside a table
        latex = f"\\begin{{gathered}}{latex}\n\\end{{gathered}}"
    return _EDGE.sub(_edge, latex)


def _edge(found: re.Match[str]) -> str:
    """JupyterLab numbers no equation, so each environment becomes one without numbers."""
    if found[2] not in _ENVIRONMENTS:
        return found[0]
    name, columns = _ENVIRONMENTS[found[2]]
    return rf"\begin{{{name}}}{columns}" if found[1] == "begin" else rf"\end{{{name}}}"


def _in_rgb(found: re.Match[str]) -> str:
    """MathJax takes any colour of CSS."""
    red, green, blue, *_ = ImageColor.getrgb(found[1])
    return rf"\color[RGB]{{{red},{green},{blue}}}"


def _with_plain_texts(latex: str) -> str:
    """A formula within a text comes out of it, and the signs that are left there are only text."""
    done, at = "", 0
    while command := _TEXT.search(latex, at):
        done += latex[at : command.start()]
        text, at = argument(latex, command.end())
        parts = _MATH_IN_TEXT.split(text)
        plain = [command[0] + "{" + re.sub(r"(?<!\\)([_&#])", r"\\\1", t) + "}" for t in parts[::3]]
        inner = [f"{{{a or b}}}" for a, b in zip(parts[1::3], parts[2::3], strict=True)]
        done += "{" + "".join(map(str.__add__, plain, [*inner, ""])) + "}"
    return done + latex[at:]


def _has_lines(latex: str) -> bool:
    depth = 0
    for token in _NESTING.findall(latex):
        depth += (token in ("{", r"\begin", r"\left")) - (token in ("}", r"\end", r"\right"))
        if token == r"\\" and not depth:
            return True
    return False
