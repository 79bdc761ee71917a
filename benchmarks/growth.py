"""How time grows with the rows, on jobs where many rows tie or much is written."""

import numpy as np
import pandas as pd

from benchmarks import inputs
from benchmarks.measuring import best_of, heading, ms, row
from knn_core import TableModel, evaluate, find_neighbors
from knn_core.explanation import report
from knn_core.search.warming import warm_up
from knn_core.writing import to_xlsx

SIZES = (2000, 20_000, 200_000)


def many_categories(rows):
    random = np.random.default_rng(0)
    codes = {name: random.integers(rows // 4, size=rows).astype(str) for name in ("shop", "street")}
    table = pd.DataFrame(codes).radd("c").assign(kind=random.choice(["yes", "no"], rows))
    model = TableModel("kind", features=list(codes)).fit(table)
    return lambda: evaluate(model)


def thousand_queries(rows, **columns):
    model = TableModel().fit(inputs.table(rows, 8))
    queries = inputs.table(1000, 8, seed=1).assign(**columns)
    return lambda: model.predict(queries)


def workbook(rows):
    model, queries = TableModel().fit(inputs.table(5000, 8)), inputs.table(rows // 2, 8, seed=1)
    return lambda: to_xlsx(report(model, queries))


def all_pairs(rows):
    table = inputs.table(rows, 5).drop(columns="kind")
    return lambda: find_neighbors(table)


JOBS = {
    "Evaluate, two category columns of n/4 values": many_categories,
    "1,000 ordinary queries": thousand_queries,
    "1,000 queries with one column at 1e12": lambda rows: thousand_queries(rows, m0=1e12),
    "An .xlsx of n/2 answers": workbook,
    "`find_neighbors` for every row, 5 columns": all_pairs,
}

if __name__ == "__main__":
    warm_up()
    heading("ms", *(f"n = {rows:,}" for rows in SIZES))
    for name, job in JOBS.items():
        row(name, *(ms(best_of(job(rows), repeats=3)) for rows in SIZES))
