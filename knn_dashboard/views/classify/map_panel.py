"""The chart panel: its axes, and what a click on it does."""

from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from knn_core.explanation.axes import suits_a_map
from knn_core.explanation.plane import Plane
from knn_core.explanation.space_map import SpaceMap
from knn_core.messages import Message, joined, plural, tr
from knn_core.table.guesses import Role
from knn_core.table.roles import label_of
from knn_dashboard.figures.neighborhood import (
    MOST_ROWS,
    blank_sheet,
    neighborhood,
    rows_out_of_view,
)
from knn_dashboard.state import actions, editing
from knn_dashboard.state.analysis import Analysis
from knn_dashboard.state.session import current_visitor
from knn_dashboard.views.cells import palette_of
from knn_dashboard.views.internals.components import Click, Panel, chart
from knn_dashboard.views.internals.lookahead import Lookahead
from knn_dashboard.views.messages import caption, ignoring_errors, progress_bar
from knn_dashboard.views.widgets import title_bar

HEIGHT = 405
BLANK_SHEET = ((0.0, 10.0), (0.0, 10.0))
DESCRIPTION = Message("Training rows and queries, with lines to the chosen query's neighbours")
Ranges = tuple[tuple[float, float], ...]


def show(analysis: Analysis, lookahead: Lookahead) -> None:
    bar = title_bar(tr("Chart"), "chart")
    with ignoring_errors():
        if not analysis.work.settings.has_label:
            _map(analysis, lookahead, bar, None)
            return
        features = [column for column in analysis.columns() if column.role is Role.FEATURE]
        label = label_of(analysis.columns())
        is_empty = not label.profile.filled
        is_flat = len(features) == 2 and all(c.profile.numbers for c in features)
        can_draw = is_flat and (is_empty or label.type == "category")
        pen = _pen(analysis, bar, is_empty=is_empty) if can_draw else None
        if is_empty and pen is not None:
            names = [column.name for column in features]
            chart(
                blank_sheet(names, BLANK_SHEET),
                "chart",
                DESCRIPTION.render(),
                HEIGHT,
                partial(_draw, analysis, names, pen, None),
            ).show()
            caption(Message("Click to draw a training point, or type rows into the table."))
        else:
            _map(analysis, lookahead, bar, pen)


def _map(analysis: Analysis, lookahead: Lookahead, bar: DeltaGenerator, pen: str | None) -> None:
    with progress_bar(Message("Drawing the regions")):
        axes = _axes(analysis, bar)
        sheet: Ranges = () if pen is None else st.session_state.get(_sheet_key(analysis), ())
        plane = analysis.plane(axes, sheet)
        lookahead.show(partial(_chart, plane=plane, axes=axes, pen=pen))
    caption(_legend(plane, is_drawing=pen is not None))


def _chart(
    analysis: Analysis, plane: Plane, axes: tuple[str, ...] | None, pen: str | None
) -> Panel:
    answered = plane.queries is not None and plane.position is not None
    figure = neighborhood(
        plane,
        analysis.model(),
        palette_of(analysis),
        analysis.charted_answers() if answered else None,
        analysis.explanation() if answered else None,
    )
    figure["layout"]["uirevision"] = f"{id(analysis.work.now.training_origin)} {axes}"
    on_click = (
        partial(_ask, analysis, axes)
        if pen is None
        else partial(_draw, analysis, list(axes or ()), pen, plane)
    )
    return chart(figure, "chart", DESCRIPTION.render(), HEIGHT, on_click)


def _sheet_key(analysis: Analysis) -> str:
    """Of the ranges that the first click was drawn on. They must not shrink under the hand."""
    return f"sheet {id(analysis.work.now.training_origin)}"


def _axes(analysis: Analysis, bar: DeltaGenerator) -> tuple[str, ...] | None:
    """Two columns; or None, for a map of the model's space."""
    dataset, table = analysis.dataset(), id(analysis.work.now.training_origin)
    names = dataset.feature_names
    if dataset.has_contents:
        return None
    if len(names) <= 2:
        return analysis.default_axes()
    menu, starts_as_map = bar.container(width="content"), suits_a_map(dataset)
    if not bar.container(key="column_axes", width="content").toggle(
        tr("Column axes"),
        value=not starts_as_map,
        key=f"column axes {table} {starts_as_map}",
        persist_state="session",
    ):
        return None
    default = analysis.default_axes()
    with menu.popover(tr("Axes"), type="tertiary", key="axes"):
        chosen = [
            st.selectbox(
                title,
                names,
                names.index(name),
                key=f"{side} {table} {default}",
                persist_state="session",
            )
            for side, title, name in zip("xy", (tr("Across"), tr("Up")), default, strict=True)
        ]
    return tuple(dict.fromkeys(chosen))


