"""Notices, progress and output files."""

import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from knn_core import KNNError, progress
from knn_core.messages import quoted


def printable(text: str) -> str:
    """Users' text cannot be allowed to steer the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\ufffd", text)


def notify(notices: Iterable[str]) -> None:
    for notice in notices:
        print(printable(notice), file=sys.stderr)


@contextmanager
def progress_bar(task: str) -> Iterator[None]:
    """On a terminal, a bar appears if the work takes more than a moment."""
    if not sys.stderr.isatty():
        yield
        return
    from tqdm import tqdm

    look = "{desc} {percentage:3.0f}% {bar} {remaining} left"
    with (
        tqdm(total=1.0, desc=task, delay=0.5, leave=False, bar_format=look, miniters=0) as bar,
        progress.watching(lambda done: bar.update(max(min(done, 1) - bar.n, 0))),
    ):
        yield


def check_output(path: str, inputs: Iterable[str | None]) -> None:
    """Refuse before any long work is done."""
    target = Path(path)
    if target.is_dir() or not target.parent.is_dir():
        raise KNNError(f"Cannot write {quoted(path, 200)}. Name a file in a folder that exists.")
    if target.exists() and any(n and Path(n).exists() and target.samefile(n) for n in inputs):
        raise KNNError(f"{quoted(path, 200)} is an input, and would be lost. Choose another name.")


def write_file(path: str, data: bytes) -> None:
    """Write beside the target and then swap, so that a failure leaves an old file whole."""
    target = Path(path).resolve()
    try:
        if Path(path).exists() and not Path(path).is_file():  # a pipe or a device
            Path(path).write_bytes(data)
            return
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".knn-") as folder:
            draft = Path(folder, target.name)
            with draft.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    except OSError as error:
        raise KNNError(f"Cannot write {quoted(path, 200)}: {error.strerror}.") from error
