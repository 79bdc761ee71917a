"""Gets freed memory back to the system, where the budget can see that it is free."""

import ctypes
import gc
import platform

import pyarrow as pa

from knn_core.limits import MB

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # from malloc.h


def release_freed_memory() -> None:
    """Hand back to the system what Python, Arrow and glibc would each keep for later."""
    gc.collect()
    pa.default_memory_pool().release_unused()
    if _GLIBC:
        _GLIBC.malloc_trim(0)


def keep_little_spare_memory() -> None:
    """Only for a small host, where it takes about 160 MB off the peak of the largest table.

    glibc otherwise learns to keep up to 64 MB in each thread's heap, beyond the reach of a trim.
    """
    if _GLIBC:
        _GLIBC.mallopt(M_MMAP_THRESHOLD, 2 * MB)
        _GLIBC.mallopt(M_TRIM_THRESHOLD, 4 * MB)
