"""The blocks that a report is made of, and how they become HTML. All text is escaped."""

from collections.abc import Sequence
from importlib.resources import files
from typing import Any, NamedTuple

import pandas as pd

from knn_core import language
from knn_core.evaluation.readout import Reading
from knn_core.messages import Message
from knn_dashboard.figures.listing import Row
from knn_dashboard.figures.neighbor_table import Table
from knn_dashboard.figures.style import Figure, shown, to_json

PICTURES_ACROSS = 9  # as many as fit across a sheet of paper


class Block(NamedTuple):
    kind: str  # the macro in report.html that draws it
    content: Any


class Section(NamedTuple):
    title: Message
    blocks: Sequence[Block]


def paragraph(message: str) -> Block:
    return Block("paragraph", message)


def bullets(messages: Sequence[str]) -> Block:
    return Block("bullets", messages)


def tiles(readings: Sequence[Reading]) -> Block:
    return Block("tiles", readings)


def table(frame: pd.DataFrame, headings: Sequence[str]) -> Block:
    is_number = [dtype.kind in "iuf" for dtype in frame.dtypes]
    rows = [zip(row, is_number, strict=True) for row in frame.itertuples(index=False, name=None)]
    return Block("table", {"headings": zip(headings, is_number, strict=True), "rows": rows})


def listing(neighbors: Table) -> Block:
    """Pictures go side by side, so there the rows and the columns change places."""
    rows = [Row(neighbors.query, "chosen"), *neighbors.rows]
    if not neighbors.has_pictures:
        return Block("listing", neighbors._replace(rows=rows))
    across = [row.cells for row in rows if len(row.cells) > 1][:PICTURES_ACROSS]
    turned = [Row(cells) for cells in zip(neighbors.headings, *across, strict=True)]
    return Block("listing", neighbors._replace(headings=[], numeric=[], rows=turned))


def chart(figure: Figure, title: str, height: int = 340) -> Block:
    return Block("chart", {"spec": to_json(figure), "title": title, "height": height})


def as_html(title: Message, sections: Sequence[Section]) -> bytes:
    import jinja2  # only a report needs it

    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters["text"] = shown
    template = environment.from_string((files(__package__) / "report.html").read_text("utf-8"))
    plotly = (files("plotly") / "package_data" / "plotly.min.js").read_text("utf-8")
    html = template.render(
        title=title, sections=sections, plotly=plotly, language=language.current()
    )
    return html.encode(errors="replace")
