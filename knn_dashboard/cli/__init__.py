"""The `knn` command."""

import io
import sys
from collections.abc import Sequence

from knn_core import KNNError
from knn_core.language import speaking
from knn_core.messages import joined
from knn_dashboard.cli import commands
from knn_dashboard.cli.arguments import parse
from knn_dashboard.cli.language import chosen_language
from knn_dashboard.cli.terminal import notify

FAILED = 2
INTERRUPTED, PIPE_CLOSED = 130, 141  # as a shell reports those signals


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    with speaking(chosen_language(arguments)):
        options = parse(arguments)
        try:
            getattr(commands, options.command)(options)
        except KNNError as error:
            notify([joined(["knn:", error.message])])
            return FAILED
        except KeyboardInterrupt:
            return INTERRUPTED
        except BrokenPipeError:  # as after `| head`, which needs no message
            return PIPE_CLOSED
    return 0
