"""The sidebar: where the data comes from, and the settings."""

from dataclasses import replace
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from knn_core.messages import Message, tr
from knn_core.samples import SAMPLES
from knn_core.space import SPACES
from knn_core.space.scaling import SCALINGS
from knn_core.table.profile import Profile
from knn_core.table.roles import label_of
from knn_core.weighting import WEIGHTS
from knn_dashboard.state import actions, sources
from knn_dashboard.state.analysis import Analysis
from knn_dashboard.state.work import Work
from knn_dashboard.views.columns import reading
from knn_dashboard.views.internals.components import focus
from knn_dashboard.views.messages import ignoring_errors, progress_bar, showing_errors
from knn_dashboard.views.sidebar import sharing
from knn_dashboard.views.widgets import action, bound, uploader

SLIDER_K = 100
EMPTY, OWN = "empty", "own"
MOST_LISTED_FEATURES = 200


def begin() -> DeltaGenerator:
    """The part to draw before a file is read. Returns the place for the table's name.

    An uploader is replaced once it has given up its file. If that waited for the reading, a
    second file sent in the meantime would be lost with it.
    """
    st.title("kNN Dashboard", anchor=False)
    st.caption("Predict from the nearest examples, and see why.")
    source = st.container()
    uploader("Or upload yours: CSV, Excel and more", "training_upload", "training")
    return source


def show(analysis: Analysis, source: DeltaGenerator) -> DeltaGenerator:
    """Returns the place under the slider, which `suggest_k` fills once the page is drawn."""
    with source:
        _source(analysis.work)
    _paste(analysis.work)
    with ignoring_errors():
        _label(analysis)
    rows = analysis.work.settings.k
    with ignoring_errors():
        rows = len(analysis.dataset().rows)
    _k(analysis.work, rows)
    suggestion = st.container(height=34, border=False)
    if (fold := st.expander("Features", key="features fold", on_change="rerun")).open:
        with fold, showing_errors():
            _features(analysis)
    if (fold := st.expander("Distance and votes", key="votes fold", on_change="rerun")).open:
        with fold:
            _distance_and_votes(analysis.work, rows)
    if (fold := st.expander("Save and share", key="share fold", on_change="rerun")).open:
        with fold:
            sharing.show(analysis)
    return suggestion


def suggest_k(analysis: Analysis) -> None:
    with ignoring_errors(), progress_bar("Scoring every k"):
        curve, k = analysis.curve(), analysis.model().settings.k
        best = curve.suggestion(k)
        score = curve.held_out[best - 1]
        result = f"error {score:.3g}" if curve.score.is_error else f"{score:.0%} right"
        st.button(
            f"No better k ({result})" if best == k else f"Try k = {best} ({result})",
            key="suggested_k",
            type="tertiary",
            icon=":material/lightbulb:",
            disabled=best == k,
            on_click=action(actions.choose_k, analysis.work, best),
        )


def _source(work: Work) -> None:
    origin = work.now.training_origin
    titles = {name: sample.title for name, sample in SAMPLES.items()} | {
        EMPTY: "Start an empty table"
    }
    if origin.sample is None:
        titles = {OWN: origin.title} | titles

    def choose(name: str) -> None:
        work.pending.pop("training", None)  # the later choice wins
        if name == EMPTY:
            sources.start_empty(work)
        elif name != OWN:
            sources.choose_sample(work, name)

    # Options are the titles themselves, so that the box follows when a new file has a new name.
    names = {title + " " * (name == OWN): name for name, title in titles.items()}
    current = next(title for title, name in names.items() if name == (origin.sample or OWN))
    st.selectbox(
        "Training data", list(names), **bound("sample", current, lambda title: choose(names[title]))
    )
    if origin.upload and origin.reading:
        reading.sheet_choice(work, "training", origin.upload, origin.reading)


def _paste(work: Work) -> None:
    with st.popover(
        "Or paste cells", type="tertiary", key="paste_menu", icon=":material/content_paste:"
    ):
        st.text_area(
            "Copy cells in a spreadsheet, with their column names",
            key="pasted",
            height=200,
            width=380,
        )
        focus("pasted")
        row = st.container(horizontal=True)
        for table, label in (("training", "Use as training data"), ("queries", "Use as queries")):
            row.button(label, key=f"paste_{table}", on_click=action(_queue_paste, work, table))


def _queue_paste(work: Work, table: str) -> None:
    sources.queue_paste(work, table, st.session_state["pasted"])


def _label(analysis: Analysis) -> None:
    columns, work = analysis.columns(), analysis.work
    label = label_of(columns)
    st.selectbox(
        "Label column",
        [column.name for column in columns],
        **bound("label", label.name, lambda name: actions.set_roles(work, {name: "label"})),
    )
    if label.name in work.settings.types or Profile(label.name, label.profile.cells, None).numbers:
        kinds = {"category": "A class", "number": "A number"}

        def set_kind(kind: str) -> None:
            types = {**work.settings.types, label.name: kind}
            settings = replace(work.settings, types=types)
            actions.set_settings(work, settings, Message("Take back the change of task"))

        st.segmented_control(
            "Predict",
            list(kinds),
            format_func=kinds.__getitem__,
            required=True,
            width="stretch",
            **bound("task", str(label.type), set_kind),
        )


def _k(work: Work, rows: int) -> None:
    k = work.settings.for_voters(rows).k
    most = max(min(rows, SLIDER_K), k, 2)
    # Unlike a `bound` widget it keeps its key. Streamlit resets it when `most` changes.
    state = st.session_state
    if (state.get("k"), state.get("most k")) != (k, most):
        state["k"], state["most k"] = k, most
    st.slider(
        "k: how many neighbours vote",
        1,
        most,
        key="k",
        disabled=rows < 2,
        on_change=action(lambda: work.turn(k=state["k"])),
    )


def _features(analysis: Analysis) -> None:
    columns = [column for column in analysis.columns() if column.role != "label"]
    if len(columns) > MOST_LISTED_FEATURES:
        st.caption("This table has too many columns to list here. Use the Columns tab.")
        return
    used = [column.name for column in columns if column.role == "feature"]

    def choose(names: list[str]) -> None:
        dropped = dict.fromkeys(set(used) - set(names), "ignored")
        actions.set_roles(analysis.work, dropped | dict.fromkeys(set(names) - set(used), "feature"))

    st.multiselect(
        "Columns that count in the distance",
        [c.name for c in columns],
        **bound("features", used, choose),
    )


def _distance_and_votes(work: Work, rows: int) -> None:
    settings = work.settings

    def dial(name: str) -> dict[str, Any]:
        return bound(name, getattr(settings, name), lambda value: work.turn(**{name: value}))

    st.selectbox(
        "Scaling",
        list(SCALINGS),
        format_func=lambda name: SCALINGS[name].render(),
        **dial("scaling"),
    )
    st.selectbox(
        "Distance",
        list(SPACES),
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
    st.selectbox(
        tr("Votes"),
        list(WEIGHTS),
        format_func=lambda name: WEIGHTS[name].render(),
        **dial("weights"),
    )
    st.toggle(
        "Give small classes a fair chance",
        **bound(
            "balanced",
            bool(settings.class_weight),
            lambda on: work.turn(class_weight="balanced" if on else None),
        ),
    )
    if rows > SLIDER_K:
        st.number_input(
            "Type any k",
            1,
            rows,
            **bound(f"typed_k to {rows}", settings.for_voters(rows).k, lambda k: work.turn(k=k)),
        )
    if settings.column_weights:
        equal = replace(settings, column_weights={})
        st.button("Weigh all columns equally", on_click=action(actions.set_settings, work, equal))
