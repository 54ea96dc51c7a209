"""Runs a test in a process that has never used cuferry, without the seconds that importing SciPy would take.

A server imports what is slow, once, and forks for each test. The dynamic linker and Go see only the variables that a
program started with, so each setting of theirs has a server of its own.
"""

import atexit
import functools
import gc
import importlib
import json
import os
import signal
import subprocess
import sys
import tempfile

import pytest

READ_AT_START = ["LD_LIBRARY_PATH", "GOMAXPROCS"]
SLOW_IMPORTS = ["hypothesis.strategies", "numpy.testing", "scipy.signal", "scipy.spatial.distance", "scipy.stats"]


def run_pytest(arguments, environment, folder):
    """Return pytest's exit status and output."""
    server = _server(**{name: environment[name] for name in READ_AT_START if name in environment})
    try:
        print(json.dumps([arguments, environment, str(folder)]), file=server.stdin, flush=True)
        return json.loads(server.stdout.readline())
    except BaseException:  # such as a timeout, after which the answer must not reach the next test
        os.killpg(server.pid, signal.SIGKILL)
        _server.cache_clear()
        raise


@functools.cache
def _server(**environment):
    server = subprocess.Popen(
        [sys.executable, "-c", f"import runpy; runpy.run_path({__file__!r})['serve']()"],
        env=os.environ | environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )
    atexit.register(server.communicate)
    return server


def serve():
    for name in SLOW_IMPORTS:
        importlib.import_module(name)
    gc.freeze()  # or each collection in a child would copy all those pages
    while request := sys.stdin.readline():
        with tempfile.TemporaryFile("w+", errors="replace") as output:
            if (pid := os.fork()) == 0:
                arguments, environment, folder = json.loads(request)
                os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
                os.dup2(output.fileno(), 1)
                os.dup2(output.fileno(), 2)
                os.environ.clear()
                os.environ.update(environment)
                os.chdir(folder)
                status = pytest.main(arguments)
                sys.stdout.flush()
                os._exit(status)
            status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
            output.seek(0)
            print(json.dumps([status, output.read()]), flush=True)
