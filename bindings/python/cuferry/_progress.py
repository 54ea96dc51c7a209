"""The progress callback of one call, which also carries Ctrl-C into the library."""

from __future__ import annotations

import threading
from collections.abc import Callable, Generator

import numpy as np

from . import _native
from ._errors import ArgumentTypeError

Listener = Callable[[float], object]
Progress = bool | Listener | None


def call_watched(operation: str, arguments: list[object], settings: _native.RunStruct, progress: Progress) -> None:
    """Call an operation whose last argument is `settings`, showing its progress and heeding signals."""
    if progress is True:
        from tqdm.auto import tqdm  # noqa: PLC0415 - slow to import, and seldom wanted

        with tqdm(total=1, desc=operation, bar_format="{l_bar}{bar}| [{elapsed}<{remaining}]") as bar:

            def show(fraction: float) -> None:
                bar.update(fraction - bar.n)

            call_watched(operation, arguments, settings, show)
        return
    if not (progress is None or progress is False or callable(progress)):
        raise ArgumentTypeError(f"{operation}: progress must be True, False or a callable, not {progress!r}.")

    listener = progress if callable(progress) else None
    raised: list[BaseException] = []
    # Only the main thread has signals to see.
    if listener is not None or threading.current_thread() is threading.main_thread():
        answers = _answers(listener, raised)
        next(answers)
        settings.progress = _native.PROGRESS_FUNCTION(answers.send)
    try:
        _native.call(operation, *arguments, settings)
    finally:
        if raised:
            raise raised[0] from raised[0].__cause__


def _answers(listener: Listener | None, raised: list[BaseException]) -> Generator[bool, float, None]:
    """Take each fraction and answer whether to cancel, keeping any exception to be raised after the call.

    ctypes swallows an exception that leaves a callback. A signal's handler raises as soon as Python code runs,
    which in a function is before its `try`; a generator resumes inside it.
    """
    try:
        fraction = yield False
        while True:
            answer = listener(fraction) if listener is not None else None
            fraction = yield answer is True or answer is np.True_
    except GeneratorExit:
        raise
    except BaseException as error:
        raised.append(error)
    while True:
        yield True
