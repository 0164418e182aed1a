"""The demo in the service. Its class also submits tp2, which has a written question to mark,
and an exam is open.
"""

from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random

import nbformat

from graders.actions.enrolling import address_of
from graders.actions.schedule import Schedule
from graders.commands import opening, releasing, serving
from graders.commands.output import columns, say
from graders.course.folder import Course
from graders.intake.receive import receive
from graders.notebook.master import read_master
from graders.notebook.model_answers import filled, model_answers
from graders.records.released_cells import load_skeletons
from graders.sandbox.host.sandbox import can_confine
from graders.store.due_dates import set_due_date
from graders.store.links import issue_links
from graders.store.registered import students_of
from graders.store.windows import change_window

PAST, OPEN, EXAM = "tp1", "tp2", "examen"
_SLIPS = [
    ("entropie", "math.log2", "math.log"),
    ("predire", "<=", "<"),
    ("pousser", "feuille_min, gain_min)", "1, 0)"),
]
_WRITTEN = [
    "Je choisis la profondeur 2 : l'erreur leave-one-out y est la plus basse. Au-delà, l'arbre "
    "apprend les étiquettes fausses, et l'erreur d'apprentissage ne le montre pas.",
    "La profondeur 5, car l'erreur d'apprentissage y est presque nulle.",
    "Profondeur 2.",
    "L'erreur remonte après 2 : c'est du surapprentissage. À la profondeur 0, retirer un courriel "
    "rend sa classe minoritaire.",
]


def serve_demo(folder: Path, port: int) -> None:
    course = Course.open(folder)
    say()
    releasing.release_all(course, [OPEN, EXAM])
    students = students_of(course)
    visitor = students[5]  # who has feedback to read, and has not begun the open assignment
    _submit(course, [student for student in students[:-4] if student != visitor])
    due = (datetime.now(course.zone) + timedelta(days=7)).replace(
        hour=23, minute=59, second=0, microsecond=0
    )
    set_due_date(course, OPEN, due.astimezone(UTC))
    change_window(course, PAST, published=True)
    change_window(course, OPEN, is_open=True)
    opening.open_window(course, EXAM, Schedule(minutes="90"), None, None)
    shown = [link for link in issue_links(course) if link.role != "student" or link.id == visitor]

    def announce(url: str) -> None:
        say(f"Open {url}/demo and choose a role. Anyone on this machine can. Ctrl-C stops it.")
        say("To have several roles at once, open each link in a browser or a profile of its own:")
        columns([(f"  {link.role}", address_of(link, url)) for link in shown])

    serving.serve(folder, "127.0.0.1", port, can_confine(), announce=announce, demo_student=visitor)


def _submit(course: Course, students: list[str]) -> None:
    random, models = Random(2), model_answers(read_master(course.sources(OPEN)[0]))
    released = read_master(course.folder("release", OPEN) / f"{OPEN}.ipynb")
    slots = load_skeletons(course, OPEN)[0].slots
    (written,) = (slot.grade_id for slot in slots if slot.is_answer and slot.points)
    for student in students:
        answers = {name: code for name, code in models.items() if name != written}
        for name, old, new in random.sample(_SLIPS, random.choice([0, 1, 1, 2])):
            answers[name] = answers[name].replace(old, new)
        if said := random.sample(_WRITTEN, random.choice([0, 1, 1, 2])):
            answers[written] = "\n\n".join(said)
        content = nbformat.writes(filled(released, answers)).encode()
        time = datetime.now(UTC) - timedelta(hours=random.uniform(1, 72))
        receive(course, OPEN, student, {f"{OPEN}.ipynb": content}, time)
