"""What works in Jupyter works in the sandbox, and what it shows is inert in Formgrader."""

import nbformat
import pytest
from bs4 import BeautifulSoup
from nbconvert import HTMLExporter
from nbformat.v4 import new_markdown_cell, new_raw_cell
from nbgrader.server_extensions.formgrader.handlers import template_path

from tests.sandbox.notebooks import change_policy, outputs, said, with_cells
from tests.support import Grading

PIXEL = "R0lGODlhAQABAAAAACw="


def test_everyday_code_works(grade):
    cells = {
        "open('a.txt', 'w').write('été'); print(open('a.txt').read())": "été",
        "!ls a.*": "a.txt",
        "for _ in range(9):\n    !printf a | cat | cat | cat": "a" * 9,
        "%%capture --no-stderr\n%load_ext autoreload\n%autoreload 2": "",
        "import shutil; print(shutil.copy('a.txt', 'b.txt'))": "b.txt",
        "import pathlib; p = pathlib.Path('c'); p.touch(); p.exists()": "True",
        "%matplotlib inline": "",
        "%pip install numpy": "",
        "!pip install numpy": "",
        "%%capture\nprint(1)": "",
        "import asyncio\nawait asyncio.sleep(0, 7)": "7",
        "from concurrent.futures import ThreadPoolExecutor\n"
        "with ThreadPoolExecutor(8) as pool: print(sum(pool.map(abs, range(99))))": "4851",
        "import tempfile\nwith tempfile.TemporaryDirectory(), tempfile.TemporaryFile() as f:\n"
        "    print(f.write(b'abc'))": "3",
        "import subprocess, sys\nsubprocess.check_output([sys.executable, '-c', 'print(1)'])": (
            "b'1\\n'"
        ),
    }
    *shown, timed = said(grade, *cells, "%%time\nprint(6 * 7)")
    assert shown == list(cells.values())
    assert timed.startswith("42\nCPU times")


@pytest.fixture
def unbarred(released):
    with Grading(released("tp1")) as grading:
        yield change_policy(grading, barred=())


def test_a_barred_library_cannot_be_imported(grade):
    assert said(grade, "import sklearn") == ["ModuleNotFoundError"]


def test_figures_and_models_work(unbarred):
    figure, fitted = outputs(
        unbarred,
        "import matplotlib.pyplot as plt\nplt.plot([1, 2]);",
        "from sklearn.linear_model import LinearRegression\n"
        "print(LinearRegression().fit([[0], [1]], [0, 2]).predict([[2]]).round())",
    )
    assert "image/png" in figure[-1]["data"]
    assert fitted[-1].get("text") == "[4.]\n", fitted


def formgrader_page(notebook):
    exporter = HTMLExporter(template_name="formgrade", extra_template_basedirs=[template_path])
    resources = {"index": 0, "total": 1, "base_url": ""}
    return BeautifulSoup(exporter.from_notebook_node(notebook, resources)[0], "html.parser")


def live_parts(page):
    """The scripts, handlers and links that would call `piege`."""
    scripts = [tag for tag in page.find_all("script") if "piege" in tag.text]
    return scripts + [
        tag
        for tag in page.find_all()
        for name, value in tag.attrs.items()
        if "piege" in value and (name.startswith("on") or value.startswith("javascript:"))
    ]


def test_scripts_are_inert_in_formgrader(grade):
    html = "<script>piege()</script><img src=x onerror=piege()><a href='javascript:piege()'>a</a>"
    notebook = with_cells(
        f"from IPython.display import *\nHTML({'<b>gras</b>' + html!r})",
        f"display(Javascript('piege()'), Markdown({html!r}), Latex({html!r}))",
        "display(SVG('<svg onload=\"piege()\"/>'))",
        f"display({{'image/png': '\" onerror=\"piege()', 'text/plain': {html!r}}}, raw=True)",
        f"print({html!r})\nraise type({html!r}, (Exception,), {{}})({html!r})",
    )
    texts = [html, f"$${html}$$", f"```mermaid\n{html}\n```", "[a](javascript:piege())"]
    texts += ["[b]\n\n[b]: javascript:piege()", "<javascript:piege()>"]
    notebook.cells += [*map(new_markdown_cell, texts), new_raw_cell(html)]
    assert live_parts(formgrader_page(notebook))
    page = formgrader_page(nbformat.reads(graded_notebook(grade, notebook), 4))
    assert live_parts(page) == []
    assert page.find("b", string="gras") and "<script>piege()" in page.text


def test_a_dropped_attachment_does_not_break_formgrader(grade):
    notebook = with_cells()
    attachments = {"a.svg": {"image/svg+xml": PIXEL}, "b.png": {"image/png": PIXEL}}
    text = "![](attachment:a.svg) ![](attachment:b.png) ![](attachment:absent.png)"
    notebook.cells.append(new_markdown_cell(text, attachments=attachments))
    page = formgrader_page(nbformat.reads(graded_notebook(grade, notebook), 4))
    assert [image["src"] for image in page.select("#notebook img")] == [
        f"data:image/{kind};base64,{PIXEL}" for kind in ("svg+xml", "png")
    ]


def graded_notebook(grade, notebook):
    return grade.files({"tp1.ipynb": notebook}).files["tp1.ipynb"].decode()
