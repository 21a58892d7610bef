"""The command: arguments, progress and messages. Its modules import numeric libraries only inside commands."""

from __future__ import annotations

import atexit
import gc
import io
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import current_thread, main_thread

from samewise.core import heap
from samewise.core.databases.address import without_password
from samewise.core.errors import InputError


def main() -> None:
    _tune_process()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # results are UTF-8, whatever the locale
    try:
        from samewise.apps.cli.app import app

        with _ending_cleanly():
            app(list(map(without_password, sys.argv[1:])), prog_name="samewise")
    except (InputError, OSError) as error:
        print(f"samewise: {error}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)


@contextmanager
def _ending_cleanly() -> Iterator[None]:
    """A command that may have put records into a temporary folder removes that when it is told to end."""
    if sys.argv[1:2] not in (["align"], ["dedupe"], ["explain"], ["resolve"]) or current_thread() is not main_thread():
        yield
        return
    endings = (signal.Signals[name] for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name))
    with ExitStack() as stack:
        for ending in endings:
            if signal.getsignal(ending) == signal.SIG_DFL:  # under `nohup` it is not
                signal.signal(ending, lambda number, _: sys.exit(128 + number))
                stack.callback(signal.signal, ending, signal.SIG_DFL)
        yield


def _tune_process() -> None:
    """What a command may decide and a library may not. The numeric libraries read these when they are imported."""
    if (threads := os.environ.get("SAMEWISE_THREADS", "")).isdecimal() and int(threads):
        for name in ("POLARS_MAX_THREADS", "OMP_NUM_THREADS"):
            os.environ.setdefault(name, threads)
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")  # else its idle threads spin for a tenth of a second
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")  # on a busy machine, spinning starves the thread it waits for
    heap.share_among_threads()
    gc.set_threshold(200_000)  # imports make many objects and no garbage
    atexit.register(gc.freeze)  # and none is worth collecting at the end
