"""Look-ups take turns on one thread.

More threads would only contend for the interpreter, and each would keep a heap of its own. Meanwhile the server stays
free to give out its manifest and its refusals.
"""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar, TypeVarTuple

Arguments = TypeVarTuple("Arguments")
Answer = TypeVar("Answer")

_WORKER = ThreadPoolExecutor(1)


async def in_turn(work: Callable[[*Arguments], Answer], *arguments: *Arguments) -> Answer:
    return await asyncio.wrap_future(_WORKER.submit(work, *arguments))
