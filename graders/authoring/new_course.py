"""A new course, from the copy of `source/` that comes with the package."""

import shutil
from pathlib import Path

import graders
from graders.course.settings import language_named
from graders.errors import ArbresError

TREES_LANGUAGE = "fr"
_IGNORED = """\
.ipynb_checkpoints/
__pycache__/
/.arbres/
/autograded/
/exchange/
/feedback/
/handouts/
/reports/
/submitted/
/gradebook.db*
links.csv
"""


def bundled() -> Path:
    """The folder that holds `source/`: inside an installed package, or the checkout itself."""
    package = Path(graders.__file__).parent
    return package / "bundled" if (package / "bundled").is_dir() else package.parent


def create_course(folder: Path, language: str = TREES_LANGUAGE) -> None:
    """A course in another language than the trees course's starts with no assignment."""
    language_named(language, "--language")
    if folder.exists() and not folder.is_dir():
        raise ArbresError(f"{folder} is a file. Name a new folder for the course.")
    for name in ("source", "nbgrader_config.py"):
        if (folder / name).exists():
            raise ArbresError(f"{folder} already holds {name}. Name a new folder for the course.")
    clutter = shutil.ignore_patterns(".*", "__pycache__")
    if language == TREES_LANGUAGE:
        shutil.copytree(
            bundled() / "source", folder / "source", ignore=clutter, copy_function=shutil.copyfile
        )
    (folder / "source").mkdir(parents=True, exist_ok=True)
    config = (bundled() / "nbgrader_config.py").read_text("utf-8")
    config = config.replace(f'language = "{TREES_LANGUAGE}"', f'language = "{language}"')
    (folder / "nbgrader_config.py").write_text(config, "utf-8")
    with (folder / ".gitignore").open("a", encoding="utf-8") as ignored:
        ignored.write(_IGNORED)
