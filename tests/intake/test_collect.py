import stat
import warnings
import zipfile

import pytest

from graders.course.folder import Course
from graders.errors import ArbresError
from graders.files import fill
from graders.intake.collect import collect
from graders.intake.roster import PARTICIPANTS
from graders.lms import archive
from graders.records.history import history_of
from graders.store.inbox import Inbox
from graders.store.ledger import nbgraders_gradebook
from tests.lms.files import ENGLISH, row, sheet, zipped
from tests.support import arbres

A, B = b'{"cells": ["a"]}', b'{"cells": ["b"]}'
LEA = "Léa Dupont_4217_assignsubmission_file"


@pytest.fixture
def take(course, tmp_path):
    """Collects a zip of some files, and returns the outcome."""
    (course / "source/tp9").mkdir()
    (course / "source/tp9/tp9.ipynb").write_text("{}")

    def collecting(files, worksheet=None, tp="tp1"):
        (tmp_path / "in.zip").write_bytes(files if isinstance(files, bytes) else zipped(files))
        (tmp_path / "in.csv").write_bytes(worksheet or b"")
        return collect(
            Course.open(course), tp, tmp_path / "in.zip", worksheet and tmp_path / "in.csv"
        )

    return collecting


def submitted(course):
    root = course / "submitted"
    return {str(p.relative_to(root)): p.read_bytes() for p in root.rglob("*") if p.is_file()}


def kept(course, student):
    """The files of each of their submissions, the oldest first."""
    opened = Course.open(course)
    return list(map(Inbox(opened, "tp1").files, history_of(opened, "tp1", student).submissions))


def mark(course, student, score):
    with nbgraders_gradebook(Course.open(course)) as book, warnings.catch_warnings(action="ignore"):
        book.add_submission("tp1", student).notebooks[0].grades[0].manual_score = score
        book.db.commit()


def marks(course):
    """The manual marks of everyone on the roster."""
    with nbgraders_gradebook(Course.open(course)) as book:
        grades = {
            student.id: [g for s in student.submissions for g in s.notebooks[0].grades]
            for student in book.students
        }
        return {
            student: [g.manual_score for g in theirs if g.manual_score is not None]
            for student, theirs in grades.items()
        }


@pytest.mark.parametrize(
    "files",
    [
        {f"{LEA}/tp1.ipynb": A},
        {f"{LEA}_/tp1 (1).ipynb": A},
        {f"{LEA}_TP1_Dupont.ipynb": A},
        {f"Cours-TP 1-88/{LEA}/tp1.ipynb": A, f"__MACOSX/{LEA}/._tp1.ipynb": b""},
        {f"{LEA}/rendu.zip": zipped({"tp1/tp1.ipynb": A, "tp1/.ipynb_checkpoints/x.py": B})},
        {"TP1_Léa Dupont (2).ipynb": A},
        {"TP 1/Léa Dupont/tp1/tp1.ipynb": A},
        {"Léa Dupont.zip": zipped({"tp1.ipynb": A})},
        {"Le\u0301a Dupont\\tp1.ipynb": A},
    ],
    ids=lambda files: next(iter(files)),
)
def test_every_layout_gives_the_same_submission(course, take, files):
    assert take(files).problems == []
    assert submitted(course) == {"lea-dupont/tp1/tp1.ipynb": A}


def test_a_folder_is_collected_without_following_links(course, tmp_path):
    fill(tmp_path / "in", {"ana.ipynb": A, "bob/tp1.ipynb": B, "tp1.ipynb": A, "notes.txt": b""})
    (tmp_path / "in/eve.ipynb").symlink_to(course / "source/tp1/tp1.ipynb")
    done = collect(Course.open(course), "tp1", tmp_path / "in", None)
    assert submitted(course) == {"ana/tp1/tp1.ipynb": A, "bob/tp1/tp1.ipynb": B}
    assert [problem.split(":")[0] for problem in done.problems] == [
        "eve.ipynb",
        "tp1.ipynb",
        "notes",
    ]


def test_folders_around_the_whole_class_are_not_students(course, take):
    take({"rendus/2027/ana/tp1.ipynb": A, "rendus/2027/bob.ipynb": B})
    assert submitted(course) == {"ana/tp1/tp1.ipynb": A, "bob/tp1/tp1.ipynb": B}


