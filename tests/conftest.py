import json
import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from knn_core.search.choosing import Way, chooser

os.environ["LANGUAGE"] = "en"  # the command would follow the machine's language

ROOT = Path(__file__).parents[1]
PUBLIC_DATA = ROOT.parent / "shared" / "data"
MANIFEST = PUBLIC_DATA / "manifest.json"
PUBLIC_TABLES = json.loads(MANIFEST.read_text(encoding="utf-8")) if MANIFEST.exists() else []
MARKUP = [">= 50K", "**x**", "<b>y</b>", "%{y}", "=1+1", "![i](x.png)", "a -> :smile:", "it's `q`"]

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture
def public():
    """The folder of public tables, which are not part of the project."""
    if not MANIFEST.exists():
        pytest.skip("the public tables are not beside the checkout")
    return PUBLIC_DATA


@pytest.fixture(params=["plain", "screened"])
def path(request, monkeypatch):
    """Runs a test on both search paths, whatever the size of its table."""
    ways = {"plain": Way.PLAIN, "screened": Way.COMPILED, "products": Way.PRODUCTS}
    monkeypatch.setattr(chooser, "way", lambda *_: ways[request.param])
    return request.param
