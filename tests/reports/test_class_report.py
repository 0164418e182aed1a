import re
from urllib.parse import unquote

import numpy as np
from bs4 import BeautifulSoup

from graders.reports.insights import distribution
from tests.support import arbres, blank, model, solved, submit

UNGUARDED = "def gini(y):\n    p = sum(y) / len(y)\n    return 2 * p * (1 - p)"
CUBED = model()["gini"].replace("1 - p0**2 - p1**2", "(2 * p0 * p1) ** 3")
HOSTILE = "<img src=x onerror=alert(1)> #%?"


def test_each_score_falls_in_its_tenth():
    assert distribution([0, 1.99, 2, 6, 19, 20, 22], 20) == [2, 1, 0, 1, 0, 0, 0, 0, 0, 3]


def test_the_report_counts_mistakes_and_lists_who_needs_a_human(course):
    copies = {
        "a": solved(),
        "b": solved(gini=UNGUARDED),
        HOSTILE: solved(gini=f"{UNGUARDED}  # </pre><script>alert(1)</script>"),
        "d": solved(gini=CUBED, sce="sce = len"),
        "e": solved(gini=CUBED.replace("** 3", "** 2 * (2 * p0 * p1)")),
        "f": blank(),
        "g": b"{",
    }
    for student, notebook in copies.items():
        submit(course, student, notebook)
    arbres(course, "grade", "tp1")
    submit(course, "h", solved())
    arbres(course, "report", "tp1")
    page = BeautifulSoup((course / "reports/tp1.html").read_text(), "html.parser")

    assert page.find(["script", "img"]) is None
    assert page.ol.li.text.startswith("gini, 2 of 6: Avez-vous prévu la liste vide")
    correlation = np.corrcoef([4, 3, 3, 0, 0, 0], [16, 16, 16, 12, 16, 0])[0, 1]
    row = [cell.text for cell in page.table.find_all("tr")[1].find_all("td")]
    assert row == ["gini", "17%", "", "1.67 / 4", f"{correlation:.2f}", "6"]
    unnamed = page.select("#exercise-gini details details")
    assert [[link.text for link in cluster("a")] for cluster in unnamed] == [["d", "e"]]
    human = [item.text for item in page.select("#human > ul > li")]
    assert re.fullmatch(r"g: .*not a readable notebook.* h: new or changed.*", " ".join(human))
    links = [unquote(a["href"]) for a in page("a") if not a["href"].startswith("#")]
    assert any(HOSTILE in link for link in links)
    assert all((course / "reports" / link).exists() for link in links)