def test_canvas_files_join_the_gradebook_by_id(course, take):
    gradebook = sheet(
        ["Points Possible", "", "20"],
        ["Dupont, Léa", "11", ""],
        ["Roy, Max", "13", ""],
        header=["Student", "ID", "tp1 (7)"],
    )
    done = take(
        {"dupontlea_LATE_11_901_tp1-2.ipynb": A, "LATE_anon_12_902_tp1.ipynb": B}, gradebook
    )
    assert submitted(course) == {"lea-dupont/tp1/tp1.ipynb": A, "student-12/tp1/tp1.ipynb": B}
    assert ([person.name for person in done.absent], done.untimed) == (["Max Roy"], 2)


def test_blind_marking_and_groups_go_through_the_worksheet(course, take):
    worksheet = sheet(
        row(12, "Ana Roy"),
        row(5, "Bob Roy", group="Groupe A"),
        row(6, "Eve Roy", group="Groupe A"),
        row(7, "Max Roy", group="Groupe par défaut"),
        header=ENGLISH,
    )
    files = {
        "Participant_12_assignsubmission_file/tp1.ipynb": A,
        "Groupe A_12_assignsubmission_file/tp1.ipynb": B,
        "Groupe par défaut__assignsubmission_file/tp1.ipynb": A,
    }
    assert take(files, worksheet).problems == []
    expected = {"ana": A, "bob": B, "eve": B, "max": A}
    assert submitted(course) == {f"{k}-roy/tp1/tp1.ipynb": v for k, v in expected.items()}


def namesakes(first, second, tp):
    return {
        f"Léa Dupont_{n}_assignsubmission_file/{tp}.ipynb": c for n, c in ((first, A), (second, B))
    }


def test_namesakes_stay_apart_and_keep_their_ids_across_tps(course, take):
    take(
        namesakes(1, 2, "tp1"),
        sheet(row(1, "Léa Dupont", "a@example.org"), row(2, "Léa Dupont", "b@example.org")),
    )
    take(
        namesakes(9, 8, "tp9"),
        sheet(row(8, "Léa Dupont", "B@example.org"), row(9, "Léa Dupont", "a@example.org")),
        "tp9",
    )
    assert submitted(course) == {
        f"{who}/{tp}/{tp}.ipynb": content
        for who, content in (("lea-dupont", A), ("lea-dupont-2", B))
        for tp in ("tp1", "tp9")
    }


def test_namesakes_that_nothing_tells_apart_are_reported_not_guessed(course, take):
    assert len(take(namesakes(1, 2, "tp1")).new) == len(take(namesakes(1, 2, "tp1")).unchanged) == 2
    done = take(namesakes(8, 9, "tp9"), tp="tp9")
    assert done.new == []
    assert ["lea-dupont or lea-dupont-2" in problem for problem in done.problems] == [True, True]


def test_a_roster_gives_the_ids_and_a_partial_name_is_not_guessed(course, take):
    roster = sheet(
        ["e17", "Léa", "Dupont"],
        ["e18", "Max", "Roy"],
        header=["ID", "Prénom", "NOM"],
        separator=";",
        encoding="cp1252",
    )
    done = take({"dupont_lea.ipynb": A, "roy.ipynb": B, "intrus.ipynb": B}, roster)
    assert submitted(course) == {"e17/tp1/tp1.ipynb": A}
    assert len(done.problems) == 2 and "could be e18" in done.problems[0]


def test_another_assignments_worksheet_places_nobody(course, take):
    done = take(
        {f"{LEA}/tp1.ipynb": A, "Max Roy_2_assignsubmission_file/tp1.ipynb": B},
        sheet(row(2, "Ana Blanc")),
    )
    assert (submitted(course), len(done.problems), marks(course)) == ({}, 2, {})


