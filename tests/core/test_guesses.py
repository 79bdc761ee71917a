from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from knn_core import Settings, Workspace
from knn_core.table.guesses import Guesses


@pytest.fixture
def voyage():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "n": np.arange(1, 31),
            "Survived": rng.integers(0, 2, 30),
            "fare": rng.normal(30, 9, 30).round(2),
            "deck": rng.integers(1, 4, 30),
            "port": rng.choice([*"CQS"], 30),
        }
    )
    return Workspace(table, table.iloc[:3], Settings()).settled()


def decisions(workspace):
    return [(c.role, c.type, c.reason, c.is_chosen) for c in workspace.columns()]


def with_cell(workspace, name, text):
    cells = workspace.training[name].astype("str").mask(workspace.training.index == 0, text)
    return replace(workspace, training=workspace.training.assign(**{name: cells}))


def test_keeping_guesses_changes_nothing_and_makes_no_choice(voyage):
    fresh = replace(voyage, guesses=Guesses())
    assert decisions(voyage) == decisions(fresh)
    assert voyage.model().notices_ == fresh.model().notices_
    assert voyage.model().predict(voyage.queries).equals(fresh.model().predict(fresh.queries))
    assert voyage.settings == Settings()


def test_a_renamed_label_stays_the_label_after_saving_and_opening(voyage):
    names = {name: name for name in voyage.training} | {"Survived": "x"}
    training = voyage.training.rename(columns=names)
    renamed = replace(voyage, training=training, guesses=voyage.guesses.renamed(names))
    for opened in Workspace.open(renamed.to_bytes()), Workspace.from_link(renamed.to_link()):
        assert decisions(opened) == decisions(voyage)
        assert opened.settings == Settings()


@pytest.mark.parametrize("name", ["n", "Survived", "fare", "deck"])
def test_a_word_among_numbers_changes_no_role_or_type(voyage, name):
    assert decisions(with_cell(voyage, name, "1a")) == decisions(voyage)


def test_a_word_among_coded_classes_is_another_class(voyage):
    assert with_cell(voyage, "Survived", "maybe").model().classes_.tolist() == ["0", "1", "maybe"]


def test_a_new_label_leaves_out_its_own_recoding_and_frees_the_old_label(voyage):
    training = voyage.training.assign(harbour=voyage.training["port"].str.lower() + "x")
    before = replace(voyage, training=training).settled()
    assert before.model().features_ == ["fare", "deck", "port", "harbour"]
    after = replace(before, settings=Settings("port")).settled()
    assert after.model().features_ == ["Survived", "fare", "deck"]
