"""What a cell gave, for the page and for programs. All of it is inert."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Annotated, Any

import msgspec
from jinja2 import ChoiceLoader, PackageLoader, Template
from msgspec import Meta, Struct

from graders.kit.messages import Words
from graders.kit.report import Report
from graders.kit.selfcheck import SKIPPED
from graders.notebook.inert import inert_output
from graders.records.written_work import shown_outputs
from graders.reports.environment import templates
from graders.reports.pictures import Gallery
from graders.sandbox.host.wire import Error, Output, Rich, in_notebook_format
from graders.sandbox.watch import SLIDER

MOST_SLIDERS = 20
_WIDGET = "application/vnd.jupyter.widget-view+json"
_FRAME = re.compile(r'File "[^"]*", line (\d+).*\n\s*(\S.*)')
_CELL_FILE = re.compile(r'File "<[^"]*>", | \(<[^<>]*>, line \d+\)$')


class Slider(Struct):
    name: Annotated[str, Meta(max_length=200)]
    shown: Annotated[str, Meta(max_length=200)]
    position: int
    last: int


@dataclass
class CellOutput:
    """All that is shown below one cell."""

    outputs: Sequence[Output] = ()
    reports: list[Report] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def error(self) -> Error | None:
        return next((output for output in self.outputs if isinstance(output, Error)), None)

    def asked_checks(self) -> list[str]:
        """The names that the cell's own code gave to the self-check."""
        shown = (output for output in self.outputs if isinstance(output, Rich))
        return list(dict.fromkeys(o.data[SKIPPED][:80] for o in shown if SKIPPED in o.data))[:20]

    def _sliders(self) -> Iterator[Slider]:
        for output in (output for output in self.outputs if isinstance(output, Rich)):
            with suppress(KeyError, msgspec.DecodeError):
                yield msgspec.json.decode(output.data[SLIDER], type=Slider)

    def _plain(self, words: Words) -> list[dict[str, Any]]:
        ours = {SKIPPED, SLIDER, *([_WIDGET] if any(self._sliders()) else [])}
        kept = (o for o in self.outputs if not (isinstance(o, Rich) and ours & o.data.keys()))
        return [inert_output(in_notebook_format(output, 1), words) for output in kept]

    def in_notebook_format(self, words: Words) -> list[dict[str, Any]]:
        said = [Rich({"text/plain": repr(report)}, False) for report in self.reports]
        return [*self._plain(words), *(in_notebook_format(output, 1) for output in said)]

    def html(self, words: Words) -> str:
        error = self.error
        return _template(words).render(
            sliders=list(self._sliders())[:MOST_SLIDERS],
            shown=shown_outputs(o for o in self._plain(words) if "ename" not in o),
            gallery=Gallery(),
            error=error and f"{error.name}: {_CELL_FILE.sub('', error.message)}".strip(": "),
            traceback=_CELL_FILE.sub("", "\n".join(error.traceback[:-1])) if error else "",
            reports=self.reports,
            notes=self.notes,
        )


@cache
def _template(words: Words) -> Template:
    loader = ChoiceLoader([PackageLoader("graders.workspace"), PackageLoader("graders.reports")])
    return templates(words).overlay(loader=loader).get_template("output.html")


def line_of(error: Error, texts: Mapping[str, str], own: str) -> tuple[str, int] | None:
    """The key and the number of the innermost line of the student's in which an error arose.

    Frames do not name their cell, so a line is known by its number and its text. The cell whose
    key is `own` is tried first.
    """
    for number, code in reversed(_FRAME.findall("\n".join(error.traceback))):
        for key in sorted(texts, key=lambda key: key != own):
            lines = texts[key].split("\n")
            blank = next((n for n, line in enumerate(lines) if line.strip()), 0)  # IPython's skip
            for at in (int(number[:9]), int(number[:9]) + blank):
                if 0 < at <= len(lines) and lines[at - 1].strip() == code.strip():
                    return key, at
    return None
