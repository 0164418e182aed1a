from hypothesis import given
from hypothesis import strategies as st

from graders.judge.shrink import shrink
from graders.kit.plain import leaves


def test_a_list_shrinks_to_the_item_that_matters():
    assert shrink([17.25, -308.7, 4, 99], lambda xs: any(x < 0 for x in xs), 300) == [-1]


def test_lists_that_go_in_step_shrink_together():
    def fails(args):
        weights, flags = args
        return len(weights) == len(flags) and len(set(flags)) == 2

    assert shrink(([5, 6, 7, 8], [True, True, True, False]), fails, 300) == ([0, 0], [True, False])


def test_a_tree_shrinks_to_a_subtree():
    tree = {"left": {"leaf": "a"}, "right": {"left": {"leaf": "b"}, "right": {"leaf": "c"}}}
    assert shrink(tree, lambda t: "c" in leaves(t), 300) == {"leaf": "c"}


@given(st.lists(st.tuples(st.integers(), st.floats(-1e9, 1e9)), min_size=1), st.integers(0, 60))
def test_the_result_still_fails_within_the_budget_and_is_reproducible(rows, budget):
    asked = []

    def fails(candidate):
        asked.append(candidate)
        return 2 * len(candidate) >= len(rows)

    shrunk = shrink(rows, fails, budget)
    assert len(asked) <= budget
    assert fails(shrunk) and all(len(row) == 2 for row in shrunk)
    assert shrink(rows, fails, budget) == shrunk
