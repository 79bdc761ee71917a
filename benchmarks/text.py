"""Free text at the default settings and tuned, beside scikit-learn's TF-IDF with cosine at k = 5.

Each first answer is timed in a new process that has imported its library, and nothing else.
"""

import sys
import time
from pathlib import Path

import knn_core as knn
from benchmarks.measuring import heading, in_new_process, row, watching_memory
from tests.texts import chinese_tickets

NEWS = Path(__file__).parents[2] / "shared" / "data" / "more"


def tables(name):
    """Training and test rows, each with the text first and the label last."""
    if name == "ReutersCorn":
        folder = Path(sys.argv[1]) if sys.argv[1:] else NEWS
        return [knn.read_table(folder / f"{name}-{part}.arff").frame for part in ("train", "test")]
    rows = int(name.split()[0].replace(",", ""))
    return chinese_tickets(rows), chinese_tickets(1000, seed=1)


def ours(name, is_tuned=False):
    train, test = tables(name)
    with watching_memory() as memory:
        start = time.perf_counter()
        model = knn.TableModel().fit(train)
        if is_tuned:
            model = knn.TableModel.from_settings(knn.tune(model).settings).fit(train)
        answers = model.predict(test)["prediction"]
        taken = time.perf_counter() - start
    return f1(test, answers), taken, memory.peak - memory.before


def theirs(name):
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.pipeline import make_pipeline

    train, test = tables(name)
    # Its default looks for spaces, so Chinese gets single characters and pairs.
    terms = {"analyzer": "char", "ngram_range": (1, 2)} if "Chinese" in name else {}
    pipeline = make_pipeline(TfidfVectorizer(**terms), KNeighborsClassifier(5, metric="cosine"))
    with watching_memory() as memory:
        start = time.perf_counter()
        answers = pipeline.fit(train.iloc[:, 0], train.iloc[:, 1]).predict(test.iloc[:, 0])
        taken = time.perf_counter() - start
    return f1(test, answers), taken, memory.peak - memory.before


def f1(test, answers):
    """Of the rarer of two classes, or the mean over more."""
    from sklearn.metrics import f1_score

    truth = test.iloc[:, 1].astype(str)
    classes = [truth.value_counts().idxmin()] if truth.nunique() == 2 else None
    return f1_score(truth, list(map(str, answers)), labels=classes, average="macro")


def main():
    heading("Table", "F1", "scikit-learn", "Tuned", "Seconds", "scikit-learn", "MB", "scikit-learn")
    for name in ("ReutersCorn", "2,000 Chinese tickets", "50,000 Chinese tickets"):
        (score, taken, memory), peer = in_new_process(ours, name), in_new_process(theirs, name)
        tuned = "" if name.startswith("50,") else f"{in_new_process(ours, name, True)[0]:.3f}"
        scores, times = (f"{score:.3f}", f"{peer[0]:.3f}"), (f"{taken:.2f}", f"{peer[1]:.2f}")
        row(name, *scores, tuned, *times, f"{memory:.0f}", f"{peer[2]:.0f}")


if __name__ == "__main__":
    main()
