import threading
from dataclasses import replace

import pandas as pd
import pytest
from babel.messages import Catalog

from knn_core import Workspace
from knn_core.language import ENGLISH, LANGUAGES, current, speaking
from knn_dashboard.state.sample_words import follow_language, in_language
from knn_dashboard.state.work import Work
from tools.translations import catalogue, faults, sentences


def test_the_wines_have_chinese_names_and_the_same_link():
    work = Work()
    work.turn(k=5, positive="Pinot Noir", column_weights={"alcohol": 2})
    link = work.workspace.to_link()
    follow_language(work, "zh")
    wines = work.workspace
    assert list(wines.training) == ["酒精浓度", "颜色深度", "品种"]
    assert wines.model().predict(wines.queries)["prediction"].tolist() == ["赤霞珠", "黑皮诺"]
    assert in_language(wines, "en").to_link() == link
    assert not work.steps


def test_queries_for_the_chinese_wines_may_have_english_names():
    wines = in_language(Workspace.of_sample("ten_wines"), "zh")
    queries = pd.DataFrame({"color intensity": [3.3], "alcohol": [12.08]})
    assert list(in_language(replace(wines, queries=queries), "zh").queries) == [
        "颜色深度",
        "酒精浓度",
    ]


def test_each_thread_has_its_own_language():
    heard = []
    with speaking("zh"):
        other = threading.Thread(target=lambda: heard.append(current()))
        other.start()
        other.join()
        heard.append(current())
    assert heard == ["en", "zh"]


@pytest.mark.parametrize("language", sorted(set(LANGUAGES) - {ENGLISH}))
def test_no_translation_is_missing_or_stale(language):
    """If this fails, run `make translations` and fill in what it lists."""
    assert list(faults(catalogue(language), sentences())) == []


def test_each_kind_of_fault_in_a_catalogue_is_found():
    source, translations = Catalog(), Catalog("zh")
    for sentence in ("New", "{count} rows"):
        source.add(sentence)
    translations.add("Old", "旧")
    translations.add("{count} rows", "{rows} 行")
    assert list(faults(translations, source)) == [
        "stale: Old",
        "missing: New",
        "other values: {count} rows",
    ]
