"""The catalogues of each language: complete, compiled, and with nothing unused."""

import gettext
import io
import re
import string

import msgspec
import pytest
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po

from graders.judge.slips import SLIPS
from graders.kit.messages import DOMAIN, LOCALE, OTHER_DOMAINS, Message, Words, languages, message
from graders.kit.observations import OBSERVATIONS
from graders.kit.symptoms import LATER_SYMPTOMS, SYMPTOMS
from graders.notebook.notices import KINDS
from tests.support import ROOT

FAMILIES = "text|group|hint|trial|form|check|note|run|stub|handout|copy|notice|page|site|work"
FAMILIES += "|exam|team"
DOMAINS = sorted({DOMAIN, *OTHER_DOMAINS.values()})
ENGINE = [
    path
    for path in (ROOT / "graders").rglob("*")
    if path.suffix in (".py", ".html")
    and not {"exercises", "student", "demo", "lms", "fr"} & {*path.relative_to(ROOT).parts}
]


def catalogue(language, domain):
    with (LOCALE / language / "LC_MESSAGES" / f"{domain}.po").open("rb") as file:
        return read_po(file)


def texts(language):
    """Every form of each message, by id."""
    entries = [entry for domain in DOMAINS for entry in catalogue(language, domain) if entry.id]
    return {
        e.id[0] if e.pluralizable else e.id: e.string if e.pluralizable else (e.string,)
        for e in entries
    }


def test_there_is_french_and_english():
    assert languages() == ["en", "fr"]


@pytest.mark.parametrize("language", languages())
def test_a_catalogue_translates_every_message_that_the_code_uses_and_no_other(language):
    code = "".join(path.read_text("utf-8") for path in ENGINE)
    used = {*re.findall(rf"""["']((?:{FAMILIES})\.(?!html|css|js)[a-z-]+)["']""", code)}
    used |= {f"hint.{symptom}" for symptom in SYMPTOMS + LATER_SYMPTOMS + OBSERVATIONS} | {
        f"notice.{kind}" for kind in KINDS
    }
    used |= {f"hint.slip-{kind}" for kind in SLIPS}
    assert {key for key, forms in texts(language).items() if all(forms)} == used


@pytest.mark.parametrize("language", languages())
def test_a_translation_takes_the_same_values_as_the_others(language):
    def values(forms):
        fields = (part[1] for form in forms for part in string.Formatter().parse(form))
        return len(forms), set(filter(None, fields))

    french = texts("fr")
    assert {k: values(f) for k, f in texts(language).items()} == {
        k: values(f) for k, f in french.items()
    }


@pytest.mark.parametrize("language", languages())
@pytest.mark.parametrize("domain", DOMAINS)
def test_the_compiled_catalogue_is_up_to_date(language, domain):
    write_mo(compiled := io.BytesIO(), catalogue(language, domain))
    fresh = gettext.GNUTranslations(io.BytesIO(compiled.getvalue()))._catalog
    committed = gettext.translation(domain, LOCALE, [language])._catalog
    assert fresh | {"": ""} == committed | {"": ""}


def test_no_french_is_left_in_the_engine_or_in_the_english_catalogue():
    written = {str(path): path.read_text("utf-8") for path in ENGINE} | {
        key: " ".join(forms) for key, forms in texts("en").items()
    }
    french = re.compile(r"[àâçéèêëîïôùûœÀÉ«»]|\b(votre|vous|est|une|les|des|pour)\b", re.IGNORECASE)
    found = {where for where, text in written.items() if french.search(text)}
    # These read markers mistyped in French, or tell the language of a statement.
    readers = "authoring/leaks", "authoring/side_markers", "adopt/configuration"
    assert found == {str(ROOT / f"graders/{name}.py") for name in readers}


def test_a_missing_message_fails_and_is_not_shown_as_its_id():
    with pytest.raises(LookupError, match="no message page"):
        Words("en")("page.unheard-of")


def test_a_stored_message_is_worded_in_any_language():
    function = message("trial.with", inputs=["`a = {1}`", "`b = 2`", "`c = 3`"])
    said = message("trial.mutates", function=function)
    stored = msgspec.json.decode(msgspec.json.encode(said), type=Message)
    assert Words("en")(stored).startswith("With `a = {1}`, `b = 2` and `c = 3`, your function ret")
    assert Words("fr")(stored).startswith("Avec `a = {1}`, `b = 2` et `c = 3`, votre fonction ren")


def test_plurals_and_decimals_follow_the_language():
    none = message("page.cases", count=0, total=4)
    assert Words("fr")(none) == "0 cas réussi sur 4"
    assert Words("en")(none) == "0 cases passed out of 4"
    assert (Words("fr").number(1.256), Words("en").number(1.256)) == ("1,26", "1.26")
