"""Three small live lessons, on built-in tables."""

from functools import lru_cache

import pandas as pd
import streamlit as st

from knn_core import TableModel, evaluate, explain
from knn_core.explanation.plane import Plane
from knn_core.language import ENGLISH, current
from knn_core.messages import Message, tr
from knn_core.samples import SAMPLES
from knn_dashboard.figures.neighborhood import neighborhood
from knn_dashboard.figures.reasons import vote_bar
from knn_dashboard.figures.style import Figure, Palette
from knn_dashboard.views.internals.components import chart
from knn_dashboard.views.messages import markdown

HEIGHT = 300


def show() -> None:
    st.subheader(tr("Three things to know"), anchor=False)
    for title, lesson in (
        (Message("k can be too small, or too large"), _k),
        (Message("Scaling matters"), _scaling),
        (Message("What a tie does"), _ties),
    ):
        if (fold := st.expander(title.render(), key=str(title), on_change="rerun")).open:
            with fold:
                lesson()


def _k() -> None:
    st.markdown(
        tr(
            "With k = 1 the model overfits: it learns the noise, and every stray point gets an "
            "island of its own. With a very large k it underfits: far-off rows outvote the near "
            "ones, and the shape is lost. Find the middle."
        )
    )
    k = st.slider(tr("Your k"), 1, 180, 15, key="lesson_k")
    for place, (name, value) in zip(
        st.columns(3), (("small", 1), ("yours", k), ("large", 150)), strict=True
    ):
        with place:
            figure, accuracy = _picture("moons", ("x", "y"), value, "standard", current())
            _score(tr("k = {k}", k=value), accuracy)
            chart(figure, f"lesson_k_{name}", tr("Regions at k = {k}", k=value), HEIGHT).show()


def _scaling() -> None:
    st.markdown(
        tr(
            "In the 178 wines, proline runs into the thousands and flavanoids stay below 6. "
            "Unscaled, proline alone decides who is near, so the regions are stripes. "
            "Standardised, both count."
        )
    )
    k = st.slider("k", 1, 30, 5, key="lesson_scaling_k")
    titles = {"none": tr("Unscaled"), "standard": tr("Standardised")}
    for place, (scaling, title) in zip(st.columns(2), titles.items(), strict=True):
        with place:
            figure, accuracy = _picture("wines", ("proline", "flavanoids"), k, scaling, current())
            _score(title, accuracy)
            chart(figure, f"lesson_scaling_{scaling}", title, HEIGHT).show()


def _ties() -> None:
    st.markdown(
        tr(
            "A pear weighs 3 and an apple 7. A query of 5 is as near to one as to the other, so "
            "at k = 1 they share the seat: each gets half of the one vote. scikit-learn gives it "
            "to whichever row its search meets first, and settles a level vote by the alphabet, "
            "so sorting the table can change its answer. Here it cannot: try it."
        )
    )
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        weight = st.slider(tr("The query's weight"), 3.0, 7.0, 5.0, 0.5, key="lesson_weight")
        k = st.radio("k", (1, 2), key="lesson_tie_k", horizontal=True)
        is_swapped = st.toggle(tr("Swap the rows"), key="lesson_swap")
    pear, apple = tr("pear"), tr("apple")
    table = pd.DataFrame({"x": [3, 7], "fruit": [pear, apple]})
    model = TableModel("fruit", k=k, scaling="none").fit(table[::-1] if is_swapped else table)
    explanation = explain(model, {"x": weight})
    figure = vote_bar(explanation.vote_shares(), Palette([apple, pear]))
    chart(figure, "lesson_vote", tr("Shares of the vote"), 40).show()
    st.markdown(markdown(explanation.sentence()))


def _score(title: str, accuracy: float) -> None:
    st.markdown(
        tr("**{title}**: cross-validation accuracy {accuracy:.0%}", title=title, accuracy=accuracy)
    )


@lru_cache(maxsize=32)
def _picture(
    name: str, features: tuple[str, str], k: int, scaling: str, language: str
) -> tuple[Figure, float]:
    sample = SAMPLES[name]
    table, words = sample.training(language), sample.dictionary(ENGLISH, language)
    x, y, label = (words.get(word, word) for word in (*features, str(sample.settings.target)))
    model = TableModel(label, [x, y], k=k, scaling=scaling).fit(table)
    figure = neighborhood(Plane(model, None, None, (x, y)), model, Palette(), None, None)
    return figure, evaluate(model).scores["accuracy"]
