"""The class report as an instructor sees it."""

import shutil

import pytest

from tests.browser.accessible import assert_accessible
from tests.reports.classes import REMARK
from tests.support import arbres, blank, model, solved, submit

pytestmark = pytest.mark.long


def test_the_report_reads_everywhere_and_leads_to_the_copies(released, new_page, tmp_path):
    course = shutil.copytree(released("tp2"), tmp_path / "course")
    last_tie = model("tp2")["pousser"].replace("max(admissibles", "max(admissibles[::-1]")
    copied = f"# {REMARK} {'x' * 200}\n{model('tp2')['entropie']}"
    for student in ("ana", "bob"):
        submit(course, student, solved("tp2", pousser=last_tie, entropie=copied), "tp2")
    for student in ("eve", "max", "zoe"):
        submit(course, student, solved("tp2"), "tp2")
    submit(course, "blank", blank("tp2"), "tp2")
    submit(course, "broken", b"{", "tp2")
    arbres(course, "grade", "tp2")
    arbres(course, "report", "tp2")

    page, asked = new_page(), []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(address := (course / "reports/tp2.html").as_uri())
    assert asked == [address]
    assert_accessible(page)

    page.click(".pair summary")
    left, right = (side.bounding_box() for side in page.locator(".sides pre").all())
    assert left["y"] == right["y"] and left["x"] < right["x"]
    drawn = page.locator(".lesson details", has=page.locator("svg"), has_text="ana").first
    assert drawn.count() == 1
    drawn.locator("summary").click()
    assert drawn.locator("svg").first.is_visible()
    drawn.get_by_role("link", name="ana").click()
    assert "admissibles[::-1]" in page.inner_text(":target")
