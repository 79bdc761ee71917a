"""The usual way to write this page: refit, a 300 x 300 contour and a scatter on every rerun."""

import os

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import streamlit as st
from sklearn.neighbors import KNeighborsClassifier

table = st.cache_data(pd.read_csv)(os.environ["TABLE"])
X, y = table[["m0", "m1"]].to_numpy(), pd.factorize(table["kind"])[0]
k = st.slider("k", 1, 50, 5, key="k")
xs, ys = (np.linspace(column.min(), column.max(), 300) for column in X.T)
grid = np.column_stack([axis.ravel() for axis in np.meshgrid(xs, ys)])
regions = KNeighborsClassifier(k).fit(X, y).predict(grid).reshape(300, 300)
points = go.Scatter(x=X[:, 0], y=X[:, 1], mode="markers", marker={"color": y})
figure = go.Figure([go.Contour(x=xs, y=ys, z=regions), points], {"meta": {"k": k}})
st.plotly_chart(figure, key="chart")
