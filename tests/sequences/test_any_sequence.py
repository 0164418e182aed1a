"""Whatever happens in a term, each student ends with the grade that the model gives them.

A sequence has every step at least once, in an order drawn from its seed. Its output lists the steps
with what they drew, and the test's id runs that same sequence again.
"""

import time
from random import Random

import pytest

from tests.records.small_course import STUDENTS
from tests.sequences.steps import Steps
from tests.sequences.term import Term

EVERY_STEP = [name for name in vars(Steps) if not name.startswith("_") and name != "pick"]
COMMON_STEPS = ["upload", "collect", "move_the_due_date", "mark_by_the_rubric", "choose"]


def sequence(attempts, seed, repeats, mark):
    return pytest.param(attempts, seed, repeats, marks=mark, id=f"{attempts}-{seed}")


@pytest.mark.parametrize(
    ("attempts", "seed", "repeats"),
    [
        sequence("last-on-time", 1, 0, pytest.mark.long),
        sequence("last", 2, 1, pytest.mark.slow),
        sequence("last-on-time", 3, 1, pytest.mark.slow),
        sequence("best", 4, 1, pytest.mark.slow),
    ],
)
def test_any_sequence_ends_in_the_deserved_grades(tmp_path, attempts, seed, repeats):
    random, term = Random(seed), Term(tmp_path, attempts)
    steps, names = Steps(term, random), sorted(EVERY_STEP) + COMMON_STEPS * repeats
    random.shuffle(names)
    try:
        for student in STUDENTS:
            steps.collect(student)
        for name in names:
            print(f"{name}({(student := random.choice(sorted(STUDENTS)))})", time.strftime("%X"))
            getattr(steps, name)(student)
            term.nothing_is_wrong()
            if random.random() < 0.5:  # otherwise the next step finds work in progress
                term.settle()
        term.receipts_hold()
        term.settle()
        term.export_agrees()
        for student in STUDENTS:
            if isinstance(term.model.deserved(student), str):
                steps.mark_on_the_students_page(student)
        term.export_agrees()
    finally:
        term.kill_service()
