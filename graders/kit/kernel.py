"""What the kit does around every cell of the notebook, once it is imported under IPython."""

from __future__ import annotations

import sys
import textwrap
from typing import Any

from .cells_to_run import cells_to_run
from .definitions import Definitions
from .history import History
from .language import LANGUAGE
from .messages import Words
from .own_modules import OwnModules
from .packages import absent, missing_report
from .report import Report, VerificationError
from .spaces import with_plain_spaces

DEFINITIONS = Definitions()
HISTORY = History()
OWN_MODULES = OwnModules()


def show(report: Report) -> None:
    if "IPython" in sys.modules:
        sys.modules["IPython"].display.display(report)
    else:
        print(report)


def watch_cells() -> None:
    if not (shell := sys.modules.get("IPython") and sys.modules["IPython"].get_ipython()):
        return

    def before_cell(info: Any) -> None:
        DEFINITIONS.starting(_as_run(info.raw_cell), shell.user_ns)
        HISTORY.starting(info.raw_cell)

    def after_cell(result: Any) -> None:
        if not (info := getattr(result, "info", None)):
            return
        code, words = _as_run(info.raw_cell), Words(LANGUAGE)
        error = result.error_before_exec or result.error_in_exec
        failure = "" if isinstance(error, VerificationError | None) else type(error).__name__
        DEFINITIONS.ended(code, getattr(info, "cell_id", None), failure, shell.user_ns)
        OWN_MODULES.note()
        if error:
            HISTORY.failed(error)
        if code != info.raw_cell:
            print(textwrap.fill(words("check.spaces"), 90))
        if report := _explained(error, words):
            show(report)

    HISTORY.recall(shell, DEFINITIONS)
    shell.events.register("pre_run_cell", before_cell)
    shell.events.register("post_run_cell", after_cell)
    shell.input_transformers_cleanup.insert(0, _respaced)


def _as_run(cell: str) -> str:
    """A cell magic's text need not be Python."""
    return cell if cell.lstrip().startswith("%%") else with_plain_spaces(cell)


def _respaced(lines: list[str]) -> list[str]:
    cell = "".join(lines)
    return lines if (code := _as_run(cell)) == cell else code.splitlines(keepends=True)


def _explained(error: BaseException | None, words: Words) -> Report | None:
    if isinstance(error, ImportError) and (names := absent()):
        return missing_report(names, words)
    if isinstance(error, NameError):
        return cells_to_run([error.name or ""], words)
    return None
