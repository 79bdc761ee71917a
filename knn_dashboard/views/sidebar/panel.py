"""The sidebar: where the data comes from, and the settings."""

from dataclasses import replace
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from knn_core.cells.types import ColumnType
from knn_core.messages import Message, tr
from knn_core.samples import SAMPLES
from knn_core.space import SPACES
from knn_core.space.scaling import SCALINGS
from knn_core.table.dataset import NO_LABEL
from knn_core.table.guesses import Role
from knn_core.table.profile import Profile
from knn_core.table.roles import Column, label_of
from knn_core.weighting import WEIGHTS
from knn_dashboard.state import actions, sources
from knn_dashboard.state.analysis import Analysis
from knn_dashboard.state.work import Work
from knn_dashboard.views.columns import reading
from knn_dashboard.views.internals.components import focus
from knn_dashboard.views.messages import ignoring_errors, showing_errors
from knn_dashboard.views.sidebar import sharing
from knn_dashboard.views.widgets import action, bound, uploader

SLIDER_K = 100
EMPTY, OWN = "empty", "own"
MOST_LISTED_FEATURES = 200


def show(analysis: Analysis, k_bar: DeltaGenerator | None) -> DeltaGenerator:
    """Returns the place under the slider, which tuning fills once the page is drawn.

    The slider goes in `k_bar`, if there is one, to be at hand while the sidebar is folded away.
    """
    st.title(tr("kNN Dashboard"), anchor=False)
    st.caption(tr("Predict from the nearest examples, and see why."))
    with st.container():
        _source(analysis.work)
    uploader(tr("Or upload yours: CSV, Excel and more"), "training_upload", "training")
    _paste(analysis.work)
    with ignoring_errors():
        _label(analysis)
    rows, has_classes = analysis.work.settings.k, True
    with ignoring_errors():
        rows, has_classes = len(analysis.dataset().rows), bool(analysis.dataset().classes)
    with k_bar or st.container():
        _k(analysis.work, rows)
    tuning = st.container()
    if (fold := st.expander(tr("Features"), key="features fold", on_change="rerun")).open:
        with fold, showing_errors():
            _features(analysis)
    if (fold := st.expander(tr("Distance and votes"), key="votes fold", on_change="rerun")).open:
        with fold:
            _distance_and_votes(analysis.work, rows, has_classes)
    if (fold := st.expander(tr("Save and share"), key="share fold", on_change="rerun")).open:
        with fold:
            sharing.show(analysis)
    return tuning


def _source(work: Work) -> None:
    origin = work.now.training_origin
    titles = {name: sample.title.render() for name, sample in SAMPLES.items()} | {
        EMPTY: tr("Start an empty table")
    }
    if origin.sample is None:
        own = origin.title.render() if isinstance(origin.title, Message) else origin.title
        titles = {OWN: own} | titles

    def choose(name: str) -> None:
        work.pending.pop("training", None)  # the later choice wins
        if name == EMPTY:
            sources.start_empty(work)
        elif name != OWN:
            sources.choose_sample(work, name)

    # Options are the titles themselves, so that the box follows when a new file has a new name.
    # A space keeps a file apart from a sample of the same name.
    names = {f"{title} " if name == OWN else title: name for name, title in titles.items()}
    current = next(title for title, name in names.items() if name == (origin.sample or OWN))
    st.selectbox(
        tr("Training data"),
        list(names),
        **bound("sample", current, lambda title: choose(names[title])),
    )
    if origin.upload and origin.reading:
        reading.sheet_choice(work, "training", origin.upload, origin.reading)


def _paste(work: Work) -> None:
    with st.popover(
        tr("Or paste cells"), type="tertiary", key="paste_menu", icon=":material/content_paste:"
    ):
        st.text_area(
            tr("Copy cells in a spreadsheet, with their column names"),
            key="pasted",
            height=200,
            width=380,
        )
        focus("pasted")
        row = st.container(horizontal=True)
        for table, label in (
            ("training", tr("Use as training data")),
            ("queries", tr("Use as queries")),
        ):
            row.button(label, key=f"paste_{table}", on_click=action(_queue_paste, work, table))


def _queue_paste(work: Work, table: str) -> None:
    sources.queue_paste(work, table, st.session_state["pasted"])


