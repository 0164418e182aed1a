"""Markdown and formulas read as they do in JupyterLab, on our pages and on Formgrader's."""

from pathlib import Path

import pytest
from bs4 import BeautifulSoup

from graders.formgrader.marking_page import MarkingPage
from graders.kit.messages import Words
from graders.notebook.attachments import attached
from graders.notebook.inert import inert_markdown
from graders.reports.formulas import mathml
from graders.reports.markup import comment_markdown, latex_output, master_markdown, typed_markdown
from tests.reports.essay import png

ENGLISH = Words("en")
FORMULAS = (Path(__file__).parents[1] / "data/formulas.txt").read_text("utf-8").splitlines()


def soup(html):
    return BeautifulSoup(html, "html.parser")


def on_our_page(typed):
    return soup(typed_markdown(typed, ENGLISH))


def in_formgrader(typed):
    text, pictures = attached(typed, {})
    context = {"cell": {"attachments": pictures}}
    return soup(MarkingPage().markdown2html(context, inert_markdown(text, pictures)))


def signs(element):
    return "".join(element.text.replace("\N{FUNCTION APPLICATION}", "").split())


@pytest.fixture(params=[on_our_page, in_formgrader])
def shown(request):
    return request.param


def test_ordinary_formulas_are_typeset():
    assert [latex for latex in FORMULAS if not mathml(latex, True, {})] == []


@pytest.mark.parametrize(
    ("latex", "read"),
    [
        (r"\arg\min_j G", "argminjG"),
        (r"\mathop{\mathrm{argmin}}\limits_{k} d", "argminkd"),
        (r"\text{si $x>0$, max_depth}", "six>0,max_depth"),
        (r"\begin{align} a &= b \end{align}", "a=b"),
        (r"a \tag{1}", "a(1)"),
        (r"\newcommand{\p}[2][2]{#2^#1} \p{x} + \p[3]y", "x2+y3"),
        (r"\def\twice#1{#1#1} \twice\alpha b", "ααb"),
        (r"\DeclareMathOperator{\Var}{Var} \Var X", "VarX"),
        (r"\require{cancel} \cancel{2}", "2"),
        ("[0,1[" * 40, "[0,1[" * 40),
    ],
)
def test_a_formula_has_its_signs_and_no_others(shown, latex, read):
    assert signs(shown(f"${latex}$").math) == read


def test_a_decimal_comma_has_no_space_after_it(shown):
    assert shown("$0{,}02$").mo["rspace"] == "0"


@pytest.mark.parametrize("line", ["- b", "+ b", "* b", "> b", "= b", "=\nb", "-\nb", "1. b"])
@pytest.mark.parametrize("before", ["Donc\n", "- Donc\n", "Donc "])
def test_no_line_of_a_formula_is_read_as_markdown(before, line):
    page = on_our_page(f"{before}$$\na\n{line}\n$$\nfin")
    assert signs(page.math) == "a" + "".join(line.split()).replace("-", "−").replace("*", "∗")


def test_a_formula_under_a_line_of_text_keeps_its_signs(shown):
    page = shown("Donc\n$$\na\n- b\n+ c\n$$")
    assert signs(page.math) == "a−b+c" and not page.li


def test_the_bars_of_a_formula_do_not_cut_a_table(shown):
    cells = shown("| a | b |\n|---|---|\n| $P(A|B)$ | 2 |").select("td")
    assert list(map(signs, cells)) == ["P(A|B)", "2"]


@pytest.mark.parametrize(
    "typed", ["`$a$`", "```python\nx = '$a$'\n```", "    $a$", r"\$a\$", "$a\n\nb$"]
)
def test_dollars_that_open_no_formula_stay(shown, typed):
    page = shown(typed)
    assert not page.math and page.text.count("$") == 2


def test_a_macro_holds_in_later_formulas(shown):
    assert signs(shown(r"$\newcommand{\e}{\varepsilon}$ Soit $\e$.")) == "Soitε."


@pytest.mark.parametrize(
    "latex",
    [r"\def\a#1{\a{#1#1}}\a x", r"\gdef\a#1{\a{#1#1}}\a x", "x^{" * 900 + "x" + "}" * 900],
    ids=["def", "gdef", "deep"],
)
def test_a_formula_that_would_exhaust_the_machine_is_shown_as_typed(latex):
    assert on_our_page(f"${latex}$").code.text == latex


def test_a_macro_cannot_make_a_huge_page():
    typed = r"$\def\a{" + "x+" * 1500 + "}$" + r" $\a$" * 1000
    assert len(typed_markdown(typed, ENGLISH)) < 2_000_000


def test_formatting_tags_format(shown):
    page = shown('a<br>b<BR/>H<sub>2</sub> <span style="color:red">c</span>')
    assert (len(page.select("br")), page.sub.text, signs(page)) == (2, "2", "abH2c")


@pytest.mark.parametrize(
    "typed",
    ["a <b et c> d", "<class 'int'>", "a*b*c", "p*(1-p)*2", "x**2 + y**2", "@@0@@ et @@7@@"],
)
def test_what_only_looks_like_markup_loses_nothing(shown, typed):
    assert signs(shown(typed)) == "".join(typed.split())


def test_emphasis_still_works(shown):
    page = shown("*un* (**deux**) **$x$**")
    assert (page.em.text, [signs(s) for s in page.select("strong")]) == ("un", ["deux", "x"])


@pytest.mark.parametrize("frame", ["<center>{}</center>", "<table><tr><td>{}</td></tr></table>"])
def test_a_picture_within_html_is_shown(shown, frame):
    address = f"data:image/png;base64,{png()}"
    assert shown(frame.format(f'<img src="{address}" width=30>')).img["src"] == address


def test_a_tag_left_open_ends_with_its_cell():
    html = MarkingPage().markdown2html({}, inert_markdown("<table><tr><td>a", ()))
    assert html.strip().endswith("</table>")


def test_a_formula_in_an_attribute_stays_text():
    page = soup(master_markdown(r'<a href="https://a.org/$\text{x}$">b</a>', {}, ENGLISH))
    assert page.a.attrs["href"] == r"https://a.org/$\text{x}$" and not page.math


@pytest.mark.parametrize(
    "typed",
    ["a*b*c", "- 1 point", "+ 0,5", "> 0 attendu", "__init__", "f(*args, **kwargs)", "[1]: faux"],
)
@pytest.mark.parametrize("inline", [False, True])
def test_a_comment_keeps_its_signs(typed, inline):
    assert soup(comment_markdown(typed, ENGLISH, inline)).text.strip() == typed


def test_a_comment_keeps_its_lines_its_lists_and_its_formulas():
    page = soup(comment_markdown("Un.\nDeux : $x^2$.\n- trois", ENGLISH))
    assert page.br and page.msup and page.li.text == "trois"


def test_the_latex_of_an_output_is_formulas_and_plain_text():
    page = soup(latex_output(r"*a* <b> \(x\) et \[y\]"))
    assert [m.get("display") for m in page.select("math")] == [None, "block"]
    assert page.text == "*a* <b> x et y"
