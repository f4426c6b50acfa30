"""The child process of a worker, seen from both ends of its pipes."""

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

from sparsegev.study.tasks import Task

THREAD_LIMITS = (
    *("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "BLIS_NUM_THREADS"),
    *("VECLIB_MAXIMUM_THREADS", "NUMBA_NUM_THREADS"),
)
IDLE = 120.0
"""The seconds after which a child with no work leaves, in case its study was killed on another machine."""


class Died(Exception):
    """The child ended without an answer."""


class Child:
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

    def receive(self, limit: float | None) -> Any:
        """The child's next message. Raises `Died`, or `TimeoutError` after `limit` seconds."""
        deadline = time.monotonic() + (limit or float("inf"))
        while True:
            try:
                message = self.messages.get(timeout=min(max(deadline - time.monotonic(), 0), 0.5))
            except queue.Empty:
                if self.process.poll() is not None:  # processes of its own may hold the pipe open
                    raise Died from None
                if time.monotonic() >= deadline:
                    raise TimeoutError from None
                continue
            if message is None:
                raise Died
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
    from sparsegev.study.runner import Runner

    tasks: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def listen() -> None:
        try:
            _relay(source, tasks)
        finally:
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    runner = Runner(announce=lambda phase: _send(sink, phase))
    with suppress(queue.Empty, BrokenPipeError):
        while task := tasks.get(timeout=IDLE):
            _send(sink, runner.run(task))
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
