"""The visitor's language: that of the address, or else of their browser."""

import json
import os

import streamlit as st

from knn_core.language import LANGUAGES, SETTING, closest, current, speaking
from knn_core.messages import tr

PARAMETER = "lang"


def visitors_language() -> str:
    return closest(st.query_params.get(PARAMETER), os.environ.get(SETTING), st.context.locale)


def switch() -> None:
    """The choice goes into the address, so that a reload or a bookmark keeps it."""
    key = f"language--{current()}"
    st.segmented_control(
        tr("Language"),
        LANGUAGES,
        default=current(),
        format_func=_own_name,
        required=True,
        key=key,
        on_change=lambda: st.query_params.update({PARAMETER: st.session_state[key]}),
        label_visibility="collapsed",
    )


def declare() -> None:
    """Browsers choose fonts, and screen readers a voice, by the page's language."""
    upload = json.dumps(tr("Upload"), ensure_ascii=False)  # in quotes, as CSS wants it
    st.html(
        f"""<script>
        document.documentElement.lang = {json.dumps(current())};
        document.documentElement.style.setProperty("--knn-upload", {json.dumps(upload)});
        </script>""",
        unsafe_allow_javascript=True,
    )


def _own_name(language: str) -> str:
    with speaking(language):
        return tr("English")  # each catalogue gives its own language's name here
