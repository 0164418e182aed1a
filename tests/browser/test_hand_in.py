"""What the student's page points out as soon as a file is chosen."""

import pytest
from playwright.sync_api import expect

from graders.course.folder import Course
from graders.records.history import history_of
from tests.browser.accessible import PHONE, assert_accessible
from tests.support import arbres, as_bytes
from tests.web import twins
from tests.web.service import Service, enrol

pytestmark = pytest.mark.long


def test_a_blank_written_answer_is_pointed_out_before_the_submission(new_page, tmp_path):
    tokens = enrol(course := twins.make(tmp_path / "course"))
    arbres(course, "open", "ps")

    def choose(content):
        file = {"name": "ps.ipynb", "mimeType": "application/json", "buffer": content}
        page.set_input_files("input[type=file]", file)

    with Service(course, tokens, "--jobs", "1") as service:
        (page := new_page(viewport=PHONE)).goto(service.link("ana"))
        choose((course / "release/ps/ps.ipynb").read_bytes())
        expect(page.get_by_role("status")).to_contain_text("This notebook is blank")
        choose(as_bytes(twins.notebook(course, why=None)))
        expect(page.get_by_role("status")).to_have_text(
            "You have left this written answer blank: Why?"
        )
        assert_accessible(page)
        assert not (course / "submitted").exists()
        page.get_by_role("button", name="Hand in").dblclick()
        expect(page.get_by_role("alert")).to_contain_text("left this written answer blank")
        assert_accessible(page)
        assert len(history_of(Course.open(course), "ps", "ana").rows) == 1
