"""Job queues by cost, each with its own threads, so that a long job never delays a short one."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Thread
from typing import NamedTuple

MAX_SHORT_JOB_COST = 1000
_QUEUE_CAPACITIES = {MAX_SHORT_JOB_COST: 512, 30_000: 64, math.inf: 8}
"""The number of jobs that may wait in each queue, by the maximum cost of its jobs."""
_MAX_BATCH_COST = 8000
"""Jobs are added to a batch until it reaches this cost."""
_MIN_SPLIT_JOB_COUNT = 12
"""Fewer jobs than this are not worth dividing between threads."""


class QueueFullError(Exception):
    """The server has no capacity for the request now."""


class _QueueEntry[J, R](NamedTuple):
    job: J
    cost: int
    future: Future[R]


class BatchScheduler[J, R]:
    def __init__(self, run_batch: Callable[[Sequence[J]], Sequence[R]], thread_count: int) -> None:
        """`run_batch` must give each job the result that it would give it alone. `thread_count` is per queue."""
        self._run_batch, self._thread_count = run_batch, thread_count
        self._queues: dict[float, SimpleQueue[_QueueEntry[J, R]]] = {cost: SimpleQueue() for cost in _QUEUE_CAPACITIES}
        for queue in [*self._queues.values()] * thread_count:
            Thread(target=self._run_worker, args=(queue,), daemon=True).start()

    def count_queued_jobs(self) -> int:
        return sum(queue.qsize() for queue in self._queues.values())

    def submit(self, job: J, cost: int) -> Future[R]:
        """Enqueue a job. It is skipped if its future is canceled before it starts."""
        max_cost = next(max_cost for max_cost in _QUEUE_CAPACITIES if cost <= max_cost)
        if self._queues[max_cost].qsize() >= _QUEUE_CAPACITIES[max_cost]:
            raise QueueFullError
        future: Future[R] = Future()
        self._queues[max_cost].put(_QueueEntry(job, cost, future))
        return future

    def _run_worker(self, queue: SimpleQueue[_QueueEntry[J, R]]) -> None:
        while True:
            self._complete_batch(self._dequeue_batch(queue))

    def _dequeue_batch(self, queue: SimpleQueue[_QueueEntry[J, R]]) -> list[_QueueEntry[J, R]]:
        """Wait for one job, and add this thread's fraction of the jobs that are already queued."""
        batch: list[_QueueEntry[J, R]] = []
        batch_cost, other_thread_count = 0, self._thread_count - 1
        with suppress(Empty):
            while batch_cost < _MAX_BATCH_COST and (
                len(batch) < _MIN_SPLIT_JOB_COUNT or len(batch) * other_thread_count <= queue.qsize()
            ):
                entry = queue.get(block=not batch)
                if entry.future.set_running_or_notify_cancel():
                    batch.append(entry)
                    batch_cost += entry.cost
        return batch

    def _complete_batch(self, batch: list[_QueueEntry[J, R]]) -> None:
        try:
            results = self._run_batch([entry.job for entry in batch])
        except Exception as error:
            if len(batch) == 1:
                batch[0].future.set_exception(error)
                return
            # Bisect, so that only the invalid job fails.
            self._complete_batch(batch[: len(batch) // 2])
            self._complete_batch(batch[len(batch) // 2 :])
        else:
            for entry, result in zip(batch, results, strict=True):
                entry.future.set_result(result)