def test_collecting_twice_changes_nothing_and_a_resubmission_loses_nothing(course, take):
    worksheet = sheet(row(4217, "Léa Dupont", time="vendredi 15 janvier 2027, 23:59"))
    files = {f"{LEA}/tp1.ipynb": A, f"{LEA}/timestamp.txt": b"2000-01-01 00:00:00 UTC"}

    def state():
        kept = [p for p in course.rglob("*") if p.is_file() and p.suffix != ".lock"]
        return {path: (path.stat().st_mtime_ns, path.read_bytes()) for path in kept}

    take(files, worksheet)
    before = state()
    assert submitted(course)["lea-dupont/tp1/timestamp.txt"] == b"2027-01-15 22:59:00 UTC"
    assert take(files, worksheet).unchanged and take(files).unchanged
    assert state() == before
    assert take({f"{LEA}/tp1.ipynb": B}).replaced
    assert submitted(course) == {"lea-dupont/tp1/tp1.ipynb": B}
    assert [files["tp1.ipynb"] for files in kept(course, "lea-dupont")] == [A, B]


def test_a_namesake_who_comes_later_replaces_nobody(course, take):
    take({"Léa Dupont_1_assignsubmission_file/tp1.ipynb": A})
    assert take({"Léa Dupont_2_assignsubmission_file/tp1.ipynb": B}).namesakes == ["lea-dupont-2"]
    assert sorted(submitted(course).values()) == [A, B]


def test_a_dated_name_is_not_canvass_and_a_shared_folder_is_not_a_student(course, take):
    take({"dupont_2027_01_15.ipynb": A})
    done = take({"martin_2027_01_16.ipynb": B, "TD1/ana.ipynb": A, "TD1/bob.ipynb": B})
    assert sorted(submitted(course).values()) == [A, B]
    assert ["several students" in problem for problem in done.problems] == [True]


def test_a_repair_by_hand_survives_and_a_damaged_resubmission_is_no_old_grade(course, take):
    take({f"{LEA}/tp1.ipynb": b"{"})
    (course / "submitted/lea-dupont/tp1/tp1.ipynb").write_bytes(A)
    assert take({f"{LEA}/tp1.ipynb": b"{"}).unchanged
    assert submitted(course) == {"lea-dupont/tp1/tp1.ipynb": A}
    damaged = bytearray(zipped({f"{LEA}/tp1.ipynb": B}))
    damaged[damaged.index(b"tp1.ipynb") + 12] ^= 0xFF
    assert "damaged" in take(bytes(damaged)).problems[0]
    assert list(submitted(course)) == ["lea-dupont/tp1/not-collected.txt"]


def test_a_groups_copy_goes_to_its_members_once_the_worksheet_is_given(course, take):
    files = {"Groupe 1-11_7_assignsubmission_file/tp1.ipynb": A}
    take(files)
    worksheet = sheet(
        row(1, "Ana Roy", group="Groupe 1-11"), row(2, "Bob Roy", group="Groupe 11-1")
    )
    mark(course, "groupe-1-11", 3)
    done = take(files, worksheet)
    assert done.withdrawn == {"groupe-1-11": ["ana-roy"]}
    assert submitted(course) == {"ana-roy/tp1/tp1.ipynb": A}
    assert marks(course) == {"ana-roy": [3], "bob-roy": []}


def test_revealing_blind_names_keeps_the_marks(course, take):
    take({f"{LEA}/tp9.ipynb": B}, sheet(row(4217, "Léa Dupont", "lea@example.org")), "tp9")
    files = {"Participant_8_assignsubmission_file/tp1.ipynb": A}
    take(dict.fromkeys(files, B))
    take(files)
    mark(course, "participant-8", 0)
    assert take(files, sheet(row(8, "Léa Dupont", "lea@example.org"))).absent == []
    assert submitted(course) == {"lea-dupont/tp1/tp1.ipynb": A, "lea-dupont/tp9/tp9.ipynb": B}
    assert marks(course) == {"lea-dupont": [0]}
    assert kept(course, "lea-dupont") == [{"tp1.ipynb": B}, {"tp1.ipynb": A}]


def test_an_identical_copy_in_another_section_withdraws_nobody(course, take):
    take({f"{LEA}/tp1.ipynb": A}, sheet(row(4217, "Léa Dupont")))
    take({"Bob Roy_5_assignsubmission_file/tp1.ipynb": A}, sheet(row(5, "Bob Roy")))
    assert submitted(course) == {"lea-dupont/tp1/tp1.ipynb": A, "bob-roy/tp1/tp1.ipynb": A}


