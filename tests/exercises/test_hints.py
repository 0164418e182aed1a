"""A hint is true of the answer, or it is not shown."""

import importlib
import json
import re

import pytest

from graders.exercises.mistakes.impurity import EMPTY
from graders.judge import Oversight
from graders.kit.table_facts import TABLE_FACTS
from tests.support import ASSIGNMENTS, DATA, Grading, solved

ANSWERS = {
    answer["id"]: answer
    for name in ("more_answers-tp2-6", "answers-tp7", "false-hints")
    for answer in map(json.loads, (DATA / f"{name}.jsonl").read_text().splitlines())
}


def declared(tp):
    items = importlib.import_module(f"graders.exercises.{tp}").EXERCISES
    return [known for item in items for known in item.mistakes]


@pytest.mark.parametrize("tp", ASSIGNMENTS)
def test_an_oversight_says_where_an_answer_fails_and_guesses_at_no_cause(tp):
    hints = [known.hint for known in declared(tp) if isinstance(known, Oversight)]
    hints = [hint for hint in hints if hint != EMPTY.hint]  # it only points to the statement
    assert [h for h in hints if not re.fullmatch(r"Votre \w+ ne se trompe qu[^.?:]+\.", h)] == []


@pytest.mark.long
@pytest.mark.parametrize(
    ("name", "names", "misleading"),
    [
        ("tp2-entropie-w02b", {"many-classes"}, "terme"),
        ("tp2-pousser_regression-w01b", {"weighted-sce", "other-split"}, "égalité"),
        ("tp3-couper-w02b", {"early-leaf"}, "ce qui fait"),
        ("tp3-forces_des_liens-w02b", {"right-keys"}, "formule"),
        ("tp6-chaid-w02b", {"root-only", "corrected", "late-leaf"}, "ce qui fait"),
        ("tp6-id3-w03", {"early-leaf"}, "gain nul"),
        ("tp7-preparer-w06", {"nested-names", "only-nested"}, "manque"),
    ],
)
def test_a_hint_points_at_nothing_that_the_answer_does_right(name, names, misleading, released):
    tp, function, code = (ANSWERS[name][key] for key in ("tp", "function", "code"))
    with Grading(released(tp), tp) as grading:
        verdict = grading(solved(tp, **{function: code})).exercises[function]
    assert verdict.mistake in names
    assert misleading not in verdict.hint


@pytest.mark.parametrize("tp", ASSIGNMENTS)
def test_no_declared_mistake_passes_for_a_fact_about_a_table(tp):
    """The class report groups answers by these ids, and takes a fact for less than a cause."""
    assert {known.id for known in declared(tp)} & {*TABLE_FACTS} <= {"complement"}
