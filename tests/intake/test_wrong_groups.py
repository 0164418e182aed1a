"""The right sheet undoes a wrong one."""

import shutil
from contextlib import closing

import pytest

from graders.course.folder import Course
from graders.grading.on_demand import Recording, Settings
from graders.intake.regroup import regroup as change_group
from graders.records.history import history_of
from graders.records.standing import standings
from graders.store.comments import replace_comment
from graders.store.drafts import Drafts, students_with_drafts
from graders.store.facts import event
from graders.store.groups import STUDENTS
from graders.store.ledger import add, reading, writing
from graders.store.registered import registered
from graders.store.shared_marks import adjust, adjusted_cells
from graders.store.variants import dealt_in
from tests import groups
from tests.groups import TP, grades, hand_in, regroup
from tests.records.small_course import mark
from tests.support import arbres, confined, refusal


def type_in(root, student, text):
    with writing(Course.open(root)) as db:
        drafts = Drafts(db, TP, student)
        drafts.save("n", drafts.read("n").version, {"why": text})


def texts(root, student):
    """The draft, and then its earlier versions."""
    with reading(Course.open(root)) as db:
        drafts = Drafts(db, TP, student)
        earlier = [drafts.as_of("n", each.number) for each in drafts.periods("n")[1:]]
        return [each.texts.get("why") for each in (drafts.read("n"), *earlier)]


def mark_alone(root, student, points):
    with writing(course := Course.open(root)) as db:
        adjust(db, registered(course, TP), student, True)
    mark(root, student, points)


def graded(root):
    arbres(root, "grade", TP)
    return grades(root)


def confirm(root, student):
    current = history_of(Course.open(root), TP, student).current
    arbres(root, "submissions", TP, student, "--count", current.id)


def work_as_a_pair(root):
    regroup(root, ana="A", bob="A", eve="B")
    type_in(root, "bob", "Together.")
    graded(root)


def work_as_two_pairs(root):
    regroup(root, ana="1", bob="1", eve="2", ida="2")
    hand_in(root, "bob", "By ana and bob.")
    type_in(root, "ida", "By eve and ida.")
    graded(root)


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    root, _ = groups.make(tmp_path_factory.mktemp("wrong") / "course")
    for student in ("bob", "ana", "eve"):
        type_in(root, student, f"By {student}.")
    hand_in(root, "ana", "By ana.")
    hand_in(root, "eve", "By eve.", "wrong")
    arbres(root, "grade", TP)
    mark(root, "ana", 1)
    mark(root, "eve", 0.5)
    return root


@pytest.fixture
def root(made, tmp_path):
    return shutil.copytree(made, tmp_path / "course")


def test_one_who_had_nothing_is_absent_again_with_their_own_draft(root):
    said = regroup(root, ana="C", bob="C")
    assert "bob gets the draft of ana" in said and "bob gets the submission of ana" in said
    assert graded(root)["bob"] == 9
    assert "bob is first put back" in regroup(root, ana="", bob="")
    assert grades(root) == graded(root) == {"ana": 9, "eve": 0.5}
    assert texts(root, "bob") == ["By bob."]
    assert not [*root.glob("*/bob/*")]
    with reading(Course.open(root)) as db:
        assert students_with_drafts(db, TP) == ["ana", "bob", "eve"]


def test_a_move_names_the_marked_work_that_it_sets_aside(root):
    regroup(root, ana="C")
    assert "What eve had handed in was marked" in regroup(root, eve="C")


def test_each_has_their_own_variant_again(root):
    course = Course.open(root)
    add(course, [event("deal", TP, s, number=n, after=[]) for n, s in enumerate(("ana", "bob"), 1)])
    for name, number in (("C", 1), ("", 2)):
        regroup(root, ana=name, bob=name)
        assert dealt_in(history_of(course, TP, "bob").facts.events) == number


@pytest.mark.long
def test_the_right_groups_start_from_their_own_members_work(root):
    regroup(root, ana="A", bob="A", eve="A", ida="B")
    regroup(root, ana="A", bob="A", eve="B", ida="B")
    assert graded(root) == {"ana": 9, "bob": 9, "eve": 0.5, "ida": 0.5}
    assert texts(root, "ana")[0] == "By ana." and "By eve." not in texts(root, "bob")
    assert texts(root, "ida") == ["By eve."]


