"""Runs that outgrow one sitting, one machine's memory or one machine: finished work, partitions, and Ray's workers."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec

from samewise.core.blocks import current_workers
from samewise.core.checkpoints import current_folder, prepared
from samewise.core.errors import InputError
from samewise.core.files import FilePath


@contextmanager
def running(ray: str | None, work: FilePath | None) -> Iterator[None]:
    """Within this, what is spread goes to the Ray cluster at the address `ray`, and checkpoints to the folder `work`.

    The address `local` means this machine's threads.
    """
    with ExitStack() as stack:
        if work:
            stack.callback(current_folder.reset, current_folder.set(prepared(work)))
        if ray and ray != "local":
            if not all(map(find_spec, ("ray", "pandas", "pyarrow"))):
                cause = "--ray needs the extra `ray`, which this Python lacks"
                raise InputError(cause, 'In your checkout of samewise, run: pip install ".[ray]"')
            from samewise.pipeline.scale.connecting import connected

            stack.enter_context(connected(ray))
            from samewise.pipeline.scale.workers import RayWorkers

            stack.callback(current_workers.reset, current_workers.set(RayWorkers()))
        yield
