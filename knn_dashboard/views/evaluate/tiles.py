"""A row of scores."""

from collections.abc import Sequence

import streamlit as st

from knn_core.evaluation.readout import Reading


def tiles(readings: Sequence[Reading]) -> None:
    with st.container(horizontal=True, gap="xsmall"):
        for title, value, meaning in readings:
            st.metric(
                title.render(),
                value,
                meaning.render(),
                delta_color="off",
                delta_arrow="off",
                border=True,
            )
