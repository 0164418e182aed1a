"""Drafts in the ledger: versions, earlier states and limits."""

import random
from datetime import timedelta

import pytest

from graders.store import drafts as stored
from graders.store.connection import engine
from graders.store.drafts import Drafts, Stale, TooLarge
from graders.store.schema import TABLES


@pytest.fixture
def drafts():
    with engine("sqlite://").connect() as db:
        TABLES.create_all(db)
        yield Drafts(db, "tp", "ana")


def test_a_save_of_an_older_version_changes_nothing(drafts):
    assert drafts.save("n", 0, {"a": "1"}) == 1
    for version in (0, 2):
        with pytest.raises(Stale):
            drafts.save("n", version, {"a": "2"})
    assert drafts.read("n") == stored.Draft(1, {"a": "1"})
    assert Drafts(drafts.db, "tp", "bob").read("n") == stored.Draft(0, {})


def test_notebooks_share_their_files_and_nothing_else(drafts):
    drafts.save("n", 0, {"a": "1"})
    version = drafts.save("m", 0, {"a": "2", "file:k.py": "3"})
    assert drafts.read("n") == stored.Draft(version, {"a": "1", "file:k.py": "3"})


def test_typing_is_one_version_and_what_a_large_deletion_removes_is_kept(drafts):
    for version, text in enumerate(["d", "def", "def " + "x" * 60, "def"]):
        drafts.save("n", version, {"a": text})
    texts = [drafts.as_of("n", period.number).texts["a"] for period in drafts.periods("n")]
    assert texts == ["def", "def " + "x" * 60]


@pytest.mark.parametrize("seed", range(3))
def test_each_version_that_is_kept_is_a_state_that_the_draft_had(drafts, monkeypatch, seed):
    monkeypatch.setattr(stored, "MOST_PERIODS", 6)
    monkeypatch.setattr(stored, "_PERIOD", timedelta(days=1))
    draws, texts, ends = random.Random(seed), {}, []
    for version in range(40):
        changes = {key: draws.choice([None, "", str(version)]) for key in draws.sample("abcd", 2)}
        is_apart = not ends or draws.random() < 0.5
        drafts.save("n", version, changes, is_apart)
        texts = {key: text for key, text in (texts | changes).items() if text is not None}
        ends[len(ends) - (not is_apart) :] = [texts]
        assert drafts.read("n").texts == texts
    assert [drafts.as_of("n", period.number).texts for period in drafts.periods("n")] == ends[::-1][
        :6
    ]


def test_a_draft_past_its_limit_is_refused_whole(drafts):
    with pytest.raises(TooLarge):
        drafts.save("n", 0, {str(n): "" for n in range(stored.MOST_KEYS + 1)})
    with pytest.raises(TooLarge):
        drafts.save("n", 0, {"a": "x", "b": "x" * stored.MOST_MB * 2**20})
    assert drafts.read("n").version == 0
