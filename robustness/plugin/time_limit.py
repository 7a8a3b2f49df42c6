"""End a cell that hangs."""

import faulthandler
import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import pytest

#: How long native code gets to hand control back before its process is ended.
GRACE_SECONDS = 10


class TimeLimit:
    def __init__(self, config: pytest.Config, seconds: float) -> None:
        self._seconds = seconds
        self._deadline = 0.0
        # Taken now, because pytest captures the usual one while a case runs.
        self._stderr = os.dup(2)
        config.add_cleanup(lambda: os.close(self._stderr))

    def reset(self) -> None:
        self._deadline = time.monotonic() + self._seconds

    @contextmanager
    def ticking(self) -> Iterator[None]:
        left = max(self._deadline - time.monotonic(), 0.001)
        has_alarm = (
            hasattr(signal, "SIGALRM") and threading.current_thread() is threading.main_thread()
        )
        faulthandler.dump_traceback_later(left + GRACE_SECONDS, exit=True, file=self._stderr)
        if has_alarm:
            previous = signal.signal(signal.SIGALRM, self._expire)
            signal.setitimer(signal.ITIMER_REAL, left)
        try:
            yield
        except KeyboardInterrupt:
            # CatBoost turns whatever a signal handler raises into this.
            if time.monotonic() < self._deadline:
                raise
            self._expire()
        finally:
            faulthandler.cancel_dump_traceback_later()
            if has_alarm:
                signal.setitimer(signal.ITIMER_REAL, 0)
                signal.signal(signal.SIGALRM, previous)

    def _expire(self, *_: object) -> None:
        message = f"not finished after {self._seconds:g} s, the study's `time_limit`"
        raise pytest.fail.Exception(message, pytrace=False) from None
