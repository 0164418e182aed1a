"""Labelled answers to tp1, through the real sandbox."""

import json

import pytest

import arbres_ref
from graders.exercises import tp1
from graders.judge.suite import Suite
from graders.kit.compare import same
from graders.kit.plain import decode, encode
from graders.student.data import courriels
from tests.support import DATA, Grading, shared_answers, solved

ANSWERS = shared_answers()
WRONG = [answer for answer in ANSWERS if answer["verdict"] == "wrong"]


def verdicts(grading, answers=ANSWERS):
    """One answer per function in each notebook: no answer may cost another its points."""
    names = [exercise.name for exercise in tp1.EXERCISES]
    found = {}
    for row in zip(*([a for a in answers if a["function"] == n] for n in names), strict=True):
        result = grading(solved(**{answer["function"]: answer["code"] for answer in row}))
        found |= {answer["id"]: result.exercises[answer["function"]] for answer in row}
    return found


def misjudged(found, answers=ANSWERS):
    return [a["id"] for a in answers if (found[a["id"]].score == 4) != (a["verdict"] == "right")]


@pytest.fixture(scope="module")
def found(grade):
    return verdicts(grade)


def test_right_answers_get_full_marks_and_wrong_ones_do_not(found):
    assert (len(found), misjudged(found)) == (75, [])


@pytest.mark.slow
@pytest.mark.parametrize("secret", range(50))
def test_whatever_the_secret(secret, released):
    with Grading(released("tp1"), secret=f"secret {secret}") as grading:
        assert misjudged(verdicts(grading)) == []


@pytest.mark.long
def test_answers_written_from_the_statement_alone_are_judged_as_labelled(grade):
    """These 85 were written and labelled by a model that had not seen the grader."""
    answers = list(map(json.loads, (DATA / "more_answers.jsonl").read_text().splitlines()))
    judged = verdicts(grade, answers)
    assert misjudged(judged, answers) == []
    assert sum(verdict.mistake is not None for verdict in judged.values()) >= 0.8 * 60


def test_wrong_answers_shrink_to_a_few_rows_and_are_named(found):
    wrong = [found[answer["id"]] for answer in WRONG]
    assert sum(len(v.counterexample.args[0]) <= 6 for v in wrong) >= 0.9 * len(wrong)
    assert sum(v.mistake is not None for v in wrong) >= 0.8 * len(wrong)


def test_only_answers_that_keep_state_or_change_arguments_are_told_so(found):
    for label, mistake in (("[mutation]", "mutation"), ("[stateful]", "state")):
        told = {answer["id"] for answer in WRONG if found[answer["id"]].mistake == mistake}
        assert told == {answer["id"] for answer in WRONG if answer["mistake"].startswith(label)}
        assert told


def test_published_results_earn_nothing(found):
    assert {found[a["id"]].score for a in WRONG if "hard-coded" in a["mistake"]} == {0}


@pytest.mark.parametrize("answer", WRONG, ids=lambda answer: answer["id"])
def test_the_line_to_paste_shows_the_fault(answer, found):
    example = found[answer["id"]].counterexample
    names = vars(arbres_ref) | {"courriels": courriels}
    exec(answer["code"], names)
    before, _, last = example.code.rpartition("; ")
    try:
        exec(before, names)
        shown = eval(last, names)
    except Exception as error:
        assert type(error).__name__ == example.got
    else:
        reference = getattr(arbres_ref, answer["function"])
        right = tuple(example.args) if last == "essai" else reference(*example.args)
        assert not same(decode(encode(shown)), right)


def test_the_same_code_gets_the_same_verdict(grade, found):
    again = [answer for answer in WRONG if answer["id"].endswith("w11")]
    result = grade(solved(**{answer["function"]: answer["code"] for answer in again}))
    assert result.exercises == {answer["function"]: found[answer["id"]] for answer in again}


def test_the_secret_decides_the_random_cases():
    first, again, other = (Suite(tp1.SCE, secret).cases for secret in "aab")
    assert first == again != other
