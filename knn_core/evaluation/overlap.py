"""Whether scored rows have copies, or rows of their own group, among the training rows."""

import numpy as np
import pandas as pd

from knn_core.arrays import Flags, Integers
from knn_core.messages import Message, plural
from knn_core.search.copies import fingerprints
from knn_core.table import TableModel
from knn_core.table.guesses import Role
from knn_core.table.queries import Queries
from knn_core.table.role_rules import SUBJECT_NAME
from knn_core.table.roles import Column


def overlap_notices(is_shared: Flags) -> tuple[Message, ...]:
    notice = plural(
        "This score flatters: {count} scored row has a copy, or a row of its group, "
        "among the training rows.",
        "This score flatters: {count:,} scored rows have a copy, or a row of their group, "
        "among the training rows.",
        int(is_shared.sum()),
    )
    return (notice,) if is_shared.any() else ()


def shared_with_training(model: TableModel, test: Queries, rows: Integers) -> Flags:
    """Which of these rows of a test table the model has, in effect, already seen."""
    dataset, is_shared = model.dataset, _copied(model, test, rows)
    for column in dataset.columns:
        if _names_groups(column) and column.name in test.places:
            groups = column.profile.categories
            theirs = groups.lookup(test.frame.iloc[rows, test.places[column.name]])
            is_shared |= (theirs >= 0) & np.isin(theirs, groups.codes[dataset.rows])
    return is_shared


def _names_groups(column: Column) -> bool:
    """A patient with one training row may return in the test table, but samples start anew."""
    is_subject = column.profile.is_named(SUBJECT_NAME) and "sample" not in column.profile.words
    return column.role is Role.GROUP or (column.role is Role.ID and is_subject)


def _copied(model: TableModel, test: Queries, rows: Integers) -> Flags:
    """Exact matches; unless training rows that are not copies coincide about as often."""
    prints = fingerprints(model.voters.index.rows)
    matches: Flags = np.isin(fingerprints(test.points[rows]), prints)
    distinct = pd.DataFrame({"print": prints, "group": model.dataset.groups.ids}).drop_duplicates()
    by_chance = distinct["print"].duplicated(keep=False).mean()
    luck = 3 * np.sqrt(by_chance * (1 - by_chance) * (1 / len(rows) + 2 / len(distinct)))
    return matches if matches.mean() > by_chance + luck else np.zeros_like(matches)
