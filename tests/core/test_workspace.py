import base64
import json
import zlib
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from knn_core import KNNError, Settings, Workspace, explain, read_table
from knn_core.samples import SAMPLES
from tests.conftest import ROOT
from tests.tables import any_settings, clusters, mixed, seeds

FIXTURES = ROOT / "tests" / "fixtures"
WINES = Workspace.of_sample("ten_wines")


def assert_same(found, expected):
    pd.testing.assert_frame_equal(found.training, expected.training)
    pd.testing.assert_frame_equal(found.queries, expected.queries)
    assert (found.settings, found.sample) == (expected.settings, expected.sample)


def changed(**fields):
    return json.dumps(json.loads(WINES.to_bytes()) | fields).encode()


@given(seeds, any_settings)
def test_a_file_and_a_link_open_whole(seed, settings):
    work = Workspace(
        mixed(30, seed, number_label=seed % 2).astype({"colour": "category"}),
        mixed(3, seed).astype({"colour": "str"}),
        settings,
    )
    assert_same(Workspace.open(work.to_bytes()), work)
    assert_same(Workspace.from_link(work.to_link()), work)


@pytest.mark.parametrize("name", SAMPLES)
def test_a_samples_link_names_it(name):
    work = Workspace.of_sample(name)
    assert len(work.to_link()) < 1500
    assert_same(Workspace.from_link(work.to_link()), work)


def test_the_version_1_file_opens():
    work = Workspace.open(FIXTURES / "workspace-v1.knn.json")
    assert work.settings == Settings(
        "kind", None, 3, "robust", metric="minkowski", p=3.0, weights="distance",
        class_weight="balanced", roles={"site": "ignored"}, types={"size": ["S", "M", "L"]},
        column_weights={"mass": 2.0},
    )  # fmt: skip
    assert work.training.iloc[1].tolist() == ["007", "M", 2.5, "north", 4, "好"]
    assert work.model().features_ == ["size", "mass", "legs"]
    assert work.model().predict(work.queries)["prediction"].tolist() == [">= 50K", "好"]


# What release 0.1.0 answered for the files that it saved, whose cells are now read differently.
VERSION_1_ANSWERS = json.loads((FIXTURES / "version-1" / "answers.json").read_text())


@pytest.mark.parametrize("name", VERSION_1_ANSWERS)
def test_version_1_files_give_the_answers_that_they_gave(name):
    opened = Workspace.open(FIXTURES / "version-1" / f"{name}.knn.json")
    for work in (opened, opened.settled(), Workspace.open(opened.settled().to_bytes())):
        model, queries = work.model(), work.queries
        predictions = model.predict(queries)["prediction"].astype(object)
        assert VERSION_1_ANSWERS[name] == {
            "label": model.target_,
            "features": model.features_,
            "predictions": predictions.where(predictions.notna(), None).tolist(),
            "nearest": [
                None if is_blank else round(explain(model, queries.iloc[[row]]).radius, 9)
                for row, is_blank in enumerate(predictions.isna())
            ],
        }


def test_the_version_1_link_opens():
    work = Workspace.from_link((FIXTURES / "link-v1.txt").read_text().strip())
    assert (work.sample, work.settings.k) == ("ten_wines", 1)
    assert work.model().predict(work.queries)["prediction"].tolist() == ["Cabernet Sauvignon"] * 2


def test_the_version_2_file_opens():
    work = Workspace.open(FIXTURES / "workspace-v2.knn.json")
    assert work.settings == Settings(
        k=3,
        scaling="minmax",
        weights="tapered",
        positive="1.10",
        cutoff=0.3,
        types={"day": "date", "remark": "text"},
        literal={"depth": True},
    )
    assert (work.guesses.label, work.guesses["ref"].role) == ("version", "id")
    model = work.model()
    first_query = [values[0] for values in model.read(work.queries).values[:6]]
    assert first_query == [85, 1250, 390, 185, 5, 19_986]
    assert [np.isnan(values).sum() for values in model.dataset.values()[3:5]] == [1, 0]
    assert model.predict(work.queries)["prediction"].tolist() == ["1.10", "1.1"]


