"""What the kernel holds after a cell has failed, under a front end that gives no cell ids."""

import pytest

from graders.kit.definitions import Definitions

ANSWER = "import math\ndef f(x):\n    return [helper(y) + math.pi for y in x]"
HELPER = "def helper(y):\n    return y"


def stale(name, *cells):
    definitions, names = Definitions(), {}
    for code in cells:
        definitions.starting(code, names)
        try:
            exec(code, names)
        except Exception as error:
            definitions.ended(code, None, type(error).__name__, names)
        else:
            definitions.ended(code, None, "", names)
    found = definitions.stale(name, names)
    return found and found.values["name"]


@pytest.mark.parametrize(
    ("later", "blamed"),
    [
        (["def f(x) return"], "f"),
        (["import nowhere\n" + ANSWER], "f"),
        (["def helper(y):\nreturn y"], "helper"),
        (["def f(x) return", ANSWER], None),
        ([ANSWER + "\nf(None)"], None),
        (["import math\nf(None)"], None),
        (["def other(x) return f(x)"], None),
    ],
)
def test_only_a_definition_that_did_not_take_effect_is_stale(later, blamed):
    assert stale("f", HELPER, ANSWER, *later) == blamed


def test_a_variable_is_fresh_again_even_with_its_old_value():
    assert stale("q", "q = 3", "q = trois") == "q"
    assert stale("q", "q = 3", "q = 3 feuilles", "q = 3") is None
