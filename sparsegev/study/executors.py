"""Spread batches of tasks over this machine or a Dask cluster. A batch is the tasks of one draw."""

import threading
import uuid
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from itertools import islice
from typing import Any

from sparsegev.errors import InputError, SparsegevError
from sparsegev.study.tasks import Emit, Record, Task
from sparsegev.study.worker import WorkerPool

Batch = list[Task]
Pending = Future[list[Record]]

POLL = 0.5
"""Waits come in steps of this many seconds, as Ctrl-C cannot break a long one on Windows."""
QUEUED = 4
"""The batches submitted for each worker, so that none stands idle and a large study is never listed whole."""


def run_locally(batches: Iterable[Batch], jobs: int, save: Emit) -> Generator[Record, None, None]:
    """Save each record as it comes, and yield it when its batch ends. Each thread drives one worker process."""
    workers, threads = WorkerPool(), ThreadPoolExecutor(jobs)
    try:
        for _, future in _finished(lambda batch: threads.submit(workers.run, batch, save), batches, jobs):
            yield from future.result()
    finally:
        workers.stop()
        threads.shutdown(cancel_futures=True)


def run_on_cluster(batches: Iterable[Batch], address: str, save: Emit) -> Generator[Record, None, None]:
    """The same on Dask's workers. Records come back as events, and again with the batch in case one is lost."""
    client, study = _connect(address), f"sparsegev-{uuid.uuid4().hex}"
    executor, saved, lock = client.get_executor(pure=False), set[str](), threading.Lock()

    def save_once(record: Record) -> None:
        with lock:
            if record["key"] not in saved:
                saved.add(record["key"])
                save(record)

    try:
        client.subscribe_topic(study, lambda event: save_once(event[1]))
        # An adaptive cluster grows with its queue, so that is long even when there are few workers.
        width = 64 + sum(client.nthreads().values())
        for batch, future in _finished(
            lambda batch: executor.submit(_run_batch, study, batch), batches, width
        ):
            for record in _cluster_records(batch, future):
                save_once(record)
                yield record
    finally:
        with suppress(Exception):
            if client.status == "running":
                executor.shutdown(wait=False)
                client.run(_stop_workers, study, on_error="ignore", callback_timeout=10)
        client.close()


def _finished(
    submit: Callable[[Batch], Pending], batches: Iterable[Batch], workers: int
) -> Iterator[tuple[Batch, Pending]]:
    """Keep the workers supplied, and yield each batch with its future once that is done."""
    remaining, running = iter(batches), dict[Pending, Batch]()
    while True:
        running |= {submit(batch): batch for batch in islice(remaining, QUEUED * workers - len(running))}
        if not running:
            return
        for future in wait(running, POLL, FIRST_COMPLETED).done:
            yield running.pop(future), future


def _cluster_records(batch: Batch, future: Pending) -> list[Record]:
    from distributed import KilledWorker

    try:
        return future.result()
    except KilledWorker:
        return [task.failure("lost", "The cluster lost each worker that had this draw.") for task in batch]
    except Exception as error:
        raise SparsegevError(
            f"The cluster failed ({type(error).__name__}: {error}). Its workers need the same "
            "sparsegev and plugins. Finished tasks are saved: run the study again to resume."
        ) from error


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("A scheduler needs Dask: install sparsegev with the extra 'dask'.") from None
    try:
        return Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}") from None


_pools: dict[str, WorkerPool] = {}
"""On a Dask worker, the child processes of each study."""


def _run_batch(study: str, batch: Batch) -> list[Record]:
    from distributed import get_worker

    pool = _pools.setdefault(study, WorkerPool())
    return pool.run(batch, lambda record: get_worker().log_event(study, record))


def _stop_workers(study: str) -> None:
    _pools.setdefault(study, WorkerPool()).stop()
