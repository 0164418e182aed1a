"""Habits of ordinary courses get the score that stock nbgrader gives them."""

import json
import random

import pytest
from nbformat.v4 import new_code_cell

from benchmarks.baseline import cell
from graders.files import fill
from tests.ordinary import TP, hand_in, make, scores, stock_scores
from tests.support import DATA, Grading, arbres, need_sandbox, refusal

HABITS = {
    habit["id"]: habit
    for name in ("habits.jsonl", "more_habits.jsonl")
    for habit in map(json.loads, (DATA / name).read_text().splitlines())
}
APART = ("write-tmp", "timeout-set")
TOGETHER = {name: habit for name, habit in HABITS.items() if name not in APART}


def notebook_of(name):
    return "n" if name == "own-notebook" else name


def course_with(root, habits):
    """One assignment with a notebook for each habit, which one student has done right."""
    outside, source = root.with_name("outside"), root / "source" / TP
    outside.mkdir(exist_ok=True)
    habits = json.loads(json.dumps(habits).replace("@OUTSIDE@", str(outside)))
    notebooks = {
        notebook_of(name): [
            *map(new_code_cell, habit.get("before", ())),
            cell("answer", habit["answer"], answer=True),
            cell("test", habit["test"], 1),
        ]
        for name, habit in habits.items()
    }
    for habit in habits.values():
        fill(outside, {name: text.encode() for name, text in habit.get("outside", {}).items()})
    make(root, notebooks, *(habit.get("config", "") for habit in habits.values()))
    for habit in habits.values():
        fill(source, {name: text.encode() for name, text in habit.get("files", {}).items()})
        fill(source, {name: bytes(mb * 2**20) for name, mb in habit.get("big", {}).items()})
        for folder, count in habit.get("many", {}).items():
            fill(source, {f"{folder}/{n}.txt": b"x" for n in range(count)})
        for name, target in habit.get("links", {}).items():
            (source / name).symlink_to(outside / target)
        for name in habit.get("executable", ()):
            (source / name).chmod(0o755)
    hand_in(root, "ana")
    return root


def batches():
    """Two habits give `t.csv` different contents."""
    apart = {"data-linked": TOGETHER["data-linked"]}
    return {name: habit for name, habit in TOGETHER.items() if name not in apart}, apart


def expected(habits):
    return {("ana", notebook_of(name), "test"): habit["score"] for name, habit in habits.items()}


@pytest.mark.long
@pytest.mark.parametrize("habits", batches(), ids=["most", "linked"])
def test_each_habit_gets_its_score(tmp_path, habits):
    root = course_with(tmp_path / "course", habits)
    with Grading(root, TP) as grading:
        result = grading.files(
            {p.name: p.read_bytes() for p in root.glob("submitted/*/*/*")}
        ).result
    assert result.cause is None
    ours = {("ana", name, "test"): cells["test"] for name, cells in result.notebooks.items()}
    wrong = {key[1]: c for key, c in ours.items() if c.score != expected(habits)[key]}
    assert (wrong, len(ours)) == ({}, len(habits))


def test_code_that_insists_on_tmp_is_refused_aloud(tmp_path):
    need_sandbox()
    root = course_with(tmp_path / "course", {"write-tmp": HABITS["write-tmp"]})
    said = refusal(root, "grade", TP)
    assert "refused to write /tmp/resultat-du-tp.txt" in said and "tempfile" in said


@pytest.mark.slow
@pytest.mark.parametrize(
    "habits", [*batches(), {"timeout-set": HABITS["timeout-set"]}], ids=["most", "linked", "long"]
)
def test_stock_gives_those_scores_and_so_does_the_command(tmp_path, habits):
    root = course_with(tmp_path / "course", habits)
    assert stock_scores(root) == expected(habits)
    arbres(root, "grade", TP, "--ignore-model")  # some of these tests are meant to fail
    assert scores(root) == expected(habits)


# Their outcome depends on a race in the kernel, or on their place among the cells.
UNSTEADY = (
    "descriptor-stderr",
    "alarm",
    "spawn-and-forkserver",
    "hidden-traceback",
    "unclosed-then-read",
)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_habits_composed_at_random_score_as_in_stock(tmp_path, seed):
    """Cells are dropped, swapped and mixed, so that many tests fail, each for its own reason."""
    draw = random.Random(seed)
    needs = {"outside", "links", "big", "many", "files"}
    pool = [h for name, h in TOGETHER.items() if name not in UNSTEADY and not needs & {*h}]
    notebooks = {}
    for number in range(8):
        cells = []
        for index, habit in enumerate(draw.sample(pool, 5)):
            cells += map(new_code_cell, habit.get("before", ()))
            if draw.random() < 0.85:
                cells.append(cell(f"answer{index}", habit["answer"], answer=True))
            cells.append(cell(f"test{index}", habit["test"], 1))
        notebooks[f"n{number}"] = cells
    root = make(tmp_path / "course", notebooks, HABITS["ignored-warning"]["config"])
    hand_in(root, "ana")
    hand_in(root, "bob", **{f"answer{draw.randrange(5)}": "raise NotImplementedError"})
    theirs = stock_scores(root)
    arbres(root, "grade", TP, "--ignore-model")
    assert scores(root) == theirs
    assert {0, 1} <= {*theirs.values()}
