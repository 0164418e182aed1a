import re
import shutil
from functools import partial

import nbformat
import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from graders.course.folder import Course
from graders.exercises.tp3 import Q_FEUILLES, Q_FORCE
from graders.kit.messages import Words
from graders.notebook.model_answers import filled
from graders.reports.markup import code_spans, highlighted, master_markdown, typed_markdown
from graders.store.ledger import nbgraders_gradebook
from tests.reports.essay import labelled, png
from tests.support import arbres, configure, refusal, results, run, solved, submit

FORGETS_EMPTY = "def gini(e):\n    p = sum(e) / len(e)\n    return 2 * p * (1 - p)"
FRENCH = Words("fr")


def path_of(course, student, tp="tp1", notebook=None):
    return course / "feedback" / student / tp / f"{notebook or tp}.html"


def page(*where):
    return BeautifulSoup(path_of(*where).read_text("utf-8"), "html.parser")


def text(soup, selector="main"):
    return " ".join(soup.select_one(selector).get_text().split())


def mark(course, where, cell, score, comment=None):
    with nbgraders_gradebook(Course.open(course)) as gradebook:
        gradebook.find_grade(cell, *where).manual_score = score
        if comment:
            gradebook.find_comment(cell.removeprefix("test_"), *where).manual_comment = comment
        gradebook.db.commit()


@pytest.mark.long
def test_pages_explain_each_grade_and_nbgrader_delivers_the_same_ones(course):
    assert "arbres grade tp1" in refusal(course, "feedback", "tp1")
    configure(course, "c.LatePenalty.percent_per_day = 10")
    arbres(course, "due", "tp1", "2027-01-15 12:00")
    submit(course, "wrong", solved(gini=FORGETS_EMPTY))
    submit(course, "broken", b"{")
    late = submit(course, "late", solved(), name="copie.ipynb")
    late.with_name("timestamp.txt").write_text("2027-01-15 13:05:00 UTC")
    submit(course, "blank", nbformat.read(course / "release/tp1/tp1.ipynb", 4))
    arbres(course, "grade", "tp1")
    mark(course, ("tp1", "tp1", "wrong"), "test_sce", 2.5, "Trop *lent* : $n^2$.")
    assert "needs review: broken" in arbres(course, "feedback", "tp1")

    wrong, found = page(course, "wrong"), results(course, "wrong")
    verdict, gini = found["exercises"]["gini"], text(wrong, "#gini-section")
    assert text(wrong, "#grade") == f"{found['score'] - 1.5:g} / 20".replace(".", ",")
    assert (
        "liste vide" in verdict["hint"]
        and verdict["hint"].replace("`", "").replace("\xa0", " ") in gini
    )
    assert [group["label"] in gini for group in verdict["groups"]] == [True] * 3
    assert text(wrong, "#gini-section .paste") == "gini([])"
    assert wrong.select_one("#gini-section details[open] pre").get_text() == FORGETS_EMPTY
    assert wrong.select("#gini-section details:not([open]) math")
    assert "ne coûte qu'une fois" in text(wrong)
    assert "ajustée à 2,5 / 4" in text(wrong, "#sce-section")
    assert text(wrong, "#sce-section .callout em") == "lent"

    assert text(page(course, "late"), "#grade") == "18 / 20"
    assert "retard de 2 h 5 min : pénalité de 2 points" in text(page(course, "late"), "#late")
    assert "copie.ipynb" in text(page(course, "late"), "header")
    assert text(page(course, "broken"), "#grade") == "Non noté"
    assert "illisible" in text(page(course, "broken"))
    assert "/ 20" not in text(page(course, "broken"))
    assert text(page(course, "blank"), "#grade") == "0 / 20"
    assert "p1 = sum(etiquettes)" in text(page(course, "late"))
    assert "p1 = sum(etiquettes)" not in text(page(course, "blank"))

    ours = {path: path.read_bytes() for path in course.glob("feedback/*/tp1/*.html")}
    shutil.rmtree(course / "feedback")
    run(course, "nbgrader", "generate_feedback", "tp1")
    assert {path: path.read_bytes() for path in course.glob("feedback/*/tp1/*.html")} == ours
    run(course, "nbgrader", "release_feedback", "tp1")
    released = [path.read_bytes() for path in course.glob("exchange/arbres/feedback/*.html")]
    assert sorted(released) == sorted(ours.values())


@pytest.mark.long
def test_a_page_does_not_outlive_its_submission(course):
    for student in ("regraded", "resubmitted", "withdrawn", "same"):
        submit(course, student, solved())
    arbres(course, "grade", "tp1")
    arbres(course, "feedback", "tp1")
    submit(course, "regraded", solved(gini=FORGETS_EMPTY))
    arbres(course, "grade", "tp1", "--force")
    assert not path_of(course, "regraded").exists()
    assert path_of(course, "same").exists()

    submit(course, "resubmitted", solved(gini=FORGETS_EMPTY))
    shutil.rmtree(course / "submitted" / "withdrawn")
    assert "`arbres grade`): resubmitted" in arbres(course, "feedback", "tp1")
    assert text(page(course, "resubmitted"), "#grade") == "Non noté"
    assert not path_of(course, "withdrawn").exists()


