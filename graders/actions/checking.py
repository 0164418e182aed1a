"""Proving an assignment, with the sandbox if it can start."""

from graders.actions.wording import Say, counted
from graders.authoring.proof import Proof, prove
from graders.course.folder import Course
from graders.sandbox.host.support import UnavailableError


def check_one(course: Course, assignment: str, confined: bool, say: Say) -> tuple[Proof, bool]:
    """Return the proof, and whether it was made in the sandbox."""
    try:
        return prove(course, assignment, confined), confined
    except UnavailableError as error:
        say(f"The sandbox cannot start. {error.cause}")
        say(
            "The check runs only the course's own code, so it goes on without. It cannot see "
            "what the sandbox would refuse: `arbres grade` tries the model answer for that."
        )
        return prove(course, assignment, False), False


def what_was_proved(proof: Proof) -> str:
    where = f", on {counted(proof.variants, 'variant')}" if proof.variants else ""
    return (
        f"Model answers earn everything and stubs nothing{where}; "
        f"{counted(proof.mistakes, 'mistake')} named; "
        f"{proof.killed} of {proof.mutants} mutants killed; "
        "the release is fresh and leaks nothing."
    )
