"""Tables for tests."""

import io

import numpy as np
import pandas as pd
from hypothesis import strategies as st

from knn_core import Settings

WINES = np.array(
    [
        *[[13.23, 5.64], [13.2, 4.38], [13.16, 4.68], [13.37, 4.8], [13.24, 4.32]],
        *[[12.07, 2.76], [12.43, 3.94], [11.79, 3.0], [12.37, 2.12], [12.04, 2.6]],
    ]
)
GRAPES = [0] * 5 + [1] * 5
EXERCISE = (
    "X1\tX2\tX3\tY\n0\t3\t0\tRed\n2\t0\t0\tRed\n0\t1\t3\tRed\n"
    "0\t1\t2\tGreen\n-1\t0\t1\tGreen\n1\t1\t1\tRed\n"
)


def line(text):
    """Rows written as in "3:a, 7:b"."""
    pairs = [pair.split(":") for pair in text.split(", ")]
    return [[float(x)] for x, _ in pairs], [label for _, label in pairs]


def clusters(rows=120, columns=3, gap=3.0, seed=0):
    random = np.random.default_rng(seed)
    labels = np.arange(rows) % 3
    values = random.normal(size=(rows, columns)) + gap * np.eye(3, columns)[labels]
    frame = pd.DataFrame(values.round(4), columns=[f"m{n}" for n in range(columns)])
    return frame.assign(kind=np.array(["ash", "elm", "oak"])[labels])


def noise(rows=300, seed=0):
    frame = clusters(rows, 4, gap=0, seed=seed)
    return frame.assign(kind=np.random.default_rng(seed).choice(["yes", "no"], rows))


def loans(rows=2000, seed=0):
    """About one in fifteen is bad, and the features say only a little about which."""
    random = np.random.default_rng(seed)
    values = random.normal(size=(rows, 4)).round(4)
    risk = 1 / (1 + np.exp(3 - 0.7 * values[:, 0] + 0.6 * values[:, 1]))
    frame = pd.DataFrame(values, columns=["debt", "income", "tenure", "savings"])
    return frame.assign(loan=np.where(random.random(rows) < risk, "bad", "good"))


def houses(rows=500, seed=0):
    """Dear houses vary more than cheap ones."""
    random = np.random.default_rng(seed)
    values = random.normal(size=(rows, 3)).round(4)
    price = np.exp(13 + 0.5 * values[:, 0] + 0.2 * values[:, 1] + random.normal(0, 0.2, rows))
    return pd.DataFrame(values, columns=["area", "view", "age"]).assign(price=price.round())


def mixed(rows=40, seed=0, *, number_label=False):
    """Coarse numbers, categories and blanks, so that ties are common."""
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "size": np.where(random.random(rows) < 0.1, np.nan, random.integers(0, 5, rows)),
            "colour": random.choice(np.array(["red", "green", "blue", None]), rows),
            "mass": random.integers(0, 4, rows) * 250.5,
            "kind": random.normal(size=rows) if number_label else random.choice([*"abc"], rows),
        }
    )


def workbook(**sheets):
    file = io.BytesIO()
    with pd.ExcelWriter(file, engine="openpyxl") as writer:
        for name, rows in sheets.items():
            pd.DataFrame([dict(enumerate(row)) for row in rows]).to_excel(
                writer, sheet_name=name, header=False, index=False
            )
    return file.getvalue()


seeds = st.integers(0, 10**6)
metrics = st.sampled_from(
    [
        {"metric": "euclidean"},
        {"metric": "manhattan"},
        {"metric": "chebyshev"},
        {"metric": "minkowski", "p": 1.5},
        {"metric": "minkowski", "p": 3},
        {"metric": "minkowski", "p": 12},
    ]
)
countings = st.fixed_dictionaries(
    {
        "weights": st.sampled_from(["uniform", "distance"]),
        "class_weight": st.sampled_from([None, "balanced"]),
    }
)
any_settings = st.builds(
    lambda k, scaling, metric, counting, weight: Settings(
        "kind", k=k, scaling=scaling, column_weights={"colour": weight}, **metric, **counting
    ),
    st.integers(1, 12),
    st.sampled_from(["standard", "minmax", "robust", "none"]),
    metrics,
    countings,
    st.sampled_from([1, 0.5, 3]),
)
