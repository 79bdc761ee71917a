"""What verdicts are worth on real tables."""

import numpy as np
import pandas as pd

from benchmarks import inputs
from benchmarks.measuring import heading, row
from knn_core import TableModel, Workspace
from knn_core.table.folds import standard_folds

GOOD_MODEL = 0.1  # the most error that a good model makes
SEPARATED = ("iris", "wines", "penguins", "blobs", "digits")


def held_out_verdicts(frame, k):
    """Each row's verdict, whether it was wrong, and its verdict with one value a thousandfold."""
    label, parts = frame.columns[-1], []
    model = TableModel(label, k=k, types={label: "category"})
    dataset = model.fit(frame).dataset
    positive = [
        name for name in model.features_ if frame[name].dtype.kind in "if" and frame[name].min() > 0
    ]
    for fold in standard_folds(dataset, 5):
        train, test = (frame.take(dataset.rows[rows]) for rows in (fold.train, fold.test))
        found = model.fit(train).predict(test)
        truth = dataset.task.as_labels(dataset.labels[fold.test]).to_numpy()
        found["wrong"] = found["prediction"].to_numpy() != truth
        for name in positive[:1]:
            slipped = test.assign(**{name: test[name] * 1000})
            found["slipped"] = model.predict(slipped[slipped[name] > 10 * train[name].max()])[
                "verdict"
            ]
        parts.append(found.filter(["verdict", "reason", "wrong", "slipped"]))
    return pd.concat(parts)


def worth(tables, k):
    heading(f"Held-out rows, k = {k}", "Clear", "Unfamiliar", "Error, all", "Error, clear")
    results, slips, loose = [], [], []
    for name, frame in tables.items():
        found = held_out_verdicts(frame, k)
        is_clear, wrong = found["verdict"] == "clear", found["wrong"]
        unfamiliar = (found["verdict"] == "unfamiliar").mean()
        loose.append(found["reason"].str.contains("farther off").mean())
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
    print(f"Far out for their class: {np.mean(loose):.1%} (at most {max(loose):.1%}).")


def strangers():
    """Each class in turn is left out of training, and its rows are the queries."""
    heading("A class never seen", "Clear", "Clear, were spacing not judged by class")
    for name in SEPARATED:
        work = Workspace.of_sample(name)
        frame, label = work.training, work.settings.target
        found = pd.concat(
            TableModel(label).fit(frame.drop(unseen.index)).predict(unseen)
            for _, unseen in frame.groupby(label)
        )
        is_clear, is_loose = (
            found["verdict"] == "clear",
            found["reason"].str.contains("farther off"),
        )
        row(name, f"{is_clear.mean():.0%}", f"{(is_clear | is_loose).mean():.0%}")


if __name__ == "__main__":
    worth(inputs.keel_tables(), k=5)
    strangers()
