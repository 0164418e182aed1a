"""Files as Moodle and Canvas write them. Every name here is made up."""

import csv
import io
import zipfile
from contextlib import chdir

from typer.testing import CliRunner

from graders.cli import app
from tests.support import as_bytes

ENGLISH = [
    "Identifier",
    "Full name",
    "Email address",
    "Status",
    "Group",
    "Grade",
    "Maximum Grade",
    "Grade can be changed",
    "Last modified (submission)",
    "Last modified (grade)",
]
FRENCH = [
    "Identifiant",
    "Nom complet",
    "Adresse de courriel",
    "Statut",
    "Groupe",
    "Note",
    "Note maximale",
    "La note peut être modifiée",
    "Dernière modification (travail remis)",
    "Dernière modification (note)",
]


def command(course, *args):
    """The output of a command that runs no student code, run in this one, which is much quicker."""
    with chdir(course):
        done = CliRunner().invoke(app, list(map(str, args)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.output


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, as_bytes(content))
    return buffer.getvalue()


def row(number, name, email="", time="-", group="", grade=""):
    return [f"Participant{number}", name, email, "Remis", group, grade, "100,00", "Oui", time, "-"]


def sheet(*rows, header=FRENCH, separator=",", encoding="utf-8-sig"):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([header, *rows])
    return text.getvalue().encode(encoding)


def read_csv(path, separator=","):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, delimiter=separator))


def unzipped(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}
