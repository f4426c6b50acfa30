"""Run tasks in child processes that can be timed, killed and replaced.

A child has one task at a time, so a crash or a hang names its cause. One job, many jobs and Dask's workers all
come here, which is why their results agree.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from sparsegev.study.child import Child, Died
from sparsegev.study.tasks import Emit, Record, Task


class Stopped(Exception):
    """The worker was stopped from outside, so its task has no result."""


class Worker:
    """One child process at a time, started when needed. Only `stop` may be called from another thread."""

    def __init__(self) -> None:
        self._child: Child | None = None
        self._stopped = False
        self._overran: set[tuple[str, str]] = set()

    def run(self, task: Task) -> Record:
        """The task's record, whatever happens to the child."""
        while True:
            fresh = self._child is None
            child = self._child = self._child or Child()
            try:
                return self._watch(child, task)
            except TimeoutError as error:
                record = task.failure("timeout", str(error))
            except Died:
                # An earlier task may have done the damage, so only a death in a fresh child is this task's.
                record = task.failure("crashed", f"The worker {child.cause_of_death()}.") if fresh else {}
            except BaseException:
                self.stop()
                raise
            child.kill()
            self._child = None
            if self._stopped:
                raise Stopped
            if record:
                return record

    def stop(self) -> None:
        """Kill the child, and refuse further work."""
        self._stopped = True
        if child := self._child:
            child.kill()

    def _watch(self, child: Child, task: Task) -> Record:
        """Time the phases that the child announces. Starting up and drawing the data have no limit."""
        if self._stopped:
            raise Stopped
        child.send(task)
        message = child.receive(None)
        while not isinstance(message, dict):
            phase, may_compile = message
            limit = task.context.time_limit
            # Imports and compilation get extra time, until the phase has shown that it overruns anyway.
            if limit and may_compile and (task.cell.family, phase) not in self._overran:
                limit += task.context.grace
            try:
                message = child.receive(limit)
            except TimeoutError:
                self._overran.add((task.cell.family, phase))
                raise TimeoutError(
                    f"{phase} ran past the time limit of {task.context.time_limit:g} s."
                ) from None
        return message


class WorkerPool:
    """Workers that threads borrow, one for each batch in hand."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._workers: list[Worker] = []
        self._idle: list[Worker] = []
        self._stopped = False

    def run(self, batch: list[Task], emit: Emit) -> list[Record]:
        """The tasks' records, each of which is also handed to `emit` as soon as it is known."""
        records = []
        with suppress(Stopped), self._borrow() as worker:
            for task in batch:
                records.append(worker.run(task))
                emit(records[-1])
        return records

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
