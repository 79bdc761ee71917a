"""Three small live lessons, on built-in tables."""

from dataclasses import replace
from functools import lru_cache

import pandas as pd
import streamlit as st

from knn_core import TableModel, evaluate, explain
from knn_core.explanation.plane import Plane
from knn_core.samples import SAMPLES
from knn_dashboard.figures.neighborhood import neighborhood
from knn_dashboard.figures.reasons import vote_bar
from knn_dashboard.figures.style import Figure, Palette
from knn_dashboard.views.internals.components import chart
from knn_dashboard.views.messages import markdown

HEIGHT = 300


def show() -> None:
    st.subheader("Three things to know", anchor=False)
    for title, lesson in (
        ("k can be too small, or too large", _k),
        ("Scaling matters", _scaling),
        ("What a tie does", _ties),
    ):
        if (fold := st.expander(title, key=title, on_change="rerun")).open:
            with fold:
                lesson()


def _k() -> None:
    st.markdown(
        "With k = 1, every stray point gets an island of its own: the model learns the noise. With "
        "a very large k, far-off rows outvote the near ones and the shape is lost. Find the middle."
    )
    k = st.slider("Your k", 1, 180, 15, key="lesson_k")
    for place, (name, value) in zip(
        st.columns(3), (("small", 1), ("yours", k), ("large", 150)), strict=True
    ):
        with place:
            figure, accuracy = _picture("moons", ("x", "y"), value, "standard")
            st.markdown(f"**k = {value}**: {accuracy:.0%} right on unseen rows")
            chart(figure, f"lesson_k_{name}", f"Regions at k = {value}", HEIGHT).show()


def _scaling() -> None:
    st.markdown(
        "In the 178 wines, proline runs into the thousands and flavanoids stay below 6. Unscaled, "
        "proline alone decides who is near, so the regions are stripes. Standardised, both count."
    )
    k = st.slider("k", 1, 30, 5, key="lesson_scaling_k")
    for place, (scaling, title) in zip(
        st.columns(2), (("none", "Unscaled"), ("standard", "Standardised")), strict=True
    ):
        with place:
            figure, accuracy = _picture("wines", ("proline", "flavanoids"), k, scaling)
            st.markdown(f"**{title}**: {accuracy:.0%} right on unseen rows, from these two columns")
            chart(figure, f"lesson_scaling_{scaling}", f"{title} regions", HEIGHT).show()


def _ties() -> None:
    st.markdown(
        "A pear weighs 3 and an apple 7. A query of 5 is as near to one as to the other, so at "
        "k = 1 they share the seat. scikit-learn gives it to whichever row its search meets first, "
        "and settles a level vote by the alphabet, so sorting the table can change its answer. "
        "Here it cannot: try it."
    )
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        weight = st.slider("The query's weight", 3.0, 7.0, 5.0, 0.5, key="lesson_weight")
        k = st.radio("k", (1, 2), key="lesson_tie_k", horizontal=True)
        is_swapped = st.toggle("Swap the rows", key="lesson_swap")
    table = pd.DataFrame({"weight": [3, 7], "fruit": ["pear", "apple"]})
    model = TableModel("fruit", k=k, scaling="none").fit(table[::-1] if is_swapped else table)
    explanation = explain(model, {"weight": weight})
    chart(
        vote_bar(explanation.vote_shares(), Palette(["apple", "pear"])),
        "lesson_vote",
        "Shares of the vote",
        40,
    ).show()
    st.markdown(markdown(explanation.sentence()))


@lru_cache(maxsize=32)
def _picture(name: str, features: tuple[str, str], k: int, scaling: str) -> tuple[Figure, float]:
    sample = SAMPLES[name]
    settings = replace(sample.settings, features=features, k=k, scaling=scaling)
    model = TableModel.from_settings(settings).fit(sample.training())
    figure = neighborhood(Plane(model, None, None, features), model, Palette(), None, None)
    return figure, evaluate(model).scores["accuracy"]
