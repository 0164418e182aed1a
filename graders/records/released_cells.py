"""An assignment's notebooks as the gradebook has registered them."""

from contextlib import suppress

from graders.course.folder import Course
from graders.course.stock_settings import concealed_regions
from graders.errors import ArbresError
from graders.notebook.blocks import without_blocks
from graders.notebook.expected_cells import Skeleton, build_skeleton
from graders.notebook.judged_cells import judged_cells
from graders.notebook.master import read_whole
from graders.notebook.notices import NeedsReview
from graders.notebook.submitted_cells import read_cells
from graders.notebook.variant_cells import has_places
from graders.store.registered import released


def load_skeletons(course: Course, assignment: str, runs_source: bool = False) -> list[Skeleton]:
    """Only grading needs the source to be run: see `judged_cells`."""
    paths = {path.stem: path for path in course.sources(assignment)}
    masters = {name: read_whole(course, assignment, path) for name, path in paths.items()}
    judged = {name: judged_cells(course, paths[name], masters[name], runs_source) for name in paths}
    others = _texts_of_others(course, assignment)
    with released(course, assignment) as entry:
        saved = {notebook.name: notebook for notebook in entry.notebooks}
        if new := sorted({*masters} - {*saved}):
            raise ArbresError(
                f"{new[0]} is not in the gradebook: run `arbres release {assignment}` first."
            )
        return [
            build_skeleton(master, saved[name], judged[name], others, course)
            for name, master in masters.items()
        ]


def _texts_of_others(course: Course, assignment: str) -> set[str]:
    """As students may have them: with no model answer, no hidden test, and no `{{ name }}`."""
    texts, concealed = set(), concealed_regions(course.config)
    for path in (p for a in course.assignments() if a != assignment for p in course.sources(a)):
        with suppress(NeedsReview):  # a broken master is that assignment's own problem
            cells, _ = read_cells("", path.read_bytes(), "")
            given = (cell.source for cell in cells if not cell.nbgrader.get("solution"))
            texts |= {concealed.sub("", without_blocks(text)).strip() for text in given}
    return {text for text in texts if text and not has_places(text)}