def _pen(analysis: Analysis, bar: DeltaGenerator, *, is_empty: bool) -> str | None:
    """The class that a click draws; None while clicks place queries."""
    key = id(analysis.work.now.training_origin)
    place = bar.container(width="content")
    is_drawing = bar.container(key="draw", width="content").toggle(
        tr("Draw points"),
        key=f"draw {key}",
        value=analysis.work.now.training_origin.frame.empty,
        persist_state="session",
    )
    if not is_drawing and not is_empty:
        return None
    classes = [] if is_empty else analysis.dataset().classes.names.tolist()  # type: ignore[union-attr]
    starters = ["A", "B", "C"] if analysis.work.now.training_origin.frame.empty else []
    with place.container(key="pen"):
        pen: str = st.selectbox(
            tr("Class to draw"),
            sorted({*classes, *starters}) or ["A"],
            key=f"pen {key}",
            accept_new_options=True,
            persist_state="session",
            label_visibility="collapsed",
            width=200,
        )
    return pen


def _ask(analysis: Analysis, axes: tuple[str, ...] | None, click: Click) -> None:
    if click.on == "query" and click.number is not None:
        if analysis.chosen_row() is None:
            analysis.work.chosen_query = click.number - 1
        return
    if click.on == "row" and click.number is not None:
        analysis.work.choose_row(click.number - 1)
        return
    with current_visitor().turn():  # the plane may have been dropped, to save memory
        plane = analysis.plane(axes)
        row = plane.row_at(click.x, click.y) if plane.spots_are_rows else None
    if row:
        actions.add_query(analysis.work, row)


def _draw(
    analysis: Analysis, names: list[str], pen: str, plane: Plane | None, click: Click
) -> None:
    work, training = analysis.work, analysis.work.workspace.training
    sheet = (plane.x.range, plane.y.range) if plane else BLANK_SHEET
    st.session_state.setdefault(_sheet_key(analysis), sheet)
    if click.on == "row" and click.number is not None:
        actions.edit_training(work, editing.without_rows(training, [click.number - 1]))
        return
    row = (
        plane.row_at(click.x, click.y)
        if plane
        else dict(zip(names, (round(click.x, 1), round(click.y, 1)), strict=True))
    )
    label = label_of(analysis.columns()).name
    actions.edit_training(work, editing.with_rows(training, [{**row, label: pen}]))


def _legend(plane: Plane, *, is_drawing: bool) -> Message:
    if is_drawing:
        return Message("Click to add or remove a point, and type in the box for a new class.")
    parts = _about_map(plane, plane.map) if plane.map else _about_columns(plane)
    if (rows := len(plane.model.dataset.rows)) > MOST_ROWS:
        parts.append(Message("About {drawn} of {count:,} rows", drawn=MOST_ROWS, count=rows))
    if beyond := rows_out_of_view(plane):
        parts.append(plural("{count} outlier out of view", "{count} outliers out of view", beyond))
    if plane.spots_are_rows:
        parts.append(Message("Click to add a query"))
    return joined(parts, " · ")


def _about_map(plane: Plane, space_map: SpaceMap) -> list[Message]:
    share = float(space_map.shares.sum())
    if plane.model.fitted.space.learns_from_labels:
        what = Message(
            "Principal components (PCA) of the learnt space, with {share:.0%} of its variation, "
            "so near points may not be neighbours",
            share=share,
        )
    else:
        what = Message(
            "Principal components (PCA) with {share:.0%} of the variation, "
            "so near points may not be neighbours",
            share=share,
        )
    return [what, Message("Shading: the answer at each spot")] if plane.is_shaded else [what]


def _about_columns(plane: Plane) -> list[Message]:
    features = len(plane.values)
    if not plane.is_slice:
        parts = [Message("Shading: the answer at each spot")] if plane.is_shaded else []
    elif plane.position is None:
        parts = [
            Message(
                "A slice of {count:,} features through a typical row, "
                "so near points may not be neighbours",
                count=features,
            )
        ]
    else:
        parts = [
            Message(
                "A slice of {count:,} features through the star, "
                "so near points may not be neighbours",
                count=features,
            )
        ]
    if plane.position is not None and plane.outline(1):
        parts.append(Message("Dotted: the k-th distance"))
    return parts
