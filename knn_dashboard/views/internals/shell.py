"""The page's title, styles and chart library. It imports nothing slow."""

from functools import cache
from importlib.resources import files
from typing import Any

import streamlit as st
from streamlit import config
from streamlit.components.v1 import declare_component

STYLES = ("page.css", "uploader.css", "components.css", "screens.css")
# Streamlit fetches emoji and Material icons for the browser's tab from other hosts.
_ICON = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16"><circle cx="4" cy="5" r="3" '
    'fill="#1f83c4"/><circle cx="7" cy="12" r="3" fill="#1f83c4"/>'
    '<rect x="10" y="3" width="5.5" height="5.5" fill="#e69f00"/></svg>'
)


def show() -> None:
    _insist_on_options()
    st.set_page_config(
        "kNN Dashboard", _ICON, "wide", "collapsed" if st.context.is_embedded else "auto"
    )
    st.html(f"<style>{''.join(map(asset, STYLES))}</style>")
    component("paste")(key="unseen_paste", data={"grid": None})
    # This serves the plotly package's own copy of plotly.js, so nothing comes from a CDN.
    served = declare_component("plotly", path=str(files("plotly") / "package_data"))
    component("plotly_loader")(
        key="plotly_loader", data={"path": f"component/{served.name}/plotly.min.js"}
    )


def _insist_on_options() -> None:
    """Community Cloud overrides these two lines of config.toml."""
    st.set_option("client.showErrorDetails", "none")
    config.set_option("runner.fastReruns", False)  # only Streamlit's inner setter takes this one


def component(name: str) -> Any:
    """The browser component whose code is in `name`.js."""
    return st.components.v2.component(f"knn_{name}", js=asset(f"{name}.js"), isolate_styles=False)


@cache
def asset(name: str) -> str:
    return (files(__package__) / name).read_text(encoding="utf-8")
