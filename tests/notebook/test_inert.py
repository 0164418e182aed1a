"""An output is kept in an inert form, or a sentence says what it was."""

import base64
from xml.etree import ElementTree

import pandas as pd
import pytest
from bs4 import BeautifulSoup
from IPython import display
from IPython.core.formatters import DisplayFormatter

from graders.kit.messages import Words
from graders.notebook.inert import inert_output
from tests.reports.essay import SVG, png

PLOT = '<div><div id="a"></div><script>Plotly.newPlot("a")</script></div>'


def kept(shown, language="en"):
    given = shown if isinstance(shown, dict) else DisplayFormatter().format(shown)[0]
    return inert_output({"output_type": "display_data", "data": given}, Words(language))["data"]


def html(shown, language="en"):
    return BeautifulSoup(kept(shown, language)["text/html"], "html.parser")


@pytest.mark.parametrize(
    ("shown", "said"),
    [
        ({"application/vnd.plotly.v1+json": ""}, "Interactive chart"),
        ({"application/vnd.plotly.v1+json": "", "text/html": PLOT}, "Interactive chart"),
        ({"text/html": "<script>vegaEmbed()</script>", "text/plain": "alt.Chart"}, "Interactive c"),
        ({"application/vnd.bokehjs_exec.v0+json": "", "application/javascript": ""}, "Interactive"),
        ({"application/vnd.jupyter.widget-view+json": ""}, "Interactive widget"),
        ({"application/pdf": "AAAA", "text/plain": "<Report at 0x7f>"}, "PDF"),
        ({"application/x-mine": "a"}, "Output in another format"),
        ({"text/plain": "<IPython.core.display.HTML object>"}, "Output in another format"),
        (display.Javascript("1"), "Content that needs JavaScript"),
        (display.Audio([0, 1], rate=8000), "Sound or video"),
        (display.Video("https://example.org/a.mp4"), "Sound or video"),
        (display.IFrame("https://example.org", 9, 9), "Embedded page"),
        (display.Image(url="https://example.org/a.png"), "Picture"),
    ],
)
def test_what_has_no_inert_form_is_named(shown, said):
    page = html(shown)
    assert page.text.startswith(f"[{said}") and {tag.name for tag in page()} == {"p", "em"}


def test_it_is_named_in_the_language_of_the_course():
    assert "Graphique interactif" in html({"text/html": PLOT}, "fr").text


def test_what_surrounds_a_script_is_kept_beside_the_sentence():
    page = html(display.HTML(f"<b>Titre</b>{PLOT}"))
    assert page.b.text == "Titre" and "Interactive chart" in page.em.text


def test_a_widget_keeps_its_text():
    widget = {"application/vnd.jupyter.widget-view+json": "", "text/plain": "IntSlider(value=3)"}
    assert html(widget).pre.text == "IntSlider(value=3)"


def test_a_chart_that_comes_with_a_picture_is_that_picture():
    chart = {"application/vnd.plotly.v1+json": "", "text/html": PLOT, "image/png": png()}
    assert kept(chart).keys() == {"text/plain", "image/png"}


def test_a_drawing_within_html_becomes_a_picture():
    page = html(display.HTML(f"<p>Arbre</p>{SVG}"))
    assert page.img["src"].startswith("data:image/svg+xml;") and page.text == "Arbre"


def test_a_table_has_no_sentence():
    assert html(pd.DataFrame({"a": [7]})).text.split() == ["a", "0", "7"]


@pytest.mark.parametrize("plain", ["0.5", "<map object at 0x7f>"])
def test_plain_text_stays_alone(plain):
    assert kept({"text/plain": plain}) == {"text/plain": plain}


@pytest.mark.parametrize("kind", ["text/markdown", "text/latex", "application/javascript"])
def test_the_text_that_nbgrader_scores_does_not_change(kind):
    assert kept({"text/plain": "0.5", kind: "a"})["text/plain"] == "0.5"


def test_an_svg_written_as_html_becomes_one_that_a_picture_can_hold():
    page = html(display.HTML("<svg width=50><circle r=10 fill=red /></svg>"))
    drawing = ElementTree.fromstring(base64.b64decode(page.img["src"].partition(",")[2]))
    assert drawing[0].attrib == {"r": "10", "fill": "red"}
