"""Shows an unchanged sample table with the names of the visitor's language."""

from dataclasses import replace

from knn_core import Workspace
from knn_core.language import ENGLISH
from knn_core.samples import SAMPLES, reworded
from knn_dashboard.state.work import Work


def in_language(workspace: Workspace, language: str) -> Workspace:
    """The same work with the sample's words in that language. Links always have the English."""
    dictionary = _dictionary(workspace, language)
    training = reworded(workspace.training, dictionary)
    queries = reworded(workspace.queries, dictionary)
    if training is workspace.training:
        return workspace if queries is workspace.queries else replace(workspace, queries=queries)
    names = dict(zip(workspace.training.columns, training.columns, strict=True))
    settings = workspace.settings.renamed(names)
    positive = dictionary.get(str(settings.positive), settings.positive)
    return replace(
        workspace,
        training=training,
        queries=queries,
        settings=replace(settings, positive=positive),
        guesses=workspace.guesses.renamed(names),
    )


def follow_language(work: Work, language: str) -> None:
    """This is no edit: it cannot be undone, and it leaves saved work saved."""
    now, was_saved = work.now, not work.is_unsaved
    workspace = in_language(now.workspace, language)
    test = now.test
    if test:
        frame = reworded(test.frame, _dictionary(now.workspace, language))
        test = test if frame is test.frame else replace(test, frame=frame)
    if workspace is now.workspace and test is now.test:
        return
    origin = replace(now.training_origin, frame=workspace.training)
    work.now = replace(now, workspace=workspace, training_origin=origin, test=test)
    if was_saved:
        work.saved = workspace


def _dictionary(workspace: Workspace, language: str) -> dict[str, str]:
    """From the table's present words, and from English, which a query file may use."""
    sample = SAMPLES.get(workspace.sample or "")
    if sample is None or not sample.words:
        return {}
    present = sample.language_of(workspace.training) or ENGLISH
    return sample.dictionary(ENGLISH, language) | sample.dictionary(present, language)