def test_an_ordinary_assignment_shows_scores_but_no_hidden_test_or_guide(course):
    code = (
        "def double(x):\n    ### BEGIN SOLUTION\n    return x + x  # SECRET\n    ### END SOLUTION"
    )
    hidden = "### BEGIN HIDDEN TESTS\nassert double(3) == 6, 'SECRET'\n### END HIDDEN TESTS"
    task = "Dessinez.\n\n=== BEGIN MARK SCHEME ===\nSECRET\n=== END MARK SCHEME ==="
    masters = {
        "code": [
            new_markdown_cell("## Doubler\nÉcrivez `double`."),
            labelled(new_code_cell(code), "double", solution=True),
            labelled(new_code_cell("assert double(2) == 4"), "seen", 1, grade=True, locked=True),
            labelled(new_code_cell(hidden), "unseen", 2, grade=True, locked=True),
        ],
        "prose": [
            labelled(new_markdown_cell("SECRET"), "why", 3, grade=True, solution=True),
            labelled(new_markdown_cell(task), "draw", 1, task=True, locked=True),
        ],
    }
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python", "language": "python"}}
    (course / "source/ps").mkdir()
    for name, cells in masters.items():
        nbformat.write(
            new_notebook(cells=cells, metadata=kernel), course / f"source/ps/{name}.ipynb"
        )
    arbres(course, "release", "ps")
    answers = {"double": "def double(x):\n    return x * x", "why": r"Car $\frac{a}{b}$ <b>croît"}
    for name in masters:
        released = nbformat.read(course / f"release/ps/{name}.ipynb", 4)
        submit(course, "s", filled(released, answers), "ps", f"{name}.ipynb")
    arbres(course, "grade", "ps")
    assert "Provisional" in arbres(course, "feedback", "ps")

    code_page, prose_page = (page(course, "s", "ps", name) for name in masters)
    assert "SECRET" not in f"{code_page}{prose_page}"
    assert text(code_page, "#grade") == "Total provisoire 1 / 7"
    assert text(code_page, "section h2") == "Doubler"
    assert [h.text for h in prose_page.select("section h2")] == ["Question 1", "Question 2"]
    assert "Test 2 (AssertionError)0 / 2" in text(code_page, "section table")
    assert text(prose_page, "#why-section .number") == "en attente"
    assert prose_page.select("#why-section mfrac") and "croît" in text(prose_page, "#why-section b")
    assert "Dessinez." in text(prose_page, "#draw-section")

    mark(course, ("prose", "ps", "s"), "why", 2, "Bien vu.")
    mark(course, ("prose", "ps", "s"), "draw", 0)
    arbres(course, "feedback", "ps")
    marked = page(course, "s", "ps", "prose")
    assert text(marked, "#grade") == "3 / 7"
    assert "Bien vu." in text(marked, "#why-section") and "ajustée" not in text(marked)


PIECES = [
    *("<script>x</script>", "<img src=x onerror=x>", "<style>", "</pre>", "<math href=x>"),
    *(
        "[a](javascript:x)",
        "[a](data:image/png;base64,AA)",
        "![a](a.png)",
        "<a href='javascript:x'>",
    ),
    *(r"\href{javascript:x}{a}", r"\text{<img src=x onerror=x>}", r"\style{color:red}{a}"),
    *("$", "$", "$$", "`", "```", "\n\n", "{", "}", "^", r"\frac", " ", '"'),
]


@pytest.mark.parametrize(
    "render",
    [
        partial(typed_markdown, words=FRENCH),
        partial(master_markdown, attachments={}, words=FRENCH),
        code_spans,
        highlighted,
    ],
)
@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join), st.sampled_from(["{}", "${}$"]))
def test_no_text_becomes_active_content(render, typed, frame):
    for tag in BeautifulSoup(render(frame.format(typed)), "html.parser").find_all():
        assert tag.name not in ("script", "style")
        assert not {"src", "href", "style", "onerror"} & set(tag.attrs)


def test_a_formula_that_cannot_be_typeset_is_shown_as_typed():
    for latex in ("x^", r"\def\a{\a\a}\a"):
        assert f"<code>{latex}</code>" in typed_markdown(f"${latex}$", FRENCH)


def test_a_statement_keeps_its_attached_pictures():
    html = master_markdown("![arbre](attachment:a.png)", {"a.png": {"image/png": png()}}, FRENCH)
    assert f'<img src="data:image/png;base64,{png()}" alt="arbre">' in html


def test_a_short_question_gets_its_hint_and_not_its_answer(released, tmp_path):
    course = shutil.copytree(released("tp3"), tmp_path / "course")
    submit(course, "s", solved("tp3", q_force="q_force = 123", q_feuilles=""), "tp3")
    arbres(course, "grade", "tp3")
    arbres(course, "feedback", "tp3")
    shown = page(course, "s", "tp3")
    wrong = text(shown, "#q_force-section")
    assert "Réponse incorrecte" in wrong and Q_FORCE.hint in wrong
    assert Q_FORCE.answer == 0.0125 and not re.search(r"0[.,]0125", f"{shown} {text(shown)}")
    shown.select_one("#q_feuilles-section details").decompose()  # the statement lists the choices
    unanswered = text(shown, "#q_feuilles-section")
    assert "Pas de réponse" in unanswered and str(Q_FEUILLES.answer) not in unanswered
    assert "Réponse juste" in text(shown, "#q_suite-section")
    assert text(shown, "h1") == "TP 3 : Élaguer"
    assert text(shown, "#q_suite-section h2") == "5. La suite de Breiman – Question 2"
    assert text(shown, "#suite_elagage-section h2") == "5. La suite de Breiman – suite_elagage"