@pytest.mark.long
@pytest.mark.parametrize("wrong", ["B", "Nobody's"])
def test_an_adjustment_comes_back(root, wrong):
    work_as_a_pair(root)
    mark_alone(root, "bob", 2)
    assert ("for bob only" in regroup(root, bob=wrong)) == (wrong == "B")
    assert graded(root)["bob"] == (0.5 if wrong == "B" else "needs_review")
    regroup(root, bob="A")
    assert graded(root) == {"ana": 9, "bob": 10, "eve": 0.5}
    assert texts(root, "bob")[0] == "Together." and "By eve." not in texts(root, "bob")
    with reading(course := Course.open(root)) as db:
        assert adjusted_cells(db, registered(course, TP), "bob")


@pytest.mark.long
@pytest.mark.parametrize(
    "sheets",
    [
        [{"ana": "C", "bob": "C", "eve": "D", "ida": "D"}, {"ida": "C"}, {"ida": "D"}],
        [{"ana": "C", "bob": "C", "ida": "C"}, {"ida": "B"}],
        [{"bob": "B", "ida": "A"}, {"bob": "A", "ida": "B"}],
    ],
    ids=["renamed, then joined", "renamed and joined", "swapped"],
)
def test_an_adjustment_on_work_from_before_the_group_outlasts_wrong_sheets(root, sheets):
    regroup(root, ana="A", bob="A", eve="B", ida="B")
    graded(root)
    mark_alone(root, "bob", 0)
    for sheet in sheets:
        regroup(root, **sheet)
        assert graded(root)["ana"] == 9
    assert grades(root) == {"ana": 9, "bob": 8, "eve": 0.5, "ida": 0.5}


@pytest.mark.long
def test_a_whole_group_keeps_its_work_when_it_takes_the_number_of_its_newcomer(root):
    work_as_two_pairs(root)
    regroup(root, ana="", bob="1", eve="1", ida="1")
    confirm(root, "bob")
    assert graded(root) == {"ana": "needs_review", "bob": 0.5, "eve": 0.5, "ida": 0.5}
    assert texts(root, "eve")[0] == "By eve and ida."


@pytest.mark.long
def test_who_is_moved_back_keeps_no_comment_of_the_other_group(root):
    regroup(root, ana="A", bob="A", eve="B", ida="B")
    type_in(root, "ana", "By ana and bob.")
    regroup(root, bob="B")
    type_in(root, "eve", "So that the move is not undone.")
    graded(root)
    with writing(course := Course.open(root)) as db:
        for student in ("eve", "ida", "bob"):
            replace_comment(db, registered(course, TP), ("n", "why"), student, "For B.", "ada")
    regroup(root, bob="A")
    assert graded(root)["bob"] == 9
    (bob,) = standings(course, TP, ["bob"])
    assert not bob.comments and not bob.earlier_comments


@pytest.mark.long
def test_a_move_back_names_the_grades_that_a_new_mark_holds(root):
    regroup(root, ana="A", bob="A")
    type_in(root, "bob", "Together.")
    graded(root)
    regroup(root, bob="")
    mark(root, "ana", 2)
    assert "The grade of ana is held: in why" in regroup(root, bob="A")


@pytest.mark.long
def test_a_group_that_was_numbered_anew_keeps_its_work_when_a_member_drops_out(root):
    work_as_two_pairs(root)
    sheet = root.parent / "groups.csv"
    sheet.write_text("id,group\nbob,1\neve,1\nida,1")
    assert "leaves out ana (group 1)" in refusal(root, "groups", TP, sheet)
    regroup(root, ana="2", bob="1", eve="1", ida="1")
    regroup(root, ida="")
    confirm(root, "bob")
    assert [graded(root)["bob"], grades(root)["eve"]] == [0.5, 0.5]
    assert texts(root, "eve")[0] == "By eve and ida."


@pytest.mark.long
def test_an_adjustment_never_becomes_the_mark_of_a_new_group(root):
    regroup(root, ana="1", bob="1", ida="1", eve="2")
    hand_in(root, "ana", "By the three.")
    graded(root)
    mark_alone(root, "bob", 0)
    regroup(root, ana="2", bob="2", ida="1", eve="1")
    counted = history_of(Course.open(root), TP, "ana").rows[-1].id
    arbres(root, "submissions", TP, "ana", "--count", counted)
    assert [graded(root)["ana"], grades(root)["bob"]] == ["awaiting_mark", 8]


