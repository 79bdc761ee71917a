"""The `knn` command."""

import io
import os
import sys
from collections.abc import Sequence

from knn_dashboard.cli.arguments import parse


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status: 0, or 2 for bad input."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    options = parse(arguments)

    from knn_core import KNNError  # after parsing, so that --help does not wait for pandas
    from knn_dashboard.cli import commands

    try:
        getattr(commands, options.command)(options)
        sys.stdout.flush()
    except KNNError as error:
        print(f"knn: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # as after `| head`; Python would complain again while exiting
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0
