"""What several commands say of where the class stands."""

from collections.abc import Mapping, Sequence

from graders.commands.output import say
from graders.course.folder import Course
from graders.errors import ArbresError
from graders.records.standing import Standing
from graders.store.fingerprint import Today


def refuse_other_language(course: Course, assignment: str) -> None:
    if language := Today(course, assignment).other_language:
        raise ArbresError(
            f"{assignment} is in {language}, so arbres has only its grades. For pages, run "
            f"`nbgrader generate_feedback {assignment}`."
        )


def say_who(everyone: Sequence[Standing], meanings: Mapping[str, str]) -> None:
    """A line for each status in `meanings`, then the reasons that are known."""
    for status, meaning in meanings.items():
        if theirs := [standing for standing in everyone if standing.status == status]:
            say(f"  {meaning}: {', '.join(standing.student for standing in theirs)}")
            for why in dict.fromkeys(standing.why for standing in theirs if standing.why):
                some = [standing.student for standing in theirs if standing.why == why]
                say(f"    {'All' if len(some) == len(theirs) > 1 else ', '.join(some)}: {why}.")
