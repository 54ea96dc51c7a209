"""The progress callback of one call, which also carries Ctrl-C into the library."""

from __future__ import annotations

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator
from types import FrameType

import numpy as np

from ._errors import ArgumentTypeError

Progress = bool | Callable[[float], object] | None


class _Watcher:
    """ctypes swallows an exception in a callback, so it is kept here, cancels the call, and is raised after."""

    def __init__(self, listener: Callable[[float], object] | None) -> None:
        self.listener = listener
        self.raised: BaseException | None = None

    def on_progress(self, fraction: float, _context: object) -> bool:
        try:
            if self.listener is not None and self.raised is None:
                answer = self.listener(fraction)
                if isinstance(answer, bool | np.bool_) and answer:
                    return True
        except BaseException as error:
            self.raised = error
        return self.raised is not None

    def defer_interrupts(self, cleanup: contextlib.ExitStack) -> bool:
        """Keep what the SIGINT handler raises, until cleanup. Only the main thread has signals to see."""
        handler = signal.getsignal(signal.SIGINT) if threading.current_thread() is threading.main_thread() else None
        if not callable(handler):
            return False

        def deferring(number: int, frame: FrameType | None) -> None:
            try:
                handler(number, frame)
            except BaseException as error:
                self.raised = error

        try:
            signal.signal(signal.SIGINT, deferring)
        except ValueError:  # the main thread of a sub-interpreter
            return False
        cleanup.callback(signal.signal, signal.SIGINT, handler)
        return True


def _bar(operation: str, cleanup: contextlib.ExitStack) -> Callable[[float], None]:
    from tqdm.auto import tqdm  # noqa: PLC0415 - slow to import, and seldom wanted

    bar = cleanup.enter_context(tqdm(total=1, desc=operation, bar_format="{l_bar}{bar}| [{elapsed}<{remaining}]"))

    def show(fraction: float) -> None:
        bar.update(fraction - bar.n)

    return show


@contextlib.contextmanager
def watching(operation: str, progress: Progress) -> Iterator[Callable[[float, object], bool] | None]:
    """Yield the callback for the library, or None if nobody is listening."""
    if not (progress is None or isinstance(progress, bool) or callable(progress)):
        raise ArgumentTypeError(f"{operation}: progress must be True, False or a callable, not {progress!r}.")
    watcher = _Watcher(progress if callable(progress) else None)
    try:
        with contextlib.ExitStack() as cleanup:
            if progress is True:
                watcher.listener = _bar(operation, cleanup)
            interruptible = watcher.defer_interrupts(cleanup)
            yield watcher.on_progress if interruptible or watcher.listener is not None else None
    finally:
        if watcher.raised is not None:
            raise watcher.raised from watcher.raised.__cause__
