"""Non-breaking spaces: in French prose, and nowhere else. Here `~` stands for one."""

import pytest

from graders.judge.verdict import Verdict
from graders.kit.messages import Words, verbatim
from graders.kit.typography import french_spacing
from tests.kit.test_catalogues import texts

HINT = "Et `x[i :]` ? Lisez « Les données »."


@pytest.mark.parametrize(
    "typeset",
    [
        "Quoi~? Oui~! Soit~: un~; deux, «~trois~», 8,1~% de 2~233~950.",
        "`a if b else c[1 :]`~: juste~; $a : b$~? ``a ` ; b``",
        '```python\nprint("Vrai ?")\n\nx = y[1 :]\n```\n\nVoici~:\n\n$$a ;\nb !$$',
        "si a != b, | :--- |, ![image](a.png), lancez %pip, en 1986 1993",
    ],
)
def test_only_the_spaces_of_prose_become_non_breaking(typeset):
    assert french_spacing(typeset.replace("~", " ")) == typeset.replace("~", "\xa0")


def test_the_french_catalogue_has_them_in_its_prose_and_never_in_code():
    for key, forms in texts("fr").items():
        for form in forms:
            if key.startswith("stub.") and key != "stub.text":
                assert "\xa0" not in form, key
            else:
                assert form == french_spacing(form), key
                assert "\xa0" not in "".join(form.split("`")[1::2]), key


def test_a_french_hint_is_typeset_when_shown_and_stored_as_typed():
    shown = Words("fr")("text.hint", hint=verbatim(HINT))
    assert shown.replace("\xa0", "~") == "Piste~: Et `x[i :]`~? Lisez «~Les données~»."
    assert Words("en")("text.hint", hint=verbatim(HINT)) == f"Hint: {HINT}"
    assert Verdict(0, 1, advice=verbatim(HINT)).worded(Words("fr")).hint == HINT
