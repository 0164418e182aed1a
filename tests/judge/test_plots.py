"""A plot is judged by what it shows."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

from graders.judge import Variable
from graders.judge.exercise import DeclarationError
from graders.kit.compare import same
from graders.kit.own_figures import no_windows
from graders.kit.plain import decode, encode
from graders.kit.plot_faults import plot_fault
from graders.kit.trial import outcome_of
from tests.judge.comparing import checked, judged, on

X, Y, Z = np.array([1.0, 2, 3, 5]), np.array([4.0, 1, 9, 2]), np.array([2.0, 3, 1, 7])
NAMES = ["b", "a", "d", "c"]
COUNTS, EDGES = np.histogram(Y, 3)
MONTHS = pd.date_range("2025-01-31", periods=4, freq="ME")
DAYS = pd.date_range("2025-01-01", periods=4)
SCOPE = globals() | {"S": pd.Series, "F": pd.DataFrame}


def drawn(code):
    def draw():
        ax = plt.subplots()[1]
        exec(code, SCOPE | {"ax": ax})
        return ax

    with no_windows():
        outcome = outcome_of(draw, ())
    assert not outcome.error, outcome.message
    return outcome.value


@pytest.mark.parametrize(
    ("model", "answer"),
    [
        ("ax.plot(X, Y)", "plt.plot(X, Y, 'r--o'); plt.grid(); plt.title('More')"),
        ("ax.plot(X, Y); ax.plot(X, Z)", "F({'z': Z, 'y': Y}, X).plot(ax=ax)"),
        ("ax.scatter(X, Y)", "ax.plot(X[::-1], Y[::-1], 'o')"),
        ("ax.scatter(X, Y, c=Z)", "ax.scatter(X[:2], Y[:2]); ax.scatter(X[2:], Y[2:])"),
        ("ax.hist(Y, 3)", "ax.bar(EDGES[:-1], COUNTS, np.diff(EDGES), align='edge')"),
        ("ax.hist(Y, 3)", "ax.hist(Y, 3, histtype='step')"),
        ("ax.hist(Y, 3)", "ax.hist(Y, 3, histtype='stepfilled')"),
        ("ax.hist(Y, 3)", "ax.stairs(COUNTS, EDGES)"),
        ("ax.bar(NAMES, Y)", "S(Y, NAMES).sort_index().plot.bar(ax=ax)"),
        ("ax.bar(NAMES, Y)", "ax.bar(X, Y, 0.3); ax.set_xticks(X, NAMES)"),
        ("ax.barh(NAMES, Y)", "S(Y, NAMES).plot.barh(ax=ax)"),
        ("ax.bar(X, Y)", "S(Y, X).plot.bar(ax=ax)"),
        ("S(Y, X).plot.bar(ax=ax)", "ax.bar(X, Y)"),
        ("ax.plot(NAMES, Y)", "S(Y, NAMES).plot(ax=ax)"),
        ("ax.plot(DAYS, Y)", "S(Y, DAYS).plot(ax=ax)"),
        ("S(Y, MONTHS).plot(ax=ax)", "ax.plot(MONTHS, Y)"),
        ("ax.semilogy(X, Y)", "ax.plot(X, Y); ax.set_yscale('log')"),
        ("ax.plot(X, Y, 'o-')", "ax.plot(X, Y); ax.scatter(X, Y); ax.axhline(0)"),
        ("ax.plot(X, Y)", "ax.plot(X, Y); ax.fill_between(X, Y - 1, Y + 1)"),
        ("ax.bar(X, Y)", "ax.bar(X, Y); ax.plot([1, 1], [3, 5])"),
        ("ax.axhline(2)", "ax.hlines(2, 0, 9)"),
        ("plt.colorbar(ax.imshow([X, Y]))", "ax.pcolormesh([X, Y])"),
        ("ax.boxplot([X, Y])", "ax.boxplot([X, Y], widths=0.2, patch_artist=True)"),
        ("ax.pie(Y, labels=NAMES)", "S(Y, NAMES).plot.pie(ax=ax, startangle=90)"),
        ("ax.plot(X, Y); ax.set_title('A')", "ax.plot(X, Y); plt.suptitle('B')"),
        (
            "F({'y': Y, 'z': Z}, NAMES).plot.bar(ax=ax, legend=False)",
            "n = np.arange(4); ax.bar(n - .2, Z, .4); ax.bar(n + .2, Y, .4); plt.xticks(n, NAMES)",
        ),
    ],
)
def test_another_style_passes(model, answer):
    assert same(drawn(answer), drawn(model))


@pytest.mark.parametrize(
    ("model", "answer", "told"),
    [
        ("ax.plot(X, Y)", "ax.plot(X, Z)", "data"),
        ("ax.plot(X, Y)", "ax.plot(Y)", "data"),
        ("ax.plot(X, Y)", "ax.plot(Y, X)", "swapped"),
        ("ax.plot(X, Y)", "ax.scatter(X, Y)", "kind"),
        ("ax.plot(X, Y)", "pass", "empty"),
        ("ax.plot(X, Y); ax.plot(X, Z)", "ax.plot(X, Y); ax.plot(X, Y)", "data"),
        ("ax.semilogy(X, Y)", "ax.plot(X, Y)", "scale"),
        ("ax.hist(Y, 3)", "ax.hist(Y, 3, density=True)", "data"),
        ("ax.scatter(X, Y)", "ax.scatter(X[1:], Y[1:])", "length"),
        ("ax.bar(NAMES, Y)", "ax.bar(sorted(NAMES), Y)", "data"),
        ("ax.bar(NAMES, Y)", "ax.bar(range(4), Y)", "lacks"),
        ("S(Y, DAYS).plot(ax=ax)", "S(Y, MONTHS).plot(ax=ax)", "data"),
        ("ax.quiver(X, X, X, Y)", "ax.quiver(X, X, X, Z)", "data"),
        ("ax.imshow([X, Y])", "ax.imshow([Y, X])", "row"),
        ("ax.boxplot([X, Y])", "ax.boxplot([X, Z])", "data"),
        ("ax.plot(X, Y, label='y'); ax.legend()", "ax.plot(X, Y, label='y')", "lacks"),
    ],
)
def test_another_content_is_told(model, answer, told):
    assert plot_fault(drawn(answer), drawn(model), same).id == f"trial.plot-{told}"


def curve(losses, ax=None):
    ax = ax or plt.subplots()[1]
    ax.plot(losses)
    ax.set(xlabel="Epoch", ylabel="Loss")
    return ax


def losses(r):
    return ([r.random() for _ in range(r.randint(3, 5))],)


def with_pyplot(losses):
    plt.plot(losses, "r")
    plt.xlabel("x")
    plt.ylabel("y")
    plt.show()


CURVE = on(curve, losses, count=3)


@pytest.mark.long
@pytest.mark.parametrize(
    ("answer", "score", "told"),
    [
        (lambda v: with_pyplot(v) or plt.gcf(), 1, ""),
        (with_pyplot, 0.9, "`return ax`"),
        (lambda v: pd.Series(v).plot(xlabel="x"), 0.9, "lacks a label on the y axis"),
        (lambda v: curve([2 * x for x in v]), 0, "In a line, the plot has `(0, "),
        (lambda v: v, 0, "a plot was expected"),
    ],
)
def test_the_grader_and_the_self_check_see_the_same(answer, score, told):
    verdict, report = judged(CURVE, answer), checked(CURVE, answer)
    assert (verdict.score, report.passed) == (score, score == 1)
    assert told in repr(report)
    assert score == 1 or told in f"{verdict.hint} {verdict.counterexample.text}"


@pytest.mark.parametrize(
    "call",
    ["scatter(X, X, {})", "plot(X, X, {})", "plot_trisurf(X, Z, {})", "quiver(X, X, X, 1, 1, {})"],
)
def test_the_third_dimension_is_data(call):
    def solid(z):
        return outcome_of(
            lambda: eval(f"plt.axes(projection='3d').{call.format(z)} and plt.gca()"), ()
        )

    assert same(solid("Y").value, solid("Y").value) and not same(solid("Y").value, solid("Z").value)


def test_a_plot_with_nothing_to_compare_is_refused():
    with pytest.raises(DeclarationError, match="no line, point, bar or image"):
        checked(Variable("ax", drawn("ax.text(0, 0, 'Only words')")), None)


def test_the_figures_of_a_call_are_closed_and_no_other_is_drawn_on():
    with no_windows():
        figure, ax = plt.subplots()
    before = plt.get_fignums()
    assert outcome_of(with_pyplot, ([1, 2],)).value.panels[0].marks == [("line", [[0, 1], [1, 2]])]
    assert plt.get_fignums() == before and not ax.lines
    plt.close(figure)


def test_each_call_gets_new_axes_for_those_of_its_case():
    with no_windows():
        figure, ax = plt.subplots()
    exercise = on(curve, lambda r: (*losses(r), ax), count=3)
    assert judged(exercise, lambda v, ax: curve(v, ax)).score == 1
    plt.close(figure)


def test_a_variable_keeps_its_plot_as_it_was_declared():
    with no_windows():
        ax = curve([1, 2])
    exercise = Variable("ax", ax)
    assert judged(exercise, ax.figure).score == 1 and checked(exercise, ax).passed
    ax.plot([3, 4])
    assert judged(exercise, ax).score == 0
    plt.close(ax.figure)


@pytest.mark.parametrize(
    "content", [None, [[1], True], [[[[["line", [[1]]]], "ab", [], [[], [], []]]], True]]
)
def test_a_malformed_plot_is_not_plain_data(content):
    with pytest.raises(ValueError, match="plot"):
        decode({"plot": encode(content)})
