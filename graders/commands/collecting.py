"""`arbres collect`."""

from pathlib import Path

from graders.actions.moving_grades import following
from graders.commands.deadlines import say_untimed
from graders.commands.output import columns, say
from graders.course.folder import Course
from graders.intake.collect import Collected
from graders.intake.collect import collect as collect_files


def collect(
    course: Course,
    assignment: str,
    path: Path,
    worksheet: Path | None,
    encoding: str | None = None,
    renumber: bool = False,
) -> None:
    with following(course, assignment, say):
        done = collect_files(course, assignment, path, worksheet, encoding, renumber)
        _say_collected(assignment, done)
    say(f"Did not hand in: {len(done.absent)}")
    columns([(f"  {person.student_id}", person.name) for person in done.absent])
    say(f"Could not place: {len(done.problems)}")
    for problem in done.problems:
        say(f"  {problem}")


def _say_collected(assignment: str, done: Collected) -> None:
    states = {"new": done.new, "replaced": done.replaced, "unchanged": done.unchanged}
    rows = [
        (f"  {p.student_id}", state, p.name) for state, people in states.items() for p in people
    ]
    tally = ", ".join(f"{len(people)} {state}" for state, people in states.items())
    say(f"Handed in: {len(rows)} ({tally})")
    columns(sorted(rows))
    if done.replaced:
        say(f"Earlier versions are kept: `arbres submissions {assignment} STUDENT` lists them.")
    for placeholder, members in done.withdrawn.items():
        say(f"The work of {placeholder}, with any manual marks, went to {', '.join(members)}.")
    for student in done.namesakes:
        say(f"Added {student} beside a namesake: check that they are two people.")
    for remark in done.remarks:
        say(remark)
    if done.untimed:
        say_untimed(done.untimed)
