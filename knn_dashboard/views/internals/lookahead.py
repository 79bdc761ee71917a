"""Sends the main panels for nearby k ahead of time, so that the slider needs no round trip."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from knn_core import progress
from knn_dashboard.figures.style import to_json
from knn_dashboard.state.analysis import Analysis
from knn_dashboard.views.internals.components import Panel
from knn_dashboard.views.internals.shell import component
from knn_dashboard.views.messages import PATIENCE, Stopped
from knn_dashboard.views.sidebar.panel import SLIDER_K

REACH = 10  # steps of k to either side, at most
MOST_SECONDS, MOST_BYTES = 0.06, 150_000
MOST_VOTES = 400_000  # queries x k; a larger batch is not worth predicting on a guess


class Lookahead:
    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis
        self._builders: list[Callable[[Analysis], Panel]] = []
        self._shown: list[Panel] = []

    def show(self, build: Callable[[Analysis], Panel]) -> None:
        """Show a panel, which `build` must be able to make for any k without drawing anything."""
        panel = build(self._analysis).at_k(self._analysis.model().settings.k)
        panel.show()
        self._builders.append(build)
        self._shown.append(panel)

    def send(self) -> None:
        """Call this last, so that it delays nothing that is looked at."""
        analysis = self._analysis
        inputs = analysis.model(), analysis.queries(), [panel.data for panel in self._shown]
        scenes = analysis.memo.get("scenes", inputs, self._scenes)
        component("lookahead")(key="lookahead", data={"scenes": scenes})

    def _scenes(self) -> str:
        """JSON of each panel's data at each k, nearest k first, for as many as are cheap."""
        start = time.monotonic()
        scenes: dict[str, dict[str, Any]] = {}

        def give_up_if_slow(_done: float) -> None:
            if (
                time.monotonic() - start > PATIENCE
            ):  # a new search; the next click would wait for it
                raise Stopped

        with suppress(Stopped), progress.watching(give_up_if_slow):
            for ks in self._nearby_ks():
                for k in ks:
                    other = self._analysis.with_k(k)
                    panels = (build(other).at_k(k) for build in self._builders)
                    scenes[str(k)] = {panel.key: panel.data for panel in panels}
                if time.monotonic() - start > MOST_SECONDS or len(to_json(scenes)) > MOST_BYTES:
                    break
        return to_json(scenes)

    def _nearby_ks(self) -> Iterator[list[int]]:
        """One step to either side, then two, and so on."""
        analysis = self._analysis
        now, queries = analysis.model().settings.k, len(analysis.queries().frame)
        largest = min(len(analysis.dataset().rows), SLIDER_K, MOST_VOTES // max(queries, 1))
        for step in range(1, REACH + 1):
            yield [k for k in (now + step, now - step) if 1 <= k <= largest]
