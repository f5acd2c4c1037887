"""Thread pools that are reused between calls. Concurrent calls never share one, so none waits for another's work."""

import concurrent.futures
import os
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager

_idle_pools: dict[int, list[Executor]] = {}
"""By thread count."""

if hasattr(os, "register_at_fork"):  # A forked child inherits the pools, but not their threads.
    os.register_at_fork(after_in_child=_idle_pools.clear)


@contextmanager
def acquire_thread_pool(thread_count: int) -> Iterator[Executor | None]:
    """Yield a pool for exclusive use, or None if `thread_count` is 1."""
    if thread_count == 1:
        yield None
        return
    idle_pools = _idle_pools.setdefault(thread_count, [])
    try:
        pool = idle_pools.pop()
    except IndexError:
        pool = concurrent.futures.ThreadPoolExecutor(thread_count, thread_name_prefix="reordernat")
    try:
        yield pool
    finally:
        idle_pools.append(pool)
