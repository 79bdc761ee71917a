"""Save and share: the workspace file, a link, and scripts."""

from contextlib import suppress
from dataclasses import replace
from urllib.parse import urlencode

import streamlit as st

from knn_core import KNNError, Workspace
from knn_core.explanation import knn_script, sklearn_script
from knn_core.explanation.scripts import WORKSPACE_FILE
from knn_core.explanation.sklearn_twin import has_sklearn_twin
from knn_core.language import ENGLISH
from knn_core.messages import Message, tr
from knn_dashboard.state import sources
from knn_dashboard.state.analysis import Analysis
from knn_dashboard.state.sample_words import in_language
from knn_dashboard.state.session import Visitor
from knn_dashboard.state.work import Work
from knn_dashboard.views import navigation
from knn_dashboard.views.messages import ignoring_errors, showing_errors
from knn_dashboard.views.widgets import download_button, uploader

LINK_PARAMETER, QUERY_PARAMETER, ROW_PARAMETER = "w", "query", "row"


def follow_link(visitor: Visitor) -> None:
    """Open the link in the address bar, once: a reload brings back the work done since."""
    work = visitor.analysis.work
    token = st.query_params.get(LINK_PARAMETER)
    if token and token != visitor.tab_copy.followed_link:
        visitor.tab_copy.followed_link = token
        try:
            sources.open_workspace(work, Workspace.from_link(token), Message("Shared table"))
            work.chosen_query = _linked(QUERY_PARAMETER, len(work.workspace.queries)) or 0
            work.choose_row(_linked(ROW_PARAMETER, len(work.workspace.training)))
        except KNNError as error:
            work.problem = error.message


def _linked(parameter: str, count: int) -> int | None:
    """The position of the query or row that the address names, where it counts from 1."""
    with suppress(ValueError):
        if 1 <= (number := int(st.query_params.get(parameter, ""))) <= count:
            return number - 1
    return None


def _address(token: str, work: Work) -> str:
    parameters = {LINK_PARAMETER: token}
    if (tab := navigation.open_tab()) != navigation.FIRST:
        parameters[navigation.PARAMETER] = tab
    if work.chosen_query:
        parameters[QUERY_PARAMETER] = str(work.chosen_query + 1)
    if work.chosen_row is not None:
        parameters[ROW_PARAMETER] = str(work.chosen_row + 1)
    return f"{st.context.url or ''}?{urlencode(parameters)}"


def show(analysis: Analysis) -> None:
    work = analysis.work
    workspace, lesson = work.workspace, None
    with ignoring_errors():  # as they are in force: the table may no longer allow k or a cut-off
        voting = vars(analysis.model().settings.voting)
        workspace = replace(workspace, settings=replace(work.settings, **voting))
        lesson = analysis.lesson()

    def save() -> bytes:
        content = workspace.to_bytes(lesson)
        work.saved = workspace
        return content

    with showing_errors():
        workspace.check_fits_a_file()
        download_button(
            tr("Save workspace"),
            save,
            WORKSPACE_FILE,
            key="download_workspace",
            help=tr("The table, the queries and the settings, in one file."),
            icon=":material/save:",
            width="stretch",
        )
    uploader(tr("Open a saved workspace"), "workspace_upload", "workspace")
    if workspace.sample or st.checkbox(
        tr("Make a link that holds my table"),
        key="link_table",
        help=tr("Anyone with the link can read the table."),
    ):
        with showing_errors():
            token = analysis.memo.get(
                "link",
                (workspace.training, workspace.queries, workspace.settings, lesson),
                lambda: in_language(workspace, ENGLISH).to_link(lesson),
            )
            st.caption(tr("A link to this table, with these queries and settings, on this tab:"))
            st.container(key="link").code(_address(token, work), language=None)
    if work.settings.has_label:
        with ignoring_errors():
            _scripts(analysis)


def _scripts(analysis: Analysis) -> None:
    def own() -> str:
        return knn_script(analysis.model(), analysis.queries())

    def twin() -> str:
        return sklearn_script(analysis.model(), analysis.queries()) or ""

    has_twin = has_sklearn_twin(analysis.model(), analysis.queries())
    st.caption(tr("A script that gives these predictions:"))
    with st.container(horizontal=True, gap="xsmall"):
        download_button("knn_core", own, "predict.py", key="download_script", icon=None)
        if has_twin:
            download_button(
                "scikit-learn", twin, "predict_sklearn.py", key="download_sklearn", icon=None
            )
