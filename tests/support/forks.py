"""Cheap fresh processes, for tests that need hundreds. The parent must not have loaded the library."""

import os
import signal
import traceback


def in_child(function, *arguments):
    """Run a function in a forked child and return what it returns, as text. Fail if it fails, dies or hangs."""
    reading, writing = os.pipe()
    pid = os.fork()
    if pid == 0:
        status = 1
        try:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(60)
            os.write(writing, str(function(*arguments)).encode())
            status = 0
        except BaseException:
            os.write(writing, traceback.format_exc().encode())
        finally:
            os._exit(status)
    os.close(writing)
    with os.fdopen(reading) as pipe:
        text = pipe.read()
    status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    assert status == 0, f"{function.__name__}{arguments} ended with {status}:\n{text}"
    return text
