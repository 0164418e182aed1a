"""A course at the end of its term, made in minutes: few notebooks are run, and students share them.

The facts go through the journal and the recorder. Earlier attempts have rows, and share the files
of the last. No two written answers are alike, so none is marked with another.
"""

import os
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

import nbformat
from msgspec import structs

from benchmarks.scale import arbres
from graders.course.folder import Course
from graders.grading.assignment_plan import load_plan, load_practice_plan
from graders.grading.recorder import Recorder
from graders.notebook.master import read_master
from graders.notebook.model_answers import filled, model_answers
from graders.records.history import history_of
from graders.store import journal
from graders.store.archive import Archive
from graders.store.facts import Fact, new_key
from graders.store.inbox import Inbox, timestamp
from graders.store.ledger import writing
from graders.store.marks import marks_of
from graders.store.practice import Practice, practice_rows, save_practice
from graders.store.recorded import result_of
from graders.store.registered import registered
from graders.store.rubric import Choice, Rubric
from graders.store.schema import PRACTICE
from graders.store.windows import change_window
from graders.web.queue import questions_of
from graders.web.released import Released

PUBLISHED, OPEN = ("tp1", "tp2", "tp3", "tp4", "tp5"), ("tp6", "tp7")
MODELS = ("model-0", "model-1")
"""The students whose notebooks are really graded. The second leaves an answer blank."""


def make_seed(root: Path) -> Path:
    arbres(root.parent, f"init {root.name}")
    arbres(root, "release")
    for tp in (*PUBLISHED, *OPEN):
        blank = read_master(root / f"release/{tp}/{tp}.ipynb")
        answers = [*model_answers(read_master(root / f"source/{tp}/{tp}.ipynb")).items()]
        for left_out, student in enumerate(MODELS):
            (folder := root / "submitted" / student / tp).mkdir(parents=True)
            nbformat.write(filled(blank, dict(answers[left_out:])), folder / f"{tp}.ipynb")
            for name, content in timestamp(datetime.now(UTC)).items():
                (folder / name).write_bytes(content)
        arbres(root, f"grade {tp}")
    return root


def fill_term(root: Path, size: int, attempts: int) -> None:
    students = [f"s{number:05}" for number in range(size)]
    lines = ["Student id,Name", *(f"{student},Fictif {student}" for student in students)]
    (root / "roster.csv").write_text("\n".join(lines))
    arbres(root, "links -o links.csv --roster roster.csv")
    course = Course.open(root)
    for tp in (*PUBLISHED, *OPEN):
        for place, model in enumerate(MODELS):
            _hand_in(course, tp, model, students[place :: len(MODELS)], attempts)
        Recorder(course, load_plan(course, tp, True), False).record(students, lambda *_: ())
        _mark(course, tp, every=1 if tp in PUBLISHED else 2)
        change_window(course, tp, is_open=tp in OPEN, published=tp in PUBLISHED)
    arbres(root, "links -o links.csv")  # for its backup


def _hand_in(course: Course, tp: str, model: str, students: list[str], attempts: int) -> None:
    history, inbox = history_of(course, tp, model), Inbox(course, tp)
    stored = history.results[(last := history.rows[-1]).key]
    result = result_of(course, stored)
    assert result
    written = {each.cell.name for each in questions_of(Released(course, tp))}
    checks, keys = load_practice_plan(course, tp, True).digest, []
    save_practice(course, last, Practice(checks=checks, exercises=result.exercises))

    def facts(student: str) -> Iterator[Fact]:
        cells = {
            name: structs.replace(c, answer=f"{c.answer} ({student})") if name in written else c
            for name, c in result.notebooks[tp].items()
        }
        own = structs.replace(result, student=student, notebooks={tp: cells})
        body = Archive(course).add(own.to_json())
        for earlier in reversed(range(attempts)):
            assert last.time
            keys.append(key := new_key())
            id, time = key[:16] if earlier else last.id, last.time - timedelta(hours=earlier)
            yield structs.replace(last, key=key, student=student, id=id, time=time, route="upload")
            yield structs.replace(
                stored, key=new_key(), student=student, submission=key, body=body, compared=None
            )

    for student in students:
        inbox.folder(student).mkdir(parents=True)
        for name in last.files:
            os.link(inbox.folder(model) / name, inbox.folder(student) / name)
    journal.append(course, [fact for student in students for fact in facts(student)])
    with writing(course) as db:
        row = practice_rows(course, [last], checks)[last.key]._asdict()
        db.execute(PRACTICE.insert(), [row | {"submission": key} for key in keys])


def _mark(course: Course, tp: str, every: int) -> None:
    with writing(course) as db:
        entry = registered(course, tp)
        for cell in (each.cell for each in questions_of(Released(course, tp))):
            rubric = Rubric(db, entry, cell)
            rubric.add(cell.points, "Bien.", "assistant")
            for mark in marks_of(db, entry, cell)[::every]:
                rubric.apply(mark, Choice([*rubric.items]), "assistant")
