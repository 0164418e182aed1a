"""A group's submission is every member's, and its grade is one or is held."""

import json
import os
import resource
import shutil
import sqlite3
from contextlib import closing, suppress
from datetime import UTC, datetime
from itertools import count

import pytest

from graders.actions.grouping import groups_in
from graders.course.folder import Course
from graders.records.history import history_of
from graders.records.standing import standings
from graders.store.inbox import Inbox
from tests import groups
from tests.groups import TP, grades, hand_in, notebook, regroup
from tests.lms.files import row, sheet, zipped
from tests.promises.conftest import unpack_format2  # noqa: F401
from tests.records.small_course import collecting, mark
from tests.support import arbres, configure, refusal, run, submit

EARLY, LATE = (datetime(2027, 1, day, 10, tzinfo=UTC) for day in (14, 16))


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    root, _ = groups.make(tmp_path_factory.mktemp("groups") / "course")
    regroup(root, ana="A", bob="A")
    return root


@pytest.fixture
def root(made, tmp_path):
    return shutil.copytree(made, tmp_path / "course")


def ids(root, student):
    return [each.id for each in history_of(Course.open(root), TP, student).submissions]


def why(root, student):
    return standings(Course.open(root), TP, [student])[0].why


def test_a_sheet_is_read_as_a_roster_is(root):
    (path := root.parent / "excel.csv").write_bytes(
        "Nom complet;Groupe\r\nEve Testeve;Binôme 2\r\nBob Testbob; binôme 2\r\n".encode("cp1252")
    )
    said = " ".join(arbres(root, "groups", TP, path).split())
    assert "2 groups. A ana binôme 2 bob, eve Alone: ida." in said


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("id,team\neve,B", "no column `group`"),
        ("id,group\neve,B\neve,C", "also on line 2"),
        ("id,group\neve,B\nida," + "x" * 101, "at most 100"),
    ],
)
def test_a_faulty_sheet_changes_nothing(root, text, said):
    (path := root.parent / "bad.csv").write_text(text)
    assert said in refusal(root, "groups", TP, path)
    assert not history_of(Course.open(root), TP, "eve").members


def test_a_kill_at_any_step_leaves_no_member_out(root, monkeypatch):
    inbox, sizes = Inbox(Course.open(root), TP), set()
    for step in count():
        steps, before = count(), len(ids(root, "ana"))

        def failing(call, step=step, steps=steps):
            def called(*args):
                if next(steps) == step:
                    raise SystemExit
                return call(*args)

            return called

        with monkeypatch.context() as patched, suppress(SystemExit):
            for name in ("rename", "replace", "fsync"):
                patched.setattr(os, name, failing(getattr(os, name)))
            hand_in(root, "ana", f"Step {step}.")
        inbox.take(["ana"])
        assert ids(root, "ana") == ids(root, "bob")
        sizes.add(len(ids(root, "ana")) - before)
        shown = ([p.read_bytes() for p in inbox.folder(s).glob("*.ipynb")] for s in ("ana", "bob"))
        assert next(shown) == next(shown)
        if next(steps) <= step:
            break
    assert sizes == {0, 1}


def test_each_member_has_their_own_deadline_and_the_work_runs_once(root):
    arbres(root, "due", TP, "2027-01-15 12:00")
    arbres(root, "extend", TP, "bob", "2027-01-20 12:00")
    noisy = groups.copy_with(root, f"{groups.ANSWERS['right']}\nimport os\nprint(os.urandom(8))")
    submit(root, "ana", noisy, TP, "n.ipynb").with_name("timestamp.txt").write_text(f"{LATE}")
    arbres(root, "grade", TP)
    assert grades(root) == {"ana": 6, "bob": 8}
    assert len({path.read_bytes() for path in root.glob("autograded/*/*/n.ipynb")}) == 1


