"""Run tasks in a child process that can be timed, killed and replaced.

A child has one task at a time, so a crash or a hang names its cause. One job, many jobs and Dask's workers all
come here, which is why their results agree.
"""

import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import IO, Any

from sparsegev.study.tasks import Record, Task

THREAD_LIMITS = (
    *("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "BLIS_NUM_THREADS"),
    *("VECLIB_MAXIMUM_THREADS", "NUMBA_NUM_THREADS"),
)
IDLE = 120.0
"""The seconds after which a child with no work leaves, in case its study was killed on another machine."""


class Stopped(Exception):
    """The worker was stopped from outside, so its task has no result."""


class _Died(Exception):
    pass


class _TimedOut(Exception):
    pass


class Worker:
    """One child process at a time, started when needed. Only `stop` may be called from another thread."""

    def __init__(self) -> None:
        self._child: _Child | None = None
        self._stopped = False
        self._slow: set[str] = set()

    def run(self, task: Task) -> Record:
        """The task's record, whatever happens to the child."""
        while True:
            fresh = self._child is None
            child = self._child = self._child or _Child()
            try:
                return self._watch(child, task)
            except _TimedOut as phase:
                self._slow.add(task.family)
                record = task.failure("timeout", f"{phase} ran past the time limit of {task.time_limit:g} s.")
            except _Died:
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

    def _watch(self, child: "_Child", task: Task) -> Record:
        """Follow the phases that the child announces. Starting up and drawing the data have no limit."""
        if self._stopped:
            raise Stopped
        child.send(task)
        phase, limit = "", None
        while isinstance(message := child.receive(limit, phase), str):
            phase, limit = message, task.time_limit
            # Imports and compilation get extra time, until the solver has shown that it overruns anyway.
            if limit and (
                phase == "The metrics" or (phase == "The warm-up" and task.family not in self._slow)
            ):
                limit += task.grace
        return message


class _Child:
    """A process that runs `serve`. It has a session of its own, so Ctrl-C does not look like its crash."""

    def __init__(self) -> None:
        settings = dict.fromkeys(THREAD_LIMITS, "1") | {"PYTHONHASHSEED": "0"}
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, **settings, "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
            start_new_session=True,
        )
        self.messages: queue.SimpleQueue[Any] = queue.SimpleQueue()
        threading.Thread(target=_relay, args=(self.process.stdout, self.messages), daemon=True).start()

    def send(self, task: Task) -> None:
        assert self.process.stdin is not None
        with suppress(OSError, ValueError):  # `receive` reports the death
            _send(self.process.stdin, task)

    def receive(self, limit: float | None, phase: str) -> Any:
        deadline = time.monotonic() + (limit or float("inf"))
        while True:
            try:
                message = self.messages.get(timeout=min(max(deadline - time.monotonic(), 0), 0.5))
            except queue.Empty:
                if self.process.poll() is not None:  # processes of its own may hold the pipe open
                    raise _Died from None
                if time.monotonic() >= deadline:
                    raise _TimedOut(phase) from None
                continue
            if message is None:
                raise _Died
            return message

    def cause_of_death(self) -> str:
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(5)
        code = self.process.returncode
        if code is None or code >= 0:
            return f"exited with code {code}"
        hint = ", perhaps for lack of memory" if -code == signal.SIGKILL else ""
        return f"was killed by signal {-code} ({signal.strsignal(-code)}){hint}"

    def kill(self) -> None:
        """End the process, and on POSIX whatever it started."""
        if hasattr(os, "killpg") and self.process.returncode is None:
            with suppress(OSError):
                os.killpg(self.process.pid, signal.SIGKILL)
        self.process.kill()
        self.process.wait()
        assert self.process.stdin is not None
        with suppress(OSError):
            self.process.stdin.close()


def serve() -> None:
    """The child's loop. It ends when its input does, even in the middle of a task, so it is never an orphan."""
    source, sink = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # whatever a solver prints stays out of the pipe
    from sparsegev.study.measure import Bench

    tasks: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def listen() -> None:
        try:
            _relay(source, tasks)
        finally:
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    bench = Bench(announce=lambda phase: _send(sink, phase))
    with suppress(queue.Empty, BrokenPipeError):
        while task := tasks.get(timeout=IDLE):
            _send(sink, bench.run(task))
    os._exit(0)


def _send(pipe: IO[bytes], message: object) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()


def _relay(pipe: IO[bytes], messages: "queue.SimpleQueue[Any]") -> None:
    """Move messages from a pipe to a queue, and None once the pipe has closed."""
    with pipe, suppress(EOFError, pickle.UnpicklingError):
        while True:
            messages.put(pickle.load(pipe))
    messages.put(None)
