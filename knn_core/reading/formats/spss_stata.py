"""SPSS's .sav and Stata's .dta, both read by ReadStat."""

import io
import re
from typing import Any

import pandas as pd
import pyarrow as pa

from knn_core.errors import KNNError
from knn_core.limits import limits
from knn_core.messages import quoted
from knn_core.reading.file import File
from knn_core.reading.result import Table
from knn_core.reading.typed_columns import table_of_columns

_SPSS = re.compile(rb"\$FL[23]")
# Before Stata 13, a file began with its release number, its byte order and a 1.
_STATA = re.compile(rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01")


def recognises(file: File) -> bool:
    return bool(_SPSS.match(file.data) or _STATA.match(file.data))


def read(file: File) -> Table:
    import pyreadstat  # slow to import, and few files need it

    is_spss = _SPSS.match(file.data)
    read_with: Any = pyreadstat.read_sav if is_spss else pyreadstat.read_dta
    try:
        _, declared = read_with(io.BytesIO(file.data), metadataonly=True, encoding=file.encoding)
        limits().check_shape(declared.number_rows or 0, declared.number_columns)
        frame, declared = read_with(io.BytesIO(file.data), encoding=file.encoding)
    except KNNError:
        raise
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError) as error:
        raise KNNError(
            "This SPSS or Stata file cannot be read ({reason}). Choose its encoding, or export "
            "it as CSV.",
            reason=quoted(error, 80),
        ) from error
    columns = {name: _as_shown(frame[name], declared) for name in frame}
    return table_of_columns(pa.table(columns), "spss" if is_spss else "stata", {})


def _as_shown(column: pd.Series, declared: Any) -> pa.Array:
    """Codes give way to their value labels, unless only some have one, as on a rating scale."""
    labels = declared.variable_value_labels.get(column.name, {})
    known = column.dropna()
    if len(known) and known.isin(labels).all():
        column = column.map(labels)
    values = pa.array(column.mask(column == ""), from_pandas=True)
    if values.type != pa.float64():
        return values
    if (known % 1 == 0).all() and known.abs().max() < 2**53:
        return values.cast(pa.int64())
    is_single = declared.readstat_variable_types[column.name] == "float"
    return values.cast(pa.float32()) if is_single else values
