"""Runs that outgrow one machine or one sitting: Ray's workers, and a folder of finished work."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from importlib.util import find_spec

from samewise.core.blocks import current_workers
from samewise.core.checkpoints import current_folder, prepared
from samewise.core.errors import InputError
from samewise.core.files import FilePath


@contextmanager
def running(ray: str | None, work: FilePath | None) -> Iterator[None]:
    """Within this, blocks go to the Ray cluster at the address `ray`, and checkpoints to the folder `work`."""
    with ExitStack() as stack:
        if work:
            stack.callback(current_folder.reset, current_folder.set(prepared(work)))
        if ray:
            if find_spec("ray") is None:
                cause = "--ray needs the extra `ray`, which this Python lacks"
                raise InputError(cause, 'In your checkout of samewise, run: pip install ".[ray]"')
            from samewise.pipeline.scale.connecting import connected
            from samewise.pipeline.scale.workers import RayWorkers

            stack.enter_context(connected(ray))
            workers = stack.enter_context(closing(RayWorkers()))
            stack.callback(current_workers.reset, current_workers.set(workers))
        yield
