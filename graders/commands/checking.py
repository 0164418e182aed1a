"""`arbres check`."""

from collections.abc import Sequence

from graders.actions.checking import check_one, what_was_proved
from graders.actions.wording import counted
from graders.commands.output import say
from graders.course.folder import Course
from graders.errors import ArbresError


def check(course: Course, assignments: Sequence[str], confined: bool) -> None:
    for assignment in assignments:
        course.sources(assignment)
    failed = []
    for assignment in assignments:
        proof, confined = check_one(course, assignment, confined, say)
        if proof.problems:
            failed.append(assignment)
            say(f"{assignment}: {counted(len(proof.problems), 'problem')}")
        else:
            say(f"{assignment}: proved. {what_was_proved(proof)}")
        for line in proof.inferred:
            say(f"  {line}")
        for survivor in proof.equivalent:
            say(f"  equivalent mutant, {survivor}")
        for note in proof.notes:
            say(f"  NOTE {note}")
        if proof.practice:
            say(f"  NOTE The service would give no early result. {proof.practice}")
        for problem in proof.problems:
            say(f"  PROBLEM {problem}")
    if failed:
        raise ArbresError(f"The check failed for {', '.join(failed)}.")
