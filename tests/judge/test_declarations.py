import pytest

from graders.judge import Exercise, Group, Mistake, Oversight, Question, WrongAnswer
from graders.judge.exercise import DeclarationError
from graders.judge.judge import judge_exercise, judge_question
from graders.judge.local import Local
from graders.judge.mutants import mutants
from graders.judge.suite import Suite
from graders.kit.messages import Words
from graders.kit.trial import TIMEOUT, Outcome

DRAWN = Group("Au hasard", 1, draw=lambda random: (random.randrange(1000),))


def parity(n):
    return n % 2


def inverse(n):
    return 1 / n


def emptied(values):
    return values.pop()


def as_set(n):
    return {n}


def with_case(reference, case, **options):
    return Suite(Exercise(reference, groups=[Group("Fixe", 1, cases=[case]), DRAWN], **options), "")


@pytest.mark.parametrize(
    ("declare", "remedy"),
    [
        (lambda: Group("Vide", 1), "give it cases= or draw="),
        (lambda: Group("Liste", 1, cases=[[1, 2]]), r"Write \(\[1, 2\],\)"),
        (lambda: Exercise(lambda n: n, groups=[DRAWN]), "made with def"),
        (lambda: Exercise(parity, groups=[Group("Fixe", 1, cases=[(1,)])]), "Group with draw="),
        (lambda: Exercise(parity, groups=[DRAWN], needs=[inverse]), "lists Exercise objects"),
        (lambda: with_case(parity, (1,), mistakes=[Mistake("stub", "", abs)]), "rename"),
        (lambda: with_case(parity, (1,), valid=lambda n: n > 1), "remove the case"),
        (lambda: with_case(parity, (-1,), valid=lambda n: n < 0), "Mend draw="),
        (lambda: with_case(inverse, (0,)), "exclude it with valid="),
        (
            lambda: Suite(Exercise(emptied, groups=[Group("", 1, draw=lambda r: ([1],))]), ""),
            "copy them",
        ),
        (lambda: with_case(as_set, (1,)), "not plain data"),
        (lambda: with_case(parity, (1,), scale=100), "scale= takes a function"),
        (lambda: with_case(parity, (1,), accepted=parity), "returns the list"),
        (
            lambda: Suite(Exercise(parity, groups=[Group("", 1, draw=lambda r: r.entier())]), ""),
            r"test_declarations.py, line \d+: the draw= of parity raises AttributeError",
        ),
        (
            lambda: with_case(parity, (1,), mistakes=[Oversight("o", "", lambda n: n[0])]).digest,
            r"test_declarations.py, line \d+: the Oversight 'o' of parity raises TypeError",
        ),
        (lambda: Question("q", "e", choices="abc", hint=""), "made of those letters"),
    ],
)
def test_a_wrong_declaration_names_the_remedy(declare, remedy):
    with pytest.raises(DeclarationError, match=remedy):
        declare()


def test_a_constant_earns_nothing_even_where_results_are_few():
    suite = with_case(parity, (-1,))
    assert judge_exercise(suite, 2, [Local(lambda n: 1)]).score == 0
    assert judge_exercise(suite, 2, [Local(lambda n: n % 2 if n >= 0 else 0)]).score == 1


def test_an_endless_loop_gets_the_full_time_limit_only_once():
    full_limits = []

    class Hanging(Local):
        def call(self, name, calls, stand_ins, brief=False):
            full_limits.append(not brief)
            return [Outcome(error=TIMEOUT)]

    verdict = judge_exercise(with_case(parity, (1,)), 2, [Hanging(None)] * 3)
    assert (verdict.mistake, sum(full_limits)) == ("endless", 1)


def test_a_slow_answer_is_not_told_that_it_loops():
    class Slow(Local):
        def call(self, name, calls, stand_ins, brief=False):
            outcomes = super().call(name, calls, stand_ins)
            return outcomes if len(calls) < 5 else [*outcomes[:4], Outcome(error=TIMEOUT)]

    verdict = judge_exercise(with_case(parity, (1,)), 2, [Slow(parity)])
    assert (
        verdict.mistake == "slow"
        and "trop lente" in verdict.worded(Words("fr")).counterexample.text
    )


NUMBER = Question("q", 0.81, within=0.005, hint="?", mistakes=[WrongAnswer("percent", "!", 81)])
LETTERS = Question("q", "ac", choices="abcd", hint="?")


@pytest.mark.parametrize(
    ("question", "value", "score", "mistake"),
    [
        (NUMBER, 0.813, 1, None),
        (NUMBER, (0, 81), 1, None),
        (NUMBER, "0,81", 1, None),
        (NUMBER, 0.82, 0, None),
        (NUMBER, 81, 0, "percent"),
        (NUMBER, float("nan"), 0, "unanswered"),
        (NUMBER, None, 0, "unanswered"),
        (LETTERS, "C, A", 1, None),
        (LETTERS, ["a", "c"], 1, None),
        (LETTERS, "abc", 0, None),
        (LETTERS, "z", 0, "unanswered"),
    ],
)
def test_a_short_answer_counts_as_it_was_meant(question, value, score, mistake):
    verdict = judge_question(question, 1, [Local(value)])
    assert (verdict.score, verdict.mistake) == (score, mistake)


def test_mutants_change_one_comparison_constant_or_operator():
    found = list(mutants("def f(x):\n    return x <= 2 + x"))
    assert [mutant.change for mutant in found] == [
        "x <= 2 + x -> x < 2 + x",
        "x <= 2 + x -> x > 2 + x",
        "2 + x -> 2 - x",
        "2 + x -> 3 + x",
    ]
    assert found[-1].source == "def f(x):\n    return x <= 3 + x"
