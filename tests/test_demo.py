import re
import subprocess
from itertools import islice
from pathlib import Path

import httpx
import pytest

from tests.lms.files import read_csv
from tests.support import BIN, arbres, refusal
from tests.web.service import until


@pytest.mark.long
def test_the_demo_goes_from_a_moodle_zip_to_the_report(tmp_path):
    said = arbres(tmp_path, "demo")
    assert "30 submissions: 30 done" in said and "1 to review" in said
    pages = re.findall(r"/\S+\.html", said)
    assert len(pages) > 1 and all(Path(page).exists() for page in pages)
    assert pages[-1].endswith("demo/reports/tp1.html")
    grades = [row[3] for row in read_csv(tmp_path / "demo/moodle/notes-remplies.csv")[1:]]
    blank, late, cut_short, absent = (grades[number - 1] for number in (1, 9, 13, 31))
    assert (blank, late, cut_short, absent) == ("0", "90", "", "")


def test_the_demo_never_replaces_a_folder_that_is_not_its_own(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    assert "is not empty" in refusal(tmp_path, "demo", ".")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"notes.txt": "mine"}


@pytest.mark.slow
def test_the_served_demo_has_a_link_for_each_role_and_answers_to_mark(tmp_path):
    command = [BIN / "arbres", "demo", tmp_path / "demo", "--serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as demo:
        try:
            links = dict(islice((line.split() for line in demo.stdout if "/link/" in line), 3))

            def seen(role):
                return httpx.get(links[role], follow_redirects=True, trust_env=False).text

            door = links["student"].partition("/link/")[0]
            offered = httpx.get(door, trust_env=False).text
            assert all(link.removeprefix(door) in offered for link in links.values())
            assert all('href="/demo"' in seen(role) for role in links)
            for relayed in ({"Host": "tp.example.org"}, {"X-Forwarded-Proto": "https"}):
                assert httpx.get(door, headers=relayed, trust_env=False).status_code == 404
            assert "Voir la correction" in seen("student") and "tp2" in seen("instructor")
            assert "examen" in seen("student") and "90" in seen("student")
            until(lambda: "of 26 to mark" in seen("assistant"))
        finally:
            demo.terminate()
