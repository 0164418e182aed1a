"""Programs written against 1a9ef26 keep working, with the changelog's new paths."""

import inspect
import pkgutil
import runpy
import shutil

import nbformat
import pytest
from traitlets.config import Config

from graders.course.folder import Course
from graders.course.moved_paths import MOVED
from graders.notebook.declarations import declarations
from graders.notebook.upgrade import upgrade_declarations
from tests.promises.commands import in_turn
from tests.support import DATA, configure, new_declared_apart, refusal

COMMANDS = [
    "check tp1 tp2 --no-sandbox",
    "collect tp1 rendus.zip --worksheet notes.csv",
    "demo folder",
    "due tp1 none",
    "export tp1 -o a.csv --output a.csv --worksheet notes.csv --scale 1:6 --column TP1",
    "extend tp1 lea none",
    "feedback tp1",
    "grade tp1 --student lea --jobs 2 --force --no-sandbox",
    "init folder",
    "new stats",
    "release tp1 tp2",
    "report tp1",
]
STEPS = "graders.authoring.release_steps"
# What `use_arbres` names by string, and what nbgrader requires each to be.
PLUGINS = {
    "graders.records.deadlines.LatePenalty": "nbgrader.plugins.LateSubmissionPlugin",
    f"{STEPS}.AddKitAndRefuseLeaks": "nbgrader.preprocessors.NbGraderPreprocessor",
    f"{STEPS}.ClearAnswers": "nbgrader.preprocessors.ClearSolutions",
    "graders.grading.autograde_plugin.SandboxedGrading": "nbconvert.exporters.Exporter",
    "graders.reports.plugin.FeedbackPages": "nbconvert.exporters.Exporter",
}
LINES = (DATA / "format1" / "paths.txt").read_text().splitlines()
PATHS = [line for line in LINES if not line.startswith("#")]


def require_old_calls_to_fit(function, parameters):
    """`parameters` is written as in paths.txt. Optional ones may have been added since."""
    signature = inspect.signature(function)
    before, star, after = parameters.partition("*")
    positional = [name.strip(" =") for name in before.split(",") if name.strip()]
    rest, *keywords = after.split(", ")
    assert list(signature.parameters)[: len(positional)] == positional
    by_keyword = {name.rstrip("="): None for name in keywords}
    signature.bind(*positional, *(["any", "number"] if star and rest else []), **by_keyword)
    signature.bind(**dict.fromkeys(positional), **by_keyword)
    signature.bind(**{name: None for name in parameters.split(", ") if name.isidentifier()})


def test_every_command_still_takes_its_flags(tmp_path):
    # An unknown command or flag is refused before --help is acted on.
    shown = in_turn(tmp_path, *(f"{line} --help" for line in COMMANDS))
    assert shown.count("Usage:") == len(COMMANDS)


@pytest.mark.parametrize(
    "package",
    ["arbres_ref", "graders.course", "graders.exercises", "graders.judge", "graders.student"],
)
def test_every_dotted_path_still_imports_and_takes_the_same_arguments(package):
    lines, broken = [line for line in PATHS if line.startswith(package)], []
    assert lines
    for line in lines:
        path, called, parameters = line.removesuffix(")").partition("(")
        module, _, name = path.partition(":")
        try:
            found = pkgutil.resolve_name(f"{MOVED.get(module, module)}:{name}")
            if called:
                require_old_calls_to_fit(found, parameters)
        except (ImportError, AttributeError, TypeError, AssertionError) as error:
            broken.append(f"{line}: {error!r}")
    assert not broken, "\n".join(broken)


@pytest.mark.parametrize("path", PLUGINS)
def test_a_config_can_still_name_a_plugin(path):
    assert issubclass(pkgutil.resolve_name(path), pkgutil.resolve_name(PLUGINS[path]))


def test_use_arbres_still_plugs_those_classes_into_nbgrader():
    config = Config()
    pkgutil.resolve_name("graders.course.settings.use_arbres")(config)
    named = [
        *config.GenerateAssignment.preprocessors,
        config.AssignLatePenalties.plugin_class,
        config.Autograde.exporter_class,
        config.GenerateFeedback.exporter_class,
    ]
    classes = {pkgutil.resolve_name(name) if isinstance(name, str) else name for name in named}
    assert classes >= {*map(pkgutil.resolve_name, PLUGINS)}


def test_a_copied_declaration_still_declares_its_exercises(unpack):
    # The copies of tp1 and tp2 are graded with, in test_stored_course.py.
    course = unpack()
    shutil.copytree(course.parent / "declarations", course / "exercises", dirs_exist_ok=True)
    upgrade_declarations(Course.open(course))
    for tp, name in {"tp3": "couper", "tp4": "foret", "tp5": "adaboost", "tp6": "chaid"}.items():
        assert name in declarations(tp, course)


@pytest.mark.filterwarnings("ignore:.*found in sys.modules")
def test_a_master_is_still_built_from_markdown(tmp_path, monkeypatch):
    (tmp_path / "notebooks").mkdir()
    (tmp_path / "notebooks/own.md").write_text(
        '```python answer="f"\ndef f(): ...\n```\n\n'
        '```python check="f" points=3\nverifier("f")\n```\n'
    )
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.argv", ["authoring", "own"])
    runpy.run_module("graders.authoring.from_markdown", run_name="__main__")  # as `python -m` does
    answer, check = nbformat.read(tmp_path / "source/own/own.ipynb", 4).cells
    assert (answer.metadata.nbgrader.grade_id, answer.metadata.nbgrader.solution) == ("f", True)
    assert (check.metadata.nbgrader.points, check.metadata.arbres.exercise) == (3, "own:f")


@pytest.mark.parametrize(
    "line",
    [
        "from graders.course.deadlines import LatePenalty",
        "from graders.course import deadlines",
        "c.AssignLatePenalties.plugin_class = 'graders.course.deadlines.LatePenalty'",
    ],
)
def test_a_config_that_names_an_old_path_is_told_the_new_one(course, line):
    configure(course, line)
    said = refusal(course, "status")
    assert "nbgrader_config.py, line" in said and "Write graders.records.deadlines instead" in said


def test_a_declaration_that_imports_an_old_path_is_told_the_new_one(course):
    new_declared_apart(course)
    (course / "exercises/stats_ref.py").write_text("from graders.student.plain import TOLERANCE")
    said = refusal(course, "release", "stats")
    assert "stats_ref.py, line 1: graders.student.plain has moved. Write graders.kit.plain" in said
