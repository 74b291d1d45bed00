"""Worker processes that end with the process that started them, however it ends."""

import gc
import multiprocessing
import os
import pickle
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, ProcessPoolExecutor, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from multiprocessing.connection import Connection
from multiprocessing.reduction import ForkingPickler
from typing import Any, TypeVar

from relattice.files import collector_paused

SPAWN = multiprocessing.get_context("spawn")
ITEMS_AHEAD = 2
"""Handed to each worker at a time, so that none waits for its next."""

Item = TypeVar("Item")
Result = TypeVar("Result")


@contextmanager
def worker_pool(jobs: int, prepare: Callable[[], None]) -> Iterator[ProcessPoolExecutor]:
    """Each worker calls `prepare` first. An error in the block stops the workers at once."""
    lifeline, held_end = SPAWN.Pipe(duplex=False)
    pool = ProcessPoolExecutor(jobs, SPAWN, _start, (lifeline, _Sealed(prepare)))
    try:
        yield pool
        pool.shutdown()
    except BrokenExecutor as error:
        raise ChildProcessError("a worker died; if memory ran out, lower --jobs") from error
    finally:
        held_end.close()
        pool.shutdown(cancel_futures=True)
        lifeline.close()


def map_in_workers(
    work: Callable[[Item], Result],
    items: Iterator[tuple[str, Item]],
    jobs: int,
    prepare: Callable[[], None],
    if_fatal: Callable[[Item], Result],
) -> Iterator[tuple[str, Result]]:
    """Results under their items' keys, as they finish. An item is drawn when its turn is near.

    When a worker dies, the items under way are tried again, one at a time. One that kills its
    worker then gets its result from `if_fatal`, and the rest go on.
    """
    running: dict[str, Item] = {}
    while True:
        with suppress(ChildProcessError), worker_pool(jobs, prepare) as pool:
            keys: dict[Future[Result], str] = {}
            while True:
                for key, item in islice(items, ITEMS_AHEAD * jobs - len(running)):
                    running[key] = item
                    keys[pool.submit(work, item)] = key
                if not running:
                    break
                for future in wait(keys, return_when=FIRST_COMPLETED).done:
                    key, result = keys.pop(future), future.result()
                    del running[key]
                    yield key, result
        if not running:
            return
        while running:
            yield from _one_at_a_time(work, running, prepare, if_fatal)


def _one_at_a_time(
    work: Callable[[Item], Result],
    suspects: dict[str, Item],
    prepare: Callable[[], None],
    if_fatal: Callable[[Item], Result],
) -> Iterator[tuple[str, Result]]:
    """Take items from `suspects` until one kills the worker."""
    key = None
    try:
        with worker_pool(1, prepare) as pool:
            pool.submit(os.getpid).result()
            while suspects:
                item = suspects.pop(key := next(iter(suspects)))
                yield key, pool.submit(work, item).result()
    except ChildProcessError:
        if key is None:  # a worker cannot even start
            raise
        yield key, if_fatal(item)


def use_one_thread() -> None:
    """Tensors as small as ours gain little from more threads, which stall when they share a busy
    core. One thread also makes the figures independent of the number of cores."""
    import torch
    from threadpoolctl import threadpool_limits

    torch.set_num_threads(1)
    threadpool_limits(1)  # NumPy's, which has its own
    gc.freeze()  # or each full collection walks all that has been imported


@dataclass(frozen=True)
class _Sealed:
    """Reaches a worker as a pickle. Opening it imports torch, which takes seconds, and by then
    the worker must already ignore Ctrl-C and watch its lifeline."""

    content: object

    def __reduce__(self) -> tuple[Any, ...]:
        return bytes, (bytes(ForkingPickler.dumps(self.content)),)


def _start(lifeline: Connection, prepare: Any) -> None:
    def exit_once_cut() -> None:
        lifeline.poll(timeout=None)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to answer
    threading.Thread(target=exit_once_cut, daemon=True).start()
    with collector_paused():
        pickle.loads(prepare)()
