import json
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given

from knn_core import KNNError, TableModel, explain, read_table
from knn_core.errors import MissingColumnsError
from knn_core.samples import SAMPLES
from knn_core.table.verdicts import worst_first
from tests import reference
from tests.tables import any_settings, clusters, mixed, seeds, workbook


def table(text):
    return read_table(text.encode()).frame


def answers(training, queries, k=1, **settings):
    model = TableModel(k=k, **settings).fit(table(training))
    return model.predict(table(queries))["prediction"].tolist()


def roles(frame, **settings):
    return {c.name: c.role for c in TableModel(k=1, **settings).fit(frame).dataset.columns}


def reference_distances(training, query, settings):
    gaps = []
    for name in ("size", "mass"):
        median = training[name].median()
        filled = training[name].fillna(median)
        spread = {
            "standard": filled.std(ddof=0),
            "minmax": np.ptp(filled),
            "robust": np.ptp(filled.quantile([0.25, 0.75])) or filled.std(ddof=0),
            "none": 1,
        }[settings.scaling]
        gaps.append((filled - (median if np.isnan(query[name]) else query[name])) / spread)
    differs = training["colour"].fillna("") != ("" if pd.isna(query["colour"]) else query["colour"])
    gaps.append(differs * settings.column_weights["colour"])
    return reference.distances(np.column_stack(gaps), 0, settings.metric, settings.p)


@given(seeds, any_settings)
def test_mixed_tables_agree_with_the_reference_in_any_order_and_batch(path, seed, settings):
    training, queries = mixed(60, seed), mixed(5, seed + 1).replace({"blue": "unseen"})
    expected = [
        reference.classify(
            reference_distances(training, query, settings),
            training["kind"],
            settings.k,
            settings.weights,
            settings.class_weight,
        )
        for _, query in queries.iterrows()
    ]
    found = TableModel.from_settings(settings).fit(training).predict(queries)
    assert found["prediction"].tolist() == [winner for winner, _, _ in expected]
    assert found["tied"].tolist() == [tied for _, _, tied in expected]
    assert found.filter(like="share_").to_numpy() == pytest.approx(
        np.array([s for _, s, _ in expected])
    )
    shuffled = TableModel.from_settings(settings).fit(training.sample(frac=1, random_state=seed))
    pd.testing.assert_frame_equal(shuffled.predict(queries[3:4]), found[3:4])


def test_the_published_smarket_table(public):
    market = read_table(public / "Smarket.csv").frame
    before, later = market[market["Year"] < 2005], market[market["Year"] == 2005]
    model = TableModel("Direction", ["Lag1", "Lag2"], k=1, scaling="none").fit(before)
    counts = pd.crosstab(model.predict(later)["prediction"], later["Direction"])
    assert counts.to_numpy().tolist() == [[43, 58], [68, 83]]


def test_a_class_spelled_two_ways_across_sheets_is_one_class(public):
    training, test = (
        read_table(public / "User_Knowledge.xls", sheet=s).frame
        for s in ("Training_Data", "Test_Data")
    )
    assert len(TableModel().fit(pd.concat([training, test])).classes_) == 4


def test_a_class_spelled_two_ways_in_our_own_sheets_is_one_class():
    book = workbook(
        first=[["x", " level"], [1, "very_low"], [2, "very_low"], [8, "High"]],
        second=[["x", " level"], [1.5, "Very Low"], [9, "High"]],
    )
    both = pd.concat([read_table(book, sheet=name).frame for name in ("first", "second")])
    assert TableModel(k=1).fit(both).classes_.tolist() == ["High", "very_low"]


def test_query_columns_match_by_name_or_else_by_position():
    training = "len,wid,y\n1,9,a\n9,1,b\n"
    assert answers(training, "WID ,extra,Len\n8,x,2\n") == ["a"]
    assert answers(training, "2,8\n") == answers(training, "2,8,b\n") == ["a"]
    with pytest.raises(MissingColumnsError, match="'wid'"):
        answers(training, "len\n2\n")
    with pytest.raises(KNNError, match="4 columns and no names"):
        answers(training, "2,8,1,7\n")


def test_queries_take_the_training_columns_type():
    assert answers("grade,y\n1,a\n2,b\n3+,c\n", "grade\n2\n") == ["b"]
    assert answers("code,y\n007,a\n010,b\n", "code\n10\n") == ["b"]


def test_scales_come_from_training_rows_alone():
    training = "u,v,y\n0,0,a\n10,1,b\n"
    assert answers(training, "u,v\n4,1\n", scaling="minmax") == ["b"]
    assert answers(training, "u,v\n4,1\n5,50\n", scaling="minmax")[0] == "b"
    assert answers(f"{training}5,50,\n", "u,v\n4,1\n", scaling="minmax") == ["b"]


