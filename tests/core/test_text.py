import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

from knn_core import Settings, TableModel, Workspace, evaluate, explain
from knn_core.explanation.steps import steps
from knn_core.text import TextVectorizer, shared_words, vectorizer
from knn_core.text.terms import terms_of
from tests.texts import chinese_tickets, messages


def marked(learnt, text, other, length=200):
    return [p.text for p in shared_words(learnt, text, [other], length) if p.is_shared]


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("Café, CAFE\u0301!", ["café", "café"]),
        ("ＡＢＣ手机", ["abc", "手", "机", "手机"]),
        ("हिन्दी भाषा", ["हिन्दी", "भाषा"]),
        ("B12", ["b12", "b##"]),
    ],
)
def test_terms_in_any_script(text, terms):
    assert terms_of(text, by_spelling=False) == terms


def test_a_small_table_keeps_the_exact_cosines_of_tf_idf():
    random = np.random.default_rng(0)
    words = [a + b for a in "abcdefghijkl" for b in "mnopqrstuvwxyz"]
    texts = [" ".join(random.choice(words, 40)) for _ in range(30)]
    theirs = TfidfVectorizer(sublinear_tf=True, smooth_idf=False).fit_transform(texts).toarray()
    ours = TextVectorizer.learn(texts).vectors(texts)
    np.testing.assert_allclose(ours @ ours.T, theirs @ theirs.T, atol=1e-11)


def test_vectors_depend_on_neither_order_nor_copies_nor_batch(monkeypatch):
    texts = messages(400)["message"].tolist()
    together = TextVectorizer.learn(texts).vectors(texts)
    learnt = TextVectorizer.learn([*reversed(texts), *texts[:50]])
    assert (learnt.vectors(texts[7:8]) == together[7]).all()
    monkeypatch.setattr(vectorizer, "BLOCK_CHARACTERS", 1000)
    assert (learnt.vectors(texts) == together).all()


@pytest.mark.parametrize("training", [["red apple", "green pear"], [""], []])
def test_a_text_with_no_known_term_is_equally_far_from_all_the_others(training):
    learnt = TextVectorizer.learn(training)
    unknown, blank, *known = learnt.vectors(["葡萄", "", *filter(None, training)])
    assert (unknown == blank).all()
    assert [np.linalg.norm(unknown - each) for each in known] == pytest.approx(
        [2**0.5] * len(known)
    )


def test_rare_shared_words_are_marked_and_common_ones_are_not():
    learnt = TextVectorizer.learn([f"the {word}" for word in ("corn", "oil", "tin", "gold")])
    assert marked(learnt, "The CORN and the tin", "the corn price") == ["CORN"]


def test_shared_chinese_words_are_marked():
    learnt = TextVectorizer.learn(chinese_tickets(100)["内容"])
    assert marked(learnt, "请问发票怎么开", "我的发票丢了") == ["发票"]


def test_a_long_text_is_cut_to_where_the_shared_words_are():
    learnt = TextVectorizer.learn(["a", "b", "c"])
    passages = shared_words(learnt, "filler " * 100 + "maize" + " filler" * 100, ["maize"], 60)
    assert [p.text for p in passages if p.is_shared] == ["maize"]
    assert passages[0].text == passages[-1].text == "…"
    assert sum(len(p.text) for p in passages) == 62


@pytest.mark.parametrize("table", [messages(300), chinese_tickets(400)], ids=["english", "chinese"])
def test_text_is_the_default_when_it_is_all_there_is(table):
    model = TableModel().fit(table[100:].assign(id=range(len(table) - 100)))
    assert [c.type for c in model.dataset.columns if c.role == "feature"] == ["text"]
    assert (model.predict(table[:100])["prediction"] == table.iloc[:100, 1]).mean() > 0.7


def test_the_spill_from_stray_commas_does_not_hide_the_text():
    table = messages(200).assign(extra=["so", "so", "then", *[None] * 197])
    assert TableModel("kind").fit(table).features_ == ["message"]


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev", "cosine", "learned"])
def test_text_beside_other_features_is_a_choice_and_its_part_adds_up(metric):
    table = messages(80).assign(hour=np.arange(80) % 24 + 0.5, day=[*"ab"] * 40)
    assert TableModel("kind").fit(table).features_ == ["hour", "day"]
    model = TableModel("kind", types={"message": "text"}, metric=metric).fit(table)
    why = explain(model, {"message": "claim a new prize", "hour": 3, "day": "a"})
    ranking = why.ranking(6)
    parts = why.distance_shares(ranking.rows)
    np.testing.assert_allclose(parts.sum(axis=1), ranking.distances)
    assert parts["message"].any()


def test_held_out_texts_teach_the_vocabulary_nothing():
    table = messages(60)
    table.loc[59, "message"] = "zebra crossing ahead"
    dataset = TableModel().fit(table).dataset
    fold = TableModel().fit(dataset.only(np.arange(59)))
    assert "zebra" not in fold.fitted.space.encoders[0].vectorizer.vocabulary
    np.testing.assert_array_equal(
        fold.read(table).points, TableModel().fit(table[:59]).read(table).points
    )


def test_a_blank_text_gets_no_answer_and_one_of_unknown_words_is_doubted():
    found = TableModel().fit(messages(200)).predict({"message": [None, "葡萄"]})
    assert pd.isna(found["prediction"][0])
    assert found["verdict"][1] == "unfamiliar"


@pytest.mark.parametrize("metric", ["euclidean", "learned"])
def test_a_workspace_and_a_link_keep_text(metric):
    work = Workspace(messages(40), messages(5, seed=1), Settings(metric=metric)).settled()
    expected = work.model().predict(work.queries)
    for opened in (Workspace.open(work.to_bytes()), Workspace.from_link(work.to_link())):
        pd.testing.assert_frame_equal(opened.model().predict(opened.queries), expected)


def test_random_labels_on_text_score_at_chance():
    table = messages(300).assign(kind=np.random.default_rng(1).choice(["a", "b"], 300))
    assert evaluate(TableModel().fit(table)).scores["accuracy"] < 0.6


@pytest.mark.parametrize(
    ("texts", "query"),
    [
        (["bad film", "great film", "bad plot"], "great twist"),
        (["太难看了", "味道很好", "服务太差"], "味道不错"),
    ],
)
def test_a_few_short_phrases_are_text_too(texts, query):
    model = TableModel(k=1).fit(pd.DataFrame({"review": texts, "label": [*"npn"]}))
    assert model.predict({"review": query})[["prediction", "vote_share"]].iloc[0].tolist() == [
        "p",
        1,
    ]


def test_the_steps_say_how_a_text_is_measured():
    table = messages(100)
    first, second, *_ = steps(explain(TableModel().fit(table), table[:1]))
    assert "TF-IDF" in first.text
    assert "Categories" not in first.text + second.text