@pytest.mark.long
def test_the_groups_mark_returns_with_the_only_member_who_is_not_adjusted(root):
    work_as_a_pair(root)
    mark_alone(root, "bob", 0)
    regroup(root, ana="B")
    type_in(root, "eve", "So that the move is not undone.")
    graded(root)
    regroup(root, ana="A")
    assert graded(root) == {"ana": 9, "bob": 8, "eve": 0.5}


@pytest.mark.long
def test_an_undo_brings_no_adjustment_back_and_keeps_none_from_the_wrong_group(root):
    work_as_a_pair(root)
    mark_alone(root, "bob", 0)
    regroup(root, eve="A")
    graded(root)
    mark_alone(root, "eve", 1)
    with writing(course := Course.open(root)) as db:
        adjust(db, entry := registered(course, TP), "bob", False)
    regroup(root, eve="B")
    with reading(course) as db:
        assert not (adjusted_cells(db, entry, "bob") or adjusted_cells(db, entry, "eve"))
    assert graded(root)["eve"] == 0.5


def test_another_sections_sheet_that_starts_at_1_merges_no_groups(root):
    regroup(root, ana="1", eve="2")
    (sheet := root.parent / "groups.csv").write_text("id,group\nbob,1\nida,1\nkim,2\ntom,2")
    assert "ana (group 1), eve (group 2)" in refusal(root, "groups", TP, sheet)


@pytest.mark.long
def test_who_leaves_a_marked_group_is_held_until_the_submission_is_confirmed(root):
    regroup(root, ana="A", bob="A")
    graded(root)
    for student in ("ana", "bob"):
        mark(root, student, 2)
    assert "The grade of bob is held" in regroup(root, bob="")
    assert graded(root) == {"ana": 10, "bob": "needs_review", "eve": 0.5}
    (bob,) = standings(Course.open(root), TP, ["bob"])
    assert "came from ana" in bob.why
    arbres(root, "submissions", TP, "bob", "--count", bob.submission.id)
    assert graded(root)["bob"] == 10


@pytest.mark.long
def test_who_leaves_with_work_from_before_they_joined_is_held_and_can_have_their_own(root):
    own = history_of(Course.open(root), TP, "eve").current.id
    regroup(root, ana="A")
    assert "eve gets the submission of ana" in regroup(root, bob="A", eve="A")
    graded(root)
    type_in(root, "ana", "Typed before the mistake was seen.")
    said = regroup(root, bob="", eve="")
    assert "The grade of bob is held" in said and "The grade of eve is held" in said
    assert graded(root) == {"ana": 9, "bob": "needs_review", "eve": "needs_review"}
    arbres(root, "submissions", TP, "eve", "--count", own)
    assert graded(root) == {"ana": 9, "bob": "needs_review", "eve": 0.5}


@pytest.mark.long
@pytest.mark.parametrize(
    ("sender", "route", "held"),
    [
        ("ana", "upload", {"ida"}),
        ("ana", "workspace", {"ida"}),
        ("ida", "upload", {"ana", "bob"}),
        ("ida", "workspace", {"ana", "bob", "ida"}),
    ],
)
def test_what_was_handed_in_with_a_misplaced_student_counts_only_for_its_authors(
    root, sender, route, held
):
    regroup(root, ana="A", bob="A")
    regroup(root, ida="A")
    hand_in(root, sender, "While ida was in the group.", route=route)
    said = regroup(root, ida="")
    assert {s for s in groups.STUDENTS if f"The grade of {s} is held" in said} == held
    assert {s for s, grade in graded(root).items() if grade == "needs_review"} == held


