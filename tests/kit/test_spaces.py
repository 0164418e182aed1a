"""Pasted spaces are mended in code, and nowhere else. `~` stands for a non-breaking space."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from graders.kit.spaces import with_plain_spaces
from tests.support import model, solved


def pasted(text):
    return text.replace("~", "\u00a0")


@pytest.mark.parametrize(
    ("typed", "mended"),
    [
        ("def f():\n~ ~ return~1", "def f():\n    return 1"),
        ("x\u202f=\u200b 1", "x = 1"),
        ("x~= 'a~b'  # l'un~: deux\ny~= 2", "x = 'a~b'  # l'un~: deux\ny = 2"),
        ('x~= """a"~\n~#b""" +~"\\"~"', 'x = """a"~\n~#b""" + "\\"~"'),
        ("x~= '{a~b}' + f'{x:~>3}~'", "x = '{a~b}' + f'{x:~>3}~'"),
        ("x = f'a~{1~+ 2}'", "x = f'a~{1 + 2}'"),
        ("!echo a~b\nx~= 1", "!echo a~b\nx = 1"),
    ],
)
def test_only_what_python_refuses_is_replaced(typed, mended):
    assert with_plain_spaces(pasted(typed)) == pasted(mended)


@given(st.text("'\"\\#{}\n a\u00a0"))
def test_a_valid_string_keeps_its_value(text):
    literal = repr(text).replace("\\xa0", "\u00a0")
    assert with_plain_spaces(f"x\u00a0=\u00a0{literal}") == f"x = {literal}"


@pytest.mark.parametrize("kind", ["code", "markdown"])
def test_the_answer_keeps_its_points_and_the_repair_is_told(grade, kind):
    notebook = solved(gini=model()["gini"].replace(" ", "\u00a0"))
    next(cell for cell in notebook.cells if cell.id == "gini").cell_type = kind
    result = grade(notebook)
    assert result.score == result.max_score
    assert "spaces" in [notice.kind for notice in result.repairs]
