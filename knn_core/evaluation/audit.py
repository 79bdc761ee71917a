"""Looks for what makes a score misleading or a table unreliable, and proposes a fix for each."""

from dataclasses import dataclass
from typing import Self

from knn_core import progress
from knn_core.evaluation.checks.finding import Finding, Unchecked
from knn_core.evaluation.checks.labels import conflicts, copies, mislabels
from knn_core.evaluation.checks.leaks import leaks
from knn_core.evaluation.checks.settings import dominance, never_predicted, no_gain
from knn_core.evaluation.exam import evaluate
from knn_core.evaluation.scores import Evaluation
from knn_core.messages import Message
from knn_core.table import TableModel

CHECKS = (leaks, dominance, no_gain, never_predicted, conflicts, copies, mislabels)


@dataclass(frozen=True)
class Audit:
    findings: list[Finding]  # the most serious first
    unchecked: list[Message]

    @classmethod
    def of(cls, model: TableModel, evaluation: Evaluation) -> Self:
        by_check = progress.each(CHECKS, lambda check: list(check(model, evaluation)))
        results = [result for some in by_check for result in some]
        return cls(
            [result for result in results if isinstance(result, Finding)],
            [result.message for result in results if isinstance(result, Unchecked)],
        )

    def closing_remarks(self) -> list[Message]:
        """What could not be checked; or an all-clear, if everything was and nothing was found."""
        if self.findings:
            return self.unchecked
        if self.unchecked:
            return [*self.unchecked, Message("The other checks found nothing.")]
        return [Message("Nothing stands out.")]


def audit(model: TableModel, evaluation: Evaluation | None = None) -> list[Finding]:
    """Findings for a fitted model, the most serious first. A clean table has none."""
    return Audit.of(model, evaluation or evaluate(model)).findings
