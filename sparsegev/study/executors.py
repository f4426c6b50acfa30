"""Spread batches of tasks over this machine or a Dask cluster. A batch is the tasks of one draw."""

import queue
import threading
import uuid
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from typing import Any

from sparsegev.errors import InputError, SparsegevError
from sparsegev.study.tasks import Emit, Record, Task
from sparsegev.study.worker import Stopped, Worker

Batch = list[Task]


class Crew:
    """Workers, one for each batch in hand."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._workers: list[Worker] = []
        self._idle: list[Worker] = []
        self._stopped = False

    def run(self, batch: Batch, emit: Emit) -> None:
        """Hand each task's record to `emit` as it finishes."""
        with suppress(Stopped), self._borrow() as worker:
            for task in batch:
                emit(worker.run(task))

    def stop(self) -> None:
        """Kill the workers. Their unfinished tasks leave no record."""
        with self._lock:
            self._stopped = True
        for worker in self._workers:
            worker.stop()

    @contextmanager
    def _borrow(self) -> Iterator[Worker]:
        with self._lock:
            if self._stopped:
                raise Stopped
            if not self._idle:
                self._workers.append(Worker())
                self._idle.append(self._workers[-1])
            worker = self._idle.pop()
        yield worker
        self._idle.append(worker)


def run_locally(batches: Iterable[Batch], jobs: int, save: Emit) -> Generator[Record, None, None]:
    """Save and yield each record as it comes. Each of joblib's threads drives one worker process."""
    from joblib import Parallel, delayed

    crew, saved = Crew(), queue.SimpleQueue[Record | BaseException | None]()

    def emit(record: Record) -> None:
        save(record)
        saved.put(record)

    def drive() -> None:
        try:
            Parallel(jobs, backend="threading", batch_size=1)(
                delayed(crew.run)(batch, emit) for batch in feed
            )
            saved.put(None)
        except BaseException as error:
            saved.put(error)

    stopping = threading.Event()
    remaining = iter(batches)
    feed = iter(lambda: None if stopping.is_set() else next(remaining, None), None)
    driver = threading.Thread(target=drive, daemon=True)
    driver.start()
    try:
        while (item := _next(saved)) is not None:
            if isinstance(item, BaseException):
                raise item
            yield item
    finally:
        stopping.set()
        crew.stop()
        driver.join()


def run_on_cluster(batches: Iterable[Batch], address: str, save: Emit) -> Generator[Record, None, None]:
    """The same on Dask's workers. Records come back as events, and again with the batch in case one is lost."""
    client, study = _connect(address), f"sparsegev-{uuid.uuid4().hex}"
    from distributed import KilledWorker

    inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
    remaining, running, awaited = iter(batches), {}, set[str]()

    def submit(count: int) -> None:
        for batch in islice(remaining, count):
            future = client.submit(_run_batch, study, batch, pure=False)
            running[future] = batch
            awaited.update(task.key for task in batch)
            future.add_done_callback(inbox.put)

    try:
        client.subscribe_topic(study, lambda event: inbox.put(event[1]))
        submit(256 + 4 * sum(client.nthreads().values()))
        while running:
            if isinstance(item := _next(inbox), dict):
                records = [item]
            else:
                batch = running.pop(item)
                try:
                    records = item.result()
                except KilledWorker:
                    reason = "The cluster lost each worker that had this draw."
                    records = [task.failure("lost", reason) for task in batch]
                except Exception as error:
                    raise SparsegevError(
                        f"The cluster failed ({type(error).__name__}: {error}). Its workers need the same "
                        "sparsegev and plugins. Finished tasks are saved: run the study again to resume."
                    ) from error
                submit(1)
            for record in records:
                if record["key"] in awaited:
                    awaited.remove(record["key"])
                    save(record)
                    yield record
    finally:
        with suppress(Exception):
            if client.status == "running":
                client.cancel(list(running))
                client.run(_dismiss, study, on_error="ignore", callback_timeout=10)
        client.close()


def _next(items: "queue.SimpleQueue[Any]") -> Any:
    """Wait in short steps, as Ctrl-C cannot break a long one on Windows."""
    while True:
        with suppress(queue.Empty):
            return items.get(timeout=0.5)


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("A scheduler needs Dask: install sparsegev with the extra 'dask'.") from None
    try:
        return Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}") from None


_crews: dict[str, Crew] = {}
"""On a Dask worker, the crew of each study."""


def _run_batch(study: str, batch: Batch) -> list[Record]:
    from distributed import get_worker

    records = []

    def emit(record: Record) -> None:
        records.append(record)
        get_worker().log_event(study, record)

    _crews.setdefault(study, Crew()).run(batch, emit)
    return records


def _dismiss(study: str) -> None:
    _crews.setdefault(study, Crew()).stop()
