"""Results, notices, progress and output files."""

import os
import re
import secrets
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from wcwidth import ljust, width

from knn_core import KNNError, progress
from knn_core.errors import os_reason
from knn_core.messages import Message, quoted, tr


def shown(text: object) -> str:
    """A message in the user's language, or any other value as text, safe to put on a terminal."""
    plain = text.render() if isinstance(text, Message) else str(text)
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\ufffd", plain)


def aligned(rows: Iterable[Sequence[object]]) -> list[str]:
    """A table's lines. A Chinese character takes two places on a terminal.

    >>> aligned([["色泽", 1], ["x", 2]])
    ['色泽  1', 'x     2']
    """
    cells = [[" ".join(shown(cell).split()) for cell in row] for row in rows]
    widths = [max(map(width, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(ljust, row, widths)).rstrip() for row in cells]


def say(lines: Iterable[str]) -> None:
    write_output("".join(f"{shown(line)}\n" for line in lines).encode(errors="backslashreplace"))


def write_output(data: bytes) -> None:
    """Put all of the data on standard output, or raise."""
    if sys.stdout is None:
        raise KNNError("Cannot write the results: standard output is closed.")
    if sys.stdout.isatty():
        data = shown(data.decode()).encode()
    try:
        rest = memoryview(data)
        while rest:  # without a buffer, a write may take only part
            rest = rest[sys.stdout.buffer.write(rest) :]
        sys.stdout.flush()
    except OSError as error:
        _abandon(sys.stdout)
        if isinstance(error, BrokenPipeError):
            raise
        raise KNNError("Cannot write the results: {reason}.", reason=os_reason(error)) from error


def notify(notices: Iterable[Message]) -> None:
    """Notices go to standard error. If nobody listens there, the results still come."""
    if sys.stderr is None:
        return
    try:
        for notice in notices:
            print(shown(notice), file=sys.stderr, flush=True)
    except OSError:
        _abandon(sys.stderr)


def _abandon(stream: TextIO) -> None:
    """Or Python would try the stream again as it exits, and complain."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


@contextmanager
def progress_bar(task: str) -> Iterator[None]:
    """On a terminal, a bar appears if the work takes more than a moment."""
    if sys.stderr is None or not sys.stderr.isatty():
        yield
        return
    from tqdm import tqdm

    # tqdm fills in the fields.
    look = "{desc} {percentage:3.0f}% {bar} " + tr("{time} left", time="{remaining}")
    with (
        tqdm(
            total=1.0, desc=shown(task), delay=0.5, leave=False, bar_format=look, miniters=0
        ) as bar,
        progress.watching(lambda done: bar.update(max(min(done, 1) - bar.n, 0))),
    ):
        yield


def check_output(path: str, inputs: Iterable[str | None]) -> None:
    """Refuse before any long work is done."""
    target, name = Path(path), quoted(path, 200)
    if target.is_dir() or not target.parent.is_dir():
        raise KNNError("Cannot write {path}. Name a file in a folder that exists.", path=name)
    if target.exists() and any(n and Path(n).exists() and target.samefile(n) for n in inputs):
        raise KNNError("{path} is an input, and would be lost. Choose another name.", path=name)


def write_file(path: str, data: bytes) -> None:
    try:
        if Path(path).exists() and not Path(path).is_file():  # a pipe or a device
            Path(path).write_bytes(data)
        else:
            _replace(Path(path).resolve(), data)
    except OSError as error:
        raise KNNError(
            "Cannot write {path}: {reason}.", path=quoted(path, 200), reason=os_reason(error)
        ) from error


def _replace(target: Path, data: bytes) -> None:
    """Write beside the target and then swap, so that a failure leaves an old file whole."""
    # An ordinary file gets its folder's permissions. One from `tempfile` would stay owner-only.
    draft = target.with_name(f".knn-{secrets.token_hex(8)}")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
