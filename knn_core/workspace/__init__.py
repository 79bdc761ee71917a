"""Saved work: the training table, the queries and the settings, as a file or a link.

Both hold the same JSON, which docs/workspace-format.md describes. A link has it compressed.
"""

from knn_core.workspace.workspace import Workspace, is_workspace

__all__ = ["Workspace", "is_workspace"]