@pytest.mark.long
@pytest.mark.parametrize("right", ["A", ""])
def test_what_a_first_sheets_stranger_handed_in_does_not_replace_the_groups_work(tmp_path, right):
    root, _ = groups.make(tmp_path / "course")
    regroup(root, ana="A", bob="B", eve="B", ida="B")
    hand_in(root, "eve", "By eve and ida.")
    hand_in(root, "bob", "By bob.", "wrong")
    assert "The grade of ida is held" in regroup(root, bob=right)
    assert [graded(root)["eve"], grades(root)["ida"]] == ["needs_review"] * 2
    theirs = history_of(Course.open(root), TP, "eve").rows[0].id
    arbres(root, "submissions", TP, "eve", "--count", theirs)
    graded(root)
    for student in ("eve", "ida"):
        mark(root, student, 2)
    assert [graded(root)["eve"], grades(root)["ida"]] == [10, 10]


@pytest.mark.long
@pytest.mark.parametrize("settled_by", ["choice", "hand-in"])
def test_a_typo_in_a_group_name_does_not_bury_the_latest_submission(tmp_path, settled_by):
    root, _ = groups.make(tmp_path / "course")
    regroup(root, ana="A", eve="A", bob="AA")
    hand_in(root, "ana", "A first try.", "wrong")
    latest = hand_in(root, "bob", "The last word.")
    assert "The grade of eve is held" in regroup(root, bob="A")
    assert graded(root) == dict.fromkeys(("ana", "bob", "eve"), "needs_review")
    assert standings(Course.open(root), TP, ["eve"])[0].is_held
    if settled_by == "choice":
        arbres(root, "submissions", TP, "bob", "--count", latest)
    else:
        hand_in(root, "eve", "Once more.")
    graded(root)
    for student in ("ana", "bob", "eve"):
        mark(root, student, 2)
    assert graded(root) == dict.fromkeys(("ana", "bob", "eve"), 10)


def test_a_move_names_those_who_are_left_with_only_the_leavers_submission(tmp_path):
    root, _ = groups.make(tmp_path / "course")
    regroup(root, bob="B", eve="B", ida="B")
    hand_in(root, "bob", "By bob.")
    assert "ida keeps the submission that bob handed in" in regroup(root, bob="")


@pytest.mark.long
def test_who_had_work_of_their_own_is_held_when_they_leave_with_a_partners(root):
    regroup(root, eve="A", ida="A")
    type_in(root, "ida", "So that the sheet is not undone.")
    hand_in(root, "ida", "By ida.")
    regroup(root, eve="", ida="")
    assert graded(root) == {"ana": 9, "eve": "needs_review", "ida": "awaiting_mark"}


@pytest.mark.long
def test_a_submission_that_was_chosen_for_a_wrong_group_does_not_leave_with_its_members(root):
    regroup(root, ana="A", eve="A")
    anas = history_of(Course.open(root), TP, "ana").rows[0].id
    arbres(root, "submissions", TP, "ana", "--count", anas)
    assert "The grade of eve is held" in regroup(root, ana="", eve="")
    assert graded(root) == {"ana": 9, "eve": "needs_review"}


@pytest.mark.long
@pytest.mark.parametrize("leaver", ["ana", "bob"])
def test_a_move_that_mended_a_wrong_one_is_not_undone(root, leaver):
    regroup(root, ana="A", bob="A", eve="B")
    hand_in(root, "ana", "Together.")
    graded(root)
    mark_alone(root, "bob", 2)
    mark(root, "ana", 1)
    regroup(root, bob="B")
    hand_in(root, "eve", "By eve, again.", "wrong")
    graded(root)
    regroup(root, bob="A")
    assert graded(root) == {"ana": 9, "bob": 10, "eve": "awaiting_mark"}
    regroup(root, **{leaver: ""})
    assert graded(root) == {"ana": 9, "bob": 10, "eve": "awaiting_mark"}
    assert texts(root, "bob")[0] == "By ana."


@pytest.mark.long
def test_the_service_grades_one_who_left_while_their_groups_run_was_under_way(root):
    regroup(root, ana="A", bob="A")
    hand_in(root, "ana", "Together.")
    with closing(recording := Recording(Settings(root, confined(), None))):
        ((runner, id),) = recording.record(TP, [], looks_around=True).wanted
        regroup(root, bob="")
        recording.grade(TP, runner, id)
        for student, id in recording.record(TP, [runner], looks_around=True).wanted:
            recording.grade(TP, student, id)
            recording.record(TP, [student], looks_around=False)
    assert grades(root) == {"ana": "awaiting_mark", "bob": "awaiting_mark", "eve": 0.5}


