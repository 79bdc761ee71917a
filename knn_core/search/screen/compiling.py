"""How kernels are compiled: serial, free of the GIL, and cached on disk where possible."""

import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels allocate nothing, so they can do without reference counts, which threads would fight
# over. There is no `parallel=True`: some of its thread pools abort when two callers overlap.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False}
_INLINED = {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
# numba notices edits to a kernel's own file alone, and not to what it calls. With this in its
# name, a kernel is compiled again after any change to the folder.
_EDITION = zlib.crc32(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py")))))


def kernel(function: Function) -> Function:
    """Compile a function that Python calls."""
    function.__qualname__ += f"_{_EDITION:08x}"
    try:
        compiled = numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # neither the install nor the user's cache folder can be written to
        return cast("Function", numba.njit(**_OPTIONS)(function))

    @wraps(function)
    def run(*arguments: Any) -> Any:
        nonlocal compiled
        try:
            return compiled(*arguments)
        except Exception:
            # Kernels raise nothing, so the cache is at fault, and a damaged file can raise
            # almost anything. Empty it for the next process, and do without it in this one.
            with suppress(OSError):
                numba.njit(cache=True, **_OPTIONS)(function).recompile()
            compiled = numba.njit(**_OPTIONS)(function)
            return compiled(*arguments)

    return cast("Function", run)


def inlined(function: Function) -> Function:
    """Compile a function that only kernels call, into its callers."""
    return cast("Function", numba.njit(**_INLINED, **_OPTIONS)(function))


def inlined_in_any_order(function: Function) -> Function:
    """As `inlined`, and its sums may be taken in any order, which lets them run on vectors."""
    return cast("Function", numba.njit(fastmath={"reassoc"}, **_INLINED, **_OPTIONS)(function))
