"""`arbres submissions`: a student's submissions, and which of them counts."""

from graders.commands.output import columns, say
from graders.course.folder import Course
from graders.errors import ArbresError
from graders.records.hand_in import id_of
from graders.records.hand_ins import HandIns
from graders.records.standing import standings

BY_RULE = "rule"


def submissions(course: Course, assignment: str, student: str, count: str | None) -> None:
    course.sources(assignment)
    if student not in course.students("submitted", assignment):
        raise ArbresError(
            f"{student!r} has handed in nothing for {assignment}: `arbres status` shows the ids."
        )
    hand_ins = HandIns(course, assignment)
    if count:
        with course.locked():
            hand_ins.choose(student, None if count == BY_RULE else count, "command")
    result = standings(course, assignment, [student])[0].result
    counted, chosen = result and id_of(result.submission_digest), hand_ins.chosen(student)
    rows = [["Id", "Handed in", "", "Folder"]]
    for each in hand_ins.every(student):
        time = course.local_time(each.time) if each.time else "undated"
        remarks = ["counts"] * (each.id == counted) + ["chosen"] * (each.id == chosen)
        rows.append([each.id, time, ", ".join(remarks), str(each.folder)])
    columns(rows)
    if not result:
        say(f"Next: arbres grade {assignment}")
    elif not count and len(rows) > 2:
        say(f"To choose the one that counts: arbres submissions {assignment} {student} --count ID")
