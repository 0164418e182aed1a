"""The remedies that the commands name, reworded for someone who is in a browser."""

import re

_REWORDED = {
    r"run `arbres release (\S+)`": r"release \1",
    r"run `arbres grade (\S+)`": r"wait a moment, or press “Grade what waits” on the page of \1",
    r"\. To rename a student, use `[^`]*`": "",
    r": `arbres status` shows the ids": ": the Students page shows the ids",
    r", in `arbres submissions \S+ \S+`": "",
    r"\(check `arbres due` and ": "(check the due date and ",
    r"run this again with --encoding, such as --encoding ": "send it with its encoding, such as ",
    r"give --encoding": "give its encoding",
    r"another --encoding": "another encoding",
    r"Give --column": "Give the column's title",
    r"--scale takes": "A scale is",
    r"c\.Term\.weights leaves": "the weights leave",
    r"c\.Term\.drop_lowest is (\d+)\. Name more, or change c\.Term\.": (
        r"the rules drop the lowest \1. Tick more assignments, or change the rules."
    ),
}


def for_browser(said: object) -> str:
    text = str(said)
    for command, reworded in _REWORDED.items():
        text = re.sub(command, reworded, text)
    return text
