import re
import shlex

import pytest

from knn_core.samples import SAMPLES
from knn_dashboard.cli import main
from tests.conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language):
    return [
        pytest.param(block, id=page.name)
        for page in PAGES
        for block in re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
    ]


@pytest.mark.parametrize("code", blocks("python"))
def test_python_examples_hold(code):
    assert "knn_core" in code
    exec(code, {})


@pytest.mark.parametrize("commands", blocks("console"))
def test_command_examples_run(commands, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    SAMPLES["wines"].training().to_csv("wines.csv", index=False)
    SAMPLES["wines"].queries().to_csv("new.csv", index=False)
    for command in commands.splitlines():
        assert main(shlex.split(command)[1:]) == 0


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)
