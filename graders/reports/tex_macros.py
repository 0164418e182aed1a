"""LaTeX's macros, expanded within bounds: three lines can define one that fills the memory."""

import re
from typing import NamedTuple

LONGEST = 4000
_MOST_STEPS = 500
_COMMAND = re.compile(r"\\(?:[a-zA-Z]+|.)", re.S)
_TOKEN = re.compile(rf"{_COMMAND.pattern}|\S", re.S)
_DEFINITION = re.compile(
    r"\\(?P<how>def|let|(?:re)?newcommand|providecommand|DeclareMathOperator)(?P<star>\*?)\s*"
    r"(?:\{\s*(?P<braced>\\[a-zA-Z]+)\s*\}|(?P<bare>\\[a-zA-Z]+))\s*=?"
    r"(?:\[(?P<count>\d)\](?:\[(?P<default>[^\]]{0,100})\])?|(?P<listed>(?:#\d){0,9}))"
)
_OPTION = re.compile(r"\s*\[([^\]]*)\]")


class Macro(NamedTuple):
    body: str
    arguments: int = 0
    default: str | None = None
    """The value of the first argument, if it is optional."""


def definitions(text: str) -> dict[str, Macro]:
    """The macros that a text defines. As in JupyterLab, they hold beyond their own formula."""
    macros: dict[str, Macro] = {}
    for found in _DEFINITION.finditer(text):
        try:
            _define(found, macros)
        except ValueError:
            break
    return macros


def expanded(latex: str, macros: dict[str, Macro]) -> str:
    """The formula without its definitions and macros. Raises ValueError if that has no end."""
    macros, at, steps = dict(macros), 0, 0
    while command := _COMMAND.search(latex, at):
        if found := _DEFINITION.match(latex, at := command.start()):
            body, end = "", _define(found, macros)
        elif macro := macros.get(command[0]):
            body, end = _applied(macro, latex, command.end())
        else:
            at = command.end()
            continue
        latex, steps = _joined(_joined(latex[:at], body), latex[end:]), steps + 1
        if steps > _MOST_STEPS or len(latex) > LONGEST:
            raise ValueError("The macros expand too far.")
    return latex


def argument(latex: str, at: int) -> tuple[str, int]:
    """The next token, or the inside of the next group, and where it ends."""
    start, depth = None, 0
    for token in _TOKEN.finditer(latex, at, at + LONGEST):
        depth += (token[0] == "{") - (token[0] == "}")
        if depth < 0:
            break
        if not depth:
            return token[0] if start is None else latex[start : token.start()], token.end()
        start = start or token.end()
    raise ValueError("An argument is missing.")


def _define(found: re.Match[str], macros: dict[str, Macro]) -> int:
    body, end = argument(found.string, found.end())
    if found["how"] == "DeclareMathOperator":
        body = rf"\operatorname{found['star']}{{{body}}}"
    count = int(found["count"] or len(found["listed"]) // 2)
    macros[found["braced"] or found["bare"]] = Macro(body, count, found["default"])
    return end


def _applied(macro: Macro, latex: str, at: int) -> tuple[str, int]:
    values: dict[str, str] = {}
    if macro.default is not None:
        option = _OPTION.match(latex, at)
        values["#1"], at = (option[1], option.end()) if option else (macro.default, at)
    for number in range(len(values) + 1, macro.arguments + 1):
        values[f"#{number}"], at = argument(latex, at)
    body = ""
    for part in re.split(r"(#\d)", macro.body):
        if len(body := _joined(body, values.get(part, part))) > LONGEST:
            break
    return body, at


def _joined(left: str, right: str) -> str:
    """A command that ends `left` must not run into a letter that starts `right`."""
    runs_on = right[:1].isalpha() and re.search(r"\\[a-zA-Z]+\Z", left[-40:])
    return f"{left} {right}" if runs_on else left + right
