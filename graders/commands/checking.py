"""`arbres check`."""

from collections.abc import Sequence

from graders.authoring.proof import prove
from graders.commands.output import counted, say
from graders.course.folder import Course
from graders.errors import ArbresError
from graders.sandbox.host.support import UnavailableError


def check(course: Course, assignments: Sequence[str], confined: bool) -> None:
    for assignment in assignments:
        course.sources(assignment)
    failed = []
    for assignment in assignments:
        try:
            proof = prove(course, assignment, confined)
        except UnavailableError as error:
            say(f"The sandbox cannot start. {error.cause}")
            say(
                "The check runs only the course's own code, so it goes on without. It cannot see "
                "what the sandbox would refuse: `arbres grade` tries the model answer for that."
            )
            confined = False
            proof = prove(course, assignment, confined)
        if proof.problems:
            failed.append(assignment)
            say(f"{assignment}: {counted(len(proof.problems), 'problem')}")
        else:
            say(
                f"{assignment}: proved. Model answers earn everything and stubs nothing; "
                f"{counted(proof.mistakes, 'mistake')} named; "
                f"{proof.killed} of {proof.mutants} mutants killed; "
                "the release is fresh and leaks nothing."
            )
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
