"""An ordinary nbgrader course in the service: two notebooks, and code to mark by hand."""

from concurrent.futures import ThreadPoolExecutor

import nbformat
import pytest
from nbformat.v4 import new_markdown_cell

from benchmarks.baseline import cell, write
from graders.notebook.model_answers import filled
from tests.support import arbres, as_bytes, configure, confined
from tests.web.service import Service, enrol, exported, form, until
from tests.web.test_marking import press

SQUARE = "def sq(x):\n    return x * x"


def master(name):
    shown = cell("shown", "print(sq(3))", 2, answer=True)
    tested = [cell("sq", SQUARE, answer=True), cell("test_sq", "assert sq(2) == 4", 1)]
    return [new_markdown_cell(f"# Part {name}"), *tested, *([shown] if name == "a" else [])]


@pytest.mark.long
def test_each_notebook_joins_the_other_and_code_is_marked_with_its_output(tmp_path):
    (course := tmp_path / "course").mkdir()
    configure(course, "c.Arbres.language = 'en'", f"c.Arbres.sandbox = {confined()}")
    for name in "ab":
        write(master(name), course / f"source/ps/{name}.ipynb")
    arbres(course, "release", "ps")
    tokens = enrol(course)
    arbres(course, "open", "ps")

    def done(name, square=SQUARE):
        released = nbformat.read(course / f"release/ps/{name}.ipynb", 4)
        return filled(released, {"sq": square, "shown": "print(sq(3))"})

    with Service(course, tokens, "--jobs", "1") as service:
        ana, bob, ada, boss = map(service.visitor, ("ana", "bob", "ada", "instructor"))
        assert "one after the other: a.ipynb and b.ipynb" in ana.page().text
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda name: ana.hand_in(done(name), "ps").raise_for_status(), "ab"))
        bob.attempt(done("a", "def sq(x):\n    return x + x"), "ps")

        write([*master("a"), cell("new", "assert True", 1)], course / "source/ps/a.ipynb")
        until(lambda: "Grading waits" in boss.page("/course/ps").text)
        assert form(boss.page("/course/ps"), "/state") and "cannot be marked" in ada.page().text
        bob.hand_in(done("b"), "ps").raise_for_status()
        write(master("a"), course / "source/ps/a.ipynb")
        until(lambda: {exported(course, "ps")[s] for s in ("ana", "bob")} == {"awaiting_mark"})

        page = ada.page(until(lambda: ada.page().select_one("main a"))["href"])
        for _ in range(2):
            output = page.select("#answer pre")[-1].text.strip()
            page = press(ada, page, "unmarked", mark={"9": "2", "6": "0"}[output])
        assert [exported(course, "ps")[student] for student in ("ana", "bob")] == [4, 2]

        (old := tmp_path / "ana.ipynb").write_bytes(as_bytes(done("b")))
        assert "did not come from `collect`" in arbres(course, "collect", "ps", old)
        until(lambda: exported(course, "ps")["ana"] != "not_graded")
