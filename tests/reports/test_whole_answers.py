"""An answer is all that the student wrote for it: on the page, for the marker, and for its mark."""

import base64
import io
import random
import shutil

import nbformat
import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell
from PIL import ExifTags, Image

from graders.course.folder import Course
from graders.kit.messages import Words
from graders.records.standing import standings
from graders.reports.feedback import Feedback
from graders.reports.markup import typed_markdown
from graders.reports.pictures import MOST_PICTURES
from graders.store.ledger import nbgraders_gradebook, writing
from graders.store.schema import MARKED_VERSION
from tests.reports.essay import SVG, TASK, TEST, WHY, encoded, hand_in, png, release_essay
from tests.reports.test_feedback import mark, page, text
from tests.support import arbres, submit

ENGLISH = Words("en")


def shown(typed, **attachments):
    return BeautifulSoup(typed_markdown(typed, ENGLISH, attachments), "html.parser")


def sources(soup):
    return [picture["src"].partition("base64,")[2] for picture in soup.select("img")]


def continued(typed, colour):
    cell = new_markdown_cell(f"{typed} ![](attachment:image.png)")
    cell.attachments = {"image.png": {"image/png": png(colour)}}
    return cell


@pytest.mark.long
def test_added_cells_and_pictures_belong_to_the_answer_and_date_its_mark_and_comment(course):
    release_essay(course)
    first = {WHY: f"Début. ![](data:image/png;base64,{png('red')})"}
    for student in ("text", "picture", "elsewhere", "legacy"):
        hand_in(course, student, first, below={WHY: [continued("Si a <b, fin.", "blue")]})
    two = [continued("Un.", "red"), continued("Deux.", "blue")]
    hand_in(course, "beside", {}, below={WHY: two})
    split = nbformat.read(hand_in(course, "split", {WHY: "Seconde moitié."}), 4)
    split.cells.insert(5, split.cells[5] | {"id": "half", "source": "Première moitié."})
    del split.cells[2]
    submit(course, "split", split, "ps")
    arbres(course, "grade", "ps")

    graded = course / "autograded/text/ps"
    assert png("red") not in (graded / "results.json").read_text()
    copy = nbformat.read(graded / "ps.ipynb", 4).cells
    assert [c.source[:6] for c in copy[5:8]] == ["Début.", "*Cellu", "Si a <"]
    assert list(copy[5].attachments.values()) == [{"image/png": png("red")}]
    opened = Course.open(course)
    alone = {
        s.student: BeautifulSoup(Feedback(opened, "ps").answer(s, "ps", WHY), "html.parser")
        for s in standings(opened, "ps")
    }
    assert sources(alone["text"]) == sources(alone["beside"]) == [png("red"), png("blue")]
    assert "Si a <b, fin." in alone["text"].text
    assert [p.text.strip() for p in alone["split"].select(".prose")] == [
        "Première moitié.",
        "Seconde moitié.",
    ]

    for student in ("text", "picture", "elsewhere", "legacy"):
        mark(course, ("ps", "ps", student), WHY, 1, "Il manque la fin.")
    with nbgraders_gradebook(opened) as gradebook:
        legacy = gradebook.find_grade(WHY, "ps", "ps", "legacy").id
    with writing(opened) as db:  # the first release of arbres recorded the text alone
        version = db.execute(MARKED_VERSION.select().filter_by(id=legacy)).one().version
        db.execute(MARKED_VERSION.update().filter_by(id=legacy).values(version=version[:16]))
    hand_in(course, "text", first, below={WHY: [continued("Une autre fin.", "blue")]})
    hand_in(course, "picture", first, below={WHY: [continued("Si a <b, fin.", "green")]})
    below = {WHY: [continued("Si a <b, fin.", "blue")], TEST: [new_code_cell("1")]}
    hand_in(course, "elsewhere", first, below=below | {TASK: [new_markdown_cell("Le tracé.")]})
    assert "confirm in Formgrader: picture, text" in arbres(course, "grade", "ps")
    mark(course, ("ps", "ps", "text"), WHY, 3)
    mark(course, ("ps", "ps", "picture"), WHY, 2, "C'est mieux.")
    arbres(course, "feedback", "ps")

    def comments(student):
        callouts = page(course, student, "ps").select(f"#{WHY}-section .callout")
        return [" ".join(callout.text.split()) for callout in callouts]

    staff = "De la part de l'équipe enseignante"
    assert comments("text") == [
        "Commentaire sur une version précédente de votre réponse Il manque la fin."
    ]
    assert comments("picture") == [f"{staff} C'est mieux."]
    assert comments("elsewhere") == comments("legacy") == [f"{staff} Il manque la fin."]
    assert "Le tracé." in text(page(course, "elsewhere", "ps"), f"#{TASK}-section")
    repaired = text(page(course, "split", "ps"))
    assert "La cellule assert double(2) == 4 avait" in repaired and "cell-" not in repaired

    (graded / "ps.ipynb").unlink()
    shutil.rmtree(course / ".arbres/archive")
    (standing,) = standings(opened, "ps", ["text"])
    left = Feedback(opened, "ps").answer(standing, "ps", WHY)
    assert "Début." in left and "ne sont plus disponibles" in left


