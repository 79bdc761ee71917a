import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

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
