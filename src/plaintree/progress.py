"""A line on stderr that says how far a long fit has come."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from plaintree.workers import Progress

_QUIET_SECONDS = 1.0  # A fit that ends sooner shows nothing.
_TERMINAL_INTERVAL = 0.1
_LOG_INTERVAL = 5.0


@contextmanager
def progress_line(is_wanted: bool = True) -> Iterator[Progress | None]:
    """A terminal gets one line that is rewritten and then erased; a log gets a new line now and then."""
    if not is_wanted:
        yield None
        return
    is_terminal = sys.stderr.isatty()
    due, width, lock = time.monotonic() + _QUIET_SECONDS, 0, threading.Lock()

    def show(activity: str, finished: float) -> None:
        nonlocal due, width
        with lock:
            if time.monotonic() >= due:
                due = time.monotonic() + (_TERMINAL_INTERVAL if is_terminal else _LOG_INTERVAL)
                text = f"{activity}: {finished:.0%}"
                print(text.ljust(width), end="\r" if is_terminal else "\n", file=sys.stderr, flush=True)
                width = len(text) if is_terminal else 0

    try:
        yield show
    finally:
        with lock:
            due = float("inf")
            if width:
                print(" " * width, end="\r", file=sys.stderr, flush=True)