@pytest.mark.long
def test_one_members_upload_to_the_lms_is_the_groups_and_the_latest_counts(root):
    for student, code, day in (("ana", "wrong", 3), ("bob", "right", 4)):
        work = notebook(root, "", code)
        arbres(root, *(command := collecting(root, student, work, datetime(2027, 1, day))))
    assert "2 unchanged" in arbres(root, *command)
    arbres(root, "grade", TP)
    assert grades(root) == {"ana": 8, "bob": 8}


@pytest.mark.long
def test_a_joiner_gets_what_counts_and_its_mark_but_no_history(root):
    own = hand_in(root, "eve", "Hers.", "wrong")
    first, last = hand_in(root, "ana", "First."), hand_in(root, "bob", "Last.")
    arbres(root, "grade", TP)
    for student in ("ana", "bob"):
        mark(root, student, 1.5)
    assert "eve gets the submission of ana. Their own is kept" in regroup(root, eve="A")
    assert ids(root, "eve") == [own, last]
    arbres(root, "grade", TP)
    assert grades(root) == {"ana": 9.5, "bob": 9.5, "eve": 9.5}
    arbres(root, "submissions", TP, "bob", "--count", first)
    arbres(root, "grade", TP)
    assert {each.submission.id for each in standings(Course.open(root), TP) if each.result} == {
        first
    }


@pytest.mark.long
def test_a_joiners_own_best_does_not_count_for_them_alone(root):
    configure(root, "c.Arbres.attempts = 'best'")
    hand_in(root, "eve", "", "right")
    hand_in(root, "ana", "", "wrong")
    regroup(root, eve="A")
    arbres(root, "grade", TP)
    assert grades(root) == {"ana": 0, "bob": 0, "eve": 0}


@pytest.mark.long
def test_members_who_each_handed_in_are_held_until_one_is_chosen(root):
    hers, _ = hand_in(root, "eve", "", "right"), hand_in(root, "ida", "", "wrong")
    assert "is not their group's" in regroup(root, eve="B", ida="B")
    arbres(root, "grade", TP)
    assert grades(root) == {"eve": "needs_review", "ida": "needs_review"}
    assert "different submissions" in why(root, "ida")
    arbres(root, "submissions", TP, "eve", "--count", hers)
    arbres(root, "grade", TP)
    assert grades(root) == {"eve": 8, "ida": 8}


def test_a_former_groups_work_does_not_pass_to_the_next(root):
    hand_in(root, "ana", "Theirs.")
    regroup(root, bob="B", eve="B")
    assert not ids(root, "eve") and not history_of(Course.open(root), TP, "bob").current


def test_a_mark_that_another_program_gave_one_member_holds_the_group(root):
    hand_in(root, "ana", "Because.")
    arbres(root, "grade", TP)
    mark(root, "ana", 2)
    assert grades(root) == {"ana": "needs_review", "bob": "needs_review"}
    assert "in why, the members of their group have different marks" in why(root, "bob")


@pytest.mark.long
def test_members_who_were_marked_apart_keep_their_marks_when_moodle_names_their_group(root):
    work = notebook(root, "Because.")
    for student in ("eve", "ida"):
        submit(root, student, work, TP, "n.ipynb")
    arbres(root, "grade", TP)
    mark(root, "eve", 2)
    mark(root, "ida", 1)
    rows = [row(n, f"{s.title()} Test{s}", group="B") for n, s in enumerate(("eve", "ida"), 3)]
    (worksheet := root.parent / "in.csv").write_bytes(sheet(*rows))
    (archive := root.parent / "in.zip").write_bytes(
        zipped({"B_9_assignsubmission_file/n.ipynb": work})
    )
    arbres(root, "collect", TP, archive, "--worksheet", worksheet)
    arbres(root, "grade", TP)
    assert history_of(Course.open(root), TP, "eve").members == ("eve", "ida")
    assert grades(root) == {"eve": 10, "ida": 9}