@pytest.mark.parametrize(
    "typed",
    [
        "![a](attachment:Capture%20d%E2%80%99%C3%A9cran.png)",
        "![a](attachment:Capture d’écran.png)",
        '<img src="attachment:a.png" width="300">',
        f"![a](data:image/png;base64,{png()})",
        f"<img width=3 src='data:image/png;base64,{png()}'/>",
        f"![a][b]\n\n[b]: data:image/png;base64,{png()}",
        f"data:image/png;base64,{png()}",
    ],
    ids=range(7),
)
def test_a_picture_is_shown_however_it_was_put_there(typed):
    bundle = {"image/png": [png()[:20] + "\n", png()[20:]]}
    soup = shown(typed, **{"a.png": bundle, "Capture d’écran.png": bundle})
    assert sources(soup) == [png()] and not soup.text.strip()


def test_a_picture_that_cannot_be_shown_is_named_and_never_fetched():
    soup = shown(
        "![far](https://example.org/a.png) ![gone](attachment:b) ![bad](attachment:a)"
        " `<img src=a>`",
        a={"image/png": "AAAA"},
    )
    assert not soup.img and soup.a["href"] == "https://example.org/a.png"
    assert [em.text.split(":")[0] for em in soup.select("em")] == ["[gone", "[bad"]
    assert soup.code.text == "<img src=a>"


def test_pictures_are_bounded_and_an_svg_is_only_an_image():
    noise = Image.frombytes("L", (2000, 500), random.Random(0).randbytes(10**6))
    turned = Image.Exif()
    turned[ExifTags.Base.Orientation] = 6
    photo = {"image/jpeg": encoded(noise, "JPEG", exif=turned, quality=95)}
    (reduced,) = sources(shown("![](attachment:a)", a=photo))
    assert Image.open(io.BytesIO(base64.b64decode(reduced))).size == (400, 1600)
    many = shown("![](attachment:a)" * (MOST_PICTURES + 1), a={"image/svg+xml": SVG})
    assert len(many.select("img")) == MOST_PICTURES and many.em and not many.svg
    heavy = {"image/svg+xml": SVG + " " * 1_900_000}
    assert len(shown("![](attachment:a)" * 5, a=heavy).select("img")) == 3


@pytest.mark.parametrize(
    "typed",
    [
        r"$$\begin{aligned} a &= b \\ &= c \end{aligned}$$",
        "Donc\n" r"\begin{aligned} a &= b \\[2pt] &= c \end{aligned}",
        "\\begin{align}\na &= b \\nonumber \\\\\n- a &= c\n\\end{align}",
        r"\begin{eqnarray*} a &=& b \\ &=& c \end{eqnarray*}",
        r"\begin{equation}\begin{split} a &= b \\ &= c \end{split}\end{equation}",
        r"$$\begin{alignat*}{2} a &= b \\ &= c \end{alignat*}$$",
        r"$$a = b \\ = c$$",
        r"\\[\begin{gathered} a = b \\ c \end{gathered}\\]",
    ],
)
def test_a_derivation_has_its_rows_and_nothing_else(typed):
    soup = shown(typed)
    assert len(soup.select("math mtr")) == 2
    assert set(soup.math.text) <= set("abc=−")
