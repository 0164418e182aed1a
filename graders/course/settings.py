"""What a course's nbgrader_config.py calls. Classes are named, not imported, to keep this quick."""

import sys
from difflib import get_close_matches
from importlib import import_module

from traitlets.config import Config

from graders.errors import ArbresError
from graders.kit.messages import languages

_OURS = "graders.authoring.release_steps"
_ADDED = "graders.formgrader"
_STOCK = "nbgrader.preprocessors"
_SETTINGS = {
    "Arbres": (
        *("sandbox", "timezone", "language", "readable", "ignore_model", "attempts"),
        *("partial_credit", "public"),
    ),
    "Lti": ("platforms",),
    "Term": ("absent", "drop_lowest", "slip_days", "weights"),
    "LatePenalty": ("grace_minutes", "penalty_method", "percent_per_day"),
}


def refuse_typos(config: Config) -> None:
    """traitlets ignores a misspelt setting, which would change grades in silence."""
    for section, given in config.items():
        for meant in get_close_matches(section, [*_SETTINGS, "Limits"], 1, 0.8):
            if meant != section:
                raise ArbresError(f"nbgrader_config.py sets c.{section}: write c.{meant}.")
        if (known := _SETTINGS.get(section)) and (unknown := sorted({*given} - {*known})):
            raise ArbresError(
                f"nbgrader_config.py sets c.{section}.{unknown[0]}, which does not exist. "
                f"c.{section} has: {', '.join(known)}."
            )


def language_named(name: object, where: str) -> str:
    if name not in languages():
        raise ArbresError(f"{where} is {name!r}: write {' or '.join(map(repr, languages()))}.")
    return str(name)


def use_arbres(c: Config) -> None:
    """Make nbgrader's commands and Formgrader's buttons release and grade as `arbres` does."""
    # The checksums must be saved with the hidden tests, then computed again without them.
    c.GenerateAssignment.preprocessors = [
        f"{_STOCK}.IncludeHeaderFooter",
        f"{_STOCK}.InstantiateTests",
        f"{_STOCK}.LockCells",
        f"{_OURS}.ClearAnswers",
        f"{_STOCK}.ClearOutput",
        f"{_STOCK}.CheckCellMetadata",
        f"{_STOCK}.ComputeChecksums",
        f"{_STOCK}.SaveCells",
        f"{_STOCK}.ClearHiddenTests",
        f"{_STOCK}.ClearMarkScheme",
        f"{_STOCK}.ComputeChecksums",
        f"{_STOCK}.CheckCellMetadata",
        f"{_OURS}.AddKitAndRefuseLeaks",
    ]
    # A written answer's cell may hold its marking guide: its checksum does not cover its text.
    c.ClearMarkScheme.enforce_metadata = False
    c.AssignLatePenalties.plugin_class = "graders.records.deadlines.LatePenalty"
    c.Autograde.exporter_class = "graders.grading.autograde_plugin.SandboxedGrading"
    c.Autograde.sanitize_preprocessors = []
    c.Autograde.autograde_preprocessors = []
    c.GenerateFeedback.exporter_class = "graders.reports.plugin.FeedbackPages"
    c.GenerateFeedback.preprocessors = []
    c.ExchangeFactory.setdefault("release_feedback", f"{_ADDED}.release_feedback.ReleaseFeedback")
    c.ExportApp.setdefault("plugin_class", f"{_ADDED}.csv_export.CsvExport")
    c.NbgraderAdditions.enabled = True
    if "nbgrader.apps" in sys.modules:  # it is nbgrader or JupyterLab that reads the settings
        import_module(f"{_ADDED}.additions").install()


def uses_arbres(config: Config) -> bool:
    return bool(config.get("NbgraderAdditions", {}).get("enabled"))
