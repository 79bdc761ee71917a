"""What a report says about a table that has no label."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from knn_core.explanation import Explanation
from knn_core.messages import Message, quoted
from knn_dashboard.report.document import Block, Section, as_html, paragraph
from knn_dashboard.report.neighbors import neighbor_blocks
from knn_dashboard.report.sections import data_section


@dataclass(frozen=True)
class SimilarRowsReport:
    name: str  # of the table
    explanation: Explanation
    notices: Sequence[Message]  # on how the table was read

    def to_html(self) -> bytes:
        sections = [
            Section(Message("Similar rows"), list(self._similar())),
            data_section(self.explanation.model, self.notices),
        ]
        return as_html(Message("Similar rows in {table}", table=quoted(self.name, 80)), sections)

    def _similar(self) -> Iterator[Block]:
        absent, position = self.explanation.absent, self.explanation.position
        if absent is None:
            yield paragraph(Message("The neighbours of query {number:,}:", number=position + 1))
        else:
            yield paragraph(Message("The neighbours of row {number:,}:", number=absent[0] + 1))
        yield from neighbor_blocks(self.explanation)
