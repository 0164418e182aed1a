"""Model-written, model-labelled answers to tp2 to tp7, through the real sandbox."""

import json
from itertools import zip_longest

import pytest

import arbres_ref
from graders.kit.plain import decode, encode
from graders.kit.showing import show
from tests.support import DATA, Grading, model, solved

ANSWERS = [
    json.loads(line) | {"file": path.stem}
    for path in sorted([*DATA.glob("*answers-tp[27]*.jsonl"), DATA / "false-hints.jsonl"])
    for line in path.read_text().splitlines()
]
TPS = sorted({answer["tp"] for answer in ANSWERS})


def judged(grading):
    """One answer per function in each notebook: no answer may cost another its points."""
    answers = [answer for answer in ANSWERS if answer["tp"] == grading.tp]
    columns = ([a for a in answers if a["function"] == e.name] for e in grading.plan.suites)
    for row in zip_longest(*columns):
        given = {answer["function"]: answer for answer in row if answer}
        result = grading(solved(grading.tp, **{name: a["code"] for name, a in given.items()}))
        assert result.status != "needs_review", result.cause
        yield from ((answer, result.exercises[name]) for name, answer in given.items())


def misjudged(pairs):
    return [
        (answer["file"], answer["id"])
        for answer, verdict in pairs
        if (verdict.score == verdict.max_score) != (answer["verdict"] == "right")
    ]


@pytest.mark.parametrize(
    "tp",
    [pytest.param(tp, marks=pytest.mark.long if tp == "tp2" else pytest.mark.slow) for tp in TPS],
)
def test_wrong_answers_keep_a_part_and_are_told_briefly_what_is_wrong(tp, released):
    with Grading(released(tp), tp) as grading:
        pairs = list(judged(grading))
    assert misjudged(pairs) == []
    wrong = [verdict for answer, verdict in pairs if answer["verdict"] == "wrong"]
    variables = {suite.name for suite in grading.plan.suites if suite.variable}
    functions = [v for a, v in pairs if a["verdict"] == "wrong" and a["function"] not in variables]
    assert sum(verdict.score == 0 for verdict in functions) <= 0.25 * len(functions)
    named = sum(verdict.hint is not None for verdict in wrong)
    assert named >= (0.9 if tp == "tp7" else 0.8) * len(wrong)
    assert max(len(verdict.counterexample.text) for verdict in wrong) <= 400


@pytest.mark.slow
@pytest.mark.parametrize("tp", TPS)
@pytest.mark.parametrize("secret", range(20))
def test_whatever_the_secret(tp, secret, released):
    with Grading(released(tp), tp, f"secret {secret}") as grading:
        assert misjudged(judged(grading)) == []


@pytest.fixture(scope="module")
def tp2(released):
    with Grading(released("tp2"), "tp2") as grading:
        yield lambda **answers: grading(solved("tp2", **answers)).exercises


def changed(name, old, new, tp="tp2"):
    assert old in model(tp)[name]
    return model(tp)[name].replace(old, new)


def shared(name):
    return next(a["code"] for a in ANSWERS if (a["file"], a["id"]) == ("answers-tp2-6", name))


def test_a_tree_capped_in_depth_loses_points_and_is_told_so(tp2):
    capped = "\ndef pousser(d, p=None, *more):\n    return entier(d, 5 if p is None else p, *more)"
    verdict = tp2(pousser=changed("pousser", "pousser(", "entier(") + capped)["pousser"]
    assert (verdict.mistake, verdict.score / verdict.max_score) == ("deep-tree", 0.75)


def test_a_hint_is_true_of_the_answer_and_of_the_example_beside_it(tp2):
    found = tp2(
        entropie=shared("tp2-entropie-w02"),
        retraits_sensibles=shared("tp2-retraits_sensibles-w03"),
        pousser=changed("pousser", "profondeur_max == 0", "profondeur_max == 1"),
    )
    assert found["entropie"].mistake == "many-classes"
    assert len(set(found["entropie"].counterexample.args[0])) == 3
    assert found["retraits_sensibles"].mistake == "both-required"
    early = found["pousser"]
    assert early.mistake == "one-level-too-few"
    expected, got = (tree.root for tree in early.counterexample.trees)
    assert got.leaves < expected.leaves


def test_the_first_node_that_differs_is_marked_in_both_trees_and_the_text_leads_to_it(tp2):
    code = changed("pousser", "feuille_min, gain_min)", "1, 0)")
    example = tp2(pousser=code)["pousser"].counterexample
    way = example.text.split("`racine")[1].split("`")[0].split(" → ")[1:]
    assert way and [tree.role for tree in example.trees] == ["expected", "got"]
    for box in (tree.root for tree in example.trees):
        for step in way:
            assert not box.marked
            (box,) = (inner for inner in box.below if inner.edge == step)
        assert box.marked
    assert example.tables[0].rows[0][-1] == "y"


@pytest.mark.parametrize("helper", ["return 0", "return 1 / 0", "return -len(gauche)"])
def test_the_line_to_paste_gives_what_the_page_says_although_a_helper_is_wrong_too(tp2, helper):
    answers = {
        "gain": f"def gain(gauche, droite, critere):\n    {helper}",
        "pousser": changed("pousser", "feuille_min, gain_min)", "1, 0)"),
    }
    verdict = tp2(**answers)["pousser"]
    names = dict(vars(arbres_ref))
    exec("from arbres_ref.splits import seuils\n" + "\n".join(answers.values()), names)
    try:
        pasted = show(decode(encode(eval(verdict.counterexample.code, names))))
    except ZeroDivisionError:
        pasted = "ZeroDivisionError"
    caveats = [note for note in verdict.notes if "la ligne à coller" in note]
    assert verdict.stand_ins == ["gain"]
    assert pasted == verdict.counterexample.got or f"`{pasted[:15]}" in caveats[0]


@pytest.mark.slow
def test_a_mishandled_tie_costs_the_same_in_every_tp(released):
    shares = set()
    for name in (
        "tp2-pousser-w03",
        "tp3-suite_elagage-w01",
        "tp4-vote-w01",
        "tp5-vote_pondere-w01",
    ):
        tp, function, _ = name.split("-")
        with Grading(released(tp), tp) as grading:
            verdict = grading(solved(tp, **{function: shared(name)})).exercises[function]
        shares.add(round(verdict.score / verdict.max_score, 2))
    assert shares == {0.75}
