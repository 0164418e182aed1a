"""The rules that were set in the browser, beside those of nbgrader_config.py."""

import pytest
from nbgrader.preprocessors import AssignLatePenalties

from graders.course.browser_rules import RULES, Rule, write_rules
from graders.course.folder import Course
from graders.errors import ArbresError
from graders.records.deadlines import LatePenalty


def course_that_says(root, percent):
    """The browser has replaced 25 by 10."""
    line = "" if percent is None else f"c.LatePenalty.percent_per_day = {percent}"
    (root / "nbgrader_config.py").write_text(line)
    write_rules(root, {"LatePenalty.percent_per_day": Rule(10, replaces=25)})
    return root


@pytest.mark.parametrize("percent", [25, 25.0, 10])
def test_the_rule_holds_while_the_file_is_as_it_was_or_agrees(tmp_path, percent):
    assert Course.open(course_that_says(tmp_path, percent)).config.LatePenalty.percent_per_day == 10


@pytest.mark.parametrize("percent", [50, None])
def test_a_later_edit_of_the_file_is_refused(tmp_path, percent):
    with pytest.raises(ArbresError, match="was set to 10 in the browser"):
        Course.open(course_that_says(tmp_path, percent))


def test_nbgraders_own_step_uses_the_rule(tmp_path):
    step = AssignLatePenalties(config=Course.as_written(course_that_says(tmp_path, 25)).config)
    assert LatePenalty(parent=step).late_submission_penalty("ana", 20, 60) == 2


@pytest.mark.parametrize("text", ["{", '{"Arbres.sandbox": {"value": false, "replaces": null}}'])
def test_a_damaged_file_of_rules_is_not_passed_over(tmp_path, text):
    (course_that_says(tmp_path, 25) / RULES).write_text(text)
    with pytest.raises(ArbresError, match="is damaged"):
        Course.open(tmp_path)