def test_names_that_differ_only_in_order_are_not_merged(course, take):
    done = take({"Thomas Martin.ipynb": A, "Martin Thomas.ipynb": B, "Ana.ipynb": A, "ana.zip": A})
    assert ["one student or two" in problem for problem in done.problems[:2]] == [True, True]
    assert [person.name.lower() for person in done.new] == ["ana"]


def test_another_assignments_zip_is_refused_and_the_advice_undoes_a_slip(course, take):
    def zip_from(first, content):
        names = enumerate(("Ana Roy", "Bob Roy"), first)
        return {f"{name}_{n}_assignsubmission_file/tp1.ipynb": content for n, name in names}

    take(zip_from(1, B))
    with pytest.raises(ArbresError, match="--renumber"):
        take(zip_from(11, A))
    assert list(submitted(course).values()) == [B, B]
    assert "2 replaced" in arbres(course, "collect", "tp1", course.parent / "in.zip", "--renumber")
    assert kept(course, "ana-roy") == [{"tp1.ipynb": A}]
    assert submitted(course) == {"ana-roy/tp1/tp1.ipynb": A, "bob-roy/tp1/tp1.ipynb": A}


@pytest.mark.parametrize("time", ["16.01.27 10:00", "1/16/27 10:00 AM"])
def test_excel_may_shorten_years_and_lose_letters(course, take, time):
    files = {"Michał Nowak_3_assignsubmission_file/tp1.ipynb": A}
    assert take(files, sheet(row(3, "Micha? Nowak", time=time))).problems == []
    assert submitted(course)["micha-nowak/tp1/timestamp.txt"] == b"2027-01-16 09:00:00 UTC"
    assert [p.name for p in take(files, sheet(row(3, "Michał Nowak"))).unchanged] == [
        "Michał Nowak"
    ]


def test_a_single_notebook_is_collected_but_not_submitted_itself(course, tmp_path):
    (tmp_path / "TP1 Ana Roy.ipynb").write_bytes(A)
    collect(Course.open(course), "tp1", tmp_path / "TP1 Ana Roy.ipynb", None)
    assert submitted(course) == {"ana-roy/tp1/tp1.ipynb": A}
    with pytest.raises(ArbresError, match="where collected work goes"):
        collect(Course.open(course), "tp1", course / "submitted", None)


def test_two_attempts_are_both_kept(course, take):
    take({f"{LEA}/tp1.ipynb": A, f"{LEA}/rendu.zip": zipped({"tp1.ipynb": B})})
    assert sorted(submitted(course).values()) == [A, B]


def test_paths_that_escape_links_and_bombs_are_refused(course, take, tmp_path):
    link = zipfile.ZipInfo(f"{LEA}/lien.ipynb")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    nested = zipped({"a.zip": zipped({"b.zip": zipped({"tp1.ipynb": A})})})
    done = take(
        {
            f"{LEA}/tp1.ipynb": A,
            f"{LEA}/../../../evade.ipynb": B,
            str(tmp_path / "absolute.ipynb"): B,
            link: b"../../../source/tp1/tp1.ipynb",
            "Ana Roy_2_assignsubmission_file/rendu.zip": zipped({"../evade.ipynb": B}),
            "Bob Roy_3_assignsubmission_file/rendu.zip": zipped({"tp1.ipynb": bytes(101 * 2**20)}),
            "Eve Roy_4_assignsubmission_file/rendu.zip": nested,
        }
    )
    causes = ["leaves the archive"] * 2 + ["a link", "leaves the archive", "100 MB", "2 zips deep"]
    assert [cause in problem for cause, problem in zip(causes, done.problems, strict=True)] == [
        True
    ] * 6
    assert [name for name in submitted(course) if name.endswith("ipynb")] == [
        "lea-dupont/tp1/tp1.ipynb"
    ]
    assert not [*tmp_path.rglob("evade*"), *tmp_path.rglob("absolute*")]


def test_a_bad_archive_or_sheet_stops_before_any_write(course, take, monkeypatch):
    files = {f"{LEA}/tp1.ipynb": A}
    for arguments, cause in (
        ((zipped(files)[:-30],), "not a zip"),
        ((files, b"a,b\n1,2\n"), "not a CSV that lists students"),
        ((files, sheet(row(4217, "Léa Dupont", time="03/04/2027 10:00"))), "line 2.*ambiguous"),
        ((files, sheet(row(1, "Ana Roy"), row(1, "Bob Roy"))), "listed twice"),
    ):
        with pytest.raises(ArbresError, match=cause):
            take(*arguments)
    monkeypatch.setattr(archive, "MAX_TOTAL_BYTES", 4)
    with pytest.raises(ArbresError, match="more than the limit"):
        take(files)
    assert (submitted(course), marks(course)) == ({}, {})
    assert not PARTICIPANTS.read(Course.open(course), "tp1")


