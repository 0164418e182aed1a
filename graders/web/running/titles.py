"""What an assignment is called, whether or not it has been released."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from graders.course.folder import Course
from graders.errors import ArbresError
from graders.kit.messages import Words
from graders.notebook.master import read_master
from graders.reports.markup import title_markdown
from graders.reports.outline import top_heading


def title_of(course: Course, assignment: str) -> str:
    """Return the heading of its only notebook, or else its name."""
    with suppress(ArbresError, OSError):  # the source is being edited
        if len(sources := course.sources(assignment)) == 1:
            return _heading(sources[0], sources[0].stat().st_mtime_ns, course.words) or assignment
    return assignment


def titles_of(course: Course) -> dict[str, str]:
    """By name. Assignments that share a title are told apart by their names."""
    titles = {name: title_of(course, name) for name in course.assignments()}
    shared = {title for title in titles.values() if [*titles.values()].count(title) > 1}
    return {name: f"{t} ({name})" if t in shared else t for name, t in titles.items()}


@lru_cache(maxsize=256)
def _heading(path: Path, changed: int, words: Words) -> str:
    prose = (
        cell.source
        for cell in read_master(path).cells
        if cell.cell_type == "markdown" and not cell.metadata.get("nbgrader", {}).get("solution")
    )
    return title_markdown(top_heading(prose), words).striptags()
