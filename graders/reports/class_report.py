"""One page that says what to teach again, and which submissions need a human."""

from collections.abc import Callable

from graders.course.folder import Course
from graders.records.released_cells import load_skeletons
from graders.records.standing import Standing, standings
from graders.reports.answers import answers_to, parts
from graders.reports.by_variant import borrowed, settled, variant_means
from graders.reports.doubtful_cases import doubtful_cases
from graders.reports.environment import templates
from graders.reports.insights import final_grades, insights
from graders.reports.lessons import ranked
from graders.reports.resemblances import (
    former_partners,
    given_texts,
    most_holders,
    resemblances,
    teams_of,
)
from graders.store.variants import variants_of

Link = Callable[[Standing, str], str]
"""The URL of a student's feedback on a notebook, given the notebook's name without its suffix."""

_STATUSES = ("needs_review", "not_graded", "awaiting_mark", "absent")


def report_html(
    course: Course, assignment: str, link: Link, way_back: tuple[str, str] | None = None
) -> str:
    """For the instructor only. It writes nothing, and the page has no script and loads nothing.

    The service gives `way_back`: the assignment's title, and the address of its page.
    """
    everyone = standings(course, assignment)
    # While written answers await their marks, the automatic points already tell much.
    graded = [s for s in everyone if s.status in ("graded", "awaiting_mark")]
    skeletons = load_skeletons(course, assignment)
    work = {part: answers_to(part, graded) for part in parts(skeletons, course.config)}
    max_score = sum(part.max_score for part in work)
    exercises = insights(work)
    teams = teams_of(course, assignment, graded)
    variants = variants_of(course, assignment)
    hints = {v.hint for s in graded if s.result for v in s.result.exercises.values() if v.hint}
    return (
        templates(course.words)
        .get_template("report.html")
        .render(
            assignment=way_back[0] if way_back else assignment,
            way_back=way_back,
            everyone=everyone,
            graded=graded,
            max_score=max_score,
            grades=final_grades(everyone, max_score),
            exercises=exercises,
            doubtful=doubtful_cases(work),
            lessons=ranked(lesson for exercise in exercises for lesson in exercise.lessons),
            by_status={name: [s for s in everyone if s.status == name] for name in _STATUSES},
            repaired=[s for s in graded if s.result and s.result.repairs],
            teams=len(teams),
            rare=most_holders(len(teams)),
            pairs=resemblances(
                work,
                teams,
                [*given_texts(course, assignment), *hints],
                former_partners(course, assignment),
                variants,
            ),
            variants=variant_means(variants, graded, work),
            compared=sum(part.max_score for part in settled(work)),
            borrowed=borrowed(work),
            notebooks=[skeleton.name for skeleton in skeletons],
            link=link,
        )
    )
