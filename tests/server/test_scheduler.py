import threading

import pytest
from commands import TIMEOUT_SECONDS

from reordernat.server.scheduler import BatchScheduler, QueueFullError


@pytest.fixture
def blocked_scheduler():
    """A scheduler that inverts numbers, whose short-job thread is busy until `release` is set."""
    batches, has_started, release = [], threading.Event(), threading.Event()

    def run_batch(jobs):
        batches.append(jobs)
        if jobs == [-1]:
            has_started.set()
            assert release.wait(TIMEOUT_SECONDS)
        return [1 / job for job in jobs]

    scheduler = BatchScheduler(run_batch, 1)
    scheduler.submit(-1, 1)
    assert has_started.wait(TIMEOUT_SECONDS)
    yield scheduler, batches, release
    release.set()


def test_scheduler_batches_queued_jobs_and_isolates_errors(blocked_scheduler):
    scheduler, batches, release = blocked_scheduler
    futures = [scheduler.submit(job, 1) for job in range(512)]
    with pytest.raises(QueueFullError):
        scheduler.submit(1, 1)
    futures[7].cancel()
    release.set()
    assert futures[4].result(TIMEOUT_SECONDS) == 0.25
    assert isinstance(futures[0].exception(TIMEOUT_SECONDS), ZeroDivisionError)
    assert batches[1] == [job for job in range(512) if job != 7]


def test_scheduler_queues_do_not_block_each_other(blocked_scheduler):
    assert blocked_scheduler[0].submit(2, 100_000).result(TIMEOUT_SECONDS) == 0.5