def test_the_version_2_link_opens():
    work = Workspace.from_link((FIXTURES / "link-v2.txt").read_text().strip())
    assert (work.sample, work.settings.metric, work.settings.k) == ("ten_wines", "cosine", 1)
    assert work.model().predict(work.queries)["prediction"].tolist() == ["Cabernet Sauvignon"] * 2


def test_samples_never_change_as_links_rely_on_them():
    checksums = {
        name: zlib.crc32(sample.training().to_json().encode()) for name, sample in SAMPLES.items()
    }
    assert checksums == json.loads((FIXTURES / "sample-checksums.json").read_text())


def test_saved_guesses_outlast_a_change_in_the_guessing():
    columns = {"alcohol": ["ignored", "number"], "color intensity": ["feature", "number"]}
    assert Workspace.open(changed(columns=columns)).model().features_ == ["color intensity"]


def test_the_order_of_a_frames_categories_is_kept():
    sizes = pd.Categorical(["lo", "hi", "hi"], ["lo", "mid", "top", "hi"], ordered=True)
    work = Workspace(
        pd.DataFrame({"z": sizes, "y": [*"abb"]}), pd.DataFrame({"z": ["mid"]}), Settings(k=1)
    )
    opened = Workspace.open(work.to_bytes())
    assert opened.model().predict(opened.queries)["prediction"].tolist() == ["a"]


def test_roles_that_a_file_declared_and_unfinished_work_are_kept():
    orange = read_table(b"y\tx\tz\nd\tc\td\nclass\t\t\na\t1\tp\nb\t2\tq\n").frame
    assert (
        Workspace.open(Workspace(orange, orange, Settings(k=1)).to_bytes()).model().target_ == "y"
    )
    unfinished = Workspace(clusters(3).assign(kind=np.nan), pd.DataFrame(), Settings("kind"))
    assert Workspace.open(unfinished.to_bytes()).training.equals(unfinished.training)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (WINES.to_bytes()[:-9], "damaged"),
        (b"[1]", "damaged"),
        (b"[" * 100_000, "damaged"),
        (changed(version=3), "Upgrade"),
        (changed(settings={"k": "3"}), "damaged"),
        (changed(settings={"metric": "evil"}), "metric must be"),
        (changed(settings={"target": "gone"}), "no column 'gone'"),
        (changed(training=[{"name": "x", "type": "number", "values": [[1]]}]), "damaged"),
        (changed(training=None, sample="../secret"), "damaged"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_damaged_or_newer_file_gets_a_message(data, message):
    with pytest.raises(KNNError, match=message):
        Workspace.open(data)


json_values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.sampled_from(["grape", "alcohol", "number", "label", "\ud800"]),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["alcohol", "grape"]), inner)
    ),
    max_leaves=3,
)


@given(st.data())
def test_any_value_in_any_field_opens_or_gets_a_message(data):
    for _ in range(8):
        document = json.loads(WINES.to_bytes())
        holder = data.draw(
            st.sampled_from([document, document["settings"], document["queries"][0]])
        )
        holder[data.draw(st.sampled_from(list(holder)))] = data.draw(json_values)
        try:
            work = Workspace.open(json.dumps(document).encode())
        except KNNError:
            continue
        assert Workspace.open(work.to_bytes()).settings == work.settings
        with suppress(KNNError):  # work that opens may still be unfinished
            assert len(work.model().predict(work.queries)) == len(work.queries)


def test_damaged_and_oversized_links():
    bomb = base64.urlsafe_b64encode(zlib.compress(b" " * 3_000_000, 9)).decode()
    for token in ("", "é!", WINES.to_link()[:-8], bomb):
        with pytest.raises(KNNError, match="damaged, cut short or too large"):
            Workspace.from_link(token)
    with pytest.raises(KNNError, match="too much for a link"):
        Workspace(clusters(2000), WINES.queries, Settings()).to_link()


def test_an_infinite_power_is_saved_as_the_metric_that_it_means():
    settings = Settings("kind", metric="minkowski", p=np.inf)
    saved = Workspace(clusters(9), clusters(3), settings).to_bytes()
    assert Workspace.open(saved).settings.metric == "chebyshev"
