"""The least that any such page can do: a slider and a chart of one point."""

import plotly.graph_objects as go
import streamlit as st

k = st.slider("k", 1, 50, 5, key="k")
st.plotly_chart(go.Figure(go.Scatter(x=[0], y=[k]), {"meta": {"k": k}}), key="chart")