def test_a_group_is_named_as_spreadsheets_and_people_write_it(root):
    said = regroup(root, ana="1", bob="1.0", eve="01", ida="N/A")
    assert "1 group. 1 ana, bob, eve Alone: ida." in " ".join(said.split())
    assert "0 groups" in regroup(root, ana="-", bob="-", eve="Seul", ida="seul")


def test_the_partner_of_members_who_are_held_is_not_absent(root):
    regroup(root, ana="A", bob="A", eve="A")
    (bob,) = standings(Course.open(root), TP, ["bob"])
    assert (bob.handed_in, bob.status) == (False, "needs_review")


@pytest.mark.parametrize("theirs", ["draft", "chosen file"])
def test_all_who_meet_in_an_exam_with_work_of_their_own_are_held(tmp_path, theirs):
    root, _ = groups.make(tmp_path / "course")
    arbres(root, "open", TP, "--minutes", 60)
    regroup(root, ana="A", bob="A")
    if theirs == "draft":
        type_in(root, "ana", "By ana and bob.")
    else:
        hand_in(root, "ana", "By ana and bob.")
        confirm(root, "ana")
    assert "held" not in regroup(root, ida="A")
    hand_in(root, "eve", "By eve.", "wrong")
    said = regroup(root, eve="A")
    assert said.count("their group changed after the exam was begun") == len(groups.STUDENTS)


@pytest.mark.long
@pytest.mark.parametrize("is_chosen_first", [True, False])
def test_a_choice_among_the_groups_files_does_not_pass_over_a_newcomers(tmp_path, is_chosen_first):
    root, _ = groups.make(tmp_path / "course")
    regroup(root, ana="A", bob="A")
    first = hand_in(root, "ana", "By ana and bob.", "wrong")
    hand_in(root, "eve", "By eve.")
    hand_in(root, "bob", "The wrong file.", "wrong")
    steps = [("submissions", TP, "ana", "--count", first), ("groups", TP, tmp_path / "eve.csv")]
    (tmp_path / "eve.csv").write_text("id,group\neve,A")
    for step in steps if is_chosen_first else reversed(steps):
        arbres(root, *step)
    assert graded(root) == dict.fromkeys(("ana", "bob", "eve"), "needs_review")
    confirm(root, "eve")
    assert graded(root) == dict.fromkeys(("ana", "bob", "eve"), "awaiting_mark")


def test_who_stays_in_a_pair_that_students_formed_is_not_graded_on_the_leavers_file(tmp_path):
    root, _ = groups.make(tmp_path / "course")
    change_group(Course.open(root), TP, ["ana", "bob"], "ana-bob", "bob", STUDENTS, "ana")
    hand_in(root, "ana", "By ana.")
    hand_in(root, "bob", "By bob.", "wrong")
    assert "The grade of ana is held" in regroup(root, bob="")


def test_a_new_group_keeps_the_variant_of_who_has_started_the_exam(tmp_path):
    root, _ = groups.make(tmp_path / "course")
    arbres(root, "open", TP, "--minutes", 60)
    course, dealt = Course.open(root), {"ana": 1, "eve": 1, "ida": 2}
    add(course, [event("deal", TP, s, number=n, after=[]) for s, n in dealt.items()])
    add(course, [event("start", TP, s, browser="", dates={}, partners=[]) for s in ("ana", "ida")])
    assert "held" not in regroup(root, eve="A", ida="A")
    assert dealt_in(history_of(course, TP, "eve").facts.events) == 2
    assert "The grade of ana is held" in regroup(root, ana="A")


def test_who_joins_a_held_exam_is_held_too(tmp_path):
    root, _ = groups.make(tmp_path / "course")
    arbres(root, "open", TP, "--minutes", 60)
    regroup(root, ana="A", bob="A")
    hand_in(root, "ana", "By ana and bob.")
    regroup(root, bob="")
    assert "The grade of eve is held" in regroup(root, eve="A")
    confirm(root, "eve")
    assert graded(root) == {"ana": "awaiting_mark", "bob": "needs_review", "eve": "awaiting_mark"}


def test_a_move_says_that_the_draft_which_it_sets_aside_is_the_newer(root):
    regroup(root, ana="C")
    assert "newer" not in regroup(root, bob="C")
    assert "Their last one, which is newer," in regroup(root, eve="C")
