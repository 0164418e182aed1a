"""What students may read of a source's answers."""

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from graders.course.folder import Course
from graders.reports.shown_models import shown_models
from tests.support import configure

ANSWER = "### BEGIN SOLUTION\nshown = 1\n### END SOLUTION\n"


def shown(course, cell):
    cell.metadata.nbgrader = {"grade_id": "a", "solution": True}
    nbformat.write(new_notebook(cells=[cell]), course / "source/tp1/tp1.ipynb")
    return "".join(m.striptags() for m in shown_models(Course.open(course), "tp1").cells.values())


@pytest.mark.parametrize("kind", [new_code_cell, new_markdown_cell])
@pytest.mark.parametrize("region", ["CHECKS", "HIDDEN TESTS", "MARK SCHEME"])
def test_nothing_concealed_is_shown_even_if_a_delimiter_is_missing(course, kind, region):
    begin, end = f"### BEGIN {region}\n", f"### END {region}"
    assert shown(course, kind(f"{ANSWER}{begin}secret\n{end}")) == "shown = 1"
    for unpaired in (f"{begin}secret", f"secret\n{end}"):
        assert "secret" not in shown(course, kind(ANSWER + unpaired))


def test_the_courses_own_delimiters_are_known(course):
    configure(course, 'c.ClearMarkScheme.begin_mark_scheme_delimeter = "BARÈME"')
    configure(course, 'c.ClearSolutions.begin_solution_delimeter = "DÉBUT"')
    text = "DÉBUT\nshown\nEND SOLUTION\nBARÈME\nsecret\nEND MARK SCHEME"
    assert shown(course, new_markdown_cell(text)) == "shown"