def test_checkpoints_are_kept_but_neither_name_nor_place_the_work(course, take):
    saved = ".ipynb_checkpoints/tp1-checkpoint.ipynb"
    take({"2027/ana/x/devoir.ipynb": A, "2027/eve.ipynb": A})
    (course / "submitted/ana/tp1/tp1.ipynb").write_bytes(b"repaired")
    done = take(
        {
            "2027/ana/x/devoir.ipynb": A,
            f"2027/ana/x/{saved}": B,
            f"2027/bob/tp1/{saved}": B,
            "2027/bob/tp1/data.txt": A,
            "2027/eve.ipynb": A,
            "2027/.ipynb_checkpoints/eve-checkpoint.ipynb": B,
        }
    )
    assert done.problems == [] and not (course / ".arbres/replaced").exists()
    assert submitted(course) == {
        "ana/tp1/tp1.ipynb": b"repaired",
        f"ana/tp1/{saved}": B,
        f"bob/tp1/{saved}": B,
        "bob/tp1/data.txt": A,
        "eve/tp1/tp1.ipynb": A,
    }


def test_a_folder_that_sorts_the_work_is_no_student(course, take):
    assert [person.name for person in take({"retards/Carl.ipynb": A}).new] == ["Carl"]
    files = ["En retard/dan/tp1.ipynb", "oublis/Eve.ipynb", "TD2/fay.ipynb", "late/tp1.ipynb"]
    files += ["gus/Devoir final.ipynb", "hnoir/Noir.ipynb", "e17/Roy.ipynb", "Ian/arbres.ipynb"]
    done = take(dict.fromkeys(files, A))
    assert [person.name for person in done.new] == ["Ian", "dan", "e17", "gus", "hnoir"]
    assert [problem.split(":")[0] for problem in done.problems] == ["oublis", "TD2", "tp1.ipynb"]


def test_every_submission_keeps_its_time_and_an_older_one_is_pointed_out(course, take):
    def on(day, content):
        time = f"{day} janvier 2027, 13:00"
        return take({f"{LEA}/tp1.ipynb": content}, sheet(row(4217, "Léa Dupont", time=time)))

    take({f"{LEA}/tp1.ipynb": A})
    assert on(10, A).remarks == []
    assert "came again, now dated 2027-01-20 13:00" in on(20, A).remarks[0]
    assert "older than the one that it replaces" in on(15, B).remarks[0]
    assert "the worksheet is older than the zip" in on(15, A).remarks[0]
    assert kept(course, "lea-dupont") == [
        {"timestamp.txt": f"2027-01-{day} 12:00:00 UTC".encode(), "tp1.ipynb": content}
        for day, content in ((10, A), (15, B), (20, A), (15, A))
    ]


def test_a_file_that_the_whole_class_hands_in_is_kept_once(course, take):
    data = b"data" * 1000
    for notebook in (A, B):
        files = {"tp1.ipynb": notebook, "data.csv": data}
        take({f"{who}/{name}": files[name] for who in ("Ana", "Bob", "Eve") for name in files})
    private = (path for path in (course / ".arbres").rglob("*") if path.is_file())
    assert [path.read_bytes() for path in private].count(data) == 1


def test_a_groups_number_never_stands_for_a_participant(course, take):
    groups = ["L'équipe", "C++", "C#", "Twice"]
    worksheet = sheet(*(row(n, "", group=group) for n, group in enumerate(groups, 1)))
    names = ["Léquipe_4", "C++_3", "C#_2", "Renamed_1", "Twice_5", "Twice_6"]
    done = take({f"{n}_assignsubmission_file/tp1.ipynb": n.encode() for n in names}, worksheet)
    assert submitted(course) == {
        f"participant-{n}/tp1/tp1.ipynb": name.encode() for n, name in enumerate(names[:3], 1)
    }
    assert len(done.problems) == 3