def test_a_query_with_every_feature_blank_gets_no_prediction():
    model = TableModel(k=1).fit(table("x,c,y\n1,p,1\n5,q,2\n"))
    found = model.predict(pd.DataFrame({"x": [None, 5], "c": [None, "q"]}, index=[7, 3]))
    assert found.loc[7, ["verdict", "reason"]].tolist() == ["unanswered", "Every feature is blank"]
    assert found["prediction"].isna().tolist() == [True, False]
    assert str(found.loc[3, "prediction"]) == "2"


def test_blanks_strays_and_new_categories_are_marked():
    model = TableModel(k=1).fit(table("x,c,y\n1,p,a\n5,q,b\n"))
    found = model.predict(
        pd.DataFrame({"x": [None, "<2", "abc", "2,6"], "c": ["z", "p", "p", "P"]})
    )
    assert found["notes"].tolist() == [
        "'x' filled in; 'c' is a new category",
        "'x': '<2' was read as 2",
        "'x': 'abc' was read as a blank and filled in",
        "",
    ]


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        ("1 2 1 ?", ["1", "2"]),
        ("1.0 2.0 1.0 2.0", ["1.0", "2.0"]),
        ("None Mild Severe None", ["Mild", "None", "Severe"]),
        ("very_low Very_Low very_low VERYLOW", ["very_low"]),
        ("no No no yes", ["no", "yes"]),
        ("café cafe\u0301 café thé", ["café", "thé"]),
        ("a A b a", ["A", "a", "b"]),
        ("AA Aa aa Aa", ["AA", "Aa", "aa"]),
        ("A+ A- A A+", ["A", "A+", "A-"]),
        ("a b ? a", ["a", "b"]),
    ],
)
def test_labels_stay_as_written_and_spellings_merge(labels, classes):
    rows = "".join(f"{n + 0.5},{label}\n" for n, label in enumerate(labels.split()))
    model = TableModel("y", k=1).fit(table(f"x,y\n{rows}"))
    assert list(map(str, model.classes_)) == classes


def test_a_constant_column_adds_nothing():
    model = TableModel("y", ["x", "c", "t"], k=1, scaling="none").fit(
        table("x,c,t,y\n0,7,p,a\n9,7,p,b\n")
    )
    assert explain(model, {"x": 2, "c": 500, "t": "q"}).radius == 2


def test_a_code_can_be_a_category_and_categories_can_be_ordered():
    assert answers("z,y\n1,a\n1,a\n9,b\n", "z\n8\n") == ["b"]
    assert answers("z,y\n1,a\n1,a\n9,b\n", "z\n8\n", types={"z": "category"}) == ["a"]
    sizes = "s,y\nS,a\nS,a\nXL,b\n", "s\nL\n"
    assert answers(*sizes) == ["a"]
    assert answers(*sizes, types={"s": ["S", "M", "L", "XL"]}) == ["b"]


def test_ids_text_dates_constants_and_a_recoded_label_are_left_out():
    frame = clusters(30).sort_values("kind")
    frame = frame.assign(
        n=range(30),
        who=[f"person {n}" for n in range(30)],
        day=[f"2026-01-{n % 5 + 1:02}" for n in range(30)],
        site="here",
        code=frame["kind"].map({"ash": 3, "elm": 1, "oak": 2}),
        patient=np.arange(30) // 2,
    )
    assert roles(frame.sample(frac=1, random_state=0)) == {
        **dict.fromkeys(["m0", "m1", "m2"], "feature"),
        "kind": "label",
        "n": "id",
        "who": "id",
        "patient": "group",
        **dict.fromkeys(["day", "site", "code"], "ignored"),
    }
    assert roles(frame, features=["n", "code"])["code"] == "feature"


def test_leaving_a_column_out_needs_evidence_and_never_takes_the_last():
    assert roles(clusters(9).assign(n=range(9)), target="kind")["n"] == "feature"
    assert roles(clusters(9).assign(id=range(9)), target="kind")["id"] == "id"
    assert roles(pd.DataFrame({"n": range(40), "y": ["a", "b"] * 20})) == {
        "n": "feature",
        "y": "label",
    }


@pytest.mark.parametrize("name", SAMPLES)
def test_each_samples_label_is_found_first_or_last_and_its_queries_are_answered(name):
    sample = SAMPLES[name]
    assert TableModel().fit(sample.training()).target_ == sample.settings.target
    model = TableModel.from_settings(sample.settings).fit(sample.training())
    assert pickle.loads(pickle.dumps(model)).predict(sample.queries())["prediction"].notna().all()


