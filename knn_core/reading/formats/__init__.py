"""The file formats. Each is a module with `recognises(file)` and `read(file)`."""

from knn_core.reading.file import File
from knn_core.reading.formats import arff, libsvm, literals, parquet, spss_stata, text, workbook
from knn_core.reading.result import Table

# Binary formats come first, since the others decode the file to recognise it.
FORMATS = (parquet, workbook, spss_stata, arff, literals, libsvm)


def read_file(file: File) -> Table:
    """Read the file in the first format that recognises it, or else as text with separators."""
    table: Table = next((format for format in FORMATS if format.recognises(file)), text).read(file)
    return table
