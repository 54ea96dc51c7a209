"""Passing failures of the simulated driver, one call after another in the same process."""

import collections
import itertools

import cuferry
from cuferry import Status
from support import sim

_Failure = collections.namedtuple("_Failure", ["status", "message"])


def fail_each_call(run, first=1, stride=1, between=sim.assert_nothing_leaked):
    """Have `run` meet a failure at ever later driver calls, until it ends before one. Return how many runs failed.

    It must give the same result each time, or a true error. `between` follows every failure.
    """
    expected, failures = run(), 0
    between()
    for nth in itertools.count(first, stride):
        sim.fail_at(nth)
        try:
            result = run()
        except cuferry.Error as error:
            result = _Failure(error.status, str(error))
        call = sim.failed_call()
        sim.fail_at(0)
        if call and isinstance(result, _Failure):
            report, failures = cuferry.last_report(), failures + 1
            assert result.status == report.status == Status.DRIVER_ERROR, (nth, call, result)
            assert "CUDA_ERROR_UNKNOWN" in result.message
            assert result.message.split(": ")[0] in python_names(report.operation), result
        else:
            assert result == expected, (nth, call)
        if not call:
            break
        between()
    return failures


def python_names(operation):
    """Return those that Python may give an operation of the report."""
    return {"sort": ("sort", "sort_pairs", "argsort"), "index_create": ("Index",)}.get(
        operation, (operation.replace("index_", "Index."),)
    )