def columns_like(description):
    """A table of 60 rows from "name:kind" pairs."""
    random = np.random.default_rng(0)
    kinds = {
        "number": lambda: random.normal(size=60),
        "binary": lambda: random.integers(2, size=60),
        "words": lambda: random.choice(["p", "q", "r"], 60),
        "sorted": lambda: np.repeat(["s", "t", "u"], 20),
        "votes": lambda: random.choice(["y", "n", "?"], 60),
        "six": lambda: random.choice([*"abcdef"], 60),
        "large": lambda: random.integers(100, 9000, 60),
        "restarting": lambda: np.arange(60) % 30,
        "settings": lambda: random.choice([0.5, 2.5, 10], 60),
        "zero": lambda: np.zeros(60),
    }
    pairs = (pair.split(":") for pair in description.split(","))
    return pd.DataFrame({name: kinds[kind]() for name, kind in pairs})


@pytest.mark.parametrize(
    ("description", "label"),
    [
        ("a:sorted,b:six,c:words", "c"),
        ("a:words,b:votes,c:votes", "a"),
        ("a:binary,b:large,c:binary,d:zero,e:zero", "a"),
        ("dose:settings,x:number,growth:number", "growth"),
        ("x:number,z:number,animal:six", "animal"),
        ("blood_type:words,x:number,sick:binary", "sick"),
        ("Class:words,Hours:number,Result:words", "Result"),
        ("hair:binary,x:number,gender:words", "gender"),
        ("Gender:words,Height:number,Weight:number", "Gender"),
        ("fuel_type:words,km:number,selling_price:large", "selling_price"),
    ],
)
def test_the_label_is_guessed(description, label):
    assert TableModel().fit(columns_like(description)).target_ == label


def test_an_index_that_restarts_is_an_id_and_a_gas_called_no_is_not():
    found = roles(
        columns_like("Unnamed:restarting,CO:large,NO:large,air:words").rename(
            columns={"Unnamed": "Unnamed: 0"}
        )
    )
    assert list(found.values()) == ["id", "feature", "feature", "label"]


def test_settings_may_be_arrays_and_names_may_be_numbers():
    frame = pd.DataFrame({0: [*"aabb"], 1: [0, 0, 9, 9.5], 2: [True, False] * 2})
    model = TableModel(
        0, frame.columns[1:], np.int64(1), column_weights=pd.Series({2: np.float32(2)})
    ).fit(frame)
    assert (model.target_, model.features_) == ("0", ["1", "2"])
    assert model.predict(pd.DataFrame({1: [9], 2: [1]})).loc[
        0, ["prediction", "notes"]
    ].tolist() == ["b", ""]
    assert json.loads(json.dumps(vars(model.settings)))["column_weights"] == {"2": 2}


def test_a_continuous_label_is_averaged_unless_told_otherwise():
    frame = table("x,price\n1,10.5\n2,20.5\n9,99.5\n")
    found = TableModel(k=2).fit(frame).predict({"x": 0})
    assert found.loc[0, ["prediction", "spread"]].tolist() == [15.5, 5]
    assert len(TableModel(k=2, types={"price": "category"}).fit(frame).classes_) == 3


def test_verdicts():
    rows = [
        (0, "a"),
        (1, "a"),
        (2, "a"),
        (3, "a"),
        (4, "b"),
        (5, "b"),
        (6, "b"),
        (6.8, "a"),
        (7.7, "b"),
    ]
    model = TableModel(k=1).fit(pd.DataFrame(rows, columns=["x", "y"]))
    found = model.predict({"x": [0.1, 6.8, 3.5, 13, 5000]})
    assert found["verdict"].tolist() == ["clear", "contested", "tied", "unfamiliar", "unfamiliar"]
    assert found["reason"][1] == "The answer changes at k = 3"
    assert found["reason"][4] == "'x' is far outside the training range"
    assert worst_first(found).tolist() == [3, 4, 2, 1]
    assert model.with_voting(k=3).predict({"x": 3.4})["reason"][0].endswith("67% of the vote")


@given(seeds, any_settings)
def test_a_clear_answer_has_most_of_the_vote_and_holds_at_nearby_k(seed, settings):
    frame = clusters(60, gap=1.5, seed=seed).rename(columns={"m0": "colour"})
    model, k = TableModel.from_settings(settings).fit(frame[:45]), settings.k
    found = model.predict(frame[45:])
    found = found[~found["reason"].str.contains("farther|far outside")]
    steady = (found["vote_share"] >= 0.8 - 1e-9) & model.beats_guessing()
    for other in (*range(max(k - 4, 1), k), max(k, 3)):
        nearby = model.with_voting(k=other)
        again = nearby.predict(frame.loc[found.index])
        steady &= again["prediction"] == found["prediction"]
        steady &= (again["vote_share"] >= 0.8 - 1e-9) | (other < k - 1)
    assert ((found["verdict"] == "clear") == steady).all()


