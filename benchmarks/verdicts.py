"""What verdicts cost, and what they are worth on tables that their rules were not chosen on."""

import numpy as np
import pandas as pd

from benchmarks import inputs
from benchmarks.measuring import heading, in_turns, ms, row
from knn_core import TableModel
from knn_core.evaluation.exam import Exam

GOOD_MODEL = 0.1  # the most error that a good model makes
BATCHES = [  # rows, queries, number columns, text columns, k
    (200_000, 50_000, 8, 0, 5),
    (50_000, 200_000, 2, 0, 5),
    (50_000, 50_000, 6, 3, 5),
    (20_000, 20_000, 60, 0, 5),
    (3000, 400_000, 4, 0, 3),
    (80_000, 150_000, 3, 0, 15),
    (50_000, 200_000, 2, 0, 2),
    (50_000, 200_000, 2, 0, 1),
    (200_000, 50_000, 8, 0, 1),
    (50_000, 50_000, 6, 3, 1),
    (20_000, 20_000, 60, 0, 1),
]


def cost(rows, queries, numbers, categories, k):
    training = inputs.table(rows, numbers, categories)
    batch = inputs.table(queries, numbers, categories, seed=1)
    model = TableModel(k=k).fit(training)
    without, with_, alone, judged = in_turns(
        lambda: TableModel(k=k).fit(training).predict(batch, verdicts=False),
        lambda: TableModel(k=k).fit(training).predict(batch),
        lambda: model.predict(batch, verdicts=False),
        lambda: model.predict(batch),
        rounds=15,
    )
    shape = f"{rows:,} × {queries:,} × {numbers + categories}"
    row(
        shape,
        k,
        ms(without),
        f"{with_ / without - 1:+.0%}",
        ms(alone),
        f"{judged / alone - 1:+.0%}",
    )


def held_out_verdicts(frame, k):
    """Each row's verdict, whether it was wrong, and its verdict with one value a thousandfold."""
    label, parts = frame.columns[-1], []
    model = TableModel(label, k=k, types={label: "category"})
    dataset = model.fit(frame).dataset
    positive = [
        name for name in model.features_ if frame[name].dtype.kind in "if" and frame[name].min() > 0
    ]
    for fold in Exam(dataset, 5, None, None).folds:
        train, test = (frame.take(dataset.rows[rows]) for rows in (fold.train, fold.test))
        found = model.fit(train).predict(test)
        truth = dataset.task.as_labels(dataset.labels[fold.test]).to_numpy()
        found["wrong"] = found["prediction"].to_numpy() != truth
        for name in positive[:1]:
            slipped = test.assign(**{name: test[name] * 1000})
            found["slipped"] = model.predict(slipped[slipped[name] > 10 * train[name].max()])[
                "verdict"
            ]
        parts.append(found.filter(["verdict", "wrong", "slipped"]))
    return pd.concat(parts)


def worth(tables, k):
    heading(f"Held-out rows, k = {k}", "Clear", "Unfamiliar", "Error, all", "Error, clear")
    results, slips = [], []
    for name, frame in tables.items():
        found = held_out_verdicts(frame, k)
        is_clear, wrong = found["verdict"] == "clear", found["wrong"]
        unfamiliar = (found["verdict"] == "unfamiliar").mean()
        results.append((is_clear.mean(), unfamiliar, wrong.mean(), wrong[is_clear].mean()))
        slips += found["slipped"].dropna().tolist() if "slipped" in found else []
        row(name, *(f"{share:.1%}" for share in results[-1]))
    clear, unfamiliar, error, clear_error = np.transpose(results)
    heading("Tables", "Count", "Clear, least", "Clear ÷ all errors, median", "At most half")
    for name, chosen in (
        ("All", error > 0),
        ("Under 10% error", (error > 0) & (error < GOOD_MODEL)),
    ):
        ratios = clear_error[chosen] / error[chosen]
        row(
            name,
            chosen.sum(),
            f"{clear[chosen].min():.0%}",
            f"{np.nanmedian(ratios):.2f}",
            (ratios <= 0.5).sum(),
        )
    print(
        f"\nUnfamiliar: {unfamiliar.mean():.1%} of ordinary rows (at most {unfamiliar.max():.1%}",
        end="",
    )
    print(f" in a table), and {slips.count('unfamiliar'):,} of {len(slips):,} unit slips.")


if __name__ == "__main__":
    heading(
        "Rows × queries × columns",
        "k",
        "Fit and predict, ms",
        "With verdicts",
        "Predict alone, ms",
        "With verdicts",
    )
    for batch_shape in BATCHES:
        cost(*batch_shape)
    unseen = inputs.keel_tables()
    for k in (5, 1):
        worth(unseen, k)