def _label(analysis: Analysis) -> None:
    columns, work = analysis.columns(), analysis.work
    label = label_of(columns) if work.settings.has_label else None

    def choose(name: str) -> None:
        if name == NO_LABEL:
            actions.do_without_label(work)
        else:
            actions.set_roles(work, {name: Role.LABEL})

    st.selectbox(
        tr("Label column"),
        [*(column.name for column in columns), NO_LABEL],
        format_func=lambda name: tr("Nothing: find similar rows") if name == NO_LABEL else name,
        **bound("label", label.name if label else NO_LABEL, choose),
    )
    if label is None:
        return
    if label.type is not ColumnType.DATE and _could_be_amounts(analysis, label):
        kinds = {"category": tr("A class"), "number": tr("A number")}

        def set_kind(kind: str) -> None:
            types = {**work.settings.types, label.name: kind}
            settings = replace(work.settings, types=types)
            actions.set_settings(work, settings, Message("Take back the change of task"))

        st.segmented_control(
            tr("Predict"),
            list(kinds),
            format_func=kinds.__getitem__,
            required=True,
            width="stretch",
            **bound("task", str(label.type), set_kind),
        )


def _could_be_amounts(analysis: Analysis, label: Column) -> bool:
    """Whether the label's cells are numbers, whichever type it has been given."""
    as_written = Profile(label.name, label.profile.cells, None)
    return label.type is ColumnType.NUMBER or analysis.memo.get(
        "label of numbers", (label,), lambda: as_written.type is ColumnType.NUMBER
    )


def _k(work: Work, rows: int) -> None:
    k = work.settings.for_voters(rows).k
    most = max(min(rows, SLIDER_K), k, 2)
    # Unlike a `bound` widget it keeps its key. Streamlit resets it when `most` changes.
    state = st.session_state
    if (state.get("k"), state.get("most k")) != (k, most):
        state["k"], state["most k"] = k, most
    st.slider(
        tr("k: how many neighbours vote")
        if work.settings.has_label
        else tr("k: how many similar rows"),
        1,
        most,
        key="k",
        disabled=rows < 2,
        on_change=action(lambda: work.turn(k=state["k"])),
    )


def _features(analysis: Analysis) -> None:
    columns = [column for column in analysis.columns() if column.role is not Role.LABEL]
    if len(columns) > MOST_LISTED_FEATURES:
        st.caption(tr("This table has too many columns to list here. Use the Columns tab."))
        return
    used = [column.name for column in columns if column.role is Role.FEATURE]

    def choose(names: list[str]) -> None:
        dropped = {name: Role.IGNORED for name in used if name not in names}
        added = {name: Role.FEATURE for name in names if name not in used}
        actions.set_roles(analysis.work, dropped | added)

    st.multiselect(
        tr("Columns that count in the distance"),
        [c.name for c in columns],
        **bound("features", used, choose),
    )


def _distance_and_votes(work: Work, rows: int, has_classes: bool) -> None:
    settings = work.settings

    def dial(name: str) -> dict[str, Any]:
        return bound(name, getattr(settings, name), lambda value: work.turn(**{name: value}))

    st.selectbox(
        tr("Scaling"),
        list(SCALINGS),
        format_func=lambda name: SCALINGS[name].render(),
        disabled=SPACES[settings.metric].learns_from_labels,
        **dial("scaling"),
    )
    st.selectbox(
        tr("Distance"),
        [name for name in SPACES if settings.has_label or not SPACES[name].learns_from_labels],
        format_func=lambda name: SPACES[name].title.render(),
        **dial("metric"),
    )
    if settings.metric == "minkowski":
        st.number_input(
            "p",
            1.0,
            step=0.5,
            format="%g",
            **bound("p", float(settings.p), lambda p: work.turn(p=p)),
        )
    if settings.has_label:
        st.selectbox(
            tr("Votes"),
            list(WEIGHTS),
            format_func=lambda name: WEIGHTS[name].render(),
            **dial("weights"),
        )
    if settings.class_weight or (settings.has_label and has_classes):
        st.toggle(
            tr("Balance the classes"),
            help=tr("Gives small classes a fair chance, by making each of their votes count more."),
            **bound(
                "balanced",
                bool(settings.class_weight),
                lambda on: work.turn(class_weight="balanced" if on else None),
            ),
        )
    if rows > SLIDER_K:
        st.number_input(
            tr("Type any k"),
            1,
            rows,
            **bound(f"typed_k to {rows}", settings.for_voters(rows).k, lambda k: work.turn(k=k)),
        )
    if settings.column_weights:
        equal = replace(settings, column_weights={})
        st.button(
            tr("Weigh all columns equally"), on_click=action(actions.set_settings, work, equal)
        )
