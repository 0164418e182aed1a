"""The section of a statement that tells students how they are graded."""

from pathlib import Path

from jinja2 import StrictUndefined, Template

from graders.course.folder import Course

TEMPLATE = Path(__file__).with_name("template")


def grading_rules(course: Course) -> str:
    """Return the rules as Markdown, under the course's present settings."""
    words, limits = course.words, course.limits
    text = (TEMPLATE / words.language / "rules.md").read_text("utf-8")
    template: Template = Template(text, trim_blocks=True, undefined=StrictUndefined)
    return template.render(
        partial_credit=course.partial_credit,
        exercise_seconds=words.number(limits.exercise_seconds),
        cell_seconds=words.number(min(limits.cell_seconds, limits.notebook_seconds)),
        notebook_seconds=words.number(limits.notebook_seconds),
        memory_mb=limits.memory_mb,
    )
