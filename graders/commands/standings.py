"""What several commands say of where the class stands."""

from collections.abc import Mapping, Sequence

from graders.commands.output import say
from graders.course.folder import Course
from graders.records.standing import Standing, standings


def standings_to_send(course: Course, assignment: str) -> list[Standing]:
    """For a command that sends grades out, and holds the course's lock."""
    return standings(course, assignment)


def say_who(everyone: Sequence[Standing], meanings: Mapping[str, str]) -> None:
    """A line for each status in `meanings`, then the reasons that are known."""
    for status, meaning in meanings.items():
        if theirs := [standing for standing in everyone if standing.status == status]:
            say(f"  {meaning}: {', '.join(standing.student for standing in theirs)}")
            for why in dict.fromkeys(standing.why for standing in theirs if standing.why):
                some = [standing.student for standing in theirs if standing.why == why]
                say(f"    {'All' if len(some) == len(theirs) > 1 else ', '.join(some)}: {why}.")
