import csv
import zipfile
from random import Random

import pytest

from graders.reports.resemblances import most_holders
from graders.reports.shared_text import phrases_of, shared_passages
from tests.reports.classes import (
    CUBED,
    MARKUP,
    ODD,
    REMARK,
    UNGUARDED,
    commented,
    grade_class,
    report,
    texts,
)
from tests.reports.essay import WHY, hand_in, release_essay
from tests.support import arbres, as_bytes, model, shared_answers, solved

PROSE = f"Comme {REMARK}, je pense que la suite finit par se fatiguer de monter."


def pairs(written, is_code=False, given=()):
    rare = most_holders(len(written))
    return [pair for pair, _ in shared_passages(written, is_code, phrases_of(given), rare)]


def among_others(*written):
    return [*written, *(f"réponse {n}" for n in range(30))]


@pytest.mark.long
def test_rare_faults_and_comments_are_shown_side_by_side_to_the_instructor_only(course):
    comment = commented("gini", f"{REMARK} {MARKUP}")
    answers = {"ana": {"sce": ODD}, "bob": {"sce": ODD.replace("moyenne", "m")}}
    grade_class(course, answers | {"eve": {"gini": comment}, "max": {"gini": comment.lower()}}, 4)
    page = report(course)

    assert texts(page, ".pair summary") == ["ana and bob: sce", "eve and max: gini"]
    fault, passage = page.select(".pair")
    assert "same wrong results on the hidden cases, in 2 of 8 answers" in fault.text
    assert [pre.text for pre in fault.select(".sides pre")] == [ODD, answers["bob"]["sce"]]
    assert [REMARK in marked for marked in texts(passage, "mark")] == [True, True]
    assert page.script is None

    arbres(course, "feedback", "tp1")
    arbres(course, "export", "tp1", "-o", "notes.csv")
    rows = csv.DictReader((course / "notes.csv").read_text("utf-8-sig").splitlines())
    assert {(r["status"], r["score"]) for r in rows if r["student"] == "eve"} == {("graded", "20")}
    for folder in ("feedback/ana/tp1", "reports/tp1-copies/ana"):
        told = (course / folder / "tp1.html").read_text()
        assert "bob" not in told and "resembl" not in told


@pytest.mark.long
def test_the_natural_answer_and_common_or_foreseen_mistakes_flag_nobody(course):
    variance = model()["sce"].replace("for v in valeurs)", "for v in valeurs) / len(valeurs)")
    crash = model()["etape_adaboost"].replace("somme = sum(bruts)", "somme = bruts[99]")
    common = {"gini": f"# {REMARK}\n{CUBED}", "sce": ODD}
    foreseen = {"gini": UNGUARDED, "sce": variance, "etape_adaboost": crash}
    answers = {f"common{n}": common for n in range(3)} | {"a": foreseen, "b": foreseen}
    grade_class(course, answers, 2)
    page = report(course)
    assert not page.select(".pair") and "None found" in page.select_one("#resemblances").text


@pytest.mark.long
def test_prose_is_rare_among_those_who_answered(course):
    release_essay(course)
    for n in range(6):
        hand_in(course, f"s{n}", {WHY: PROSE} if n < 2 else {})
    arbres(course, "grade", "ps")
    assert not report(course, "ps").select(".pair")
    for n in range(2, 6):
        hand_in(course, f"s{n}", {WHY: "Elle est croissante et majorée, donc elle converge."})
    arbres(course, "grade", "ps")
    (pair,) = report(course, "ps").select(".pair")
    assert pair.summary.text.startswith("s0 and s1") and texts(pair, "mark") == [PROSE[:-1]] * 2


@pytest.mark.long
def test_a_group_is_one_submission(course):
    rows = [f"Participant {n},Membre {n},Groupe {n // 2},,20" for n in range(10)]
    header = "Identifier,Full name,Group,Grade,Maximum grade"
    (course / "in.csv").write_text("\n".join([header, *rows]))
    with zipfile.ZipFile(course / "in.zip", "w") as archive:
        for n in range(5):
            notebook = solved(gini=commented("gini", REMARK if n < 2 else n))
            archive.writestr(f"Groupe {n}_9{n}_assignsubmission_file/tp1.ipynb", as_bytes(notebook))
    arbres(course, "collect", "tp1", "in.zip", "--worksheet", "in.csv")
    arbres(course, "grade", "tp1")
    summaries = texts(report(course), ".pair summary")
    assert summaries == ["Membre 0, Membre 1 and Membre 2, Membre 3: gini"]


def test_a_long_passage_is_found_whatever_its_case_and_punctuation():
    assert pairs(among_others(f"Voilà. {PROSE}", PROSE.upper().replace(",", " ;"))) == [(0, 1)]


@pytest.mark.parametrize(
    ("written", "given"),
    [
        ([PROSE] * 5, []),
        ([PROSE] * 2, [f"Un rappel. {PROSE}"]),
        ([PROSE[:70]] * 2, []),
        ([f"$${PROSE}$$"] * 2, []),
    ],
    ids=["common", "quoted from the statement", "short", "a formula"],
)
def test_ordinary_prose_is_no_evidence(written, given):
    assert pairs(among_others(*written), given=given) == []


def test_code_is_no_evidence_even_as_a_comment():
    code = model()["meilleure_coupure"].replace('"""', "'", 2)
    disabled = "\n".join(f"# {line}" for line in code.splitlines()[2:])
    assert pairs(among_others(code, code, disabled, disabled), is_code=True) == []


@pytest.mark.slow
def test_answers_written_apart_flag_nobody(course):
    """Each of the shared answers is handed in once."""
    left = shared_answers()
    Random(0).shuffle(left)
    by_function = [[a for a in left if a["function"] == name] for name in model()]
    copies = zip(*by_function, strict=True)
    answers = {f"s{n}": {a["function"]: a["code"] for a in own} for n, own in enumerate(copies)}
    grade_class(course, answers)
    assert "None found" in report(course).select_one("#resemblances").text
