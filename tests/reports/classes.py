"""Small classes whose reports are worth reading."""

from bs4 import BeautifulSoup

from tests.support import arbres, model, solved, submit

UNGUARDED = "def gini(y):\n    p = sum(y) / len(y)\n    return 2 * p * (1 - p)"
CUBED = model()["gini"].replace("1 - p0**2 - p1**2", "(2 * p0 * p1) ** 3")
ODD = model()["sce"].replace("(v - moyenne) ** 2", "abs(v - moyenne) ** 2.137")
REMARK = (
    "ma grand-mère disait toujours de vérifier deux fois la liste vide avant de diviser "
    "quoi que ce soit par sa longueur"
)
HOSTILE = "<img src=x onerror=alert(1)> #%?"
MARKUP = "</pre><script>alert(1)</script>"


def commented(name, comment):
    return f"# {comment}\n{model()[name]}"


def report(course, tp="tp1"):
    arbres(course, "report", tp)
    return BeautifulSoup((course / f"reports/{tp}.html").read_text(), "html.parser")


def grade_class(course, answers, others=0):
    """`answers` is, by student, what differs from the model answers, which the `others` give."""
    for student, typed in (answers | {f"other{n}": {} for n in range(others)}).items():
        submit(course, student, solved(**typed))
    arbres(course, "grade", "tp1")


def texts(page, selector):
    return [" ".join(found.text.split()) for found in page.select(selector)]
