"""What a course's nbgrader_config.py must gain, for nothing else about the course to change."""

import re
from pathlib import Path

from nbgrader.preprocessors import ClearSolutions
from traitlets.config import Config

from graders.course.folder import CONFIG, Course
from graders.course.settings import use_arbres, uses_arbres
from graders.errors import ArbresError
from graders.notebook.master import other_language, read_master

_KEPT = ("AssignLatePenalties.plugin_class", "ClearMarkScheme.enforce_metadata")
_COMMON_WORDS = {
    "en": {"the", "of", "and", "that", "is", "with", "your", "returns", "function", "write"},
    "fr": {"le", "la", "les", "des", "une", "et", "qui", "est", "vous", "dans", "fonction"},
}


def config_file(course: Course, here: Path) -> Path:
    """The file whose settings are read last."""
    found = (path for path in (course.root / CONFIG, here / CONFIG) if path.is_file())
    return next(found, course.root / CONFIG)


def added_settings(course: Course, assignment: str) -> str:
    """The lines to add at the end of the configuration. None are, if it has `use_arbres`."""
    config = course.config
    if uses_arbres(config):
        return ""
    for other in course.assignments():
        if language := other_language(map(read_master, course.sources(other))):
            raise ArbresError(
                f"{other} is in {language}, and nbgrader could not grade it once the course calls "
                "use_arbres(c). Move it to a course of its own, then run this again."
            )
    kept = _overridden(config)
    lines = ["from graders.course.settings import use_arbres", "", "c = get_config()"]
    lines += [f"_own = {', '.join(kept)}"] * bool(kept)
    lines += ["use_arbres(c)  # without it, nbgrader would release the ### BEGIN CHECKS blocks"]
    lines += [f"{', '.join(kept)} = _own"] * bool(kept)
    stock = ClearSolutions(config=config)
    usual = {
        ("Arbres", "language"): (_language(course, assignment), "what arbres tells students"),
        ("ClearSolutions", "code_stub"): ({"python": stock.code_stub["python"]}, "as before"),
        ("ClearSolutions", "text_stub"): (stock.text_stub, "as before"),
        ("Limits", "exercise_seconds"): (min(course.limits.cell_seconds, 30), "as a test cell had"),
    }
    lines += [
        f"c.{section}.{name} = {value!r}  # {why}"
        for (section, name), (value, why) in usual.items()
        if name not in config[section]
    ]
    return "\n".join(lines) + "\n"


def _overridden(config: Config) -> list[str]:
    """The course's settings that `use_arbres` would replace, and that can be put back."""
    use_arbres(ours := Config())
    replaced = [
        f"{section}.{name}"
        for section, settings in ours.items()
        for name in settings
        if name in config.get(section, ()) and section not in ("ExchangeFactory", "ExportApp")
    ]
    for setting in (setting for setting in replaced if setting not in _KEPT):
        raise ArbresError(
            f"The course sets c.{setting}, which use_arbres(c) replaces with steps of its own. "
            "Remove that setting, then run this again."
        )
    return [f"c.{setting}" for setting in replaced]


def _language(course: Course, assignment: str) -> str:
    """French if the statement is, and otherwise English."""
    cells = (cell for path in course.sources(assignment) for cell in read_master(path).cells)
    words = re.findall(r"\w+", " ".join(cell.source for cell in cells).lower())
    return max(_COMMON_WORDS, key=lambda name: sum(word in _COMMON_WORDS[name] for word in words))