@pytest.mark.parametrize("scaling", ["standard", "none"])
@pytest.mark.parametrize("copies", [1, 3])
def test_a_unit_slip_is_unfamiliar_and_ordinary_rows_are_not(scaling, copies):
    wines = SAMPLES["breast_cancer"].training()
    model = TableModel(scaling=scaling).fit(pd.concat([wines[::2]] * copies))
    assert (model.predict(wines[1::2])["verdict"] == "unfamiliar").mean() < 0.03
    slipped = wines[1::2].assign(**{"mean smoothness": wines["mean smoothness"] * 1000})
    assert set(model.predict(slipped)["verdict"]) == {"unfamiliar"}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"target": "nope"}, "no column 'nope'. Choose from 'm0'"),
        ({"features": ["kind"], "target": "kind"}, "cannot be a feature"),
        ({"features": "m0"}, "a list"),
        ({"k": 13}, "1 to 12"),
        ({"scaling": "log"}, "'standard'"),
        ({"column_weights": {"m0": -1}}, "from 0"),
        ({"types": {"kind": ["ash"]}, "target": "m0"}, "lacks 'elm', 'oak'"),
    ],
)
def test_bad_settings_say_what_to_do(settings, message):
    with pytest.raises(KNNError, match=message):
        TableModel(**settings).fit(clusters(12))


def test_predicting_before_fitting_and_too_many_classes():
    with pytest.raises(KNNError, match="Call fit"):
        TableModel().predict({"x": 1})
    with pytest.raises(KNNError, match="1,500 classes"):
        TableModel("y").fit(pd.DataFrame({"x": 0.5, "y": [f"c{n}" for n in range(1500)]}))


def test_numbers_may_be_typed_with_their_unit_but_another_unit_is_not_taken_for_it():
    lengths = [*(f"{n}.5 mm" for n in range(12)), "2 cm"]
    model = TableModel(k=1).fit(pd.DataFrame({"length": lengths, "kind": [*"aaaaaaaaabbba"]}))
    assert "'length' holds numbers in 'mm'." in model.notices_
    assert any("'2 cm' was read as a blank" in notice for notice in model.notices_)
    found = model.predict({"length": ["11mm", "11", "11 cm"]})
    assert found["prediction"][:2].tolist() == ["b", "b"]
    assert found["verdict"][2] == "unanswered"


@pytest.mark.parametrize("name", ["length_mm", "Length (mm)", "length [mm]", "长度（mm）"])
def test_a_query_may_carry_the_unit_that_its_column_is_named_with(name):
    model = TableModel(k=1).fit(pd.DataFrame({name: [1.5, 2.5, 11.5], "kind": [*"aab"]}))
    found = model.predict({name: ["11 mm", "11", "11 cm"]})
    assert found.loc[:1, ["prediction", "notes"]].to_numpy().tolist() == [["b", ""]] * 2
    assert found["verdict"][2] == "unanswered"


@pytest.mark.parametrize("spelling", ["{} mg", "{}班", "{}a"])
def test_classes_that_look_like_measurements_keep_their_spelling(spelling):
    frame = pd.DataFrame(
        {"x": np.arange(36) / 2, "y": [spelling.format(n // 3) for n in range(36)]}
    )
    assert TableModel("y", k=1).fit(frame).predict({"x": 2})["prediction"][0] == spelling.format(1)


@pytest.mark.parametrize("scaling", ["standard", "minmax", "robust", "none"])
@pytest.mark.parametrize("outlier", [1e20, -1e20])
def test_a_huge_outlier_does_not_round_the_other_rows_together(scaling, outlier):
    values = [1, 1.1, 1.2, 8, 8.1, 8.2, 8.3, outlier]
    frame = pd.DataFrame({"u": values, "v": values, "y": [*"xxxyyyyy"]})
    found = TableModel(k=3, scaling=scaling).fit(frame).predict({"u": 1, "v": 1})
    assert found.loc[0, ["prediction", "vote_share"]].tolist() == ["x", 1]


def test_a_column_that_differs_by_rounding_alone_adds_nothing():
    frame = pd.DataFrame({"x": [1, 2, 8, 9], "c": [1, 1, 1 - 1e-16, 1 - 1e-16], "y": [*"aabb"]})
    assert explain(TableModel("y", ["x", "c"], 1).fit(frame), {"x": 9, "c": 1}).radius == 0
