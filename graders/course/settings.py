"""What a course's nbgrader_config.py calls. Classes are named, not imported, to keep this quick."""

from traitlets.config import Config

_PLUGINS = "graders.course.plugins"
_STOCK = "nbgrader.preprocessors"


def use_arbres(c: Config) -> None:
    """Make nbgrader's commands and Formgrader's buttons release and grade as `arbres` does."""
    # The checksums must be saved with the hidden tests, then computed again without them.
    c.GenerateAssignment.preprocessors = [
        f"{_STOCK}.IncludeHeaderFooter",
        f"{_STOCK}.InstantiateTests",
        f"{_STOCK}.LockCells",
        f"{_PLUGINS}.ClearAnswers",
        f"{_STOCK}.ClearOutput",
        f"{_STOCK}.CheckCellMetadata",
        f"{_STOCK}.ComputeChecksums",
        f"{_STOCK}.SaveCells",
        f"{_STOCK}.ClearHiddenTests",
        f"{_STOCK}.ClearMarkScheme",
        f"{_STOCK}.ComputeChecksums",
        f"{_STOCK}.CheckCellMetadata",
        f"{_PLUGINS}.AddKitAndRefuseLeaks",
    ]
    # A written answer's cell may hold its marking guide: its checksum does not cover its text.
    c.ClearMarkScheme.enforce_metadata = False
    c.ClearSolutions.text_stub = "À compléter : remplacez ce texte par votre réponse."
    c.AssignLatePenalties.plugin_class = "graders.course.deadlines.LatePenalty"
    c.Autograde.exporter_class = f"{_PLUGINS}.SandboxedGrading"
    c.Autograde.sanitize_preprocessors = []
    c.Autograde.autograde_preprocessors = []
    c.GenerateFeedback.exporter_class = "graders.reports.plugin.FeedbackPages"
    c.GenerateFeedback.preprocessors = []
