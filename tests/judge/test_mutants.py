"""Small changes to a model answer."""

from graders.judge.mutants import mutants


def test_only_the_lines_that_students_write_are_changed():
    source = "def f(x):\n    y = x + x\n    return y * y\n"
    assert [mutant.change for mutant in mutants(source, {3})] == ["y * y -> y / y"]