@pytest.mark.long
def test_a_group_of_format_2_is_migrated_with_each_members_grade(unpack_format2):  # noqa: F811
    root = unpack_format2("last")
    sent = json.loads((path := root / ".arbres/addresses/tp1.json").read_text())
    team = sent["ana"] | {"is_group": True}
    members = ("ana", "bob", "lea")
    (root / ".arbres/addresses/essai.json").write_text(json.dumps(dict.fromkeys(members, team)))
    with closing(sqlite3.connect(root / "gradebook.db")) as db:
        query = "SELECT id, manual_score, extra_credit FROM grade ORDER BY id"
        before = db.execute(query).fetchall()
    plain = shutil.copytree(root, root.with_name("plain"), symlinks=True)
    (plain / path.relative_to(root).with_name("essai.json")).unlink()
    assert "ana, bob, lea" in arbres(root, "groups", "essai")
    for each in (root, plain):
        arbres(each, "grade", "essai")
    theirs, alone = ([s.score for s in standings(Course.open(r), "essai")] for r in (root, plain))
    assert theirs == alone and len({*theirs} - {None}) > 2
    with closing(sqlite3.connect(root / "gradebook.db")) as db:
        assert db.execute(query).fetchall() == before


@pytest.mark.slow
def test_a_class_is_regrouped_although_it_outnumbers_the_usual_limit_of_open_files(root):
    def lower_limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 1024))

    for shift in (0, 1):
        lines = (f"s{n},g{(n + shift) // 2}" for n in range(80))
        (sheet := root.parent / "class.csv").write_text("\n".join(["id,group", *lines]))
        run(root, "arbres", "groups", TP, sheet, preexec_fn=lower_limit)
    assert ("s1", "s2") in [group.members for group in groups_in(Course.open(root), TP)]


@pytest.mark.slow
def test_one_whom_a_later_worksheet_takes_out_of_a_group_is_held(root):
    work = zipped({"B_9_assignsubmission_file/n.ipynb": notebook(root, "")})
    (archive := root.parent / "in.zip").write_bytes(work)

    def collected(group):
        rows = [row(3, "Eve Testeve", group="B"), row(4, "Ida Testida", group=group)]
        (worksheet := root.parent / "in.csv").write_bytes(sheet(*rows))
        return arbres(root, "collect", TP, archive, "--worksheet", worksheet)

    def graded():
        arbres(root, "grade", TP)
        return grades(root)

    collected("B")
    assert graded() == {"eve": 8, "ida": 8}
    assert "The grade of ida is held" in collected("C")
    assert graded() == {"eve": 8, "ida": "needs_review"}
    collected("B")
    assert graded() == {"eve": 8, "ida": 8}
    collected("C")
    arbres(root, "submissions", TP, "ida", "--count", ids(root, "ida")[-1])
    assert graded() == {"eve": 8, "ida": 8}


@pytest.mark.long
def test_whoever_is_left_with_a_former_partners_upload_to_the_lms_is_held(root):
    for student, code, day in (("ana", "right", 3), ("bob", "wrong", 4)):
        arbres(root, *collecting(root, student, notebook(root, "", code), datetime(2027, 1, day)))
    assert "The grade of ana is held" in regroup(root, bob="")
    assert "1 to review" in arbres(root, "grade", TP)
    assert grades(root) == {"ana": "needs_review", "bob": 0}
    assert "came from bob" in why(root, "ana")
    arbres(root, "submissions", TP, "ana", "--count", ids(root, "ana")[0])
    arbres(root, "grade", TP)
    assert grades(root) == {"ana": 8, "bob": 0}


@pytest.mark.long
def test_a_newcomer_does_not_get_a_file_that_a_former_member_uploaded(root):
    hers = hand_in(root, "ana", "")
    hand_in(root, "bob", "", "wrong")
    assert "ana is not their group's" in regroup(root, bob="", eve="A")
    assert not ids(root, "eve") and "from bob" in arbres(root, "submissions", TP, "ana")
    arbres(root, "grade", TP)
    assert grades(root) == {"ana": "needs_review", "bob": 0}
    arbres(root, "submissions", TP, "ana", "--count", hers)
    arbres(root, "grade", TP)
    assert ids(root, "eve") == [hers] and grades(root) == {"ana": 8, "bob": 0, "eve": 8}
