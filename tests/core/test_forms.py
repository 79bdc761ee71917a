import numpy as np
import pandas as pd
import pytest

from knn_core import KNNError, TableModel, explain
from knn_core.cells.vectors import holds_vectors, read_vectors
from knn_core.explanation.sketch import Shades, pixels_of
from knn_core.samples import SAMPLES
from knn_core.table.forms import Kind, recognise

DIGITS = SAMPLES["digits"].training()
PIXELS = DIGITS.drop(columns="digit").to_numpy(float)
RANDOM = np.random.default_rng(0)
SEVEN = [[(20, 10), (75, 10), (42, 90)], [(35, 50), (80, 50)]]


def form_of(values, **others):
    return recognise({f"v{n}": column for n, column in enumerate(values.T)} | others)


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        (PIXELS, Kind.IMAGE),
        (np.kron(PIXELS.reshape(-1, 8, 8), np.ones((3, 3))).reshape(-1, 576), Kind.IMAGE),
        (RANDOM.normal(size=(50, 100)).cumsum(axis=1), Kind.SERIES),
        (RANDOM.normal(size=(50, 256)), Kind.EMBEDDING),
        (RANDOM.integers(1, 6, (50, 64)) * 1.0, None),
        (RANDOM.normal(size=(50, 64)) * 10.0 ** RANDOM.integers(0, 4, 64), None),
        (SAMPLES["breast_cancer"].training().select_dtypes("number").to_numpy(), None),
    ],
)
def test_forms_are_recognised_by_their_values(values, kind):
    form = form_of(values)
    assert (form and form.kind) == kind


def test_other_columns_beside_the_pixels_are_no_part_of_the_image():
    assert form_of(PIXELS, age=np.arange(len(PIXELS)) * 1.0).side == 8


@pytest.mark.parametrize(
    ("strokes", "digit"),
    [
        (SEVEN, 7),
        ([[(50, 10), (50, 90)]], 1),
        ([[(45, 10), (20, 60), (80, 60)], [(62, 25), (60, 90)]], 4),
        ([[(25 * np.cos(t), 40 * np.sin(t)) for t in np.linspace(0, 6.3, 30)]], 0),
    ],
)
def test_a_drawn_digit_is_read_wherever_and_however_small_it_is_drawn(strokes, digit):
    form = form_of(PIXELS)
    pixels = pixels_of(strokes, form)
    small = pixels_of([np.array(stroke) / 4 + 100 for stroke in strokes], form)
    np.testing.assert_allclose(small, pixels, atol=2)
    model = TableModel("digit", scaling="none").fit(DIGITS)
    assert model.predict(pd.DataFrame([pixels], columns=DIGITS.columns[:-1])).prediction[0] == digit


def test_dark_ink_on_light_paper_is_drawn_that_way():
    form = form_of(16 - PIXELS)
    assert Shades.of(form) == Shades(16, 0, is_drawing=True)
    np.testing.assert_allclose(16 - pixels_of(SEVEN, form), pixels_of(SEVEN, form_of(PIXELS)))


@pytest.mark.parametrize(
    "cell",
    [
        "[0.5, -1, 2e-1, 3]",
        "[ 0.5 -1.\n  0.2  3. ]",
        "{0.5,-1,0.2,3}",
        "array([0.5, -1. , 0.2, 3. ], dtype=float32)",
        "tensor([[0.5, -1.0, 0.2, 3.0]])",
        "[np.float32(0.5), np.float32(-1.0), np.float32(0.2), np.float32(3.0)]",
        [0.5, -1, 0.2, 3],
        np.array([0.5, -1, 0.2, 3]),
    ],
)
def test_a_list_of_numbers_is_read_however_it_was_exported(cell):
    column = pd.Series([cell, None, cell])
    assert holds_vectors(column)
    np.testing.assert_array_equal(read_vectors(column)[1:], [[np.nan] * 4, [0.5, -1, 0.2, 3]])


@pytest.mark.parametrize("cells", [["(0, 10]"], ["[1, 2, 3, 4]", "[1, 2, 3, 4, 5]"], ["[a, b]"]])
def test_other_things_in_brackets_are_not_vectors(cells):
    assert not holds_vectors(pd.Series(cells))


@pytest.mark.parametrize(
    ("cell", "message"),
    [("[1, 2]", "has 2 numbers, where 4"), ("[1 2 ... 9]", "tolist"), ("soon", "list of numbers")],
)
def test_a_faulty_list_is_named(cell, message):
    with pytest.raises(KNNError, match=f"ow 2 of 'e' .*{message}"):
        read_vectors(pd.Series(["[1, 2, 3, 4]", cell], name="e"))


@pytest.mark.parametrize("as_cell", [list, np.array, lambda vector: str(vector.tolist())])
def test_a_column_of_vectors_measures_as_its_numbers_would(as_cell):
    vectors, labels = RANDOM.normal(size=(40, 12)), [*"ab"] * 20
    packed = pd.DataFrame({"kind": labels, "embedding": list(map(as_cell, vectors))})
    spread = pd.DataFrame(vectors).add_prefix("e").assign(kind=labels)
    ours, theirs = (
        explain(TableModel(metric="cosine", scaling="none").fit(table[1:]), table[:1]).ranking(9)
        for table in (packed, spread)
    )
    assert ours.rows.tolist() == theirs.rows.tolist()
    np.testing.assert_allclose(ours.distances, theirs.distances)


def test_a_faulty_list_stops_a_fit_only_while_its_column_is_a_feature():
    cells = ["[1, 2]", "NA", *(f"[{n}, 1, 2, 3]" for n in range(18))]
    table = pd.DataFrame({"e": cells, "x": np.arange(20) / 3, "kind": [*"ab"] * 10})
    with pytest.raises(KNNError, match="one length"):
        TableModel().fit(table)
    assert TableModel(roles={"e": "ignored"}).fit(table).features_ == ["x"]
    assert TableModel().fit(table[1:]).features_ == ["e", "x"]
